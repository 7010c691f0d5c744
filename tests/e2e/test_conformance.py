"""The built programs against other projects' files, which are kept outside the repository."""

import os
import shutil

import pytest
from harness import BIN, BUILD, SHARED, needs_root, run, tool


def needs_shared():
    """It is no part of a clone, so CI skips these too when it is absent."""
    if not (SHARED / "conformance").exists():
        pytest.skip("needs ../shared")


@pytest.mark.parametrize("group", ["cases", "files", "reads", "collapse", "svg", "advise", "gate", "pulls"])
def test_conformance(group):
    needs_shared()
    run("/usr/bin/python3", SHARED / "conformance", "--bin", BIN, group, timeout=600)


def check_programs(data, keep):
    """Copies the programs for which `keep` holds, and gives a function that checks the copies."""
    needs_shared()
    needs_root()
    for name in ("go", "musl-gcc", "perf"):
        tool(name)
    for program in (SHARED / "data/programs").iterdir():
        if keep(program.name):
            shutil.copytree(program, data / "programs" / program.name, copy_function=shutil.copyfile)
    command = ["/usr/bin/python3", SHARED / "conformance", "--bin", BIN, "--data", data, "programs"]
    return lambda: run(*command, env={**os.environ, "GOCACHE": str(BUILD / "go-cache")}, timeout=900)


# As given, these two are too short on a fast machine, so their loops are made longer.
LONGER = {
    # It wants 90% of the time in a loop. Where that takes 4 ms, its true share is 85%.
    "many-programs": {"i < 9000000;": "i < 27000000;"},
    # It wants 44% where 50% is true. From 60 samples, one run in ten misses that by chance.
    "parent-of-brief-children": {"i < 300;": "i < 2400;", "300000 * 300)": "300000 * 2400)"},
}


def test_programs_as_given(tmp_path):
    check_programs(tmp_path, lambda name: name not in LONGER)()


@pytest.mark.parametrize("program", LONGER)
def test_programs_with_longer_loops(tmp_path, program):
    check = check_programs(tmp_path, lambda name: name == program)
    source = tmp_path / "programs" / program / "prog.c"
    for old, new in LONGER[program].items():
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))
    check()
