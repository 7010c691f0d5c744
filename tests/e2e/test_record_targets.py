"""Who is sampled: pids, cgroups and namespaces."""

import contextlib
import os
import signal
import uuid
from pathlib import Path

import pytest
from harness import needs_root, tool
from recording import (
    WORKLOADS,
    Recording,
    cgroup_root,
    finish,
    go,
    record,
    recorder,
    running,
    wait_for_cpu_time,
    waiting,
)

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


def test_a_pid_that_has_ended_is_a_warning(tmp_path):
    with running("true") as zombie, running("true") as gone, waiting(WORKLOADS / "ratio", 100) as workload:
        gone.wait()
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        with recorder(tmp_path / "a.pprof", "-q", "-p", f"{gone.pid},{zombie.pid},{workload.pid}") as process:
            go(workload)
            assert f"pid {gone.pid}, {zombie.pid}: no such process" in finish(process)
    profile = Recording(tmp_path / "a.pprof")
    assert profile.weight(WORK) and "ratio" in profile.info["run"]["command"]


@contextlib.contextmanager
def prefork_server(directory):
    """An idle master with a busy child and a busy grandchild. Gives its pid, their name and their pids."""
    worker = directory / f"ratio{uuid.uuid4().hex[:8]}"
    worker.symlink_to(WORKLOADS / "ratio")
    start = f"{worker} 100000 >/dev/null & echo $!"
    with running("sh", "-c", f"{start}; ({start}; wait) & wait", start_new_session=True) as master:
        try:
            workers = {int(master.stdout.readline()) for _ in range(2)}
            for pid in workers:
                wait_for_cpu_time(pid, 0.02)
            yield master.pid, worker.name, workers
        finally:
            os.killpg(master.pid, signal.SIGKILL)


def test_children_that_are_left_out_are_reported(tmp_path):
    with prefork_server(tmp_path) as (master, _, _):
        profile = record(tmp_path, "-q", "-p", master, "-d", "50ms")
    assert "left out 3 children" in profile.done.stderr and "--children" in profile.notes
    assert "idle" not in profile.notes


@pytest.mark.parametrize("by_name", [False, True])
def test_workers_are_found_as_children_or_by_name(tmp_path, by_name):
    with prefork_server(tmp_path) as (master, name, workers), waiting(WORKLOADS / "ratio", 50) as bystander:
        target = ["--name", name] if by_name else ["-p", master, "--children"]
        with recorder(tmp_path / "a.pprof", *target) as process:
            go(bystander)
            for pid in workers:
                wait_for_cpu_time(pid, 0.05)
            assert "left out" not in finish(process, signal.SIGTERM)
    profile = Recording(tmp_path / "a.pprof")
    assert pids_in(profile) == workers and profile.share(WORK) > 0.9


@pytest.mark.parametrize("children", [False, True])
def test_the_agent_takes_children_or_reports_them(stage, children):
    master, _, workers = stage.enter_context(prefork_server(stage.directory))
    agent = stage.agent(target=["-p", master, *["--children"] * children])
    if children:
        stage.wait_for_samples(agent, 3)
    else:
        agent.wait_for_line("left out 3 children")
    agent.stop()
    store = Recording(stage.store)
    assert pids_in(store) <= workers and bool(store.weight(WORK)) == children
    assert ("--children" in store.notes) != children


@pytest.fixture
def cgroup():
    directory = cgroup_root() / f"flamewright-test-{os.getpid()}"
    directory.mkdir()
    yield directory
    directory.rmdir()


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


def container(directory):
    """A command that runs the workload in new mount and PID namespaces, at a path that exists only there."""
    inside = directory / "inside"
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
    assert pids_in(profile) - {0} == {2}
    profile.always("_start;.*main;", within=";works")
    assert mode == "cpu" or profile.weight(";naps;") > 0.29e9
