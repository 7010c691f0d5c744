"""Past a limit a file is refused by name, in bounded memory and time. At a limit every command copes."""

import json
import os
import resource

import perf_data_writer as perf
import pytest
from harness import SANITIZED, flamewright
from reading import written, zstd

MEBIBYTE = 1 << 20


def capped(*arguments, **options):
    """Runs under caps that no usual profile nears. A stack of 1 MiB ends any recursion on the input."""

    def set_caps():
        resource.setrlimit(resource.RLIMIT_STACK, (MEBIBYTE, MEBIBYTE))
        # Sanitizers reserve terabytes of addresses, and take many times as long.
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (1280 * MEBIBYTE, 1280 * MEBIBYTE))
            resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    return flamewright(*arguments, preexec_fn=set_caps, timeout=600, **options)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def pprof(*fields, inlined=1):
    """With one metric and the locations 1 and 2, each of `inlined` frames."""
    head = field(1, field(1, 1) + field(2, 2)) + b"".join(field(6, s) for s in (b"", b"samples", b"count"))
    for number in (1, 2):
        head += field(5, field(1, number) + field(2, number))
        head += field(4, field(1, number) + field(4, field(1, number)) * inlined)
    return head + b"".join(fields)


def sample(locations, more=b""):
    return field(2, field(1, locations) + field(2, 1) + more)


def perf_data_whose_events_share_their_ids():
    ids = bytes(4 * MEBIBYTE)
    entries = (perf.attributes("cycles", False) + perf.words(104, len(ids))) * 4000
    return b"PERFILE2" + perf.words(104, 80, 104 + len(ids), len(entries), *[0] * 8) + ids + entries


def perf_data_that_unpacks_without_end():
    padding = zstd(perf.record(90, bytes(65_000), 0) * 1000)
    return perf.as_pipe([perf.sample(1)] + [perf.record(81, padding, 0)] * 400)


COMMENT_LINES = (b"#" * 4095 + b"\n") * 1024
EXPANSION = "decompressed size is over the limit of 512 MiB"
BEYOND = {
    "folded depth": (lambda: "f;" * 1_000_000 + "f 1\n", "depth limit of 1,000,000"),
    "perf script depth": (lambda: "a 41 1.000000: 1 e:\n" + "\t1 f (a)\n" * 1_000_001, "depth limit"),
    "bpftrace depth": (lambda: "@[\n" + (" f\n" * 600_000 + ",\n") * 2 + "]: 1\n", "depth limit"),
    "pprof depth": (lambda: zstd(pprof(sample(b"\1" * 200 * MEBIBYTE))), "depth limit"),
    "line": (lambda: zstd(b"f" * MEBIBYTE) * 65, "length limit of 64 MiB"),
    "compressed text": (lambda: zstd(COMMENT_LINES) * 200, EXPANSION),
    "compressed JSON": (lambda: zstd(b'{"shared": {"frames": [') + zstd(b"0," * MEBIBYTE) * 2000, EXPANSION),
    "compressed twice": (
        lambda: zstd(zstd((b"#" + os.urandom(200).hex().encode() + b"\n") * 200) * 99_999),
        EXPANSION,
    ),
    "compressed records": (perf_data_that_unpacks_without_end, EXPANSION + " or 5,000 times"),
    "pprof strings": (lambda: zstd(pprof(field(6, b"x") * 40_000_000)), EXPANSION),
    "pprof times": (lambda: zstd(pprof(sample(b"\1", field(1000, bytes(100 * MEBIBYTE))))), EXPANSION),
    "pprof inlining": (
        lambda: pprof(*(sample(b"\1" * 800 + b"\2" + b"\1" * n) for n in range(99)), inlined=1024),
        EXPANSION,
    ),
    "pprof comments": (lambda: pprof(field(13, bytes(2_000_000))), "limit of 1,000,000 comments"),
    "pprof nesting": (lambda: pprof(inlined=1025), "limit of 1,024 levels"),
    "JSON nesting": (
        lambda: '{"shared": {"frames": ' + "[" * 2000 + "]" * 2000 + "}}",
        "limit of 1,024 levels",
    ),
    "SVG nesting": (lambda: "<svg>" + "<g>" * 100_000, "limit of 256 levels"),
    "SVG attributes": (
        lambda: "<svg " + " ".join(f'a{n}=">"' for n in range(500_000)) + "/>",
        "limit of 256 attributes",
    ),
    "metrics": (
        lambda: "".join(f"app 4100 1.000000: 1 e{n}:\n\n" for n in range(200)),
        "limit of 256 events",
    ),
    "listed events": (lambda: perf.as_file([], ["e"] * 4097), "limit of 4,096 listed events"),
    "overlapping ids": (perf_data_whose_events_share_their_ids, "header is damaged"),
    "a total": (lambda: "a 9223372036854775807\nb 1\n", "the total of 'samples' is over the limit"),
    "a weight": (lambda: "a;b 1e30\n", "a weight is over the limit"),
}


@pytest.mark.parametrize("case", BEYOND)
def test_past_a_limit(tmp_path, case):
    make, message = BEYOND[case]
    path = written(tmp_path, make())
    done = capped("convert", path, "-o", tmp_path / "out.pprof", exits=2)
    assert message in done.stderr and str(path) in done.stderr
    assert os.listdir(tmp_path) == ["input"]


def test_a_document_that_is_too_large_is_not_read(tmp_path):
    path = written(tmp_path, pprof(*[sample(b"\1")] * 9))
    os.truncate(path, 3 << 30)
    assert f"{path}: is over this format's size limit of 2 GiB" in capped("top", path, exits=2).stderr


def test_a_sum_of_files_that_overflows(tmp_path):
    path = written(tmp_path, f"a {2**62}\n")
    assert f"{path}: the total of 'samples' is over the limit" in capped("top", path, path, exits=2).stderr


def test_a_comment_counts_once_however_often_it_is_listed(tmp_path):
    note = field(6, b"flamewright.note=" + b"x" * MEBIBYTE)
    path = written(tmp_path, pprof(note, field(13, b"\3" * 100_000), sample(b"\1")))
    assert capped("info", path).stdout.count("x" * MEBIBYTE) == 1


@pytest.mark.parametrize(
    "command",
    [
        "top",
        "info",
        "advise",
        "collapse",
        "flame --minwidth 50",
        "flame --reverse --minwidth 50",
        "convert --to speedscope",
        "convert --to pprof --fold-recursion",
        "diff {} -o - -o diff.md -o diff.json",
    ],
)
def test_the_deepest_stack(tmp_path, command):
    path = written(tmp_path, "f;g;" * 499_999 + "f;leaf 1\nshallow 9\n")
    assert capped(*command.format(path).split(), path, cwd=tmp_path).stdout


@pytest.mark.parametrize("kind", ["speedscope", "svg"])
def test_a_document_is_read_in_under_three_times_its_size(tmp_path, kind):
    path = tmp_path / "document"
    if kind == "svg":
        frame = '<g><title>{} ({} samples, 1%)</title><rect x="{}" y="{}" width="{}" '
        frame += 'height="15" fill="rgb(230,120,40)" rx="2" ry="2"/><text x="10.00" y="10.50"></text></g>\n'
        frames = "".join(frame.format(f"f{n % 100}", 1, n, 0, 1) for n in range(400_000))
        path.write_text(f"<svg>{frame.format('all', 400_000, 0, 16, 400_000)}{frames}</svg>")
    else:
        names = [{"name": f"f{n}"} for n in range(100)]
        profile = {"type": "sampled", "samples": [list(range(100))] * 200_000, "weights": [2] * 200_000}
        path.write_text(
            json.dumps({"shared": {"frames": names}, "profiles": [profile]}, separators=(",", ":"))
        )

    def set_cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (3 * path.stat().st_size,) * 2)

    assert "400,000" in flamewright("top", path, preexec_fn=set_cap).stdout
