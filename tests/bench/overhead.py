"""A profiler's overhead, by interleaving. The program reads a count of work, and answers when it is done."""

import contextlib
import math
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import Words, interleave, peer

TURN_SECONDS = 0.005
WARM_UP_SECONDS = 2
SETTLING_SECONDS = 0.4  # for a profiler to start
MEASURED_SECONDS = 2
TRIALS_A_ROUND = 2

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


def measure_overhead(
    command: Words, profilers: dict[str, Profiler | None], rounds: int
) -> dict[str, list[Trial]]:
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
