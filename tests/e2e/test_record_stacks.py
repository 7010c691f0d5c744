"""Stacks of programs whose answer is known, built without frame pointers."""

import os
import re
import shutil

import pytest
from harness import SANITIZED, flamewright, run, stacks_of, tool
from recording import WORKLOAD_SOURCES, WORKLOADS, record, record_running, waiting
from stripping import build_id_of, strip

FROM_START = r"^[^;]+;_start;.*main;"


@pytest.mark.parametrize("build", ["ratio", "ratio-fixed", "ratio-static", "ratio-lld"])
def test_three_to_one_is_measured_as_three_to_one(tmp_path, build):
    profile = record(tmp_path, "-F", 1999, "--", WORKLOADS / build)
    assert profile.share("three_parts", within="three_parts|one_part") == pytest.approx(0.75, abs=0.05)
    profile.always(FROM_START, within="three_parts|one_part")
    assert profile.samples["lost"] == 0


def test_one_stack_goes_from_the_start_of_the_thread_into_the_kernel(tmp_path):
    profile = record(
        tmp_path, "-F", 1999, "--", tool("dd"), "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000"
    )
    profile.always(r"__libc_start_main.*read;.*do_syscall_64_\[k\];.*vfs_read_\[k\]", within="read_zero")


def test_threads_from_before_and_after_attaching(tmp_path):
    with waiting(WORKLOADS / "threads") as workload:
        profile = record_running(tmp_path, workload)
    assert profile.share("^late;", within="^(early|late);") == pytest.approx(0.5, abs=0.1)
    profile.always(r"^early;[^\[].*early_work", within="early_work")
    assert profile.share(r"^late;[^\[].*late_work", within="late_work") > 0.9


def test_hundreds_of_short_lived_children_with_and_without_exec(tmp_path):
    profile = record(tmp_path, "-F", 1999, "--", WORKLOADS / "children", 200)
    profile.always(FROM_START, within="forked_work|execed_work")
    assert profile.share("forked_work", within="forked_work|execed_work") == pytest.approx(0.5, abs=0.1)
    assert len({thread["pid"] for thread in profile.info["threads"]}) >= 190
    assert profile.samples["whole_share"] > 0.98


def test_another_library_at_the_address_of_one_that_was_unloaded(tmp_path):
    libraries = [WORKLOADS / "libfirst.so", WORKLOADS / "libsecond.so"]
    profile = record(tmp_path, "--", WORKLOADS / "plugins", *libraries)
    assert len(set(profile.done.stdout.split()[1:])) == 1, "the libraries did not share an address"
    for name in ("first", "second"):
        profile.always(f"main;use_{name};.*run_plugin;{name}_plugin_work", within=f"{name}_plugin_work")


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_a_binary_that_is_gone_from_its_path(tmp_path, fate):
    program = shutil.copy(WORKLOADS / "ratio", tmp_path / "program")
    with waiting(program) as workload:
        os.unlink(program)
        if fate == "replaced":
            shutil.copy(WORKLOADS / "signals", program)
        profile = record_running(tmp_path, workload)
    assert profile.share(FROM_START + "(three_parts|one_part)") > 0.9


@pytest.mark.parametrize("attached", [False, True])
def test_text_that_was_moved_to_anonymous_memory(tmp_path, attached):
    if attached:
        with waiting(WORKLOADS / "moved_text") as workload:
            profile = record_running(tmp_path, workload)
    else:
        profile = record(tmp_path, "--", WORKLOADS / "moved_text")
    assert profile.share(FROM_START + "moved_work") > 0.9


def test_the_vdso_and_plt_stubs(tmp_path):
    profile = record(tmp_path, "-F", 1999, "--", WORKLOADS / "clocks")
    in_vdso = stacks_of(profile.path, "--module", "vdso")
    assert any("read_clocks" in stack for stack in in_vdso)
    assert all(re.search(FROM_START, stack) for stack in in_vdso)
    profile.always(FROM_START + "(call_stubs|read_clocks)", within="(a64l|clock_gettime)@plt")
    assert profile.samples["whole_share"] > 0.99


def test_signal_handlers_on_the_same_and_on_an_alternate_stack(tmp_path):
    profile = record(tmp_path, "--", WORKLOADS / "signals")
    for handler in ("plain_handler", "alternate_handler"):
        profile.always(FROM_START + f"interrupted;.*{handler}", within=handler)


def test_recursion_500_deep_is_whole(tmp_path):
    profile = record(tmp_path, "--", WORKLOADS / "recursion", 500, 100)
    profile.always(FROM_START + "large_frame;(descend;){500}bottom", within="bottom")


def test_a_large_frame_of_untouched_memory_is_crossed(tmp_path):
    profile = record(tmp_path, "--", WORKLOADS / "recursion", 1, 100, 200_000)
    profile.always(FROM_START + "large_frame;descend;bottom", within="bottom")


def test_an_untouched_frame_past_the_limit_is_truncated_until_that_is_raised(tmp_path):
    command = ["--", WORKLOADS / "recursion", 1, 100, 1 << 20]
    record(tmp_path, *command).always(r"^recursion;\[truncated\];large_frame;descend;bottom", within="bottom")
    record(tmp_path, "--max-stack", 2048, *command).always(
        FROM_START + "large_frame;descend;bottom", within="bottom"
    )


def test_stacks_on_fibers_are_whole(tmp_path):
    profile = record(tmp_path, "--", WORKLOADS / "fibers")
    for start in ("__start_?context;on_ucontext", r"[^\[].*fiber_entry.*;on_boost", "on_bare_stack"):
        assert profile.share(f"^fibers;{start};fiber_work", within="fiber_work") == pytest.approx(
            1 / 3, abs=0.1
        )
    assert profile.share("incomplete|truncated", within="fiber_work") == 0


@pytest.mark.parametrize("limit, kept", [(("--max-depth", 100), "{90,99}"), (("--max-stack", 8), "{50,200}")])
def test_past_a_limit_the_root_says_truncated(tmp_path, limit, kept):
    profile = record(tmp_path, *limit, "--", WORKLOADS / "recursion", 500, 100)
    profile.always(rf"^recursion;\[truncated\];(descend;){kept}bottom", within="bottom")
    assert profile.samples["truncated"] > 0.8 * profile.samples["kept"]
    assert f"{profile.samples['truncated']} truncated" in profile.done.stderr


def test_frame_pointers_alone(tmp_path):
    profile = record(tmp_path, "--unwind", "fp", "--", WORKLOADS / "ratio-fp")
    assert profile.share("main;(three_parts|one_part)") > 0.5


def test_inlined_calls_are_frames_with_file_and_line(tmp_path):
    profile = record(tmp_path, "--", WORKLOADS / "inlined")
    calls = (
        r"main;shapes::Grid<double>::fill[^;]*;(shapes::)?middle[^;]*_\[i\];(shapes::)?innermost[^;]*_\[i\]"
    )
    assert profile.share(calls) > 0.8
    source = (WORKLOAD_SOURCES / "inlined.cpp").read_text().splitlines()
    listing = flamewright("top", profile.path, "--by", "line", "--sort", "total").stdout
    for caller, callee in (("fill", "middle"), ("middle", "innermost")):
        line = next(number for number, text in enumerate(source, 1) if f"the call of {callee}" in text)
        assert any(caller in row and f"inlined.cpp:{line}" in row for row in listing.splitlines()), listing


def stripped_ratio(directory):
    return strip("ratio", directory / "stripped", directory / "stripped.debug")


def test_missing_symbols_are_explained_by_module(tmp_path):
    program, debug = stripped_ratio(tmp_path)
    debug.unlink()
    profile = record(tmp_path, "--", program)
    assert profile.share(r"__libc_start_main.*\[stripped\]") > 0.9
    assert re.search("stripped.*debug", profile.notes) and re.search("stripped.*debug", profile.done.stderr)


def test_names_from_a_debuglink(tmp_path):
    program, debug = stripped_ratio(tmp_path)
    run(tool("objcopy"), f"--add-gnu-debuglink={debug}", program)
    assert record(tmp_path, "--", program).share("main;(three_parts|one_part)") > 0.9


def test_names_from_minidebuginfo(tmp_path):
    program, debug = stripped_ratio(tmp_path)
    run(tool("objcopy"), "--strip-debug", debug)
    run(tool("xz"), debug)
    run(tool("objcopy"), f"--add-section=.gnu_debugdata={debug}.xz", program)
    assert record(tmp_path, "--", program).share("main;(three_parts|one_part)") > 0.9


def test_names_from_a_debug_file_found_by_build_id(tmp_path):
    program, debug = stripped_ratio(tmp_path)
    build_id = build_id_of(program)
    directory = tmp_path / "lib" / "debug" / ".build-id" / build_id[:2]
    directory.mkdir(parents=True)
    debug.rename(directory / f"{build_id[2:]}.debug")
    # Only inside a mount namespace of its own does the recorder see this directory as the system's.
    script = f'mount --bind {tmp_path}/lib/debug /usr/lib/debug && exec "$@"'
    profile = record(tmp_path, "--", program, launcher=[tool("unshare"), "--mount", "sh", "-c", script, "sh"])
    assert profile.share("main;(three_parts|one_part)") > 0.9


def test_names_from_debuginfod(tmp_path):
    program, debug = stripped_ratio(tmp_path)
    directory = tmp_path / "served" / "buildid" / build_id_of(program)
    directory.mkdir(parents=True)
    debug.rename(directory / "debuginfo")
    settings = {"DEBUGINFOD_URLS": f"file://{tmp_path}/served", "DEBUGINFOD_CACHE_PATH": f"{tmp_path}/cache"}
    profile = record(tmp_path, "--", program, env={**os.environ, **settings})
    assert profile.share("main;(three_parts|one_part)") > 0.9


@pytest.mark.skipif(SANITIZED, reason="sanitizers need unlimited address space")
def test_dwarf_that_does_not_fit_in_memory_costs_only_its_lines(tmp_path):
    """libdw takes over 100 bytes for each row of a line table, and aborts when it can't have them."""
    source, program = tmp_path / "lines.c", tmp_path / "program"
    rows = r'__asm__(".rept 1000000\n.loc 1 1\nnop\n.loc 1 2\nnop\n.endr");'
    source.write_text(f'#include "{WORKLOAD_SOURCES}/ratio.c"\nvoid rows(void) {{ {rows} }}\n')
    run(tool("cc"), "-O2", "-g", source, "-o", program)
    # With one arena, address space follows the memory in use.
    environment = {**os.environ, "MALLOC_ARENA_MAX": "1"}
    launcher = [tool("prlimit"), f"--as={300 << 20}"]
    profile = record(tmp_path, "--", program, launcher=launcher, env=environment)
    assert profile.share("main;(three_parts|one_part)") > 0.9
    assert re.search("source lines are missing for [^ ]*program.*[Mm]emory ran out", profile.notes)
