"""Runs contenders in turn, so that a drifting machine slows all alike, and prints what they cost."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLAMEWRIGHT_BUILD", SOURCE / "build"))
BIN = BUILD / "bin"
# Inputs that take long to make are kept here between runs.
DATA = Path(os.environ.get("FLAMEWRIGHT_BENCH_DATA", BUILD / "bench-data"))

Result = TypeVar("Result")
Words = Sequence[object]


class Missing(Exception):
    """A suite can't run here. The message says what it lacks."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float

    def then(self, later: "Cost") -> "Cost":
        return Cost(
            self.seconds + later.seconds,
            self.cpu_seconds + later.cpu_seconds,
            max(self.peak_megabytes, later.peak_megabytes),
        )


def peer(name: str) -> Path:
    """A program to measure against, from PATH. One of our own links by that name does not count."""
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if path is None or Path(path).resolve().name == "flamewright":
        raise Missing(f"{name} is not on PATH")
    return Path(path)


def cost_of(command: Words, output: Path = Path(os.devnull)) -> Cost:
    """Runs a command to its end, with standard output in `output`."""
    with output.open("wb") as sink, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=sink, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"{command} exited {child.returncode}: {errors.read()[-2000:]!r}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def interleave(contenders: Mapping[str, Callable[[], Result]], rounds: int) -> dict[str, list[Result]]:
    """Runs each contender once a round, in an order shuffled anew each round."""
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    order, shuffler = list(contenders), random.Random(0)
    for number in range(rounds):
        shuffler.shuffle(order)
        for name in order:
            print(f"  round {number + 1} of {rounds}: {name}", file=sys.stderr)
            results[name].append(contenders[name]())
    return results


def median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
        statistics.median(cost.peak_megabytes for cost in costs),
    )


def print_table(header: Words, rows: Sequence[Words]) -> None:
    """As Markdown, ready for docs/performance.md."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
