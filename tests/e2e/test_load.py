import json
import select
import signal
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
from harness import BIN, run
from serving import serving, wait_until

LOAD = BIN / "flamewright-load"


@pytest.fixture(params=["epoll", "io_uring"])
def load(request):
    def measure(url, *flags, exits=0):
        command = [LOAD, "--json", "--backend", request.param, "-d", "500ms", "--timeout", "60s", *flags, url]
        return json.loads(run(*command, exits=exits).stdout)

    return measure


@contextmanager
def replying(reply, dribble=None):
    """A server that gives each connection's first request these bytes, and closes.

    With `dribble` it goes on sending that instead, until the client leaves.
    """

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            with suppress(ConnectionError):
                self.wfile.write(reply)
                while dribble is not None and not select.select([self.connection], [], [], 0.05)[0]:
                    self.wfile.write(dribble)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/"
        server.shutdown()


def test_its_count_is_the_servers(load):
    with serving() as server:
        result = load(server.url + "/json", "-c", 7, "-t", 2, "--pin", "--pipeline", 3, "--warm-up", "100ms")
        stats = server.stats()
    assert result["requests"] < result["total_requests"] == stats["requests"]
    assert stats["connections"]["accepted"] == 7 + 2  # with the first probe, and the request for /stats
    assert (result["errors"]["total"], result["seconds"]) == (0, 0.5)
    assert 0 < result["latency_us"]["p50"] <= result["latency_us"]["p99"] <= result["latency_us"]["max"]


def test_a_fixed_rate_accounts_for_every_request_due(load):
    with serving() as server:
        result = load(server.url + "/json", "--rate", 1000, "-t", 2)
    assert result["total_requests"] + result["unsent"] == 500


def test_a_fixed_rate_charges_a_slow_server_for_the_queue(load):
    with serving() as server:
        result = load(server.url + "/block?ms=10", "--rate", 1000, "-c", 1)
    assert result["unsent"] >= 450
    assert result["latency_us"]["p50"] > 150_000  # though each response took some 10 ms


@pytest.mark.parametrize(
    "reply, error",
    [
        (b"HTTP/1.0 200 OK\r\n\r\nto the end", None),
        (
            b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
            None,
        ),
        (b"HTTP/1.0 500 Oh\r\nContent-Length: 0\r\n\r\n", "status"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", "socket"),
        (b"SSH-2.0\r\n", "malformed"),
    ],
)
def test_it_reconnects_and_sorts_errors(load, reply, error):
    with replying(reply) as url:
        result = load(url, "-c", 1, "-d", "300ms", exits=2 if error in ("socket", "malformed") else 0)
    assert {kind for kind, count in result["errors"].items() if count} == (
        {"total", error} if error else set()
    )


def test_silence_is_a_timeout(load):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = load(f"http://127.0.0.1:{silent.getsockname()[1]}/", "-c", 2, "--timeout", "100ms", exits=2)
    assert result["errors"]["timeout"] == result["errors"]["total"] >= 2


@pytest.mark.parametrize("dribble", [b"", b"x"])
def test_a_request_unanswered_at_the_end_is_one_timeout_and_has_its_latency(load, dribble):
    with replying(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", dribble) as url:
        result = load(url, "-c", 1, "-d", "200ms", "--timeout", "780ms", exits=2)
    assert result["errors"]["timeout"] == 1 and result["latency_us"]["p50"] >= 500_000


def test_ctrl_c_keeps_the_result():
    with serving() as server:
        load = subprocess.Popen(
            [LOAD, "-c1", "-d", "100s", server.url + "/block"], stdout=subprocess.PIPE, text=True
        )
        wait_until(lambda: server.stats()["requests"] > 1)
        load.send_signal(signal.SIGINT)
        assert "a second" in load.communicate(timeout=90)[0]
        assert load.returncode == 0


def test_wrong_destinations_are_explained():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        assert "Connection refused" in run(LOAD, url, exits=2).stderr
        assert "valid request" in run(LOAD, "-H", "no colon", url, exits=2).stderr
        assert "plain HTTP" in run(LOAD, url.replace("http", "https"), exits=2).stderr
