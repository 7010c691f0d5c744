"""Each adapter finds its planted regression per iteration, and is not misled by a slower set-up."""

import os

import pytest
from checking import check, percent
from harness import BUILD, flamewright, needs_root, run, tool
from projects import Project
from recording import Recording, running

GOOGLE = "benchmarks.cpp"


def only_one_is_slower(report, name, others, by=30):
    slower, *rest = report["benchmarks"].values()
    assert slower["name"] == name and slower["gate"]["failed"] and slower["design"]["interleaved"]
    assert percent(slower) == pytest.approx(by, abs=by / 3) and slower["base"]["work_unit"] == "iteration"
    assert "audit" in slower["causes"][0]["name"]
    assert {one["name"] for one in rest} == others
    for one in rest:
        assert not one["gate"]["failed"] and abs(percent(one)) < 8
        assert all(
            row["head_share"] < 0.05
            for row in one["functions"]
            if "audit" in row["name"] or "discard" in row["name"]
        )


def test_google_benchmark(tmp_path):
    project = Project(tmp_path / "project", "google-benchmark")
    project.replace(
        GOOGLE, "audited_percent = 0, set_up_steps = 0", "audited_percent = 30, set_up_steps = 1000000"
    )
    project.replace(GOOGLE, '{"heap", heap}', '{"pile", heap}')
    project.replace(
        GOOGLE,
        "  std::mt19937 random(1);",
        '  if (job == divide) return state.SkipWithError("no input");\n  std::mt19937 random(1);',
    )
    report, done = check(
        project, "--filter", "checksum/(16384|1024)|(heap|pile|divide)/64", "--max-time", "15s", exits=2
    )
    unmeasured = {name: report["benchmarks"].pop(name) for name in ("heap/64", "pile/64", "divide/64")}
    assert [one["status"] for one in unmeasured.values()] == ["gone", "new", "failed"]
    assert "no input" in unmeasured["divide/64"]["failure"]
    only_one_is_slower(report, "checksum/16384", {"checksum/1024"})
    # Debian's libbenchmark is stripped, which every recording notes.
    assert "Note: checksum/16384: base/" in done.stdout
    if report["benchmarks"]["checksum/1024"]["verdict"] == "unchanged":
        assert "Note: checksum/1024: base/" not in done.stdout and "The JSON report has" in done.stdout


def test_a_sleep_in_a_timed_loop_is_a_regression_in_elapsed_time(tmp_path):
    project = Project(tmp_path / "project", "google-benchmark")
    project.replace(GOOGLE, "nap_microseconds = 0", "nap_microseconds = 200")
    (chase,) = check(project, "--filter", "chase/16384", "--runs", 5, exits=1)[0]["benchmarks"].values()
    assert chase["gate"]["criterion"] == "elapsed" and "chase" in ";".join(chase["waits"][0]["frames"])
    assert chase["elapsed"]["head"]["value"] - chase["elapsed"]["base"]["value"] > 200_000


def test_go(tmp_path):
    tool("go")
    project = Project(tmp_path / "project", "go")
    project.replace("text/text_test.go", "= 0, 0, 0", "= 3000, 3000000, 0")
    report, _ = check(
        project, "--max-time", "15s", exits=1, env=os.environ | {"GOCACHE": str(BUILD / "go-cache")}
    )
    only_one_is_slower(report, "text/BenchmarkParse/size-16", {"text/BenchmarkParse/size-160_(cached)"})


def test_gos_wall_clock_does_not_count_the_wait_for_a_cpu(tmp_path):
    tool("go")
    project, cpu = Project(tmp_path / "project", "go"), min(os.sched_getaffinity(0))
    options = {"env": os.environ | {"GOCACHE": str(BUILD / "go-cache")}}
    options["preexec_fn"] = lambda: os.sched_setaffinity(0, {cpu})
    with running("sh", "-c", "while :; do :; done", **options):
        report, _ = check(
            project, "--filter", "size-160", "--runs", 3, "--keep", tmp_path / "kept", exits=None, **options
        )
    runs = [Recording(path) for path in tmp_path.glob("kept/*/base/*.pprof")]
    sampled = sum(one.weight() for one in runs) / sum(one.info["run"]["work_done"] for one in runs)
    (only,) = report["benchmarks"].values()
    assert only["base"]["cost"]["value"] == pytest.approx(sampled, rel=0.15)


def test_pytest_benchmark(tmp_path):
    project = Project(tmp_path / "project", "pytest-benchmark")
    project.replace(
        "bench_text.py", "AUDIT_STEPS = 0\nSET_UP_STEPS = 0", "AUDIT_STEPS = 600\nSET_UP_STEPS = 1_000_000"
    )
    report, _ = check(project, "--runs", 5, exits=1)
    only_one_is_slower(report, "bench_text.py::test_parse", {"bench_text.py::test_cached"})


def test_criterion(tmp_path):
    needs_root()
    debian = '[source.crates-io]\nreplace-with = "debian"\n'
    debian += '[source.debian]\ndirectory = "/usr/share/cargo/registry"\n'
    project = Project(tmp_path / "project", "criterion", {".cargo/config.toml": debian})
    environment = os.environ | {"PATH": "/usr/bin:/bin", "CARGO_HOME": str(BUILD / "cargo")}
    # The dependencies are built once, and each side starts from a copy.
    built = BUILD / "criterion"
    run(
        "cargo",
        "bench",
        "--offline",
        "--no-run",
        "--target-dir",
        built,
        cwd=project.path,
        env=environment,
        timeout=900,
    )
    copy = f'build = [["cp", "-a", "{built}", "target"], ["touch", "benches/text.rs"]]'
    project.replace("flamewright.toml", "fail_above", f"{copy}\nfail_above")
    project.replace("benches/text.rs", "u64 = 0", "u64 = 3000")
    report, _ = check(project, "--runs", 4, exits=1, env=environment)
    only_one_is_slower(report, "text/parse (short)", {"text/parse"})


def test_compare_warns_of_commands_that_run_for_a_fixed_time(tmp_path):
    needs_root()
    (tmp_path / "spins.c").write_text(
        "#include <time.h>\nint main(void) { while (clock() < CLOCKS_PER_SEC / 5) continue; }"
    )
    run("cc", "-o", "spins", "spins.c", cwd=tmp_path)
    assert (
        "seems to run for a fixed time"
        in flamewright("compare", "--base", "./spins", "--head", "./spins", cwd=tmp_path).stdout
    )
    project = Project(tmp_path / "project", "pytest-benchmark")
    harness = "/usr/bin/python3 -m pytest bench_text.py -k parse --benchmark-max-time=0.1"
    done = flamewright(
        "compare", "--base", harness, "--head", harness, "--runs", 1, "--warm-up", 0, cwd=project.path
    )
    assert "'flamewright check' compares its cost per iteration" in done.stdout
