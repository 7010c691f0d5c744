"""Node.js's frames, in one stack with native and kernel frames."""

import json
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import flamewright, run, stacks_of, tool
from recording import WORKLOAD_SOURCES, Recording, finish, record, record_running, recorder, running, waiting
from runtimes import RUNTIME_PACKAGES, from_conda, versions

SOURCES = WORKLOAD_SOURCES / "node"
SCENES = SOURCES / "scenes.js"
ROOT = r"^[^;]*;(\[off-cpu\];)?_start;.*;node::Start.*;\(anonymous scenes\.js:1\);"
LAMBDA = r"\(anonymous scenes\.js:\d+\)"
MARKED = r"\[(javascript|jit|incomplete|truncated)\]"

# Maglev is Node.js 24's middle tier, whose code has places only at its calls.
TIERS = {
    "interpreted": ["--jitless"],
    "baseline": ["--always-sparkplug", "--max-optimized-bytecode-size=0", "--no-maglev"],
    "optimized": ["--no-maglev"],
}

node = versions("node")


def known_to(node, *flags):
    """Some builds of Node.js 18 have no Maglev, and refuse its flag."""
    has_maglev = "--maglev " in run(node, "--v8-options").stdout
    return [flag for flag in flags if flag != "--no-maglev" or has_maglev]


def without_kinds(profile):
    """Makes a function look the same whether it is interpreted, compiled or inlined."""
    profile.with_kinds, profile.stacks = profile.stacks, Counter()
    for stack, weight in profile.with_kinds.items():
        profile.stacks[re.sub(r"_\[[ij]\]", "", stack)] += weight
    return profile


def scene(directory, node, name, *flags, v8=()):
    return without_kinds(
        record(directory, "--no-lines", *flags, "--", node, *known_to(node, *v8), SCENES, name)
    )


def line_of(text):
    return next(number for number, line in enumerate(SCENES.read_text().split("\n"), 1) if text in line)


def costliest_line(profile, function, cost):
    annotated = json.loads(flamewright("annotate", profile.path, f"^{function}$", "--json").stdout)
    return max(annotated["lines"], key=lambda line: line[cost])


def assert_three_to_one(profile):
    assert profile.samples["whole_share"] >= 0.99
    assert profile.share(ROOT + "(outOfLine;)?ratio;repeat;split;(heavy|light);spin", within=";split") > 0.95
    assert profile.share(";heavy;spin", within=";spin") == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("tier", TIERS)
def test_three_to_one_with_lines(tmp_path, node, tier):
    profile = scene(tmp_path, node, "ratio", "-F", 2999, v8=TIERS[tier])
    assert_three_to_one(profile)
    hottest = costliest_line(profile, "spin", "self")
    assert (hottest["file"], hottest["line"]) == (str(SCENES), line_of("the hot line"))
    assert "the hot line" in hottest["text"]
    assert costliest_line(profile, "split", "total")["line"] == line_of("the costly call")

    kind = {"interpreted": "", "baseline": "_[j]", "optimized": "_[i]"}[tier]
    in_tier = sum(weight for stack, weight in profile.with_kinds.items() if stack.endswith(f";spin{kind}"))
    assert in_tier > 0.5 * profile.weight(";spin")


@pytest.mark.parametrize(
    "flags",
    [
        [],
        TIERS["interpreted"],
        TIERS["baseline"],
        ["--no-turbo-inlining"],
        ["--max-optimized-bytecode-size=0"],
    ],
    ids=["default", "interpreted", "baseline", "not-inlined", "middle-tier"],
)
def test_rapid_calls_give_no_impossible_stack(tmp_path, node, flags):
    profile = scene(tmp_path, node, "alternate", "-F", 4999, v8=flags)
    ours = re.compile(rf"alternate|repeat|turns|(left|[rR]ight)(Outer|Inner|Each|Item)|{MARKED}")
    scripts = Counter()
    for stack, weight in profile.stacks.items():
        if re.search(";(turns|left[IO]|[rR]ight[EIO])", stack):
            scripts[";".join(filter(ours.fullmatch, stack.split(";")))] += weight
    possible = re.compile(
        "alternate;repeat;turns(;leftOuter(;leftInner)?|;rightOuter(;rightEach(;RightItem(;rightInner)?)?)?)?"
    )
    unmarked = {stack: weight for stack, weight in scripts.items() if not re.search(MARKED, stack)}
    assert [stack for stack in unmarked if not possible.fullmatch(stack)] == []
    assert sum(unmarked.values()) > 0.99 * scripts.total() and len(unmarked) >= 4
    assert profile.samples["whole_share"] >= 0.99


def test_inlined_callers_of_a_call_in_every_tier(tmp_path, node):
    flags = ["--allow-natives-syntax", "--max-optimized-bytecode-size=0"]
    profile = scene(tmp_path, node, "outOfLine", "-F", 2999, v8=flags)
    assert_three_to_one(profile)
    assert costliest_line(profile, "split", "total")["line"] == line_of("the costly call")


def test_callers_are_kept_after_a_deoptimization(tmp_path, node):
    profile = scene(tmp_path, node, "deoptimized", v8=["--allow-natives-syntax"])
    assert profile.share(ROOT + "deoptimized;optimist;surprised;repeat;split", within=";split") > 0.99


@pytest.mark.parametrize("flags", [[], ["--jitless"]], ids=["default", "interpreted"])
def test_collected_functions_are_never_misnamed(tmp_path, node, flags):
    profile = scene(
        tmp_path, node, "collected", "-F", 1999, v8=["--expose-gc", "--stress-compaction", *flags]
    )
    pairs = {pair for stack in profile.stacks for pair in re.findall(r";made(\d+);helper(\d)", stack)}
    assert len(pairs) > 10 and [pair for pair in pairs if int(pair[0]) % 3 != int(pair[1])] == []
    assert profile.share(r";makeAndRun;(made\d+|\[javascript\]);", within=";helper") > 0.95
    functions = json.loads(flamewright("top", profile.path, "--json", "-n", 100_000).stdout)["functions"]
    made = [row for row in functions if re.fullmatch(r"made\d+", row["name"])]
    assert made and all(row["file"] == row["name"] + ".js" for row in made if "file" in row)
    assert sum("file" in row for row in made) > 0.8 * len(made)
    assert "[garbage-collection]" in flamewright("advise", profile.path).stdout


def test_names_of_every_kind(tmp_path, node):
    profile = scene(tmp_path, node, "names", v8=["--no-maglev"])
    callback = rf"\(anonymous scenes\.js:{line_of('[1].map(')}\)"
    expected = rf"names;repeat;buy;Cart;get größe;合計;shop\.pay;(Builtins_ArrayMap;)?{callback};spin"
    assert profile.share(ROOT + expected, within=";spin") > 0.99


def test_an_es_module_has_its_path_and_lines(tmp_path, node):
    module = tmp_path / "a module.mjs"
    module.write_text(
        "// 合計\r\nimport {cpuUsage} from 'process';\nexport let sum = 0;\n"
        "async function work() {\n  await null;\n"
        "  while (cpuUsage().user < 6e5) for (let n = 1e5; n; --n) sum ^= n;\n}\n"
        "await work();\nwhile (cpuUsage().user < 9e5) for (let n = 1e5; n; --n) sum ^= n;\n"
    )
    profile = record(tmp_path, "--no-lines", "--", node, *known_to(node, "--no-maglev"), module)
    for function, line in (("work", 6), (r"\(anonymous a module\.mjs:1\)", 9)):
        hottest = costliest_line(profile, function, "self")
        assert (hottest["file"], hottest["line"]) == (str(module), line)


@pytest.mark.parametrize("flags", [[], ["--max-stack", 4], ["--unwind", "fp"]], ids=["whole", "cut", "fp"])
def test_native_and_kernel_frames_keep_their_places(tmp_path, node, flags):
    profile = scene(tmp_path, node, "mixed", *flags)
    callback = r";mixed;repeat;throughNative;.*v8::internal::Execution::Call;(.*;)?reviver"
    assert profile.share(callback, within=";reviver") > 0.99
    if not flags:
        assert (
            profile.share(ROOT + r"mixed;repeat;inKernel;readSync;.*uv_fs_read;", within="read_zero") > 0.99
        )
        assert profile.share(ROOT + r"mixed;repeat;inZlib;.*processChunkSync;", within=";deflate[;_]") > 0.99
        assert profile.share(ROOT + r"mixed;repeat;inRegExp;", within=r";\[jit\]") > 0.95


def test_javascript_on_both_sides_of_webassembly(tmp_path, node):
    profile = scene(tmp_path, node, "webAssembly")
    assert (
        profile.share(ROOT + r"webAssembly;repeat;intoWasm;.*\[jit\];(.*;)?imported", within=";imported")
        > 0.9
    )


def test_recursion_500_deep_is_whole(tmp_path, node):
    profile = scene(tmp_path, node, "deep", v8=["--no-maglev"])
    assert profile.share(ROOT + rf"deep(;descend){{501}};repeat;{LAMBDA};spin", within=";spin") > 0.99


def test_worker_threads(tmp_path, node):
    profile = scene(tmp_path, node, "workers", v8=["--no-maglev"])
    assert profile.share(r";start_thread;.*node::worker::Worker::Run;.*;inWorker;spin", within=";spin") > 0.95


@pytest.mark.parametrize("mode", ["off-cpu", "wall"])
def test_attaching_to_one_that_sleeps(tmp_path, node, mode):
    with waiting(node, *known_to(node, "--no-maglev"), SCENES, "naps", "wait") as workload:
        profile = without_kinds(record_running(tmp_path, workload, "--no-lines", "--mode", mode))
    assert profile.weight(ROOT + r"naps;nap;.*futex.*schedule_\[k\]") == pytest.approx(0.5e9, rel=0.25)
    assert profile.weight(ROOT + r"waitForInput;readSync;.*ksys_read_\[k\]") > 0
    assert (profile.weight(rf";naps;repeat;{LAMBDA};spin$") > 0.05e9) == (mode == "wall")


def test_in_a_container_where_v8_copies_its_builtins(tmp_path, node):
    # Without /proc, as on overlayfs before Linux 6.8, V8 can't map its binary a second time.
    inside = tmp_path / "inside"
    inside.mkdir()
    script = (
        f"mount --bind {Path(node).parents[1]} {inside} && mount -t tmpfs none /proc && "
        f"LD_LIBRARY_PATH={inside}/lib exec {inside}/bin/node "
        f"--short-builtin-calls --no-turbo-inlining {' '.join(known_to(node, '--no-maglev'))} "
        f"{SCENES} alternate"
    )
    container = [tool("unshare"), "--mount", "--pid", "--fork", "sh", "-c", script]
    profile = without_kinds(record(tmp_path, "--no-lines", "--", *container))
    assert (
        profile.share(ROOT + "alternate;repeat;turns;rightOuter;(.*;)?rightEach", within=";rightEach") > 0.99
    )
    assert profile.share(MARKED, within=";turns") < 0.01


def test_the_interpreter_is_kept_but_folded_away(tmp_path, node):
    profile = scene(tmp_path, node, "names", v8=["--jitless"])
    profile.always(";names;repeat;buy;Cart;", within=";spin")
    shown = [stack for stack in stacks_of(profile.path, "--show-interpreter") if ";spin" in stack]
    assert shown and all(
        re.search(r";names;(Builtins_Interpreter\w+|\[libnode[^;]*);repeat;", s) for s in shown
    )
    top = json.loads(flamewright("top", profile.path, "--json").stdout)["functions"][0]
    assert (top["name"], top["module"], top["file"]) == ("spin", "[javascript]", str(SCENES))


def test_without_bpf_frames_are_marked(tmp_path):
    # Debian 13's build has no symbols that would tell V8's interpreter from the rest of libnode.
    with_symbols = from_conda(RUNTIME_PACKAGES["node"][0], "node")
    profile = scene(tmp_path, with_symbols, "names", "--no-bpf", v8=["--jitless"])
    assert not profile.weight(";spin")
    assert profile.weight(r"\[javascript\]") and "only the BPF program can tell them apart" in profile.notes


def test_without_the_right_to_read_the_process_frames_are_marked(tmp_path):
    refuse = (
        "import seccomp, os, sys; f = seccomp.SyscallFilter(seccomp.ALLOW);"
        "f.add_rule(seccomp.ERRNO(1), 'process_vm_readv'); f.load(); os.execv(sys.argv[1], sys.argv[1:])"
    )
    with waiting(tool("node"), SCENES, "names", "wait") as workload:
        profile = record_running(
            tmp_path, workload, "--no-lines", launcher=["/usr/bin/python3", "-c", refuse]
        )
    assert profile.share(r"\[javascript\]") > 0.8 and not profile.weight(";spin")
    assert "Node.js functions have no name" in profile.notes and "CAP_SYS_PTRACE" in profile.notes


def test_an_unknown_version_is_marked_and_noted(tmp_path):
    run(tool("cc"), "-O1", "-rdynamic", "-o", tmp_path / "future", SOURCES / "future.c")
    profile = record(tmp_path, "--", tmp_path / "future")
    assert profile.share(r"main;\[javascript\]") > 0.9
    assert "Node.js, with V8 99.1, is not supported" in profile.notes


def shares_in_handler(stacks):
    """Of each function that the handler calls, with all that it calls."""
    weights = Counter()
    for stack, weight in stacks.items():
        if called := re.search(r"\bbasket(?:_\[[ij]\])?;(rank|describe|total)(?:_\[[ij]\])?(;|$)", stack):
            weights[called[1]] += weight
    return {name: weight / weights.total() for name, weight in weights.most_common()}


def test_an_http_server_agrees_with_cpu_prof(tmp_path, node):
    # V8's profiler charges much of an inlined function to its caller.
    flags = known_to(
        node, "--no-turbo-inlining", "--no-maglev", "--cpu-prof", "--cpu-prof-name=theirs.cpuprofile"
    )
    command = [node, *flags, SOURCES / "shop.js"]
    with running(*command, cwd=tmp_path) as server:
        url = f"http://127.0.0.1:{int(server.stdout.readline())}/"
        with recorder(tmp_path / "ours.pprof", "--no-lines", "-p", server.pid) as ours:
            run(tool("wrk"), "-t1", "-c8", "-d5s", url)
            finish(ours, signal.SIGINT)
        server.communicate(timeout=60)
    profile = Recording(tmp_path / "ours.pprof")
    assert profile.samples["whole_share"] >= 0.99 and profile.share(r"\[javascript\]") < 0.01
    measured, expected = shares_in_handler(profile.stacks), shares_in_handler(
        stacks_of(tmp_path / "theirs.cpuprofile")
    )
    assert len(measured) == 3 and measured == pytest.approx(expected, abs=0.1)
