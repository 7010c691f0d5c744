"""Runs `flamewright check` in a project."""

import json

from harness import flamewright, needs_root


def check(project, *flags, base="base", **options):
    """The JSON report, with its benchmarks by name, and what the command printed."""
    needs_root()
    path = project.path.parent / "check.json"
    done = flamewright(
        "check", "--base", base, "-o", path, "-o", "-", *flags, cwd=project.path, timeout=900, **options
    )
    report = json.loads(path.read_text())
    return report | {"benchmarks": {one["name"]: one for one in report["benchmarks"]}}, done


def percent(benchmark):
    return benchmark["whole"]["points"]["value"]


def suite_of(*commands, top=""):
    """The text of a flamewright.toml. Each command is a name and a line of shell."""
    entries = (
        f"[[benchmark]]\nname = {json.dumps(name)}\ncommand = {json.dumps(['sh', '-c', line])}"
        for name, line in commands
    )
    return "\n".join([top, *entries]) + "\n"
