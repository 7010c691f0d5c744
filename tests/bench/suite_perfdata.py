"""From perf.data to SVG, beside perf script and Inferno (FLAMEWRIGHT_BENCH_SCALE=0.05 for a trial)."""

import os
import shlex
from functools import partial
from pathlib import Path

from measure import BIN, DATA, SOURCE, Missing, Words, cost_of, interleave, median_cost, peer, print_table

SCALE = float(os.environ.get("FLAMEWRIGHT_BENCH_SCALE", "1"))

PYTHON_WORK = """
import json, sys, time, zlib
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
while time.process_time() < float(sys.argv[1]):
    fib(18)
    zlib.compress(json.dumps(json.loads(json.dumps([{"n": str(n)} for n in range(2000)]))).encode())
"""


def busy_program() -> Path:
    program = DATA / "busy"
    if not program.exists():
        flags = ["-O2", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread"]
        cost_of([peer("cc"), *flags, SOURCE / "tests/analyzer/resolve/programs/busy.c", "-o", program])
    return program


def recording(name: str, flags: Words, command: Words) -> Path:
    """Made anew for each run: an old one would not match the binaries or the kernel's addresses."""
    data = DATA / f"{name}.data"
    data.unlink(missing_ok=True)
    cost_of(
        [peer("perf"), "record", "-q", "-m", "32M", "-e", "cpu-clock", *flags, "-o", data, "--", *command]
    )
    return data


def row(title: str, data: Path, rounds: int) -> Words:
    def pipeline(*script_flags: str) -> Words:
        stages = [
            [str(peer("perf")), "script", *script_flags, "-i", str(data)],
            [str(peer("inferno-collapse-perf")), "-q"],
            [str(peer("inferno-flamegraph"))],
        ]
        return ["bash", "-o", "pipefail", "-c", " | ".join(map(shlex.join, stages))]

    commands = {
        "perf": pipeline(),
        "perf --no-inline": pipeline("--no-inline"),
        "ours": [BIN / "flamewright", "flame", data],
    }
    jobs = {f"{title}, {who}": partial(cost_of, command) for who, command in commands.items()}
    usual, quickest, ours = (median_cost(costs) for costs in interleave(jobs, rounds).values())
    size = data.stat().st_size
    data.unlink()
    return [
        title,
        f"{size / 1e6:,.0f} MB",
        f"{usual.seconds:.2f} s",
        f"{quickest.seconds:.2f} s",
        f"{ours.seconds:.3f} s, {ours.peak_megabytes:,.0f} MB",
        f"{usual.seconds / ours.seconds:.1f} ({quickest.seconds / ours.seconds:.1f})",
        f"{usual.cpu_seconds / ours.cpu_seconds:.1f} ({quickest.cpu_seconds / ours.cpu_seconds:.1f})",
    ]


def run(rounds: int) -> None:
    if os.geteuid() != 0:
        raise Missing("root is needed to record the kernel")
    peer("inferno-flamegraph")
    DATA.mkdir(parents=True, exist_ok=True)
    os.environ.pop("DEBUGINFOD_URLS", None)
    os.environ["HOME"] = str(DATA)  # where perf keeps its cache of binaries
    deep = [busy_program(), int(20_000 * SCALE), 30]
    pointers = recording("pointers", ["-F", "20000", "-g"], deep)
    rows = [row("frame pointers, 30 deep", pointers, rounds)]
    for seconds in (2.4, 24):  # for 200 MB and 2 GB
        python = ["/usr/bin/python3", "-c", PYTHON_WORK, seconds * SCALE]
        dwarf = recording("dwarf", ["-F", "4999", "--call-graph", "dwarf,16384"], python)
        rows.append(row("DWARF, python3", dwarf, rounds))
    header = ["Recording", "Size", "perf script + Inferno", "With --no-inline", "Flamewright"]
    print_table([*header, "Times faster (--no-inline)", "Times less CPU (--no-inline)"], rows)
