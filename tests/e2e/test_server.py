import json
import os
import re
import resource
import select
import socket
import threading
import time
from email.utils import parsedate_to_datetime
from pathlib import Path

import pytest
from harness import BIN, needs, run, tool
from serving import request, serving, wait_until

MESSAGE = b'{"message":"Hello, World!"}'
MODES = {"recv-send": [], "read-write": ["--io", "read-write"], "io_uring": ["--backend", "io_uring"]}


@pytest.fixture(params=MODES, scope="module")
def mode(request):
    return MODES[request.param]


@pytest.fixture(scope="module")
def server(mode):
    with serving(*mode, "--pool", "slow=1") as running:
        yield running


def test_json_and_plaintext_on_one_connection(server):
    assert server.url.startswith("http://127.0.0.1:")
    client, before = server.connect(), time.time()
    assert client.send(request("/json")).response() == (200, MESSAGE)
    assert (client.fields["Content-Type"], client.fields["Server"]) == ("application/json", "flamewright")
    assert before - 2 <= parsedate_to_datetime(client.fields["Date"]).timestamp() <= time.time()
    assert client.send(request("/json", method="HEAD")).response(head_only=True) == (200, b"")
    assert client.send(request("/plaintext", "Connection: close")).response() == (200, b"Hello, World!")
    assert client.is_closed()


def test_pipelined_requests_keep_their_order_around_blocking_ones_and_after_a_half_close(server):
    targets = [
        "/block?ms=20",
        "/cpu?steps=1",
        "/nowhere",
        "/block?pool=slow",
        "/block?pool=no",
        "/cpu?steps=x",
    ]
    client = server.connect().send(b"".join(map(request, targets)))
    client.socket.shutdown(socket.SHUT_WR)
    responses = [client.response() for _ in targets]
    assert [status for status, _ in responses] == [200, 200, 404, 200, 404, 400]
    assert responses[1][1] == b'{"result":270369}'
    assert client.is_closed()


def test_a_chunked_request_may_come_byte_by_byte(server):
    client = server.connect()
    for byte in (
        request("/echo", "Transfer-Encoding: chunked", method="POST") + b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"
    ):
        client.send(bytes([byte]))
    assert client.response() == (200, b"abc")


def test_a_large_body_is_invited_and_echoed(server):
    body = os.urandom(1 << 20)
    client = server.connect()
    client.send(request("/echo", f"Content-Length: {len(body)}", "Expect: 100-continue", method="POST"))
    assert client.response(head_only=True)[0] == 100
    assert client.send(body).response() == (200, body)


def test_http_1_0_closes_unless_asked_not_to(server):
    client = server.connect()
    client.send(b"GET /json HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").response()
    assert client.fields["Connection"] == "keep-alive"
    assert client.send(b"GET /json HTTP/1.0\r\n\r\n").response() == (200, MESSAGE)
    assert client.is_closed()


def test_bad_requests_are_refused_and_closed(server):
    chunked = request("/echo", "Transfer-Encoding: chunked", method="POST")
    for status, text in [
        (400, b"\x16\x03\x01\x02\x00"),
        (400, b"GET /json HTTP/1.1\r\n\r\n"),
        (400, b"GET /json HTTP/1.1\nHost: h\n\n"),
        (400, request("/json", "Name : value")),
        (400, request("/json", "Name: value", " folded")),
        (400, request("/echo", "Content-Length: -1")),
        (400, request("/echo", "Content-Length: 99999999999999999999")),
        (400, request("/echo", "Content-Length: 1", "Content-Length: 2")),
        (400, request("/echo", "Content-Length: 1", "Transfer-Encoding: chunked")),
        (400, chunked + b"xyz\r\n"),
        (413, request("/echo", "Content-Length: 2000000") + b"x" * 2_000_000),
        (413, chunked + b"200000\r\n" + b"x" * 0x200000),
        (431, request("/json", "Cookie: " + "x" * 9000)),
        (501, request("/echo", "Transfer-Encoding: gzip")),
        (505, b"GET /json HTTP/2.0\r\n\r\n"),
    ]:
        client = server.connect().send(text)
        assert client.response()[0] == status, text[:80]
        assert client.is_closed()
    assert server.connect().send(request("/json", method="PUT")).response()[0] == 405


def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(server):
    body, count = b"x" * 50_000, 2000
    client, sent = server.connect(), []

    def flood():
        for _ in range(count):
            sent.append(client.send(request("/echo", f"Content-Length: {len(body)}", method="POST") + body))

    sender = threading.Thread(target=flood)
    sender.start()
    wait_until(lambda: sent and not select.select([], [client.socket], [], 0.3)[1])
    assert len(sent) < count
    assert server.get("/json") == (200, MESSAGE)
    assert all(client.response() == (200, body) for _ in range(count))
    sender.join()


def test_idle_and_slow_clients_time_out_but_blocked_ones_do_not(mode):
    with serving(*mode, "--idle-timeout", "100ms") as server:

        def first_line(text):  # empty when this test was itself too slow to send
            return server.connect().send(text).stream.readline()

        assert server.connect().is_closed()
        assert b" 408 " in wait_until(lambda: first_line(b"GET /js"))
        assert b" 200 " in wait_until(lambda: first_line(request("/block?ms=400")))


def test_clients_wait_out_a_lack_of_descriptors(mode):
    with serving(*mode, "--loops", 1, open_files=32) as server:
        watcher = server.connect()

        def failures():
            return json.loads(watcher.send(request("/stats")).response()[1])["connections"]["accept_failures"]

        # Also for UBSan, which takes a pipe to check a type that it has not seen.
        assert failures() == 0 and server.connect().send(request("/json", "Connection: close")).response()
        clients = [server.connect().send(request("/json")) for _ in range(40)]
        wait_until(failures)
        for client in clients:
            assert client.response() == (200, MESSAGE)
            client.close()
        assert failures() < 2000  # it did not spin


@pytest.mark.parametrize("backend", ["epoll", "io_uring"])
def test_ten_thousand_connections(backend):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    needs(limits[1] > 10_100, "a limit of over 10,100 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    with serving("--backend", backend) as server:
        clients = [server.connect() for _ in range(10_000)]
        for client in clients:
            client.send(request("/json"))
        assert all(client.socket.recv(999).endswith(MESSAGE) for client in clients)
        assert server.stats()["connections"]["open"] == 10_001
    for client in clients:
        client.close()
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_stopping_finishes_requests_in_hand(mode):
    with serving(*mode, "--loops", 1) as server:
        idle, busy = server.connect(), server.connect()
        idle.send(request("/json")).response()
        busy.send(request("/echo", "Content-Length: 2", "Expect: 100-continue", method="POST"))
        busy.response(head_only=True)
        server.process.terminate()
        assert idle.is_closed()
        assert busy.send(b"ok").response() == (200, b"ok")
        assert busy.fields["Connection"] == "close"
        busy.close()


def test_stats_give_counts_blocking_time_and_effective_settings():
    with serving("--loops", 8, "--instances", 3, "--pool", 0, "--pool", "db=2") as server:
        assert [server.get(target)[0] for target in ("/json", "/block", "/block?pool=db&ms=30")] == [
            200,
            404,
            200,
        ]
        wait_until(lambda: server.stats()["pools"]["db"]["jobs"] == 1)
        stats = server.stats()
        names = Path(f"/proc/{server.process.pid}/task")
        wait_until(lambda: [path.read_text() for path in names.glob("*/comm")].count("pool-db\n") == 2)
    assert (stats["requests"], stats["errors"], list(stats["pools"])) == (3, 1, ["db"])
    assert stats["pools"]["db"]["blocked_seconds"] >= 0.03
    assert (stats["settings"]["loops"], len(stats["requests_by_instance"])) == (8, 3)


def test_steering_gives_a_connection_to_the_loop_on_its_cpu():
    cpus = sorted(os.sched_getaffinity(0))
    with serving("--steer") as server:
        try:
            os.sched_setaffinity(0, {cpus[-1]})
            for _ in range(20):
                server.get("/json")
        finally:
            os.sched_setaffinity(0, cpus)
        assert server.stats()["requests_by_instance"][str(len(cpus) - 1)] == 20


@pytest.mark.parametrize("build", ["O0", "O3", "native"])
def test_each_build_serves(build):
    with serving("--build", build) as server:
        assert server.get("/json") == (200, MESSAGE)
        assert server.stats()["settings"]["build"] == build


def test_wrk_and_the_server_agree(mode):
    with serving(*mode) as server:
        report = run(tool("wrk"), "-t1", "-c16", "-d1s", "--timeout", "60s", server.url + "/json").stdout
        assert "errors" not in report and "Non-2xx" not in report
        assert 0 <= server.stats()["requests"] - int(re.search(r"(\d+) requests in", report)[1]) <= 16


def test_wrong_settings_are_explained(server):
    for flags, words in [
        (["--port", server.port], "Address already in use"),
        (["--port", 70000], "--port: '70000' is not a whole number from 0 to 65535"),
        (["--pool", "A B=1"], "not a name"),
        (["--port", 0, "--steer", "--loops", 1, "--instances", 2], "one instance for each loop"),
    ]:
        assert words in run(BIN / "flamewright-server", *flags, exits=2).stderr
