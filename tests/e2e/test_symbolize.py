"""Profiles of stripped binaries, and their symbols afterwards."""

import json
import os
import re
import shutil

import pytest
from agents import slice_files
from harness import SOURCE, flamewright, needs_root, run, stacks_of, tool
from recording import WORKLOADS, Recording, record
from stripping import build_id_of, strip


def top(profile, *flags):
    return json.loads(flamewright("top", profile, "--json", *flags).stdout)


def go_pprof(directory, *arguments, **settings):
    environment = {**os.environ, "HOME": str(directory), "GOCACHE": str(directory / "go"), **settings}
    return run(tool("go"), "tool", "pprof", *arguments, env=environment).stdout


@pytest.fixture
def shipped(tmp_path):
    """A profile of a stripped binary that is gone, and that binary's debug file."""
    program, debug = strip("division", tmp_path / "app", tmp_path / "debug/deep/any-name")
    profile = record(tmp_path, "-F", 1999, "--", program)
    program.unlink()
    return profile, debug


@pytest.mark.parametrize("build", ["division", "division-fixed", "division-lld", "inlined", "clocks"])
def test_later_equals_at_once(tmp_path, build):
    """The same samples, from one perf.data, with the debug file there from the start and not."""
    needs_root()
    program, debug = strip(build, tmp_path / "app", tmp_path / "debug/app.debug")
    run(tool("objcopy"), f"--add-gnu-debuglink={debug}", program)
    flags = ["--no-buildid-cache", "-e", "cpu-clock", "-F", 999, "--call-graph", "dwarf"]
    run(tool("perf"), "record", *flags, "-o", "perf.data", program, cwd=tmp_path)
    flamewright("convert", "perf.data", "-o", "stripped.pprof", cwd=tmp_path)
    shutil.copy(debug, tmp_path)
    flamewright("convert", "perf.data", "-o", "at-once.pprof", cwd=tmp_path)
    (tmp_path / "app.debug").unlink()
    program.unlink()
    flamewright("symbolize", "stripped.pprof", "--symbols", "debug", "-o", "later.pprof", cwd=tmp_path)

    stripped, at_once, later = (tmp_path / f"{name}.pprof" for name in ("stripped", "at-once", "later"))
    assert stacks_of(later) == stacks_of(at_once) != stacks_of(stripped)
    assert top(later, "--by", "line") == top(at_once, "--by", "line")
    assert flamewright("info", later, "--json").stdout == flamewright("info", at_once, "--json").stdout


def test_a_recording_gets_names_lines_and_inlined_calls(tmp_path, shipped):
    profile, debug = shipped
    assert "flamewright symbolize" in profile.notes
    named = tmp_path / "named.pprof"
    flamewright("symbolize", profile.path, "--symbols", tmp_path / "debug", "-o", named)
    after = Recording(named)
    assert after.share(r"^app;_start;.*main;checksum") > 0.6 and after.weight(r"idle_loop;spin_\[i\]")
    assert (after.samples, after.weight()) == (profile.samples, profile.weight())
    assert "Symbols are missing" not in after.notes
    assert top(named, "--by", "line")["functions"][0]["file"].endswith("division.c")
    assert (
        stacks_of(named, "--time", "0-100ms").total() == stacks_of(profile.path, "--time", "0-100ms").total()
    )

    flamewright("symbolize", named, "--symbols", debug, "-o", tmp_path / "twice.pprof")
    assert stacks_of(tmp_path / "twice.pprof") == after.stacks


def test_from_debuginfod(tmp_path, shipped):
    profile, debug = shipped
    served = tmp_path / "served/buildid" / build_id_of(debug)
    served.mkdir(parents=True)
    debug.rename(served / "debuginfo")
    settings = {"DEBUGINFOD_URLS": f"file://{tmp_path}/served", "DEBUGINFOD_CACHE_PATH": f"{tmp_path}/cache"}
    flamewright("symbolize", profile.path, "-o", tmp_path / "named.pprof", env={**os.environ, **settings})
    assert Recording(tmp_path / "named.pprof").share("main;checksum") > 0.6


def test_another_build_is_not_used_and_that_is_said(tmp_path, shipped):
    profile, _ = shipped
    strip("division-fixed", tmp_path / "unused", tmp_path / "other/app.debug")
    done = flamewright(
        "symbolize", profile.path, "--symbols", tmp_path / "other", "-o", tmp_path / "same.pprof"
    )
    assert "app.debug is another build" in done.stderr
    assert stacks_of(tmp_path / "same.pprof") == profile.stacks


def test_a_store_keeps_its_slices(stage, tmp_path):
    program, debug = strip("division", tmp_path / "app", tmp_path / "debug/app.debug")
    agent = stage.agent(target=["-p", stage.start(program, 60_000).pid])
    stage.wait_for_samples(agent, 10)
    agent.stop()
    named = tmp_path / "named"
    flamewright("symbolize", stage.store, "--symbols", debug, "-o", named)
    assert [path.name for path in slice_files(named)] == [path.name for path in slice_files(stage.store)]
    assert stacks_of(named, "--since", "15m").total() == stacks_of(stage.store).total()
    assert Recording(named).share("main;checksum") > 0.8 and not Recording(stage.store).weight("checksum")
    assert "is not empty" in flamewright("symbolize", stage.store, "-o", stage.store, exits=2).stderr


def test_go_tool_pprof_symbolizes_our_file(tmp_path, shipped):
    profile, _ = shipped
    assert re.search(r"\d% +checksum", go_pprof(tmp_path, "-top", WORKLOADS / "division", profile.path))


def test_a_go_profile_keeps_its_addresses_and_labels(tmp_path):
    environment = {**os.environ, "GOCACHE": str(tmp_path / "go"), "CGO_ENABLED": "0"}
    program, theirs, ours = tmp_path / "labelled", tmp_path / "go.pprof", tmp_path / "ours.pprof"
    run(tool("go"), "build", "-o", program, SOURCE / "tests/workloads/labelled.go", env=environment)
    run(program, theirs)
    flamewright("convert", theirs, "-o", ours)
    for view in (["-tags"], ["-top", "-addresses", "-nodefraction=0"]):
        expected, found = (
            go_pprof(tmp_path, *view, path).partition("flat%")[2 if "-top" in view else 0]
            for path in (theirs, ours)
        )
        assert sorted(found.splitlines()) == sorted(expected.splitlines()) != []

    routes = {row["name"]: row["total"] for row in top(ours, "--by", "label", "--key", "route")["functions"]}
    assert routes["/search"] > routes["/search/all"] > 0
    assert stacks_of(ours, "--label", "route=/search").total() == routes["/search"]
    assert stacks_of(ours, "--label", "route=/s.*").total() == routes["/search"] + routes["/search/all"]
    assert stacks_of(ours, "--exclude-label", "route").total() == routes.get("", 0)
    assert "It has: route" in flamewright("top", ours, "--label", "rout=x", exits=2).stderr
    report = json.loads(flamewright("annotate", theirs, "main.work", "--json").stdout)
    assert sum(each["total"] for each in report["instructions"]) == report["total"]


def test_functions_without_symbols_stay_apart(tmp_path, shipped):
    profile, debug = shipped
    starts = {
        name: int(address, 16)
        for address, _, name in re.findall(r"(\w+) (T) (\w+)", run(tool("nm"), debug).stdout)
    }
    checksum, idle_loop = (f"[app+{starts[name]:#x}]" for name in ("checksum", "idle_loop"))
    assert [row["name"] for row in top(profile.path)["functions"][:2]] == [checksum, idle_loop]
    calls = top(profile.path, "--calls", checksum)
    assert [row["name"] for row in calls["callers"]] == [f"[app+{starts['main']:#x}]"]
    assert stacks_of(profile.path, "--focus", re.escape(checksum)).total() == calls["function"]["total"]
    # Where names must match between builds, and for those who ask for it, the module stands for them all.
    assert not profile.weight(r"app\+")
    assert top(profile.path, "--calls", "[app]")["function"]["total"] == profile.weight(r"\[app\]")


def test_a_stored_sample_has_its_addresses_and_labels():
    sample = SOURCE / "tests/samples/format-1.1/stripped.pprof"
    report = top(sample, "--label", "zone=a")
    assert re.fullmatch(r"\[app\+0x[0-9a-f]+\]", report["functions"][0]["name"])
    done = flamewright("symbolize", sample, "-o", "-")
    assert re.match(r"Of [1-9]\d* distinct addresses", done.stderr)


def test_a_file_without_addresses_is_refused(tmp_path):
    done = flamewright(
        "symbolize", SOURCE / "tests/samples/format-1.0.pprof", "-o", tmp_path / "a.pprof", exits=2
    )
    assert "format-1.0.pprof: holds no addresses" in done.stderr and not list(tmp_path.iterdir())
