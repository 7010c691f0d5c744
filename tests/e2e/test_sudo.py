"""Under sudo, every command has the rights of the user who ran it, unless it is told to stay root."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from agents import slice_files
from harness import BIN, BUILD, SOURCE, needs_root, run
from plans import BRIEFLY, SERVER, load_of, steps_in, write_plan

NOBODY = 65534
AS_SUDO_SETS = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
SECRET = "secret;stack 7\n"
ONE_RUN = ["--base", "true", "--head", "true", "--runs", 1, "--warm-up", 0]


@pytest.fixture(scope="module")
def programs():
    """A copy that anyone may run, since the build directory may be closed to other users."""
    needs_root()
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        shutil.copytree(BIN, f"{directory}/bin", symlinks=True)
        shutil.copytree(BUILD / "share", f"{directory}/share")
        yield Path(directory, "bin")


@pytest.fixture
def home():
    """The user's directory. In it, `closed` is root's alone, and each `link*` points into that."""
    needs_root()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "mine.folded").write_text("main;work 3\n")
        (directory / "closed").mkdir(mode=0o700)
        shutil.copytree(SOURCE / "tests/samples/store-1", directory / "closed/store")
        for ending in ("folded", "svg", "md", "png"):
            (directory / f"closed/file.{ending}").write_text(SECRET)
            (directory / f"link.{ending}").symlink_to(f"closed/file.{ending}")
        (directory / "link").symlink_to("closed")
        os.chown(directory, NOBODY, NOBODY)
        yield directory


@pytest.fixture
def sudo(programs, home):
    def start(*arguments, variables=AS_SUDO_SETS, **options):
        environment = {name: value for name, value in os.environ.items() if "SUDO" not in name}
        return run(programs / "flamewright", *arguments, cwd=home, env=environment | variables, **options)

    return start


def owners_below(directory):
    return {path.lstat().st_uid for path in [directory, *directory.rglob("*")]}


def contents_of(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


REFUSED = [
    ["flame", "mine.folded", "-o", "link.svg"],
    ["convert", "mine.folded", "-o", "link.folded"],
    ["diff", "mine.folded", "mine.folded", "-o", "link.md"],
    ["compare", *ONE_RUN, "-o", "link.md"],
    ["compare", *ONE_RUN, "--keep", "link"],
    ["record", "-o", "link.svg", "--", "true"],
    ["record", "-o", "out.svg", "--", "closed/program"],
    ["tune", "demo", "-o", "link"],
    ["tune", "link.md", "-o", "results"],
    ["tune", "--restore-host", "--host-root", "link"],
    ["agent", "--name", "none", "--store", "link"],
    ["agent", "--name", "none", "--store", "store", "--push", "http://127.0.0.1:1"]
    + ["--push-token-file", "link.md"],
    ["agent", "--config", "link.md"],
    ["view", "mine.folded", "--screenshot", "link.png"],
    ["top", "closed/store"],
    ["top", "link"],
    ["diff-folded", "link.folded", "mine.folded"],
    *([command, "link.folded"] for command in ("flame", "top", "info", "advise", "collapse")),
]


@pytest.mark.parametrize("arguments", REFUSED, ids=lambda words: " ".join(map(str, words)))
def test_what_the_user_may_not_open_is_refused_with_the_way_out(sudo, home, arguments):
    before = contents_of(home / "closed")
    done = sudo(*arguments, exits=2)
    assert "--stay-root" in done.stderr and "secret" not in done.stdout + done.stderr
    assert contents_of(home / "closed") == before


def test_pkexec_counts_as_sudo(sudo):
    assert "--stay-root" in sudo("top", "link.folded", variables={"PKEXEC_UID": str(NOBODY)}, exits=2).stderr


def test_staying_root(sudo, home):
    sudo("convert", "--stay-root", "link.folded", "-o", "copy.folded")
    assert (home / "copy.folded").read_text() == SECRET and owners_below(home / "copy.folded") == {0}
    sudo("top", "closed/store", variables=AS_SUDO_SETS | {"FLAMEWRIGHT_STAY_ROOT": "1"})
    # As another option's value it is no flag.
    sudo("flame", "link.folded", "--title=--stay-root", exits=2)


@pytest.mark.parametrize("flags, user", [([], NOBODY), (["--stay-root"], 0)])
def test_a_comparison_and_its_commands(sudo, home, flags, user):
    sides = ["--base", "grep ^Uid /proc/self/status > ids", "--head", "true", "--runs", 1, "--warm-up", 0]
    sudo("compare", *sides, "--keep", "kept/runs", "-o", "report.md", *flags)
    assert (home / "ids").read_text().split()[1:] == [str(user)] * 4
    assert owners_below(home / "kept") == owners_below(home / "report.md") == {user}


def test_a_plan_sets_up_its_network_as_root_and_runs_its_programs_as_the_user(sudo, home):
    def telling(name, command):
        return ["sh", "-c", f'grep -E "^(Uid|CapPrm)" /proc/self/status > {name}; exec "$@"', "sh", *command]

    steps = '[[steps]]\nname = "only"\n[knobs]\nnet.conntrack = true\n'
    plan = write_plan(home, steps, telling("server", SERVER), telling("load", load_of()), 'network = "veth"')
    sudo("tune", plan, "-o", "out", *BRIEFLY[:-1], 999)
    assert steps_in(home)["only"]["runs"] and list((home / "out/steps").rglob("*.pprof"))
    assert owners_below(home / "out") == {NOBODY}
    for name in ("server", "load"):
        assert (home / name).read_text().split() == ["Uid:", *[str(NOBODY)] * 4, "CapPrm:", "0" * 16]


def test_an_agent_samples_roots_program_into_the_users_store(stage, home):
    stage.store = home / "store"
    stage.busy_program()
    agent = stage.agent("--keep", "1s", environment=AS_SUDO_SETS)
    stage.wait_for_samples(agent)
    agent.stop()
    assert slice_files(stage.store) and owners_below(stage.store) == {NOBODY}
    assert "three_parts" in run(BIN / "flamewright", "convert", stage.store, "--to", "folded").stdout


def test_doctor_judges_the_rights_that_the_recorder_would_have(sudo):
    assert json.loads(sudo("doctor", "--json").stdout) == json.loads(
        sudo("doctor", "--json", "--stay-root").stdout
    )
