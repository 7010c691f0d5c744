"""Runs agents on programs of our own, and looks at their stores."""

import gzip
import os
import re
import signal
import socket
import subprocess
import time
import uuid
from collections import Counter
from contextlib import ExitStack

from harness import BIN, BUILD, flamewright, needs_root
from push_servers import Pprof
from serving import PATIENCE, wait_until

SLICE_NAME = re.compile(r"(\d{8}T\d{6}\.\d{3}Z)_(\d{8}T\d{6}\.\d{3}Z)_(\d+)\.pprof")


def slice_files(store):
    named = [(SLICE_NAME.fullmatch(path.name), path) for path in store.glob("*.pprof")]
    return [path for _, path in sorted((int(name[3]), path) for name, path in named if name)]


def slices_in(store):
    return [Pprof(path.read_bytes()) for path in slice_files(store)]


def total_weights(profiles):
    return sum((profile.weights() for profile in profiles), Counter())


def varint(number):
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number > 0x7F else bytes([number])


def plant_slice(store, number, folded, age=60):
    """Puts a slice of one second into a store, as if an agent had recorded it `age` seconds ago."""
    store.mkdir(exist_ok=True)
    start = int(time.time()) - age
    begin, end = (time.strftime("%Y%m%dT%H%M%S.000Z", time.gmtime(moment)) for moment in (start, start + 1))
    path = store / f"{begin}_{end}_{number}.pprof"
    flamewright("convert", "-", "-o", path, input=folded)
    # pprof's time_nanos and duration_nanos, then a string and the comment that points to it.
    added = b"\x48" + varint(start * 10**9) + b"\x50" + varint(10**9)
    comment = b"flamewright.label.service=planted"
    added += (
        b"\x32" + varint(len(comment)) + comment + b"\x68" + varint(len(Pprof(path.read_bytes()).strings))
    )
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()) + added, 1))
    return path


class Agent:
    def __init__(self, process, log_path):
        self.process, self.log_path = process, log_path

    def log(self):
        return self.log_path.read_text()

    def wait_for(self, condition):
        def holds():
            alive = self.process.poll() is None
            result = condition()
            assert result or alive, self.log()
            return result

        return wait_until(holds)

    def wait_for_line(self, text):
        self.wait_for(lambda: text in self.log())

    def get(self, target):
        port = int(self.wait_for(lambda: re.search(r"127.0.0.1:(\d+)/metrics", self.log()))[1])
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
            connection.sendall(f"GET {target} HTTP/1.1\r\nHost: h\r\n\r\n".encode())
            return connection.makefile().read()

    def metrics(self):
        # The agent hangs up on a client that a busy machine has kept from asking.
        body = wait_until(self.try_metrics).partition("\n\n")[2]
        rows = (line.split() for line in body.splitlines() if not line.startswith("#"))
        return {name.removeprefix("flamewright_"): float(value) for name, value in rows}

    def try_metrics(self):
        try:
            return self.get("/metrics")
        except (ConnectionResetError, BrokenPipeError):
            return None

    def wait_for_metric(self, name, least):
        self.wait_for(lambda: self.metrics()[name] >= least)

    def stop(self, exits=0):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == exits, self.log()


class Stage(ExitStack):
    """Starts programs and agents, and ends them with the test."""

    def __init__(self, directory):
        super().__init__()
        needs_root()
        self.directory, self.store = directory, directory / "store"
        # No other process has this name, which is longer than the kernel keeps.
        self.name = f"{uuid.uuid4().hex[:12]}-busy-program"
        (directory / self.name).symlink_to(BUILD / "workloads/ratio")

    def start(self, *command, **options):
        process = self.enter_context(subprocess.Popen([str(word) for word in command], **options))
        self.callback(process.kill)
        return process

    def busy_program(self, *prefix):
        command = [*prefix, "nice", "-n", "5", self.directory / self.name, 600_000]
        process = self.start(*command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        assert process.stdout.readline() == b"ready\n"
        return process

    def launch(self, *flags, prefix=(), environment=()):
        log_path = self.directory / f"{uuid.uuid4().hex}.log"
        variables = {**os.environ, "no_proxy": "*", **dict(environment)}
        with log_path.open("w") as log:
            process = self.start(*prefix, BIN / "flamewright-agent", *flags, stderr=log, env=variables)
        return Agent(process, log_path)

    def agent(self, *flags, target=None, period="100ms", **options):
        """An agent that is recording, by default whatever busy_program() starts."""
        usual = ["--store", self.store, "--slice", period, "-F", 199, "--metrics-port", 0]
        agent = self.launch(*(target or ["--name", self.name]), *usual, *flags, **options)
        agent.wait_for_line(" recording ")
        return agent

    def wait_for_samples(self, agent, slices=1):
        """Until so many more slices with samples are in the store."""
        before = set(slice_files(self.store))

        def count():
            return sum(
                bool(Pprof(path.read_bytes()).samples) for path in set(slice_files(self.store)) - before
            )

        agent.wait_for(lambda: count() >= slices)
