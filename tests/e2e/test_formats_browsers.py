"""Chrome traces and the Firefox Profiler's files."""

import gzip
import json
import re
import shutil
from collections import Counter

import pytest
from harness import SOURCE, flamewright, parse_folded, run, stacks_of, tool
from recording import WORKLOAD_SOURCES, WORKLOADS
from stripping import build_id_of

SAMPLY = SOURCE / "tests/fuzz/inputs/firefox/samply.json.gz"


def convert(document, *flags):
    text = document if isinstance(document, str) else json.dumps(document)
    return flamewright("convert", "-", "--to", "folded", *flags, input=text)


def folded(document, *flags):
    return parse_folded(convert(document, *flags).stdout)


def event(phase, name, time, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 2, **more}


def test_events_nest_in_any_order_and_each_keeps_its_own_time():
    events = [
        event("X", "inner", 1, dur=2.5),
        event("E", "", 10),
        event("B", "outer", 0),
        event("X", "outer too", 0, dur=5),
        event("X", "elsewhere", 0, dur=7, tid=3),
        event("M", "thread_name", 0, args={"name": "main"}),
    ]
    wanted = {
        "main;outer": 5000,
        "main;outer;outer too": 2500,
        "main;outer;outer too;inner": 2500,
        "elsewhere": 7000,
    }
    assert folded({"traceEvents": events}) == wanted
    assert folded(json.dumps(events)[:-1] + ",\n") == wanted, "a program that dies leaves its list open"


def test_events_without_a_partner_or_that_overlap_are_owned_up_to():
    done = convert(
        [
            event("E", "early", 0),
            event("B", "open", 1),
            event("X", "a", 2, dur=10),
            event("X", "b", 7, dur=10),
        ]
    )
    assert parse_folded(done.stdout) == {"open": 6000, "open;a": 5000, "open;a;b": 5000}
    assert "2 events began or ended outside" in done.stderr and "outlasted" in done.stderr


def test_an_end_closes_only_the_event_of_its_name():
    events = [
        event("B", "a", 0),
        event("E", "gone", 1),
        event("E", "brief", 2),
        event("B", "brief", 2),
        event("X", "b", 3, tdur=1),
        event("E", "a", 9),
    ]
    assert folded(events) == {"a": 8000, "a;b": 1000}


def test_a_profile_that_began_before_the_trace_has_incomplete_stacks():
    nodes = [{"id": 9, "parent": 8, "callFrame": {"functionName": "late"}}]
    data = {"cpuProfile": {"nodes": nodes, "samples": [3, 9]}, "timeDeltas": [1, 1]}
    stacks = folded([event("P", "ProfileChunk", 0, args={"data": data})], "--metric", "samples")
    assert stacks == {"[incomplete]": 1, "[incomplete];late": 1}


def test_samples_with_stack_frames():
    frames = {"1": {"name": "root"}, "2": {"name": "leaf", "parent": 1}}
    samples = [
        {"ts": str(time), "tid": "7", "weight": "1", "sf": frame} for time, frame in enumerate([1, 2, 2])
    ]
    assert folded({"traceEvents": [], "samples": samples, "stackFrames": frames}) == {
        "root": 1,
        "root;leaf": 2,
    }


def test_clangs_time_trace_has_the_totals_that_clang_gives(tmp_path):
    flags = ["-O2", "-c", "-ftime-trace", "-ftime-trace-granularity=0", "-o", tmp_path / "x.o"]
    run(tool("clang-19"), *flags, WORKLOAD_SOURCES / "ratio.c")
    events = json.loads((tmp_path / "x.json").read_text())["traceEvents"]
    stacks = stacks_of(tmp_path / "x.json")
    for name in ("ExecuteCompiler", "Backend"):
        [total] = (each["dur"] for each in events if each["name"] == f"Total {name}")
        ours = sum(weight for stack, weight in stacks.items() if name in stack.split(";"))
        assert ours / 1000 == pytest.approx(total, abs=5)


def test_v8s_chunks_of_a_profile(tmp_path):
    script = "function busy() { for (const end = Date.now() + 500; Date.now() < end;); } busy()"
    run(
        tool("node"),
        "--trace-event-categories",
        "disabled-by-default-v8.cpu_profiler",
        "--cpu-prof",
        "--cpu-prof-name",
        "own.cpuprofile",
        "-e",
        script,
        cwd=tmp_path,
    )
    [trace] = tmp_path.glob("node_trace.*")
    chunks = [
        each["args"]["data"]
        for each in json.loads(trace.read_text())["traceEvents"]
        if each["name"] == "ProfileChunk"
    ]
    stacks = stacks_of(trace, "--metric", "samples")
    assert len(chunks) > 1 and stacks.total() == sum(len(chunk.get("timeDeltas", [])) for chunk in chunks)
    assert any(stack.endswith(";busy") for stack in stacks)


def test_samplys_samples_and_cpu_time_by_thread():
    threads = json.loads(gzip.decompress(SAMPLY.read_bytes()))["threads"]
    for metric, column, factor in (("samples", "weight", 1), ("cpu", "threadCPUDelta", 1000)):
        ours, theirs = Counter(), Counter()
        for stack, weight in stacks_of(SAMPLY, "--metric", metric).items():
            ours[stack.partition(";")[0]] += weight
        for thread in threads:
            theirs[thread["name"]] += factor * sum(thread["samples"][column])
        assert ours == +theirs != Counter()


def processed(names, version=49, library=None, addresses=None):
    """One stack of `names`, with three samples at its end and one at its start."""
    count = len(names)
    tables = {
        "stringArray": names,
        "funcTable": {"name": list(range(count)), "isJS": [False] * count, "resource": [0] * count},
        "frameTable": {"func": list(range(count)), "address": addresses or [-1] * count},
        "resourceTable": {"lib": [0 if library else None]},
        "stackTable": {"frame": list(range(count)), "prefix": [None, *range(count - 1)]},
    }
    thread = {"name": "main", "samples": {"stack": [count - 1, 0], "weight": [3, 1], "timeDeltas": [5, 1]}}
    document = {
        "meta": {"interval": 1, "version": 30, "preprocessedProfileVersion": version},
        "libs": [library],
    }
    if version < 60:
        return {**document, "threads": [{**thread, **tables}]}
    tables["stackTable"] = {"frame": list(range(count)), "prefixOffset": [0] + [1] * (count - 1)}
    return {**document, "shared": tables, "threads": [thread, thread]}


def test_tables_of_each_thread_or_shared_by_all():
    assert folded(processed(["a", "b", "c"])) == {"main;a": 1, "main;a;b;c": 3}
    assert folded(processed(["a", "b", "c"], 70)) == {"main;a": 2, "main;a;b;c": 6}
    assert "version 99" in convert(processed(["a"], 99)).stderr


@pytest.mark.parametrize("build, base", [("ratio", 0), ("ratio-fixed", 0x400000)])
def test_addresses_are_named_from_the_binary_of_that_build(tmp_path, build, base):
    symbols = dict(
        reversed(line.split(" T "))
        for line in run(tool("nm"), WORKLOADS / build).stdout.split("\n")
        if " T " in line
    )
    addresses = [int(symbols[name], 16) - base for name in ("main", "one_part")]
    library = {"path": str(tmp_path / build), "codeId": build_id_of(WORKLOADS / build)}
    document = processed([hex(address) for address in addresses], library=library, addresses=addresses)
    shutil.copy(WORKLOADS / "signals", tmp_path / build)
    done = convert(document)
    assert f"main;[{build}];[{build}] 3" in done.stdout and "not on this machine" in done.stderr
    shutil.copy(WORKLOADS / build, tmp_path / build)
    assert re.search("^main;main;one_part.* 3$", convert(document).stdout, re.M)


def test_binaries_that_turn_up_later(tmp_path):
    address = int(re.search(r"(\w+) T one_part", run(tool("nm"), WORKLOADS / "ratio").stdout)[1], 16)
    library = {"path": "/elsewhere/ratio", "codeId": build_id_of(WORKLOADS / "ratio")}
    (tmp_path / "in.json").write_text(
        json.dumps(processed([hex(address)], library=library, addresses=[address]))
    )
    flamewright(
        "symbolize", tmp_path / "in.json", "--symbols", WORKLOADS / "ratio", "-o", tmp_path / "out.pprof"
    )
    assert [stack.split(";")[1] for stack in stacks_of(tmp_path / "out.pprof")] == ["one_part"]


def test_geckos_own_format_with_a_child_process():
    def process(name):
        thread = {
            "name": name,
            "stringTable": ["(root)", "draw (https://example.org/app.js:12:3)", "0x1010"],
            "frameTable": {"schema": {"location": 0}, "data": [[0], [1], [2]]},
            "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[None, 0], [0, 1], [1, 2]]},
            "samples": {"schema": {"stack": 0, "time": 1}, "data": [[1, 0], [2, 1], [2, 2]]},
        }
        libraries = [{"start": 0x1000, "end": 0x2000, "path": "/nowhere/libxul.so"}]
        return {"meta": {"interval": 1, "version": 30}, "libs": libraries, "threads": [thread]}

    assert folded({**process("parent"), "processes": [process("child")]}) == {
        f"{name};(root);draw{rest}": weight
        for name in ("parent", "child")
        for rest, weight in (("", 1), (";[libxul.so]", 2))
    }
