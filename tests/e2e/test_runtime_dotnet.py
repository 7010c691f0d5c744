""".NET, whose methods are named by its perf map."""

import json
import signal
from pathlib import Path

import pytest
from harness import run, tool
from recording import WORKLOAD_SOURCES, Recording, finish, recorder, running
from runtimes import from_conda

SETTINGS = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_PerfMapEnabled": "3"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its command. The compiler is called directly, since 'dotnet build' looks for packages online."""
    home = from_conda("dotnet-sdk dotnet-aspnetcore", "").parent / "lib/dotnet"
    program = tmp_path_factory.mktemp("dotnet") / "Shop.dll"
    (compiler,) = home.glob("sdk/*/Roslyn/bincore/csc.dll")
    references = [f"-r:{path}" for path in home.glob("packs/*.Ref/*/ref/*/*.dll")]
    source = WORKLOAD_SOURCES / "dotnet/Shop.cs"
    run(home / "dotnet", compiler, "-optimize", f"-out:{program}", *references, source, env=SETTINGS)
    (framework,) = home.glob("shared/Microsoft.AspNetCore.App/*")
    options = {"framework": {"name": framework.parent.name, "version": framework.name}}
    program.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return [home / "dotnet", program]


def test_an_asp_net_server_under_load(tmp_path, server):
    with running(*server, env=SETTINGS, cwd=tmp_path) as process:
        load = [tool("wrk"), "-t1", "-c4", process.stdout.readline().strip(), "-d"]
        try:
            run(*load, "1s")
            with recorder(tmp_path / "shop.pprof", "--no-lines", "-F", 999, "-p", process.pid) as ours:
                run(*load, "3s")
                finish(ours, signal.SIGINT)
        finally:
            Path(f"/tmp/perf-{process.pid}.map").unlink()
    profile = Recording(tmp_path / "shop.pprof")
    assert profile.samples["whole_share"] >= 0.99
    assert profile.share(r"start_thread;.*Kestrel.*Shop::Basket", within="Shop::(Rank|Total)") > 0.99
    assert profile.share("Shop::Rank", within="Shop::(Rank|Total)") == pytest.approx(0.75, abs=0.04)
    assert "DOTNET_ReadyToRun=0" in profile.notes
    assert profile.weight(r"System\.Net\.Sockets.*tcp_sendmsg_\[k\]")
