"""pprof, speedscope, .cpuprofile, bpftrace, BCC and SVG."""

import gzip
import json
import os
from decimal import Decimal

import pytest
from harness import SOURCE, flamewright, parse_folded, run, stacks_of, tool
from reading import convert, read_cleanly, refusal, written

SAMPLE = SOURCE / "tests/samples/format-1.0.pprof"
SEEDS = SOURCE / "tests/fuzz/inputs"


def test_a_file_of_format_1_opens():
    assert stacks_of(SAMPLE) == {
        "app;main;parse;next_token_[i]": 2_000_000,
        "io worker;main;read;vfs_read_[k]": 1_000_000,
    }
    assert stacks_of(SAMPLE, "--thread", "41", "--metric", "samples") == {
        "io worker;main;read;vfs_read_[k]": 1
    }
    assert "example-host" in flamewright("info", SAMPLE).stdout


def test_a_newer_major_version_is_refused(tmp_path):
    plain = gzip.decompress(SAMPLE.read_bytes())
    assert read_cleanly(tmp_path, plain.replace(b"format=1.0", b"format=1.7")) == stacks_of(SAMPLE)
    assert "newer Flamewright, in format 2.0" in refusal(
        tmp_path, plain.replace(b"format=1.0", b"format=2.0")
    )


def test_a_cut_off_pprof_is_refused(tmp_path):
    packed = SAMPLE.read_bytes()
    assert "cut-off pprof" in refusal(tmp_path, packed[:-30])
    assert "cut-off pprof" in refusal(tmp_path, gzip.decompress(packed)[:-30])


def test_go_tool_pprof_opens_our_files_and_we_open_its(tmp_path):
    ours, theirs = tmp_path / "ours.pprof", tmp_path / "theirs.pb.gz"
    flamewright("convert", SAMPLE, "-o", ours)
    environment = {**os.environ, "HOME": str(tmp_path)}
    traces = run(tool("go"), "tool", "pprof", "-traces", ours, env=environment)
    assert traces.stderr == ""
    for expected in (
        "Type: cpu",
        "2ms   next_token (inline)",
        "thread:  io worker",
        "flamewright.format=1.1",
    ):
        assert expected in traces.stdout
    run(tool("go"), "tool", "pprof", "-proto", "-output", theirs, ours, env=environment)
    assert stacks_of(theirs) == stacks_of(SAMPLE)


def test_speedscope_threads_units_and_events(tmp_path):
    assert read_cleanly(tmp_path, (SEEDS / "speedscope/threads").read_bytes()) == {
        "main;a": Decimal("0.1"),
        "main;a;b": Decimal("0.2"),
        "worker;b": Decimal("2.5"),
    }
    assert "2.80 ms" in flamewright("info", tmp_path / "input").stdout


def test_speedscope_is_written_by_its_schema():
    document = json.loads(flamewright("convert", SAMPLE, "--to", "speedscope").stdout)
    (profile,) = document["profiles"]
    leaves = [document["shared"]["frames"][sample[-1]]["name"] for sample in profile["samples"]]
    assert (profile["type"], profile["unit"], profile["endValue"]) == ("sampled", "nanoseconds", 3_000_000)
    assert leaves == ["next_token", "next_token", "vfs_read"] and profile["weights"] == [1_000_000] * 3


def test_cpuprofile_samples_last_until_the_next(tmp_path):
    content = (SEEDS / "cpuprofile/listed").read_bytes()
    assert read_cleanly(tmp_path, content) == {"run": 30, "run;(anonymous app.js:5)": 60}
    assert read_cleanly(tmp_path, content, "--metric", "samples") == {"run": 1, "run;(anonymous app.js:5)": 2}
    assert read_cleanly(tmp_path, (SEEDS / "cpuprofile/nested").read_bytes()) == {"run": 3}
    assert (
        read_cleanly(tmp_path, content.replace(b"[3,3,2]", b'[3.0,"3",2]').replace(b"50", b'"50"'))["run"]
        == 30
    )
    assert "circle" in refusal(tmp_path, content.replace(b'"children":[]', b'"children":[1]'))
    assert "cut off" in refusal(tmp_path, content[:-20])


def test_bpftrace(tmp_path):
    assert read_cleanly(tmp_path, (SEEDS / "bpftrace/stacks").read_bytes()) == {
        "app;main;read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k]": 7,
        "app;main;Vector::operator+(int);0x7f10": 2,
        "idle one": 1,
        "app;main;asm_exc_page_fault_[k]": 4,
    }


def test_bpftrace_maps_are_kept_apart(tmp_path):
    done = convert(tmp_path, "@start[12]: 99\n@usecs[\n    wait+1\n]: 1500\n@usecs[\n    cut+1\n")
    assert parse_folded(done.stdout) == {"wait": 1500}
    assert "2 maps" in done.stderr and "input:5: skipped" in done.stderr
    assert "1.50 ms" in flamewright("info", tmp_path / "input").stdout


def test_bcc(tmp_path):
    assert read_cleanly(tmp_path, (SEEDS / "bcc/profile").read_bytes()) == {
        "app;main;read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k]": 7,
        "io (2);main;add": 2,
    }
    off_cpu = (SEEDS / "bcc/offcputime").read_text()
    assert read_cleanly(tmp_path, off_cpu) == {"app;main;schedule_[k];finish_task_switch_[k]": 1500}
    for content in (off_cpu, off_cpu.partition("\n")[2]):
        assert "1.50 ms" in flamewright("info", written(tmp_path, content)).stdout


@pytest.mark.parametrize("flags", [[], ["--inverted"], ["--flamechart"]])
def test_our_pictures_read_back(tmp_path, flags):
    source = written(
        tmp_path, "all;f(int) <T&> (2);g_[k] 1234567.5\nall;f(int) <T&> (2) 3\nall;h_[j] 0.25\n", "source"
    )
    assert read_cleanly(tmp_path, flamewright("flame", source, "--minwidth", 0, *flags).stdout) == stacks_of(
        source
    )


def test_a_picture_keeps_its_unit_and_its_total(tmp_path):
    assert "3.00 ms" in flamewright("info", written(tmp_path, flamewright("flame", SAMPLE).stdout)).stdout
    picture = flamewright("flame", input="a;b 1000000\na;c 1\nd 1\n").stdout
    assert read_cleanly(tmp_path, picture) == {"a;b": 1000000, "a": 1, "[too narrow to draw]": 1}


def test_rounded_tooltips_and_shares_give_way_to_exact_widths(tmp_path):
    source = written(tmp_path, "a;b 1\na;c 1\na;d 1\n", "source")
    assert read_cleanly(tmp_path, flamewright("flame", source, "--factor", 1.5).stdout) == stacks_of(source)
    flamewright("diff", source, source, "-o", tmp_path / "diff.svg")
    stacks = stacks_of(tmp_path / "diff.svg")
    assert list(stacks) == ["a;b", "a;c", "a;d"] and len(set(stacks.values())) == 1


def test_a_picture_in_pixels(tmp_path):
    assert read_cleanly(tmp_path, (SEEDS / "svg/pixels").read_bytes()) == {"a": 400, "a;b": 600, "c;d": 200}


def test_a_second_rectangle_in_a_frame_is_no_frame(tmp_path):
    picture = (SEEDS / "svg/pixels").read_text().replace("</a>", '<rect x="10" y="32" width="9"/></a>')
    assert read_cleanly(tmp_path, picture) == {"a": 400, "a;b": 600, "c;d": 200}


def test_a_picture_opens_nothing_that_it_points_to(tmp_path):
    secret = written(tmp_path, "hidden words", "secret")
    picture = (SEEDS / "svg/pixels").read_text().replace("<title>b", "<title>&x;")
    entity = f'<!ENTITY x SYSTEM "file://{secret}">'
    assert "entities" in refusal(tmp_path, f"<!DOCTYPE svg [{entity}]>" + picture)
    done = convert(tmp_path, f'<!DOCTYPE svg SYSTEM "file://{written(tmp_path, entity, "dtd")}">' + picture)
    assert "c;d 200" in done.stdout and "hidden" not in done.stdout + done.stderr
    assert "no flame graph" in refusal(
        tmp_path, '<svg xmlns="http://www.w3.org/2000/svg"><rect width="1"/></svg>'
    )
