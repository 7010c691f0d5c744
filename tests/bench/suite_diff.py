"""Compares and draws two files of a million distinct stacks, beside Inferno."""

import os
import random
from pathlib import Path

from measure import BIN, DATA, Cost, cost_of, interleave, median_cost, peer, print_table

STACKS = int(os.environ.get("FLAMEWRIGHT_BENCH_STACKS", 1_000_000))


def folded_file(side: str) -> Path:
    """Both sides have the same stacks with other counts, and the head has a new function too."""
    path = DATA / f"diff-{side}-{STACKS}.folded"
    if path.exists():
        return path
    DATA.mkdir(parents=True, exist_ok=True)
    counts = random.Random(side)
    with path.with_suffix(".part").open("w") as file:
        for number in range(STACKS):
            frames = [f"layer{depth}::step{number >> 2 * depth & 1023}" for depth in range(11, -1, -1)]
            added = ";added" if side == "head" and number % 20 == 0 else ""
            file.write(f"app;main;{';'.join(frames)}{added} {counts.randint(1, 9) * (3 if added else 1)}\n")
    return path.with_suffix(".part").rename(path)


def run(rounds: int) -> None:
    base, head = folded_file("base"), folded_file("head")
    differ, drawer = peer("inferno-diff-folded"), peer("inferno-flamegraph")

    def inferno() -> Cost:
        columns = DATA / "diff-columns.folded"
        return cost_of([differ, base, head], columns).then(cost_of([drawer, columns]))

    def ours() -> Cost:
        return cost_of([BIN / "flamewright", "diff", base, head, "-o", DATA / "diff.svg"])

    results = interleave({"Inferno": inferno, "flamewright diff": ours}, rounds)
    costs = {name: median_cost(each) for name, each in results.items()}
    slowest = costs["Inferno"].seconds
    print_table(
        [f"Diff of {STACKS:,} stacks a side", "Seconds", "CPU seconds", "Peak MB", "Times Inferno's speed"],
        [
            [name, *(f"{figure:.2f}" for figure in (cost.seconds, cost.cpu_seconds))]
            + [f"{cost.peak_megabytes:.0f}", f"{slowest / cost.seconds:.1f}"]
            for name, cost in costs.items()
        ],
    )
