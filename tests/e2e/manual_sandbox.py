"""Runs the manual's examples as its reader would: an ordinary user with sudo, on a machine with the packages.

usage: manual_sandbox.py PROPS CGROUP EXAMPLE...

It must be the first process of new mount, network and PID namespaces. So ports, process names and whatever
an example writes to /usr, /etc or /var/lib are its own, no other host can be reached, and all ends with it.
"""

import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from push_servers import Parca, Pyroscope, StandIn

PATIENCE = 240
USER, USER_ID = "reader", 60_123
HOME = Path("/run/home")
ENVIRONMENT = {
    "HOME": str(HOME),
    "USER": USER,
    "LANG": "C.UTF-8",
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "XDG_RUNTIME_DIR": str(HOME),
}
PUSH_SERVERS = {"localhost:4040": Pyroscope, "localhost:7070": Parca}
SERVICE = "import time\nwhile True:\n    sum(range(200_000))\n    time.sleep(0.05)"


def call(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)


def overlay_system(props: Path, cgroup: Path) -> None:
    call("mount", "-t", "tmpfs", "-o", "mode=755", "run", "/run")
    for directory in ("usr", "etc", "var/lib"):
        upper, work = Path("/run/upper", directory), Path("/run/work", directory)
        upper.mkdir(parents=True)
        work.mkdir(parents=True)
        layers = f"lowerdir={props / directory}:/{directory},upperdir={upper},workdir={work}"
        call("mount", "-t", "overlay", "-o", layers, "overlay", f"/{directory}")
    call("mount", "--bind", cgroup, "/sys/fs/cgroup")
    call("ip", "link", "set", "lo", "up")
    Path("/etc/hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")


def add_reader(props: Path) -> None:
    for path, line in {
        "/etc/passwd": f"{USER}:x:{USER_ID}:{USER_ID}::{HOME}:/bin/bash",
        "/etc/shadow": f"{USER}:*:::::::",
        "/etc/group": f"{USER}:x:{USER_ID}:",
        "/etc/sudoers": f"{USER} ALL=(ALL) NOPASSWD: ALL",
    }.items():
        with open(path, "a") as file:
            print(line, file=file)
    shutil.copytree(props / "home", HOME, symlinks=True)
    call("chown", "-R", f"{USER_ID}:{USER_ID}", HOME)
    HOME.chmod(0o700)


def set_local_time(hour: int, minute: int) -> None:
    """By means of a time zone, in the TZif format, that has one offset and no transitions."""
    offset = (hour * 3600 + minute * 60 - int(time.time()) + 43_200) % 86_400 - 43_200
    Path("/etc/localtime").unlink(missing_ok=True)
    Path("/etc/localtime").write_bytes(
        struct.pack(">4s16x6llBB4s", b"TZif", 0, 0, 0, 0, 1, 4, offset, 0, 0, b"LOC")
    )


class Command:
    """A line of shell that the reader has started."""

    def __init__(self, line: str) -> None:
        self.line = line
        self.log = tempfile.TemporaryFile(dir="/run")
        self.process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", line],
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
            cwd=HOME,
            env=ENVIRONMENT,
            user=USER_ID,
            group=USER_ID,
            extra_groups=[],
            start_new_session=True,
        )

    def output(self) -> str:
        return os.pread(self.log.fileno(), 1 << 24, 0).decode(errors="replace")

    def require(self, holds: object, complaint: str) -> None:
        if not holds:
            sys.exit(f"$ {self.line}\n{self.output()[-4000:]}\n{complaint}")

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            running = self.process.poll() is None
            if condition():
                return
            self.require(running and time.monotonic() < deadline, f"waited in vain for {what}")
            time.sleep(0.1)

    def wait_for_text(self, text: str) -> None:
        self.wait_for(lambda: text in self.output(), repr(text))

    def wait_for_exit(self) -> None:
        self.wait_for(lambda: self.process.poll() is not None, "its end")
        status = self.process.returncode
        # On a busy machine a gate may fail, which is an answer and not an error.
        self.require(status == 0 or status == 1 and "The gate failed" in self.output(), f"exit {status}")

    def interrupt(self) -> None:
        self.process.send_signal(signal.SIGINT)


def start_service(name: str) -> None:
    """A process of that name, which works a little."""
    Path("/run", name).symlink_to(sys.executable)
    process = subprocess.Popen([f"/run/{name}", "-c", SERVICE], env=ENVIRONMENT)
    if name == "redis-server":
        Path("/sys/fs/cgroup/system.slice/redis.service/cgroup.procs").write_text(str(process.pid))


def start_display() -> None:
    # Only the abstract socket, which belongs to the network namespace.
    server = Command("Xvfb -displayfd 1 -screen 0 1280x800x24 -nolisten tcp -nolisten unix -noreset")
    server.wait_for(lambda: re.search(r"^0$", server.output(), re.M), "a display")
    ENVIRONMENT["DISPLAY"] = ":0"


def start_push_server(address: str) -> StandIn:
    server = PUSH_SERVERS[address](port=int(address.partition(":")[2]))
    server.start()
    return server


def xdotool(*words: str) -> str:
    return subprocess.run(["xdotool", *words], env=ENVIRONMENT, capture_output=True).stdout.decode()


def opens_a_window(example: str) -> bool:
    return bool(re.search(r"flamewright( view|-gui) ", example)) and "--screenshot" not in example


def look_and_quit(viewer: Command) -> None:
    search = "search", "--onlyvisible", "--name", "."
    # Until something is open, the title is the program's name alone.
    viewer.wait_for(lambda: " — Flamewright" in xdotool(*search, "getwindowname"), "a window with a profile")

    def quits() -> bool:
        xdotool(*search, "windowfocus", "key", "ctrl+q")
        return viewer.process.poll() is not None

    viewer.wait_for(quits, "Ctrl+Q to end it")


def wait_for_push(agent: Command, server: StandIn) -> None:
    agent.wait_for(lambda: server.pushes or server.refusals, "a push")
    agent.require(not server.refusals, f"refused: {server.refusals}")


def run_example(example: str) -> None:
    """To its end. One that has none is stopped, once it works, as the reader would stop it."""
    servers = [start_push_server(address) for address in PUSH_SERVERS if address in example]
    command = Command(example.removesuffix(" &"))
    if example.startswith("flamewright-server"):
        command.wait_for_text("listening on")
        if example.endswith(" &"):
            return
        command.interrupt()
    elif "flamewright agent" in example:
        command.wait_for_text(" recording ")
        for server in servers:
            wait_for_push(command, server)
        command.interrupt()
    elif opens_a_window(example):
        look_and_quit(command)
    command.wait_for_exit()
    if re.match("sudo flamewright (record|check|compare|tune|agent) ", example):
        roots = [str(path) for path in HOME.rglob("*") if path.lstat().st_uid == 0]
        command.require(not roots, f"it left files that belong to root: {roots}")


def start_what_is_assumed(examples: list[str]) -> None:
    text = "\n".join(examples)
    if re.search("nginx|agent", text):
        start_service("nginx")
    if "postgres" in text:
        start_service("postgres")
    if "redis" in text:
        start_service("redis-server")
    if "flamewright-load" in text and "flamewright-server" not in text:
        run_example("flamewright-server &")
    if any(map(opens_a_window, examples)):
        start_display()


def main(props: str, cgroup: str, *examples: str) -> None:
    if os.getpid() != 1:
        sys.exit(__doc__)
    os.umask(0o022)
    overlay_system(Path(props), Path(cgroup))
    add_reader(Path(props))
    set_local_time(14, 10)
    start_what_is_assumed(list(examples))
    for example in examples:
        run_example(example)


if __name__ == "__main__":
    main(*sys.argv[1:])
