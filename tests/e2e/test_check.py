"""`flamewright check` on commands: checkouts, reports, acceptance and bisecting."""

import json
import os
import signal
import subprocess

import jsonschema
import pytest
from checking import check, percent, suite_of
from harness import BIN, SOURCE, flamewright, needs_root, run, tool
from projects import Project
from serving import wait_until

BRIEFLY = ["--runs", 2]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project", "command")


def plant(project, percent_more):
    project.replace("bench.c", "kAuditSteps = 0", f"kAuditSteps = {400_000 * percent_more}")


def contents(directory):
    return {
        path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in directory.rglob("*")
    }


def test_a_regression_leads_the_report_with_its_cause_and_the_users_tree_is_untouched(
    project, tmp_path, browser
):
    plant(project, 20)
    head = project.commit("Audit the input")
    before = contents(project.path)
    outputs = [word for ending in ("md", "html", "svg") for word in ("-o", tmp_path / f"report.{ending}")]
    kept = tmp_path / "kept"
    report, done = check(project, *outputs, "--source-url", "https://git.test/blob", "--keep", kept, exits=1)
    assert (kept / "check.json").read_text() == (tmp_path / "check.json").read_text()
    assert list((kept / report["benchmarks"]["parse"]["directory"] / "head").glob("*.pprof"))
    assert contents(project.path) == before

    parse, steady = report["benchmarks"].values()
    assert (report["verdict"], report["gate"]["outcome"], parse["name"]) == ("regression", "failed", "parse")
    assert percent(parse) == pytest.approx(20, abs=3) and parse["design"]["interleaved"]
    assert (parse["causes"][0]["name"], parse["causes"][0]["file"]) == ("audit", "bench.c")
    assert steady["gate"]["outcome"] == "passed"
    jsonschema.validate(
        report | {"benchmarks": [parse, steady]}, json.loads((SOURCE / "docs/check.schema.json").read_text())
    )
    jsonschema.validate(parse, json.loads((SOURCE / "docs/diff.schema.json").read_text()))
    assert done.stdout.startswith("1 of 2 benchmarks is slower: parse, by ")

    link = f"https://git.test/blob/{head}/bench.c#L13"
    assert f"]({link})" in (tmp_path / "report.md").read_text()
    browser.get((tmp_path / "report.html").as_uri())
    assert browser.find_element("link text", "bench.c:13").get_attribute("href") == link
    assert browser.execute_script("return !!flamewright.graph('benchmark1-graph')")


def test_the_head_is_the_working_tree_without_what_git_ignores(tmp_path):
    library = Project(tmp_path / "library", files={"version": "old\n"})
    seen = "(cat edited ../library/version; ls; git describe --tags --abbrev=0) | xargs >> " + str(
        tmp_path / "seen"
    )
    files = {".gitignore": "ignored\n", "in/edited": "before\n", "in/removed": ""}
    files["in/flamewright.toml"] = suite_of(
        ("nothing", "true"), top=f"build = {json.dumps(['sh', '-c', seen])}"
    )
    project = Project(tmp_path / "project", files=files)
    project.git("submodule", "add", str(library.path), "library")
    project.commit("Add the library")
    project.write({"in/edited": "after\n", "in/untracked": "", "in/ignored": "", "library/version": "new\n"})
    (project.path / "in/removed").unlink()
    # As in a git hook.
    hooked = os.environ | {
        "GIT_DIR": str(project.path / ".git"),
        "GIT_INDEX_FILE": str(project.path / ".git/index"),
    }
    status = project.git("status", "--porcelain", "--branch")
    report, _ = check(project, "in/flamewright.toml", *BRIEFLY, base="HEAD", env=hooked)
    assert (tmp_path / "seen").read_text().splitlines() == [
        "after new edited flamewright.toml untracked base",
        "before old edited flamewright.toml removed base",
    ]
    assert report["modified"] and project.git("status", "--porcelain", "--branch") == status


def test_a_shallow_clone_with_a_base_that_no_branch_has(tmp_path):
    origin = Project(tmp_path / "origin", files={"flamewright.toml": suite_of(("nothing", "true"))})
    base, _ = origin.commit("Second"), origin.commit("Third")
    origin.git("clone", "--quiet", "--depth=1", origin.path.as_uri(), str(tmp_path / "clone"))
    origin.path = tmp_path / "clone"
    needs_root()
    assert (
        "A shallow clone may have to fetch it"
        in flamewright("check", "--base", base, cwd=origin.path, exits=2).stderr
    )
    origin.git("fetch", "--quiet", "--depth=1", "origin", base)
    assert check(origin, *BRIEFLY, base=base)[0]["base_commit"] == base


def test_benchmarks_that_are_new_gone_or_fail_are_reported_as_such(tmp_path):
    hostile = "<img src=x>|@all\x1b[2J"
    text = suite_of(
        ("steady", "true"),
        (hostile, "test -e old || { echo '<b>it broke' >&2; exit 3; }"),
        ("mended", "test ! -e old"),
    )
    text += "".join(f'[[benchmark]]\nname = "{name}"\ncommand = ["./{name}"]\n' for name in ("old", "fresh"))
    project = Project(tmp_path / "project", files={"flamewright.toml": text, "old": "#!/bin/sh\n"})
    (project.path / "old").rename(project.path / "fresh")
    report, done = check(
        project, *BRIEFLY, "-o", tmp_path / "report.md", "-o", tmp_path / "report.html", exits=2
    )
    statuses = {name: one["status"] for name, one in report["benchmarks"].items()}
    assert statuses == {
        hostile: "failed",
        "mended": "failed-in-base",
        "fresh": "new",
        "old": "gone",
        "steady": "measured",
    }
    assert next(iter(statuses)) == hostile and "status 3\n" in report["benchmarks"][hostile]["failure"]
    assert "1 fails. 1 fails in the base. 1 is new. 1 is gone." in done.stdout and "\x1b" not in done.stdout
    for page in (
        run(tool("cmark-gfm"), "--unsafe", "-e", "table", tmp_path / "report.md").stdout,
        (tmp_path / "report.html").read_text(),
    ):
        assert "&lt;b&gt;it broke" in page and "<img" not in page


def test_an_accepted_regression_passes_with_its_reason_but_only_in_the_change_that_accepts_it(project):
    plant(project, 20)
    only = ["--filter", "parse", "--runs", 4]
    report, done = check(
        project, *only, "--accept", "parse: it audits: all of it", "--accept", "pars: a slip"
    )
    assert (
        report["benchmarks"]["parse"]["accepted"] == "it audits: all of it"
        and report["gate"]["outcome"] == "passed"
    )
    assert "Accepted: it audits: all of it" in done.stdout and "Did you mean 'parse'?" in done.stderr

    with (project.path / "flamewright.toml").open("a") as file:
        file.write('[[accept]]\nbenchmark = "parse"\nreason = "it audits"\n')
    assert check(project, *only)[0]["benchmarks"]["parse"]["accepted"] == "it audits"
    project.commit("Audit the input")
    project.replace("bench.c", "kAuditSteps = 8", "kAuditSteps = 20")
    assert check(project, *only, base="HEAD", exits=1)[0]["benchmarks"]["parse"]["accepted"] is None


def test_bisecting_finds_the_commit_and_skips_those_that_do_not_build(project):
    commits = {}
    for number in range(1, 9):
        if number in (4, 5):
            project.replace("bench.c", *(("int main", "int int main") if number == 4 else ("int int", "int")))
        if number == 6:
            plant(project, 20)
        commits[number] = project.commit(f"Change {number}")
    report, done = check(project, "--bisect", "--filter", "parse", exits=1)
    assert report["first_bad_commit"] == commits[6] and report["bisection"]["confirmed"]
    assert report["bisection"]["skipped"] == [commits[4]]
    assert f"is {commits[6][:10]} (Change 6). Against its parent, parse is " in done.stdout


def test_bisecting_names_no_one_commit_when_its_parent_does_not_build(project):
    project.replace("bench.c", "int main", "int int main")
    broken = project.commit("Break the build")
    project.replace("bench.c", "int int", "int")
    plant(project, 20)
    mended = project.commit("Mend it")
    report, _ = check(project, "--bisect", "--filter", "parse", exits=1)
    assert report["first_bad_commit"] is None and report["bisection"]["suspects"] == [broken, mended]


@pytest.mark.parametrize(
    "text, words",
    [
        ("", "names no benchmark"),
        ("version = 2", "flamewright.toml:1: it is for a later Flamewright"),
        ("fail_abov = 2", "Did you mean 'fail_above'?"),
        ('build = "make"', "flamewright.toml:1: 'build' must be a list of words"),
        ('[benchmark]\ncommand = ["true"]', "Start each with [[benchmark]]"),
        ('[[benchmark]]\nharness = "jmh"\ncommand = ["true"]', "flamewright.toml:2: 'harness' must be"),
        (suite_of(("one", "true"), ("one", "true")), "a second benchmark is called 'one'"),
        (
            suite_of(("one", "true"), top='build = [["true"], ["sh", "-c", "echo no rule; false"]]'),
            "status 1\n  no rule",
        ),
    ],
)
def test_a_wrong_file_or_build_says_where_and_why(tmp_path, text, words):
    needs_root()
    project = Project(tmp_path, files={"flamewright.toml": text})
    assert words in flamewright("check", "--base", "base", cwd=project.path, exits=2).stderr


def test_an_interrupted_build_leaves_nothing_behind(tmp_path):
    needs_root()
    build = json.dumps(["sh", "-c", f"sleep 100 & echo $! > {tmp_path}/pid; wait"])
    project = Project(
        tmp_path / "project", files={"flamewright.toml": suite_of(("one", "true"), top=f"build = {build}")}
    )
    (tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    with subprocess.Popen(
        [BIN / "flamewright", "check", "--base", "base"], cwd=project.path, env=environment
    ) as process:
        pid = int(wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
        process.send_signal(signal.SIGINT)
    assert process.returncode == 2 and not os.listdir(tmp_path / "scratch")
    wait_until(lambda: not os.path.exists(f"/proc/{pid}/exe"))
