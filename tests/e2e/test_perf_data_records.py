"""perf.data files written by hand, whose right reading is known exactly."""

import gzip
import json
import random
import subprocess

import pytest
from harness import BIN, flamewright, stacks_of
from perf_data_writer import (
    OFF_CPU,
    PID,
    ROUND,
    as_file,
    as_pipe,
    lost,
    lost_samples,
    mapping,
    name,
    record,
    sample,
    wait,
    words,
)

layouts = pytest.mark.parametrize("layout", [as_file, as_pipe])
START = [name("app", 1), mapping("/gone/first.so", 0x1000, 2)]


def written(directory, content):
    path = directory / "perf.data"
    path.write_bytes(content)
    return path


@layouts
def test_records_count_in_order_of_time_across_rounds(tmp_path, layout):
    records = [*START, sample(10), sample(30, period=2), ROUND]
    records += [mapping("/gone/second.so", 0x1000, 20), sample(15, period=4), sample(40, period=8), ROUND]
    assert stacks_of(written(tmp_path, layout(records))) == {"app;[first.so]": 5, "app;[second.so]": 10}


@layouts
def test_events_are_kept_apart_but_kinds_of_core_are_one(tmp_path, layout):
    events = ["cpu_atom/cycles/", "cpu_core/cycles/", "instructions"]
    records = [
        *START,
        sample(5, event=3, period=100),
        sample(6, event=1, period=1),
        sample(7, event=2, period=10),
    ]
    path = written(tmp_path, layout(records, events))
    assert stacks_of(path) == {"app;[first.so]": 11}
    assert stacks_of(path, "--event", "instructions") == {"app;[first.so]": 100}


def test_each_member_of_a_sampled_group_gets_its_increase(tmp_path):
    records = [*START, sample(5, counters=[10, 100]), name("late", 6), sample(7, counters=[30, 150])]
    path = written(tmp_path, as_file(records, ["cycles", "instructions"], grouped=True))
    assert stacks_of(path) == {"app;[first.so]": 10, "late;[first.so]": 20}
    assert stacks_of(path, "--event", "instructions") == {"app;[first.so]": 100, "late;[first.so]": 50}


@pytest.mark.parametrize(
    "grouped, totals, weights",
    [("inherited", (10, 7, 30, 9, 4), (30, 13)), (True, (10, 17, 30, 39, 41), (23, 18))],
)
def test_only_an_inherited_counter_is_one_for_each_thread(tmp_path, grouped, totals, weights):
    threads = (PID, PID + 1, PID, PID + 1, PID + 1)
    records = [*START, name("worker", 3, tid=PID + 1)]
    records += [
        sample(5 + n, counters=[total], tid=tid) for n, (total, tid) in enumerate(zip(totals, threads))
    ]
    path = written(tmp_path, as_file(records, grouped=grouped))
    assert stacks_of(path) == {"app;[first.so]": weights[0], "worker;[first.so]": weights[1]}


@layouts
def test_off_cpu_samples_are_read_from_their_raw_data(tmp_path, layout):
    summed_at_the_end = 2**64 - 2**32
    records = [*START, name("worker", 3, tid=PID + 1), sample(4), wait(5, 600_000_000, event=2)]
    records += [wait(6, 700, (PID + 1, PID), 2), ROUND, wait(summed_at_the_end, 50, (PID, PID + 1), 2)]
    path = written(tmp_path, layout(records, ["cycles", OFF_CPU]))
    assert stacks_of(path, "--event", OFF_CPU) == {"app;[first.so]": 600_000_000, "worker;[first.so]": 750}
    assert "600 ms" in flamewright("top", path, "--event", OFF_CPU).stdout


def test_a_range_of_time_has_its_own_counts(tmp_path):
    records = [*START, *(sample(10**9 + n * 10**6) for n in range(100)), lost(10, 2 * 10**9)]
    part = tmp_path / "part.pprof"
    flamewright("convert", written(tmp_path, as_file(records)), "--time", "20ms-50ms", "-o", part)
    info = json.loads(flamewright("info", part, "--json").stdout)
    assert (info["samples"]["kept"], info["samples"]["lost"]) == (30, 3)
    assert any("The whole recording lost 10 samples" in caveat for caveat in info["caveats"])


def test_losses_are_counted_once_and_damaged_samples_with_them(tmp_path):
    records = [*START, sample(5), lost(3, 6), lost(4, 7), record(9, words(1, 2)), lost_samples(7)]
    done = flamewright("info", written(tmp_path, as_file(records)))
    assert "1 kept, 8 lost" in done.stdout
    assert "perf lost 7 samples" in done.stderr and "1 damaged sample" in done.stderr


@layouts
def test_a_cut_file_gives_its_first_part_and_says_so(tmp_path, layout):
    content = layout([*START, sample(5), sample(6), sample(7)])
    path = written(tmp_path, content[: content.rindex(sample(7)) + 20])
    done = flamewright("convert", path, "--to", "folded")
    assert done.stdout == "app;[first.so] 2\n" and "cut off" in done.stderr


@layouts
def test_it_can_come_compressed_through_standard_input(layout):
    content = gzip.compress(layout([*START, sample(5, period=3)]))
    command = [BIN / "flamewright", "convert", "-", "--to", "folded"]
    assert (
        subprocess.run(command, input=content, capture_output=True, timeout=120).stdout
        == b"app;[first.so] 3\n"
    )


@pytest.mark.parametrize(
    "content, message",
    [
        (as_file(START), "no samples"),
        (as_file(START)[:60], "header is damaged"),
        (b"2ELIFREP" + bytes(96), "big-endian"),
    ],
    ids=["empty", "header", "byte order"],
)
def test_what_cannot_be_read_is_explained(tmp_path, content, message):
    errors = flamewright("info", written(tmp_path, content), exits=2).stderr
    assert message in errors and "perf.data" in errors


@layouts
def test_damage_gives_a_profile_or_an_error(tmp_path, layout):
    intact = layout([*START, sample(5), ROUND, lost(1, 6), sample(7, event=2)], ["cycles", "instructions"])
    chooser, outcomes = random.Random(1), set()
    for _ in range(60):
        content = bytearray(intact)
        for _ in range(6):
            content[chooser.randrange(8, len(content))] = chooser.choice(
                [0, 1, 0x7F, 0xFF, chooser.randrange(256)]
            )
        done = flamewright("info", written(tmp_path, content), exits=None)
        assert done.returncode == 0 or (done.returncode == 2 and "perf.data" in done.stderr), done.stderr
        outcomes.add(done.returncode)
    assert outcomes == {0, 2}
