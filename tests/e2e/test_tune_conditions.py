"""Conditions in the lab's namespaces, on processes, and on a made-up host."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import flamewright, needs_root, stacks_of, tool
from plans import (
    ONE_STEP,
    check_of,
    observed,
    pretended_load,
    results_in,
    steps_in,
    tune,
    tune_command,
    write_plan,
)
from serving import wait_until


def test_network_conditions_reach_the_servers_side_of_a_veth_pair(tmp_path):
    needs_root()
    tool("nft"), tool("tc"), tool("ethtool")
    rest = """[knobs]
        net = { conntrack = true, nat = true, packet_socket = true, gro = true, rps = "0", xps = true }
        "net.qdisc" = ["pfifo", "limit", "777"]
        "net.congestion_control" = "reno"
        """
    script = """nft list ruleset; tc qdisc; ethtool -k server; cat /proc/sys/net/ipv4/tcp_congestion_control
        echo packet sockets $(tail -n +2 /proc/net/packet | wc -l); readlink /proc/self/ns/net
        unshare -m sh -c 'mount -t sysfs none /sys; grep -H . /sys/class/net/server/queues/?x-0/?ps_cpus'"""
    tune(write_plan(tmp_path, rest + ONE_STEP, observed(tmp_path, script), top='network = "veth"'), tmp_path)
    seen = (tmp_path / "seen").read_text()
    for words in (
        "ct state",
        "masquerade",
        "limit 777p",
        "generic-receive-offload: on",
        "\nreno\n",
        "sockets 1",
    ):
        assert words in seen
    assert [int(line.split(":")[1].replace(",", ""), 16) for line in seen.splitlines() if "ps_cpus" in line][
        0
    ] == 1
    assert os.readlink("/proc/self/ns/net") not in seen
    assert check_of(steps_in(tmp_path)["only"], "knob-effect")["status"] == "passed"


def test_process_conditions_and_steps_that_cannot_be_applied(tmp_path):
    rest = """[knobs]
        pool = 1
        [[steps]]
        name = "impossible"
        set = { process.cpus = "999", pool = 2 }
        [[steps]]
        name = "host"
        set = { host.busy_poll = 50 }
        [[steps]]
        name = "confined"
        set = { process.seccomp = true, process.cpus = "first-half", process.load_cpus = "second-half" }"""
    server = [
        *observed(tmp_path, "grep Seccomp: /proc/self/status; unshare -U true 2>&1"),
        "--pool",
        "{pool}",
    ]
    tune(write_plan(tmp_path, rest, server), tmp_path, "--host-root", tmp_path)
    steps = steps_in(tmp_path)
    assert "no CPU 999" in steps["impossible"]["reason"] and "--allow-host-changes" in steps["host"]["reason"]
    assert steps["confined"]["knobs"]["pool"] == "1"
    assert check_of(steps["confined"], "knob-effect")["detail"] == "3 settings read back"
    assert (
        "Seccomp:\t2" in (tmp_path / "seen").read_text()
        and "not permitted" in (tmp_path / "seen").read_text()
    )


def test_the_ladders_costs_leave_at_their_steps(tmp_path):
    needs_root()
    tool("nft"), tool("tc"), tool("ethtool")
    # Where a process can't switch mitigations, the ladder starts without them.
    tune(
        "ladder",
        tmp_path,
        "-d",
        "500ms",
        "-F",
        4999,
        "--set",
        "process.speculation=",
        "--skip",
        "2-mitigations",
    )
    steps = steps_in(tmp_path)
    assert {name for name, step in steps.items() if not step["runs"]} == {
        "2-mitigations",
        "3-audit",
        "6-interrupts",
    }
    assert all(check_of(step, "knob-effect")["status"] == "passed" for step in results_in(tmp_path)["steps"])
    # The compiled seccomp filter has no name, and more privilege would not give it one.
    assert "Record as root" not in flamewright("info", next(tmp_path.rglob("steps/00-start"))).stdout

    def has(step, function):
        return any(
            f";{function}_[k]" in stack for stack in stacks_of(tmp_path / "out" / steps[step]["folder"])
        )

    assert has("3-syscalls", "nf_hook_slow") and not has("4-netfilter", "nf_hook_slow")
    assert any(has(step, "packet_rcv") for step in list(steps)[:5]) and not has(
        "7-nosy-neighbour", "packet_rcv"
    )
    assert steps["4-netfilter"]["predicted_saving"] > 0


ORIGINAL = {
    "proc/sys/net/core/busy_poll": "0\n",
    "proc/sys/net/core/busy_read": "7\n",
    "proc/irq/9/smp_affinity_list": "0-63\n",
    "proc/irq/10/smp_affinity_list": "0-63\n",
    "audit": "1\n",
    "adaptive-rx": "off\n",
}
HOST_STEP = """[[steps]]
name = "only"
[steps.set.host]
busy_poll = 50
audit = false
irq_affinity = "nic0"
interrupt_moderation = ["nic0", "adaptive-rx", "on"]
"""


class MadeUpHost:
    def __init__(self, root):
        self.root = root
        self.journal = root / "run/flamewright-tune.journal"
        self.flags = ["--allow-host-changes", "--host-root", root]
        tools = {
            "usr/sbin/auditctl": f"cd {root}; case $1 in -s) echo enabled $(cat audit);; "
            "-e) echo $2 > audit; esac",
            "usr/sbin/ethtool": f"cd {root}; [ $1 = -c ] && echo Adaptive RX: $(cat *-rx) || echo $4 > $3",
        }
        others = {f"sys/class/net/nic0/device/msi_irqs/{number}": "" for number in (9, 10)} | {
            "run/other": ""
        }
        for name, text in (
            ORIGINAL | others | {name: f"#!/bin/sh\n{line}\n" for name, line in tools.items()}
        ).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
            (root / name).chmod(0o755)

    def state(self):
        return {name: (self.root / name).read_text() for name in ORIGINAL}


@pytest.fixture
def host(tmp_path):
    return MadeUpHost(tmp_path / "host")


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_host_changes_hold_during_a_run_and_are_undone(tmp_path, host):
    script = f"cd {host.root}; cat {' '.join(ORIGINAL)}"
    tune(write_plan(tmp_path, HOST_STEP, observed(tmp_path, script), pretended_load()), tmp_path, *host.flags)
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0)) * 2]
    assert (tmp_path / "seen").read_text().split() == ["50", "50", cpus[0], cpus[1], "0", "on"]
    assert host.state() == ORIGINAL and not host.journal.exists()


def test_a_step_that_fails_halfway_is_undone(tmp_path, host):
    (host.root / "proc/irq/10/smp_affinity_list").write_text("")
    before = host.state()
    assert "host.irq_affinity" in tune(write_plan(tmp_path, HOST_STEP), tmp_path, *host.flags, exits=2).stderr
    assert host.state() == before and not host.journal.exists()


@pytest.mark.parametrize("guardian_dies_too", [False, True])
def test_nothing_is_left_after_a_crash(tmp_path, host, guardian_dies_too):
    note = tmp_path / "note"
    stall = f"if os.fork() == 0: os.symlink(str(os.getpid()), '{note}')\ntime.sleep(300)"
    plan = write_plan(tmp_path, HOST_STEP, load=pretended_load(first=stall))
    with subprocess.Popen(tune_command(plan, tmp_path, *host.flags)) as lab:
        wait_until(note.is_symlink)
        children = [int(pid) for pid in Path(f"/proc/{lab.pid}/task/{lab.pid}/children").read_text().split()]
        grandchild = int(os.readlink(note))
        assert host.state() != ORIGINAL and len(json.loads(host.journal.read_text())["undo"]) == 7
        for pid in [children[0], grandchild] if guardian_dies_too else []:
            os.kill(pid, 9)
        lab.kill()
    wait_until(lambda: not any(map(is_alive, [*children, grandchild])))
    if guardian_dies_too:
        assert host.state() != ORIGINAL
        assert "undoing" in flamewright("tune", "--restore-host", "--host-root", host.root).stderr
    assert host.state() == ORIGINAL and not host.journal.exists()
