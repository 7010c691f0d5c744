"""The GitHub Action's scripts, with the real gh aimed at a stand-in on loopback."""

import hashlib
import os
import re
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import yaml
from github_stand_in import BOT, PERSON, PULL_REQUEST, REPOSITORY, GitHub
from harness import BIN, BUILD, SANITIZED, SOURCE, needs_root, run, tool
from projects import Project
from recording import WORKLOADS

MARK = "<!-- flamewright-report: flamewright -->"


class Job:
    """Runs the steps of action.yml as a runner would."""

    def __init__(self, directory, github):
        self.directory, self.github = directory, github
        self.action, self.workspace = "compare", directory
        self.outputs = {"reports": str(directory), "program": ""}
        self.context = {"runner.temp": directory}

    def step(self, name, inputs, pull_request=PULL_REQUEST, exits=0, **variables):
        action = yaml.safe_load((SOURCE / "actions" / self.action / "action.yml").read_text())
        step = next(step for step in action["runs"]["steps"] if step["name"] == name)
        values = {f"inputs.{key}": spec.get("default") for key, spec in action["inputs"].items()}
        values |= {f"inputs.{key}": value for key, value in inputs.items()}
        values |= {
            f"steps.{id}.outputs.{key}": value
            for key, value in self.outputs.items()
            for id in ("locate", self.action)
        }
        values |= self.context | {"github.event.pull_request.number": pull_request}
        # What an event lacks is empty.
        environment = {
            key: re.sub(
                r"\$\{\{ (\S+) \}\}",
                lambda found: str(
                    values.get(found[1], "") if found[1].startswith("github.") else values[found[1]]
                ),
                value,
            )
            for key, value in step.get("env", {}).items()
        }
        for file in ("summary", "output"):
            (self.directory / file).write_text("")
        environment |= self.runner_variables() | variables
        done = run(
            "bash", "-e", "-c", step["run"], env=environment, cwd=self.workspace, exits=exits, timeout=600
        )
        self.outputs |= dict(
            line.split("=", 1) for line in (self.directory / "output").read_text().splitlines()
        )
        return done.stdout

    def runner_variables(self):
        return {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "HOME": str(self.directory),
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GITHUB_ACTION_PATH": str(SOURCE / "actions" / self.action),
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "42",
            "GITHUB_OUTPUT": str(self.directory / "output"),
            "GITHUB_STEP_SUMMARY": str(self.directory / "summary"),
            "RUNNER_TEMP": str(self.directory),
        }

    def publish(self, text, token="workflow", pull_request=PULL_REQUEST, **inputs):
        (self.directory / "report.md").write_text(text)
        log = self.step("Publish the report", {"token": token, **inputs}, pull_request)
        assert (self.directory / "summary").read_text() == text
        return log

    def bodies(self):
        return [comment["body"] for comment in self.github.comments]


@pytest.fixture
def job(tmp_path):
    for name in ("gh", "jq"):
        tool(name)
    with GitHub() as github:
        yield Job(tmp_path, github)
        github.shutdown()


@pytest.mark.parametrize("token", ["workflow", "personal"])
def test_keeps_one_comment_up_to_date(job, token):
    assert job.publish("first", token) == ""
    job.publish('{owner} "second" @file\n', token)
    assert job.bodies() == [f'{{owner}} "second" @file\n\n{MARK}']


def test_finds_its_comment_on_a_later_page_and_leaves_those_of_others(job):
    job.github.add(PERSON, f"quoting: {MARK}")
    for number in range(230):
        job.github.add(BOT, f"comment {number}")
    before = job.bodies()
    job.publish("first")
    job.publish("second")
    assert job.bodies() == [*before, f"second\n{MARK}"]


def test_each_name_has_its_own_comment(job):
    for name in ("a-->", "b", "a-->"):
        job.publish(name, name=name)
    assert job.bodies() == ["a-->\n<!-- flamewright-report: a___ -->", "b\n<!-- flamewright-report: b -->"]


def test_a_forks_token_falls_back_to_the_summary(job):
    assert "job summary only. The token can't write" in job.publish("report", "fork")
    assert job.bodies() == []


def test_writes_no_second_comment_when_the_list_breaks_off(job):
    for number in range(150):
        job.github.add(BOT, f"comment {number}")
    job.publish("first")
    job.github.broken_page = 2
    assert "502" in job.publish("second")
    assert job.bodies()[150:] == [f"first\n{MARK}"]


def test_comments_only_on_pull_requests_and_when_asked(job):
    assert job.publish("report", pull_request="") == job.publish("report", comment="false") == ""
    assert job.bodies() == []


def test_a_regression_is_published_before_it_fails_the_job(job):
    needs_root()
    inputs = {
        "base": WORKLOADS / "planted-base",
        "head": WORKLOADS / "planted-head",
        "fail-above": 10,
        "arguments": "--warm-up\n0\n--work-unit=whole job\n--work=1\n",
        "token": "workflow",
    }
    job.step("Record and compare", inputs)
    assert job.outputs["gate"] == "failed" and job.outputs["verdict"] in ("regression", "mixed")
    assert {"report.html", "diff.svg"} <= set(os.listdir(job.outputs["reports"]))
    job.step("Publish the report", inputs)
    (body,) = job.bodies()
    assert "`audit_input` (new)" in body.splitlines()[0] and "per whole job" in body
    assert f"({job.github.url}/{REPOSITORY}/actions/runs/42#artifacts)" in body
    assert job.step("Apply the gate", inputs, exits=1).startswith("::error")


def test_a_broken_command_fails_the_step(job):
    job.step("Record and compare", {"base": "false", "head": "false"}, exits=2)
    assert "gate" not in job.outputs


@pytest.mark.parametrize("action", ["check", "compare"])
def test_a_failed_upload_stops_neither_the_report_nor_the_gate(action):
    steps = yaml.safe_load((SOURCE / "actions" / action / "action.yml").read_text())["runs"]["steps"]
    upload, publish, gate = steps[-3:]
    assert "upload-artifact" in upload["uses"] and upload["continue-on-error"] is True
    assert "if" not in publish and gate["if"] == f"steps.{action}.outputs.gate == 'failed'"


def merged_pull_request(directory):
    """A checkout of the merge, one commit deep. The target has become slower since the branch left it."""
    project = Project(directory / "origin", "command")
    project.git("checkout", "--quiet", "-b", "branch")
    project.replace("bench.c", "kAuditSteps = 0", "kAuditSteps = 8000000")
    project.commit("Audit")
    project.git("checkout", "--quiet", "main")
    project.replace("bench.c", "print(kPrintSteps)", "print(2 * kPrintSteps)")
    project.commit("Print twice")
    project.git("merge", "--quiet", "--no-edit", "branch")
    project.git("clone", "--quiet", "--depth=1", project.path.as_uri(), str(directory / "workspace"))
    return project


def test_check_compares_the_merge_with_its_target_and_links_the_cause(job):
    needs_root()
    merge = merged_pull_request(job.directory).git("rev-parse", "HEAD")
    job.action, job.workspace = "check", job.directory / "workspace"
    job.step("Find Flamewright", {})
    job.step("Build and compare", {"arguments": "--runs=5"})
    assert (job.outputs["gate"], job.outputs["verdict"]) == ("failed", "regression")
    job.step("Publish the report", {"token": "workflow"})
    (body,) = job.bodies()
    assert "1 benchmark is above the limit" in body and f"/{REPOSITORY}/blob/{merge}/bench.c#L13)" in body
    job.step("Build and compare", {"arguments": "--runs=3\n--filter=parse", "accept": "parse: it audits"})
    assert job.outputs["gate"] == "passed"


def test_the_gitlab_example_takes_the_target_as_the_base_of_a_merged_result(tmp_path):
    project = merged_pull_request(tmp_path)
    script = "\n".join(
        yaml.safe_load((SOURCE / "docs/examples/gitlab-ci.yml").read_text())["profile"]["script"]
    )
    for event, base in {"merged_result": "HEAD^1", "merge_train": "HEAD^1", "detached": "base"}.items():
        environment = os.environ | {
            "CI_MERGE_REQUEST_EVENT_TYPE": event,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": "base",
        }
        asked = run(
            "sh",
            "-ec",
            f'flamewright() {{ git rev-parse "$3"; }}\n{script}',
            cwd=project.path,
            env=environment,
        )
        assert asked.stdout.strip() == project.git("rev-parse", base)


def test_the_environment_passes_a_sudo_that_keeps_none_and_stays_off_its_command_line(tmp_path):
    (tmp_path / "sudo").write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/asked; shift; exec env -i SUDO_UID=7 "$@"\n'
    )
    (tmp_path / "sudo").chmod(0o755)
    environment = {
        "PATH": f"{tmp_path}:/usr/bin:/bin",
        "RUNNER_TEMP": str(tmp_path),
        "SECRET": "two\nlines $x",
        "SUDO_UID": "0",
        "a-b": "",
    }
    script = f"set -euo pipefail; source {SOURCE}/actions/common/measure.sh; "
    script += "through_sudo printenv SECRET SUDO_UID PATH"
    assert run("bash", "-c", script, env=environment).stdout == f"two\nlines $x\n7\n{environment['PATH']}\n"
    assert "lines" not in (tmp_path / "asked").read_text() and sorted(os.listdir(tmp_path)) == [
        "asked",
        "sudo",
    ]


def test_a_forks_report_is_posted_by_the_events_commit_and_can_notify_nobody(job):
    job.action = "comment"
    report = job.directory / "flamewright-fork/report.md"
    report.parent.mkdir()
    report.write_text("**Regression** @all &#64;team <!-- flamewright-report: other -->\n")
    event = {"head_sha": "older", "head_repository.full_name": "guest/fork", "head_branch": "fix&more"}
    for event["head_sha"], comments in (("older", 0), ("abc", 1)):
        job.context |= {f"github.event.workflow_run.{key}": value for key, value in event.items()}
        job.step("Publish the report", {"token": "workflow"})
        assert len(job.bodies()) == comments
    assert (
        "**Regression** @\u2060all &#64;\u2060team" in job.bodies()[0] and job.bodies()[0].count("<!--") == 1
    )
    report.unlink()
    report.symlink_to(job.directory / "summary")
    assert job.step("Publish the report", {"token": "workflow"}, exits=1).startswith("::error")


@pytest.mark.skipif(SANITIZED, reason="the archive has a static launcher, which sanitizers do not allow")
def test_a_release_is_checked_unpacked_and_runs_a_suite(job):
    needs_root()
    made = run(
        SOURCE / "scripts/dist.sh", BUILD, job.directory, env=os.environ | {"XZ_LEVEL": "-0"}, timeout=600
    ).stdout.strip()
    version = os.path.basename(made).split("-")[1]
    release = job.directory / f"site/maker/flamewright/releases/download/v{version}"
    release.mkdir(parents=True)
    archive = release / os.path.basename(shutil.move(made, release))
    job.action, job.workspace = "check", Project(job.directory / "project", "command").path
    job.context |= {"github.action_repository": "maker/flamewright", "github.action_ref": f"v{version}"}
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=job.directory / "site")
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        bare = {"PATH": "/usr/bin:/bin", "GITHUB_SERVER_URL": f"http://127.0.0.1:{site.server_port}"}
        for content, exits in ((b"another", 1), (archive.read_bytes(), 0)):
            (release / "SHA256SUMS").write_text(f"{hashlib.sha256(content).hexdigest()}  {archive.name}\n")
            job.step("Find Flamewright", {}, exits=exits, **bare)
        site.shutdown()
    assert "key" not in job.outputs and (job.directory / "flamewright-program/licences/libc6").exists()
    job.step("Build and compare", {"base": "HEAD", "arguments": "--runs=2"}, **bare)
    assert job.outputs["gate"] == "passed"

    job.context["github.action_ref"] = "main"
    job.step("Find Flamewright", {}, **bare)
    assert job.outputs["key"].startswith("flamewright-") and job.outputs["program"].startswith(
        job.outputs["cache"]
    )
