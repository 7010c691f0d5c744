"""The viewer as a program: its command line, its screenshots, and a real window under Xvfb."""

import os
import struct
import subprocess

import pytest
from harness import BIN, flamewright, needs, needs_root, run, tool
from serving import wait_until

VIEWER = BIN / "flamewright-gui"
STACKS = "main;parse 10\nmain;respond;tcp_sendmsg_[k] 30\n"


@pytest.fixture
def home(tmp_path):
    """An environment with no display, and with settings of its own."""
    needs(VIEWER.exists(), "the viewer")
    (tmp_path / "a.folded").write_text(STACKS)
    (tmp_path / "b.folded").write_text(STACKS + "main;validate 20\n")
    kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    return kept | {"XDG_CONFIG_HOME": str(tmp_path / "config"), "XDG_RUNTIME_DIR": str(tmp_path)}


def test_screenshots_need_no_display_and_leave_no_settings(home, tmp_path):
    def shot(*arguments, **options):
        flamewright(
            "view",
            *arguments,
            "--screenshot",
            "s.png",
            "--size",
            "900x500",
            env=home,
            cwd=tmp_path,
            **options,
        )
        return (tmp_path / "s.png").read_bytes()

    plain = shot("a.folded")
    assert struct.unpack(">II", plain[16:24]) == (900, 500)
    assert shot("-", input=STACKS) == plain
    others = [
        shot("--diff", "a.folded", "b.folded"),
        shot("a.folded", "--search", "tcp"),
        shot("a.folded", "--theme", "dark"),
    ]
    assert len({plain, *others}) == 4
    assert not (tmp_path / "config").exists()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["missing.pprof", "--screenshot", "s.png"], "missing.pprof"),
        (["--diff", "a.folded"], "takes two profiles"),
        (["a.folded"], "no display"),
    ],
)
def test_says_what_is_wrong(home, tmp_path, arguments, words):
    assert words in run(VIEWER, *arguments, env=home, cwd=tmp_path, exits=2).stderr
    assert not (tmp_path / "s.png").exists()


def test_a_screenshot_never_replaces_a_file_of_an_open_directory(home, tmp_path):
    done = run(VIEWER, ".", "--screenshot", "a.folded", env=home, cwd=tmp_path, exits=2)
    assert "is also an input" in done.stderr and (tmp_path / "a.folded").read_text() == STACKS


def test_a_real_window_opens_takes_keys_and_remembers(home, tmp_path):
    # Without -noreset it restarts whenever xdotool leaves, and drops a viewer that is just connecting.
    command = [tool("Xvfb"), "-noreset", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        home["DISPLAY"] = ":" + server.stdout.readline().strip()
        viewer = subprocess.Popen([VIEWER, "--diff", "a.folded", "b.folded"], env=home, cwd=tmp_path)

        def xdotool(*words):
            return run(tool("xdotool"), *words, env=home, exits=None).stdout.split()

        def quits():
            xdotool("windowfocus", window, "key", "ctrl+q")
            return viewer.poll() is not None

        try:
            window = wait_until(lambda: xdotool("search", "--name", "b.folded against a.folded"))[0]
            wait_until(quits)
        finally:
            viewer.kill()
            server.terminate()
    assert viewer.returncode == 0
    assert "b.folded" in (tmp_path / "config/flamewright/viewer.conf").read_text()


def test_the_recorder_runs_a_command_as_whoever_ran_pkexec():
    needs_root()
    needs((BIN / "flamewright-record").exists(), "the recorder")
    environment = {name: value for name, value in os.environ.items() if "SUDO" not in name}
    done = flamewright(
        "record", "-o", "/dev/null", "--", "id", "-u", env=environment | {"PKEXEC_UID": "65534"}
    )
    assert done.stdout == "65534\n"
