"""The lab's changes to a whole machine, made for real. Only `./run test-vm` runs this, in its guest."""

import os
import re
from pathlib import Path

import pytest
from guest_only import set_second_cpu  # noqa: F401
from harness import run, stacks_of, tool
from plans import ONE_STEP, observed, pretended_load, results_in, steps_in, tune, write_plan

ALLOWED = "--allow-host-changes"


@pytest.fixture(autouse=True)
def loopback():
    run(tool("ip"), "link", "set", "lo", "up")


def test_auditing_is_in_the_profile_until_its_step_and_is_on_again_afterwards(tmp_path):
    auditctl = tool("auditctl")
    run(auditctl, "-e", "1")
    run(auditctl, "-a", "always,exit", "-F", "arch=b64", "-S", "swapon")
    before = run(auditctl, "-l").stdout
    try:
        steps = ONE_STEP + '[[steps]]\nname = "quiet"\nset = { host.audit = false }'
        tune(write_plan(tmp_path, steps), tmp_path, ALLOWED, "-F", 4999)
        assert "enabled 1" in run(auditctl, "-s").stdout and run(auditctl, "-l").stdout == before
    finally:
        run("sh", "-c", f"{auditctl} -D; {auditctl} -A never,task; {auditctl} -e 0")
    audited, quiet = (
        any("__audit_syscall" in stack for stack in stacks_of(tmp_path / "out" / step["folder"]))
        for step in results_in(tmp_path)["steps"]
    )
    assert audited and not quiet


def card_with(driver):
    cards = Path("/sys/class/net").glob("eth*")
    name = next(card.name for card in cards if (card / "device/driver").resolve().name == driver)
    run(tool("ip"), "link", "set", name, "up")
    return name


def during_and_after(directory, conditions, script):
    """What a shell script prints while the conditions hold. Afterwards it must print what it did before."""
    before = run("sh", "-c", script).stdout
    plan = write_plan(
        directory, f"{ONE_STEP}set.host = {conditions}", observed(directory, script), pretended_load()
    )
    tune(plan, directory, ALLOWED)
    during = (directory / "seen").read_text()
    assert run("sh", "-c", script).stdout == before != during
    return during


def test_busy_polling_and_interrupt_moderation(tmp_path):
    card = card_with("e1000e")
    conditions = f'{{ busy_poll = 50, interrupt_moderation = ["{card}", "rx-usecs", "100"] }}'
    seen = during_and_after(tmp_path, conditions, f"cat /proc/sys/net/core/busy_*; ethtool -c {card}")
    assert seen.startswith("50\n50\n") and re.search(r"^rx-usecs:\s*100$", seen, re.M)


@pytest.mark.parametrize("driver, directory", [("e1000e", "device"), ("virtio_net", "device/..")])
def test_a_cards_interrupts_are_dealt_out(tmp_path, set_second_cpu, driver, directory):  # noqa: F811
    set_second_cpu(True)
    os.sched_setaffinity(0, {0, 1})
    card = card_with(driver)
    irqs = f"/sys/class/net/{card}/{directory}/msi_irqs"
    script = f"for n in $(ls {irqs}); do cat /proc/irq/$n/smp_affinity_list; done"
    assert during_and_after(tmp_path, f'{{ irq_affinity = "{card}" }}', script).split() == ["0", "1", "0"]


def test_a_plan_goes_on_after_a_reboot_with_mitigations_off():
    """It runs in both boots."""
    disk = Path("/run/disk")
    steps = ONE_STEP + '[[steps]]\nname = "boot"\nmanual = "Reboot with mitigations=off."'
    plan = write_plan(disk, steps, observed(disk, "cat /sys/devices/system/cpu/vulnerabilities/spectre_v1"))
    if "mitigations=off" not in Path("/proc/cmdline").read_text():
        assert "The next step is yours" in tune(plan, disk, "-F", 4999).stderr
        assert (disk / "seen").read_text().startswith("Mitigation")
        return
    first = steps_in(disk)["only"]["runs"]
    tune(plan, disk, "-F", 4999, "--confirm", "boot")
    before, after = results_in(disk)["steps"]
    assert before["runs"] == first and after["compared_with"] == "only" and after["diff_graph"]
    assert (disk / "seen").read_text().startswith("Vulnerable")
