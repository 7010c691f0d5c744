"""compare --interleave, with a cgroup for each side and with signals."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import BIN, SANITIZED, flamewright, needs, needs_root, run, tool
from recording import WORKLOADS, cgroup_root, running, wait_until

BASE, SIDES, CATALOG = WORKLOADS / "planted-base", WORKLOADS / "sides", WORKLOADS / "catalog"
# In a mount namespace of its own.
HIDE_CGROUPS = 'mount -t tmpfs -o ro none /sys/fs/cgroup && exec "$@"'


@pytest.fixture(params=["cgroups", "signals"])
def launcher(request):
    cgroup_root()
    return [tool("unshare"), "--mount", "sh", "-c", HIDE_CGROUPS, "sh"] if request.param == "signals" else []


def command_line(base, head, *flags):
    needs_root()
    return [BIN / "flamewright", "compare", "--interleave", "--base", base, "--head", head, *flags]


def interleave(base, head, *flags, launcher=(), **options):
    return json.loads(
        run(*launcher, *command_line(base, head, "--json", *flags), timeout=600, **options).stdout
    )


def test_threads_and_children_of_the_two_sides_take_turns(tmp_path, launcher):
    (tmp_path / "shared").write_bytes(bytes(8))
    commands = [f"{SIDES} turns {side} shared >switches{side}" for side in (1, 2)]
    report = interleave(*commands, "--runs", 3, launcher=launcher, cwd=tmp_path)
    assert report["design"]["interleaved"], report["warnings"]
    for side in (1, 2):
        # One after the other would be 1, and both at once hundreds of thousands.
        assert 4 <= sum(map(int, (tmp_path / f"switches{side}").read_text().split())) < 500
    assert report["base"]["cost"]["value"] == pytest.approx(122e6, rel=0.05)


def test_finds_a_small_change_and_diff_gives_the_same_report(tmp_path, launcher):
    flags = ["--fail-above", 1]
    report = interleave(
        f"{CATALOG} 400", f"{CATALOG} 424", *flags, "--keep", tmp_path, launcher=launcher, exits=1
    )
    assert report["whole"]["points"]["value"] == pytest.approx(6, abs=2.5)
    assert re.match(r"catalog 424 is [\d.]+% slower \(±[\d.]+\), \d+ → \d+ ms of CPU\.", report["summary"])
    again = flamewright("diff", "base", "head", "--json", *flags, cwd=tmp_path, exits=1)
    assert json.loads(again.stdout) == report


def test_a_rename_passes_and_stops_early():
    report = interleave(f"{CATALOG} 200", f"{CATALOG}-renamed 200", "--fail-above", 10, "--max-time", "10m")
    assert report["gate"]["outcome"] == "passed" and report["gate"]["upper_bound"] < 10
    assert len(report["base"]["runs"]) < 60
    assert ("tally_terms", "renamed") in [(cause["name"], cause["role"]) for cause in report["causes"]]


def test_says_when_the_slower_functions_machine_code_is_the_same(tmp_path):
    source = (
        "__attribute__((noipa)) void {name}(long steps) {{ while (steps--) __asm__ volatile({body}); }}\n"
        '__attribute__((noipa)) void rest(long steps) {{ while (steps--) __asm__ volatile("pause"); }}\n'
        "int main(void) {{ {name}({steps}); rest(2000000); return 0; }}\n"
    )
    for build, body, steps in (
        ("base", "pause", 1e6),
        ("more", "pause", 2e6),
        ("other", "pause; pause", 1e6),
    ):
        text = source.format(name="step", body=f'"{body}"', steps=int(steps))
        run(tool("cc"), "-O2", "-xc", "-", "-o", tmp_path / build, input=text)
    for build, machine_code in (("more", "same"), ("other", "changed")):
        report = interleave("./base", f"./{build}", "-o", "report.txt", cwd=tmp_path)
        assert (report["causes"][0]["name"], report["causes"][0]["machine_code"]) == ("step", machine_code)
        said = "more calls, other data, or a change in code layout" in (tmp_path / "report.txt").read_text()
        assert said == (machine_code == "same")


def test_an_added_sleep_is_measured_in_plain_runs_and_located(tmp_path):
    flags = ["--fail-above", 5]
    report = interleave(f"{CATALOG} 200", f"{CATALOG}-sleeping 200", *flags, "--keep", tmp_path, exits=1)
    assert "without interleaving, because the head waits" in report["warnings"][0]
    assert re.search(r"takes .* longer .* It waits in usleep under back_off, change.h:\d+", report["summary"])
    assert 40e6 < report["waits"][0]["head"] < 200e6
    again = flamewright("diff", "base", "head", "--json", *flags, cwd=tmp_path, exits=1)
    assert json.loads(again.stdout) == report


def test_an_added_lock_is_a_regression():
    needs(len(os.sched_getaffinity(0)) > 1, "two CPUs")
    report = interleave(f"{SIDES} locked 0", f"{SIDES} locked 1", "--fail-above", 10, exits=1)
    assert report["gate"]["criterion"] == "elapsed" and abs(report["whole"]["points"]["value"]) < 3
    assert report["waits"][0]["name"] == "update_table"


@pytest.mark.parametrize(
    "command, reason",
    [
        (f"{SIDES} timed 300", "seems to run for a fixed time"),
        (f"flock --nonblock port {BASE}", "fails when both sides run at once"),
        (f"flock port {BASE}", "when both sides run at once, and interleaving distorts waiting"),
    ],
    ids=["fixed time", "collision", "shared lock"],
)
def test_what_turns_would_distort_is_measured_in_plain_runs(tmp_path, command, reason):
    report = interleave(command, command, "--runs", 2, cwd=tmp_path)
    assert not report["design"]["interleaved"] and reason in " ".join(report["warnings"])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, signal.SIGSEGV])
def test_nothing_stays_frozen_or_is_left_behind(tmp_path, launcher, ending):
    if SANITIZED and ending == signal.SIGSEGV:
        pytest.skip("sanitizers report this signal as a crash")
    # The first run of each side is alone, and the second is in turns.
    script = "if [ -e {0}.ran ]; then cat /proc/self/cgroup >{0}.cgroup; {1} & echo $$ $! >{0}.new; "
    script += "mv {0}.new {0}.pids; wait; else touch {0}.ran; {2}; fi"
    commands = [script.format(side, f"setsid {SIDES} timed 300000", BASE) for side in "ab"]
    with running(
        *launcher, *command_line(*commands), cwd=tmp_path, env={**os.environ, "TMPDIR": tmp_path}
    ) as process:
        wait_until(lambda: len(list(tmp_path.glob("*.pids"))) == 2)
        paths = {(tmp_path / f"{side}.cgroup").read_text().split("0::/")[1].strip() for side in "ab"}
        assert len(paths) == (1 if launcher else 2)
        process.send_signal(ending)
        assert process.wait(120) == (2 if ending == signal.SIGINT else -ending)
    pids = [pid for path in tmp_path.glob("*.pids") for pid in path.read_text().split()]
    wait_until(lambda: not any(Path("/proc", pid).exists() for pid in pids))
    wait_until(lambda: launcher or not any((cgroup_root() / path).exists() for path in paths))
