"""What recording costs Python, Java and Node.js programs, beside py-spy. Takes root."""

import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from conda_forge import RUNTIME_PACKAGES, install
from measure import BIN, BUILD, SOURCE, Missing, Words, peer, print_table
from overhead import Profiler, describe, measure_overhead

# Only the runtimes whose names hold this.
ONLY = os.environ.get("FLAMEWRIGHT_BENCH_RUNTIME", "")
WORKLOADS = SOURCE / "tests" / "workloads"
SPY_SUPPORTS = tuple(f"python=3.{minor}" for minor in range(9, 15))


def named_share(profile: Path) -> float:
    """A recorder that reads no frames would be cheap. The rest is mostly a runtime's compiler threads."""
    lines = subprocess.check_output([BIN / "flamewright", "collapse", profile], text=True).splitlines()
    weights = [("handle" in line, int(line.rsplit(" ", 1)[1])) for line in lines]
    return sum(weight for named, weight in weights if named) / sum(weight for _, weight in weights)


def commands(directory: Path) -> Iterator[tuple[str, Words]]:
    subprocess.run([peer("javac"), "-d", directory, WORKLOADS / "java/FixedWork.java"], check=True)
    arguments: dict[str, Words] = {
        "python": [WORKLOADS / "python/fixed_work.py"],
        "java": ["-cp", directory, "FixedWork"],
        "node": [WORKLOADS / "node/fixed_work.js"],
    }
    for program, packages in RUNTIME_PACKAGES.items():
        if ONLY in f"system {program}":
            system = "/usr/bin/python3" if program == "python" else peer(program)
            yield f"system {program}", [system, *arguments[program]]
        for package in (one for one in packages if ONLY in one):
            yield package, [install(BUILD, package) / "bin" / program, *arguments[program]]


def run(rounds: int) -> None:
    if os.geteuid() != 0 or len(os.sched_getaffinity(0)) < 2:
        raise Missing("it takes root and two CPUs")
    peer("micromamba")
    spy = install(BUILD, "py-spy") / "bin/py-spy"
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)

        def ours(*flags: object) -> Profiler:
            profile = directory / f"{len(flags)}.pprof"
            return lambda pid: [BIN / "flamewright-record", "-o", profile, *flags, "-p", pid]

        def py_spy(*flags: object) -> Profiler:
            return lambda pid: [spy, "record", "-f", "raw", "-o", directory / "p.folded", *flags, "-p", pid]

        controls = {"no profiler": None, "--no-runtimes": ours("--no-runtimes")}
        rows = []
        for name, command in commands(directory):
            profilers: dict[str, Profiler | None] = {"Flamewright": ours()}
            if name.startswith("system"):
                profilers |= controls
            if name == "system python" or name in SPY_SUPPORTS:
                profilers["py-spy"] = py_spy()
            if name == "system python":
                profilers["py-spy, 499 Hz"] = py_spy("--rate", 499)
            for profiler, trials in measure_overhead(command, profilers, rounds).items():
                cpu = statistics.mean(each.profiler_cpu_share for each in trials)
                named = f"{named_share(directory / '0.pprof'):.0%}" if profiler == "Flamewright" else ""
                rows.append([name, profiler, describe(trials), f"{cpu:.1%}", named])
    header = ["runtime", "profiler", "the program's elapsed time", "the profiler's own CPU", "in its handler"]
    print_table(header, rows)
