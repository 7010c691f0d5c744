"""A store as an input. The sample has three slices of a second each, with 30, 33 and 37 samples."""

import json
import os
import shutil
import subprocess

import pytest
from agents import slice_files
from harness import BIN, SOURCE, flamewright
from push_servers import Parca
from serving import PATIENCE


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(SOURCE / "tests/samples/store-1", tmp_path / "store")


def at(seconds):
    return f"2026-12-25T06:17:{seconds}Z"


def samples_in(store, *flags):
    folded = flamewright("convert", store, "--to", "folded", "--metric", "samples", *flags).stdout
    return sum(int(line.rpartition(" ")[2]) for line in folded.splitlines())


def test_the_first_version_is_read(store):
    info = json.loads(flamewright("info", store, "--json").stdout)
    assert info["samples"]["kept"] == samples_in(store) == 100
    assert info["run"]["labels"] == {"host": "web-1", "region": "eu", "service": "shop"}


def test_an_agent_carries_on_with_the_first_version(store, stage):
    server = stage.enter_context(Parca())
    agent = stage.agent("--push", server.url, "--push-server", "parca", "--keep", 0)
    agent.wait_for_metric("slices_pushed_total", 2)
    assert [sum(push.profile.weights().values()) for push in server.pushes] == [37]
    assert slice_files(store)[3].name.endswith("_4.pprof")


def test_periods_are_cut_at_the_sample(store):
    before, after = samples_in(store, "--until", at(39.9)), samples_in(store, "--since", at(39.9))
    assert before + after == 100 and 30 < before < 63
    assert samples_in(store, "--since", at(39.408782227), "--until", at(40.40587646)) == 33


def test_slices_outside_the_period_are_not_opened(store):
    slice_files(store)[0].write_bytes(b"\x1f\x8b")
    assert samples_in(store, "--since", at(40.40587646)) == 37
    assert slice_files(store)[0].name in flamewright("top", store, exits=2).stderr


def test_a_period_with_no_slices_gets_the_time_that_there_is(store):
    errors = flamewright("top", store, "--until", at(10), exits=2).stderr
    assert f"run from {at(38)} to {at(41)}" in errors


def test_a_slice_that_is_deleted_meanwhile_is_told_of(store):
    first, second, _ = slice_files(store)
    content = first.read_bytes()
    first.unlink()
    # The reader waits at this pipe, having listed the store.
    os.mkfifo(first)
    command = [BIN / "flamewright", "info", store, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as reader:
        with first.open("wb") as pipe:
            second.unlink()
            pipe.write(content)
        output, errors = reader.communicate(timeout=PATIENCE)
    assert json.loads(output)["samples"]["kept"] == 67
    assert "1 slice left the store" in errors and "1 slice left the store" in output


def test_a_newer_store_is_refused(store):
    (store / ".flamewright-store").write_text("flamewright store 2\n")
    assert "a version that this Flamewright does not know" in flamewright("top", store, exits=2).stderr


def test_two_periods_are_compared(store):
    periods = ["--base-until", at(39.408), "--head-since", at(40.407)]
    flamewright("diff", store, *periods, "-o", store.parent / "diff.json")
    functions = json.loads((store.parent / "diff.json").read_text())["functions"]
    (shares,) = [function for function in functions if function["name"] == "one_part"]
    for side, flags in (("base", ["--until", at(39.408)]), ("head", ["--since", at(40.407)])):
        expected = samples_in(store, *flags, "--focus", "^one_part$") / samples_in(store, *flags)
        assert shares[f"{side}_share"] == pytest.approx(expected, abs=0.04)
