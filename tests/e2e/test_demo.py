"""What `./run demo` runs once everything is built, with shorter runs."""

import json
import os
from xml.etree import ElementTree

import pytest
from harness import BIN, SOURCE, flamewright, needs_root, run, stacks_of
from plans import results_in, tune, write_plan
from serving import wait_until

STEPS = ["steps/00-read-write", "steps/01-recv-send"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Its directory and its output. The viewer is a stand-in that notes its arguments."""
    needs_root()
    directory = tmp_path_factory.mktemp("demo")
    (directory / "flamewright").symlink_to(BIN / "flamewright")
    (directory / "flamewright-gui").write_text('#!/bin/sh\necho "$@"\n')
    (directory / "flamewright-gui").chmod(0o755)
    flags = ["-d", "600ms", "--warm-up", "0", "--repeats", "3", "-F", "4999"]
    done = run(
        SOURCE / "scripts/demo.sh", directory, directory / "out", *flags, env=os.environ | {"DISPLAY": "none"}
    )
    return directory / "out", done


def test_it_shows_progress_and_figures_writes_graphs_and_opens_the_viewer(demo):
    directory, done = demo
    assert "[6/6]" in done.stderr
    for step in results_in(directory.parent)["steps"]:
        assert f"{step['cpu_us_per_request']:.2f}" in done.stdout
    graphs = [word for word in done.stdout.split() if word.startswith("/") and word.endswith(".svg")]
    assert len(graphs) == 3 and all(
        ElementTree.parse(graph).getroot().tag.endswith("svg") for graph in graphs
    )
    opened = wait_until((directory / "viewer.log").read_text)
    assert opened.split() == [
        "--diff",
        *(f"{directory}/pairs/01-recv-send/{side}" for side in ("base", "head")),
    ]


@pytest.mark.parametrize("step, call", zip(STEPS, ["write", "send"]))
def test_samples_in_tcp_sendmsg_show_their_callers_through_libc_to_the_threads_start(demo, step, call):
    def is_whole(stack):
        user = [frame for frame in stack.split(";")[1:] if not frame.endswith("_[k]")]
        in_libc = any(call in frame for frame in user[-5:])  # newer glibc adds three for cancellation
        return in_libc and "clone" in user[0] and "start_thread" in user[1] and "Loop::run" in stack

    sending = {
        stack: weight for stack, weight in stacks_of(demo[0] / step).items() if ";tcp_sendmsg_[k]" in stack
    }
    assert (
        sum(weight for stack, weight in sending.items() if is_whole(stack))
        >= 0.99 * sum(sending.values())
        > 0
    )


def test_the_diff_shows_vfs_write_going_and_sys_sendto_arriving(demo):
    flamewright("diff", *(demo[0] / step for step in STEPS), "-o", demo[0] / "diff.json")
    functions = {
        entry["name"]: entry for entry in json.loads((demo[0] / "diff.json").read_text())["functions"]
    }
    assert functions["vfs_write"]["base_share"] > 0.2 > 0.01 > functions["vfs_write"]["head_share"]
    assert functions["__sys_sendto"]["head_share"] > 0.2 > 0.01 > functions["__sys_sendto"]["base_share"]
    picture = (demo[0] / "graphs/01-recv-send.diff.svg").read_text()
    assert "vfs_write (gone" in picture and "__sys_sendto (new" in picture


def test_only_the_recorder_goes_through_sudo(tmp_path):
    needs_root()
    (tmp_path / "sudo").write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/asked\ntrap "" INT\n"$@"\n')
    (tmp_path / "sudo").chmod(0o755)  # like the real one, it can't be signalled
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    tune(write_plan(tmp_path), tmp_path, "-F", 999, "--sudo", env=environment)
    assert (tmp_path / "asked").read_text().split() == [str((BIN / "flamewright-record").resolve())]
    assert stacks_of(tmp_path / "out/steps/00-only")
