"""HotSpot's frames, in one stack with native and kernel frames."""

import json
import os
import re
import signal
import time
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

import pytest
from harness import flamewright, needs, run, stacks_of, tool
from recording import (
    WORKLOAD_SOURCES,
    Recording,
    finish,
    go,
    record,
    record_running,
    recorder,
    running,
    waiting,
)
from runtimes import from_conda, versions

SOURCES = WORKLOAD_SOURCES / "java"
NETTY_PARTS = ("buffer", "codec", "codec-http", "common", "resolver", "transport")
NETTY = [f"/usr/share/java/netty-{part}.jar" for part in NETTY_PARTS]
EXACT = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
ROOT = r"^java;(\[off-cpu\];)?(\w*clone\w*;)?start_thread;ThreadJavaMain;JavaMain;(\w+;)+"
MARKED = r"\[java\]_\[j\]"

java = versions("java")


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """The option that finds the workloads. The oldest JDK compiles them for all."""
    needs(all(map(os.path.exists, NETTY)), "libnetty-java")
    directory = tmp_path_factory.mktemp("classes")
    path = ":".join([str(directory), *NETTY])
    run(tool("javac"), "-J-XX:TieredStopAtLevel=1", "-cp", path, "-d", directory, *SOURCES.glob("*.java"))
    return f"-Djava.class.path={path}"


@pytest.fixture
def scene(tmp_path, java, classes):
    def recorded(*arguments, flags=("-F", 2999)):
        return record(tmp_path, "--no-lines", *flags, "--", java, classes, *arguments)

    return recorded


def compiler(*commands):
    return [f"-XX:CompileCommand={command}" for command in ("quiet", *commands)]


def calls(*names):
    """A pattern for frames in a row, each interpreted, compiled or inlined."""
    return ";".join(rf"{re.escape(name)}(_\[[ij]\])?" for name in names)


def line_of(file, text):
    lines = (SOURCES / file).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)


def lines_in(profile, method, *flags):
    done = flamewright(
        "annotate", profile.path, f"^{re.escape(method)}$", "--source", SOURCES, "--json", *flags
    )
    return {line["line"]: line for line in json.loads(done.stdout)["lines"] if line["total"]}


def shares_of_lines(profile, method, *flags):
    lines = lines_in(profile, method, *flags)
    return {
        number: line["total"] / sum(one["total"] for one in lines.values()) for number, line in lines.items()
    }


def assert_whole_and_named(profile, within):
    assert profile.samples["whole_share"] >= 0.99, profile
    # The last samples may come too close to the end of the process.
    assert profile.share(MARKED, within) < 0.02, profile


@pytest.mark.parametrize("flags", [[], ["-Xint"]], ids=["compiled", "interpreted"])
def test_three_to_one_with_lines(scene, flags):
    profile = scene(*flags, "Ratio")
    assert_whole_and_named(profile, within="Ratio")
    heavy, light = (
        profile.weight(ROOT + calls("Ratio.main", "Ratio.step", name))
        for name in ("Ratio.heavy", "Ratio.light")
    )
    assert heavy + light > 0.9 * profile.weight("Ratio") and heavy / (heavy + light) == pytest.approx(
        0.75, abs=0.03
    )
    compiled = profile.share(r"Scene\.spin_\[[ij]\]", within=r"Scene\.spin")
    assert compiled == 0 if flags else compiled > 0.5
    assert ("-XX:+DebugNonSafepoints" in profile.notes) == (not flags)

    shares = shares_of_lines(profile, "Ratio.step")
    assert shares[line_of("Ratio.java", "three parts")] == pytest.approx(0.75, abs=0.03)
    assert shares[line_of("Ratio.java", "one part")] == pytest.approx(0.25, abs=0.03)
    hottest = max(lines_in(profile, "Scene.spin").values(), key=lambda line: line["self"])
    assert hottest["line"] == line_of("Scene.java", "the hot line") and "the hot line" in hottest["text"]


@pytest.mark.parametrize(
    "flags",
    [
        ["-Xint"],
        ["-XX:-Inline"],
        ["-XX:-Inline", "-XX:TieredStopAtLevel=3"],
        compiler("exclude,Alternate*::outer"),
    ],
    ids=["interpreted", "c2", "c1", "adapters"],
)
def test_rapid_calls_give_no_impossible_stack(scene, flags):
    profile = scene(*flags, "Alternate", flags=["-F", 9973])
    assert_whole_and_named(profile, within="Alternate")
    chains = Counter()
    for stack, weight in stacks_of(profile.path, "--metric", "samples").items():
        if re.search(r"\.(step|outer|inner)(_\[|;|$)", stack) and not re.search(
            rf"{MARKED}|\[incomplete\]", stack
        ):
            assert re.match(ROOT + "Alternate.main", stack), stack
            chains[" ".join(re.findall(r";Alternate\W([\w.]+?)(?:_\[[ij]\])?(?=;|$)", stack))] += weight
    possible = {"main step"}
    for side in ("Left", "Middle", "Right"):
        possible |= {f"main step {side}.outer", f"main step {side}.outer {side}.inner"}
    assert set(chains) == possible and chains.total() > 3000


def test_inlined_methods_and_their_lines(scene):
    profile = scene("-Xbatch", *EXACT, "Inlining")
    assert_whole_and_named(profile, within="Inlining")
    inlined = r"Inlining\.step_\[[ij]\];Inlining\.outer_\[i\];Inlining\.inner_\[i\];"
    assert profile.share(inlined + r"Inlining\.mix_\[i\]", within=r"Inlining\.step") > 0.05
    assert profile.share(inlined + r"Scene\.spin_\[i\]", within=r"Inlining\.step") > 0.05
    assert list(lines_in(profile, "Inlining.inner", "--focus", "^Scene.spin$")) == [
        line_of("Inlining.java", "inner's call")
    ]
    assert "DebugNonSafepoints" not in profile.notes


@pytest.mark.parametrize("flags", [[], ["-Xint"]], ids=["compiled", "interpreted"])
def test_jni_both_ways(tmp_path, scene, flags):
    headers, library = Path(tool("javac")).resolve().parents[1] / "include", tmp_path / "libjni.so"
    run(
        tool("cc"),
        "-O2",
        "-shared",
        "-fPIC",
        f"-I{headers}",
        f"-I{headers}/linux",
        "-o",
        library,
        SOURCES / "jni.c",
    )
    profile = scene(*flags, "Jni", library)
    assert_whole_and_named(profile, within="Jni")
    down = ROOT + calls("Jni.main", "Jni.step", "Jni.down")
    assert profile.share(down + ";native_spin", within="native_spin") > 0.98
    up = r";Java_Jni_down;(jni_\w+;)+" + calls("Jni.up", "Scene.spin")
    assert profile.share(down + up, within=r"Scene\.spin") > 0.98
    shown = " ".join(stacks_of(profile.path, "--show-interpreter"))
    assert re.search(r"Java_Jni_down;[^ ]*JavaCalls::call_helper;call_stub_\[j\];Jni\.up", shown)


def test_a_frame_that_awaits_deoptimization(scene):
    profile = scene("-Xbatch", *compiler("dontinline,Deoptimize::callee"), "Deoptimize")
    assert_whole_and_named(profile, within="Deoptimize")
    chain = calls(*(f"Deoptimize.{name}" for name in ("main", "victim", "inlined", "callee", "invalidated")))
    assert profile.share(ROOT + chain, within="invalidated") > 0.98
    assert profile.share(r"Deoptimize\.inlined_\[i\]", within="invalidated") > 0.2
    assert list(lines_in(profile, "Deoptimize.inlined", "--focus", "invalidated")) == [
        line_of("Deoptimize.java", "under way")
    ]


@pytest.mark.parametrize("command", ["dontinline", "exclude"], ids=["code", "methods"])
def test_what_was_unloaded_is_never_named_as_its_successor(scene, command):
    flags = compiler("dontinline,Reuse::*", f"{command},Reuse$Made*::accept")
    profile = scene("-XX:+UseSerialGC", "-Xbatch", *flags, "Reuse", 3, 40, 600)
    pairs = {pair for stack in profile.stacks for pair in re.findall(r"Made(\d+)\.accept.*lane(\d)", stack)}
    assert [(made, lane) for made, lane in pairs if int(made) % 4 != int(lane)] == []
    assert len(pairs) >= 3 and profile.weight(MARKED + ".*lane") and "freed" in profile.notes


def test_nor_when_the_recorder_falls_far_behind(tmp_path, java, classes):
    flags = ["-XX:+UseSerialGC", "-Xbatch", *compiler("dontinline,Reuse::*", "exclude,Reuse$Made*::accept")]
    path = tmp_path / "recorded.pprof"
    command = [java, classes, *flags, "Reuse", 600, 600, 600, 600]
    with recorder(path, "--no-lines", "-F", 199, "--", *command) as process:
        while process.poll() is None:
            time.sleep(0.3)
            process.send_signal(signal.SIGSTOP)
            time.sleep(1.3)
            process.send_signal(signal.SIGCONT)
        finish(process)
    profile = Recording(path)
    pairs = {pair for stack in profile.stacks for pair in re.findall(r"Made(\d+)\.accept.*lane(\d)", stack)}
    assert [(made, lane) for made, lane in pairs if int(made) % 4 != int(lane)] == []
    assert profile.weight(MARKED + ".*lane")


@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_library_code_through_stubs(scene, collector):
    profile = scene(f"-XX:+Use{collector}GC", "Library")
    assert profile.samples["whole_share"] >= 0.99, profile
    assert profile.weight(calls("Library.main", "Library.copy", "java.util.Arrays.copyOf") + ";.*arraycopy")
    assert profile.weight(calls("Library.recover", *["Library.fail"] * 6) + ";.*JVM_FillInStackTrace")
    # With the same name in every run.
    assert profile.weight(
        calls("Library$$Lambda.accept", "Library.lambda$collect$0", "java.util.HashMap.merge")
    )
    assert (
        next(iter(lines_in(profile, "java.util.HashMap.merge").values()))["file"] == "java/util/HashMap.java"
    )


def test_virtual_threads(tmp_path, classes):
    newest = from_conda("openjdk=25", "java")
    profile = record(tmp_path, "--no-lines", "--", newest, classes, "Carried")
    carrier = r"^ForkJoinPool[^;]*;[^;]*clone.*ForkJoinPool\.runWorker.*Continuation\.run.*"
    assert profile.share(carrier + calls("Carried.task", "Carried.fresh"), within=r"Carried\.fresh") > 0.95
    # After a yield, the JVM copies frames back from the heap only as they are returned to.
    assert profile.share(r"^[^;]*;\[incomplete\];", within=calls("Carried.resumed", "Scene.spin")) > 0.5
    assert "virtual thread" in profile.notes


@pytest.mark.parametrize("mode", ["cpu", "off-cpu", "wall"])
def test_attaching_to_one_that_sleeps(tmp_path, java, classes, mode):
    with waiting(java, classes, "Naps") as workload:
        profile = record_running(tmp_path, workload, "--no-lines", "--mode", mode)
    asleep = profile.weight(
        ROOT + calls("Naps.main", "Naps.nap", "java.lang.Thread.sleep") + r".*schedule_\[k\]"
    )
    assert asleep < 0.05e9 if mode == "cpu" else asleep == pytest.approx(0.5e9, rel=0.25)
    if mode != "off-cpu":
        assert profile.weight(ROOT + calls("Naps.main", "Scene.spin")) > 0.05e9
    if mode != "cpu":
        assert profile.weight(r"^Finalizer;.*start_thread;.*java\.lang\.Object\.wait.*futex") > 0.5e9


def test_in_a_container(tmp_path, java, classes):
    # The JDK is at a path that only the container has.
    home = re.search(r"java\.home = (.*)", run(java, "-XshowSettings:properties", "-version").stderr)[1]
    inside = tmp_path / "jdk"
    inside.mkdir()
    script = f'mount --bind {home} {inside} && exec {inside}/bin/java "$@"'
    container = [
        tool("unshare"),
        "--mount",
        "--pid",
        "--mount-proc",
        "--fork",
        "--kill-child",
        "sh",
        "-c",
        script,
    ]
    with waiting(*container, "sh", "-XX:+PerfDisableSharedMem", classes, "Ratio", "wait") as workload:
        (pid,) = Path(f"/proc/{workload.pid}/task/{workload.pid}/children").read_text().split()
        with recorder(tmp_path / "inside.pprof", "--no-lines", "-p", pid) as process:
            go(workload)
            finish(process)
    profile = Recording(tmp_path / "inside.pprof")
    assert profile.share(ROOT + calls("Ratio.main", "Ratio.step"), within="^java;") > 0.9


def test_frame_pointers_name_compiled_code_only(scene):
    profile = scene("-XX:+PreserveFramePointer", "-Xbatch", "Ratio", flags=["--unwind", "fp"])
    assert profile.share(rf"{ROOT}{MARKED};" + calls("Ratio.step", "Ratio.heavy"), within="heavy") > 0.5
    assert "--unwind dwarf" in profile.notes


def test_an_unknown_jvm_is_marked_and_keeps_its_perf_map(tmp_path):
    run(tool("cc"), "-O1", "-rdynamic", "-o", tmp_path / "future", SOURCES / "future.c")
    profile = record(tmp_path, "--", tmp_path / "future")
    assert profile.share(MARKED) > 0.9 and "HotSpot 17, 21 and 25" in profile.notes
    profile = record(tmp_path, "--", tmp_path / "future", "Future.method")
    Path(profile.done.stdout.strip()).unlink()
    assert profile.share(r"Future\.method_\[j\]") > 0.9


def test_without_the_right_to_read_frames_are_marked(tmp_path, classes):
    # Root without CAP_SYS_PTRACE may not read a process that has that capability.
    launcher = [tool("setpriv"), "--bounding-set=-sys_ptrace"]
    command = [tool("java"), classes, "Ratio", "wait"]
    with waiting(*command) as workload:
        profile = record_running(tmp_path, workload, "--no-lines", launcher=launcher)
    assert profile.share(MARKED, within="^java;") > 0.9 and not profile.weight("Ratio")
    assert "Java frames are marked [java]" in profile.notes and "CAP_SYS_PTRACE" in profile.notes


def test_fixed_work_is_twenty_deep(scene):
    profile = scene("FixedWork", 300_000)
    chain = ["FixedWork.main", *["FixedWork.handle", "FixedWork.route"] * 9, "FixedWork.handle"]
    assert profile.share(ROOT + calls(*chain, "FixedWork.checksum"), within="checksum") > 0.98


def our_top_methods(profile):
    """Samples by the Java method that was running. Like JFR, it leaves out those in native code."""
    weights = Counter()
    for stack, weight in stacks_of(profile.path, "--metric", "samples").items():
        if method := re.search(r";(\w+\.[\w.$<>]+?)(_\[[ij]\])?$", stack):
            weights[method[1]] += weight
    return weights


def top_methods_of_jfr(java, recording, since):
    events = ["--events", "jdk.ExecutionSample", "--stack-depth", 1, "--json", recording]
    printed = run(Path(java).resolve().with_name("jfr"), "print", *events).stdout
    weights = Counter()
    for event in json.loads(printed)["recording"]["events"]:
        if datetime.fromisoformat(event["values"]["startTime"]) >= since:
            method = event["values"]["stackTrace"]["frames"][0]["method"]
            weights[f"{method['type']['name']}.{method['name']}".replace("/", ".")] += 1
    return weights


def test_netty_under_load_agrees_with_jfr(tmp_path, java, classes):
    flight = tmp_path / "flight.jfr"
    options = (
        f"filename={flight},settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=5ms"
    )
    jfr = [f"-XX:StartFlightRecording:{options}", "-Xlog:jfr+startup=off"]
    with running(java, classes, *EXACT, *jfr, *compiler("dontinline,Shop::*"), "Shop") as server:
        load = [tool("wrk"), "-t1", "-c8", f"http://127.0.0.1:{int(server.stdout.readline())}/", "-d"]
        run(*load, "4s")
        start = datetime.now(timezone.utc)
        with recorder(tmp_path / "ours.pprof", "--no-lines", "-p", server.pid) as process:
            run(*load, "6s")
            finish(process, signal.SIGINT)
        go(server)
    profile = Recording(tmp_path / "ours.pprof")
    # Code that is new just after a sweep of the code cache is marked for a moment.
    assert profile.samples["whole_share"] >= 0.99 and profile.share(MARKED) < 0.1
    loop = r"^nioEventLoop[^;]*;[^;]*clone.*;java\.lang\.Thread\.run.*;"
    loop += r"io\.netty\.channel\.nio\.NioEventLoop\.run"
    assert profile.share(loop + ".*" + calls("Shop.channelRead0", "Shop.rank"), within=r"Shop\.rank") > 0.99
    assert profile.weight(loop + r".*Shop\.channelRead0.*SocketChannelImpl\.write.*tcp_sendmsg_\[k\]")

    ours, theirs = our_top_methods(profile), top_methods_of_jfr(java, flight, start)
    assert ours.total() > 200 and theirs.total() > 100
    top = {name for weights in (ours, theirs) for name, _ in weights.most_common(5)}
    our_shares, their_shares = ({name: one[name] / one.total() for name in top} for one in (ours, theirs))
    assert our_shares == pytest.approx(their_shares, abs=0.1)
