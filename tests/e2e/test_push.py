"""Pushing, against stand-ins for Pyroscope and Parca."""

import base64
import random
import threading
import time
from collections import Counter, defaultdict

import pytest
from agents import plant_slice, slice_files, slices_in, total_weights
from harness import flamewright, parse_folded, run, stacks_of, tool
from push_servers import Parca, Pprof, Pyroscope, Refusal

TOKEN = "s3cret-t0ken"


def arrived(server):
    """What the server holds, by time. A profile that came twice must have been the same both times."""
    series, weights = {}, defaultdict(Counter)
    for push in server.pushes:
        key = push.profile.start, frozenset(push.labels.items())
        assert series.setdefault(key, push.profile.weights()) == push.profile.weights()
    for (start, _), of_series in series.items():
        weights[start].update(of_series)
    return dict(weights)


def recorded(store):
    return {one.start: one.weights() for one in slices_in(store) if one.samples}


def drain(stage, server, *flags):
    """Runs an agent with nothing to record until all of the store is pushed, and returns its metrics."""
    agent = stage.agent("--push", server.url, *flags, target=["--name", "none-" + stage.name], period="1h")
    agent.wait_for(lambda: agent.metrics()["push_backlog_slices"] == 0)
    metrics = agent.metrics()
    agent.stop()
    return metrics, agent.log()


@pytest.mark.parametrize("kind, mode, name", [(Pyroscope, "cpu", "process_cpu"), (Parca, "wall", "wall")])
def test_every_slice_arrives_once_despite_an_outage(stage, kind, mode, name):
    server = stage.enter_context(kind())
    which = ["--push-server", kind.__name__.lower()]
    stage.busy_program()
    agent = stage.agent(
        "--push", server.url, *which, "--mode", mode, "--service", "shop", "--label", "zone=a"
    )
    agent.wait_for(lambda: server.pushes)
    server.stop()
    agent.wait_for_metric("push_failures_total", 2)
    stage.wait_for_samples(agent, 2)
    assert agent.metrics()["push_backlog_slices"] >= 2
    server.start()
    agent.wait_for_line("answers again")
    server.stop()
    stage.wait_for_samples(agent)
    agent.stop()
    server.start()
    drain(stage, server, *which)

    assert arrived(server) == recorded(stage.store)
    assert len(server.pushes) == len(arrived(server)) and not server.refusals
    labels = server.pushes[0].labels
    assert (labels["__name__"], labels["service_name"], labels["zone"]) == (name, "shop", "a")
    assert "pushing failed, and will be tried again" in agent.log()


def test_parca_gets_a_series_for_each_process(stage):
    server = stage.enter_context(Parca())
    pids = [stage.busy_program().pid]
    (stage.directory / "other").symlink_to((stage.directory / stage.name).resolve())
    first, stage.name = stage.name[:15], "other"
    pids.append(stage.busy_program().pid)
    flags = ["--push", server.url, "--push-server", "parca"]
    agent = stage.agent(*flags, target=["-p", ",".join(map(str, pids))], period="300ms")
    agent.wait_for(lambda: {push.labels["process"] for push in server.pushes} == {first, "other"})
    agent.stop()
    drain(stage, server, "--push-server", "parca")

    assert arrived(server) == recorded(stage.store) and not server.refusals
    for push in server.pushes:
        assert {stack[0] for stack, _, _ in push.profile.samples} == {push.labels["process"]}


def test_kill_9_at_random_moments_breaks_nothing(stage):
    server = stage.enter_context(Pyroscope())
    stage.busy_program()
    moments, closed, kills = random.Random(8), {}, 12
    for round in range(kills):
        flags = ["--name", stage.name, "--store", stage.store, "--slice", "100ms", "-F", 199]
        agent = stage.launch(*flags, "--push", server.url)
        # A third die while they start. Another third die just as a slice appears, when it is being pushed.
        if round % 3:
            stage.wait_for_samples(agent)
        time.sleep(moments.uniform(0, 0.002 if round % 3 == 1 else 0.2))
        agent.process.kill()
        agent.process.wait()
        now = {path: path.read_bytes() for path in slice_files(stage.store)}
        assert closed.items() <= now.items()
        closed = now
    drain(stage, server)

    names = sorted(path.name for path in stage.store.iterdir() if path not in slice_files(stage.store))
    assert names == [".flamewright-agent", ".flamewright-store"]
    numbers = [int(path.stem.rpartition("_")[2]) for path in slice_files(stage.store)]
    assert numbers == list(range(1, len(numbers) + 1))
    assert arrived(server) == recorded(stage.store) and stacks_of(stage.store)
    assert len(server.pushes) <= len(arrived(server)) + kills and not server.refusals


def test_a_server_that_hangs_stalls_no_recording(stage):
    server = stage.enter_context(Pyroscope())
    release = threading.Event()
    stage.callback(release.set)
    server.before_answer = lambda headers: release.wait()
    stage.busy_program()
    agent = stage.agent("--push", server.url)
    agent.wait_for(lambda: server.requests)
    stage.wait_for_samples(agent, 5)
    assert not server.pushes and agent.metrics()["samples_lost_total"] == 0


def answer_first(server, refusal):
    def refuse_once(headers):
        if len(server.requests) == 1:
            raise refusal

    server.before_answer = refuse_once


def test_429_is_waited_out(stage):
    server = stage.enter_context(Pyroscope())
    plant_slice(stage.store, 1, "a 1")
    answer_first(server, Refusal(429, "push rate limit exceeded", {"Retry-After": 1}))
    drain(stage, server)
    (first, _), (second, _) = server.requests
    assert second - first >= 1 and arrived(server) == recorded(stage.store)


@pytest.mark.parametrize("status", [401, 503])
def test_what_may_be_mended_is_tried_again(stage, status):
    server = stage.enter_context(Pyroscope())
    plant_slice(stage.store, 1, "a 1")
    refusal = Refusal(status, "")
    refusal.reply = status, "text/plain", b"not\x1b[2J\nnow", {}
    answer_first(server, refusal)
    metrics, log = drain(stage, server)
    assert f"answered {status}" in log and metrics["slices_pushed_total"] == len(server.pushes) == 1
    assert r"not\x1b[2J\x0anow" in log and "\x1b" not in log


def test_what_is_refused_old_or_damaged_is_passed_over(stage):
    server = stage.enter_context(Pyroscope())
    plant_slice(stage.store, 1, "old 1", age=7200)
    plant_slice(stage.store, 2, "refused 1", age=90)
    plant_slice(stage.store, 3, "damaged 1", age=80).write_bytes(b"\x1f\x8b")
    plant_slice(stage.store, 5, "fine 1")
    answer_first(server, Refusal(400, "not to our taste"))
    metrics, log = drain(stage, server)
    drain(stage, server)

    assert len(server.requests) == 2 and list(arrived(server).values()) == [{"fine": 1}]
    assert (metrics["slices_refused_total"], metrics["slices_skipped_total"]) == (1, 3)
    for words in ("too old", "not to our taste", "is not pushed", "1 slice left the store"):
        assert words in log


@pytest.mark.parametrize("stacks, width", [(17_000, 1), (600, 5_000)])
def test_large_slices_are_split_to_fit(stage, stacks, width):
    server = stage.enter_context(Pyroscope())
    folded = "".join(
        f"f{n % 130};{'g' * width}{n // 130 if width == 1 else n} {n + 1}\n" for n in range(stacks)
    )
    plant_slice(stage.store, 1, folded)
    drain(stage, server)
    assert len(arrived(server)) == len(server.pushes) > 1 and not server.refusals
    assert total_weights(push.profile for push in server.pushes) == parse_folded(folded)


@pytest.mark.parametrize("limit, value", [("most_samples", 30), ("most_bytes", 1500)])
def test_lower_limits_are_found_out_and_parts_resume_after_a_restart(stage, limit, value):
    server = stage.enter_context(Pyroscope())
    setattr(server, limit, value)
    folded = "".join(f"main;f{n} {n + 1}\n" for n in range(100))
    plant_slice(stage.store, 1, folded)

    def fail_after_one_part(headers):
        if server.pushes:
            raise Refusal(503, "away")

    server.before_answer = fail_after_one_part
    agent = stage.agent("--push", server.url, period="1h")
    agent.wait_for_metric("push_failures_total", 1)
    agent.stop()
    server.before_answer = lambda headers: None
    drain(stage, server)
    assert len({push.profile.start // 10**6 for push in server.pushes}) == len(server.pushes) > 2
    assert total_weights(push.profile for push in server.pushes) == parse_folded(folded)


def test_a_deep_stack_keeps_its_innermost_frames(stage):
    server = stage.enter_context(Pyroscope())
    path = plant_slice(stage.store, 1, ";".join(f"f{depth}" for depth in range(1200)) + " 3")
    drain(stage, server)
    ((stack, values, _),) = server.pushes[0].profile.samples
    assert stack == ["f0", "[truncated]", *Pprof(path.read_bytes()).samples[0][0][-998:]] and values == [3]


def test_off_cpu_is_renamed_and_a_web_page_is_no_success(stage):
    server = stage.enter_context(Parca())
    sleeper = stage.start("sleep", 600)
    agent = stage.agent("--push", server.url, "--mode", "off-cpu", target=["-p", sleeper.pid])
    agent.wait_for_line("with a web page. Check --push and --push-server")
    agent.stop()
    drain(stage, server, "--push-server", "parca")
    assert arrived(server) == recorded(stage.store) and server.pushes[0].labels["__name__"] == "off_cpu"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """A CA of our own, and its certificates for this address and for another name."""
    directory = tmp_path_factory.mktemp("tls")
    new = [tool("openssl"), *"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split()]
    run(*new, "-subj", "/CN=Test CA", "-keyout", "ca.key", "-out", "ca.pem", cwd=directory)
    for name, subject in (("right", "IP:127.0.0.1"), ("wrong", "DNS:other.invalid")):
        signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName={subject}"]
        run(
            *new,
            *signed,
            "-subj",
            f"/CN={name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.pem",
            cwd=directory,
        )
    return directory


@pytest.mark.parametrize("name, trusted", [("right", True), ("right", False), ("wrong", True)])
def test_tls_is_verified(stage, certificates, name, trusted):
    server = stage.enter_context(Pyroscope((certificates / f"{name}.pem", certificates / f"{name}.key")))
    plant_slice(stage.store, 1, "a 1")
    agent = stage.agent(
        "--push", server.url, *(["--push-ca-file", certificates / "ca.pem"] if trusted else [])
    )
    if name == "right" and trusted:
        agent.wait_for(lambda: server.pushes)
    else:
        agent.wait_for_line("certificate")
        assert not server.requests


@pytest.mark.parametrize("basic", [False, True])
def test_tokens_are_sent_but_never_logged(stage, basic):
    server = stage.enter_context(Pyroscope())
    plant_slice(stage.store, 1, "a 1")
    token_file = stage.directory / "token"
    token_file.write_text(TOKEN + "\n")
    secret = base64.b64encode(f"me:{TOKEN}".encode()).decode() if basic else TOKEN

    def repeat_the_token(headers):
        if secret in headers["Authorization"]:
            raise Refusal(401, f"{headers['Authorization']} has expired")

    server.before_answer = repeat_the_token
    source = ["--push-user", "me"] if basic else ["--push-token-file", token_file]
    variables = {"FLAMEWRIGHT_PUSH_TOKEN": TOKEN} if basic else {}
    agent = stage.agent("--push", server.url, "--push-tenant", "shop", *source, environment=variables)
    agent.wait_for_line("[token] has expired")
    headers = server.requests[0][1]
    assert headers["Authorization"] == f"{'Basic' if basic else 'Bearer'} {secret}"
    assert headers["X-Scope-OrgID"] == "shop"
    if not basic:
        token_file.write_text("renewed")
        agent.wait_for(lambda: server.pushes)
    shown = agent.get("/metrics") + agent.log()
    assert TOKEN not in shown and secret not in shown


@pytest.mark.parametrize(
    "flags",
    [
        ["--push", f"http://me:{TOKEN}@127.0.0.1:{{port}}"],
        ["--push", f"http://127.0.0.1:{{port}}/?key={TOKEN}"],
        ["--push", "http://127.0.0.1:{port}", "--push-token-file", TOKEN],
    ],
)
def test_a_misplaced_token_is_refused_and_not_repeated(stage, flags):
    port = stage.enter_context(Pyroscope()).url.rpartition(":")[2]
    flags = [flag.format(port=port) for flag in flags]
    errors = flamewright("agent", "--name", stage.name, "--store", stage.store, *flags, exits=2).stderr
    assert "--push" in errors and TOKEN not in errors
