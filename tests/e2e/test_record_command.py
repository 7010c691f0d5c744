"""The command line of `record`: outputs, exit statuses, signals and mistakes."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from harness import BIN, flamewright, needs_root, parse_folded, run, tool
from recording import (
    RECORD,
    WORKLOADS,
    Recording,
    finish,
    record,
    recorder,
    wait_for_cpu_time,
    wait_until,
    waiting,
)


def command_line_of(pid):
    """Empty for a process that has ended."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError), open(f"/proc/{pid}/cmdline") as line:
        return line.read()
    return ""


def test_the_default_output_and_the_summary(tmp_path):
    needs_root()
    done = flamewright("record", "--", WORKLOADS / "ratio", 100, cwd=tmp_path)
    profile = Recording(tmp_path / "flamewright.pprof")
    assert done.stdout == "ready\n"
    assert f"Recorded {profile.samples['kept']} samples" in done.stderr
    assert "0 lost" in done.stderr and "Complete stacks: " in done.stderr


def test_the_facts_of_the_run_are_kept(tmp_path):
    facts = ["--commit", "abc123", "--label", "zone=a=b", "--work-unit", "request", "--work-file", "count"]
    script = f"{WORKLOADS}/ratio 100; echo 42 >count"
    profile = record(tmp_path, "-q", "-F", 997, *facts, "--", "sh", "-c", script, cwd=tmp_path)
    assert profile.done.stderr == ""
    known = profile.info["run"]
    expected = {"commit": "abc123", "labels": {"zone": "a=b"}, "work_done": 42, "work_unit": "request"}
    expected |= {"command": f"sh -c {script}", "event": "cpu-clock", "mode": "cpu", "frequency_hz": 997}
    assert {key: known[key] for key in expected} == expected
    assert known["duration_ns"] > 0.1e9 and known["start_time_ns"] and known["host"] and known["kernel"]
    assert [metric["name"] for metric in profile.info["metrics"]] == ["samples", "cpu"]


def test_each_sample_has_its_time(tmp_path):
    profile = record(tmp_path, "--", WORKLOADS / "ratio", 200)
    chart = ElementTree.fromstring(flamewright("flame", profile.path, "--flamechart").stdout)
    titles = [title.text.split()[0] for title in chart.iter("{http://www.w3.org/2000/svg}title")]
    assert titles.count("three_parts") == titles.count("one_part") == 2


def test_pictures_and_folded_stacks_at_once(tmp_path):
    record(tmp_path, "-o", tmp_path / "a.svg", "-o", tmp_path / "a.folded", "--", WORKLOADS / "ratio", 100)
    assert "three_parts" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert parse_folded((tmp_path / "a.folded").read_text()) == Recording(tmp_path / "recorded.pprof").stacks


def test_streaming_moves_the_commands_output_aside(tmp_path):
    needs_root()
    done = subprocess.run(
        [RECORD, "-o", "-", "--", WORKLOADS / "ratio", "100"], input=b"", capture_output=True
    )
    (tmp_path / "streamed").write_bytes(done.stdout)
    assert b"ready\n" in done.stderr and Recording(tmp_path / "streamed").weight("three_parts")


def test_a_files_name_chooses_its_format_in_dev_shm_too(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        record(tmp_path, "-o", f"{directory}/a.svg", "--", WORKLOADS / "ratio", 50)
        assert ElementTree.parse(f"{directory}/a.svg").getroot().tag.endswith("svg")


def test_closed_pipes_cost_neither_the_other_outputs_nor_the_exit_status(tmp_path):
    needs_root()
    unread, pipe = os.pipe()
    os.close(unread)
    command = [RECORD, "-o", "-", "-o", tmp_path / "a.pprof", "--", "sh", "-c", "exit 7"]
    status = subprocess.call(command, stdout=pipe, stderr=pipe, timeout=120)
    os.close(pipe)
    assert status == 7 and Recording(tmp_path / "a.pprof").samples["lost"] == 0


def test_a_full_disk_does_not_cost_the_other_outputs(tmp_path):
    needs_root()
    done = run(RECORD, "-o", "/dev/full", "-o", tmp_path / "a.pprof", "--", WORKLOADS / "ratio", 50, exits=2)
    assert "No space" in done.stderr and Recording(tmp_path / "a.pprof").weight("three_parts")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--", "bin/program"],
        ["--", "program"],
        ["--", "cat", "a.json"],
        ["--work-file", "a.json", "--", "true"],
    ],
)
def test_an_input_is_never_overwritten(tmp_path, arguments):
    program = tmp_path / "bin/program"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    (tmp_path / "a.json").symlink_to(program)
    environment = {**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}"}
    done = run(RECORD, "-o", "a.json", *arguments, exits=2, cwd=tmp_path, env=environment)
    assert "is also an input" in done.stderr and program.read_text() == "#!/bin/sh\n"


def test_a_running_program_is_never_overwritten(tmp_path):
    program = shutil.copy(WORKLOADS / "ratio", tmp_path / "ratio.pprof")
    with waiting(program) as workload:
        assert "is also an input" in run(RECORD, "-o", program, "-p", workload.pid, "-d", 1, exits=2).stderr


def test_a_write_that_is_cut_short_leaves_the_old_file_whole(tmp_path):
    needs_root()
    old = tmp_path / "a.svg"
    old.write_text("old")
    done = run(tool("prlimit"), "--fsize=1000", RECORD, "-o", old, "--", WORKLOADS / "ratio", 50, exits=2)
    assert "File too large" in done.stderr
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_a_command_line_reaches_the_terminal_without_its_control_characters(tmp_path):
    with waiting("\x1b[2Jname", executable=WORKLOADS / "ratio") as workload:
        said = record(tmp_path, "-p", workload.pid, "-d", "50ms").done.stderr
    assert r"Recording \x1b[2Jname." in said and "\x1b" not in said


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -KILL $$", 137)])
def test_it_exits_as_the_command_did(tmp_path, script, status):
    assert record(tmp_path, "--", "sh", "-c", script, exits=status).samples["lost"] == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_profile_and_leaves_an_attached_process_running(tmp_path, stop):
    with waiting(WORKLOADS / "ratio", 100_000) as workload:
        with recorder(tmp_path / "a.pprof", "-p", workload.pid) as process:
            workload.stdin.close()
            wait_for_cpu_time(workload.pid, 0.05)
            finish(process, stop)
        assert workload.poll() is None
    assert Recording(tmp_path / "a.pprof").weight("three_parts")


def test_a_signal_is_passed_on_to_the_command(tmp_path):
    with recorder(
        tmp_path / "a.pprof", "--", "sh", "-c", f"echo $$; exec {WORKLOADS}/ratio 100000"
    ) as process:
        process.stdin.close()
        wait_for_cpu_time(int(process.stdout.readline()), 0.05)
        finish(process, signal.SIGTERM, exits=128 + signal.SIGTERM)
    assert Recording(tmp_path / "a.pprof").weight("three_parts")


def test_a_duration_ends_the_command(tmp_path):
    profile = record(tmp_path, "-d", "100ms", "--", "sleep", "1000")
    assert profile.info["run"]["duration_ns"] >= 0.1e9


@pytest.mark.parametrize("flags", [(), ("--no-cgroup",)])
def test_a_duration_ends_a_whole_pipeline_and_its_orphans_but_no_daemon(tmp_path, flags):
    needs_root()
    sleep = "sh -c 'echo $$ >>{}; exec sleep 1000'"
    job, daemon = sleep.format("job"), sleep.format("daemon")
    script = f"({job} &); setsid {daemon} & {job} | {job}"
    with recorder(
        tmp_path / "a.pprof", *flags, "--until-input-ends", "--", "sh", "-c", script, cwd=tmp_path
    ) as process:

        def pids(name):
            return [int(word) for path in tmp_path.glob(name) for word in path.read_text().split()]

        wait_until(lambda: (len(pids("job")), len(pids("daemon"))) == (3, 1))
        process.stdin.close()
        assert process.wait(120) == 0
    left = [pid for pid in pids("job") + pids("daemon") if command_line_of(pid)]
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert left == pids("daemon")


def test_a_duration_ends_a_command_that_is_stopped(tmp_path):
    script = "echo $$; kill -STOP $$"
    with recorder(tmp_path / "a.pprof", "--until-input-ends", "--", "sh", "-c", script) as process:
        status = Path(f"/proc/{int(process.stdout.readline())}/stat")
        wait_until(lambda: ") T " in status.read_text())
        process.stdin.close()
        assert "warning" not in finish(process)


def test_a_process_that_outlasts_the_duration_is_reported(tmp_path):
    script = """sh -c 'trap "" TERM; echo $$; exec sleep 1000 2>&-' & wait"""
    with recorder(tmp_path / "a.pprof", "--until-input-ends", "--", "sh", "-c", script) as process:
        pid = int(process.stdout.readline())
        process.stdin.close()
        try:
            assert f"pid {pid}: started by the command, and still running after SIGTERM" in finish(process)
        finally:
            os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "nothing to record"),
        (["-p", "2147483647"], "no such process"),
        (["-p", "2147483647", "--", "true"], "more than one kind"),
        (["--name", "no-such-name"], "no process of this name"),
        (["-p", "x"], "not a whole number"),
        (["--cgroup", "no/such/group"], "no such cgroup"),
        (["--", "./absent"], "./absent: cannot be run: No such file"),
        (["-o", "a.txt2", "--", "touch", "ran"], ".svg"),
        (["-o", "absent/a.pprof", "--", "touch", "ran"], "cannot be written"),
        (["--event", "joy", "--", "touch", "ran"], "--list-events"),
        (["--event", "uprobe:libc:joy", "--", "touch", "ran"], "--list-probes libc"),
        (["--event", "uprobe:joy", "--", "touch", "ran"], "uprobe:BINARY:FUNCTION"),
        (["--event", "page-faults", "--mode", "wall", "--", "touch", "ran"], "measures time"),
        (["--ready-fd", "99", "--", "touch", "ran"], "not open"),
    ],
)
def test_a_mistake_is_explained_and_runs_and_writes_nothing(tmp_path, arguments, words):
    needs_root()
    assert words in run(RECORD, *arguments, exits=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_doctor_finds_that_root_can_record():
    needs_root()
    report = json.loads(run(BIN / "flamewright-doctor", "--json").stdout)
    checks = {check["name"]: check for check in report["checks"]}
    assert report["can_record"]
    assert all(checks[name]["status"] == "ok" for name in ("BTF", "BPF sampler", "off-CPU sampler"))
    assert all(check["fix"] for check in checks.values() if check["status"] != "ok")
