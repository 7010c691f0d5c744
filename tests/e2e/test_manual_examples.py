"""Every shell example of the manual and of --help runs as written, unless it is listed here with a reason.

A page's examples run in order, in a sandbox of the page's own. Each example of --help has one to itself.
"""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import manual_props
import pytest
from harness import needs, run, tool
from manual import PAGES, all_examples, all_help_examples, page_examples
from recording import cgroup_root

REASONS_NOT_TO_RUN = {
    "it is what builds and starts these tests": ["./run build", "./run test"],
    "it builds the project; test_demo.py runs the rest": ["./run demo"],
    "it builds the project; test_action.py packs, unpacks and uses the archive": [
        "./run dist",
        "sudo tar --extract --file flamewright-*.tar.xz --strip-components=1 "
        "--one-top-level=/opt/flamewright",
        "sudo ln -s /opt/flamewright/bin/flamewright /usr/local/bin",
    ],
    "it takes minutes and a Debian mirror; './run test-packages' does the same": [
        "./run package",
        "sudo apt install ./build/packages/flamewright_*.deb ./build/packages/flamewright-recorder_*.deb",
        "cmake --preset default -DFLAMEWRIGHT_GUI=OFF -DFLAMEWRIGHT_TESTS=OFF",
        "cmake --build build",
    ],
    "the build need not be readable by the sandbox's user; test_installation.py does the same": [
        "cmake --install build --prefix ~/.local",
    ],
    "it needs a running systemd; guest_agent.py starts the service under QEMU": [
        "sudo systemctl enable --now flamewright-agent",
        "journalctl -u flamewright-agent",
    ],
    "it needs another host": ["ssh web-1 sudo flamewright record -a -d 10s -o - | flamewright view -"],
    "it records the whole machine, which only the QEMU guest may": [
        "sudo flamewright agent -a --stay-root --store /var/lib/flamewright --push http://localhost:4040",
    ],
    "it is another project's tool, which loads its probes for the whole machine": [
        "sudo bpftrace -e 'profile:hz:99 { @[kstack, ustack, comm] = count(); }' > stacks.txt",
        'sudo offcputime-bpfcc -d -p "$(pidof nginx)" 10 > waits.txt',
    ],
}
NOT_RUN = {example for examples in REASONS_NOT_TO_RUN.values() for example in examples}

# These plans take minutes, so they get one short run of each step.
LONG_PLANS = {
    "sudo flamewright tune demo -o demo",
    "sudo flamewright tune ladder -o results/ladder",
    "sudo flamewright tune ladder -o results/auto --auto",
    "sudo flamewright tune ladder -o results/auto --auto --allow-security-changes",
    "sudo flamewright tune worker-pool -o results/pool",
}
BRIEFLY = " -d 500ms --warm-up 0 --repeats 1"

# What no namespace contains.
WHOLE_MACHINE = re.compile(
    r"(record|agent) (.* )?(-a|--all)\b|--allow-host-changes|--restore-host|sysctl|bpftrace|-bpfcc|/sys/"
)
# Examples that last a set time start first, so that the others fill their waits.
TIMED = re.compile(r" tune | -d |-load |--push ")


def to_run(examples):
    chosen = [example for example in examples if example not in NOT_RUN]
    assert not list(filter(WHOLE_MACHINE.search, chosen)), "list it in REASONS_NOT_TO_RUN"
    chosen = [example + " --runs 2" if "flamewright check " in example else example for example in chosen]
    return tuple(example + BRIEFLY if example in LONG_PLANS else example for example in chosen)


@pytest.fixture(scope="module")
def cgroups():
    """What a sandbox sees as /sys/fs/cgroup."""
    top = cgroup_root() / f"flamewright-manual-{os.getpid()}"
    service = top / "system.slice/redis.service"
    service.mkdir(parents=True)
    yield top
    for directory in (service, service.parent, top):
        directory.rmdir()


@pytest.fixture(scope="module")
def outcome(tmp_path_factory, cgroups):
    """Starts all sandboxes, several at a time. Gives a function that waits for the result of one."""
    for name in ("sudo", "Xvfb", "xdotool", "setcap"):
        tool(name)
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    needs(paranoia <= 2, "kernel.perf_event_paranoid at 2 or less")
    props = tmp_path_factory.mktemp("props")
    manual_props.prepare(props)
    namespaces = [tool("unshare"), "--mount", "--net", "--pid", "--mount-proc", "--kill-child"]
    sandbox = [*namespaces, sys.executable, Path(__file__).with_name("manual_sandbox.py"), props, cgroups]

    scripts = {to_run(page_examples(page)) for page in PAGES}
    scripts |= {to_run([example]) for example in all_help_examples()}
    with ThreadPoolExecutor(8) as pool:
        started = {
            script: pool.submit(run, *sandbox, *script, exits=None, timeout=900)
            for script in sorted(scripts, key=lambda script: (not TIMED.search("\n".join(script)), script))
        }
        yield lambda examples: started[to_run(examples)].result()
        pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page(outcome, page):
    done = outcome(page_examples(page))
    assert done.returncode == 0, done.stderr


def test_the_examples_of_help(outcome):
    outcomes = [outcome([example]) for example in all_help_examples()]
    failures = [done.stderr for done in outcomes if done.returncode]
    assert not failures, "\n".join(failures)


def test_what_is_listed_is_still_an_example():
    assert (NOT_RUN | LONG_PLANS) - all_examples() == set()
