"""What threads wait for and who wakes them, and the probes that weigh and time events."""

import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import flamewright, needs, needs_root, run, stacks_of, tool
from recording import RECORD, WORKLOADS, finish, record, recorder, running, wait_until

LOCKS = WORKLOADS / "locks"
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/lib/postgresql"))


def waits_in(path):
    return json.loads(flamewright("top", path, "--json").stdout)["waiting"]


def place_of(waits, function):
    return next(place for place in waits["places"] if function in place["path"])


def advice_on(path):
    return {one["rule"]: one for one in json.loads(flamewright("advise", path, "--json").stdout)["findings"]}


@pytest.mark.parametrize("mode", ["wall", "off-cpu"])
def test_two_locks_and_their_holders_at_three_to_one(tmp_path, mode):
    profile = record(tmp_path, "--mode", mode, "--wakers", "--", LOCKS, "locks")
    waits = waits_in(profile.path)
    accounts, log = waits["locks"][:2]
    assert (accounts["name"], log["name"]) == ("accounts_lock", "log_lock")
    assert accounts["blocked_ns"] / log["blocked_ns"] == pytest.approx(3, rel=0.15)
    for lock, waiter, holder in (
        (accounts, "reads_balance", "settles_accounts"),
        (log, "appends_line", "rotates_log"),
    ):
        assert waiter in lock["waiters"][0]["path"] and holder in lock["releasers"][0]["path"]
        assert lock["releasers"][0]["blocked_ns"] > 0.9 * lock["blocked_ns"]
    assert place_of(waits, "settles_accounts")["wakers"][0]["thread"] == "[interrupt]"
    assert "accounts_lock" in profile.done.stderr and profile.samples["whole_share"] > 0.95
    assert profile.weight(r"reads_balance;.*schedule_\[k\];\[woken by\];locks_\[w\];.*settles_accounts_\[w\]")
    assert not profile.weight("bpf_")
    advice = advice_on(profile.path)["lock-waiting"]
    assert advice["share"] == pytest.approx(0.5, abs=0.1)


def test_one_stall_differs_from_many_naps_and_idle_threads_are_set_aside(tmp_path):
    profile = record(tmp_path, "--mode", "wall", "-o", tmp_path / "waits.svg", "--", LOCKS, "stalls")
    waits = waits_in(profile.path)
    stall, naps = place_of(waits, "stalls_once"), place_of(waits, "naps_often")
    assert (stall["on"], stall["waits"], naps["waits"]) == ("sleep", 1, 100)
    assert stall["longest_ns"] == pytest.approx(0.4e9, rel=0.1) and naps["longest_ns"] < 0.1e9
    assert waits["idle_threads"] == 1 and waits["blocked_ns"] == pytest.approx(0.8e9, rel=0.15)
    text = flamewright("top", profile.path).stdout
    assert text.startswith("Thread time") and "stayed idle throughout, mostly in stays_idle" in text
    assert "schedule [k]" in flamewright("top", profile.path, "--by", "function").stdout
    assert ">kernel, waiting<" in (tmp_path / "waits.svg").read_text()


def test_threads_that_share_a_cpu_are_ready_to_run(tmp_path):
    both = f"{WORKLOADS}/ratio 200 & {WORKLOADS}/ratio 200; wait"
    cpu = min(os.sched_getaffinity(0))
    waits = waits_in(
        record(tmp_path, "--mode", "wall", "--", tool("taskset"), "-c", cpu, "sh", "-c", both).path
    )
    assert waits["ready_ns"] > 0.7 * waits["running_ns"] > 10 * waits["blocked_ns"]


@pytest.mark.parametrize(
    "cause, statement",
    [
        ("network", "s = socket.socketpair(); threading.Timer(0.3, s[1].send, [b'x']).start(); s[0].recv(1)"),
        ("child", "os.system('exec sleep 0.3')"),
        ("poll", "select.select([], [], [], 0.3)"),
        ("condition", "threading.Event().wait(0.3)"),
    ],
)
def test_causes(tmp_path, cause, statement):
    script = f"import os, select, socket, threading, time\ndef waits(): {statement}\ntime.sleep(0.1); waits()"
    waits = waits_in(record(tmp_path, "--mode", "off-cpu", "--", "/usr/bin/python3", "-c", script).path)
    assert place_of(waits, "waits")["on"] == cause


@pytest.fixture
def database():
    """A PostgreSQL server of one branch, on a socket in the directory that it gives."""
    needs_root()
    needs(POSTGRES.exists(), "postgresql-15")
    home = Path(tempfile.mkdtemp(dir="/var/tmp"))
    shutil.chown(home, "nobody")
    user = {"user": "nobody", "cwd": home}
    try:
        run(POSTGRES / "initdb", "--no-sync", "-U", "postgres", "data", **user)
        with running(
            POSTGRES / "postgres", "-D", "data", "-k", home, "-h", "", "-c", "log_min_messages=fatal", **user
        ) as server:
            try:
                wait_until(lambda: run(POSTGRES / "pg_isready", "-h", home, exits=None).returncode == 0)
                yield server.pid, [POSTGRES / "pgbench", "-h", home, "-U", "postgres", "postgres"]
            finally:
                server.send_signal(signal.SIGQUIT)
                server.wait(60)
    finally:
        shutil.rmtree(home)


def test_postgresql_under_pgbench(tmp_path, database):
    pid, pgbench = database
    run(*pgbench, "-i")
    path = tmp_path / "postgres.pprof"
    with recorder(path, "--mode", "wall", "--wakers", "-p", pid, "--children") as process:
        run(*pgbench, "-c", 8, "-T", 3)
        (tmp_path / "summary.txt").write_text(finish(process, signal.SIGINT))
    waits = waits_in(path)
    rows = next(place for place in waits["places"] if place["on"] == "lock")
    assert "ProcSleep" in rows["path"] and rows["blocked_ns"] > 0.2 * waits["blocked_ns"]
    assert rows["wakers"][0]["thread"] == "postgres" and "ProcLockWakeup" in rows["wakers"][0]["path"]
    assert "ProcLockWakeup" in (tmp_path / "summary.txt").read_text()
    assert next(iter(advice_on(path))) == "lock-waiting"


def by_writer(path, *flags):
    stacks = stacks_of(path, *flags)
    return [
        sum(stacks[one] for one in stacks if f"main;writes_{name};" in one) for name in ("much", "little")
    ]


def kernel_probes():
    needs_root()
    if not os.path.exists("/sys/bus/event_source/devices/kprobe"):
        assert "no kprobes" in run(RECORD, "-e", "kprobe:vfs_write", "--", "true", exits=2).stderr
        return []
    return ["kprobe:vfs_write,weight=arg2"]


def test_several_events_counted_and_weighted_in_the_target_alone(tmp_path):
    weighted = [
        "tracepoint:syscalls:sys_enter_write,weight=count",
        "uprobe:libc:write,weight=arg2",
        *kernel_probes(),
    ]
    flags = [word for event in ["page-faults", *weighted] for word in ("-e", event)]
    with running("sh", "-c", "while echo >/dev/null; do sleep 0.01; done"):
        profile = record(tmp_path, *flags, "--", LOCKS, "writes", tmp_path / "file")
    assert profile.info["metric"]["name"] == "page-faults" and profile.weight("^locks") > 20
    for event in weighted:
        assert by_writer(profile.path, "--metric", event) == [300_000, 100_000], event
        assert sum(stacks_of(profile.path, "--metric", event + " samples").values()) == 200, event


def test_a_tracepoint_follows_forks(tmp_path):
    script = f"{LOCKS} writes {tmp_path}/file; true"
    profile = record(tmp_path, "-e", "tracepoint:syscalls:sys_enter_write", "--", "sh", "-c", script)
    assert by_writer(profile.path) == [100, 100] and not profile.weight("bpf_")


def test_timed_calls_count_recursion_once(tmp_path):
    timed = [
        f"uprobe:{LOCKS}:sleeps_at_depth,timed",
        *("kprobe:hrtimer_nanosleep,timed" for _ in kernel_probes()),
    ]
    for event in timed:
        profile = record(tmp_path, "-e", event, "--", LOCKS, "writes", tmp_path / "file")
        assert 0.1e9 <= profile.weight("main;sleeps_at_depth") == profile.weight() < 0.18e9, event


@pytest.mark.parametrize(
    "flags, complaint",
    [
        (["-e", "tracepoint:syscalls:nothing"], "no such tracepoint"),
        (["-e", "tracepoint:../..:x"], "not a whole tracepoint"),
        (["-e", "tracepoint:syscalls:sys_enter_write,weight=buf"], "fd, count"),
        (["-e", "tracepoint:syscalls:sys_enter_write,timed"], "can be timed"),
        (["-e", "uprobe:libc:write,weight=arg6"], "arg0 to arg5"),
        (["-e", "page-faults", "-e", "page-faults"], "given twice"),
        (["--wakers"], "--mode wall"),
        (["--heap-interval", 1], "--mode heap"),
    ],
)
def test_refusals(tmp_path, flags, complaint):
    needs_root()
    assert complaint in run(RECORD, "-o", tmp_path / "none.pprof", *flags, "--", "true", exits=2).stderr
