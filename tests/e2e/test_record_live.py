"""`record --live`: previews while the recording goes on."""

import shutil
import signal
import subprocess
import sys

import pytest
from harness import stacks_of
from recording import WORKLOAD_SOURCES, WORKLOADS, Recording, finish, recorder, wait_until


def preview_above(path, weight):
    wait_until(lambda: path.exists() and sum(stacks_of(path).values()) > weight)
    return Recording(shutil.copy(path, path.with_name("copy.pprof")))


@pytest.mark.parametrize(
    "mode, command, function",
    [
        ("cpu", [WORKLOADS / "ratio", 100_000], "three_parts"),
        ("cpu", [sys.executable, WORKLOAD_SOURCES / "python/fixed_work.py", 10**7], "handle"),
        ("heap", ["sh", "-c", f"while :; do {WORKLOADS / 'sessions'}; done"], "audits"),
    ],
)
def test_previews_grow_and_the_profile_has_all_that_they_had(tmp_path, mode, command, function):
    live, final = tmp_path / "live.pprof", tmp_path / "final.pprof"
    with recorder(final, "--mode", mode, "--live", live, "--", *command, stdin=subprocess.DEVNULL) as process:
        first = preview_above(live, 0)
        second = preview_above(live, first.weight())
        finish(process, signal.SIGTERM, exits=128 + signal.SIGTERM)
    whole = Recording(final)
    assert "preview" in second.notes and "preview" not in whole.notes
    assert second.samples["kept"] <= whole.samples["kept"] and whole.samples["lost"] == 0
    assert second.weight(function) > 0 and whole.weight(function) > 0


def test_a_preview_that_cannot_be_written_does_not_end_the_recording(tmp_path):
    directory, final = tmp_path / "gone", tmp_path / "final.pprof"
    directory.mkdir()
    with recorder(
        final, "--live", directory / "live.svg", "--", WORKLOADS / "ratio", 100_000, stdin=subprocess.DEVNULL
    ) as process:
        shutil.rmtree(directory)
        assert "--live: is no longer updated" in process.stderr.readline()
        finish(process, signal.SIGTERM, exits=128 + signal.SIGTERM)
    assert Recording(final).weight("three_parts") > 0
