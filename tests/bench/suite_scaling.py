"""What ten times the input costs, for each format and for awkward shapes. It needs no peer."""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import BIN, DATA, Words, cost_of, interleave, median_cost, print_table

OURS = BIN / "flamewright"
DIRECTORY = DATA / "scaling"
COMMANDS = {
    "top": ["top"],
    "flame": ["flame"],
    "convert": ["convert", "--to", "pprof"],
    "diff": ["diff", "{}"],
}

Maker = Callable[[Path, int], object]


def stacks(count: int) -> Iterator[list[str]]:
    """Distinct, 12 deep, outermost first."""
    for number in range(count):
        yield [f"layer{depth}_step{number >> 2 * depth & 1023}" for depth in range(11, -1, -1)]


def as_text(record: Callable[[int, list[str]], str], start: str = "") -> Maker:
    return lambda path, count: path.write_text(start + "".join(map(record, range(count), stacks(count))))


def innermost_first(line: str, stack: list[str]) -> str:
    return "".join(line.format(name) for name in reversed(stack))


folded = as_text(lambda _, stack: ";".join(stack) + " 3\n")


def converted(*command: str) -> Maker:
    def make(path: Path, count: int) -> None:
        folded(DIRECTORY / "source", count)
        cost_of([OURS, *command, DIRECTORY / "source"], path)

    return make


def cpuprofile(path: Path, count: int) -> None:
    nodes = [
        {"id": n, "callFrame": {"functionName": f"f{n % 1024}"}, **({"parent": (n - 1) // 4} if n else {})}
        for n in range(count)
    ]
    path.write_text(json.dumps({"nodes": nodes, "samples": list(range(count)), "timeDeltas": [100] * count}))


def many_files(path: Path, count: int) -> None:
    path.mkdir()
    for number in range(count):
        folded(path / str(number), 200)


# Each with the smaller of its two sizes.
SHAPES: dict[str, tuple[Maker, int]] = {
    "folded stacks": (folded, 100_000),
    "perf script samples, each of a new thread": (
        as_text(
            lambda n, s: f"app {n + 1} 1.000000: 1 cycles:\n" + innermost_first("\t10 {} (/a)\n", s) + "\n"
        ),
        50_000,
    ),
    "pprof stacks": (converted("convert", "--to", "pprof"), 100_000),
    "speedscope stacks": (converted("convert", "--to", "speedscope"), 100_000),
    "cpuprofile nodes": (cpuprofile, 50_000),
    "bpftrace stacks": (as_text(lambda _, s: "@[\n" + innermost_first("    {}+12\n", s) + "]: 3\n"), 30_000),
    "BCC stacks": (
        as_text(
            lambda _, s: innermost_first("    {}\n", s) + "    - app (7)\n    3\n\n", "Sampling at 49 Hertz\n"
        ),
        30_000,
    ),
    "stacks in an SVG": (converted("flame", "--minwidth", "0"), 5_000),
    "frames in one stack": (lambda path, count: path.write_text("f;g;" * (count // 2) + "h 1\n"), 99_000),
    "bytes in one name": (
        lambda path, count: path.write_text("main;" + "a::b<" * (count // 5) + " 1\n"),
        6_000_000,
    ),
    "callees of one function": (
        lambda path, count: path.write_text("".join(f"main;f{n} 1\n" for n in range(count))),
        100_000,
    ),
    "files": (many_files, 200),
}


def row_for(name: str, make: Maker, count: int, rounds: int) -> Words:
    shutil.rmtree(DIRECTORY, ignore_errors=True)
    DIRECTORY.mkdir()
    paths = {size: DIRECTORY / str(size) for size in (count, 10 * count)}
    for size, path in paths.items():
        make(path, size)
    row = [f"{10 * count:,} {name}"]
    for words in COMMANDS.values():
        jobs = {
            f"{words[0]}, {size:,} {name}": partial(cost_of, [OURS, *(w.format(path) for w in words), path])
            for size, path in paths.items()
        }
        small, large = (median_cost(costs) for costs in interleave(jobs, rounds).values())
        row.append(f"{large.cpu_seconds:.2f} s, ×{large.cpu_seconds / small.cpu_seconds:.0f}")
    return row


def run(rounds: int) -> None:
    rows = [row_for(name, make, count, rounds) for name, (make, count) in SHAPES.items()]
    shutil.rmtree(DIRECTORY)
    print_table(["CPU time, and against a tenth of the input", *COMMANDS], rows)
