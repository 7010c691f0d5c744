"""The agent keeps sampling while it waits for symbols."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from agents import slices_in
from recording import Recording
from test_agent import assert_no_gaps
from test_record_stacks import build_id_of, stripped_ratio


@pytest.fixture
def debuginfod():
    """A server that holds back its `files` until `released` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in server.files:
                return self.send_error(404)
            server.asked.set()
            server.released.wait()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.files[self.path])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.released = {}, threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def test_a_slow_debug_file_costs_no_samples(stage, debuginfod):
    program, debug = stripped_ratio(stage.directory)
    debuginfod.files[f"/buildid/{build_id_of(program)}/debuginfo"] = debug.read_bytes()
    debug.unlink()
    target = stage.start(program, 600_000, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    assert target.stdout.readline() == b"ready\n"
    settings = {
        "DEBUGINFOD_URLS": f"http://127.0.0.1:{debuginfod.server_port}",
        "DEBUGINFOD_CACHE_PATH": str(stage.directory / "cache"),
    }
    agent = stage.agent(target=["-p", target.pid], environment=settings)
    agent.wait_for(debuginfod.asked.is_set)
    agent.wait_for_line("symbolizing is slow")
    held = agent.metrics()
    assert held["slices_unsymbolized"] > 16 and held["samples_total"] > 0

    debuginfod.released.set()
    agent.wait_for_metric(
        "slices_written_total", held["slices_written_total"] + held["slices_unsymbolized"] + 2
    )
    agent.stop()
    assert_no_gaps(slices_in(stage.store))
    store = Recording(stage.store)
    assert store.samples["lost"] == 0 and store.share("main;(three_parts|one_part)") > 0.9
