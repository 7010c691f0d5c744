"""What becomes of results on their way to a file, a pipe or a terminal."""

import os
import pty
import re
import resource
import signal
import subprocess

import pytest
from harness import BIN, flamewright
from reading import written

STACKS = "".join(f"main;function_{number} {number + 1}\n" for number in range(2000))
# A title, a cleared screen, and the same in one byte and in UTF-8.
HOSTILE = b"main;evil\x1b]0;title\x07\x1b[2J\x9b2J\xc2\x9b2J\x7f\x08 3\nmain;other 1\n"
COMMANDS = [
    "top {}",
    "top {} --json",
    "info {}",
    "advise {}",
    "flame {}",
    "collapse {}",
    "convert {} --to folded",
    "convert {} --to speedscope",
    "diff-folded {0} {0}",
    "diff {0} {0} --json",
]


def command_line(command, profile):
    return [BIN / "flamewright", *command.format(profile).split()]


@pytest.fixture
def profile(tmp_path):
    return written(tmp_path, STACKS, "stacks.txt")


def shown_on_a_terminal(command):
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        try:
            while block := os.read(screen, 1 << 16):
                shown += block
        except OSError:  # how a terminal says that its last writer has gone
            os.close(screen)
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    "command",
    [c for c in COMMANDS if not c.startswith("advise")] + ["top {} --calls evil", "top {} --metric none"],
)
def test_control_characters_never_reach_a_terminal(tmp_path, command):
    shown = shown_on_a_terminal(command_line(command, written(tmp_path, HOSTILE + b"evil\x1b[2J\n")))
    assert "evil" in shown and not re.search("[\0-\t\v-\x1f\x7f-\x9f]", shown)


def test_a_file_keeps_every_byte_of_a_name(tmp_path):
    flamewright("convert", written(tmp_path, HOSTILE), "-o", tmp_path / "out.folded")
    assert (tmp_path / "out.folded").read_bytes() == HOSTILE


@pytest.mark.parametrize("command", COMMANDS + ["--help", "top --help"])
def test_a_closed_pipe_is_quiet(profile, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command_line(command, profile), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("command", COMMANDS)
def test_an_output_never_overwrites_an_input(tmp_path, profile, command):
    (tmp_path / "link.txt").symlink_to(profile)
    words = command_line(command, profile)
    assert "is also an input" in flamewright(*words[1:], "-o", tmp_path / "link.txt", exits=2).stderr
    with profile.open("a") as appended:
        assert subprocess.run(words, stdout=appended, stderr=subprocess.DEVNULL).returncode == 2
    assert profile.read_text() == STACKS


def test_a_picture_never_overwrites_its_attributes(tmp_path, profile):
    attributes = written(tmp_path, "main\ttitle=Start\n")
    flamewright("flame", profile, "--nameattr", attributes, "-o", attributes, exits=2)
    assert attributes.read_text() == "main\ttitle=Start\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_failed_write_leaves_the_old_file(tmp_path, profile, command):
    old = written(tmp_path, "old", "out.txt")
    done = flamewright(
        *command_line(command, profile)[1:],
        "-o",
        old,
        exits=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)),
    )
    assert f"{old}: writing failed" in done.stderr
    assert old.read_text() == "old" and sorted(os.listdir(tmp_path)) == ["out.txt", "stacks.txt"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_leaves_the_old_file(tmp_path, ending):
    old = written(tmp_path, "old", "out.svg")
    with subprocess.Popen([BIN / "flamewright", "flame", "-o", old], stdin=subprocess.PIPE) as drawing:
        # More than a pipe holds, so the command has opened its output and is reading.
        drawing.stdin.write(STACKS.encode() * 100)
        drawing.stdin.flush()
        drawing.send_signal(ending)
        assert drawing.wait(60) == -ending
    assert old.read_text() == "old" and os.listdir(tmp_path) == ["out.svg"]
