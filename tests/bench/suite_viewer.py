"""The viewer on a million distinct stacks, and its launch against hotspot's parser."""

import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from large_inputs import WORKLOAD, cached, folded_stacks
from measure import BIN, BUILD, DATA, Missing, cost_of, interleave, median_cost, peer, print_table

STACKS = int(os.environ.get("FLAMEWRIGHT_BENCH_STACKS", 1_000_000))
HOTSPOT_PARSER = Path("/usr/lib/x86_64-linux-gnu/libexec/hotspot-perfparser")


def responsiveness(rounds: int) -> None:
    profile = folded_stacks(STACKS, in_order=True)
    times: dict[str, list[float]] = defaultdict(list)
    log = DATA / "viewer.log"
    megabytes = 0.0
    for _ in range(rounds):
        megabytes = max(megabytes, cost_of([BUILD / "test-bin/viewer-bench", profile], log).peak_megabytes)
        for action, milliseconds in map(str.split, log.read_text().splitlines()):
            times[action].append(float(milliseconds))
    print_table(
        [f"{STACKS:,} stacks, 1920x1080, from input to painted", "Median ms", "Worst ms"],
        [[action, f"{statistics.median(spans):.1f}", f"{max(spans):.1f}"] for action, spans in times.items()],
    )
    print(
        f"'frozen' is the longest stretch of the UI thread in each action. Peak memory: {megabytes:.0f} MB."
    )


def launch(rounds: int, seconds: int) -> None:
    if not HOTSPOT_PARSER.exists():
        raise Missing("hotspot is not installed")

    def record(path: Path) -> None:
        work = WORKLOAD.replace("monotonic() + 4", f"monotonic() + {seconds}")
        options = "record -q -e cpu-clock -F 2999 --call-graph dwarf --no-buildid-cache -o".split()
        subprocess.run([str(peer("perf")), *options, str(path), sys.executable, "-c", work], check=True)

    data = cached(f"viewer-python-{seconds}s.data", record)
    os.environ["DEBUGINFOD_URLS"] = ""
    ours = [BIN / "flamewright-gui", data, "--screenshot", DATA / "viewer.png"]
    theirs = [HOTSPOT_PARSER, "--input", data, "--max-frames", "1024"]
    results = interleave(
        {
            "flamewright-gui, to a flame graph": lambda: cost_of(ours),
            "hotspot's parser alone": lambda: cost_of(theirs),
        },
        rounds,
    )
    costs = {name: median_cost(runs) for name, runs in results.items()}
    own_seconds = next(iter(costs.values())).seconds
    print_table(
        [
            f"Launch on {data.stat().st_size / 1e6:.0f} MB of perf.data",
            "Seconds",
            "CPU seconds",
            "Times ours",
        ],
        [
            [name, f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", f"{cost.seconds / own_seconds:.1f}"]
            for name, cost in costs.items()
        ],
    )


def run(rounds: int) -> None:
    responsiveness(rounds)
    # Starting Qt and writing the PNG cost the same for both, and so weigh most in the short one.
    for seconds in (4, 20):
        launch(rounds, seconds)
