"""Benchmarks of a made-up library."""

from collections.abc import Callable
from typing import Any

AUDIT_STEPS = 0
SET_UP_STEPS = 0


def parse(steps: int) -> int:
    state = 1
    for _ in range(steps):
        state = state * 31 % 1009
    return state


def audit(steps: int) -> int:
    state = 1
    for _ in range(steps):
        state = state * 37 % 1009
    return state


def test_parse(benchmark: Callable[..., Any]) -> None:
    benchmark(lambda: parse(2000) + audit(AUDIT_STEPS))


def test_cached(benchmark: Callable[..., Any]) -> None:
    audit(SET_UP_STEPS)
    benchmark(parse, 2000)


def test_no_benchmark() -> None:
    assert parse(1) == 31
