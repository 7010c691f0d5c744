"""The GitHub Action's scripts, with the real gh aimed at a stand-in on loopback."""

import os
import re

import pytest
import yaml
from github_stand_in import BOT, PERSON, PULL_REQUEST, REPOSITORY, GitHub
from harness import BIN, SOURCE, needs_root, run, tool
from recording import WORKLOADS

ACTION = SOURCE / "actions/compare"
MARK = "<!-- flamewright-report: flamewright -->"


class Job:
    """Runs the steps of action.yml as a runner would."""

    def __init__(self, directory, github):
        self.directory, self.github = directory, github
        self.action = yaml.safe_load((ACTION / "action.yml").read_text())
        self.outputs = {"reports": str(directory)}

    def step(self, name, inputs, pull_request=PULL_REQUEST, exits=0):
        step = next(step for step in self.action["runs"]["steps"] if step["name"] == name)
        values = {f"inputs.{key}": spec.get("default") for key, spec in self.action["inputs"].items()}
        values |= {f"inputs.{key}": value for key, value in inputs.items()}
        values |= {f"steps.compare.outputs.{key}": value for key, value in self.outputs.items()}
        values["github.event.pull_request.number"] = pull_request
        environment = {
            key: re.sub(r"\$\{\{ (\S+) \}\}", lambda found: str(values[found[1]]), value)
            for key, value in step.get("env", {}).items()
        }
        for file in ("summary", "output"):
            (self.directory / file).write_text("")
        environment |= self.runner_variables()
        done = run(
            "bash", "-e", "-c", step["run"], env=environment, cwd=self.directory, exits=exits, timeout=600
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
            "GITHUB_ACTION_PATH": str(ACTION),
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
