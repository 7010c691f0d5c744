"""Files that read without an error, and could still mislead: their format, names, signs and times."""

import json
import struct

import pytest
from agents import varint
from harness import flamewright, parse_folded, stacks_of
from reading import convert, read_cleanly, refusal, written

OTHER_FORMATS = {
    "a Go profile in text form": "goroutine profile: total 3\n3 @ 0x1a 0x2b\n#\t0x19\tmain.f\ta.go:2\n",
    "gperftools": struct.pack("<8Q", 0, 3, 0, 10_000, 0, 1, 1, 0x4010) + b"\nbuild=/a; x 1\n",
    "Callgrind": "version: 1\nevents: Ir\n\nfl=a.c\nfn=main\n3 20\n+1 400\n+2 6\n5 80\n",
    "Prometheus": "# HELP up Whether it is.\nup 1\nrequests_total 12\n",
    "ftrace": "# tracer: nop\n  sh-12 [000] 5.000001: sched_switch: prev_pid=12\n",
    "DTrace": "CPU     ID     FUNCTION:NAME\n  0  64091  :tick-60s\n\n  a.out`f+0x1\n  a.out`main+0x2\n  3\n",
    "binary data": (b"\0\0\0\0a;b 1\n\1\0\0\0" * 20),
    "2026-03-01": "2026-03-01 14:00:01 GET /; status 200\n2026-03-01 14:00:02 GET /a; status 404\n",
    "PID": "  PID COMMAND   RSS\n    1 init     1200\n   40 nginx    5600\n",
    "threads =": "threads = 4\nport = 8080\n",
    "Run": "Run number one ended with 3\nRun number two ended with 5\n",
    "3 of 4 lines can't be read": "int main() {\n  for (;;) x += 1\n  ;\n}\n",
    "5 of 6 lines can't be read": "starting\n" * 5 + "app 41 1.000000: 1 cycles:\n",
}


@pytest.mark.parametrize("message", OTHER_FORMATS)
def test_another_format_is_refused_by_name(tmp_path, message):
    assert message in refusal(tmp_path, OTHER_FORMATS[message])


def test_stacks_of_one_frame_are_still_folded_stacks(tmp_path):
    names = ["main", "operator new(unsigned long, std::align_val_t const&)", "GC Thread#1", "0x7f10"]
    for name in names:
        assert read_cleanly(tmp_path, f"{name} 3\n") == {name: 3}


def test_a_long_list_of_names_and_numbers_is_read_with_a_warning(tmp_path):
    counters = "".join(f"nr_pages_{n} {n + 1}\n" for n in range(8))
    assert "no line has a ';'" in convert(tmp_path, counters).stderr
    assert len(read_cleanly(tmp_path, counters, "--format", "folded")) == 8
    assert len(read_cleanly(tmp_path, counters + "main;work 1\n")) == 9


def test_format_overrules_the_guess(tmp_path):
    noisy = "compiling\n" * 5 + "main;work 3\n"
    assert "--format folded" in refusal(tmp_path, noisy)
    done = convert(tmp_path, noisy, "--format", "folded")
    assert done.stdout == "main;work 3\n" and "5 lines could not be read" in done.stderr
    assert read_cleanly(tmp_path, "404 7\n", "--format", "folded") == {"404": 7}
    assert stacks_of(tmp_path, "--format", "folded") == {"404": 7}


@pytest.mark.parametrize("name", "perf.data pprof svg speedscope cpuprofile bpftrace bcc perf-script".split())
def test_the_wrong_format_is_an_error(tmp_path, name):
    assert str(tmp_path) in convert(tmp_path, "main;work 3\n", "--format", name, exits=2).stderr


def test_a_semicolon_at_the_end_is_no_frame(tmp_path):
    assert read_cleanly(tmp_path, "main;shard 1; 5\nmain;shard 2; 7\n") == {
        "main;shard 1": 5,
        "main;shard 2": 7,
    }


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value % 2**64)
    return varint(number << 3 | 2) + varint(len(value)) + value


def pprof(metrics, samples):
    """Each sample is the name of its one frame, then its values."""
    names = sorted({sample[0] for sample in samples})
    strings = ["", "bytes", *metrics, *names]
    parts = [field(1, field(1, strings.index(metric)) + field(2, 1)) for metric in metrics]
    for name, *values in samples:
        parts.append(
            field(2, field(1, names.index(name) + 1) + b"".join(field(2, value) for value in values))
        )
    for number, name in enumerate(names, 1):
        parts.append(field(4, field(1, number) + field(4, field(1, number))))
        parts.append(field(5, field(1, number) + field(2, strings.index(name))))
    return b"".join(parts + [field(6, text.encode()) for text in strings])


def test_negative_values_are_summed_by_stack_and_kept_in_a_metric_of_their_own(tmp_path):
    content = pprof(["alloc", "inuse"], [("grow", 50, 40), ("shrink", 5, -300), ("grow", 0, -10)])
    done = convert(tmp_path, content)
    assert parse_folded(done.stdout) == {"grow": 30}
    assert "'inuse' has negative values" in done.stderr and "'alloc'" not in done.stderr
    assert stacks_of(tmp_path / "input", "--metric", "inuse decrease") == {"shrink": 300}
    assert stacks_of(tmp_path / "input", "--metric", "alloc") == {"grow": 50, "shrink": 5}
    assert "over the limit" in refusal(tmp_path, pprof(["inuse"], [("f", -(2**63))]))


def speedscope(name):
    profile = {"type": "sampled", "unit": "none", "samples": [[0]], "weights": [1]}
    return json.dumps({"shared": {"frames": [{"name": name}]}, "profiles": [profile]})


def cpuprofile(name):
    nodes = [{"id": 1, "callFrame": {"functionName": name}}]
    return json.dumps({"nodes": nodes, "samples": [1], "timeDeltas": [1], "startTime": 0, "endTime": 9})


ONE_FRAME = {
    "folded": lambda name: f"{name} 1\n",
    "pprof": lambda name: pprof(["space"], [(name, 1)]),
    "perf script": lambda name: f"app 41 1.000000: 1 cycles:\n\t10 {name}+0x4 (/a)\n\n",
    "bpftrace": lambda name: f"@[\n    {name}+4\n]: 1\n",
    "bcc": lambda name: f"Sampling at 49 Hertz\n    {name}\n    -    app (41)\n        1\n",
    "speedscope": speedscope,
    "cpuprofile": cpuprofile,
    "svg": lambda name: flamewright("flame", input="placeholder 1").stdout.replace("placeholder", name),
}
DEMANGLED = {
    "_ZN4shop4Cart5totalEv": "shop::Cart::total",
    "__ZN4shop4Cart5totalEv": "shop::Cart::total",
    "_ZN4shop5price17h0123456789abcdefE": "shop::price",
    "_RNvCs1234_4shop5price": "shop::price",
    "_Znwm@plt": "operator new@plt",
    "_Zero": "_Zero",
}


@pytest.mark.parametrize("form", ONE_FRAME)
def test_every_reader_demangles(tmp_path, form):
    for symbol, name in DEMANGLED.items():
        (stack,) = read_cleanly(tmp_path, ONE_FRAME[form](symbol))
        assert stack.removeprefix("app;") == name


def test_collapse_leaves_names_mangled_as_inferno_does():
    assert flamewright("collapse", input=ONE_FRAME["perf script"]("_Z1fv")).stdout == "app;_Z1fv 1\n"


@pytest.mark.parametrize(
    "printed, name, place",
    [
        ("spin+37@/src/a.c:14", "spin", {"file": "/src/a.c", "line": 14}),
        ("[inlined] square@a.c:3", "square", {"file": "a.c", "line": 3}),
        ("read@GLIBC_2.2.5+4@/go/x@v1/a.c:9", "read@GLIBC_2.2.5", {"file": "/go/x@v1/a.c", "line": 9}),
        ("55d0c4 square+0 (inlined)", "square", {}),
        ("55d0c4 spin+37 (/opt/my app)", "spin", {"module": "/opt/my app"}),
        ("#4  0x00007fa0bffd14 nap+0x94 (/lib/libc.so.6+0x9ed14)", "nap", {"module": "/lib/libc.so.6"}),
        ("#12 0x00007fa0bffd14 (/lib/libc.so.6+0x9ed14)", "[libc.so.6]", {"module": "/lib/libc.so.6"}),
        ("#0  0xffffffff8111f594 vfs_read+0xd4", "vfs_read", {"kernel": True}),
        ("0x00007f71fc0f8bc6 feed+0x106 [libfarm.so]", "feed", {"module": "libfarm.so"}),
        ("feed [libfarm.so]", "feed", {"module": "libfarm.so"}),
        ("[unknown] [libc.so.6 (deleted)]", "[libc.so.6]", {"module": "libc.so.6"}),
        ("vfs_read_[k]", "vfs_read", {"kernel": True}),
        ("f(int) [clone .cold]+3", "f(int) [clone .cold]", {}),
        ("f(int) [clone .cold]", "f(int) [clone .cold]", {}),
        ("Call<void (int)>::operator() (int)", "Call<void (int)>::operator() (int)", {}),
    ],
)
def test_what_bpftrace_and_bcc_add_to_a_frame_is_no_part_of_its_name(tmp_path, printed, name, place):
    for content in (f"@[\n    {printed}\n]: 1\n", ONE_FRAME["bcc"](printed)):
        top = json.loads(flamewright("top", written(tmp_path, content), "--by", "line", "--json").stdout)
        (function,) = top["functions"]
        found = {
            key: value for key, value in function.items() if value and not key.startswith(("self", "total"))
        }
        assert found == {"name": name, **place}


def test_functions_of_one_name_in_two_libraries(tmp_path):
    def samples(count, frame):
        return f"app 41 1.000000: 1 cycles:\n\t10 {frame}\n\t20 main (/app)\n\n" * count

    path = written(
        tmp_path,
        samples(3, "hash (/lib/liba.so)")
        + samples(2, "hash (/lib/libb.so)")
        + samples(4, "copy (/lib/libc.so)")
        + samples(2, "copy (/container/lib/libc.so)")
        + samples(1, "copy (inlined)"),
    )
    top = json.loads(flamewright("top", path, "--json").stdout)
    rows = top["functions"]
    assert not any("added together" in caveat for caveat in top["caveats"])
    assert [(row["name"], row["self"], row.get("module")) for row in rows[:3]] == [
        ("copy", 7, None),
        ("hash", 3, "/lib/liba.so"),
        ("hash", 2, "/lib/libb.so"),
    ]
    warning = "may be added together: hash (liba.so, libb.so)"
    assert warning in " ".join(flamewright("info", path).stdout.split())
    for command in (["flame"], ["convert", "--to", "folded"], ["top", "--calls", "hash"]):
        assert warning + "\n" in flamewright(*command, path).stderr
    assert flamewright("top", path).stderr == ""
    programs = written(tmp_path, samples(1, "hash (/bin/a)") + samples(1, "hash (/bin/b)"))
    assert "may be added together: hash (a, b)" in flamewright("top", programs).stderr


def test_a_range_of_time_becomes_a_profile_that_starts_with_it(tmp_path):
    script = "".join(f"app 41 {10 + n}.000000: 1 cycles:\n\t10 second_{n} (/app)\n\n" for n in range(9))
    part = tmp_path / "part.pprof"
    flamewright("convert", written(tmp_path, script), "--time", "4s-7s", "-o", part)
    assert stacks_of(part) == stacks_of(part, "--time", "0-3s") == {f"app;second_{n}": 1 for n in (4, 5, 6)}
    assert stacks_of(part, "--time", "1s-2s") == {"app;second_5": 1}


INLINED_IN_THE_KERNEL = {
    "perf script": "app 40 1.000000: 1 cycles:\n\tffffffff81000010 get_current+0x1 (inlined)\n"
    "\tffffffff81000010 do_syscall_64+0x1 ([kernel.kallsyms])\n"
    "\t401000 helper+0x1 (inlined)\n\t401000 main+0x2 (/app)\n\n",
    "bpftrace": "@[\n    [inlined] get_current+1\n    do_syscall_64+1\n,\n"
    "    [inlined] helper+1\n    main+2\n, app]: 1\n",
}


@pytest.mark.parametrize("source", INLINED_IN_THE_KERNEL)
def test_an_inlined_kernel_frame_is_kernel_code(tmp_path, source):
    path = written(tmp_path, INLINED_IN_THE_KERNEL[source])
    flamewright("convert", path, "-o", tmp_path / "copy.pprof")
    for profile in (path, tmp_path / "copy.pprof"):
        assert stacks_of(profile) == {"app;main;helper_[i];do_syscall_64_[k];get_current_[k]": 1}
        assert json.loads(flamewright("info", profile, "--json").stdout)["kernel_share"] == 1


def test_a_name_in_brackets_may_be_a_real_one(tmp_path):
    path = written(tmp_path, "main;[Symbol.iterator] 3\nmain;[libz.so.1] 1\n")
    assert json.loads(flamewright("info", path, "--json").stdout)["unnamed_share"] == 0.25
