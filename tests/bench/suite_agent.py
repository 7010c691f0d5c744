"""A ten-minute soak of the agent on a busy server, with processes coming and going."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from measure import BIN, Missing, Words, print_table

SECONDS = float(os.environ.get("FLAMEWRIGHT_SOAK_SECONDS", 600))
MOST_CPU_SHARE = 0.01
MOST_MEGABYTES = 100

# The server, which is restarted each minute, and some ten short-lived programs a second.
SERVICE = """
while :; do timeout --foreground 60 "$0" --port "$1" >/dev/null; done &
while :; do seq 20000 | gzip | sha256sum >/dev/null; sleep 0.4; done
"""


@dataclass(frozen=True)
class Reading:
    seconds: float
    cpu_seconds: float
    megabytes: float
    peak_megabytes: float
    descriptors: int


def read(pid: int) -> Reading:
    process = Path(f"/proc/{pid}")
    status = {
        row[0]: row[1] for row in map(str.split, (process / "status").read_text().splitlines()) if row[1:]
    }
    nanoseconds = sum(int(task.read_text().split()[0]) for task in process.glob("task/*/schedstat"))
    now, peak = (int(status[key]) * 1024 / 1e6 for key in ("VmRSS:", "VmHWM:"))
    return Reading(time.monotonic(), nanoseconds / 1e9, now, peak, len(os.listdir(process / "fd")))


@contextmanager
def running(command: Words) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def own_cgroup() -> Iterator[Path]:
    roots = [Path("/sys/fs/cgroup", name) for name in ("", "unified")]
    root = next((root for root in roots if (root / "cgroup.controllers").exists()), None)
    if root is None or not os.access(root, os.W_OK):
        raise Missing("root, and a cgroup2 hierarchy")
    cgroup = root / f"flamewright-soak-{uuid4().hex}"
    cgroup.mkdir()
    try:
        yield cgroup
    finally:
        (cgroup / "cgroup.kill").write_text("1")
        while "populated 1" in (cgroup / "cgroup.events").read_text():
            time.sleep(0.05)
        cgroup.rmdir()


def free_port() -> str:
    with subprocess.Popen(
        [BIN / "flamewright-server", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout is not None
        port = server.stdout.readline().strip().rpartition(":")[2]
        server.terminate()
    return port


def soak(store: Path) -> list[Reading]:
    port = free_port()
    with ExitStack() as stack:
        cgroup = stack.enter_context(own_cgroup())
        enter = 'echo $$ > "$2/cgroup.procs"'
        stack.enter_context(running(["sh", "-c", enter + SERVICE, BIN / "flamewright-server", port, cgroup]))
        agent = stack.enter_context(
            running([BIN / "flamewright", "agent", "--cgroup", cgroup, "--store", store])
        )
        readings = [read(agent.pid)]
        while readings[-1].seconds - readings[0].seconds < SECONDS:
            load = [str(BIN / "flamewright-load"), "-d", "3s", f"http://127.0.0.1:{port}/cpu"]
            # It fails now and then, when the server is restarted under it.
            if subprocess.run(load, capture_output=True).returncode != 0:
                time.sleep(0.2)
            readings.append(read(agent.pid))
    return readings


def row_for(name: str, readings: list[Reading]) -> Words:
    first, last = readings[0], readings[-1]
    return [
        name,
        f"{(last.cpu_seconds - first.cpu_seconds) / (last.seconds - first.seconds):.2%}",
        f"{statistics.median(reading.megabytes for reading in readings):.1f}",
        f"{last.peak_megabytes:.1f}",
        f"{statistics.median(reading.descriptors for reading in readings):.0f}",
    ]


def run(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as directory:
        readings = soak(Path(directory))
        subprocess.run([BIN / "flamewright", "top", directory, "-n", "3"], check=True)
    edges = [(len(readings) - 1) * quarter // 4 for quarter in range(5)]
    rows = [row_for(f"quarter {n + 1}", readings[edges[n] : edges[n + 1] + 1]) for n in range(4)]
    rows.append(row_for(f"all {SECONDS:.0f} s, the start included", readings))
    print_table(["Agent", "Of one core", "Median MB", "Peak MB", "Descriptors"], rows)
    share = readings[-1].cpu_seconds / (readings[-1].seconds - readings[0].seconds)
    within = share < MOST_CPU_SHARE and readings[-1].peak_megabytes < MOST_MEGABYTES
    print(f"{'Within' if within else 'NOT within'} {MOST_CPU_SHARE:.0%} of a core and {MOST_MEGABYTES} MB.")
