"""Directories of made-up runs, and their comparison."""

import json
import random

from harness import flamewright

SERVER = {
    "app;main;serve;parse": 2000,
    "app;main;serve;render": 3000,
    "app;main;serve;write;vfs_write_[k]": 4000,
    "app;main;log": 1000,
}
AWKWARD_NAMES = [
    "<script>alert(1)</script><img src=x onerror=alert(2)>",
    "operator|(a\\|b) `x` ``y``",
    "@octocat #12 [link](http://example.com) www.example.com *bold* $x$",
    "</details>\"quoted\" 'too' &amp ]]>",
]


def write_runs(directory, weights, runs=5, factor=1):
    """Runs whose lengths swing by a tenth, and whose stacks by a fiftieth more."""
    directory.mkdir()
    noise = random.Random(directory.name)
    for run in range(runs):
        length = noise.uniform(0.9, 1.1)
        lines = (
            f"{stack} {round(weight * length * noise.uniform(0.98, 1.02)) * factor}\n"
            for stack, weight in weights.items()
        )
        (directory / f"{run}.folded").write_text("".join(lines), errors="surrogateescape")
    return directory


def sides(directory, base=None, head=None, runs=5):
    """The server twice, with these stacks added or changed."""
    return (
        write_runs(directory / "base", {**SERVER, **(base or {})}, runs),
        write_runs(directory / "head", {**SERVER, **(head or {})}, runs),
    )


def diff_json(*arguments, **options):
    return json.loads(flamewright("diff", *arguments, "--json", **options).stdout)


def significant(report):
    return {function["name"] for function in report["functions"] if function["significant"]}
