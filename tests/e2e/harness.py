"""What every end-to-end test needs: the built programs, and a way to say what is lacking."""

import os
import shutil
import subprocess
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLAMEWRIGHT_BUILD", SOURCE / "build"))
BIN = BUILD / "bin"
SHARED = SOURCE.parent / "shared"
CACHE = BUILD / "CMakeCache.txt"
SANITIZED = CACHE.exists() and "FLAMEWRIGHT_SANITIZE:STRING=\n" not in CACHE.read_text()


def needs(condition, what):
    """Skips a test that lacks something, saying what. In CI nothing may be lacking, so there it fails."""
    if condition:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


def needs_root():
    needs(os.geteuid() == 0, "root")


def tool(name):
    """The path of an installed program."""
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    needs(path, name)
    return path


def run(*command, exits=0, timeout=120, **options):
    """Runs a command to its end and checks its exit status. Output is text that keeps any bytes."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
        **options,
    )
    assert exits is None or done.returncode == exits, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def flamewright(*arguments, **options):
    return run(BIN / "flamewright", *arguments, **options)


def parse_folded(text):
    weights = Counter()
    for line in filter(None, text.split("\n")):
        stack, _, weight = line.rpartition(" ")
        weights[stack] += Decimal(weight) if "." in weight else int(weight)
    return weights


def stacks_of(profile, *options):
    """The weight of each folded stack in a profile of any format."""
    return parse_folded(flamewright("convert", profile, "--to", "folded", *options).stdout)
