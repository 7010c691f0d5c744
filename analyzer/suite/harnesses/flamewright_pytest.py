"""A pytest plugin for `flamewright check`: it lists the benchmarks, or runs one and saves its time."""

import json
import os
from pathlib import Path
from typing import Any, List

RESULT = Path(os.environ["FLAMEWRIGHT_RESULT"])
CHOSEN = os.environ.get("FLAMEWRIGHT_BENCHMARK")


def pytest_collection_modifyitems(items: List[Any]) -> None:
    benchmarks = [item for item in items if "benchmark" in getattr(item, "fixturenames", ())]
    items[:] = [item for item in benchmarks if CHOSEN in (None, item.nodeid)]


def pytest_collection_finish(session: Any) -> None:
    if CHOSEN is None:
        RESULT.write_text(json.dumps([item.nodeid for item in session.items]))


# --benchmark-json would first spend a second on describing the CPU.
def pytest_runtest_teardown(item: Any) -> None:
    measured = getattr((item.funcargs or {}).get("benchmark"), "stats", None)
    if measured:
        rounds = measured.stats.data
        total = {
            "iterations": len(rounds) * measured.iterations,
            "seconds": sum(rounds) * measured.iterations,
        }
        RESULT.write_text(json.dumps(total))
