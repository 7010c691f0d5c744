"""top, info, convert and the selection options that they share."""

import json
import re

import pytest
from harness import flamewright, stacks_of

SAMPLES = """\
web 10/11 100.000000: 1000000 cpu-clock:
\tffffffff81000010 tcp_sendmsg+0x1 ([kernel.kallsyms])
\t7f0000001000 send+0x1 (/usr/lib/libc.so.6)
\t401000 main+0x1 (/srv/web)

web 10/11 101.000000: 1000000 cpu-clock:
\t402000 parse+0x1 (/srv/web)
\t402010 parse+0x11 (/srv/web)
\t401010 main+0x11 (/srv/web)

cron 20/20 102.000000: 2000000 cpu-clock:
\t403000 [unknown] (/usr/lib/libz.so.1)
\t401000 main+0x1 (/srv/cron)

"""


@pytest.fixture
def profile(tmp_path):
    path = tmp_path / "samples.perf"
    path.write_text(SAMPLES)
    return path


def top(*arguments):
    rows = json.loads(flamewright("top", *arguments, "--json").stdout)["functions"]
    return {row["name"]: (row["self"] // 1_000_000, row["total"] // 1_000_000) for row in rows}


def test_top_gives_self_and_total_by_function_and_module(profile):
    assert top(profile) == {
        "[libz.so.1]": (2, 2),
        "parse": (1, 1),
        "tcp_sendmsg": (1, 1),
        "main": (0, 4),
        "send": (0, 1),
    }
    assert top(profile, "--by", "module")["web"] == (1, 2)
    assert list(top(profile, "--sort", "total", "-n", 1)) == ["main"]


def test_top_table_shows_time_as_time(profile):
    table = flamewright("top", profile).stdout
    assert table.startswith("4.00 ms of ")
    assert re.search(r"25\.0% +1\.00 ms +25\.0% +1\.00 ms .* tcp_sendmsg \[k\]\n", table)


def test_top_lists_callers_and_callees(profile):
    calls = json.loads(flamewright("top", profile, "--calls", "send", "--json").stdout)
    assert [row["name"] for row in calls["callers"]] == ["main"]
    assert [(row["name"], row["kernel"]) for row in calls["callees"]] == [("tcp_sendmsg", True)]
    assert "no function matches" in flamewright("top", profile, "--calls", "absent", exits=2).stderr


@pytest.mark.parametrize(
    "options, stacks",
    [
        (["--process", "20"], ["cron;main;[libz.so.1]"]),
        (["--thread", "11", "--ignore", "^tcp_", "--fold-recursion"], ["web;main;parse"]),
        (["--module", "libc"], ["web;main;send;tcp_sendmsg_[k]"]),
        (["--time", "0.5s-1.5s", "--merge-threads"], ["main;parse;parse"]),
        (["--focus", "send", "--hide", "main", "--user-only"], ["web;send"]),
        (["--kernel-only"], ["web;tcp_sendmsg_[k]"]),
    ],
)
def test_selection(profile, options, stacks):
    assert list(stacks_of(profile, *options)) == stacks


def test_a_selection_of_nothing_is_said(profile):
    assert "leaves no samples" in flamewright("top", profile, "--focus", "absent").stderr


def test_info_tells_how_far_to_trust_a_file(profile):
    info = json.loads(flamewright("info", profile, "--json").stdout)
    assert (info["kernel_share"], info["unnamed_share"], info["distinct_stacks"]) == (0.25, 0.5, 3)
    text = flamewright("info", profile).stdout
    assert "50.0% of the profile is in functions with no symbol" in text
    assert "With only 3 samples" in text


def test_convert_merges_files_and_standard_input(profile, tmp_path):
    flamewright("convert", profile, "-", "-o", tmp_path / "sum.pprof", input=SAMPLES)
    assert stacks_of(tmp_path / "sum.pprof") == {stack: 2 * ns for stack, ns in stacks_of(profile).items()}


def test_mistakes_get_a_way_out(profile):
    assert "Did you mean 'convert'?" in flamewright("covnert", exits=2).stderr
    assert (
        "--by: 'file' is not one of its values" in flamewright("top", profile, "--by", "file", exits=2).stderr
    )
    assert "top --help" in flamewright("top", "--no-such-flag", exits=2).stderr


def test_every_command_has_help_with_an_example():
    listing = flamewright("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\S+)", listing, re.M)
    assert len(set(commands)) == len(commands)
    for command in commands:
        assert re.search(r"Examples:\n  .*flamewright", flamewright(command, "--help").stdout), command
