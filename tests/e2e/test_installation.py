"""What `cmake --install` puts under a prefix. './run test-packages' tries the Debian packages."""

import json
import re
import shlex

import pytest
from harness import BUILD, run, tool


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("a prefix")
    run(tool("cmake"), "--install", BUILD, "--prefix", directory)
    return directory


def commands_of(prefix):
    overview = run(prefix / "bin/flamewright", "--help").stdout
    names = re.findall(r"^  (\S+)", overview.partition("Commands:")[2].partition("\n\n")[0], re.MULTILINE)
    assert {"record", "agent", "flame"} <= set(names)
    return [name for name in names if name != "view" or (prefix / "bin/flamewright-gui").exists()]


def test_rules_are_found_under_the_prefix(prefix):
    advice = run(prefix / "bin/flamewright", "advise", "--json", "-", input="main;malloc 90\nmain;work 10\n")
    assert json.loads(advice.stdout)["findings"]


def test_man_pages_render_cleanly_and_hold_every_option(prefix):
    helps = {f"flamewright-{name}": [prefix / "bin/flamewright", name] for name in commands_of(prefix)}
    helps |= {name: [prefix / "bin" / name] for name in ("flamewright-server", "flamewright-load")}
    for page, command in helps.items():
        shown = run(tool("man"), "--warnings", "-E", "ascii", "-l", prefix / f"share/man/man1/{page}.1.gz")
        assert shown.stderr == "" and "EXAMPLES" in shown.stdout
        options = re.findall(r"^  (?:-\w,)?(--[\w-]+)", run(*command, "--help").stdout, re.MULTILINE)
        assert options and not [option for option in options if option not in shown.stdout]


@pytest.mark.parametrize(
    "line, expected",
    [
        ("flamewright ag", ["agent"]),
        ("flamewright agent --keep", ["--keep", "--keep-size"]),
        ("flamewright record --mode o", ["off-cpu"]),
        ("flamewright-server --backend i", ["io_uring"]),
    ],
)
def test_bash_completes(prefix, line, expected):
    words = line.split()
    script = f"""source {shlex.quote(str(prefix / "share/bash-completion/completions" / words[0]))}
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1}
        read -r _ _ function _ < <(complete -p {words[0]})
        $function {words[0]} {words[-1]} {words[-2]}
        echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script).stdout.split() == expected


def test_zsh_completes(prefix):
    # Only an interactive shell completes, so the line is typed into one.
    script = r"""zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
        zpty -w shell "flamewright() { echo ran \$@.; }"
        zpty -w shell $'flamewright ag\t--push-se\tpa\t--mode o\t'
        zpty -w shell exit
        zpty -r shell"""
    typed = run(tool("zsh"), "-f", "-c", script, "zsh", prefix / "share/zsh/vendor-completions").stdout
    assert "ran agent --push-server=parca --mode off-cpu." in typed


def test_systemd_finds_nothing_wrong_with_the_service(prefix, tmp_path_factory):
    unit = tmp_path_factory.mktemp("unit") / "flamewright-agent.service"
    # systemd itself looks for the program under /usr and /usr/local only.
    installed = (prefix / "lib/systemd/system" / unit.name).read_text()
    unit.write_text(installed.replace("=flamewright-agent ", f'="{prefix}/bin/flamewright-agent" '))
    checked = run(tool("systemd-analyze"), "verify", "--man=no", "--recursive-errors=no", unit)
    assert unit.name not in checked.stderr
    run(tool("systemd-analyze"), "security", "--offline=yes", "--threshold=35", unit)
