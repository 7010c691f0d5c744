"""Who is sampled: pids, cgroups and namespaces."""

import os
import signal
from pathlib import Path

import pytest
from harness import needs_root, tool
from recording import WORKLOADS, Recording, cgroup_root, finish, go, record, recorder, waiting

WORK = r"^ratio[^;]*;_start;.*main;(three_parts|one_part)"


def pids_in(profile):
    return {thread["pid"] for thread in profile.info["threads"]}


def test_several_pids_and_no_others(tmp_path):
    path = tmp_path / "pids.pprof"
    with waiting(WORKLOADS / "ratio") as one, waiting(WORKLOADS / "ratio") as two:
        with waiting(WORKLOADS / "ratio", 100) as bystander:
            with recorder(path, "-p", f"{one.pid},{two.pid}", "-p", one.pid) as process:
                for workload in (bystander, one, two):
                    go(workload)
                finish(process)
    threads = Recording(path).info["threads"]
    assert {thread["pid"] for thread in threads} == {one.pid, two.pid}
    assert threads[0]["share"] == pytest.approx(0.5, abs=0.1), "a pid given twice counts once"


@pytest.fixture
def cgroup():
    folder = cgroup_root() / f"flamewright-test-{os.getpid()}"
    folder.mkdir()
    yield folder
    folder.rmdir()


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_a_cgroup_with_a_member_from_before_and_one_that_joins(tmp_path, cgroup, mode):
    path = tmp_path / "cgroup.pprof"
    with waiting(WORKLOADS / "ratio", 100) as member, waiting(WORKLOADS / "ratio-lld", 100) as joiner:
        with waiting(WORKLOADS / "ratio", 100) as bystander:
            (cgroup / "cgroup.procs").write_text(str(member.pid))
            with recorder(path, "--mode", mode, "--cgroup", cgroup) as process:
                (cgroup / "cgroup.procs").write_text(str(joiner.pid))
                for workload in (bystander, member, joiner):
                    go(workload)
                finish(process, signal.SIGTERM)
    profile = Recording(path)
    # A process at the very end of its exit has no pid any more.
    assert pids_in(profile) - {0} == {member.pid, joiner.pid}
    assert profile.weight(WORK) == pytest.approx(0.2e9, rel=0.3)
    if mode == "wall":
        assert profile.weight(r"^ratio;\[off-cpu\];.*main;.*read") > 0.09e9


def container(folder):
    """A command that runs the workload in new mount and PID namespaces, at a path that exists only there."""
    inside = folder / "inside"
    inside.mkdir()
    script = f"mount -t tmpfs none {inside} && cp {WORKLOADS}/ratio {inside} && {inside}/ratio"
    return [tool("unshare"), "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script]


def test_a_target_that_enters_other_namespaces(tmp_path):
    profile = record(tmp_path, "--", *container(tmp_path))
    assert profile.share(WORK, within="^ratio;") > 0.9


def test_a_running_target_in_other_namespaces(tmp_path):
    needs_root()
    path = tmp_path / "container.pprof"
    with waiting(*container(tmp_path)) as outermost:
        pid = outermost.pid
        while children := Path(f"/proc/{pid}/task/{pid}/children").read_text():
            pid = int(children)
        with recorder(path, "-p", pid) as process:
            go(outermost)
            finish(process)
    profile = Recording(path)
    assert profile.share(WORK) > 0.9 and pids_in(profile) == {pid}


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_the_recorder_in_a_pid_namespace(tmp_path, mode):
    launcher = [tool("unshare"), "--pid", "--fork", "--mount-proc"]
    profile = record(tmp_path, "--mode", mode, "--", WORKLOADS / "waits", launcher=launcher)
    assert pids_in(profile) == {2}
    profile.always("_start;.*main;", within=";works")
    assert mode == "cpu" or profile.weight(";naps;") > 0.29e9
