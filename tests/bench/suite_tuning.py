"""The lab's hit rates on small steps, its search beside random search, and --auto beside the ladder."""

import itertools
import json
import math
import os
import random
import statistics
from collections.abc import Callable, Sequence
from typing import Any

from measure import BIN, DATA, Missing, cost_of, print_table

PARTS = os.environ.get("FLAMEWRIGHT_BENCH_PARTS", "demo,steps,search-cpu,search-throughput,auto").split(",")
SERVER = """
[server]
command = ["flamewright-server", "--port", "{port}", "--loops", "1"]
[knobs]
process.cpus = "first-half"
process.load_cpus = "second-half"
"""
LOAD = '"flamewright-load", "--json", "-c", "16", "-d", "{seconds}s"'
URL = "http://{host}:{port}/cpu?steps="

# The lab's defaults for an interleaved plan.
TWO_STEPS = f"""interleave = true
[load]
command = [{LOAD}, "{URL}{{steps}}"]
{SERVER}steps = %d
[[steps]]
name = "before"
[[steps]]
name = "after"
set = {{ steps = %d }}
"""
# Long enough that the spinning is nearly all of a request's cost.
STEPS = 200_000

# A landscape gives the work in a request, in units of the least. It is an expression of both awk and Python.
KNOBS = {"a": range(1, 401), "b": range(1, 65), "c": range(3)}
LANDSCAPES = {
    "a hill on logarithmic scales": "(1 + log(a / 23) * log(a / 23) / 2) * (1 + log(b / 9) * log(b / 9) / 4)",
    "a ridge across two knobs": "1 + (a - 5 * b - 50) * (a - 5 * b - 50) / 20000 + (b - 44) * (b - 44) / 900",
    "a pointed peak": "1 + sqrt((a - 290) * (a - 290)) / 200 + sqrt((b - 14) * (b - 14)) / 30",
}
CHOICE = "(1 + (c != 1) / 5)"
SEARCH = f"""name = "%s"
interleave = true
duration = "200ms"
warm_up = "0"
pairs = 3
[load]
command = ["sh", "-c",
  '''exec "$@"$(awk 'BEGIN {{ a = {{a}}; b = {{b}}; c = {{c}}; print int(30000 * %s) }}')''', "sh",
  {LOAD}, "{URL}"]
{SERVER}
[search]
objective = "%s"
trials = 30
knobs = {{ a = {{ min = 1, max = 400 }}, b = {{ min = 1, max = 64 }}, c = ["0", "1", "2"] }}
"""

Results = dict[str, Any]


def tune(plan: str, *flags: object) -> tuple[Results, float]:
    """`plan` is a bundled one's name, or a text. Also gives the seconds that it took."""
    if "\n" in plan:
        (DATA / "plan.toml").write_text(plan)
        plan = str(DATA / "plan.toml")
    cost = cost_of([BIN / "flamewright", "tune", plan, "-o", DATA / "tuning", "--restart", *flags])
    return json.loads((DATA / "tuning/results.json").read_text()), cost.seconds


def span(values: Sequence[float], pattern: str) -> str:
    return f"{pattern.format(min(values))} to {pattern.format(max(values))}"


def step_row(name: str, trials: int, trial: Callable[[], tuple[Results, float]]) -> list[object]:
    results, seconds = zip(*(trial() for _ in range(trials)))
    steps = [one["steps"][1] for one in results]
    changes = [step["cpu_change"] for step in steps]
    called = sum(
        step["cpu_change"]["significant"] or step["throughput_change"]["significant"] for step in steps
    )
    margin = statistics.median((it["interval"]["high"] - it["interval"]["low"]) / 2 for it in changes)
    measured = span([change["ratio"] for change in changes], "{:+.1%}")
    return [name, f"{called} of {trials}", measured, f"±{margin:.1%}", f"{max(seconds):.0f} s"]


def small_steps(rounds: int) -> None:
    trials = round(rounds * 10 / 3)
    rows = [step_row("the demo", trials, lambda: tune("demo"))] if "demo" in PARTS else []
    if "steps" in PARTS:
        rows.append(step_row("2% less work", trials, lambda: tune(TWO_STEPS % (STEPS, STEPS * 0.98))))
        rows.append(step_row("none", 2 * trials, lambda: tune(TWO_STEPS % (STEPS, STEPS))))
    print_table(["Step", "Called significant", "CPU per request", "95% interval, median", "Longest"], rows)


def search_row(name: str, objective: str, rounds: int) -> list[object]:
    expression = f"({LANDSCAPES[name]}) * {CHOICE}"
    work = eval(f"lambda a, b, c: {expression}", {"log": math.log, "sqrt": math.sqrt})
    every = list(itertools.starmap(work, itertools.product(*KNOBS.values())))
    excess, seconds = [], []
    for number in range(rounds):
        # The plan's text seeds the search.
        results, took = tune(SEARCH % (f"round {number}", expression, objective), "-F", 0)
        excess.append(work(*(int(results["best"]["knobs"][knob]) for knob in KNOBS)) / min(every) - 1)
        seconds.append(took)
    dice = random.Random(0)
    by_chance = [min(dice.choices(every, k=30)) / min(every) - 1 for _ in range(10_000)]
    return [
        name,
        f"{sum(value <= 0.05 for value in excess)} of {rounds}",
        span(excess, "{:+.1%}"),
        f"{statistics.mean(value <= 0.05 for value in by_chance):.0%}",
        f"{statistics.median(by_chance):+.0%}",
        f"{max(seconds):.0f} s",
    ]


def ladders() -> None:
    rows = []
    ways: dict[str, list[str]] = {"as written": [], "--auto": ["--auto", "--allow-security-changes"]}
    for name, flags in ways.items():
        results, seconds = tune("ladder", *flags)
        start, top = results["steps"][0], results["steps"][-1]
        gain = top["requests_per_second"] / start["requests_per_second"] - 1
        saving = top["cpu_us_per_request"] / start["cpu_us_per_request"] - 1
        kept = sum(step.get("decision") != "rejected" for step in results["steps"][1:]) - bool(flags)
        rows.append([name, kept, f"{gain:+.0%}", f"{saving:+.0%}", f"{seconds:.0f} s"])
    print_table(["Ladder", "Steps kept", "Requests a second", "CPU per request", "Time"], rows)


def run(rounds: int) -> None:
    if os.geteuid() != 0:
        raise Missing("root")
    if {"demo", "steps"} & set(PARTS):
        small_steps(rounds)
    for objective in (name for name in ("cpu", "throughput") if f"search-{name}" in PARTS):
        header = [
            f"Landscape, by {objective}",
            "Within 5%",
            "Above the best",
            "Random: within 5%",
            "Random: median",
            "Longest",
        ]
        print_table(header, [search_row(name, objective, rounds) for name in LANDSCAPES])
    if "auto" in PARTS:
        ladders()
