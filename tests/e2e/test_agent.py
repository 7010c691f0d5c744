"""The agent: its targets, its store, and what it survives."""

import json
import os
import re
import shutil
import signal
import socket
import uuid
from pathlib import Path

import pytest
from agents import plant_slice, slice_files, slices_in, total_weights
from harness import SOURCE, flamewright, needs, run, stacks_of, tool
from serving import PATIENCE, wait_until

DAY = 86_400


def facts_of(path):
    return json.loads(flamewright("info", path, "--json").stdout)


def assert_no_gaps(slices):
    assert len(slices) > 1
    assert [one.start + one.duration for one in slices[:-1]] == [one.start for one in slices[1:]]


def test_slices_lie_end_to_end_with_whole_stacks_and_labels(stage):
    agent = stage.agent("--label", "region=eu", target=["-p", stage.busy_program().pid])
    stage.wait_for_samples(agent, 5)
    agent.wait_for(lambda: "main;three_parts" in str(stacks_of(stage.store, "--since", "15m")))
    metrics = agent.metrics()
    agent.stop()

    assert_no_gaps(slices_in(stage.store))
    facts = facts_of(stage.store)
    labels = facts["run"]["labels"]
    assert (labels["service"], labels["region"]) == (stage.name[:15], "eu")
    assert labels["host"] == socket.gethostname()
    assert facts["samples"]["kept"] == sum(total_weights(slices_in(stage.store)).values())
    assert 0 < metrics["samples_total"] <= facts["samples"]["kept"]
    assert metrics["samples_lost_total"] == 0 and metrics["process_cpu_seconds_total"] > 0


def test_sigterm_closes_the_open_slice(stage):
    program = stage.busy_program()
    agent = stage.agent(target=["-p", program.pid], period="1h")

    def cpu_nanos():
        return int(Path(f"/proc/{program.pid}/schedstat").read_text().split()[0])

    enough = cpu_nanos() + 100_000_000
    wait_until(lambda: cpu_nanos() > enough)
    assert not slice_files(stage.store)
    agent.stop()
    (only_slice,) = slices_in(stage.store)
    assert only_slice.samples


def test_it_ends_with_the_process_that_it_was_given(stage):
    program = stage.busy_program()
    agent = stage.agent(target=["-p", program.pid])
    program.kill()
    program.wait()
    assert agent.process.wait(PATIENCE) == 0
    assert "the processes have ended" in agent.log() and slice_files(stage.store)


def test_a_name_is_followed_across_restarts(stage):
    agent = stage.agent()
    agent.wait_for_line("waiting for a process named")
    pids = []
    for starts in (1, 2):
        program = stage.busy_program()
        pids.append(program.pid)
        agent.wait_for(lambda: agent.log().count("found a process") == starts)
        stage.wait_for_samples(agent)
        program.kill()
        program.wait()
        agent.wait_for(lambda: agent.log().count("waiting for a process") == starts + 1)
    agent.stop()
    assert_no_gaps(slices_in(stage.store))
    assert sorted(thread["pid"] for thread in facts_of(stage.store)["threads"]) == sorted(pids)


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]])
def test_a_cgroup_is_followed_when_it_is_made_anew(stage, flags):
    roots = [Path("/sys/fs/cgroup", name) for name in ("", "unified")]
    root = next((root for root in roots if (root / "cgroup.controllers").exists()), None)
    needs(root and os.access(root, os.W_OK), "a cgroup2 hierarchy to write to")
    container = uuid.uuid4().hex * 2
    cgroup = root / f"flamewright-test-{container}.scope"
    stage.callback(lambda: cgroup.exists() and cgroup.rmdir())
    inside = ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', cgroup]

    cgroup.mkdir()
    agent = stage.agent(*flags, target=["--cgroup", cgroup])
    first = stage.busy_program(*inside)
    stage.wait_for_samples(agent)
    first.kill()
    first.wait()
    cgroup.rmdir()
    cgroup.mkdir()
    second = stage.busy_program(*inside)
    agent.wait_for_line("found the cgroup")
    stage.wait_for_samples(agent, 3)
    agent.stop()

    assert {first.pid, second.pid} <= {thread["pid"] for thread in facts_of(stage.store)["threads"]}
    labels = facts_of(stage.store)["run"]["labels"]
    assert (labels["cgroup"], labels["container"]) == (f"/{cgroup.name}", container)
    assert agent.log().count("plain perf events") == len(flags)


def test_a_second_agent_is_refused(stage):
    first = stage.agent()
    second = flamewright("agent", "--name", stage.name, "--store", stage.store, exits=2)
    assert f"another agent (pid {first.process.pid})" in second.stderr
    first.wait_for_metric("slices_written_total", len(slice_files(stage.store)) + 1)


def test_retention_deletes_only_slices(stage):
    old = plant_slice(stage.store, 1, "a 1", age=7200)
    recent = plant_slice(stage.store, 2, "a 1", age=600)
    strangers = [stage.store / name for name in ("mine.pprof", old.name + ".bak", "copy-" + old.name)]
    for path in strangers:
        shutil.copy(old, path)
    leftover = stage.store / ".flamewright-1-0.tmp"
    leftover.touch()

    agent = stage.agent("--keep", "1h")
    agent.wait_for(lambda: not old.exists())
    agent.stop()
    assert recent.exists() and not leftover.exists()
    assert "deleted 1 slice from" in agent.log() and "1 older than --keep" in agent.log()

    agent = stage.agent("--keep-size", "12K")
    agent.wait_for(lambda: not recent.exists())
    agent.wait_for_metric("slices_written_total", 5)
    agent.stop()
    assert 0 < sum(path.stat().st_blocks * 512 for path in slice_files(stage.store)) <= 12 << 10
    assert all(path.exists() for path in strangers)


def test_slices_dated_in_the_future_hold_up_no_retention(stage):
    future = plant_slice(stage.store, 1, "a 1", age=-8 * DAY)
    old = plant_slice(stage.store, 2, "a 1", age=7200)
    recent_future = plant_slice(stage.store, 3, "a 1", age=-8 * DAY)
    recent = plant_slice(stage.store, 4, "a 1", age=600)
    misdated_past = plant_slice(stage.store, 5, "a 1", age=8 * DAY)
    last = plant_slice(stage.store, 6, "a 1", age=-8 * DAY)
    agent = stage.agent("--keep", "1h")
    agent.wait_for_line("deleted")
    agent.stop()
    assert not (future.exists() or old.exists() or misdated_past.exists())
    assert recent.exists() and recent_future.exists() and last.exists()
    assert (
        "2 slices dated in the future" in flamewright("info", stage.store, "--since", "1h", exits=None).stderr
    )


@pytest.mark.parametrize("step, word", [(8 * DAY, "forward"), (-8 * DAY, "back")])
def test_a_clock_that_steps_costs_no_slice(stage, step, word):
    library, offset = stage.directory / "clock.so", stage.directory / "offset"
    run(tool("cc"), "-shared", "-fPIC", "-o", library, SOURCE / "tests/e2e/stepped_clock.c")
    variables = {"LD_PRELOAD": str(library), "CLOCK_OFFSET_LINK": str(offset)}
    variables["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    plant_slice(stage.store, 1, "a 1", age=DAY)
    agent = stage.agent(environment=variables)

    def write_some():
        agent.wait_for_metric("slices_written_total", agent.metrics()["slices_written_total"] + 4)

    write_some()
    offset.symlink_to(str(step))
    agent.wait_for_line(f"the clock was set {word} by 691,200 s")
    write_some()
    offset.unlink()
    write_some()
    agent.stop()
    numbers = [int(path.stem.rpartition("_")[2]) for path in slice_files(stage.store)]
    assert numbers == list(range(1, len(numbers) + 1)) and "deleted" not in agent.log()
    starts = [one.start / 1e9 for one in slices_in(stage.store)]
    assert max(starts) - min(starts) > 7 * DAY


def test_a_store_that_is_deleted_is_made_and_locked_again(stage):
    first = stage.agent()
    first.wait_for_metric("slices_written_total", 2)
    stage.store.rename(stage.directory / "gone")
    first.wait_for_line("has been made again")
    first.wait_for(lambda: slice_files(stage.store))
    second = flamewright("agent", "--name", stage.name, "--store", stage.store, exits=2)
    assert f"another agent (pid {first.process.pid})" in second.stderr
    first.stop()
    assert (stage.store / ".flamewright-store").exists()


def test_an_agent_leaves_alone_a_store_that_another_has_made_in_its_place(stage):
    first = stage.agent()
    first.process.send_signal(signal.SIGSTOP)
    stage.store.rename(stage.directory / "gone")
    second = stage.agent(period="1h")
    first.process.send_signal(signal.SIGCONT)
    first.wait_for_line(f"another agent (pid {second.process.pid})")
    assert not slice_files(stage.store)
    second.stop()
    first.wait_for_line("works again")
    first.stop()


def test_a_full_disk_is_reported_and_loses_nothing(stage):
    stage.store.mkdir()
    mounted = [tool("unshare"), "--mount", "sh", "-c", 'mount -t tmpfs -o size=8m none "$0" && exec "$@"']
    agent = stage.agent(prefix=[*mounted, stage.store])
    disk = Path(f"/proc/{agent.process.pid}/root{stage.store}")
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(9 << 20))
    agent.wait_for_metric("slices_waiting", 3)
    assert agent.log().count("No space left on device") >= 1
    closed = agent.metrics()["slices_written_total"] + 3

    (disk / "filler").unlink()
    agent.wait_for_line("works again")
    agent.wait_for_metric("slices_written_total", closed + 1)
    assert_no_gaps(slices_in(disk))
    assert agent.metrics()["slices_dropped_total"] == 0

    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(9 << 20))
    agent.stop(exits=2)
    assert "could not be written" in agent.log()


def test_the_capabilities_of_the_service_are_enough(stage):
    unit = (SOURCE / "packaging/flamewright-agent.service").read_text()
    names = re.search(r"^AmbientCapabilities=(.*)", unit, re.MULTILINE)[1].lower().split()
    granted = ",".join(["-all", *(name.replace("cap_", "+") for name in names)])
    stage.store.mkdir()
    os.chown(stage.store, 65534, 65534)
    user = [tool("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs"]
    capabilities = [f"--{kind}={granted}" for kind in ("inh-caps", "ambient-caps", "bounding-set")]
    stage.busy_program()
    agent = stage.agent(prefix=user + capabilities)
    agent.wait_for(
        lambda: any("main;three_parts" in stack for stack in total_weights(slices_in(stage.store)))
    )
    assert "warning" not in agent.log()


def test_the_journal_gets_priorities_in_place_of_times(stage):
    as_service = [
        "sh",
        "-c",
        'JOURNAL_STREAM=$(stat -L -c %d:%i /dev/stderr) && export JOURNAL_STREAM; exec "$@"',
    ]
    agent = stage.launch("--name", stage.name, "--store", stage.store, "--no-bpf", prefix=[*as_service, "sh"])
    agent.wait_for_line("<6>recording processes named")
    agent.stop()
    assert "<4>warning: " in agent.log()
    assert all(line.startswith(("<4>", "<6>")) for line in agent.log().splitlines())


def test_flags_win_over_the_file(stage):
    config = stage.directory / "agent.toml"
    config.write_text(
        f'name = "{stage.name}"\nstore = "{stage.store}"\nslice = "1h"\nfrequency = 7\nlines = true\n'
        '[labels]\nregion = "eu"\nshard = 4\n'
    )
    agent = stage.launch("-F", 11, "--label", "region=us", "--config", config)
    agent.wait_for_line("at 11 Hz")
    agent.stop()
    labels = facts_of(stage.store)["run"]["labels"]
    assert (labels["region"], labels["shard"], labels["service"]) == ("us", "4", stage.name)


def test_every_key_in_the_example_file_is_a_setting(tmp_path):
    config = tmp_path / "agent.toml"
    config.write_text(re.sub(r"# (\w+ = )", r"\1", (SOURCE / "packaging/agent.toml").read_text()))
    assert "one kind of target" in flamewright("agent", "--config", config, exits=2).stderr


@pytest.mark.parametrize(
    "text, message",
    [
        ('\nkeep_sise = "1G"', ":2: 'keep_sise' is not a setting\n  Did you mean 'keep_size'?"),
        ('keep_size = "lots"', ":1: keep_size: 'lots' is not a size"),
        ("slice = 10s", ":1: is not TOML"),
        ('slice = "1ms"', ":1: slice: '1ms' is not from 100ms to 1h"),
        ('mode = "gpu"', ":1: mode: 'gpu' is not one of its values"),
        ('all = "yes"', ":1: all: takes true or false"),
        ('store = ["a", "b"]', ":1: a string, a number, true or false belongs here"),
        ('[labels]\nfine = "a"\nnot-fine = "b"', ":3: not-fine: 'not-fine' can't be a label's name"),
    ],
)
def test_a_wrong_setting_gets_its_line(tmp_path, text, message):
    config = tmp_path / "agent.toml"
    config.write_text(text)
    assert f"{config}{message}" in flamewright("agent", "--config", config, exits=2).stderr
