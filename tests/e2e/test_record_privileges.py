"""Recording with less than root, and under sudo."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BIN, needs, needs_root, run, tool
from recording import WORKLOADS, record, record_running, waiting

NOBODY = 65534
SUDO = {**os.environ, "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
WORK = "_start;.*main;(three_parts|one_part)"


def as_nobody(*capabilities):
    granted = ",".join(f"+{name}" for name in capabilities)
    flags = [f"--inh-caps={granted}", f"--ambient-caps={granted}"] if capabilities else []
    return [tool("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *flags]


def needs_plain_perf_events():
    needs(
        int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2, "perf_event_paranoid of 2 or less"
    )


@pytest.fixture(scope="module")
def home():
    """A place of nobody's with the programs in it, since the build directory may be closed to that user."""
    needs_root()
    with tempfile.TemporaryDirectory() as directory:
        os.chown(directory, NOBODY, NOBODY)
        for program in (
            BIN / "flamewright-record",
            BIN / "flamewright-doctor",
            WORKLOADS / "ratio",
            WORKLOADS / "waits",
        ):
            shutil.copy(program, directory)
        yield Path(directory)


def test_two_capabilities_suffice_for_ones_own_process(home):
    with waiting(*as_nobody(), home / "waits") as workload:
        profile = record_running(
            home,
            workload,
            "--mode",
            "wall",
            launcher=as_nobody("bpf", "perfmon"),
            program=home / "flamewright-record",
        )
    profile.always(r"_start;.*main;naps;", within=r"hrtimer_nanosleep_\[k\]")
    assert "plain perf events" not in profile.notes


def test_another_users_process_is_refused(home):
    needs_plain_perf_events()
    with waiting(home / "ratio") as roots:
        done = run(*as_nobody(), home / "flamewright-record", "-d", 1, "-p", roots.pid, exits=2, cwd=home)
    assert "belongs to another user" in done.stderr and "sudo" in done.stderr


def test_without_capabilities_plain_perf_events_give_what_they_can(home):
    needs_plain_perf_events()
    profile = record(home, "--", home / "ratio", launcher=as_nobody(), program=home / "flamewright-record")
    assert profile.share(WORK) > 0.9
    for said in (profile.notes, profile.done.stderr):
        assert "lacks CAP_BPF and CAP_PERFMON" in said and f"setcap cap_bpf,cap_perfmon+ep {home}" in said


def test_plain_perf_events_as_root_have_the_kernel_too(tmp_path):
    profile = record(tmp_path, "--no-bpf", "-F", 999, "--", WORKLOADS / "children", 50)
    profile.always("_start;.*main;", within="forked_work|execed_work")
    assert profile.weight(r"do_syscall_64_\[k\]")
    for said in (profile.notes, profile.done.stderr):
        assert said.lower().count("plain perf events are used") == 1


def test_what_takes_bpf_says_which_capability_is_lacking(home):
    command = [home / "flamewright-record", "--mode", "off-cpu", "--", "true"]
    assert (
        "takes BPF, but this process lacks CAP_BPF\n"
        in run(*as_nobody("perfmon"), *command, exits=2, cwd=home).stderr
    )


def test_doctor_prints_the_fix(home):
    report = run(*as_nobody(), home / "flamewright-doctor", exits=None).stdout
    assert f"sudo setcap cap_bpf,cap_perfmon+ep {home}/flamewright-record" in report


def test_under_sudo_the_command_and_the_output_are_the_users(home):
    (home / "recorded.pprof").unlink(missing_ok=True)
    profile = record(home, "--", "sh", "-c", f"id -u; id -G; {home}/ratio", env=SUDO)
    assert profile.done.stdout.split()[:2] == [str(NOBODY)] * 2
    assert (profile.path.stat().st_uid, profile.path.stat().st_gid) == (NOBODY, NOBODY)
    assert profile.share(WORK) > 0.8


def test_under_sudo_nothing_is_written_where_the_user_could_not(home, tmp_path):
    precious = tmp_path / "precious.pprof"
    precious.write_text("root's")
    (home / "link.pprof").symlink_to(precious)
    for output in (precious, home / "link.pprof"):
        done = run(home / "flamewright-record", "-o", output, "--", "true", env=SUDO, exits=None)
        assert precious.read_text() == "root's" and done.returncode == 2


def test_stay_root(tmp_path):
    profile = record(tmp_path, "--stay-root", "--", "id", "-u", env=SUDO)
    assert profile.done.stdout == "0\n" and profile.path.stat().st_uid == 0
