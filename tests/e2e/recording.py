"""What the recorder's tests share: workloads to start, and profiles to question."""

import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path

from harness import BIN, BUILD, SOURCE, flamewright, needs, needs_root, run, stacks_of

RECORD = BIN / "flamewright-record"
WORKLOADS = BUILD / "workloads"
WORKLOAD_SOURCES = SOURCE / "tests" / "workloads"


def cgroup_root():
    """The hierarchy in which perf events follow cgroups."""
    needs_root()
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    needs(roots and os.access(roots[0], os.W_OK), "a cgroup hierarchy to write to")
    return Path(roots[0])


class Recording:
    """A profile. Its stacks are matched with regular expressions, over folded lines."""

    def __init__(self, path, done=None):
        self.path, self.done = path, done
        self.stacks = stacks_of(path)
        self.info = json.loads(flamewright("info", path, "--json").stdout)
        self.samples = self.info["samples"]
        self.notes = " ".join(self.info["caveats"])

    def weight(self, pattern=""):
        return sum(weight for stack, weight in self.stacks.items() if re.search(pattern, stack))

    def share(self, pattern, within=""):
        """Of the stacks that match `within`, the share that matches `pattern` too."""
        whole = self.weight(within)
        assert whole, f"nothing matches {within!r} in\n{self}"
        return self.weight(f"^(?=.*?(?:{within}))(?=.*?(?:{pattern}))") / whole

    def always(self, pattern, within):
        assert self.share(pattern, within) == 1, f"{within!r} without {pattern!r} in\n{self}"

    def __str__(self):
        return "\n".join(f"{stack[-600:]} {weight}" for stack, weight in self.stacks.most_common(25))

    __repr__ = __str__


def record(directory, *arguments, launcher=(), program=RECORD, **options):
    needs_root()
    path = directory / "recorded.pprof"
    return Recording(path, run(*launcher, program, "-o", path, *arguments, **options))


@contextlib.contextmanager
def running(*command, **options):
    """A process that is ended on leaving."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def waiting(*command, **options):
    """A workload that has said "ready", and works once go() is called."""
    with running(*command, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def go(process):
    """Lets a workload run to its end, and returns what it printed."""
    return process.communicate("\n", timeout=120)[0]


@contextlib.contextmanager
def recorder(path, *arguments, launcher=(), program=RECORD, **options):
    """A recorder that is sampling."""
    needs_root()
    ready, told = os.pipe()
    command = [*launcher, program, "-o", path, "--ready-fd", told, *arguments]
    with running(*command, pass_fds=[told], stderr=subprocess.PIPE, **options) as process:
        os.close(told)
        with open(ready, "rb") as pipe:
            assert pipe.read(1), process.stderr.read()
        yield process


def finish(process, signal=None, exits=0):
    """Waits for a recorder, after sending it `signal`, and returns its messages."""
    if signal:
        process.send_signal(signal)
    process.wait(timeout=120)
    messages = process.stderr.read()
    assert process.returncode == exits, messages
    return messages


def record_running(directory, workload, *arguments, **options):
    """Attaches to a waiting workload, and records it to its end. `done` is what it printed."""
    path = directory / "recorded.pprof"
    with recorder(path, "-p", workload.pid, *arguments, **options) as process:
        printed = go(workload)
        finish(process)
    return Recording(path, printed)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def wait_for_cpu_time(pid, seconds):
    """Until the main thread of a process has worked this much more."""

    def used():
        with open(f"/proc/{pid}/schedstat") as figures:
            return int(figures.read().split()[0]) / 1e9

    goal = used() + seconds
    wait_until(lambda: used() >= goal)
