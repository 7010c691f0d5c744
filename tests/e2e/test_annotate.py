"""annotate, checked against perf and objdump."""

import json
import os
import re
import shutil

import pytest
from harness import flamewright, needs_root, run, tool
from recording import WORKLOAD_SOURCES, WORKLOADS, record
from stripping import build_id_of, strip

SOURCE_LINES = (WORKLOAD_SOURCES / "division.c").read_text().splitlines()


def line_of(comment):
    return next(number for number, text in enumerate(SOURCE_LINES, 1) if comment in text)


def annotated(profile, function, *flags, **options):
    return json.loads(flamewright("annotate", profile, function, "--json", *flags, **options).stdout)


def hottest(report):
    return max(report["instructions"], key=lambda instruction: instruction["self"])


def objdump_addresses(program, *flags):
    listing = run(tool("objdump"), "-d", "--no-show-raw-insn", *flags, program).stdout
    return [int(address, 16) for address in re.findall(r"^ +([0-9a-f]+):\t", listing, re.M)]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return record(tmp_path_factory.mktemp("division"), "-F", 1999, "--", WORKLOADS / "division").path


@pytest.mark.parametrize("build", ["division", "division-fixed", "division-lld"])
def test_the_cost_is_at_the_division_or_just_after(tmp_path, build):
    report = annotated(record(tmp_path, "-F", 1999, "--", WORKLOADS / build).path, "checksum")
    instructions = report["instructions"]
    assert [each["address"] for each in instructions] == objdump_addresses(
        WORKLOADS / build, "--disassemble=checksum"
    )
    [division] = [index for index, each in enumerate(instructions) if each["text"].startswith("div")]
    assert sum(each["self"] for each in instructions[division : division + 2]) > 0.5 * report["total"]
    assert sum(each["total"] for each in instructions) == report["total"]
    assert instructions[division]["line"] == line_of("the slow line")
    [callee] = instructions[division]["inlined"]
    assert (callee["function"], callee["called_at"]["line"]) == ("reduce", line_of("the call of reduce"))


def test_perf_annotate_agrees(tmp_path, profile):
    needs_root()
    perf = [tool("perf"), "--buildid-dir", tmp_path / "cache"]
    run(
        *perf,
        "record",
        "-e",
        "cpu-clock",
        "-F",
        1999,
        "-g",
        "-o",
        "perf.data",
        WORKLOADS / "division",
        cwd=tmp_path,
    )
    listing = run(*perf, "annotate", "--stdio", "-n", "-s", "checksum", cwd=tmp_path).stdout
    theirs = {
        int(address, 16): int(count)
        for count, address in re.findall(r"^ +(\d+) : +([0-9a-f]+):", listing, re.M)
    }
    ours = annotated(tmp_path / "perf.data", "checksum", "--metric", "samples")
    assert {each["address"]: each["self"] for each in ours["instructions"]} == theirs
    assert hottest(annotated(profile, "checksum"))["address"] == max(theirs, key=theirs.get)


def test_the_table_has_source_inlined_callees_and_the_caveat(profile):
    text = flamewright("annotate", profile, "^check").stdout
    assert re.search(rf"% +{line_of('the call of reduce')} +sum = reduce", text)
    assert f"→ reduce (inlined) division.c:{line_of('the slow line')}: return" in text
    assert "just after the costly instruction" in text
    assert re.search(r"div +r", flamewright("annotate", profile, "checksum", "--syntax", "intel").stdout)


def test_a_call_costs_what_its_callee_does(profile):
    calls = {each["text"].partition("<")[2]: each for each in annotated(profile, "main")["instructions"]}
    assert calls["checksum>"]["total"] == annotated(profile, "checksum")["total"]
    assert calls["checksum>"]["self"] < 0.05 * calls["checksum>"]["total"]


def test_a_line_with_two_recursive_calls_counts_a_sample_once(tmp_path):
    source, program = tmp_path / "fib.c", tmp_path / "fib"
    source.write_text(
        "long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\nint main() { return !fib(37); }\n"
    )
    run(tool("cc"), "-O0", "-g", source, "-o", program)
    report = annotated(record(tmp_path, "--", program).path, "fib")
    assert [line["total"] for line in report["lines"]] == [report["total"]]
    assert sum(each["total"] for each in report["instructions"]) > 2 * report["total"]


def test_an_inlined_function_has_only_its_own_instructions(tmp_path):
    profile = record(tmp_path, "-F", 1999, "--", WORKLOADS / "inlined").path
    inner, host = (annotated(profile, name)["instructions"] for name in ("innermost", "fill"))
    assert 0 < len(inner) < len(host)
    assert sum(each["self"] for each in inner) > 0.9 * sum(each["self"] for each in host)


def test_a_function_without_a_symbol(tmp_path, profile):
    program, _ = strip("division", tmp_path / "app", tmp_path / "elsewhere/app.debug")
    stripped = record(tmp_path, "-F", 1999, "--", program).path
    start = annotated(profile, "checksum")["instructions"][0]["address"]
    report = annotated(stripped, f"[app+{start:#x}]")
    assert hottest(report)["address"] == hottest(annotated(profile, "checksum"))["address"]
    assert hottest(report)["line"] is None
    assert hottest(annotated(stripped, f"[app+{start:#x}]", "--symbols", tmp_path / "elsewhere"))["line"]


def test_another_build_is_refused_and_the_right_one_is_found_by_build_id(tmp_path):
    program = shutil.copy(WORKLOADS / "division", tmp_path / "app")
    profile = record(tmp_path, "--", program).path
    shutil.copy(WORKLOADS / "division-fixed", program)
    refusal = flamewright("annotate", profile, "checksum", exits=2).stderr
    assert f"{program} is another build" in refusal and build_id_of(WORKLOADS / "division") in refusal
    assert (
        "another build" in flamewright("annotate", profile, "checksum", "--symbols", program, exits=2).stderr
    )

    _, debug = strip("division", tmp_path / "unused", tmp_path / "debug/app.debug")
    assert "holds no code" in flamewright("annotate", profile, "checksum", "--symbols", debug, exits=2).stderr
    served = tmp_path / "served/buildid" / build_id_of(debug)
    served.mkdir(parents=True)
    shutil.copy(WORKLOADS / "division", served / "executable")
    assert annotated(profile, "checksum", "--symbols", tmp_path)["instructions"]
    settings = {"DEBUGINFOD_URLS": f"file://{tmp_path}/served", "DEBUGINFOD_CACHE_PATH": f"{tmp_path}/cache"}
    assert annotated(profile, "checksum", env={**os.environ, **settings})["instructions"]


def test_vector_instructions_that_capstone_lacks_do_not_shift_the_rest(tmp_path):
    source, program = tmp_path / "vector.c", tmp_path / "vector"
    unused = "jmp 1f; vpcmpeqb (%rdi),%ymm16,%k0; kmovd %k0,%eax; "
    unused += "vpternlogd $1,%zmm1,%zmm2,%zmm3; vptestnmb %ymm17,%ymm17,%k1; 1:"
    source.write_text(
        f'#include "{WORKLOAD_SOURCES}/workload.h"\nint main() {{ __asm__("{unused}"); spin(100); }}\n'
    )
    run(tool("cc"), "-O2", source, "-o", program)
    report = annotated(record(tmp_path, "--", program).path, "main")
    assert [each["address"] for each in report["instructions"]] == objdump_addresses(
        program, "--disassemble=main"
    )


def test_what_has_no_addresses_is_explained(tmp_path):
    (tmp_path / "a.folded").write_text("main;parse 5\nmain;vfs_read_[k] 5\n")
    for function, words in {"parse": "Record again", "vfs_read": "kernel code", "lex": "no function"}.items():
        message = flamewright("annotate", tmp_path / "a.folded", function, exits=2).stderr
        assert "a.folded" in message and words in message
