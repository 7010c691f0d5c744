"""Tests that record a whole machine or change its settings. Only `./run test-vm` runs them, in its guest."""

import contextlib
import os
import signal
import socket
import time
from pathlib import Path

import pytest
from harness import run, tool
from recording import RECORD, WORKLOADS, Recording, finish, go, record, recorder, wait_for_cpu_time, waiting
from test_record_privileges import as_nobody, home  # noqa: F401

if "flamewright_guest" not in Path("/proc/cmdline").read_text():
    pytest.skip("needs the guest of ./run test-vm", allow_module_level=True)


@contextlib.contextmanager
def kernel_setting(name, value):
    setting = Path("/proc/sys/kernel", name)
    before = setting.read_text()
    setting.write_text(str(value))
    try:
        yield
    finally:
        setting.write_text(before)


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_the_whole_machine(tmp_path, mode):
    path = tmp_path / "machine.pprof"
    with waiting(WORKLOADS / "ratio") as older, waiting(WORKLOADS / "waits"):
        with recorder(path, "-a", "-F", 199, "--mode", mode) as process:
            go(older)
            run(WORKLOADS / "recursion", 50, 200)
            finish(process, signal.SIGINT)
    profile = Recording(path)
    profile.always("_start;.*main;three_parts", within="^ratio;.*three_parts")
    profile.always("main;large_frame;(descend;){50}bottom", within="^recursion;.*bottom")
    assert profile.weight("^swapper") == profile.weight("^swapper;.*(irq|sysvec)"), "idling is left out"
    assert profile.samples["whole_share"] > 0.9
    assert mode == "cpu" or profile.weight(r"^waits;\[off-cpu\];.*sleeps_throughout") > 0.4e9


@pytest.fixture
def set_second_cpu():
    switch = Path("/sys/devices/system/cpu/cpu1/online")
    os.sched_setaffinity(0, {0})
    yield lambda online: switch.write_text(str(int(online)))
    switch.write_text("0")


def test_the_receive_path_on_an_idle_cpu(tmp_path, set_second_cpu):
    set_second_cpu(True)
    run(tool("ip"), "link", "set", "lo", "up")
    steering = Path("/sys/class/net/lo/queues/rx-0/rps_cpus")
    path = tmp_path / "receive.pprof"
    with contextlib.ExitStack() as stack:
        # Each broadcast is delivered to all of them, which makes the receive path long.
        sinks = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(300)]
        for sink in sinks:
            sink.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            sink.bind(("127.255.255.255", 9))
        sinks[0].setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        process = stack.enter_context(recorder(path, "-a", "-F", 1999))
        steering.write_text("2")
        for _ in range(300):
            sinks[0].sendto(b"x", sinks[0].getsockname())
            time.sleep(0.001)
        steering.write_text("0")
        finish(process, signal.SIGINT)
    profile = Recording(path)
    assert profile.share("^swapper;", within="net_rx_action") > 0.5
    profile.always("irq|sysvec", within="^swapper;")


@pytest.mark.parametrize("whole_machine, was_online", [(True, False), (True, True), (False, False)])
def test_a_cpu_that_comes_online(tmp_path, set_second_cpu, whole_machine, was_online):
    set_second_cpu(was_online)
    path = tmp_path / "late.pprof"
    with waiting(WORKLOADS / "ratio", 100_000) as workload:
        with recorder(path, *(["-a"] if whole_machine else ["-p", workload.pid])) as process:
            # So that the recorder never sees it offline.
            process.send_signal(signal.SIGSTOP)
            set_second_cpu(False)
            set_second_cpu(True)
            process.send_signal(signal.SIGCONT)
            os.sched_setaffinity(workload.pid, {1})
            # The guest's clock follows its instructions, so this is long enough on any host.
            time.sleep(1.5)
            workload.stdin.close()
            wait_for_cpu_time(workload.pid, 0.2)
            workload.kill()
            finish(process, signal.SIGINT)
    profile = Recording(path)
    assert profile.weight("^ratio;_start;.*main;") > 0.15e9 and "1 CPU that came online" in profile.notes


def test_a_command_on_a_cpu_that_comes_online(tmp_path, set_second_cpu):
    path = tmp_path / "late.pprof"
    with recorder(path, "--", "sh", "-c", f"echo $$; exec {WORKLOADS}/ratio 200") as process:
        pid = int(process.stdout.readline())
        set_second_cpu(True)
        os.sched_setaffinity(pid, {1})
        time.sleep(1.5)
        process.stdin.close()
        finish(process)
    profile = Recording(path)
    assert profile.weight("^ratio;_start;.*main;") == pytest.approx(0.2e9, rel=0.1)
    assert "1 CPU that came online" in profile.notes


def test_a_probe_in_every_process(tmp_path):
    path = tmp_path / "calls.pprof"
    with recorder(path, "-a", "--event", f"uprobe:{WORKLOADS}/events:probed") as process:
        for _ in range(2):
            run(WORKLOADS / "events", 30)
        finish(process, signal.SIGINT)
    assert Recording(path).weight("probed") == 80


def test_the_whole_machine_from_a_pid_namespace_says_what_it_cannot_see(tmp_path):
    with waiting(WORKLOADS / "ratio", 100_000) as outsider:
        outsider.stdin.close()
        profile = record(tmp_path, "-a", "-d", "300ms", launcher=[tool("unshare"), "-pf", "--mount-proc"])
    assert "outside the recorder's PID namespace" in profile.notes and not profile.weight("three_parts")


def test_the_whole_machine_takes_a_capability(home):  # noqa: F811
    done = run(*as_nobody(), home / RECORD.name, "-a", exits=2, cwd=home)
    assert "CAP_PERFMON" in done.stderr and "perf_event_paranoid=0" in done.stderr


def test_debians_default_setting_is_explained(home):  # noqa: F811
    with kernel_setting("perf_event_paranoid", 3):
        for user in (as_nobody(), as_nobody("bpf", "perfmon")):
            done = run(*user, home / RECORD.name, "--", "true", exits=2, cwd=home)
            assert "perf_event_paranoid is 3" in done.stderr and "perf_event_paranoid=2" in done.stderr
        assert "perf_event_paranoid=2" in run(*as_nobody(), home / "flamewright-doctor", exits=1).stdout


def test_kernel_frames_have_names_without_privileges_where_the_kernel_shows_them(home):  # noqa: F811
    with kernel_setting("perf_event_paranoid", 1):
        command = ["dd", "if=/dev/zero", "of=/dev/null", "count=20000"]
        profile = record(home, "--", *command, launcher=as_nobody(), program=home / RECORD.name)
    profile.always("__libc_start_main", within=r"read_zero_\[k\]")


def test_a_rate_above_the_kernels_limit_is_lowered(tmp_path):
    with kernel_setting("perf_event_max_sample_rate", 250):
        profile = record(tmp_path, "-F", 999, "--", WORKLOADS / "ratio")
    assert profile.info["run"]["frequency_hz"] == 250 and "perf_event_max_sample_rate" in profile.notes
