"""The compare command, on real programs.

The workloads burn a set CPU time, so a busy machine changes how long they take and not what they cost.
"""

import json
import os
import signal

import pytest
from harness import BIN, flamewright, needs_root
from recording import WORKLOADS, running, wait_until

BASE, HEAD = WORKLOADS / "planted-base", WORKLOADS / "planted-head"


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


def test_passes_the_same_program():
    assert "The gate passed" in compare(BASE, BASE, "--fail-above", 10).stdout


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
