"""The diff command: its gate, its inputs and its JSON."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
from agents import plant_slice
from diffing import SERVER, diff_json, sides, significant, write_runs
from harness import BIN, SOURCE, flamewright

ADDED = {"app;main;serve;validate": 500}


def test_gate_fails_only_above_its_limit(tmp_path):
    base, head = sides(tmp_path, head=ADDED)
    table = flamewright("diff", base, head, "--fail-above", 4, exits=1).stdout
    first, second = table.split("\n")[:2]
    assert re.fullmatch(r"The head costs 5.0% more \(±0.\d\), .* Cause: validate \(new\)", first)
    assert second == "The gate failed: a regression of 5.0% is above the limit of 4%."
    assert "app › main › serve › validate" in table
    flamewright("diff", base, head, "--fail-above", 6)
    assert "points" not in table and "whole" not in table
    assert "The gate passed" in flamewright("diff", base, head, "--fail-above", 30, "--by", "run").stdout
    assert re.match(
        r".* less .* validate \(gone\)", flamewright("diff", head, base, "--fail-above", 0).stdout
    )


def test_shares_rule_no_regression_out(tmp_path):
    arguments = [*sides(tmp_path), "--fail-above", 1]
    gate = diff_json(*arguments)["gate"]
    assert (gate["outcome"], gate["failed"], gate["upper_bound"]) == ("undecided", False, None)
    assert "compare --interleave" in flamewright("diff", *arguments, "--require-decision", exits=3).stdout


def runs_with_modules(directory, weights):
    """Five runs as perf script text, in which functions that start with _ are the C library's."""
    directory.mkdir()
    for run_number in range(5):
        text = ""
        for stack, weight in weights.items():
            frames = "".join(
                f"\t10 {name} ({'/lib/libc.so.6' if name[0] == '_' else '/bin/app'})\n"
                for name in reversed(stack.split(";"))
            )
            text += f"app 41 1.000000: 1 cycles:\n{frames}\n" * (weight + run_number)
        (directory / str(run_number)).write_text(text)
    return directory


def test_a_cause_deep_in_a_library_is_shown_with_the_programs_own_caller(tmp_path):
    steady = {"main;read": 900, "main;check": 900, "main;print;print_number": 100}
    library = ";print_number;_sprintf;_vsprintf;_vfprintf;_spec;_format"
    before = {**steady, "main;print" + library.rpartition(";")[0]: 100}
    after = {**before, "main;print" + library: 200, "main;print;print" + library: 200}
    table = flamewright(
        "diff", runs_with_modules(tmp_path / "base", before), runs_with_modules(tmp_path / "head", after)
    ).stdout
    assert re.match(r".* 20.1% more .* Cause: _format \(new\) under print_number\n", table)
    assert (
        table.count("+20.1% app › … › print_number › _sprintf › _vsprintf › _vfprintf › _spec › _format") == 1
    )


def test_functions_of_one_name_in_two_libraries_are_not_merged_silently(tmp_path):
    sample = "app 41 1.000000: 1 cycles:\n\t10 pack (/lib/lib{}.so)\n\t10 main (/bin/app)\n\n"
    (tmp_path / "run").write_text(sample.format("a") * 50 + sample.format("b") * 50)
    assert "pack (liba.so, libb.so)" in flamewright("diff", tmp_path / "run", tmp_path / "run").stdout


def test_a_slice_that_is_deleted_meanwhile_is_left_out_and_said(tmp_path):
    first, second = (plant_slice(tmp_path / "base", number, "a 5\n", age=90 - number) for number in (1, 2))
    plant_slice(tmp_path / "head", 1, "a 5\n")
    for store in ("base", "head"):
        (tmp_path / store / ".flamewright-store").write_text("flamewright store 1\n")
    content = first.read_bytes()
    first.unlink()
    os.mkfifo(first)
    command = [BIN / "flamewright", "diff", tmp_path / "base", tmp_path / "head", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as diff:
        with first.open("wb") as pipe:  # which opens once the store has been listed
            second.unlink()
            pipe.write(content)
        assert "1 slice left the store before being read." in json.load(diff.stdout)["warnings"]


def test_gate_fails_even_when_nobody_reads_the_table(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [BIN / "flamewright", "diff", *sides(tmp_path, head=ADDED), "--fail-above", "1"]
    assert subprocess.run(command, stdout=writer).returncode == 1
    os.close(writer)


def test_json_follows_its_schema(tmp_path):
    schema = json.loads((SOURCE / "docs/diff.schema.json").read_text())
    base, head = sides(tmp_path, head=ADDED)
    report = diff_json(base, head, "--by", "run", "--fail-above", 50)
    for each in (report, diff_json(base / "0.folded", head / "0.folded")):
        jsonschema.validate(each, schema)
    jsonschema.validate(json.loads((SOURCE / "tests/samples/diff-1.json").read_text()), schema)

    functions = {function["name"]: function for function in report["functions"]}
    assert report["verdict"] == "regression" and report["functions"][0] == functions["validate"]
    assert functions["validate"]["presence"] == "new"
    assert functions["validate"]["head_share"] == pytest.approx(500 / 10_500, abs=0.002)
    assert functions["vfs_write"]["kernel"] and not functions["vfs_write"]["significant"]


def test_kept_runs_of_format_1_1_give_their_report():
    sample = SOURCE / "tests/samples/format-1.1"
    report = diff_json(sample / "base", sample / "head", "--fail-above", 1, exits=1)
    jsonschema.validate(report, json.loads((SOURCE / "docs/diff.schema.json").read_text()))
    assert report["design"] == {"paired": True, "interleaved": True, "sequential": False, "exact": True}
    assert report["summary"] == (
        "planted is 39.5% slower (±0.2), 101 → 141 ms of CPU. Likely cause: audit_input (new), planted.c:4"
    )


def test_one_run_a_side_fails_no_gate_unless_asked(tmp_path):
    base, head = (directory / "0.folded" for directory in sides(tmp_path, head=ADDED))
    report = diff_json(base, head, "--fail-above", 1)
    assert report["verdict"] == "inconclusive" and not significant(report)
    assert report["causes"][0]["name"] == "validate"
    assert "noise between runs is unknown" in report["warnings"][0]
    flamewright("diff", base, head, "--fail-above", 1, "--gate-single-runs", exits=1)


def test_one_run_is_judged_by_the_noise_of_the_other_side(tmp_path):
    base, head = sides(tmp_path, head=ADDED)
    assert "validate" in significant(diff_json(base, head / "0.folded", "--fail-above", 1, exits=1))


def test_a_file_does_not_differ_from_itself(tmp_path):
    base, _ = sides(tmp_path)
    for side in (base, base / "0.folded"):
        table = flamewright("diff", side, side, "--fail-above", 0).stdout
        assert table.startswith("The head shows no significant change.")
        assert "parse" not in table


def test_says_how_many_samples_are_lacking(tmp_path):
    base = write_runs(tmp_path / "base", {"main;a": 20, "main;b": 10})
    head = write_runs(tmp_path / "head", {"main;a": 20, "main;b": 12})
    report = diff_json(base, head)
    assert report["verdict"] == "inconclusive"
    assert report["samples_needed"] == 3000 - report["base"]["samples"]
    assert f"{report['samples_needed']:,} more" in report["warnings"][0]


def test_periods_are_not_taken_for_samples(tmp_path):
    """One sample in each run is chance, however many nanoseconds it stands for."""
    usual = {"main;a": 20, "main;b": 10, "main;c": 1}
    base = write_runs(tmp_path / "base", usual, factor=10_101_010)
    head = write_runs(tmp_path / "head", {**usual, "main;rare": 1}, factor=10_101_010)
    report = diff_json(base, head, "--fail-above", 1)
    assert not significant(report) and 140 < report["base"]["samples"] < 170


def test_weights_without_counts_are_judged_by_the_runs_alone(tmp_path):
    cycles = {stack: weight * 1_000_003 for stack, weight in {**SERVER, **ADDED}.items()}
    head = write_runs(tmp_path / "head", cycles)
    del cycles["app;main;serve;validate"]
    report = diff_json(write_runs(tmp_path / "base", cycles), head)
    assert report["base"]["samples"] is None and "don't tell how many samples" in report["warnings"][0]
    assert report["causes"][0]["name"] == "validate"


def test_longer_runs_are_no_regression_unless_each_did_the_same_work(tmp_path):
    base = write_runs(tmp_path / "base", SERVER)
    head = write_runs(tmp_path / "head", {stack: 2 * weight for stack, weight in SERVER.items()})
    assert "use --by run" in flamewright("diff", base, head, "--fail-above", 1).stdout
    table = flamewright("diff", base, head, "--fail-above", 1, "--by", "run", exits=1).stdout
    assert "No one function explains it." in table


def test_sides_may_be_in_different_formats(tmp_path):
    base, head = sides(tmp_path, head=ADDED)
    for number, path in enumerate(sorted(head.iterdir())):
        flamewright("convert", path, "-o", path.with_suffix(".pprof" if number % 2 else ".json"))
        path.unlink()
    assert [cause["name"] for cause in diff_json(base, head)["causes"]] == ["validate"]


def test_selection_applies_to_both_sides(tmp_path):
    report = diff_json(*sides(tmp_path, head=ADDED), "--ignore", "validate|log")
    assert report["verdict"] == "unchanged"
    assert not {"validate", "log"} & {function["name"] for function in report["functions"]}


def test_two_periods_of_a_store(tmp_path):
    store = tmp_path / "store"
    base, head = sides(tmp_path, head=ADDED)
    for number, path in enumerate([*sorted(base.iterdir()), *sorted(head.iterdir())]):
        plant_slice(store, number + 1, path.read_text(), age=(7200 if number < 5 else 60) - 2 * number)
    (store / ".flamewright-store").write_text("flamewright store 1\n")
    report = diff_json(store, "--base-until", "1h", "--head-since", "1h")
    assert report["basis"] == "second" and len(report["base"]["runs"]) == len(report["head"]["runs"]) == 5
    assert report["causes"][0]["name"] == "validate"


def test_deep_stacks(tmp_path):
    deep = ";".join(f"f{depth % 1000}" for depth in range(50_000))
    base, head = sides(tmp_path, base={deep: 500}, head={deep: 500, deep + ";leaf": 500}, runs=3)
    flamewright("diff", base, head, "-o", tmp_path / "r.md")
    assert "`leaf` (new)" in (tmp_path / "r.md").read_text()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["base", "missing"], "missing"),
        (["base", "empty.folded"], "empty.folded"),
        (["base"], "nothing to compare with"),
        (["-", "-"], "only one of the sides"),
        (["base", "head", "-o", "report.pdf"], "End it in .md"),
        (["base", "head", "--by", "work"], "does not say how much work"),
        (["base", "head", "--by", "second"], "does not say how long"),
        (["base", "head", "--focus", "nowhere"], "the base has no samples"),
        (["base", "one.txt", "-o", "one.txt"], "one.txt"),
    ],
)
def test_bad_input_is_an_error_and_no_verdict(tmp_path, arguments, message):
    sides(tmp_path)
    (tmp_path / "empty.folded").touch()
    (tmp_path / "one.txt").write_text("main 1\n")
    done = flamewright("diff", *arguments, "--fail-above", 1, cwd=tmp_path, exits=2)
    assert message in done.stderr and not done.stdout
    assert (tmp_path / "one.txt").read_text() == "main 1\n"
