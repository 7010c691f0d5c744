"""The manual's links lead somewhere, and the commands that need only a profile run as written."""

import os
import re
import shutil

import pytest
from harness import BIN, SOURCE, flamewright, run

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
CODE = re.compile(r"^```.*?^```", re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", CODE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples(page):
    """Each flamewright command in the page's code blocks, without a prompt or sudo."""
    blocks = "\n".join(CODE.findall(page.read_text()))
    return re.findall(r"^(?:\$ )?(?:sudo )?(?:build/bin/)?(flamewright [a-z].*)", blocks, re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", CODE.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_every_flag_in_an_example_exists():
    commands = [example for page in PAGES for example in examples(page)]
    assert len(commands) > 30
    for command in commands:
        words = re.split(r" (?:--|\||#) ", re.sub(r"'[^']*'", "''", command))[0].split()
        known = set(re.findall(r"(?<![\w-])--?[\w-]+", flamewright(words[1], "--help").stdout))
        flags = {word.split("=")[0] for word in words[2:] if re.match(r"--?[a-zA-Z]", word)}
        assert flags <= known, command


def test_examples_on_a_profile_run_as_written(tmp_path):
    stacks = "app;main;send;tcp_sendmsg_[k] 30\napp;main;parse 10\n"
    flamewright("convert", "-o", tmp_path / "cpu.pprof", input=stacks)
    for name in ("before.pprof", "after.pprof"):
        shutil.copy(tmp_path / "cpu.pprof", tmp_path / name)
    on_a_profile = re.compile(r"flamewright (top|info|flame|convert|diff|advise) (cpu|before)\.pprof")
    commands = [example for page in PAGES for example in examples(page) if on_a_profile.match(example)]
    assert len(commands) > 8
    for command in commands:
        run("bash", "-c", command, cwd=tmp_path, env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"})
