"""Starts the bundled server on a free port, and talks to it."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from http.client import parse_headers

from harness import BIN

PATIENCE = 120


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(0.02)
    return result


def request(target, *fields, method="GET"):
    return "".join(f"{line}\r\n" for line in (f"{method} {target} HTTP/1.1", "Host: h", *fields, "")).encode()


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.fields = None

    def send(self, data):
        self.socket.sendall(data)
        return self

    def response(self, head_only=False):
        """The next response's status and body. Its header fields are left in `fields`."""
        status = int(self.stream.readline().split()[1])
        self.fields = parse_headers(self.stream)
        return status, b"" if head_only else self.stream.read(int(self.fields["Content-Length"]))

    def is_closed(self):
        return self.stream.read(1) == b""

    def close(self):
        self.stream.close()
        self.socket.close()


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def connect(self):
        return Client(self.port)

    def get(self, target):
        return self.connect().send(request(target)).response()

    def stats(self):
        return json.loads(self.get("/stats")[1])


@contextmanager
def serving(*flags, open_files=None):
    command = [BIN / "flamewright-server", "--port", "0", *map(str, flags)]
    if open_files:
        command = ["prlimit", f"--nofile={open_files}", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
