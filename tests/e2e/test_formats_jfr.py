"""Java Flight Recorder files, against the JDK's own `jfr print`."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import flamewright, run, stacks_of, tool
from recording import WORKLOAD_SOURCES
from runtimes import versions

java = versions("java")

# Each event, with our metric and the field that weighs it.
EVENTS = {
    "jdk.ExecutionSample": ("samples", None),
    "jdk.NativeMethodSample": ("native_samples", None),
    "jdk.ObjectAllocationSample": ("alloc_space", "weight"),
    "jdk.JavaMonitorEnter": ("monitor_wait", "duration"),
    "jdk.ThreadPark": ("parked", "duration"),
}


def fly(java, directory, settings="profile"):
    run(
        tool("javac"),
        "--release",
        17,
        "-encoding",
        "UTF-8",
        "-d",
        directory,
        WORKLOAD_SOURCES / "flight/Flight.java",
    )
    path = directory / "flight.jfr"
    run(java, "-cp", directory, f"-XX:StartFlightRecording:filename={path},settings={settings}", "Flight")
    return path


@pytest.fixture(scope="module")
def flight(java, tmp_path_factory):
    return fly(java, tmp_path_factory.mktemp("flight"))


def printed_stacks(java, path, event, field):
    jfr = Path(java).resolve().with_name("jfr")
    flags = ["-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8", "print", "--json", "--stack-depth", 999]
    stacks = Counter()
    for each in json.loads(run(jfr, *flags, "--events", event, path).stdout)["recording"]["events"]:
        values = each["values"]
        trace = values["stackTrace"] or {"frames": [], "truncated": False}
        names = [(values.get("sampledThread") or values["eventThread"])["javaName"]]
        names += ["[truncated]"] if trace["truncated"] else [] if trace["frames"] else ["[incomplete]"]
        for frame in reversed(trace["frames"]):
            holder = re.sub(r"(\$\d+)?[+/.]0x.*", "", frame["method"]["type"]["name"]).replace("/", ".")
            names.append(f"{holder}.{frame['method']['name']}")
        weight = values[field] if field else 1
        stacks[";".join(names)] += float(weight[2:-1]) * 1e9 if isinstance(weight, str) else weight
    return +stacks


def our_stacks(path, metric):
    stacks = Counter()
    for stack, weight in stacks_of(path, "--metric", metric).items():
        stacks[re.sub(r"_\[[ij]\]", "", stack)] += weight
    return stacks


@pytest.mark.parametrize("event", EVENTS)
def test_each_stack_weighs_what_the_jdk_prints(java, flight, event):
    metric, field = EVENTS[event]
    theirs = printed_stacks(java, flight, event, field)
    assert any("Flight" in stack for stack in theirs)
    assert our_stacks(flight, metric) == pytest.approx(theirs, rel=1e-6)


def test_it_has_lines_and_says_what_its_samples_are(flight):
    assert re.search(r"größe.*:10\b", flamewright("top", flight, "--by", "line").stdout)
    info = flamewright("info", flight).stdout
    assert "not CPU time" in info and "JFR cut the stacks of" in info
    assert any("größe" in stack for stack in stacks_of(flight))


def test_chunks_add_up_and_one_that_is_cut_off_is_left_out(flight, tmp_path):
    whole = flight.read_bytes()
    (tmp_path / "three.jfr").write_bytes(2 * whole + whole[:5000])
    done = flamewright("convert", tmp_path / "three.jfr", "--to", "folded")
    assert "last chunk was left out" in done.stderr
    assert stacks_of(tmp_path / "three.jfr") == stacks_of(flight) + stacks_of(flight)
    (tmp_path / "cut.jfr").write_bytes(whole[:5000])
    assert "cut off" in flamewright("top", tmp_path / "cut.jfr", exits=2).stderr


def test_cpu_time_samples_of_jdk_25(java, tmp_path):
    if 'version "17' in run(java, "-version").stderr or 'version "21' in run(java, "-version").stderr:
        path = fly(java, tmp_path, "none,+jdk.CPULoad#enabled=true")
        assert "without samples" in flamewright("top", path, exits=2).stderr
        return
    path = fly(java, tmp_path, "none,+jdk.CPUTimeSample#enabled=true,+jdk.CPUTimeSample#throttle=10ms")
    theirs = printed_stacks(java, path, "jdk.CPUTimeSample", "samplingPeriod")
    assert theirs and our_stacks(path, "cpu") == pytest.approx(theirs, rel=1e-6)
