"""Small tuning plans for tests, and a way to run them briefly."""

import json
import sys

from harness import BIN, run

SERVER = ["flamewright-server", "--host", "{host}", "--port", "{port}", "--loops", "1"]
BRIEFLY = ["-d", "300ms", "--warm-up", "0", "--repeats", "1", "-F", "0"]
ONE_STEP = '[[steps]]\nname = "only"\n'


def load_of(route="json", *flags):
    url = route if "://" in route else "http://{host}:{port}/" + route
    return ["flamewright-load", "--json", "-c", "8", "-d", "{seconds}s", "--timeout", "60s", *flags, url]


def pretended_load(latency="8.00ms", first="pass"):
    """Runs a line of Python, then reports as wrk would, so that the figures are known."""
    report = f"1 threads and 8 connections\nLatency {latency}\n1000 requests in 1s\nRequests/sec: 1000"
    return [sys.executable, "-S", "-c", f"import os, time\n{first}\nprint({report!r})", "{seconds}"]


def observed(directory, script):
    """A server command that first notes what a shell script sees in its place."""
    return ["sh", "-c", f'({script}) > {directory}/seen; exec "$@"', "sh", *SERVER]


def write_plan(directory, rest=ONE_STEP, server=SERVER, load=None, top="", counted=True, selectors=""):
    """`rest` may go on with keys of [server]."""
    lines = [
        top,
        "[load]",
        f"command = {json.dumps(load or load_of())}" + (f"\n{selectors}" if selectors else ""),
        "[server]",
        f"command = {json.dumps(server)}",
    ]
    if counted:
        lines += ['stats = "http://{host}:{port}/stats"', 'requests = "/requests"']
    path = directory / "plan.toml"
    path.write_text("\n".join([*lines, rest]))
    return path


def skipping(*steps):
    return [word for step in steps for word in ("--skip", step)]


def tune_command(plan, directory, *flags):
    kept = [word for pair in zip(BRIEFLY[::2], BRIEFLY[1::2]) if pair[0] not in flags for word in pair]
    return [str(word) for word in (BIN / "flamewright", "tune", plan, "-o", directory / "out", *kept, *flags)]


def tune(plan, directory, *flags, **options):
    return run(*tune_command(plan, directory, *flags), timeout=600, **options)


def results_in(directory):
    return json.loads((directory / "out/results.json").read_text())


def steps_in(directory):
    results = results_in(directory)
    return {step["name"]: step for step in results["steps"] + results["unmeasured"]}


def check_of(step, name):
    return next(check for check in step["checks"] if check["name"] == name)
