"""Collapsing, drawing and diffing large files, beside Inferno (FLAMEWRIGHT_BENCH_SCALE=0.05 for a trial)."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from large_inputs import folded_stacks, perf_script, varied_perf_script
from measure import BIN, DATA, Cost, Words, cost_of, interleave, median_cost, peer, print_table

SCALE = float(os.environ.get("FLAMEWRIGHT_BENCH_SCALE", "1"))
OURS = BIN / "flamewright"

Job = Callable[[], Cost]


def warmed(inputs: list[Path], job: Job) -> Cost:
    """Runs a job with its inputs in the page cache."""
    cost_of(["cat", *inputs])
    return job()


def compare(name: str, inputs: list[Path], inferno: Job, ours: Job, rounds: int) -> Words:
    jobs = {
        f"{name}, {who}": partial(warmed, inputs, job) for who, job in (("Inferno", inferno), ("ours", ours))
    }
    theirs, mine = (median_cost(costs) for costs in interleave(jobs, rounds).values())
    return [
        name,
        f"{sum(path.stat().st_size for path in inputs) / 1e6:,.0f} MB",
        f"{theirs.seconds:.2f} s, {theirs.peak_megabytes:,.0f} MB",
        f"{mine.seconds:.2f} s, {mine.peak_megabytes:,.0f} MB",
        f"{theirs.seconds / mine.seconds:.1f}",
        f"{theirs.cpu_seconds / mine.cpu_seconds:.1f}",
        f"{mine.peak_megabytes / theirs.peak_megabytes:.2f}",
    ]


def collapse_row(name: str, script: Path, rounds: int) -> Words:
    theirs, mine = DATA / "inferno.folded", DATA / "ours.folded"
    row = compare(
        f"collapse perf script, {name}",
        [script],
        partial(cost_of, [peer("inferno-collapse-perf"), "-q", script], theirs),
        partial(cost_of, [OURS, "collapse", "-q", script], mine),
        rounds,
    )
    if theirs.read_bytes() != mine.read_bytes():
        print(f"note: the outputs differ; compare {theirs} and {mine}")
    return row


def draw_row(count: int, in_order: bool, rounds: int) -> Words:
    stacks = folded_stacks(count, in_order)
    return compare(
        f"{count:,} stacks, {'sorted' if in_order else 'unsorted'}, to SVG",
        [stacks],
        partial(cost_of, [peer("inferno-flamegraph"), stacks]),
        partial(cost_of, [OURS, "flame", stacks]),
        rounds,
    )


def diff_row(count: int, rounds: int) -> Words:
    """Inferno is timed only as far as its two-column text, which it has yet to draw."""
    sides = [folded_stacks(count, True), folded_stacks(count, True, changed=True)]
    return compare(
        f"diff {count:,} stacks, to SVG (Inferno: before drawing)",
        sides,
        partial(cost_of, [peer("inferno-diff-folded"), *sides]),
        partial(cost_of, [OURS, "diff", *sides, "-o", DATA / "diff.svg"]),
        rounds,
    )


def drawn_diff_row(count: int, rounds: int) -> Words:
    sides = [folded_stacks(count, False), folded_stacks(count, False, changed=True)]
    pipeline = f'"{peer("inferno-diff-folded")}" "$1" "$2" | "{peer("inferno-flamegraph")}"'
    return compare(
        f"diff {count:,} unsorted stacks, both drawn",
        sides,
        partial(cost_of, ["bash", "-o", "pipefail", "-c", pipeline, "bash", *sides]),
        partial(cost_of, [OURS, "diff", *sides, "-o", DATA / "diff.svg"]),
        rounds,
    )


def run(rounds: int) -> None:
    small, large = int(200_000 * SCALE), int(1_000_000 * SCALE)
    rows = [
        collapse_row("repeated", perf_script(int(500e6 * SCALE)), rounds),
        collapse_row("varied", varied_perf_script(int(400e6 * SCALE)), rounds),
    ]
    rows += [draw_row(count, in_order, rounds) for count in (small, large) for in_order in (True, False)]
    rows += [drawn_diff_row(small, rounds), diff_row(large, rounds)]
    print_table(["Job", "Input", "Inferno", "Flamewright", "Times faster", "Times less CPU", "Memory"], rows)
