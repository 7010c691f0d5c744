"""Time off the CPU, wall-clock time, other events, and the account of what was lost."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import flamewright, run
from recording import (
    RECORD,
    WORKLOADS,
    Recording,
    finish,
    go,
    record,
    record_running,
    recorder,
    wait_until,
    waiting,
)


def is_asleep(pid):
    tasks = f"/proc/{pid}/task"
    return all(") S " in open(f"{tasks}/{tid}/stat").read() for tid in os.listdir(tasks))


def test_off_cpu_weighs_the_time_blocked(tmp_path):
    with waiting(WORKLOADS / "waits") as workload:
        profile = record_running(tmp_path, workload, "--mode", "off-cpu")
    assert profile.info["metric"]["name"] == "off-cpu"
    assert 0.29e9 < profile.weight(";naps;") <= int(profile.done)
    profile.always(r"^waits;_start;.*main;naps;.*nanosleep_\[k\]", within=";naps;")
    assert profile.weight(";works;") < 0.1 * profile.weight(";naps;")


def test_a_thread_that_sleeps_from_before_the_start_until_after_the_end(tmp_path):
    with waiting(WORKLOADS / "waits") as workload:
        wait_until(lambda: is_asleep(workload.pid))
        profile = record(tmp_path, "--mode", "off-cpu", "-d", "300ms", "-p", workload.pid)
    for sleeper in ("sleeps_throughout;.*pause", "main;.*read"):
        assert 0.3e9 <= profile.weight(sleeper) <= profile.info["run"]["duration_ns"]
    assert profile.samples["whole_share"] == 1 and not profile.weight("__ia32_")


def test_more_sleeping_threads_than_the_buffer_holds(tmp_path):
    script = "import threading, time\n"
    script += "for n in range(600): threading.Thread(target=time.sleep, args=[1000], daemon=True).start()\n"
    with waiting("/usr/bin/python3", "-c", script + "print('ready', flush=True); input()") as workload:
        wait_until(lambda: is_asleep(workload.pid))
        profile = record(tmp_path, "--mode", "off-cpu", "--buffer", 1, "-d", "1ms", "-p", workload.pid)
    assert len(profile.info["threads"]) == 601 and profile.samples["lost"] == 0


def test_wall_holds_both_and_tells_them_apart(tmp_path):
    profile = record(tmp_path, "--mode", "wall", "--", WORKLOADS / "waits")
    napped = int(profile.done.stdout.split()[1])
    assert profile.weight(r"^waits;\[off-cpu\];.*;naps;") == pytest.approx(napped, rel=0.1)
    assert profile.weight(r"^waits;_start;.*;works") == pytest.approx(0.1e9, rel=0.3)
    assert 0.5 < profile.info["off_cpu_share"] < 1


def test_rapid_switching_is_thinned_but_a_rare_long_wait_is_exact(tmp_path):
    profile = record(tmp_path, "--mode", "wall", "-F", 99, "--", WORKLOADS / "pingpong", 10000)
    napped, blocks = map(int, profile.done.stdout.split()[1:])
    seconds = profile.info["run"]["duration_ns"] / 1e9
    assert blocks > 5000 and profile.samples["kept"] < 1000 + 800 * seconds
    assert profile.weight(";rare_nap;") == pytest.approx(napped, rel=0.1)
    assert "unbiased estimate" in profile.notes and profile.samples["lost"] == 0


def test_page_faults_are_counted(tmp_path):
    profile = record(tmp_path, "--event", "page-faults", "--", WORKLOADS / "events", 900)
    assert profile.info["metric"]["name"] == "page-faults"
    assert profile.weight("main;touch_pages") == pytest.approx(900, abs=5)


def test_the_weights_of_thinned_events_add_up(tmp_path):
    profile = record(tmp_path, "--event", "page-faults", "-F", 50, "--", WORKLOADS / "events", 20000)
    assert profile.weight("main;touch_pages") == pytest.approx(20000, rel=0.2)
    assert profile.samples["kept"] < 15000 and "unbiased estimate" in profile.notes


@pytest.mark.parametrize("probe", ["uprobe:{}:probed", "usdt:{}:workload:tick"])
def test_calls_are_counted_in_the_target_alone(tmp_path, probe):
    program, path = WORKLOADS / "events", tmp_path / "calls.pprof"
    event = probe.format(program)
    assert event in run(RECORD, "--list-probes", program).stdout.splitlines()
    with waiting(program, 300) as target, waiting(program, 3000) as bystander:
        with recorder(path, "--event", event, "-p", target.pid) as process:
            go(bystander)
            go(target)
            finish(process)
    profile = Recording(path)
    assert (profile.weight("main;often;probed$"), profile.weight("main;seldom;probed$")) == (300, 100)
    assert profile.weight() == 400


def test_a_library_function_in_a_command_that_forks(tmp_path):
    profile = record(tmp_path, "--event", "uprobe:libc:fork", "--", WORKLOADS / "children", 6)
    assert profile.weight() == profile.weight("main;[^;]*fork$") == 6


@pytest.mark.parametrize(
    "binary, function",
    [
        ("ifuncs", "cloned"),
        ("ifuncs-fixed", "strlen"),
        *(("libc", name) for name in ("memcpy", "memset", "strchr")),
    ],
)
def test_calls_of_an_ifunc_are_counted(tmp_path, binary, function):
    program = WORKLOADS / ("ifuncs" if binary == "libc" else binary)
    event = f"uprobe:{binary if binary == 'libc' else program}:{function}"
    profile = record(tmp_path, "--event", event, "--", program, 50)
    assert profile.weight(f"main;use_{function};") == 50
    assert ("of memmove are counted too" in profile.notes) == (function == "memcpy")


def test_an_ifunc_that_leads_to_the_vdso_is_refused(tmp_path):
    done = run(
        RECORD, "--event", "uprobe:libc:gettimeofday", "-o", tmp_path / "a.pprof", "--", "true", exits=2
    )
    assert "is an IFUNC" in done.stderr


def test_probes_of_children_that_have_ended_are_closed(tmp_path):
    count = "ls /proc/$PPID/fd | wc -l"
    script = f"sleep 0.3; {count}; for child in $(seq 40); do sleep 0.15; done; {count}"
    done = run(
        RECORD, "--event", "uprobe:libc:nanosleep", "-o", tmp_path / "a.pprof", "--", "sh", "-c", script
    )
    before, after = map(int, done.stdout.split())
    assert after - before < 25


def test_a_hardware_counter_or_a_clear_fallback(tmp_path):
    events = json.loads(run(RECORD, "--list-events", "--json").stdout)["events"]
    available = next(event["available"] for event in events if event["name"] == "cycles")
    profile = record(tmp_path, "--event", "cycles", "--", WORKLOADS / "ratio")
    assert profile.info["run"]["event"] == ("cycles" if available else "cpu-clock")
    assert ("no 'cycles' counter" in profile.notes) != available
    assert profile.share("three_parts|one_part") > 0.8


@pytest.mark.parametrize("sampler", [(), ("--no-bpf",)])
def test_samples_that_found_the_buffer_full_are_counted_as_lost(tmp_path, sampler):
    path = tmp_path / "full.pprof"
    with waiting(WORKLOADS / "recursion", 500, 400) as workload:
        with recorder(path, *sampler, "-F", 1999, "--buffer", 1, "-p", workload.pid) as process:
            process.send_signal(signal.SIGSTOP)
            go(workload)
            messages = finish(process, signal.SIGCONT)
    samples = Recording(path).samples
    assert samples["lost"] > samples["kept"] > 0
    assert samples["lost"] + samples["kept"] == pytest.approx(0.4 * 1999, rel=0.3)
    assert f"{samples['lost']:,} lost" in messages and "--buffer" in messages
    for flags in ([], ["--calls", "bottom"], ["--json"]):
        assert f"lost {samples['lost']:,} samples" in flamewright("top", path, *flags).stdout


def test_a_buffer_that_fills_does_not_favour_shallow_stacks(tmp_path):
    path = tmp_path / "depths.pprof"
    # The deep stacks alone would fill it nearly twice.
    with waiting(WORKLOADS / "depths", 40, 32 << 10) as workload:
        with recorder(path, "-F", 1999, "--buffer", 16, "-p", workload.pid) as process:
            process.send_signal(signal.SIGSTOP)
            go(workload)
            finish(process, signal.SIGCONT)
    profile = Recording(path)
    assert profile.share(";deep;") == pytest.approx(0.5, abs=0.1)
    assert profile.weight() == pytest.approx(0.8e9, rel=0.25)
    assert profile.samples["lost"] == 0 and "unbiased estimates" in profile.notes


def test_a_rate_too_high_for_the_timer_is_not_blamed_on_the_buffer(tmp_path):
    profile = record(tmp_path, "-F", 100_000, "--buffer", 256, "--", WORKLOADS / "ratio", 100)
    assert "records of mappings" not in profile.notes and profile.samples["lost"] == 0
    assert profile.samples["kept"] > 8500 or "-F" in profile.notes or "max_sample_rate" in profile.notes


def test_off_cpu_maps_are_preallocated_as_kernels_before_6_1_demand(tmp_path):
    hash_map = "1"
    with waiting(WORKLOADS / "waits") as workload:
        with recorder(tmp_path / "a.pprof", "--mode", "off-cpu", "-p", workload.pid) as process:
            process.send_signal(signal.SIGSTOP)
            wait_until(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text())
            texts = [path.read_text() for path in Path(f"/proc/{process.pid}/fdinfo").iterdir()]
    maps = re.findall(r"map_type:\s+(\d+).*?map_flags:\s+(\w+)", "".join(texts), re.DOTALL)
    assert {int(flags, 16) for kind, flags in maps if kind == hash_map} == {0}


def test_lost_records_of_mappings_are_owned_up_to(tmp_path):
    path = tmp_path / "gap.pprof"
    script = "import mmap; print('ready', flush=True); input()\n"
    script += "for n in range(20000): mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC).close()"
    with waiting("/usr/bin/python3", "-c", script) as workload:
        with recorder(path, "--buffer", 1, "-p", workload.pid) as process:
            process.send_signal(signal.SIGSTOP)
            go(workload)
            assert "records of mappings" in finish(process, signal.SIGCONT)


def test_time_in_threads_too_short_to_sample_is_owned_up_to(tmp_path):
    profile = record(tmp_path, "--no-cgroup", "-F", 199, "--", WORKLOADS / "children", 150)
    assert "CPU time that the kernel counted" in profile.notes
