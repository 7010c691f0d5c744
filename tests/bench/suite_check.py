"""A planted regression among 50 Google Benchmarks, and a planted commit among 16."""

import json
import shutil
import subprocess
import time
from typing import Any

from measure import BIN, DATA, print_table
from projects import Project

PLANTED = "checksum/16384"


def fresh(suite: str) -> Project:
    shutil.rmtree(DATA / "check", ignore_errors=True)
    return Project(DATA / "check", suite)


def check(project: Project, *flags: str) -> tuple[dict[str, Any], str]:
    """Its report, and the time that it took with its builds."""
    start = time.monotonic()
    command = [str(BIN / "flamewright"), "check", "--base", "base", "--json", *flags]
    done = subprocess.run(command, cwd=project.path, stdout=subprocess.PIPE)
    return json.loads(done.stdout), f"{time.monotonic() - start:.0f} s"


def suite_row() -> list[object]:
    project = fresh("google-benchmark")
    project.replace("benchmarks.cpp", "audited_percent = 0", "audited_percent = 10")
    report, took = check(project)
    (planted,) = (one for one in report["benchmarks"] if one["name"] == PLANTED)
    others = [one for one in report["benchmarks"] if one is not planted]
    points = planted["whole"]["points"]
    outcomes = [one["gate"]["outcome"] for one in others]
    return [
        f"{planted['gate']['outcome']}, {points['value']:+.1f}% ±{points['high'] - points['value']:.1f}",
        ", ".join(cause["name"] for cause in planted["causes"][:1]),
        "; ".join(one["summary"] for one in others if one["verdict"] != "unchanged") or "none",
        " / ".join(str(outcomes.count(outcome)) for outcome in ("passed", "undecided", "failed")),
        took,
    ]


def bisect_row(culprit: int) -> list[object]:
    project, commits = fresh("command"), []
    for number in range(1, 17):
        if number == culprit:
            project.replace("bench.c", "kAuditSteps = 0", "kAuditSteps = 1200000")
        commits.append(project.commit(f"Change {number}"))
    report, took = check(project, "--bisect")
    found = report["first_bad_commit"]
    measured = report["benchmarks"][0]["whole"]["points"]["value"]
    return [culprit, f"{measured:+.1f}%", commits.index(found) + 1 if found else "none", took]


def run(rounds: int) -> None:
    header = [
        "The one that is 10% slower",
        "Its cause",
        "Others called changed",
        "Passed / undecided / failed",
        "Time",
    ]
    print_table(header, [suite_row() for _ in range(rounds)])
    print_table(
        ["Planted commit", "Measured", "Found", "Time"],
        [bisect_row(1 + (10 + 7 * n) % 16) for n in range(rounds)],
    )
