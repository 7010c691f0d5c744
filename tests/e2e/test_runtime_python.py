"""CPython's frames, in one stack with native and kernel frames."""

import json
import os
import re
import signal
import socket
import subprocess
from collections import Counter
import sys

import pytest
from agents import slices_in, total_weights
from harness import flamewright, needs, parse_folded, run, stacks_of, tool
from recording import (
    WORKLOAD_SOURCES,
    Recording,
    finish,
    record,
    record_running,
    recorder,
    running,
    wait_until,
    waiting,
)
from runtimes import ALL_VERSIONS, from_conda, versions

SOURCES = WORKLOAD_SOURCES / "python"
SCENES = SOURCES / "scenes.py"
SYSTEM = "/usr/bin/python3"
SPY_SUPPORTS = [f"python=3.{minor}" for minor in range(9, 15)]
ROOT = r"^python[^;]*;_start;[^;]*;[^;]*;<module>;"
LAMBDA = r"[^;]*<lambda>"

python = versions("python", system=SYSTEM)


def scene(directory, python, name, *flags, **options):
    return record(directory, "--no-lines", *flags, "--", python, SCENES, name, **options)


def minor_of(python):
    return int(run(python, "-c", "import sys; print(sys.version_info.minor)").stdout)


def line_of(text):
    return next(number for number, line in enumerate(SCENES.read_text().split("\n"), 1) if text in line)


def test_three_to_one_with_lines(tmp_path, python):
    profile = scene(tmp_path, python, "ratio", "-F", 2999)
    assert profile.samples["whole_share"] >= 0.99
    profile.always(ROOT + r"ratio;repeat;ratio\.<locals>\.step;(heavy|light);spin", within=";spin")
    assert profile.share(";heavy;spin", within=";spin") == pytest.approx(0.75, abs=0.03)

    annotated = json.loads(flamewright("annotate", profile.path, "^spin$", "--json").stdout)
    hottest = max(annotated["lines"], key=lambda line: line["self"])
    assert (hottest["file"], hottest["line"]) == (str(SCENES), line_of("the hot line"))
    assert "the hot line" in hottest["text"] and annotated["instructions"] == []
    calls = json.loads(flamewright("annotate", profile.path, r"^ratio\.<locals>\.step$", "--json").stdout)
    assert max(calls["lines"], key=lambda line: line["total"])["line"] == line_of("  heavy(rounds)")


def test_rapid_calls_give_no_impossible_stack(tmp_path, python):
    profile = scene(tmp_path, python, "alternate", "-F", 9973)
    possible = re.compile(
        ROOT + r"alternate;repeat;alternate\.<locals>\.step"
        r"(;left_outer(;left_inner)?|;right_outer(;right_items(;right_inner)?)?)?$"
    )
    scripts = Counter()
    for stack, weight in stacks_of(profile.path, "--metric", "samples", "--user-only").items():
        if re.search(";(left|right)_", stack):
            # Without what the interpreter called in the C library.
            scripts[re.match(r".*;(left|right)_\w+", stack)[0]] += weight
    unmarked = {stack: weight for stack, weight in scripts.items() if "[python]" not in stack}
    assert [stack for stack in unmarked if not possible.match(stack)] == []
    assert not profile.weight("right_inner;right_inner")
    # 3.12 makes a frame current before it links it, which about 1% of these samples catch.
    assert sum(unmarked.values()) > 0.98 * scripts.total() > 1000 and len(unmarked) >= 5
    assert profile.samples["whole_share"] >= 0.99


@pytest.mark.parametrize("flags", [[], ["--max-stack", 4]], ids=["whole", "cut"])
def test_native_and_kernel_frames_keep_their_places(tmp_path, python, flags):
    profile = scene(tmp_path, python, "mixed", *flags)
    callback = profile.share(r";through_c;repeat;.*;compare;spin", within=";spin")
    assert callback > 0.99 if flags else callback == 1
    if flags:
        return
    profile.always(
        rf"{ROOT}mixed;through_c;repeat;{LAMBDA};.*ffi_call.*;\w*qsort.*;compare;spin", within=";spin"
    )
    profile.always(ROOT + r"mixed;without_gil;repeat;(.*;)?deflate", within=";deflate")
    assert profile.share(r";repeat;.*read;.*vfs_read_\[k\]", within=";in_kernel;") > 0.8


def test_qualified_names_in_any_script(tmp_path, python):
    profile = scene(tmp_path, python, "names")
    inner = r"logged\.<locals>\.wrapper;Shop\.Cart\.größe;Shop\.Cart\.größe\.<locals>\.合計"
    profile.always(rf";names\.<locals>\.<lambda>;(Shop\.__init__|{inner});spin", within=";spin")
    assert profile.weight("合計;spin") and profile.weight("__init__;spin")


def test_freed_code_is_never_named_as_its_successor(tmp_path, python):
    profile = scene(tmp_path, python, "evaluated", "-F", 1999)
    pairs = [pair for stack in profile.stacks for pair in re.findall(r"made_(\d+);helper_(\d)", stack)]
    assert len(pairs) > 100 and all(int(made) % 3 == int(helper) for made, helper in pairs)
    assert profile.share(r"<module>;made_\d+;helper_", within=";spin") > 0.95


def test_deep_stacks_are_whole_or_marked(tmp_path, python):
    profile = scene(tmp_path, python, "deep", "--max-depth", 10_000, "--max-stack", 1024)
    whole = profile.weight(ROOT + r"deep;shallower(;descend){901};repeat;spin")
    cut = profile.weight(r"^[^;]*;\[truncated\];.*(;descend){900};repeat;spin")
    assert whole + cut == profile.weight(";spin") and whole == pytest.approx(cut, rel=0.3)


def test_forked_workers_and_one_thread_of_many(tmp_path, python):
    profile = scene(tmp_path, python, "workers")
    child = profile.weight(ROOT + "workers;in_child;repeat;spin")
    thread = profile.weight(r"start_thread;Thread\._bootstrap;.*Thread\.run;in_thread;repeat;spin")
    assert child + thread == profile.weight(";spin") and child == pytest.approx(thread, rel=0.3)


@pytest.mark.parametrize("mode", ["off-cpu", "wall"])
def test_attaching_to_one_that_sleeps(tmp_path, python, mode):
    with waiting(python, SCENES, "naps", "wait") as workload:
        profile = record_running(tmp_path, workload, "--no-lines", "--mode", mode)
    assert profile.weight(r";<module>;naps;nap;.*schedule_\[k\]") == pytest.approx(0.5e9, rel=0.2)
    assert profile.weight(r";<module>;wait_for_input;.*read.*pipe_read_\[k\]") > 0
    assert (profile.weight(";naps;repeat;spin") > 0.1e9) == (mode == "wall")


def test_perf_trampolines_break_no_stack(tmp_path, python):
    # A trampoline's perf map goes with the private /tmp. Before 3.12 the variable means nothing.
    private = [tool("unshare"), "--mount", "sh", "-c", 'mount -t tmpfs none /tmp && exec "$@"', "sh"]
    command = [*private, "env", "PYTHONPERFSUPPORT=1", python, SCENES, "alternate"]
    profile = record(tmp_path, "--no-lines", "-F", 4999, "--", *command)
    assert profile.samples["whole_share"] >= 0.99
    assert profile.share(ROOT + r"alternate;repeat;[^;]*step;left_outer", within=";left_") > 0.99
    shown = " ".join(stacks_of(profile.path, "--show-interpreter"))
    assert ("_[j]" in shown) == (minor_of(python) >= 12)


def test_the_interpreter_is_kept_but_folded_away(tmp_path):
    picture, folded = tmp_path / "picture.svg", tmp_path / "stacks.folded"
    profile = scene(tmp_path, SYSTEM, "ratio", "-o", picture, "-o", folded)
    top = json.loads(flamewright("top", profile.path, "--json").stdout)["functions"]
    assert top[0]["name"] == "spin" and top[0]["file"] == str(SCENES)
    assert 'fg:kind="script"' in picture.read_text() and ">script<" in picture.read_text()
    assert parse_folded(folded.read_text()) == profile.stacks

    shown = stacks_of(profile.path, "--show-interpreter")
    assert all(
        re.search("Py_BytesMain;.*_PyEval_EvalFrameDefault;<module>;", s) for s in shown if ";spin" in s
    )
    flamewright("convert", profile.path, "-o", tmp_path / "copy.pprof")
    assert stacks_of(tmp_path / "copy.pprof", "--show-interpreter") == shown != profile.stacks


def test_functions_of_one_name_in_two_files_stay_apart(tmp_path):
    for name, rounds in (("one", 3), ("other", 1)):
        (tmp_path / f"{name}.py").write_text(
            f"def work():\n  for _ in range({rounds} * 10**7): pass\nwork()\n"
        )
    profile = record(tmp_path, "--", SYSTEM, "-Bc", "import one, other", cwd=tmp_path)
    top = json.loads(flamewright("top", profile.path, "--json").stdout)["functions"]
    assert [(row["name"], os.path.basename(row["file"])) for row in top[:2]] == [
        ("work", "one.py"),
        ("work", "other.py"),
    ]


def test_without_runtimes_there_is_only_the_interpreter(tmp_path):
    profile = scene(tmp_path, SYSTEM, "names", "--no-runtimes")
    assert profile.share("_PyEval_EvalFrameDefault") > 0.5 and not profile.weight(r"spin;|\[python\]")


def test_without_bpf_frames_are_marked(tmp_path):
    profile = scene(tmp_path, SYSTEM, "names", "--no-bpf")
    assert profile.share(r"_PyEval_EvalFrameDefault;\[python\]") > 0.8
    assert "Python frames are shown as [python]. They are read only with BPF" in profile.notes
    assert "JVM" not in profile.notes


def test_by_frame_pointers_scripts_are_still_whole(tmp_path):
    profile = scene(tmp_path, SYSTEM, "ratio", "--unwind", "fp")
    assert profile.share(r"<module>;ratio;repeat;[^;]*step;(heavy|light);spin", within=";spin") > 0.99


def test_an_unknown_version_is_marked_and_noted(tmp_path):
    run(tool("cc"), "-O1", "-rdynamic", "-o", tmp_path / "future", SOURCES / "future.c")
    profile = record(tmp_path, "--", tmp_path / "future")
    assert profile.share(r"main;_PyEval_EvalFrameDefault;\[python\]") > 0.9
    assert "CPython 3.9 to 3.15" in profile.notes


def test_a_shared_library_that_is_loaded_late(tmp_path):
    library = f"/usr/lib/x86_64-linux-gnu/libpython3.{sys.version_info.minor}.so.1.0"
    needs(os.path.exists(library), "libpython3")
    run(tool("cc"), "-O1", "-o", tmp_path / "embedder", SOURCES / "embedder.c")
    profile = record(
        tmp_path, "--", tmp_path / "embedder", library, SCENES, "names", env={"PYTHONHOME": "/usr"}
    )
    profile.always(r"^embedder;_start;.*;main;<module>;names;repeat;", within=";spin")


def test_names_need_no_right_to_read_the_process(tmp_path):
    refuse = "import seccomp, os, sys; f = seccomp.SyscallFilter(seccomp.ALLOW);"
    refuse += (
        "f.add_rule(seccomp.ERRNO(1), 'process_vm_readv'); f.load(); os.execv(sys.argv[1], sys.argv[1:])"
    )
    with waiting(SYSTEM, SCENES, "ratio", "wait") as workload:
        profile = record_running(tmp_path, workload, launcher=[SYSTEM, "-c", refuse])
    assert profile.share(ROOT + r"ratio;repeat;[^;]*step;(heavy|light);spin") > 0.9


def test_in_a_container_under_the_agent(stage):
    inside = stage.directory / "inside"
    inside.mkdir()
    program = inside / stage.name
    script = f"mount -t tmpfs none {inside} && cp {SYSTEM} {program} && "
    script += f"exec {program} {SOURCES}/fixed_work.py 600000"
    agent = stage.agent()
    stage.start(tool("unshare"), "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script)
    agent.wait_for(
        lambda: any(";<module>" + ";handle" * 29 in one for one in total_weights(slices_in(stage.store)))
    )
    agent.stop()


def test_compare_blames_the_script_function(tmp_path):
    source = (
        "def parse():\n  for _ in range(4 * 10**6): pass\ndef check():\n  for _ in range({} * 10**6): pass\n"
    )
    for side, rounds in (("base", 2), ("head", 6)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "job.py").write_text(source.format(rounds) + "parse(); check()\n")
    sides = ["--base", f"{SYSTEM} base/job.py", "--head", f"{SYSTEM} head/job.py"]
    done = flamewright("compare", "--interleave", "--runs", 6, "--json", *sides, cwd=tmp_path)
    assert json.loads(done.stdout)["causes"][0]["name"] == "check"


def self_shares(stacks, names):
    weights = Counter()
    for stack, weight in stacks.items():
        weights[next((name for name in names if re.search(rf";{name}\b", stack)), "")] += weight
    return {name: weights[name] / weights.total() for name in names}


@pytest.mark.parametrize("version", ["system", *(SPY_SUPPORTS if ALL_VERSIONS else ())])
def test_flask_on_gunicorn_agrees_with_py_spy(tmp_path, version):
    python = SYSTEM if version == "system" else from_conda(version, "python")
    spy = from_conda("py-spy", "py-spy")
    packages = from_conda("python=3.9 flask gunicorn", "gunicorn").parents[1] / "lib/python3.9/site-packages"
    environment = {
        "PYTHONPATH": f"{packages}:{SOURCES}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "HOME": str(tmp_path),
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serve = [python, "-m", "gunicorn", "--workers", 1, "--bind", f"fd://{listener.fileno()}", "shop:app"]
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        options = {"pass_fds": [listener.fileno()], "stderr": subprocess.DEVNULL, "env": environment}
        with running(*serve, **options) as master:
            try:
                load = [tool("wrk"), "-t1", "-c1", url, "-d"]
                wait_until(lambda: " 0 requests" not in run(*load, "1s").stdout)
                with recorder(tmp_path / "ours.pprof", "--no-lines", "-p", master.pid, "--children") as ours:
                    run(*load, "3s")
                    finish(ours, signal.SIGINT)
                with running(*load, "60s"):
                    # It stops the workers for each sample. With --nonblocking its shares are far off.
                    flags = f"--format raw --rate 200 --duration 5 --subprocesses --pid {master.pid}"
                    run(spy, "record", *flags.split(), "-o", tmp_path / "spied")
            finally:
                master.terminate()
                master.wait(60)
    profile = Recording(tmp_path / "ours.pprof")
    assert profile.samples["whole_share"] >= 0.99 and profile.share(r"\[python\]") < 0.01
    profile.always(r";Arbiter\.spawn_worker;.*;Flask\.wsgi_app;.*;basket;rank", within=";rank")
    names = ["rank", "describe", "total"]

    def in_view(stacks):
        return self_shares({stack: weight for stack, weight in stacks.items() if ";basket" in stack}, names)

    theirs = in_view(parse_folded((tmp_path / "spied").read_text()))
    assert in_view(profile.stacks) == pytest.approx(theirs, abs=0.1)
