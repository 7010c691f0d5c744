"""Other servers under other load tools, by time and by count, here and through ssh."""

import getpass
import socket
import subprocess

import pytest
from harness import BIN, needs_root, run, stacks_of, tool
from plans import SERVER, check_of, load_of, results_in, skipping, steps_in, tune, write_plan
from serving import wait_until


def test_postgresql_under_pgbench(tmp_path):
    needs_root()
    tool("pgbench")
    flags = ["-d", "1s", "-F", 499, *skipping("more-buffers", "asynchronous-commit")]
    tune("postgres", tmp_path, *flags)
    for step in results_in(tmp_path)["steps"]:
        assert step["errors"] == 0 and step["latency_us"]["mean"] > 0 and step["latency_us"]["p99"] is None
        assert step["runs"][0]["connections"] == 8 and check_of(step, "littles-law")["status"] == "passed"
    # The backends start and end with the load.
    assert any(
        ";ExecutorRun" in stack or "ExecutorRun;" in stack
        for stack in stacks_of(tmp_path / "out/steps/00-start")
    )


def test_redis_under_redis_benchmark_which_runs_by_count(tmp_path):
    tool("redis-benchmark")
    tune("redis", tmp_path, "--set", "count=20000", *skipping("no-log"))
    start, pipelined = results_in(tmp_path)["steps"]
    assert start["runs"][0]["requests"] == 20000 and start["errors"] is None
    assert 0 < start["latency_us"]["p50"] <= start["latency_us"]["p99"] <= start["latency_us"]["max"]
    assert pipelined["cpu_change"]["ratio"] < -0.3


def test_netty_follows_its_ceiling_and_has_java_frames(tmp_path):
    needs_root()
    tool("java")
    wanted = {"threads=4,sized=worker-pool", "threads=1,sized=event-loops"}
    every = {
        f"threads={n},sized={part}"
        for n in (1, 2, 4, 16, 50, 200, 400)
        for part in ("event-loops", "worker-pool")
    }
    tune("netty", tmp_path, "-d", "1s", "--warm-up", "1s", "-F", 499, *skipping(*every - wanted))
    steps = steps_in(tmp_path)
    pool, loop = steps["threads=4,sized=worker-pool"], steps["threads=1,sized=event-loops"]
    assert 400 < pool["requests_per_second"] <= 800 and check_of(pool, "ceiling")["status"] == "passed"
    assert check_of(loop, "knob-effect")["status"] == "passed"
    stacks = stacks_of(tmp_path / "out" / loop["folder"])
    serving = sum(
        weight for stack, weight in stacks.items() if "NioEventLoop.run" in stack and "NettySweep" in stack
    )
    assert serving > 0.3 * sum(stacks.values())


def test_a_selector_that_finds_nothing_names_its_field(tmp_path):
    plan = write_plan(
        tmp_path, load=["echo", "7 done"], counted=False, selectors="requests = '(\\d+) served'"
    )
    assert "'requests' is missing from what the load printed: 7 done" in tune(plan, tmp_path, exits=2).stderr


def test_processes_that_come_and_go_are_counted_and_stop_nothing(tmp_path):
    needs_root()
    churn = "while :; do awk 'BEGIN { for (i = 0; i < 50000; ++i) n += i }'; done"
    server = ["sh", "-c", f'({churn}) & exec "$@"', "sh", *SERVER]
    tune(
        write_plan(tmp_path, server=server, load=load_of("block?ms=50")),
        tmp_path,
        "-d",
        "1s",
        "-F",
        999,
        "--repeats",
        2,
    )
    assert all(run["server"]["cores"] > 0.2 for run in steps_in(tmp_path)["only"]["runs"])
    stacks = stacks_of(tmp_path / "out/steps/00-only")
    assert sum(weight for stack, weight in stacks.items() if stack.startswith("awk;")) > 0.4 * sum(
        stacks.values()
    )


def test_littles_law_is_checked_against_the_kernels_connections_and_not_the_tools_word(tmp_path):
    """The tool keeps 8 connections, and says 32 with latencies to match."""
    forged = """.connections *= 4 | .latency_us.mean *= 4"""
    load = ["sh", "-c", f"\"$@\" | jq -c '{forged}'", "sh", *load_of("block?ms=20")]
    tool("jq")
    tune(write_plan(tmp_path, load=load), tmp_path, "-d", "1s")
    check = check_of(steps_in(tmp_path)["only"], "littles-law")
    assert check["status"] == "failed" and "the kernel listed 8 connections" in check["detail"]


@pytest.fixture
def ssh(tmp_path):
    """The words that run a command through an sshd of our own on loopback."""
    needs_root()
    for key in ("host", "user"):
        run(tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (tmp_path / "sshd.conf").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
        "StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPidFile none\n"
    )
    # sshd insists on a directory in /run, so it gets a /run of its own.
    script = 'mount -t tmpfs none /run && mkdir -m 755 /run/sshd && exec "$@"'
    command = [
        "unshare",
        "-m",
        "sh",
        "-c",
        script,
        "sh",
        tool("sshd"),
        "-D",
        "-E",
        tmp_path / "log",
        "-f",
        tmp_path / "sshd.conf",
    ]
    with subprocess.Popen(command) as daemon:
        try:
            wait_until(lambda: (tmp_path / "log").exists() and "listening" in (tmp_path / "log").read_text())
            options = ["-F", "none", "-o", "BatchMode=yes", "-o", f"UserKnownHostsFile={tmp_path}/known"]
            yield [
                "ssh",
                *options,
                "-i",
                str(tmp_path / "user"),
                "-p",
                str(port),
                f"{getpass.getuser()}@127.0.0.1",
            ]
        finally:
            daemon.terminate()


def test_load_through_ssh_is_read_and_never_interleaved(tmp_path, ssh):
    load = [*ssh, str(BIN / "flamewright-load"), *load_of()[1:]]
    rest = '[knobs]\nio = "read-write"\n[[steps]]\nname = "one"\n'
    rest += '[[steps]]\nname = "two"\nset = { io = "recv-send" }'
    tune(
        write_plan(tmp_path, rest, [*SERVER, "--io", "{io}"], load, "interleave = true"), tmp_path, "-d", "2s"
    )
    step = steps_in(tmp_path)["two"]
    assert [check_of(step, name)["status"] for name in ("request-count", "littles-law")] == ["passed"] * 2
    assert "runs elsewhere" in step["plain_because"]
    assert (tmp_path / "log").read_text().count("Accepted publickey") == 2
