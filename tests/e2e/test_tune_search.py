"""The search over knobs, and --auto."""

import re
import signal
import subprocess

import pytest
from harness import needs_root, tool
from plans import SERVER, load_of, results_in, steps_in, tune, tune_command, write_plan
from serving import wait_until

SELECTORS = """requests = '(\\d+) done'
    rate = '(\\d+) done'
    errors = '(\\d+) errors'
    latencies.p99 = 'p99 (\\S+)'"""
SPACE = """[search.knobs]
    pool = { min = 1, max = 400 }
    batch = { min = 1, max = 64 }
    backend = ["a", "b", "c"]"""
# Best at pool = 23, batch = 9 and backend = b, with 10,000.
HILL = (
    '10000 / (1 + log({pool} / 23) ^ 2) / (1 + (log({batch} / 9) / 2) ^ 2) * ("{backend}" == "b" ? 1 : 0.8)'
)


def computed_load(rate, errors="0", p99="1", before=":"):
    """A load tool whose figures are awk expressions of the knobs, with 2% of noise in the rate."""
    program = f'srand(seed); print int(({rate}) * (0.97 + rand() * 0.06)), "done", '
    program += f'({errors}), "errors p99", ({p99}) "ms"'
    return ["sh", "-c", f"{before}\nawk -v seed=$$ 'BEGIN {{ {program} }}'"]


def search_plan(directory, rest, load, server=SERVER):
    return write_plan(directory, "[search]\n" + rest, server, load, counted=False, selectors=SELECTORS)


def test_it_comes_near_the_best_of_76_800_settings_though_some_crash_the_server(tmp_path):
    server = ["sh", "-c", '[ {batch} -le 40 ] || kill -SEGV $$; exec "$@"', "sh", *SERVER]
    done = tune(search_plan(tmp_path, "trials = 30\n" + SPACE, computed_load(HILL), server), tmp_path)
    results = results_in(tmp_path)
    assert len(results["trials"]) == 30
    assert all(
        (trial["status"] == "failed") == (int(trial["knobs"]["batch"]) > 40) for trial in results["trials"]
    )
    best, steps = results["best"], steps_in(tmp_path)
    assert best["won"] and best["against"] == "start" and best["change"]["interval"]["low"] > 10
    assert steps["best"]["requests_per_second"] > 8500 and len(steps["best"]["runs"]) == 5
    assert results["effects"][0]["knob"] == "pool" and results["effects"][0]["change"]["significant"]
    assert done.stdout.startswith("plan\n\nThe best setting of the search won")


def test_the_winner_keeps_to_the_constraints(tmp_path):
    rest = """trials = 20
        constraints = { p99 = "50ms" }
        knobs = { pool = { min = 1, max = 400 }, risky = [0, 1] }"""
    tune(
        search_plan(tmp_path, rest, computed_load("100 * {pool} * (1 + {risky})", "{risky}", "{pool}")),
        tmp_path,
    )
    knobs = results_in(tmp_path)["best"]["knobs"]
    assert 35 <= int(knobs["pool"]) <= 50 and knobs["risky"] == "0"


def test_no_setting_wins_when_none_keeps_to_them(tmp_path):
    rest = 'trials = 3\nconstraints = { p99 = "1us" }\nknobs = { pool = [1, 2] }'
    done = tune(search_plan(tmp_path, rest, computed_load("100 * {pool}")), tmp_path)
    assert done.stdout.startswith("plan\n\nNo setting won") and "best" not in results_in(tmp_path)


def test_an_interrupted_search_resumes_and_a_finished_one_takes_more_trials(tmp_path):
    log = tmp_path / "log"
    stall = f"printf x >> {log}; [ $(wc -c < {log}) != 4 ] || sleep 100"
    plan = search_plan(tmp_path, "trials = 6\n" + SPACE, computed_load(HILL, before=stall))
    with subprocess.Popen(tune_command(plan, tmp_path), stderr=subprocess.DEVNULL) as lab:
        wait_until(lambda: log.exists() and log.read_text() == "xxxx")
        lab.send_signal(signal.SIGINT)
    before = results_in(tmp_path)["trials"][:3]
    assert re.findall(r"^\[(\d)/6\] pool", tune(plan, tmp_path).stderr, re.M) == ["4", "5", "6"]
    assert re.findall(r"^\[(\d)/8\] pool", tune(plan, tmp_path, "--trials", 8).stderr, re.M) == ["7", "8"]
    assert [trial["runs"] for trial in results_in(tmp_path)["trials"][:3]] == [
        trial["runs"] for trial in before
    ]


def test_on_a_real_server_the_winner_comes_with_the_diff_that_explains_it(tmp_path, browser):
    needs_root()
    rest = '[search]\nobjective = "cpu"\ntrials = 5\nknobs.steps = [200000, 100000, 20000]'
    done = tune(write_plan(tmp_path, rest, load=load_of("cpu?steps={steps}")), tmp_path, "-F", 999)
    assert results_in(tmp_path)["best"]["knobs"] == {"steps": "20000"}
    assert re.search(r"Why: .*Cause: \S*(spin|cpu)", done.stdout)
    browser.get((tmp_path / "out/report.html").as_uri())
    assert browser.execute_script("return !!flamewright.graph('diff1')")
    assert "steps=100000" in browser.find_element("css selector", "body").text


@pytest.mark.parametrize(
    "rest, words",
    [
        ("knobs.pool = { min = 4, max = 4 }", "needs a min below its max"),
        ("knobs.pool = 4", "needs a range or a list of choices"),
        ('objective = "speed"\nknobs.pool = [1]', "'objective'"),
        ("knobs.pool = [1]\n[sweep]\npool = [1]", "[search]"),
    ],
)
def test_a_wrong_search_gets_its_line(tmp_path, rest, words):
    errors = tune(search_plan(tmp_path, rest, computed_load("{pool}")), tmp_path, exits=2).stderr
    assert re.search(r"plan.toml:\d+:", errors) and words in errors


def costly_start(directory):
    rest = """[knobs]
        steps = 0
        net.conntrack = true
        net.nat = true
        [[steps]]
        name = "start"
        [[steps]]
        name = "slower"
        set = { steps = 50000 }
        [[steps]]
        name = "polling"
        set = { host.busy_poll = 1 }"""
    return write_plan(
        directory,
        rest,
        load=load_of("cpu?steps={steps}", "-c", "64"),
        top="interleave = true",
    )


def test_auto_only_proposes_what_weakens_security_or_changes_the_host(tmp_path):
    needs_root()
    tool("nft")
    done = tune(costly_start(tmp_path), tmp_path, "--auto", "-F", 1999, "--pairs", 2)
    steps = steps_in(tmp_path)
    assert (
        steps["netfilter"]["status"] == "proposed"
        and "--allow-security-changes" in steps["netfilter"]["reason"]
    )
    assert steps["polling"]["status"] == "proposed" and "--allow-host-changes" in steps["polling"]["reason"]
    assert steps["slower"]["decision"] == "rejected" and "netfilter is proposed" in done.stdout
    assert results_in(tmp_path)["best"]["knobs"]["net.conntrack"] == "true"


def test_auto_removes_the_cost_that_advise_finds_and_confirms_the_gain(tmp_path):
    needs_root()
    tool("nft")
    flags = ["--auto", "--allow-security-changes", "-F", 1999, "--pairs", 8, "--skip", "slower"]
    tune(costly_start(tmp_path), tmp_path, *flags, "--skip", "congestion-control", "--skip", "mitigations")
    step, best = steps_in(tmp_path)["netfilter"], results_in(tmp_path)["best"]
    assert step["decision"] == "kept" and step["description"].startswith("'advise' blames")
    assert best["step"] == "all-that-was-kept" and best["knobs"]["net.conntrack"] == "false"
    assert best["won"] and (best["change"]["ratio"] < 0) == (best["objective"] == "cpu")
