"""Recordings made by the real perf, of programs whose stacks are known."""

import functools
import http.server
import os
import re
import shutil
import threading

import pytest
from harness import BIN, BUILD, SOURCE, flamewright, needs_root, parse_folded, run, stacks_of, tool

PROGRAMS = SOURCE / "tests/analyzer/resolve/programs"
DWARF = ["--call-graph", "dwarf"]
IN_COMPUTE = r";work(;descend){3};compute(;|$)"


@pytest.fixture(autouse=True)
def own_caches(tmp_path, monkeypatch):
    needs_root()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("DEBUGINFOD_URLS", "PERF_BUILDID_DIR"):
        monkeypatch.delenv(name, raising=False)


def build(directory, *flags):
    program = directory / "busy"
    program.unlink(missing_ok=True)
    flags = ["-O2", "-g", "-fno-optimize-sibling-calls", "-pthread", "-Wl,--build-id", *flags]
    run(tool("cc"), *flags, PROGRAMS / "busy.c", "-o", program)
    return program


def record(program, *flags, events="cpu-clock", arguments=(), cache=False):
    data = program.parent / "perf.data"
    command = [tool("perf"), "record", "-q", "-m", "16M", "-F", "997", "-e", events, "--no-bpf-event", *flags]
    if not cache:
        command.append("--no-buildid-cache")
    run(*command, "-o", data, "--", program, *arguments)
    return data


def share(stacks, pattern, among=""):
    chosen = {stack: weight for stack, weight in stacks.items() if re.search(among, stack)}
    assert chosen, f"no stack matches {among}: {stacks}"
    return sum(weight for stack, weight in chosen.items() if re.search(pattern, stack)) / sum(chosen.values())


def through_perf_script(data):
    text = data.with_suffix(".txt")
    text.write_text(run(tool("perf"), "script", "--no-inline", "-i", data).stdout)
    return text


def test_frame_pointers_give_what_perf_script_gives(tmp_path):
    data = record(build(tmp_path, "-fno-omit-frame-pointer"), "-g")
    text = through_perf_script(data)
    assert sum(stacks_of(data).values()) == sum(stacks_of(text).values())
    # perf picks other aliases in the C library and the kernel, so only the program's own frames are compared.
    own = ["--focus", "^compute$", "--user-only", "--hide", "^(_|start_thread|clone|\\[)"]
    assert stacks_of(data, *own) == stacks_of(text, *own)
    assert share(stacks_of(data), IN_COMPUTE, among="compute") > 0.95
    assert float(re.search(r"([\d.]+)% complete", flamewright("info", data).stdout)[1]) > 90
    assert share(stacks_of(data), r"getppid;entry_SYSCALL_64\w*_\[k\];do_syscall_64_\[k\]") > 0


@pytest.mark.parametrize("flags", [[], ["-z"], ["--buildid-mmap"]], ids=["plain", "compressed", "build ids"])
def test_copied_stacks_are_unwound_to_the_start_of_each_thread(tmp_path, flags):
    data = record(build(tmp_path), *DWARF, *flags)
    stacks = stacks_of(data)
    assert share(stacks, r"^busy;(_start;.*;main|[^;]+;[^;]+)" + IN_COMPUTE, among="compute") == 1
    assert share(stacks, r";descend;ask_kernel;getppid;.*_\[k\]$", among="getppid;.*do_syscall_64") == 1
    assert 0.1 < share(stacks, ";main;", among="compute") < 0.9
    assert share(stacks, r"\[(incomplete|truncated)\]") < 0.05
    counted = run(tool("perf"), "script", "-F", "tid", "-G", "-i", data).stdout.split()
    assert sum(stacks_of(data, "--metric", "samples").values()) == len(counted)


def test_a_pipe_from_perf_needs_no_file(tmp_path):
    pipeline = (
        '"$1" record -q -m 16M -F 997 -e cpu-clock --call-graph dwarf -o - "$2" | "$3" convert - --to folded'
    )
    stacks = parse_folded(
        run("sh", "-c", pipeline, "sh", tool("perf"), build(tmp_path), BIN / "flamewright").stdout
    )
    assert share(stacks, IN_COMPUTE, among="compute") == 1
    assert share(stacks, "do_syscall_64") > 0


def test_several_events_have_the_totals_that_perf_reports(tmp_path):
    data = record(build(tmp_path), "-g", events="cpu-clock,page-faults")
    text = through_perf_script(data)
    for metric in ("cpu", "page-faults"):
        ours, theirs = (sum(stacks_of(path, "--metric", metric).values()) for path in (data, text))
        assert ours == theirs > 0
    report = flamewright("info", data).stdout
    assert os.uname().release in report and "997 Hz" in report and "busy" in report


def test_a_stack_deeper_than_the_copy_is_marked(tmp_path):
    data = record(build(tmp_path), "--call-graph", "dwarf,1024", arguments=[200, 500])
    assert share(stacks_of(data), r"^busy;\[truncated\];descend", among="compute") == 1
    assert "dwarf,65528" in flamewright("info", data).stderr


def test_a_rebuilt_program_is_found_in_the_cache_or_not_at_all(tmp_path):
    data = record(build(tmp_path), *DWARF, cache=True)
    build(tmp_path, "-O0", "-Dcompute=impostor")
    assert share(stacks_of(data), IN_COMPUTE, among="compute") == 1
    shutil.rmtree(tmp_path / ".debug")
    done = flamewright("convert", data, "--to", "folded")
    assert "[busy]" in done.stdout and not re.search("impostor|compute|descend", done.stdout)
    assert "not the one that was running" in done.stderr


def test_a_copy_of_the_program_is_used_with_a_warning(tmp_path):
    program = build(tmp_path)
    data = record(program, *DWARF, "--no-buildid")
    os.replace(shutil.copy2(program, tmp_path / "copy"), program)
    done = flamewright("convert", data, "--to", "folded")
    assert share(parse_folded(done.stdout), IN_COMPUTE, among="compute") == 1
    assert "has another inode" in done.stderr


def test_another_kernel_does_not_get_the_names_of_this_one(tmp_path):
    data = record(build(tmp_path), "-g", "--no-buildid")
    assert "do_syscall_64" in "".join(stacks_of(data))
    release = os.uname().release.encode()
    data.write_bytes(data.read_bytes().replace(release, b"x" * len(release)))
    done = flamewright("convert", data, "--to", "folded")
    assert "do_syscall_64" not in done.stdout and "[kernel.kallsyms]_[k]" in done.stdout
    assert "another kernel" in done.stderr


def test_a_recording_whose_perf_was_killed_is_read(tmp_path):
    data = record(build(tmp_path), *DWARF)
    content = data.read_bytes()
    data.write_bytes(content[:48] + bytes(8) + content[56 : len(content) * 3 // 4])
    done = flamewright("convert", data, "--to", "folded")
    assert re.search(";work;descend;descend;descend;compute ", done.stdout) and "cut off" in done.stderr


def test_debug_files_come_from_a_server_only_when_one_is_named(tmp_path, monkeypatch):
    program = build(tmp_path)
    build_id = re.search(r"Build ID: (\w+)", run(tool("readelf"), "-n", program).stdout)[1]
    served = tmp_path / "served/buildid" / build_id
    served.mkdir(parents=True)
    run(tool("objcopy"), "--only-keep-debug", program, served / "debuginfo")
    run(tool("strip"), program)
    data = record(program, *DWARF)
    assert "compute" not in "".join(stacks_of(data))

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        stacks = stacks_of(data)
        server.shutdown()
    assert share(stacks, IN_COMPUTE, among="compute") == 1


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["whole", "stripped"])
def test_go_needs_neither_symbols_nor_frames(tmp_path, flags):
    program = tmp_path / "busy"
    environment = {**os.environ, "GOPROXY": "off"}
    run(tool("go"), "build", *flags, "-o", program, PROGRAMS / "busy.go", env=environment, timeout=300)
    stacks = stacks_of(record(program, *DWARF))
    # Not in Go's signal handler: perf copies only the alternate stack there, so those stacks are incomplete.
    whole = r"^busy;runtime\.goexit;(main\.main\.\w+;)?main\.middle;main\.leaf"
    assert share(stacks, whole, among=r"main\.leaf$") == 1


def test_a_file_that_is_cut_short_while_it_is_read_is_an_error_and_no_crash(tmp_path):
    """The reader maps the file. gdb stops it once it has, and the file is cut meanwhile."""
    needs_root()
    flags = ["--no-buildid-cache", "-e", "cpu-clock", "-F", 9999, *DWARF]
    run(tool("perf"), "record", *flags, "-o", "perf.data", BUILD / "workloads/division", 300, cwd=tmp_path)
    steps = ["set environment LSAN_OPTIONS detect_leaks=0"]  # the leak check does not work under a debugger
    steps += ["handle SIGBUS nostop noprint", "break flamewright::MappedFile::release", "run"]
    steps += ["shell truncate -s 8192 perf.data", "delete", "continue"]
    commands = [word for step in steps for word in ("-ex", step)]
    done = run(
        tool("gdb"), "-batch", *commands, "--args", BIN / "flamewright", "top", "perf.data", cwd=tmp_path
    )
    assert "perf.data: was cut short while it was being read" in done.stderr
    assert "exited with code 02" in done.stdout
