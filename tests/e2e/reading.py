"""Feeding made-up files to the readers."""

import subprocess

from harness import flamewright, parse_folded, tool


def zstd(content):
    return subprocess.run([tool("zstd"), "-1"], input=content, capture_output=True, check=True).stdout


def written(directory, content, name="input"):
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
    return path


def convert(directory, content, *options, exits=0):
    return flamewright("convert", written(directory, content), "--to", "folded", *options, exits=exits)


def read_cleanly(directory, content, *options):
    """The stacks in `content`, which must give no warning."""
    done = convert(directory, content, *options)
    assert done.stderr == ""
    return parse_folded(done.stdout)


def refusal(directory, content):
    """The error that `content` gives, which must name the file."""
    done = convert(directory, content, exits=2)
    assert done.stdout == "" and str(directory / "input") in done.stderr
    return done.stderr
