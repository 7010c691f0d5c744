"""What recording costs Python, Java and Node.js programs, beside py-spy. Takes root."""

import contextlib
import math
import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from conda_forge import RUNTIME_PACKAGES, install
from measure import BIN, BUILD, SOURCE, Missing, Words, interleave, peer, print_table

# Only the runtimes whose names hold this.
ONLY = os.environ.get("FLAMEWRIGHT_BENCH_RUNTIME", "")
WORKLOADS = SOURCE / "tests" / "workloads"
TURN_SECONDS = 0.005
WARM_UP_SECONDS = 2
SETTLING_SECONDS = 0.4  # for a profiler to start
MEASURED_SECONDS = 2
TRIALS_A_ROUND = 2
SPY_SUPPORTS = tuple(f"python=3.{minor}" for minor in range(9, 15))

Profiler = Callable[[int], Words]  # the command that records a pid


@dataclass(frozen=True)
class Trial:
    slowdown: float  # the logarithm of the ratio
    profiler_cpu_share: float  # of the time in which the recorded program worked


@contextlib.contextmanager
def started(cpu: int, command: Words, stop: signal.Signals) -> Iterator["subprocess.Popen[bytes]"]:
    words = [str(word) for word in (peer("taskset"), "-c", cpu, *command)]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0) as process:
        try:
            yield process
            if process.poll() is not None:
                raise RuntimeError(f"{words} ended early: {process.communicate()[0]!r}")
        finally:
            process.send_signal(stop)
            process.communicate()


def turn(program: "subprocess.Popen[bytes]", work: int) -> float:
    """Elapsed time, so that it counts when a profiler stops the program."""
    assert program.stdin and program.stdout
    start = time.perf_counter()
    program.stdin.write(b"%d\n" % work)
    if not program.stdout.read(1):
        raise RuntimeError(f"{program.args!r} has ended")
    return time.perf_counter() - start


def turns(programs: list["subprocess.Popen[bytes]"], work: int, seconds: float) -> list[list[float]]:
    end, pairs = time.monotonic() + seconds, []
    while time.monotonic() < end:
        pairs.append([turn(program, work) for program in programs])
    return pairs


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def trial(programs: list["subprocess.Popen[bytes]"], work: int, profiler: Profiler | None, cpu: int) -> Trial:
    """Two copies of a program work in turns, and each is recorded for half of the time. So neither the
    machine's drift nor a lasting difference between the copies shows as overhead."""
    slowdowns, shares = [], []
    for recorded, other in (programs, programs[::-1]):
        command = profiler(recorded.pid) if profiler else [peer("sleep"), 60]
        with started(cpu, command, signal.SIGINT) as process:
            turns([recorded, other], work, SETTLING_SECONDS)
            before = cpu_seconds(process.pid)
            with_it, without = map(sum, zip(*turns([recorded, other], work, MEASURED_SECONDS)))
            shares.append((cpu_seconds(process.pid) - before) / with_it)
        slowdowns.append(math.log(with_it / without))
    return Trial(statistics.mean(slowdowns), statistics.mean(shares))


def measure(command: Words, profilers: dict[str, Profiler | None], rounds: int) -> dict[str, list[Trial]]:
    cpus = sorted(os.sched_getaffinity(0))
    with contextlib.ExitStack() as stack:
        programs = [stack.enter_context(started(cpus[0], command, signal.SIGKILL)) for _ in range(2)]
        os.sched_setaffinity(0, cpus[:1])
        stack.callback(os.sched_setaffinity, 0, cpus)
        work = 1
        for _ in range(10):
            seconds = statistics.median(pair[0] for pair in turns(programs, work, WARM_UP_SECONDS / 10))
            work = max(1, round(work * TURN_SECONDS / seconds))
        contenders = {name: partial(trial, programs, work, one, cpus[-1]) for name, one in profilers.items()}
        trials = interleave(contenders, rounds * TRIALS_A_ROUND)
    return trials


def describe(trials: list[Trial]) -> str:
    """The mean and its standard error."""
    slowdowns = [each.slowdown for each in trials]
    error = statistics.stdev(slowdowns) / math.sqrt(len(slowdowns))
    return f"{math.expm1(statistics.mean(slowdowns)):+.2%} ±{100 * error:.2f}"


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
            for profiler, trials in measure(command, profilers, rounds).items():
                cpu = statistics.mean(each.profiler_cpu_share for each in trials)
                named = f"{named_share(directory / '0.pprof'):.0%}" if profiler == "Flamewright" else ""
                rows.append([name, profiler, describe(trials), f"{cpu:.1%}", named])
    header = ["runtime", "profiler", "the program's elapsed time", "the profiler's own CPU", "in its handler"]
    print_table(header, rows)
