"""perf script text, from real perf and made up."""

import gzip
import random
import sys
from collections import Counter

import pytest
from harness import flamewright, needs_root, parse_folded, run, stacks_of, tool
from reading import convert, read_cleanly, written

WORK = "import time\nwhile time.process_time() < 0.25: sorted(map(str, range(999)))"


def sample(header, *frames):
    return (
        header + "\n" + "".join(f"\t{0x401000 + at:16x} {frame}\n" for at, frame in enumerate(frames)) + "\n"
    )


@pytest.fixture(scope="module", params=["-g", "--no-inherit"], ids=["call graphs", "flat"])
def script(request, tmp_path_factory):
    """Runs real perf script on one recording, and returns the path of its output."""
    needs_root()
    directory = tmp_path_factory.mktemp("perf")
    perf, data = tool("perf"), directory / "perf.data"
    options = "record -q -N -e cpu-clock -c 2000000".split()
    run(perf, *options, request.param, "-o", data, sys.executable, "-c", WORK)
    return lambda *options: written(
        directory, run(perf, "script", "-i", data, "--no-inline", *options).stdout
    )


def plain(stacks, with_thread, period):
    """Counts of samples, without what only the module tells."""
    counts = {}
    for stack, weight in stacks.items():
        names = [name.removesuffix("_[k]") for name in stack.split(";")[with_thread:]]
        key = tuple("?" if name.startswith("[") else name for name in names)
        counts[key] = counts.get(key, 0) + weight // period
    return counts


@pytest.mark.parametrize(
    "options",
    [
        "-F comm,pid,tid,time,event,ip,sym,dso",
        "-F comm,tid,period,event,ip,sym,dso",
        "-F comm,period,ip,sym",
        "-F comm,event,ip,sym,symoff",
        "-F tid,time,ip,sym,dso",
        "-F ip,sym",
        "-F +misc,+pid --ns --header",
        "--show-task-events --show-mmap-events",
    ],
)
def test_any_choice_of_fields_gives_the_same_stacks(script, options):
    expected = plain(stacks_of(script()), True, 2_000_000)
    assert sum(expected.values()) > 20
    done = flamewright("convert", script(*options.split()), "--to", "folded")
    chosen = options.startswith("-F") and "+" not in options
    period = 1 if chosen and "period" not in options else 2_000_000
    assert done.stderr == ""
    assert plain(parse_folded(done.stdout), not chosen or "comm" in options, period) == expected


@pytest.mark.parametrize(
    "header, root, weight",
    [
        ("a 1 b 22  4100/4101  [003] 812.000100:    7 cycles:u:", "a 1 b 22", 7),
        ("v1 2.0: io  4100   812.000100123:    7 cpu-clock:", "v1 2.0: io", 7),
        ("#2  4100   812.000100:    7 cycles:", "#2", 7),
        ("dead  4100   812.000100: cycles:", "dead", 1),
        ("Worker 1   812.000100:    7 cycles:", "Worker 1", 7),
        (":-1    -1 [001]   812.000100:    7 cycles:", ":-1", 7),
        ("a;b 4100 [001] 2026-03-01 14:00:00.000100   812.000100:    7 cycles:", "a:b", 7),
        (
            "app  4100 [001]   812.000100: sched:sched_switch: prev_comm=app prev_pid=4100 ==> next_pid=0",
            "app",
            1,
        ),
    ],
)
def test_headers(tmp_path, header, root, weight):
    assert read_cleanly(tmp_path, sample(header, "f+0x1 (/bin/app)")) == {f"{root};f": weight}


def test_kinds_and_awkward_modules(tmp_path):
    text = sample(
        "app 4100 1.000000: 1 cycles:",
        "hook+0x1 ([nf_tables])",
        "now+0x1 ([vdso])",
        "small(int)+0x1 (inlined)",
        "g(int) const (/opt/a (old)/lib.so)",
        "[unknown] (/opt/:)/libx.so (deleted))",
        "JS:*run a.js:1 (/tmp/perf-4100.map)",
    )
    expected = {"app;JS:*run a.js:1_[j];[libx.so];g(int) const;small(int)_[i];now;hook_[k]": 1}
    assert read_cleanly(tmp_path, text) == expected
    assert read_cleanly(tmp_path, text.replace("\t", "    ").replace("\n", "\r\n")) == expected


def test_a_name_of_a_million_brackets(tmp_path):
    name = "f" + " (" * 1_000_000 + "x"
    assert read_cleanly(tmp_path, sample("app 4100 1.000000: 1 cycles:", name + " (/bin/app)")) == {
        f"app;{name}": 1
    }


def test_source_lines_name_the_line_and_mark_inlining(tmp_path):
    text = sample(
        "app 4100 1.000000: 1 cycles:", "small+0x1\n  a.h:3 (inlined)", "big+0x9 (/bin/app)\n  a.c:88"
    )
    assert read_cleanly(tmp_path, text) == {"app;big;small_[i]": 1}
    assert "a.h:3" in flamewright("top", tmp_path / "input", "--by", "line").stdout


def test_events_are_kept_apart(tmp_path):
    text = "".join(
        sample(f"app 4100 1.000000: {period} {event}:", f"{function} (/bin/app)")
        for period, event, function in [
            (250, "cpu-clock:u", "f"),
            (3, "page-faults", "g"),
            (250, "cpu-clock:u", "f"),
        ]
    )
    first = convert(tmp_path, text)
    assert parse_folded(first.stdout) == {"app;f": 500} and "2 events" in first.stderr
    assert stacks_of(tmp_path / "input", "--event", "page-faults") == {"app;g": 3}
    assert stacks_of(tmp_path / "input", "--event", "samples") == {"app;f": 2}
    assert "500 ns" in flamewright("info", tmp_path / "input").stdout


def test_modifiers_make_another_event_except_for_collapse(tmp_path):
    text = sample("app 4100 1.000000: 1 cpu-clock:u:", "f (/bin/app)") + sample(
        "app 4100 1.000000: 2 cpu-clock:k:", "f (/bin/app)"
    )
    assert "2 events" in convert(tmp_path, text).stderr
    assert stacks_of(tmp_path / "input", "--event", "cpu-clock:u") == {"app;f": 1}
    assert stacks_of(tmp_path / "input", "--event", "cpu-clock:k") == {"app;f": 2}
    assert "2 events" in convert(tmp_path, text.replace("cpu-clock", "cycles").replace(":k", "")).stderr
    assert flamewright("collapse", input=text).stdout == "app;f 3\n"
    assert flamewright("collapse", "--event-filter", "cpu-clock:k", input=text).stdout == "app;f 2\n"


def test_damage_is_reported(tmp_path):
    whole = sample("app 4100 1.000000: 1 cycles:", "f (/bin/app)", "main (/bin/app)")
    text = (
        "\t  401000 orphan (/bin/app)\n\n"
        + whole
        + "app 4100 1.500000: PERF_RECORD_LOST lost 12\nWarning:\n"
        + whole
    )
    done = convert(tmp_path, text[:-9])
    assert parse_folded(done.stdout) == {"app;main;f": 1, "app;f": 1}
    for message in ("input:1: skipped", "input:8: skipped", "input:11: skipped", "perf lost 12 records"):
        assert message in done.stderr


def test_a_cut_off_stream_gives_only_whole_samples(tmp_path):
    text = "".join(sample(f"app 4100 1.{at:06}: 1 cycles:", *["f (/bin/app)"] * 30) for at in range(2000))
    packed = gzip.compress(text.encode())
    assert list(parse_folded(convert(tmp_path, packed[: len(packed) // 2]).stdout)) == ["app" + ";f" * 30]


@pytest.mark.parametrize("seed", range(3))
def test_samples_that_share_their_callers_keep_their_own_stacks(tmp_path, seed):
    """Neighbours end alike, in whole lines or only in the ends of lines, across threads and odd samples."""
    pick, text, expected, stack = random.Random(seed), [], Counter(), []
    for number in range(20_000):
        stack = stack[: pick.randint(0, 9)] + pick.choices(["f", "af", "aaf", "g"], k=pick.randint(0, 3))
        thread, period = pick.choice([("app", 1)] * 8 + [("app", 2), ("other", 1)])
        text.append(f"{thread}  4100   {number / 100:.6f}: {period:10} cycles:\n")
        for name in reversed(stack):
            text.append(f"\t{pick.choice([0x1000] * 9 + [0x11000]):x} {name} (/bin/app)\n")
            if pick.random() < 0.01:
                text.append("  app.c:7\n")
        if pick.random() < 0.99:
            text.append("\n")
        if pick.random() < 0.01:
            text.append(f"app  4100   {number / 100:.6f}: PERF_RECORD_EXIT(1:1):(1:1)\n")
        expected[";".join([thread, *stack])] += period
    assert stacks_of(written(tmp_path, "".join(text) + "\n")) == expected
