"""All of a command's CPU time is in its profile, or the profile says what is missing."""

import os
import signal
from pathlib import Path

import pytest
from harness import needs_root, tool
from recording import WORKLOADS, cgroup_root, record, record_running, recorder, wait_until, waiting
from test_record_privileges import as_nobody, home  # noqa: F401

JOBS = WORKLOADS / "jobs"
SHORTFALL = "CPU time that the kernel counted"


def on_one_cpu():
    return [tool("taskset"), "-c", min(os.sched_getaffinity(0))]


def cgroup_directory_of(pid):
    path = Path(f"/proc/{pid}/cgroup").read_text().split("0::/")[1].strip()
    return cgroup_root() / path


@pytest.mark.parametrize("job, place", [("exits", r"exit_mmap_\[k\]"), ("threads", "short_thread")])
def test_exits_and_short_threads_are_sampled(tmp_path, job, place):
    profile = record(tmp_path, "--", JOBS, job)
    assert profile.weight() == pytest.approx(int(profile.done.stdout.split()[1]), rel=0.15)
    assert profile.share(place) > 0.15 and not profile.weight(r"^\[unknown\]")


@pytest.mark.parametrize("flags", [(), ("--no-cgroup",)])
def test_a_parent_keeps_its_time_between_brief_children(tmp_path, flags):
    profile = record(tmp_path, *flags, "--", *on_one_cpu(), JOBS, "parent")
    assert profile.share("between_forks", within="_forks") == pytest.approx(0.5, abs=0.1)


def test_so_does_one_that_is_attached_to(tmp_path):
    with waiting(*on_one_cpu(), JOBS, "parent") as workload:
        profile = record_running(tmp_path, workload)
    assert profile.share("between_forks", within="_forks") == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("job", ["exits", "threads"])
def test_without_a_cgroup_the_missing_time_is_reported(tmp_path, job):
    profile = record(tmp_path, "--no-cgroup", "--", JOBS, job)
    # Older kernels do sample an exit.
    assert SHORTFALL in profile.notes or profile.weight() > 0.85 * int(profile.done.stdout.split()[1])


def test_it_is_reported_to_an_ordinary_user_too(home):  # noqa: F811
    program = home / JOBS.name
    program.write_bytes(JOBS.read_bytes())
    program.chmod(0o755)
    profile = record(
        home, "--", program, "threads", launcher=as_nobody(), program=home / "flamewright-record"
    )
    assert SHORTFALL in profile.notes


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_neither_the_recorder_nor_its_cgroup_shows_in_the_profile(tmp_path, mode):
    profile = record(tmp_path, "--mode", mode, "-F", 9999, "--", WORKLOADS / "ratio", 20)
    assert {thread["name"] for thread in profile.info["threads"]} == {"ratio"}
    assert not profile.weight("flamewright") and "flamewright-run" not in str(profile.info)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_no_cgroup_is_left_behind(tmp_path, stop):
    with recorder(tmp_path / "a.pprof", "--", "sh", "-c", "echo $$; read line") as process:
        pid = int(process.stdout.readline())
        directory = cgroup_directory_of(pid)
        assert directory.name.startswith("flamewright-run-") and directory.exists()
        process.send_signal(stop)
        wait_until(lambda: not directory.exists())
        if stop == signal.SIGKILL:
            assert cgroup_directory_of(pid) == cgroup_directory_of(os.getpid())


def test_a_command_that_leaves_its_cgroup_is_still_sampled(tmp_path):
    needs_root()
    script = f"echo $$ >{cgroup_directory_of(os.getpid())}/cgroup.procs; exec {WORKLOADS}/ratio 1000"
    profile = record(tmp_path, "--", "sh", "-c", script)
    assert 0.4e9 < profile.weight("^ratio;_start;.*main;") < 1.2e9
    assert "left the command's cgroup" in profile.notes
