"""Counts right and wrong verdicts of compare --interleave under background load, beside hyperfine."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import BIN, BUILD, DATA, SOURCE, Missing, cost_of, peer, print_table

# Of each kind. Harmless kinds get a quarter more, so that 20 makes 100 of them in all.
TRIALS = int(os.environ.get("FLAMEWRIGHT_BENCH_TRIALS", 20))
# Trials at once. Each is more background load for the others.
JOBS = int(os.environ.get("FLAMEWRIGHT_BENCH_JOBS", 1))
# hyperfine runs after every so many trials, for as long as that trial took.
PEER_EVERY = 10
RUN_SECONDS = 0.25

PROGRAMS = {
    "catalog.c": ("cc", "libxml-2.0 zlib", "count_words"),
    "access_log.cpp": ("c++", "re2 libzstd fmt", "count_visitors"),
}


@dataclass(frozen=True)
class Kind:
    title: str
    macro: str = ""  # of tests/workloads/gate/change.h
    percent: float = 0  # of CPU time, to which the macro's value is calibrated
    threads: int = 1

    @property
    def harmless(self) -> bool:
        return self.percent == 0 and not self.macro.startswith("SLEEP")


KINDS = [
    Kind("unchanged"),
    Kind("renamed", "RENAMED"),
    Kind("inlined", "INLINED"),
    Kind("faster", "FASTER"),
    Kind("2%, a new function", "NEW_FUNCTION", 2),
    Kind("2%, a hot function slower", "HOT_FUNCTION", 2),
    Kind("2%, everything slower", "MORE_ROUNDS", 2),
    Kind("2%, in four threads", "NEW_FUNCTION", 2, threads=4),
    Kind("1%, a hot function slower", "HOT_FUNCTION", 1),
    Kind("a sleep", "SLEEP=0.05"),
]


@dataclass(frozen=True)
class Case:
    kind: Kind
    commands: tuple[str, str]
    truth: float | None  # by the program's own clock
    culprit: str


@dataclass(frozen=True)
class Trial:
    case: Case
    outcome: str
    percent: float
    margin: float
    named: bool
    seconds: float
    peer_margin: float | None


def compiled(source: str, directory: str, *macros: str) -> Path:
    compiler, libraries, _ = PROGRAMS[source]
    program = DATA / "gate" / directory / Path(source).stem
    program.parent.mkdir(parents=True, exist_ok=True)
    flags = subprocess.check_output(["pkgconf", "--cflags", "--libs", *libraries.split()], text=True).split()
    # Without alignment, inlining moved a hot loop and made one build truly 2% slower, which is not harmless.
    options = ["-falign-functions=64", "-falign-loops=64", *(f"-D{macro}" for macro in macros if macro)]
    cost_of(
        [
            compiler,
            "-O2",
            "-g",
            "-fno-optimize-sibling-calls",
            *options,
            SOURCE / "tests/workloads/gate" / source,
            "-o",
            program,
            *flags,
        ]
    )
    return program


def calibrated(source: str, kind: Kind, rounds: int) -> tuple[str, float]:
    """The macro that adds the kind's share of CPU time, and the share that the program then measures."""
    rate, percent = 0.02 if kind.macro == "MORE_ROUNDS" else 1.0, kind.percent
    from_environment = f'{kind.macro}=atof(getenv("RATE"))'
    program = compiled(source, "calibrate", from_environment, f"THREADS={kind.threads}", "CALIBRATE")
    for _ in range(6):
        rate *= kind.percent / percent
        command, environment = [str(program), str(rounds)], {"RATE": str(rate)}
        shares = [subprocess.check_output(command, env=environment).split()[1] for _ in range(3)]
        percent = 100 * statistics.median(map(float, shares))
        if abs(percent / kind.percent - 1) < 0.03:
            break
    return f"{kind.macro}={rate}", percent


def cases_of(source: str) -> Iterator[Case]:
    bases = {count: compiled(source, f"base-{count}", f"THREADS={count}") for count in (1, 4)}
    rounds = 50 * round(RUN_SECONDS * 400 / cost_of([bases[1], 400]).cpu_seconds / 50)
    for number, kind in enumerate(KINDS):
        count = rounds * min(kind.threads, 2)
        macro, truth = calibrated(source, kind, count) if kind.percent else (kind.macro, None)
        head = compiled(source, f"head-{number}", macro, f"THREADS={kind.threads}")
        culprits = {"NEW_FUNCTION": "audit", "HOT_FUNCTION": PROGRAMS[source][2], "SLEEP": "back_off"}
        commands = (f"{bases[kind.threads]} {count}", f"{head} {count}")
        yield Case(kind, commands, truth, culprits.get(macro.partition("=")[0], ""))


@contextmanager
def background_load() -> Iterator[None]:
    with ExitStack() as stack:
        for seed in range(max(1, (os.cpu_count() or 2) // 2)):
            command = [str(BUILD / "workloads/neighbour"), str(seed + 1)]
            stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
        yield


def hyperfine_margin(commands: tuple[str, str], seconds: float, run_seconds: float, path: Path) -> float:
    """The 95% interval of the change in mean elapsed time, from hyperfine's own runs."""
    runs = max(3, round(seconds / run_seconds / 2) - 1)
    cost_of([peer("hyperfine"), "-N", "--warmup=1", f"--runs={runs}", f"--export-json={path}", *commands])
    base, head = json.loads(path.read_text())["results"]
    error = math.hypot(base["stddev"] / base["mean"], head["stddev"] / head["mean"]) / math.sqrt(runs)
    return float(100 * 2 * error * head["mean"] / base["mean"])


def run_trial(number: int, case: Case) -> Trial:
    path = DATA / "gate" / f"report-{KINDS.index(case.kind)}-{number}.json"
    base, head = case.commands
    flags = ["--interleave", "--fail-above=1", "--max-time=30s", f"--output={path}"]
    started = time.perf_counter()
    done = subprocess.run(
        [str(BIN / "flamewright"), "compare", "--base", base, "--head", head, *flags],
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - started
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    report = json.loads(path.read_text())
    print(
        f"  {case.kind.title}, {seconds:.0f} s, {report['gate']['outcome']}: {report['summary']}",
        file=sys.stderr,
    )
    change = report["elapsed" if case.culprit == "back_off" else "whole"]["points"]
    blamed = [frame for each in (report["waits"] or report["causes"])[:1] for frame in frames_of(each)]
    peer_margin = None
    # Programs alternate from one trial to the next, so this takes each in turn.
    if number % PEER_EVERY == number // PEER_EVERY % len(PROGRAMS):
        run_seconds = cost_of(base.split()).seconds
        peer_margin = hyperfine_margin(case.commands, seconds, run_seconds, path.with_suffix(".peer"))
    named = any(case.culprit in frame for frame in blamed)
    margin = (change["high"] - change["low"]) / 2
    return Trial(case, report["gate"]["outcome"], change["value"], margin, named, seconds, peer_margin)


def frames_of(cause: dict[str, list[dict[str, list[str]]]]) -> list[str]:
    return [str(cause["name"]), *(frame for path in cause.get("paths", [])[:1] for frame in path["frames"])]


def span(values: list[float], pattern: str) -> str:
    return " to ".join(dict.fromkeys(pattern.format(value) for value in (min(values), max(values))))


def table_row(kind: Kind, trials: list[Trial]) -> list[object]:
    outcomes = Counter(trial.outcome for trial in trials)
    truths = [trial.case.truth for trial in trials if trial.case.truth is not None]
    margins = [trial.margin for trial in trials]
    return [
        kind.title,
        " / ".join(str(outcomes[name]) for name in ("passed", "undecided", "failed")),
        sum(trial.named for trial in trials) if trials[0].case.culprit else "",
        span(truths, "{:+.1f}%") if truths else "",
        span([trial.percent for trial in trials], "{:+.1f}%"),
        f"±{statistics.median(margins):.2f} ({span(margins, '{:.2f}')})",
        span([trial.peer_margin for trial in trials if trial.peer_margin is not None], "±{:.1f}"),
        f"{statistics.median(trial.seconds for trial in trials):.0f}",
    ]


def run(rounds: int) -> None:
    if os.geteuid() != 0:
        raise Missing("root")
    peer("hyperfine")
    with background_load(), ThreadPoolExecutor(JOBS) as pool:
        cases = [list(cases_of(source)) for source in PROGRAMS]
        planned = [
            (number, case)
            for number in range(math.ceil(1.25 * TRIALS))
            for case in cases[number % len(cases)]
            if case.kind.harmless or number < TRIALS
        ]
        trials = list(pool.map(lambda each: run_trial(*each), planned))
    print_table(
        ["Change", "Passed / undecided / failed", "Cause named", "Truth", "Measured"]
        + ["95% interval: median (range)", "hyperfine's", "Median seconds"],
        [table_row(kind, [trial for trial in trials if trial.case.kind == kind]) for kind in KINDS],
    )
    print(f"{JOBS} at once; load average {os.getloadavg()[2]:.1f}")
