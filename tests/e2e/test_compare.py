"""The compare command, on real programs.

The workloads burn a set CPU time, so a busy machine changes how long they take and not what they cost.
"""

import json
import os
import signal

import pytest
from harness import BIN, SANITIZED, flamewright, needs_root, run
from recording import WORKLOADS, running, wait_until

BASE, HEAD, SIDES = WORKLOADS / "planted-base", WORKLOADS / "planted-head", WORKLOADS / "sides"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    needs_root()
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    yield
    assert not list((tmp_path / "scratch").iterdir())


def compare(base, head, *flags, **options):
    return flamewright("compare", "--base", base, "--head", head, *flags, timeout=600, **options)


def test_catches_a_planted_regression(tmp_path):
    flags = ["--fail-above", 10, "--json", "--keep", tmp_path / "runs", "--head-commit", "abc123"]
    report = json.loads(compare(BASE, HEAD, *flags, exits=1).stdout)
    cause = report["causes"][0]
    assert cause["name"] == "audit_input" and 20 < cause["points"] < 70
    assert cause["paths"][0]["frames"][-3:] == ["main", "parse_input", "audit_input"]
    assert report["basis"] == "run" and report["head"]["commit"] == "abc123"
    assert [module["presence"] for module in report["modules"] if "planted" in module["name"]] == ["both"]
    again = flamewright("diff", tmp_path / "runs/base", tmp_path / "runs/head", *flags[:3], exits=1)
    assert json.loads(again.stdout)["causes"] == report["causes"]
    assert (cause["file"].endswith("planted.c"), cause["line"]) == (True, 4)
    assert report["design"] == {"paired": True, "interleaved": False, "sequential": True, "exact": True}


def test_passes_the_same_program():
    assert "The gate passed" in compare(BASE, BASE, "--fail-above", 10).stdout


def test_an_undecided_gate_says_what_could_hide_and_suggests_turns(tmp_path):
    # Each side is fast and slow by turns.
    commands = [f"if rm {side}; then {BASE}; else touch {side}; fi" for side in ("a", "b")]
    (tmp_path / "a").touch()
    flags = ["--fail-above", 1, "--runs", 4]
    table = compare(*commands, *flags, cwd=tmp_path).stdout
    assert "could hide in the noise, and the limit is 1%. Add --interleave" in table
    compare(*commands, *flags, "--require-decision", cwd=tmp_path, exits=3)


def test_the_total_is_the_kernels_count_however_few_the_samples():
    report = json.loads(compare(BASE, HEAD, "--json", "-F", 1, "--fail-above", 10, exits=1).stdout)
    assert report["base"]["cost"]["value"] == pytest.approx(101e6, rel=0.03)
    assert report["whole"]["points"]["value"] == pytest.approx(40, abs=3)


def test_the_total_includes_process_exit(tmp_path):
    command = f"{WORKLOADS / 'jobs'} exits >>counted"
    report = json.loads(compare(command, command, "--json", "--runs", 1, "--warm-up", 0, cwd=tmp_path).stdout)
    counted = sum(int(word) for word in (tmp_path / "counted").read_text().split() if word.isdigit())
    assert report["base"]["cost"]["value"] + report["head"]["cost"]["value"] == pytest.approx(
        counted, rel=0.05
    )


@pytest.mark.skipif(SANITIZED, reason="a run's peak is at least that of the process that starts it")
def test_more_memory_is_reported_and_fails_its_own_gate():
    commands = [f"{SIDES} memory {size}" for size in (32, 64)]
    report = json.loads(compare(*commands, "--json", "--fail-memory-above", 10, exits=1).stdout)
    memory = report["peak_memory"]
    assert memory["head"]["value"] - memory["base"]["value"] == pytest.approx(32 << 20, rel=0.03)
    assert report["gate"]["criterion"] == "peak_memory" and "more memory" in report["summary"]


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_idle_threads_and_our_shell_count_for_nothing(mode):
    report = json.loads(compare(f"{SIDES} idle 0", f"true; {SIDES} idle 4", "--json", "--mode", mode).stdout)
    assert report["head"]["cost"]["value"] < 1.5 * report["base"]["cost"]["value"]
    assert not [
        row for row in report["functions"] if row["name"] in ("idle", "do_wait") and row["head_share"] > 0.02
    ]


def test_works_where_pidfd_open_is_refused():
    launcher = [SIDES, "no-pidfd", 0]
    run(*launcher, BIN / "flamewright", "compare", "--base", BASE, "--head", BASE, "--runs", 2)


def test_warms_up_and_gives_each_side_a_turn_in_every_round(tmp_path):
    commands = [f"echo {side} >>turns; echo 7 >work; {BASE}" for side in "ab"]
    flags = ["--runs", 2, "--work-file", "work", "--work-unit", "page"]
    assert "Compared by cost per page" in compare(*commands, *flags, cwd=tmp_path).stdout
    turns = (tmp_path / "turns").read_text().split()
    assert [sorted(turns[at : at + 2]) for at in range(0, len(turns), 2)] == [["a", "b"]] * 3


def test_a_failing_command_is_an_error_and_not_a_failed_gate():
    failing = "echo out of luck >&2; exit 1"
    assert "status 1\n  out of luck" in compare(failing, failing, "--fail-above", 1, exits=2).stderr


def test_mistakes_are_reported_before_anything_runs(tmp_path):
    (tmp_path / "runs/base").mkdir(parents=True)
    (tmp_path / "runs/base/001.pprof").touch()
    for flags, message in (
        (["--keep", "runs"], "is not empty"),
        (["-o", "nowhere/report.md"], "nowhere"),
        (["--by", "work"], "--work-file"),
    ):
        assert message in compare("touch ran", "touch ran", *flags, cwd=tmp_path, exits=2).stderr
    assert not (tmp_path / "ran").exists()


def test_a_signal_ends_the_command_too(tmp_path):
    waits = "echo $$ >pid.new; mv pid.new pid; exec sleep 600"
    with running(BIN / "flamewright", "compare", "--base", waits, "--head", waits, cwd=tmp_path) as process:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(120) == 2
    wait_until(lambda: not os.path.exists(f"/proc/{int((tmp_path / 'pid').read_text())}/cwd"))
