"""Real programs, and other languages than C."""

import os
import signal
import socket
from pathlib import Path

import pytest
from harness import needs, run, tool
from recording import WORKLOAD_SOURCES, WORKLOADS, Recording, finish, record, recorder, running, wait_until


def test_python_is_whole(tmp_path):
    script = (
        "import json, re\nfor n in range(3000): re.sub('a+', 'b', json.dumps(list(map(str, range(300)))))"
    )
    profile = record(tmp_path, "-F", 1999, "--", "/usr/bin/python3", "-c", script)
    assert profile.samples["whole_share"] >= 0.99
    assert profile.share("_start;.*;<module>") > 0.5


def test_redis_is_whole(tmp_path):
    address, path = tmp_path / "socket", tmp_path / "redis.pprof"
    with running(
        tool("redis-server"), "--port", 0, "--unixsocket", address, "--save", "", cwd=tmp_path
    ) as redis:
        wait_until(address.exists)
        with recorder(path, "-F", 1999, "-p", redis.pid) as process:
            run(tool("redis-benchmark"), "-s", address, "-n", 15000, "-t", "set,get,lpush", "-q")
            finish(process, signal.SIGINT)
    profile = Recording(path)
    assert profile.samples["whole_share"] >= 0.99 and profile.samples["lost"] == 0
    profile.always("_start;.*main;aeMain;.*write", within=r"unix_stream_sendmsg_\[k\]")


def test_openssl_is_whole(tmp_path):
    profile = record(tmp_path, "-F", 1999, "--", WORKLOADS / "ciphers")
    assert profile.share("^ciphers;_start;.*;main;encipher") > 0.9 and profile.samples["whole_share"] > 0.99


@pytest.mark.parametrize("flags", [["-static"], ["-static", "-s"], []], ids=["static", "stripped", "shared"])
def test_musl_is_whole_without_unwind_tables(tmp_path, flags):
    options = ["-O2", "-fno-optimize-sibling-calls", "-rdynamic", *flags]
    run(tool("musl-gcc"), *options, WORKLOAD_SOURCES / "libc_calls.c", "-o", tmp_path / "program")
    profile = record(tmp_path, "-F", 1999, "--", tmp_path / "program")
    assert profile.samples["whole_share"] > 0.98, profile
    if "-s" not in flags:
        assert profile.share("^program;_start;[^;]+;main;use_libc") == pytest.approx(0.5, abs=0.1)
        assert profile.share(r"^program;(__clone|\[libc.so\]);[^;]+;use_libc") == pytest.approx(0.5, abs=0.1)


def test_rust(tmp_path):
    needs(Path("/usr/bin/rustc").exists(), "Debian's rustc")
    run("/usr/bin/rustc", "-O", "-o", tmp_path / "program", WORKLOAD_SOURCES / "generics.rs")
    profile = record(tmp_path, "--", tmp_path / "program")
    profile.always(
        r"^program;_start;.*generics::main;generics::engine::Mixer<T>::crunch(;|$)", within="crunch"
    )


def test_node_through_its_perf_map(tmp_path):
    script = 'echo $$; exec "$@"'
    node = [tool("node"), "--perf-basic-prof", "--no-turbo-inlining", WORKLOAD_SOURCES / "hot_loop.js"]
    profile = record(tmp_path, "--no-runtimes", "--", "sh", "-c", script, "sh", *node, cwd=tmp_path)
    Path(f"/tmp/perf-{profile.done.stdout.strip()}.map").unlink()
    assert profile.share(r"^node;_start;.*node::Start.*crunch[^;]*_\[j\]", within="crunch") > 0.9


def test_a_netty_server_through_its_perf_map(tmp_path):
    jars = [f"/usr/share/java/netty-{part}.jar" for part in ("buffer", "common", "resolver", "transport")]
    needs(all(map(os.path.exists, jars)), "libnetty-java")
    classes, path = ":".join([*jars, str(tmp_path)]), tmp_path / "netty.pprof"
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    source = WORKLOAD_SOURCES / "NettyServer.java"
    run(tool("javac"), *(f"-J{flag}" for flag in quick), "-cp", classes, "-d", tmp_path, source)
    flags = [
        "-XX:+PreserveFramePointer",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DumpPerfMapAtExit",
        "-Xbatch",
    ]
    flags += ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,NettyServer::crunch"]
    with running(tool("java"), *quick, *flags, "-cp", classes, "NettyServer") as server:
        with socket.create_connection(("127.0.0.1", int(server.stdout.readline()))) as client:

            def exchange(times):
                for _ in range(times):
                    client.sendall(b"x")
                    assert client.recv(1) == b"x"

            exchange(600)
            with recorder(path, "--no-runtimes", "-p", server.pid) as process:
                exchange(1000)
                server.communicate("\n", timeout=120)
                finish(process)
    Path(f"/tmp/perf-{server.pid}.map").unlink()
    profile = Recording(path)
    through_netty = r"^nioEventLoopGro;[^\[].*JavaThread::.*io\.netty\..*Echo\.channelRead[^;]*_\[j\]"
    assert profile.share(through_netty, within=r"NettyServer\.crunch") > 0.9
