"""What is particular to arm64. `./run test-arm64` runs these in its guest."""

import shutil
from pathlib import Path

import pytest
from arm64_frames import assert_annotated, assert_exact
from harness import run, tool
from recording import WORKLOADS, Recording, record
from test_record_go import GOROUTINE, assert_switches_are_followed
from test_runtime_python import ROOT, SYSTEM, scene

# Kept in build/arm64/vm/disk, from where tests/samples/arm64 can be renewed.
DISK = Path("/run/disk")


def test_the_cpu_signs_return_addresses():
    assert "paca" in Path("/proc/cpuinfo").read_text().split()
    assert "paciasp" in run(tool("objdump"), "--disassemble=main", WORKLOADS / "ratio").stdout


def test_every_kind_of_frame(tmp_path):
    profile = record(tmp_path, "-F", 4999, "--", WORKLOADS / "arm64_frames")
    assert_exact(profile.path)
    assert_annotated(profile.path)


@pytest.mark.parametrize("method", ["dwarf,5120", "fp"])
def test_perf_data(method):
    program, path = shutil.copy(WORKLOADS / "arm64_frames", DISK), DISK / f"{method.split(',')[0]}.perf.data"
    run(
        tool("perf"),
        "record",
        "-N",
        "-e",
        "cpu-clock:u",
        "-F",
        999,
        "--call-graph",
        method,
        "-o",
        "/run/perf.data",
        program,
    )
    shutil.copy("/run/perf.data", path)
    if method == "fp":
        assert Recording(path).share("main;with_table;leaf") > 0.02
    else:
        assert_exact(path)


@pytest.mark.parametrize(
    "command",
    ["xz -1 <$(command -v bash) >/dev/null", "for i in {1..20}; do ls -l /usr/lib | sort >/dev/null; done"],
    ids=["xz", "brief programs"],
)
def test_debians_programs_are_whole(tmp_path, command):
    profile = record(tmp_path, "--no-lines", "-F", 1999, "--", "bash", "-c", command)
    assert profile.samples["whole_share"] > 0.99, profile
    profile.always(r"(_start|__libc_start_main);.*el0t_64_sync_\[k\];", within="sys_read|sys_openat")


def test_python_native_and_kernel_frames_keep_their_places(tmp_path):
    profile = scene(tmp_path, SYSTEM, "mixed")
    profile.always(ROOT + r"mixed;through_c;repeat;.*libffi.*;qsort.*;compare;spin", within=";spin")
    profile.always(ROOT + r"mixed;.*getrandom;.*sys_getrandom_\[k\]", within="mixed;.*sys_getrandom")


def test_a_blocked_thread_has_each_kernel_frame_once(tmp_path):
    profile = record(tmp_path, "--no-lines", "--mode", "off-cpu", "--", "sleep", 0.2)
    assert profile.share(r"do_nanosleep_\[k\];schedule_\[k\](;__schedule_\[k\])?$") > 0.5, profile


def test_goroutines(tmp_path):
    profile = record(tmp_path, "--no-lines", "--", WORKLOADS / "goroutines")
    assert profile.share(GOROUTINE + r".*main\.worker;main\.crunch", within=r"main\.crunch") > 0.95
    assert profile.samples["whole_share"] > 0.9


def test_go_switches_stacks(tmp_path):
    assert_switches_are_followed(record(tmp_path, "-F", 1999, "--", WORKLOADS / "stack_switches"))
