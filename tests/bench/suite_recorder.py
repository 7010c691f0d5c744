"""What recording costs, beside perf record --call-graph dwarf + perf script + Inferno. Takes root."""

import contextlib
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from measure import BIN, BUILD, Cost, Missing, Words, cost_of, interleave, peer, print_table

# Multiplies the work that each program does.
SCALE = float(os.environ.get("FLAMEWRIGHT_BENCH_RECORD_SCALE", 1))
PICTURE_HZ = 999
FAST_HZ = 4999
PYTHON_WORK = """
import json, re, sys
for n in range(int(sys.argv[1])):
    re.sub("1+", "b", json.dumps(sorted({str(k): [k] for k in range(300)}.items())))
"""


@dataclass(frozen=True)
class Program:
    command: Words
    # Whatever must go on beside it, unrecorded.
    company: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext


@dataclass(frozen=True)
class Run:
    cost: Cost  # of everything, the program included
    own_cpu_seconds: float  # of the program alone, in which the cost of sampling it is counted
    file_bytes: int = 0
    whole_share: float = 0
    lost: int = 0


@contextlib.contextmanager
def redis_client(address: Path) -> Iterator[None]:
    def drive() -> None:
        deadline = time.monotonic() + 60
        while not address.exists() and time.monotonic() < deadline:
            time.sleep(0.001)
        requests = int(100_000 * SCALE)
        cost_of([peer("redis-benchmark"), "-s", address, "-n", requests, "-t", "set,get,lpush", "-q"])
        cost_of([peer("redis-cli"), "-s", address, "shutdown", "nosave"])

    client = threading.Thread(target=drive)
    client.start()
    yield
    client.join()


def deep_program(scale: float) -> Program:
    return Program([BUILD / "workloads" / "recursion", 150, -int(3000 * scale)])


def programs(directory: Path) -> dict[str, Program]:
    address = directory / "redis.socket"
    return {
        "redis": Program(
            [peer("redis-server"), "--port", 0, "--unixsocket", address, "--save", "", "--dir", directory],
            partial(redis_client, address),
        ),
        "python": Program(["/usr/bin/python3", "-c", PYTHON_WORK, int(6000 * SCALE)]),
        "deep": deep_program(SCALE),
    }


def under(recorder: Words, program: Program, directory: Path) -> Run:
    script = f'TIMEFORMAT="%3U %3S"; {{ time "$@" </dev/null; }} 2>{directory}/times'
    with program.company():
        cost = cost_of([*recorder, "bash", "-c", script, "bash", *program.command])
    return Run(cost, sum(map(float, (directory / "times").read_text().split()[-2:])))


def ours(rate: int | None, program: Program, directory: Path, mode: str = "cpu") -> Run:
    profile = directory / "ours.pprof"
    flags = ["--mode", mode, "-o", profile, "-o", directory / "ours.svg", *(["-F", rate] if rate else [])]
    recorded = under([BIN / "flamewright", "record", "--stay-root", *flags, "--"], program, directory)
    samples = json.loads(subprocess.check_output([BIN / "flamewright", "info", profile, "--json"]))["samples"]
    return replace(
        recorded, file_bytes=profile.stat().st_size, whole_share=samples["whole_share"], lost=samples["lost"]
    )


def perf_record(rate: int, program: Program, directory: Path) -> Run:
    data = directory / "perf.data"
    data.unlink(missing_ok=True)
    flags = ["-e", "cpu-clock", "-F", rate, "--call-graph", "dwarf,16384", "-o", data]
    recorded = under(
        [peer("perf"), "--buildid-dir", directory / "cache", "record", *flags, "--"], program, directory
    )
    return replace(recorded, file_bytes=data.stat().st_size)


def perf_to_picture(program: Program, directory: Path) -> Run:
    recorded = perf_record(PICTURE_HZ, program, directory)
    stages = [
        f"{peer('perf')} --buildid-dir {directory}/cache script -i {directory}/perf.data",
        str(peer("inferno-collapse-perf")),
        str(peer("inferno-flamegraph")),
    ]
    drawn = cost_of(["bash", "-o", "pipefail", "-c", " | ".join(stages)], directory / "perf.svg")
    return replace(recorded, cost=recorded.cost.then(drawn))


def measure(name: str, program: Program, directory: Path, rounds: int) -> tuple[Words, Words]:
    """A row for each table. Each figure is the best of the rounds, since a machine's noise only adds."""
    runs = interleave(
        {
            "alone": partial(under, [], program, directory),
            "default": partial(ours, None, program, directory),
            "picture": partial(ours, PICTURE_HZ, program, directory),
            "fast": partial(ours, FAST_HZ, program, directory),
            "perf picture": partial(perf_to_picture, program, directory),
            "perf fast": partial(perf_record, FAST_HZ, program, directory),
        },
        rounds,
    )
    seconds = {key: min(each.cost.seconds for each in group) for key, group in runs.items()}
    cpu = {key: min(each.own_cpu_seconds for each in group) for key, group in runs.items()}
    added, perf_added = (seconds[key] - seconds["alone"] for key in ("picture", "perf picture"))
    size, perf_size = (runs[key][0].file_bytes for key in ("picture", "perf picture"))
    all_ours = runs["default"] + runs["picture"] + runs["fast"]
    picture = [name, f"{seconds['alone']:.2f} s", f"{added:.2f} s", f"{perf_added:.2f} s"]
    picture += [f"{perf_added / added:.1f}x" if added > 0 else "within noise"]
    picture += [f"{size / 1e3:.1f} kB", f"{perf_size / 1e6:.1f} MB", f"{perf_size / size:.0f}x"]
    target = [name, *(f"{cpu[key] / cpu['alone'] - 1:+.1%}" for key in ("default", "fast", "perf fast"))]
    target += [
        f"{min(each.whole_share for each in runs['fast']):.2%}",
        str(sum(each.lost for each in all_ours)),
    ]
    target += [f"{max(each.cost.peak_megabytes for each in all_ours):.0f} MB"]
    return picture, target


def measure_switching(directory: Path, rounds: int) -> list[Words]:
    switches = int(200_000 * SCALE)
    cpu = min(os.sched_getaffinity(0))
    program = Program([peer("taskset"), "-c", cpu, BUILD / "workloads" / "pingpong", switches // 2])
    modes = {mode: partial(ours, None, program, directory, mode) for mode in ("cpu", "off-cpu", "wall")}
    runs = interleave({"alone": partial(under, [], program, directory), **modes}, rounds)
    best = {key: min(each.own_cpu_seconds for each in group) for key, group in runs.items()}
    return [
        [
            mode,
            f"{switches / best[mode]:,.0f}",
            f"{best[mode] / best['alone'] - 1:+.1%}",
            f"{(best[mode] - best['alone']) / switches * 1e6:.2f} µs",
            sum(each.lost for each in runs[mode]),
        ]
        for mode in modes
    ]


def run(rounds: int) -> None:
    if os.geteuid() != 0:
        raise Missing("recording takes root")
    for name in ("perf", "inferno-collapse-perf", "inferno-flamegraph", "redis-benchmark", "redis-cli"):
        peer(name)
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        rows = [measure(name, program, directory, rounds) for name, program in programs(directory).items()]
        lengths = [ours(FAST_HZ, deep_program(SCALE * times), directory) for times in (1, 10)]
        switching = measure_switching(directory, rounds)
    print(f"From start to finished SVG, at {PICTURE_HZ} Hz:")
    print_table(
        ["program", "alone", "we add", "perf adds", "ratio", "our file", "perf.data", "ratio"],
        [picture for picture, _ in rows],
    )
    print("The program's own CPU time, and what we recorded:")
    print_table(
        [
            "program",
            "default rate",
            f"{FAST_HZ} Hz",
            f"perf, {FAST_HZ} Hz",
            "complete stacks",
            "lost",
            "our memory",
        ],
        [target for _, target in rows],
    )
    print("Two threads that wake each other without pause:")
    print_table(["mode", "switches a second", "their CPU time", "added to a switch", "lost"], switching)
    print(f"Memory against length, at {FAST_HZ} Hz:")
    print_table(
        ["recording", "our memory"],
        [[f"{each.cost.seconds:.1f} s", f"{each.cost.peak_megabytes:.0f} MB"] for each in lengths],
    )
