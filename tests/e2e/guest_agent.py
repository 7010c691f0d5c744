"""The agent on a whole machine, as its systemd service. Only `./run test-vm` runs this, in its guest."""

import shutil
from pathlib import Path

import pytest
from agents import slices_in, total_weights
from guest_only import kernel_setting
from harness import BIN, BUILD, SOURCE, run, tool
from push_servers import Pyroscope
from serving import wait_until

# A systemd of its own, which knows only the units in $0.
BOOT = """
for directory in /var /tmp; do mount -t tmpfs tmpfs $directory; done
mkdir /var/lib /var/tmp
SYSTEMD_UNIT_PATH=$0 container=test exec /lib/systemd/systemd --system --unit=test.target --log-target=console
"""


def write_units(directory, settings, log):
    # The service sees neither /etc/flamewright, which can't be made here, nor a build under /tmp.
    agent, program, jit = (
        shutil.copy(path, directory)
        for path in (BIN / "flamewright-agent", BUILD / "workloads/ratio", BUILD / "workloads/jit")
    )
    script = shutil.copy(SOURCE / "tests/workloads/python/fixed_work.py", directory)
    service = (SOURCE / "packaging/flamewright-agent.service").read_text()
    service = service.replace("=flamewright-agent ", f"={agent} ").replace("/etc/flamewright", str(directory))
    units = {
        "agent.toml": settings,
        "flamewright-agent.service": f"{service}[Service]\nStandardOutput=append:{log}\n",
        "busy.service": f"[Service]\nExecStart={program} 600000\nStandardOutput=null\nNice=10\n",
        "jit.service": f"[Service]\nExecStart={jit} 600000\nStandardOutput=null\nNice=10\n",
        "script.service": f"[Service]\nExecStart=/usr/bin/python3 {script} 600000\n"
        "DynamicUser=yes\nNice=10\n",
        "test.target": "[Unit]\nWants=flamewright-agent.service busy.service jit.service script.service\n",
        "sysinit.target": "[Unit]\nDefaultDependencies=no\n",
    }
    for name, text in units.items():
        (directory / name).write_text(text)


@pytest.mark.parametrize("paranoid", [2, 3])
def test_the_service_records_the_machine_and_pushes(stage, paranoid):
    run(tool("ip"), "link", "set", "lo", "up")
    server = stage.enter_context(Pyroscope())
    settings = f'all = true\nstore = "/var/lib/flamewright"\nslice = "1s"\npush = "{server.url}"\n'
    log = stage.directory / "log"
    units = Path(f"/run/test-units-{paranoid}")
    units.mkdir()
    write_units(units, settings, log)
    if paranoid == 3:
        drop_ins = units / "flamewright-agent.service.d"
        drop_ins.mkdir()
        shutil.copy(SOURCE / "packaging/sys-admin.conf", drop_ins)
    stage.enter_context(kernel_setting("perf_event_paranoid", paranoid))
    stage.callback(lambda: print(log.read_text()))
    isolated = [tool("unshare"), "--pid", "--fork", "--kill-child", "--mount-proc"]
    system = stage.start(*isolated, "sh", "-c", BOOT, units)

    def pushed_stacks():
        assert system.poll() is None and not (log.exists() and "error" in log.read_text())
        return " ".join(total_weights(push.profile for push in server.pushes))

    wait_until(lambda: "ratio;_start;" in pushed_stacks() and "main;three_parts" in pushed_stacks())
    wait_until(lambda: "main;generated_loop" in pushed_stacks())
    wait_until(lambda: "<module>;handle" in pushed_stacks())
    wait_until(lambda: "do_syscall_64" in pushed_stacks())
    labels = [labels for push in server.pushes for _, _, labels in push.profile.samples]
    assert any(one.get("cgroup", "").endswith("/busy.service") for one in labels)
    assert slices_in(Path(f"/proc/{system.pid}/root/var/lib/private/flamewright"))
    assert "warning" not in log.read_text() and not server.refusals
