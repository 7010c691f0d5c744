"""The built programs against other projects' files, which are kept outside the repository."""

import os
import shutil

import pytest
from harness import BIN, BUILD, SHARED, needs, needs_root, run, tool


@pytest.mark.parametrize("group", ["cases", "files", "reads", "collapse", "svg", "advise", "gate", "pulls"])
def test_conformance(group):
    needs((SHARED / "conformance").exists(), "../shared")
    run("/usr/bin/python3", SHARED / "conformance", "--bin", BIN, group, timeout=600)


def check_programs(data, keep):
    """Copies the programs for which `keep` holds, and gives a function that checks the copies."""
    needs((SHARED / "conformance").exists(), "../shared")
    needs_root()
    for name in ("go", "musl-gcc", "perf"):
        tool(name)
    for program in (SHARED / "data/programs").iterdir():
        if keep(program.name):
            shutil.copytree(program, data / "programs" / program.name, copy_function=shutil.copyfile)
    command = ["/usr/bin/python3", SHARED / "conformance", "--bin", BIN, "--data", data, "programs"]
    return lambda: run(*command, env={**os.environ, "GOCACHE": str(BUILD / "go-cache")}, timeout=900)


def test_programs_other_than_many_programs(tmp_path):
    check_programs(tmp_path, lambda name: name != "many-programs")()


def test_many_programs_with_a_longer_loop(tmp_path):
    """As given, it wants 90% of the time in a loop. Where that takes 4 ms, its true share is 85%."""
    check = check_programs(tmp_path, lambda name: name == "many-programs")
    source = tmp_path / "programs/many-programs/prog.c"
    source.write_text(source.read_text().replace("i < 9000000;", "i < 27000000;"))
    check()
