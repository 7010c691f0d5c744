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

PROGRAMS: dict[str, Words] = {
    "a table of sessions, in C++": [BUILD / "workloads/sessions"],
    "malloc and free alone": [BUILD / "workloads/heap", "busy", 3_000_000],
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


def row_of(runs: list[Timing], alone: list[Timing]) -> list[str]:
    def median_seconds(timings: list[Timing]) -> float:
        return statistics.median(one.own_seconds for one in timings)

    return [
        f"{median_seconds(runs):.3f} s",
        f"{median_seconds(runs) / median_seconds(alone):.2f}",
        f"{statistics.median(one.all_seconds for one in runs):.2f} s",
        f"{statistics.median(one.file_bytes for one in runs) / 1e3:,.0f} kB",
    ]


def run(rounds: int) -> None:
    if os.geteuid() != 0:
        raise Missing("it takes root")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        ours: Words = [BIN / "flamewright-record", "--mode", "heap", "-o", directory / "heap.pprof"]
        for name, program in PROGRAMS.items():
            commands: dict[str, Words] = {"alone": program, "Flamewright": [*ours, "--", *program]}
            static: Words = [f"{program[0]}-static", *program[1:]]
            slow: dict[str, Words] = {
                "heaptrack": [peer("heaptrack"), "-o", directory / "heaptrack", *program],
                "Flamewright, every allocation": [*ours, "--heap-interval", 1, "--", *program],
                # A static build gets the probes that attaching uses.
                "Flamewright, by probes": [*ours, "--", *static],
            }
            runs: dict[str, list[Timing]] = {}
            for _ in range(rounds):
                for contenders, count in ((commands, RUNS_A_ROUND), (slow, 1)):
                    trials = {one: partial(timed, words, directory) for one, words in contenders.items()}
                    for one, timings in interleave(trials, count).items():
                        runs.setdefault(one, []).extend(timings)
            rows += [[name, one, *row_of(timings, runs["alone"])] for one, timings in runs.items()]
    print_table(["program", "profiler", "its own time", "ratio", "start to file", "file"], rows)
