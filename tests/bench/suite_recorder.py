"""What recording costs, beside perf record --call-graph dwarf + perf script + Inferno. Takes root."""

import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from measure import BIN, BUILD, SOURCE, Cost, Missing, Words, cost_of, interleave, peer, print_table
from overhead import Profiler, describe, measure_overhead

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
    wait: float  # from the end of the program to that of the recorder, or of the picture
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
    script += f"; echo $EPOCHREALTIME >>{directory}/times"
    with program.company():
        cost = cost_of([*recorder, "bash", "-c", script, "bash", *program.command])
        finished = time.time()
    user, system, ended = map(float, (directory / "times").read_text().split()[-3:])
    return Run(cost, user + system, finished - ended)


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
    return replace(recorded, cost=recorded.cost.then(drawn), wait=recorded.wait + drawn.seconds)


def to_pictures(program: Program, directory: Path, rounds: int) -> tuple[list[Run], list[Run]]:
    """Ours, and perf's."""
    contenders = {
        "ours": partial(ours, PICTURE_HZ, program, directory),
        "perf": partial(perf_to_picture, program, directory),
    }
    runs = interleave(contenders, rounds)
    return runs["ours"], runs["perf"]


def picture_row(name: str, program: Program, directory: Path, rounds: int) -> Words:
    mine, theirs = to_pictures(program, directory, rounds)
    wait, perf_wait = (statistics.median(each.wait for each in runs) for runs in (mine, theirs))
    size, perf_size = mine[0].file_bytes, theirs[0].file_bytes
    return [
        name,
        *(f"{wait:.2f} s", f"{perf_wait:.2f} s", f"{perf_wait / wait:.1f}"),
        *(f"{size / 1e3:.1f} kB", f"{perf_size / 1e6:.1f} MB", f"{perf_size / size:,.0f}"),
        f"{min(each.whole_share for each in mine):.2%}",
        sum(each.lost for each in mine),
        f"{max(each.cost.peak_megabytes for each in mine):.0f} MB",
    ]


def overhead_rows(directory: Path, rounds: int) -> list[Words]:
    def with_ours(rate: int) -> Profiler:
        flags = ["--no-runtimes", "-F", rate, "-o", directory / "ours.pprof"]
        return lambda pid: [BIN / "flamewright-record", *flags, "-p", pid]

    def with_perf(rate: int) -> Profiler:
        flags = [
            "-N",
            "-B",
            "-e",
            "cpu-clock",
            "-F",
            rate,
            "--call-graph",
            "dwarf,16384",
            "-o",
            directory / "perf.data",
        ]
        return lambda pid: [peer("perf"), "record", *flags, "-p", pid]

    profilers: dict[str, Profiler | None] = {"none": None}
    for rate in (499, FAST_HZ):
        profilers |= {f"ours {rate}": with_ours(rate), f"perf {rate}": with_perf(rate)}
    commands: dict[str, Words] = {
        "python": ["/usr/bin/python3", SOURCE / "tests/workloads/python/fixed_work.py"],
        "deep": [BUILD / "workloads" / "turns"],
    }
    return [
        [name, *map(describe, measure_overhead(command, profilers, rounds).values())]
        for name, command in commands.items()
    ]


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
        idle = to_pictures(Program(["true"]), directory, rounds)
        rows = [
            picture_row(name, program, directory, rounds) for name, program in programs(directory).items()
        ]
        overheads = overhead_rows(directory, rounds)
        lengths = [ours(FAST_HZ, deep_program(SCALE * times), directory) for times in (1, 10)]
        switching = measure_switching(directory, rounds)
    fixed, perf_fixed = (statistics.median(each.cost.seconds for each in runs) for runs in idle)
    print(f"Fixed cost, for a program that ends at once: {fixed:.2f} s; perf's is {perf_fixed:.2f} s.\n")
    print(f"From the program's end to the finished SVG, at {PICTURE_HZ} Hz:")
    print_table(
        [
            "program",
            "our wait",
            "perf's",
            "ratio",
            "our file",
            "perf.data",
            "ratio",
            "complete stacks",
            "lost",
            "our memory",
        ],
        rows,
    )
    print("Overhead, by interleaving:")
    print_table(["program", "no profiler", "499 Hz", "perf", f"{FAST_HZ} Hz", "perf"], overheads)
    print("Two threads that wake each other without pause:")
    print_table(["mode", "switches a second", "their CPU time", "added to a switch", "lost"], switching)
    print(f"Memory against length, at {FAST_HZ} Hz:")
    print_table(
        ["recording", "our memory"],
        [[f"{each.cost.seconds:.1f} s", f"{each.cost.peak_megabytes:.0f} MB"] for each in lengths],
    )
