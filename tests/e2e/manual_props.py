"""The files that the manual's examples take for granted."""

import gzip
import shutil
import time
from pathlib import Path

from agents import varint
from harness import BUILD, SOURCE, flamewright, run, tool
from manual import code_blocks
from projects import Project
from stripping import build_id_of, strip

# A sandbox's clock reads 14:10, so these fall before 14:00, and both after 14:05 and in the last 15 minutes.
SLICE_AGES = (25 * 60, 2 * 60)
CYCLES = "app 40/41 1.000000: 1000 cycles:\n\t401000 parse+0x1 (/app)\n\t402000 main+0x2 (/app)\n\n"


def stacks(parsing: int) -> str:
    return f"app;main;send;tcp_sendmsg_[k] 300\napp;main;parse {parsing}\napp;main;parse;malloc 50\n"


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def write_programs(directory: Path) -> None:
    for name, steps in {"my-program": 50_000, "old/bench": 20_000, "new/bench": 10_000}.items():
        write(directory / name, f"#!/bin/sh\ni=0\nwhile [ $i -lt {steps} ]; do i=$((i + 1)); done\n", 0o755)
    write(directory / "app.py", "import gc\n\nfor _ in range(20):\n    gc.collect()\n")
    for name in ("sessions", "locks"):
        shutil.copy(BUILD / "workloads" / name, directory)


def write_profiles(directory: Path) -> None:
    for name, parsing in {"stacks": 100, "before": 100, "after": 60}.items():
        write(directory / f"{name}.folded", stacks(parsing))
    for runs, parsing in {"base-runs": 100, "head-runs": 60, "runs/before": 100, "runs/after": 60}.items():
        for number in range(5):
            write(directory / runs / f"{number}.folded", stacks(parsing + number))
    for source, target in [
        ("stacks.folded", "cpu.pprof"),
        ("stacks.folded", "runs/1.pprof"),
        ("stacks.folded", "published.svg"),
        ("before.folded", "before.pprof"),
        ("after.folded", "after.pprof"),
    ]:
        flamewright("convert", source, "-o", target, cwd=directory)
    (directory / "script.txt.gz").write_bytes(gzip.compress(CYCLES.encode()))
    run(tool("perf"), "record", "--no-buildid-cache", "-g", "-o", "perf.data", "./my-program", cwd=directory)


def write_recordings(directory: Path) -> None:
    """One of a binary with symbols, and one of the same binary stripped."""
    program, _ = strip("division", directory / "prod/app", directory / "debug/app.debug")
    # The sandbox can't see where it ran, so the binary is where perf would have kept a copy.
    build_id = build_id_of(program)
    kept = directory / ".debug/.build-id" / build_id[:2] / build_id[2:]
    kept.mkdir(parents=True)
    shutil.copy(BUILD / "workloads/division", kept / "elf")
    for name, recorded in {"app.pprof": BUILD / "workloads/division", "prod.pprof": program}.items():
        flamewright("record", "--stay-root", "-o", name, "--", recorded, 60, cwd=directory)


def write_settings(directory: Path) -> None:
    """The pages' own TOML, so that it is tried too."""
    write(directory / "my-server.toml", code_blocks(SOURCE / "docs/plans.md", "toml")[0])
    write(directory / "our-service.toml", code_blocks(SOURCE / "docs/advice.md", "toml")[0])


def write_project(directory: Path) -> None:
    """The reader's directory is a repository, with the README's suite and a history."""
    suite = code_blocks(SOURCE / "README.md", "toml")[0]
    makefile = "bench:\n\tprintf '#!/bin/sh\\nsleep 0.01' > bench; chmod +x bench\n"
    project = Project(
        directory,
        files={
            "flamewright.toml": suite,
            "Makefile": makefile,
            ".gitignore": "*\n!flamewright.toml\n!Makefile\n",
        },
    )
    for number in range(3):
        project.commit(f"Change {number}")
    shutil.copytree(SOURCE / "tests/samples/history-1", directory / "history")


def write_build(directory: Path) -> None:
    """What `./run demo` leaves. Installing from it writes its manifest here, and not in the real build."""
    script = (BUILD / "cmake_install.cmake").read_text()
    write(directory / "build/cmake_install.cmake", script.replace(f'WRITE "{BUILD}/', 'WRITE "build/'))
    flamewright("tune", "demo", "-o", directory / "build/demo", "-d", "500ms", "--warm-up", 0, "--repeats", 1)


def write_store(store: Path, program: Path) -> None:
    recording = store.parent / "recording.pprof"
    store.mkdir(parents=True)
    flamewright("record", "--stay-root", "--label", "service=nginx", "-o", recording, "--", program)
    content = gzip.decompress(recording.read_bytes())
    recording.unlink()
    shutil.copy(SOURCE / "tests/samples/store-1/.flamewright-store", store)
    for number, age in enumerate(SLICE_AGES, 1):
        start = int(time.time()) - age
        times = "_".join(time.strftime("%Y%m%dT%H%M%S.000Z", time.gmtime(at)) for at in (start, start + 10))
        # pprof's time_nanos. Of a field that is given twice, the last counts.
        moved = content + b"\x48" + varint(start * 10**9)
        (store / f"{times}_{number}.pprof").write_bytes(gzip.compress(moved))


def prepare(props: Path) -> None:
    """Fills `home`, the reader's directory, and what is laid over the host's `usr`, `etc` and `var/lib`."""
    home = props / "home"
    write_project(home)
    write_programs(home)
    write_profiles(home)
    write_recordings(home)
    write_settings(home)
    write_build(home)
    (home / "STORE").symlink_to("/var/lib/flamewright")
    write_store(props / "var/lib/flamewright", home / "my-program")
    shutil.copytree(props / "var/lib/flamewright", home / "profiles")
    run(tool("cmake"), "--install", "build", "--prefix", props / "usr", cwd=home)
    write(props / "etc/flamewright/agent.toml", (SOURCE / "packaging/agent.toml").read_text())
    run("chmod", "-R", "a+rX", props)
