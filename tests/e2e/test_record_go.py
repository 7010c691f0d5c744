"""Go programs, with Debian's Go and the newest, across every switch of stack that the runtime makes."""

import os
import signal
from pathlib import Path

import pytest
from harness import BUILD, run, tool
from recording import WORKLOAD_SOURCES, Recording, finish, record, recorder, waiting
from runtimes import from_conda

GOROUTINE = r"^[^;]+;runtime\.goexit;"
MAIN = GOROUTINE + r"runtime\.main;main\.main;main\.repeat;"
TO_C = r"runtime\.cgocall;runtime\.asmcgocall;"
# C functions have no names in a stripped program.
BACK_TO_GO = r"([^;]+;){2}crosscall2;runtime\.cgocallback;(runtime\.cgocallbackg1?;)+[^;]+;main\.calledBack;"
# lld leaves pointers for the loader to fill in. The newest Go compiles its runtime anew for each build mode,
# so it gets only one.
STRIPPED_PIE = ["-buildmode=pie", "-ldflags=-s -w -extldflags=-fuse-ld=lld"]
BUILDS = [("debian", []), ("debian", STRIPPED_PIE), ("newest", STRIPPED_PIE)]
BUILD_NAMES = ["debian", "debian-stripped-pie", "newest-stripped-pie"]


@pytest.fixture(scope="module", params=["debian", "newest"])
def go(request):
    return tool("go") if request.param == "debian" else from_conda("go-nocgo", "go")


def build(go, program, source, *flags):
    settings = {
        "GOCACHE": str(BUILD / "go-cache"),
        "GOPROXY": "off",
        "GO111MODULE": "off",
        "CGO_ENABLED": "1",
        "CC": "cc",
    }
    directory, target = (source, ".") if source.is_dir() else (source.parent, source)
    run(
        go, "build", *flags, "-o", program, target, cwd=directory, env={**os.environ, **settings}, timeout=600
    )
    return program


def assert_switches_are_followed(profile):
    assert profile.samples["whole_share"] > 0.98
    call_back = rf"main\._Cfunc_call_back;{TO_C}{BACK_TO_GO}"
    nested = rf"{MAIN}main\.callThroughC;({call_back}){{2}}"
    from_thread = rf"^[^;]+;[^;]*(clone3?|thread_start);start_thread;[^;]+;{BACK_TO_GO}"
    for within, wanted in {
        r"main\.callC;": rf"{MAIN}main\.callC;main\._Cfunc_spin_in_c;{TO_C}",
        r"main\.crunch": rf"({nested}|{from_thread})main\.crunch",
        r"calledBack;main\._Cfunc_spin_in_c;": rf"({nested}|{from_thread})main\._Cfunc_spin_in_c;{TO_C}",
        r"time\.now;": rf"{MAIN}main\.readClock;time\.Now",
        r"runtime\.copystack": rf"{GOROUTINE}main\.growStack\.func1;(main\.descend;)+runtime\.morestack;",
        r"TheWorldWithSema": rf"{GOROUTINE}.*(ReadMemStats|gcStart|gcMarkDone);.*systemstack;",
        r"(?i:sigtramp)": r"^[^;]+;runtime\.(goexit|mcall|mstart|morestack);",
    }.items():
        assert profile.share(wanted, within) > 0.9, f"{within} in\n{profile}"
    for caller in (r"main\.callC;", nested, from_thread):
        assert profile.weight(caller) > 40e6, f"{caller} in\n{profile}"


@pytest.mark.parametrize("go, flags", BUILDS, indirect=["go"], ids=BUILD_NAMES)
def test_every_switch_of_stack_is_followed(tmp_path, go, flags):
    program = build(go, tmp_path / "program", WORKLOAD_SOURCES / "stack_switches", *flags)
    assert_switches_are_followed(record(tmp_path, "-F", 1999, "--", program))


@pytest.mark.parametrize("go, flags", BUILDS[::2], indirect=["go"], ids=BUILD_NAMES[::2])
def test_a_goroutine_that_is_blocked_in_c(tmp_path, go, flags):
    program, path = (
        build(go, tmp_path / "program", WORKLOAD_SOURCES / "stack_switches", *flags),
        tmp_path / "off.pprof",
    )
    with waiting(program, "wait") as workload, recorder(
        path, "--mode", "off-cpu", "-p", workload.pid
    ) as process:
        finish(process, signal.SIGINT)
    Recording(path).always(rf"{GOROUTINE}.*main\.main;main\._Cfunc_wait_in_c;{TO_C}", within="vfs_read")


@pytest.mark.parametrize("go, flags", BUILDS, indirect=["go"], ids=BUILD_NAMES)
def test_a_goroutine_without_cgo(tmp_path, go, flags):
    profile = record(
        tmp_path, "--", build(go, tmp_path / "program", WORKLOAD_SOURCES / "goroutines.go", *flags)
    )
    assert profile.share(GOROUTINE + r".*main\.worker;main\.crunch", within=r"main\.crunch") > 0.95
    assert profile.samples["whole_share"] > 0.9


def test_gofmt_is_whole_while_it_collects_garbage(tmp_path, go):
    root = Path(run(go, "env", "GOROOT").stdout.strip())
    profile = record(tmp_path, "-F", 1999, "--", Path(go).with_name("gofmt"), "-l", root / "src/net/http")
    in_worker = GOROUTINE + r".*runtime\.gc(BgMarkWorker|AssistAlloc);runtime\.systemstack;"
    assert profile.share(in_worker, within=r"runtime\.gcDrain") > 0.9
    assert profile.samples["whole_share"] > 0.98
