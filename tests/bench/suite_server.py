"""CPU per request of the server beside nginx, and of the load generator beside wrk."""

import json
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from measure import BIN, Words, cost_of, interleave, peer, print_table

SECONDS = int(os.environ.get("FLAMEWRIGHT_BENCH_SECONDS", 5))
CPUS = len(os.sched_getaffinity(0))
CONNECTIONS = 256
TUNED = ["--backend", "io_uring", "--steer", "--build", "native"]

# nginx at its best for this job: pinned workers with a socket each, no log, and a constant for a body.
NGINX_CONFIGURATION = """
daemon off; pid nginx.pid; error_log stderr; worker_processes %d; worker_cpu_affinity auto;
events { worker_connections 4096; }
http {
  access_log off; server_tokens off; keepalive_requests 1000000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:%d reuseport backlog=4096;
    location = /json { default_type application/json; return 200 '{"message":"Hello, World!"}'; }
  }
}
"""

# Microseconds of CPU for each request, and requests a second.
Figures = tuple[float, float]


def ours(flags: Words, port: int, directory: Path) -> Words:
    return [BIN / "flamewright-server", "--port", port, *flags]


def nginx(port: int, directory: Path) -> Words:
    (directory / "nginx.conf").write_text(NGINX_CONFIGURATION % (CPUS, port))
    return [peer("nginx"), "-p", directory, "-c", "nginx.conf", "-e", "stderr"]


@contextmanager
def started(command: Callable[[int, Path], Words]) -> Iterator[tuple[int, str, Path]]:
    """A running server's pid and URL, and a scratch directory."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as directory:
        with subprocess.Popen(
            list(map(str, command(port, Path(directory)))), stdout=subprocess.DEVNULL
        ) as server:
            try:
                while server.poll() is None:
                    with socket.socket() as client:
                        if client.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.05)
                yield server.pid, f"http://127.0.0.1:{port}/json", Path(directory)
            finally:
                server.terminate()


def cpu_seconds(pid: int) -> float:
    """Of a process and its children."""
    tasks = Path(f"/proc/{pid}/task")
    own = sum(int(path.read_text().split()[0]) for path in tasks.glob("*/schedstat")) / 1e9
    return own + sum(cpu_seconds(int(child)) for child in (tasks / f"{pid}/children").read_text().split())


def send_load(client: Words, url: str, directory: Path) -> tuple[int, float]:
    """Requests answered, and the client's CPU seconds."""
    cost = cost_of([*client, "-t", CPUS, "-c", CONNECTIONS, "-d", f"{SECONDS}s", url], directory / "report")
    report = (directory / "report").read_text()
    if by_wrk := re.search(r"(\d+) requests in", report):
        return int(by_wrk[1]), cost.cpu_seconds
    return json.loads(report)["total_requests"], cost.cpu_seconds


def server_cost(command: Callable[[int, Path], Words]) -> Figures:
    with started(command) as (pid, url, directory):
        before = cpu_seconds(pid)
        requests, _ = send_load([BIN / "flamewright-load", "--json", "--pin"], url, directory)
        return (cpu_seconds(pid) - before) * 1e6 / requests, requests / SECONDS


def client_cost(client: Words) -> Figures:
    with started(partial(ours, TUNED)) as (_, url, directory):
        requests, seconds = send_load(client, url, directory)
        return seconds * 1e6 / requests, requests / SECONDS


def compare(title: str, contenders: Mapping[str, Callable[[], Figures]], rounds: int) -> None:
    """The first contender is the peer."""
    results = interleave(contenders, rounds)
    medians = {name: [statistics.median(column) for column in zip(*runs)] for name, runs in results.items()}
    peer_name, (peer_cpu, _) = next(iter(medians.items()))
    print_table(
        [title, "CPU µs a request", f"against {peer_name}", "requests a second"],
        [
            [name, f"{cpu:.2f}", f"{cpu / peer_cpu - 1:+.0%}", f"{rate:,.0f}"]
            for name, (cpu, rate) in medians.items()
        ],
    )


def run(rounds: int) -> None:
    load = [BIN / "flamewright-load", "--json"]
    servers = {
        "nginx": partial(server_cost, nginx),
        "flamewright-server": partial(server_cost, partial(ours, [])),
        "flamewright-server " + " ".join(TUNED): partial(server_cost, partial(ours, TUNED)),
    }
    compare("Server", servers, rounds)
    clients = {
        "wrk": partial(client_cost, [peer("wrk")]),
        "flamewright-load": partial(client_cost, load),
        "flamewright-load --pin": partial(client_cost, [*load, "--pin"]),
    }
    compare("Load generator", clients, rounds)
