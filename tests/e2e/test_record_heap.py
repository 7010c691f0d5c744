"""Heap profiles of programs whose allocations are known."""

import json
import re
import signal
import subprocess
import time

import pytest
from harness import SOURCE, flamewright, needs, needs_root, run, stacks_of, tool
from recording import (
    WORKLOAD_SOURCES,
    WORKLOADS,
    Recording,
    finish,
    record,
    record_running,
    recorder,
    running,
    wait_until,
    waiting,
)

HEAP, SESSIONS, MIB = WORKLOADS / "heap", WORKLOADS / "sessions", 1 << 20
LIBRARIES = {"glibc": "", "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4"}
EXACT = ["--heap-interval", 1]


def heap(directory, *arguments, **options):
    return record(directory, "--mode", "heap", *arguments, **options)


def under(path, metric, function=""):
    return sum(
        weight for stack, weight in stacks_of(path, "--metric", metric).items() if re.search(function, stack)
    )


def top_function(path, *flags):
    return json.loads(flamewright("top", path, "--json", *flags).stdout)["functions"][0]["name"]


@pytest.fixture(params=LIBRARIES)
def allocator(request):
    """The words that start a program with it."""
    library = LIBRARIES[request.param]
    needs(not library or library in run(tool("ldconfig"), "-p").stdout, library)
    return [tool("env"), f"LD_PRELOAD={library}"]


def check_busy(path, count, within=0.05):
    leaked, cached, spike = count // 100 * 1100, 4 * MIB, 64 * MIB
    assert under(path, "alloc_space") == pytest.approx(count * 520 + leaked + cached + spike, rel=within)
    assert under(path, "alloc_objects", "churns") == pytest.approx(count, rel=3 * within)
    assert under(path, "inuse_space", "main;busy;leaks$") == pytest.approx(leaked, rel=within)
    assert under(path, "inuse_space") == pytest.approx(leaked + cached, rel=within)
    assert under(path, "peak_space") == pytest.approx(0.75 * leaked + cached + spike, rel=within)
    assert under(path, "peak_space", "spikes") == pytest.approx(spike, rel=within)
    assert under(path, "inuse_space", "spikes") == 0


def test_sampled_figures_and_the_leak_on_top(tmp_path, allocator):
    # The leak's place shares its windows with the churn's in one run of 512, and is then known less well.
    for attempts_left in (1, 0):
        profile = heap(tmp_path, "--", *allocator, HEAP)
        try:
            check_busy(profile.path, 3_000_000)
            break
        except AssertionError:
            assert attempts_left, profile
    assert top_function(profile.path) == "leaks" and profile.samples["whole_share"] > 0.99
    assert profile.samples["lost"] == 0 and profile.samples["kept"] < 10_000
    assert "Allocations were sampled" in profile.notes and "allocations of" not in profile.notes


def test_exact_counts_lose_nothing_however_fast(tmp_path):
    profile = heap(tmp_path, *EXACT, "--buffer", 4, "--", HEAP, "busy", 320_000)
    assert profile.samples["lost"] == 0 and "sampled" not in profile.notes
    assert under(profile.path, "alloc_objects", "churns") == 320_000
    assert under(profile.path, "alloc_space", "churns") == 320_000 * 520
    assert under(profile.path, "inuse_space", "leaks") == 3200 * 1100
    assert under(profile.path, "peak_space", "spikes") == 64 * MIB


def test_it_agrees_with_heaptrack(tmp_path):
    run(tool("heaptrack"), "-o", tmp_path / "theirs", HEAP, "busy", 1_000_000)
    printed = run(tool("heaptrack_print"), *tmp_path.glob("theirs.*")).stdout
    path = heap(tmp_path, "--heap-interval", 65536, "--", HEAP, "busy", 1_000_000).path
    for metric, words in {
        "peak_space": "peak heap memory consumption",
        "inuse_space": "total memory leaked",
    }.items():
        assert under(path, metric) == pytest.approx(
            1e6 * float(re.search(words + r": ([\d.]+)M", printed)[1]), rel=0.05
        )
    calls = int(re.search(r"^calls to allocation functions: (\d+)", printed, re.M)[1])
    assert under(path, "alloc_objects") == pytest.approx(calls, rel=0.1)


def check_family(path):
    live = {"keeps_one_of_each": 30_400, "grows_and_keeps": 10_000, "fails_to_grow": 2000, "hands_over": 0}
    live |= {"keeps_six_of_eight_mapped": 6 * MIB, "remaps_to_three": 3 * MIB, "only_reserves": 0}
    assert {name: under(path, "inuse_space", f";{name}") for name in live} == live
    assert (
        under(path, "alloc_space", "grows_and_keeps") == 55_000
        and under(path, "alloc_space", "hands_over") == 40_000
    )


def test_each_function_of_the_family(tmp_path, allocator):
    check_family(heap(tmp_path, *EXACT, "--", *allocator, HEAP, "family").path)


def test_a_small_program_is_exact_by_default(tmp_path):
    check_family(heap(tmp_path, "--", HEAP, "family").path)


def test_attaching_sees_the_same_and_says_what_it_misses(tmp_path, allocator):
    with waiting(*allocator, HEAP, "family", 0, "wait") as workload:
        profile = record_running(tmp_path, workload, "--mode", "heap", *EXACT)
    check_family(profile.path)
    assert "Only allocations from now on are seen" in profile.notes


def test_a_static_program_gets_probes(tmp_path):
    profile = heap(tmp_path, "--heap-interval", 2048, "--", WORKLOADS / "heap-static", "busy", 200_000)
    assert "static" in profile.notes and profile.samples["whole_share"] > 0.99
    check_busy(profile.path, 200_000, within=0.1)


def test_a_program_that_escapes_the_library_is_noted(tmp_path):
    profile = heap(tmp_path, "--", "sh", "-c", f"{WORKLOADS}/heap-static cache; {HEAP} cache; true")
    assert "allocations of 1 program are missing" in profile.notes
    assert profile.weight("fills_a_cache") == pytest.approx(4 * MIB, rel=0.05)


def test_forks_and_exec(tmp_path):
    path = heap(tmp_path, "--", HEAP, "forks").path
    assert under(path, "inuse_space", "leaks_in_child") == 15 * MIB
    assert under(path, "alloc_space", "kept_by_parent") == 2 * MIB
    assert under(path, "inuse_space", "kept_by_parent|lost_at_exec") == 0
    assert under(path, "inuse_space", "fills_a_cache") == pytest.approx(4 * MIB, rel=0.05)
    assert under(path, "peak_space") == pytest.approx(9 * MIB, rel=0.02), "the children lived one at a time"


def test_brief_threads_are_not_biased(tmp_path):
    path = heap(tmp_path, "--heap-interval", 16384, "--", HEAP, "threads", 4000).path
    assert under(path, "alloc_space", "allocates_once") == pytest.approx(4000 * 8000, rel=0.07)


def test_new_and_delete_count_once(tmp_path, allocator):
    path = heap(tmp_path, *EXACT, "--", *allocator, SESSIONS, 5000).path
    assert under(path, "alloc_objects", "audits") == 500 and top_function(path) == "audits"
    assert under(path, "inuse_space", "serves") == 500 * 1000
    assert under(path, "alloc_objects", "make_unique") == 5000


def test_rust(tmp_path):
    run(tool("rustc"), "-O", "-g", "-o", tmp_path / "leak", WORKLOAD_SOURCES / "leak.rs")
    path = heap(tmp_path, "--heap-interval", 32768, "--", tmp_path / "leak").path
    assert under(path, "inuse_space", "leak::main;leak::leaks") == pytest.approx(20e6, rel=0.1)
    assert not under(path, "alloc_space", "__rust_alloc|__rdl_alloc")


def test_a_leak_in_a_busy_python_script_and_a_late_cpp_library(tmp_path):
    (tmp_path / "plugin.cpp").write_text('extern "C" int* made() { return new int[1 << 20]; }')
    run(tool("c++"), "-shared", "-fPIC", "-o", tmp_path / "plugin.so", tmp_path / "plugin.cpp")
    script = "import ctypes, time\nkept = []\ndef remembers(): kept.append(bytes(4000))\ntime.sleep(0.3)\n"
    script += "for _ in range(8000): remembers(); bytes(9000)\nctypes.CDLL('./plugin.so').made()"
    path = heap(tmp_path, "--", "/usr/bin/python3", "-c", script, cwd=tmp_path).path
    assert top_function(path, "--metric", "peak_space") == "remembers"
    assert under(path, "inuse_space", ";made") == 4 * MIB


PLANTED_LEAK = """
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
void* volatile last;
__attribute__((noinline)) void forgets_reply(void) { last = malloc(400); }
ssize_t write(int file, const void* bytes, size_t size) {
  forgets_reply();
  return syscall(SYS_write, file, bytes, size);
}
"""


def test_a_leak_planted_in_a_busy_redis_is_the_top_row(tmp_path):
    address, path, leak = tmp_path / "socket", tmp_path / "redis.pprof", tmp_path / "leak.so"
    run(tool("cc"), "-O1", "-shared", "-fPIC", "-xc", "-", "-o", leak, input=PLANTED_LEAK)
    server = [tool("env"), f"LD_PRELOAD={leak}", tool("redis-server"), "--port", 0, "--unixsocket", address]
    options = {"cwd": tmp_path, "stdout": subprocess.DEVNULL}
    with recorder(path, "--mode", "heap", "--", *server, "--save", "", **options) as process:
        wait_until(address.exists)
        run(tool("redis-benchmark"), "-s", address, "-q", "-n", 30_000, "-t", "set,get", "-d", 5000)
        finish(process, signal.SIGTERM)
    assert top_function(path) == "forgets_reply" and Recording(path).samples["whole_share"] > 0.99
    assert under(path, "alloc_space") > 5 * under(path, "inuse_space", "forgets_reply")
    assert under(path, "inuse_space", "forgets_reply") == pytest.approx(60_000 * 400, rel=0.4)


def test_merging_does_not_add_gauges(tmp_path):
    for name, count in (("large", 600_000), ("small", 100_000)):
        heap(tmp_path, "--", HEAP, "busy", count).path.rename(tmp_path / f"{name}.pprof")
    large, small, both = (tmp_path / f"{name}.pprof" for name in ("large", "small", "both"))
    flamewright("convert", large, small, "-o", both)
    assert under(both, "inuse_space") == under(small, "inuse_space")
    assert under(both, "peak_space") == under(large, "peak_space")
    assert under(both, "alloc_space") == under(small, "alloc_space") + under(large, "alloc_space")


def test_an_agents_slices_keep_what_is_live(stage):
    script = "import sys, time\nsys.stdin.read(1)\n"
    script += "def keeps(): return bytes(50 << 20)\nkept = keeps()\ntime.sleep(99)"
    with running("/usr/bin/python3", "-c", script) as target:
        time.sleep(0.3)
        agent = stage.agent("--mode", "heap", target=["-p", target.pid])
        target.stdin.close()
        seen = len(list(stage.store.glob("*.pprof")))
        agent.wait_for(lambda: len(list(stage.store.glob("*.pprof"))) >= seen + 4)
        agent.stop()
    for metric in ("inuse_space", "peak_space", "alloc_space"):
        assert under(stage.store, metric) == pytest.approx(50 * MIB, rel=0.05), metric


def test_advice_names_the_leak_and_the_churn_but_not_the_cache(tmp_path):
    path = heap(tmp_path, "--", HEAP, "busy", 20_000_000).path
    findings = json.loads(flamewright("advise", path, "--json").stdout)["findings"]
    evidence = {one["rule"]: [item["name"] for item in one["evidence"]] for one in findings}
    assert evidence["heap-growth"] == ["leaks"] and evidence["heap-churn"][0] == "churns"


def test_the_gate_judges_bytes(tmp_path):
    needs_root()

    def compare(requests, *flags, exits):
        sides = ["--base", f"{SESSIONS} 200000", "--head", f"{SESSIONS} {requests}", "--fail-above", 3]
        return json.loads(
            flamewright("compare", "--mode", "heap", "--json", *sides, *flags, exits=exits).stdout
        )

    more = compare(220_000, "--keep", tmp_path, exits=1)
    assert more["whole"]["points"]["value"] == pytest.approx(9.5, abs=2) and more["elapsed"] is None
    assert compare(200_000, exits=0)["gate"]["outcome"] == "passed"
    leaks = [
        "diff",
        tmp_path / "base",
        tmp_path / "head",
        "--metric",
        "inuse_space",
        "--json",
        "--fail-above",
        3,
    ]
    assert json.loads(flamewright(*leaks, exits=1).stdout)["causes"][0]["name"] == "audits"


def test_a_command_outlives_a_killed_recorder(tmp_path):
    with recorder(
        tmp_path / "none.pprof", "--mode", "heap", *EXACT, "--", HEAP, "busy", 100_000, "wait"
    ) as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        process.stdin.close()
        assert process.stdout.readline().startswith("took")


def test_a_stored_heap_profile_keeps_its_gauges(tmp_path):
    stored = SOURCE / "tests/samples/heap-1.1.pprof"
    flamewright("convert", stored, stored, "-o", tmp_path / "twice.pprof")
    for metric, total in {"inuse_space": 15 * MIB, "alloc_space": 30 * MIB}.items():
        assert under(tmp_path / "twice.pprof", metric, "leaks_in_child") == total
    assert under(tmp_path / "twice.pprof", "peak_space", "lost_at_exec") == 7 * MIB
