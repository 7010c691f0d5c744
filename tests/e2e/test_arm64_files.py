"""perf's recordings from an arm64 guest, read on this machine."""

import shutil

import pytest
from arm64_frames import assert_annotated, assert_exact, user_stacks
from harness import SOURCE
from stripping import build_id_of

SAMPLES = SOURCE / "tests" / "samples" / "arm64"


@pytest.fixture(autouse=True)
def perf_cache(tmp_path, monkeypatch):
    """Holds the program, as after `perf archive`."""
    build_id = build_id_of(SAMPLES / "arm64_frames")
    directory = tmp_path / ".debug" / ".build-id" / build_id[:2] / build_id[2:]
    directory.mkdir(parents=True)
    shutil.copy(SAMPLES / "arm64_frames", directory / "elf")
    monkeypatch.setenv("HOME", str(tmp_path))


def test_every_kind_of_frame_is_unwound():
    assert_exact(SAMPLES / "dwarf.perf.data.gz")


def test_annotate_lists_its_instructions():
    assert_annotated(SAMPLES / "dwarf.perf.data.gz")


def test_the_link_register_gives_a_leaf_its_caller_in_a_chain_of_frame_pointers():
    stacks = user_stacks(SAMPLES / "fp.perf.data.gz")
    assert "_start;main;with_table;leaf" in stacks and "_start;main;leaf" not in stacks
