"""Plans, resuming, reports, and each check with its fault planted."""

import json
import re
import signal
import subprocess
import sys

import pytest
from harness import needs_root, tool
from plans import (
    ONE_STEP,
    SERVER,
    check_of,
    load_of,
    pretended_load,
    results_in,
    skipping,
    steps_in,
    tune,
    tune_command,
    write_plan,
)
from serving import serving, wait_until

POOLED = [*SERVER, "--pool", "{pool}"]


@pytest.mark.parametrize(
    "rest, line, words",
    [
        ('reddy = "x"', 8, "'reddy' is not a key of [server]\nDid you mean 'ready'?"),
        (ONE_STEP + "set = { pol = 2 }\n[knobs]\npool = 1", 10, "Did you mean 'pool'?"),
        (ONE_STEP + "set = { net.contrack = true }\n[knobs]\npool = 1", 10, "Did you mean 'net.conntrack'?"),
        (ONE_STEP + "[knobs]\npool = 1\nprocess.cpus = 'all'", 12, "process.cpus cannot be 'all'"),
        (ONE_STEP + "rules = ['netfiltre']\n[knobs]\npool = 1", 10, "Did you mean 'netfilter'?"),
        ("[sweep]\npool = [1]\nidle = [1, 2]", 10, "'idle' reaches no command"),
        ("[sweep]\npool = [1, 1]", 9, "a name of its own"),
        ("[sweep]\npools = [1]", 5, "nothing fills in {pool}\nDid you mean 'pools'?"),
        ("[sweep", 8, "is not TOML"),
    ],
)
def test_a_wrong_plan_gets_its_line_and_a_way_out(tmp_path, rest, line, words):
    errors = tune(write_plan(tmp_path, rest, POOLED), tmp_path, exits=2).stderr
    assert f"plan.toml:{line}:" in errors and words in re.sub(r"\n +", "\n", errors)
    assert not (tmp_path / "out").exists()


def test_a_command_is_never_a_shell_string(tmp_path):
    plan = write_plan(tmp_path, server="flamewright-server --port {port}")
    assert "must be a list of words" in tune(plan, tmp_path, exits=2).stderr


def test_a_server_that_cannot_start_says_why(tmp_path):
    plan = write_plan(tmp_path, "[sweep]\npool = [1, -1]", POOLED)
    tune(plan, tmp_path)
    assert "'-1' is not a whole number" in steps_in(tmp_path)["pool=-1"]["reason"]
    assert "no step can run" in tune(plan, tmp_path, "--restart", "--skip", "pool=1", exits=2).stderr


def test_what_a_server_prints_is_cut_short_and_loses_its_control_characters(tmp_path):
    server = [sys.executable, "-S", "-c", r"print('x' * 3_000_000 + '\n\x1b[2Jgone'); raise SystemExit(1)"]
    done = tune(write_plan(tmp_path, server=server), tmp_path, exits=2)
    assert r"x… / \x1b[2Jgone" in done.stderr and "\x1b" not in done.stderr
    assert len(steps_in(tmp_path)["only"]["reason"]) < 500


def test_a_sound_pool_sweep(tmp_path):
    rest = """expect = { "/pools/default/threads" = "{pool}" }
        [ceiling]
        workers = "{pool}"
        busy_seconds = "/pools/default/blocked_seconds"
        [sweep]
        pool = [1, 8]"""
    tune(write_plan(tmp_path, rest, POOLED, load_of("block?ms=50")), tmp_path, "-d", "600ms")
    step = steps_in(tmp_path)["pool=1"]
    assert step["requests_per_second"] <= 20 and step["ceiling"] == pytest.approx(15, abs=8)
    assert step["bound_by"] == "waiting"
    for name in ("request-count", "knob-effect", "errors", "flat-sweep"):
        assert check_of(step, name)["status"] == "passed"


def fails(directory, name):
    return check_of(next(iter(steps_in(directory).values())), name)["status"] == "failed"


def test_a_knob_that_never_moves_is_caught_twice_and_leads_the_reports(tmp_path):
    rest = """expect = { "/pools/default/threads" = "{pool}" }
        [ceiling]
        workers = "{pool}"
        service_time = "100ms"
        [sweep]
        pool = [1]"""
    server = [*SERVER, "--pool", "8", "--pool", "misspelt={pool}"]
    done = tune(
        write_plan(tmp_path, rest, server, load_of("block?ms=100")), tmp_path, "-d", "1s", "--strict", exits=1
    )
    assert fails(tmp_path, "ceiling") and fails(tmp_path, "knob-effect")
    for report in (
        done.stdout,
        *((tmp_path / "out" / name).read_text() for name in ("report.md", "report.html")),
    ):
        assert (
            report.index("at most 10 are possible")
            < report.index("threads is 8, not 1")
            < report.index("Requests/s")
        )


def test_a_flat_sweep_and_a_latency_against_littles_law_are_caught(tmp_path):
    tune(write_plan(tmp_path, "[sweep]\npool = [1, 2]", POOLED, pretended_load("50.00us")), tmp_path)
    assert fails(tmp_path, "flat-sweep") and fails(tmp_path, "littles-law")
    assert results_in(tmp_path)["curves"][0]["shape"] == "flat"


def test_load_on_the_wrong_server_and_its_errors_are_caught(tmp_path):
    with serving() as other:
        tune(write_plan(tmp_path, load=load_of(other.url + "/nowhere")), tmp_path)
    assert fails(tmp_path, "request-count") and fails(tmp_path, "errors")


def test_a_saturated_generator_on_the_servers_cores_is_caught(tmp_path):
    needs_root()  # for its priority, which keeps this true on a busy machine
    spin = "os.nice(-19); end = time.time() + 1.5\nwhile time.time() < end: pass"
    tune(write_plan(tmp_path, load=pretended_load(first=spin)), tmp_path, "-d", "1.5s")
    assert fails(tmp_path, "load-saturation") and fails(tmp_path, "shared-cores")


def test_other_load_is_caught(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            tune(write_plan(tmp_path, load=pretended_load(first="time.sleep(0.5)")), tmp_path)
        finally:
            neighbour.kill()
    assert fails(tmp_path, "other-load")


def test_an_interrupted_plan_resumes_and_another_plan_is_refused(tmp_path):
    gate, log = tmp_path / "gate", tmp_path / "log"
    stall = f"""with open('{log}', 'a') as log: log.write('x')
while os.path.getsize('{log}') == 3 and not os.path.exists('{gate}'): time.sleep(0.05)"""
    plan = write_plan(tmp_path, "[sweep]\npool = [1, 2]", POOLED, pretended_load(first=stall))
    with subprocess.Popen(
        tune_command(plan, tmp_path, "--repeats", 2), stderr=subprocess.PIPE, text=True
    ) as lab:
        wait_until(lambda: log.exists() and log.read_text() == "xxx")
        assert "in use" in tune(plan, tmp_path, exits=2).stderr
        lab.send_signal(signal.SIGINT)
        assert "interrupted" in lab.communicate()[1] and lab.returncode == 2
    before = steps_in(tmp_path)
    assert "[2/2]" in tune(plan, tmp_path, "--repeats", 2).stderr
    assert all(step["runs"][:-1] == before[name]["runs"] for name, step in steps_in(tmp_path).items())
    assert "another plan" in tune(plan, tmp_path, "-d", "2s", exits=2).stderr
    assert results_in(tmp_path)["complete"]


def test_a_finished_plan_gives_the_same_summary_and_reports_again(tmp_path):
    plan = write_plan(tmp_path, load=pretended_load())
    first = tune(plan, tmp_path, "--repeats", 2)
    written = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    (tmp_path / "out/report.html").unlink()
    again = tune(plan, tmp_path, "--repeats", 1)
    assert again.stdout == first.stdout and "[1/" not in again.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == written


def test_a_refused_resumption_leaves_a_finished_plan_finished(tmp_path):
    steps = f'{ONE_STEP}set = {{ pool = 2 }}\n[[steps]]\nname = "next"\n[knobs]\npool = 1'
    plan = write_plan(tmp_path, steps, POOLED, pretended_load())
    tune(plan, tmp_path, "--skip", "only")
    assert "other steps skipped" in tune(plan, tmp_path, exits=2).stderr
    assert results_in(tmp_path)["complete"]


@pytest.mark.parametrize("place", ["report.md", ".scratch/plan.toml"])
def test_the_plan_is_never_overwritten(tmp_path, place):
    plan = write_plan(tmp_path, load=pretended_load())
    tune(plan, tmp_path)
    moved = tmp_path / "out" / place
    moved.parent.mkdir(exist_ok=True)
    moved.write_text(plan.read_text())
    assert "would be overwritten" in tune(moved, tmp_path, exits=2).stderr
    assert moved.read_text() == plan.read_text()


def test_repeats_are_shuffled_within_rounds(tmp_path):
    load = ["echo", "{seconds} 1 requests in 1s Requests/sec: 1"]
    plan = write_plan(tmp_path, "[sweep]\npool = [1, 2, 3, 4, 5, 6]", POOLED, load)
    order = re.findall(r"\] pool=(\d)", tune(plan, tmp_path, "--repeats", 4).stderr)
    rounds = ["".join(order[start : start + 6]) for start in range(0, 24, 6)]
    assert {"".join(sorted(one)) for one in rounds} == {"123456"} and len(set(rounds)) > 1


def test_a_manual_step_waits_to_be_confirmed(tmp_path):
    plan = write_plan(
        tmp_path, ONE_STEP + '[[steps]]\nname = "boot"\nmanual = "Reboot."', load=pretended_load()
    )
    assert "The next step is yours: Reboot." in tune(plan, tmp_path, "--confirm", "boot").stderr  # too early
    tune(plan, tmp_path)
    assert steps_in(tmp_path)["boot"]["status"] == "waiting" and not results_in(tmp_path)["complete"]
    tune(plan, tmp_path, "--confirm", "boot")
    tune(plan, tmp_path, "--repeats", 2)
    assert [len(step["runs"]) for step in steps_in(tmp_path).values()] == [1, 2]


def test_names_stay_text_and_the_page_works(tmp_path, browser):
    needs_root()
    name = "<img src=x onerror=alert(1)>|../.."
    plan = write_plan(tmp_path, f"{ONE_STEP}[[steps]]\nname = {json.dumps(name)}", top='name = "</title><b>"')
    tune(plan, tmp_path, "-F", 999)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "plan.toml"]
    browser.get((tmp_path / "out/report.html").as_uri())
    assert browser.find_element("css selector", "tbody tr:last-child td").text == name
    assert not browser.find_elements("css selector", "img, b")
    assert browser.execute_script("return ['flame0', 'flame1', 'diff1'].every(id => flamewright.graph(id))")
    assert not [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]


def test_nginx_under_wrk_with_its_workers_recorded(tmp_path):
    needs_root()
    tool("nginx"), tool("wrk")
    tune("nginx", tmp_path, "-d", "1s", "-F", 499, *skipping("buffered-log", "no-log", "long-keep-alive"))
    step = steps_in(tmp_path)["locality"]
    assert check_of(step, "request-count")["status"] == "passed"
    assert step["cpu_us_per_request"] > 1 and step["latency_us"]["p99"] > 0
    assert "tcp_sendmsg" in (tmp_path / "out" / step["flame_graph"]).read_text()


@pytest.mark.parametrize("plan, count", [("worker-pool", 7), ("event-loops", 10)])
def test_the_bundled_sweeps_set_their_knobs(tmp_path, plan, count):
    unwanted = [f"pool={size}" for size in (4, 10, 20, 50, 200, 400)]
    if plan == "event-loops":
        unwanted = [f"instances={n},loops={loops}" for n in (1, 2, 4, 8, 16) for loops in (2, 16)][:-1]
    tune(plan, tmp_path, "-d", "500ms", *skipping(*unwanted))
    (step,) = results_in(tmp_path)["steps"]
    assert len(steps_in(tmp_path)) == count and check_of(step, "knob-effect")["status"] == "passed"
