"""`flamewright trend`, on a history that `check` wrote and on stores."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from agents import plant_slice
from checking import check
from harness import SOURCE, flamewright, needs_root
from projects import Project

SAMPLE = SOURCE / "tests/samples/history-1"


def trends_in(*arguments):
    return json.loads(flamewright("trend", *arguments, "--json").stdout)["trends"]


def test_a_history_of_checks_shows_the_commit_and_the_function(tmp_path):
    project, commits = Project(tmp_path / "project", "command"), []
    for number in range(3):
        if number == 1:
            project.replace("bench.c", "kAuditSteps = 0", "kAuditSteps = 8000000")
        commits.append(project.commit(f"Change {number}"))
        check(
            project,
            "--history",
            tmp_path / "history",
            "--filter",
            "parse",
            "--runs",
            5,
            base="HEAD^",
            exits=None,
        )
    (trend,) = trends_in(tmp_path / "history")
    step = max(trend["changes"], key=lambda change: change["points"]["value"])
    assert (step["kind"], step["to"], step["functions"][0]["name"]) == ("step", commits[1], "audit")
    assert trend["series"][-1]["cost"] / trend["series"][0]["cost"] == pytest.approx(1.2, abs=0.05)

    needs_root()
    project.replace("bench.c", "77777", "77779")
    refused = flamewright(
        "check", "--base", "base", "--history", tmp_path / "history", cwd=project.path, exits=2
    )
    assert "not committed" in refused.stderr


def test_the_first_version_of_a_history_opens_and_its_names_stay_text(tmp_path, browser):
    parse, steady = trends_in(SAMPLE)
    assert [change["kind"] for change in parse["changes"]] == ["step", "creep"] and steady["changes"] == []
    for entry in SAMPLE.iterdir():
        (tmp_path / entry.name).write_text(
            entry.read_text().replace('"parse"', '"<img src=x>"').replace('"Audit', '"<b>')
        )
    flamewright("trend", tmp_path, "-o", tmp_path / "trend.html", "-o", tmp_path / "trend.svg")
    assert "<img src=x>" in "".join(ElementTree.parse(tmp_path / "trend.svg").getroot().itertext())
    browser.get((tmp_path / "trend.html").as_uri())
    assert not browser.find_elements("css selector", "img, b")
    assert len(browser.find_elements("css selector", "circle")) == len(parse["series"]) + len(
        steady["series"]
    )


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('"version": 1', '"version": 2', "is from a later Flamewright"),
        ('"percent"', '"per cent"', "is not a whole history entry"),
    ],
)
def test_a_later_or_damaged_entry_is_named(tmp_path, old, new, words):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    entry = min(tmp_path.iterdir())
    entry.write_text(entry.read_text().replace(old, new))
    assert f"{entry.name}: {words}" in flamewright("trend", tmp_path, exits=2).stderr


def test_a_store_shows_when_work_moved_though_the_total_stayed(tmp_path):
    shutil.copy(SOURCE / "tests/samples/store-1/.flamewright-store", tmp_path)
    for number in range(16):
        moved = 300 if number >= 10 else 0
        plant_slice(
            tmp_path,
            number + 1,
            f"main;serve {1000 - moved + number % 3}\nmain;retry {1 + moved}\n",
            age=600 - 10 * number,
        )
    (trend,) = trends_in(tmp_path)
    (change,) = trend["changes"]
    assert (change["kind"], change["to"]) == ("step", trend["series"][10]["at"])
    assert {row["name"]: round(row["points"]) for row in change["functions"]} == {"retry": 30, "serve": -30}
    assert trends_in(tmp_path, "--focus", "main", "--since", "485s")[0]["changes"] == []
