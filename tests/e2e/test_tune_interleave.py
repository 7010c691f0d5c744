"""Steps whose servers take turns, and when they must not."""

import contextlib
import json
import os
import re
import subprocess

import pytest
from harness import flamewright, needs_root
from plans import SERVER, load_of, results_in, steps_in, tune, write_plan

TWO_STEPS = """[knobs]
    steps = %s
    process.cpus = "first-half"
    process.load_cpus = "second-half"
    [[steps]]
    name = "before"
    [[steps]]
    name = "after"
    set = { steps = %s }"""
INTERLEAVED = 'interleave = true\nobjective = "cpu"'


def test_a_planted_gain_is_measured_and_the_table_the_headline_and_the_diff_agree(tmp_path):
    needs_root()
    plan = write_plan(
        tmp_path, TWO_STEPS % (200_000, 160_000), load=load_of("cpu?steps={steps}"), top=INTERLEAVED
    )
    done = tune(plan, tmp_path, "--pairs", 5, "-F", 999, "-d", "600ms")
    step = steps_in(tmp_path)["after"]
    assert [pair["interleaved"] for pair in step["pairs"]] == [True] * 5
    assert (
        step["cpu_change"]["ratio"] == pytest.approx(-0.195, abs=0.04) and step["cpu_change"]["significant"]
    )
    assert step["throughput_change"]["ratio"] == pytest.approx(0.24, abs=0.1)
    assert results_in(tmp_path)["best"]["knobs"]["steps"] == "160000"
    assert done.stdout.startswith("plan\n\nafter won: CPU per request changed by -")

    pairs = tmp_path / "out" / step["pair_folder"]
    diff = json.loads(flamewright("diff", pairs / "base", pairs / "head", "--json").stdout)
    assert diff["verdict"] == "improvement"
    for end in ("low", "high"):
        assert diff["whole"]["points"][end] == pytest.approx(
            100 * step["cpu_change"]["interval"][end], abs=0.05
        )


def test_more_pairs_are_added_to_those_that_are_there(tmp_path):
    plan = write_plan(
        tmp_path, TWO_STEPS % (90_000, 90_001), load=load_of("cpu?steps={steps}"), top=INTERLEAVED
    )
    tune(plan, tmp_path, "--pairs", 1)
    first = steps_in(tmp_path)["after"]["pairs"]
    assert "[pair 2/2]" in tune(plan, tmp_path, "--pairs", 2).stderr
    assert steps_in(tmp_path)["after"]["pairs"][:1] == first


@pytest.mark.parametrize(
    "load, reason",
    [
        (load_of("block?ms={steps}"), "bound by waiting"),
        (load_of("cpu?steps={steps}", "--rate", "500"), "fixed rate"),
    ],
)
def test_what_turns_would_distort_is_measured_in_plain_runs_and_the_report_says_so(tmp_path, load, reason):
    done = tune(
        write_plan(tmp_path, TWO_STEPS % (20, 10), load=load, top=INTERLEAVED), tmp_path, "-d", "500ms"
    )
    step = steps_in(tmp_path)["after"]
    assert reason in step["plain_because"] and "pairs" not in step
    assert re.search(f"Not interleaved: after, since .*{reason}", done.stdout)


def test_servers_that_cannot_exist_at_once_get_plain_runs(tmp_path):
    server = ["flock", "--nonblock", "--no-fork", str(tmp_path / "lock"), *SERVER]
    tune(
        write_plan(tmp_path, TWO_STEPS % (90_000, 80_000), server, load_of("cpu?steps={steps}"), INTERLEAVED),
        tmp_path,
    )
    step = steps_in(tmp_path)["after"]
    assert step["plain_because"].startswith("in turns, ") and step["cpu_change"] is not None


def test_a_sweep_of_several_knobs_gives_each_effect_and_the_best_combination(tmp_path):
    rate = "1000 * {size} * ({fast} ? 2 : 1) * (1 + rand() / 100) + 0 * {idle}"
    load = ["sh", "-c", f"awk -v seed=$$ 'BEGIN {{ srand(seed); print int({rate}), \"done\" }}'"]
    sweep = "[sweep]\nfast = [0, 1]\nsize = [1, 3]\nidle = [1, 2]"
    selectors = "requests = '(\\d+) done'\nrate = '(\\d+) done'"
    done = tune(
        write_plan(tmp_path, sweep, load=load, counted=False, selectors=selectors), tmp_path, "--repeats", 3
    )
    results = results_in(tmp_path)
    effects = {effect["knob"]: effect["change"]["ratio"] for effect in results["effects"]}
    assert effects == pytest.approx({"fast": 1, "size": 2, "idle": 0}, abs=0.03)
    assert results["best"]["knobs"].items() >= {"fast": "1", "size": "3"}.items()
    assert {curve["shape"] for curve in results["curves"]} == {"choice"} and "knee" not in done.stdout


def test_a_busy_machine_is_not_taken_for_a_server_that_waits(tmp_path):
    with contextlib.ExitStack() as stack:
        for _ in range(2 * len(os.sched_getaffinity(0))):
            neighbour = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(neighbour.kill)
        tune("demo", tmp_path, "-d", "600ms")
    assert [pair["interleaved"] for pair in steps_in(tmp_path)["recv-send"]["pairs"]] == [True]
