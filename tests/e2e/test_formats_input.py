"""Files as people have them, and files that are no profiles."""

import gzip
from decimal import Decimal

import pytest
from harness import BIN, flamewright, parse_folded, run, stacks_of
from reading import convert, read_cleanly, refusal, written, zstd

CLEAN = "app;main;résumé 30\napp;main;read_[k] 8\n"
STACKS = {"app;main;résumé": 30, "app;main;read_[k]": 8}


MESSY = {
    "crlf": lambda: CLEAN.replace("\n", "\r\n"),
    "cr": lambda: CLEAN.replace("\n", "\r"),
    "no last line end": lambda: CLEAN.rstrip(),
    "marks from joined files": lambda: "".join("\ufeff" + line for line in CLEAN.splitlines(True)),
    "utf-16": lambda: CLEAN.encode("utf-16"),
    "utf-16 without a mark": lambda: CLEAN.encode("utf-16-be"),
    "utf-32": lambda: CLEAN.encode("utf-32"),
    "comments": lambda: "# rate; in Hz 99\n#took 5\n\n \t\n" + CLEAN,
    "blanks": lambda: "  " + CLEAN.replace(" ", " \t ").replace("\n", " \n"),
    "lined up": lambda: "  " + CLEAN.replace(" ", " " * 20),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "gzip members": lambda: b"".join(gzip.compress(line.encode()) for line in CLEAN.splitlines(True))
    + b"\0\0",
    "zstd of utf-16": lambda: zstd(CLEAN.encode("utf-16")),
    "zstd of gzip": lambda: zstd(gzip.compress(CLEAN.encode())),
}


@pytest.mark.parametrize("form", MESSY)
def test_messy_files_read_as_clean_ones(tmp_path, form):
    assert read_cleanly(tmp_path, MESSY[form]()) == STACKS


def test_a_compressed_pipe(tmp_path):
    path = written(tmp_path, gzip.compress(CLEAN.encode()))
    done = run("sh", "-c", 'cat "$1" | "$0" convert - --to folded', BIN / "flamewright", path)
    assert parse_folded(done.stdout) == STACKS


def test_decimals_stay_exact(tmp_path):
    assert read_cleanly(tmp_path, "a 2\nb 0.1\nb 0.2\nc 1e-3\n") == {
        "a": 2,
        "b": Decimal("0.3"),
        "c": Decimal("0.001"),
    }


def test_two_columns_are_decided_for_the_whole_file(tmp_path):
    lines = "a;shard 1 5\nshard 2 7\n" * 60_000
    assert read_cleanly(tmp_path, lines) == {"a;shard": 300_000, "shard": 420_000}
    assert read_cleanly(tmp_path, lines, "--metric", "samples before") == {
        "a;shard": 60_000,
        "shard": 120_000,
    }
    assert read_cleanly(tmp_path, lines + "a 1\n") == {"a;shard 1": 300_000, "shard 2": 420_000, "a": 1}


def test_unread_lines_are_counted_and_placed(tmp_path):
    done = convert(tmp_path, "a;b 1\n" * 200_000 + "oops \x1b[2J\n" + "a;c -1\n" * 9)
    assert parse_folded(done.stdout) == {"a;b": 200_000}
    assert (
        "input:200001: skipped a line that is not a stack followed by a weight: oops \\x1b[2J" in done.stderr
    )
    assert "input:200002: skipped a line that has a negative weight" in done.stderr
    flamewright("convert", tmp_path / "input", "-o", tmp_path / "kept.pprof")
    assert "10 lines could not be read" in flamewright("info", tmp_path / "kept.pprof").stdout


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_a_cut_off_file_gives_its_whole_lines(tmp_path, compress):
    packed = compress("".join(f"main;f{number * 7919} 1000\n" for number in range(50_000)).encode())
    done = convert(tmp_path, packed[: len(packed) // 2])
    stacks = parse_folded(done.stdout)
    assert 10_000 < len(stacks) < 40_000 and set(stacks.values()) == {1000}
    assert "cut off" in done.stderr


def test_plain_text_that_is_cut_inside_a_weight_says_so(tmp_path):
    done = convert(tmp_path, ("main;f 1000\n" * 1000)[:-3])
    assert parse_folded(done.stdout) == {"main;f": 999_010} and "seems to be cut off" in done.stderr


def test_perf_script_that_is_cut_between_frames_says_so(tmp_path):
    samples = "app 41 1.000000: 1 cycles:\n\t10 leaf (/a)\n\t20 main (/a)\n\n" * 20
    assert read_cleanly(tmp_path, samples.rstrip()) == {"app;main;leaf": 20}
    done = convert(tmp_path, samples[: samples.rindex("\t20")])
    assert parse_folded(done.stdout) == {"app;main;leaf": 19, "app;leaf": 1}
    assert "seems to be cut off" in done.stderr


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "is empty"),
        (b"# only a comment\n", "holds no samples"),
        (b"\x7fELF\x02\x01", "a program"),
        (b"PK\x03\x04", "a zip archive"),
        (bytes(range(256)) * 9, "binary data"),
        (b'{"name": "x"}', "JSON"),
        (b"<!DOCTYPE html>\n<html>\n", "a web page"),
        (b"Dear reader,\nsee you.\n", "Dear reader"),
        (b"# Overhead  Symbol\n  50.00%  main\n", "perf report"),
        (gzip.compress(b"a;b 1\n")[:-8] + b"12345678", "damaged"),
        (b"a 9223372036854775807\nb 1\n", "input:2: the total of 'samples' is over the limit"),
        (b"a;b 1e30\n", "input:1: a weight is over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    assert message in refusal(tmp_path, content)


def test_a_directory_stands_for_its_profiles(tmp_path):
    written(tmp_path, "a 1\n", "one")
    written(tmp_path, gzip.compress(b"a 2\n"), "two.gz")
    written(tmp_path, "a 40\n", ".hidden")
    written(tmp_path, "These runs are from\nthe autumn of 2025\nand of no other time.\n", "README")
    (tmp_path / "older").mkdir()
    written(tmp_path / "older", "a 50\n")
    assert stacks_of(tmp_path) == {"a": 3}
    assert "README: skipped, because it seems to be text" in flamewright("info", tmp_path).stderr
