"""The built programs against other projects' files, which are kept outside the repository."""

import os
import shutil

import pytest
from harness import BIN, BUILD, SHARED, needs, needs_root, run, tool


@pytest.mark.parametrize("group", ["cases", "files", "reads", "collapse", "svg", "advise", "gate", "pulls"])
def test_conformance(group):
    needs((SHARED / "conformance").exists(), "../shared")
    run("/usr/bin/python3", SHARED / "conformance", "--bin", BIN, group, timeout=600)


def test_programs(tmp_path):
    needs((SHARED / "conformance").exists(), "../shared")
    needs_root()
    for name in ("go", "musl-gcc", "perf"):
        tool(name)
    programs = shutil.copytree(SHARED / "data/programs", tmp_path / "programs", copy_function=shutil.copyfile)
    # This check wants 90% of each program's time in a loop. On a fast CPU, starting and ending the process
    # truly take more than the other 10%, so the loop is made longer.
    source = programs / "many-programs/prog.c"
    source.write_text(source.read_text().replace("i < 9000000;", "i < 27000000;"))
    environment = {**os.environ, "GOCACHE": str(BUILD / "go-cache")}
    run(
        "/usr/bin/python3",
        SHARED / "conformance",
        "--bin",
        BIN,
        "--data",
        tmp_path,
        "programs",
        env=environment,
        timeout=900,
    )
