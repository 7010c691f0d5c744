"""What --mode heap costs programs that make 3 million allocations, beside heaptrack. Takes root."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import BIN, BUILD, Missing, Words, interleave, peer, print_table

# With the count that makes 3 million allocations.
PROGRAMS: dict[str, tuple[list[object], int]] = {
    "a table of sessions, in C++": ([BUILD / "workloads/sessions"], 600_000),
    "malloc and free alone": ([BUILD / "workloads/heap", "busy"], 3_000_000),
}
# A run is short, and a few percent are to be seen.
RUNS_A_ROUND = 5


@dataclass(frozen=True)
class Timing:
    own_seconds: float  # by the program's clock, without the profiler's start and end
    all_seconds: float
    file_bytes: int


def timed(command: Words, directory: Path) -> Timing:
    for old in directory.iterdir():
        old.unlink()
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start
    own = re.findall(r"^took (\d+)", done.stdout, re.M)[0]
    return Timing(int(own) / 1e9, seconds, sum(path.stat().st_size for path in directory.iterdir()))


def rows_of(commands: dict[str, Words], directory: Path, count: int) -> list[list[str]]:
    """Each run is compared with the run alone of the same round."""
    runs = interleave({one: partial(timed, words, directory) for one, words in commands.items()}, count)
    return [
        [
            profiler,
            f"{statistics.median(one.own_seconds for one in own):.3f} s",
            f"{statistics.median(a.own_seconds / b.own_seconds for a, b in zip(own, runs['alone'])):.2f}",
            f"{statistics.median(one.all_seconds for one in own):.2f} s",
            f"{statistics.median(one.file_bytes for one in own) / 1e3:,.0f} kB",
        ]
        for profiler, own in runs.items()
    ]


def run(rounds: int) -> None:
    if os.geteuid() != 0:
        raise Missing("it takes root")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        ours: Words = [BIN / "flamewright-record", "--mode", "heap", "-o", directory / "heap.pprof"]
        for name, (program, count) in PROGRAMS.items():
            usual: dict[str, Words] = {
                "alone": [*program, count],
                "Flamewright": [*ours, "--", *program, count],
                "heaptrack": [peer("heaptrack"), "-o", directory / "heaptrack", *program, count],
            }
            rows += [[name, *row] for row in rows_of(usual, directory, rounds * RUNS_A_ROUND)]
            slow: dict[str, Words] = {
                "alone": [*program, count // 30],
                "every allocation": [*ours, "--heap-interval", 1, "--", *program, count // 30],
                # A static build gets the probes that attaching uses.
                "by probes": [*ours, "--", f"{program[0]}-static", *program[1:], count // 30],
            }
            rows += [["a thirtieth of that", *row] for row in rows_of(slow, directory, rounds)]
    print_table(["program", "profiler", "its own time", "ratio", "start to file", "file"], rows)
