"""Large profiles for benchmarks, made once and kept."""

import itertools
import multiprocessing
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import DATA, SOURCE, Missing, peer

# Much of the standard library, so that the stacks are many and deep.
WORKLOAD = """
import ast, json, os, pathlib, pickle, re, time, zlib
deadline = time.monotonic() + 4
for path in sorted(pathlib.Path(os.__file__).parent.glob("*.py")) * 100:
    text = path.read_text(errors="replace")
    tree = ast.parse(text)
    compile(tree, path, "exec")
    zlib.compress(pickle.dumps(tree))
    json.loads(json.dumps(re.findall(r"\\w+", text)))
    if time.monotonic() > deadline:
        break
"""

WORDS = (
    "abstract array buffer cache channel client codec config context default entry event executor "
    "factory filter future handler http index loop manager message parser pool queue reader request "
    "route service session socket stream task token value worker writer"
).split()


def cached(name: str, write: Callable[[Path], None]) -> Path:
    """Written by another process: the peak memory of this one would count towards that of its children."""
    path = DATA / name
    if not path.exists():
        print(f"  making {name}", file=sys.stderr)
        unfinished = path.with_suffix(".part")
        writer = multiprocessing.get_context("fork").Process(target=write, args=(unfinished,))
        writer.start()
        writer.join()
        if writer.exitcode != 0:
            raise Missing(f"{name} could not be made")
        unfinished.rename(path)
    return path


def recorded_text(command: list[str], data: Path) -> bytes:
    options = "record -q -e cpu-clock -F 4999 --call-graph dwarf,16384 --no-buildid-cache -o".split()
    subprocess.run([str(peer("perf")), *options, str(data), *command], check=True)
    text = subprocess.check_output([peer("perf"), "script", "--no-inline", "-i", data])
    data.unlink()
    return text


def varied_perf_script(size: int) -> Path:
    """Recordings of Python and of the C++ compiler, none of them repeated."""
    source = SOURCE / "tests/workloads/fibers.cpp"
    commands = [
        [sys.executable, "-c", WORKLOAD],
        [str(peer("c++")), "-O2", "-include", "regex", "-S", "-o", "/dev/null", str(source)],
    ]

    def record(path: Path) -> None:
        with path.open("wb") as text:
            for command in itertools.cycle(commands):
                if text.tell() >= size:
                    return
                text.write(recorded_text(command, path.with_suffix(".data")))

    return cached(f"varied-{size}.perf", record)


def perf_script(size: int) -> Path:
    """A recording of Python with DWARF call graphs, repeated with later times until it has `size` bytes."""

    def record(path: Path) -> None:
        path.write_bytes(recorded_text([sys.executable, "-c", WORKLOAD], path.with_suffix(".data")))

    recording = cached("python.perf", record)

    def repeat(path: Path) -> None:
        parts = re.split(rb"(?<= )\d+(?=\.\d{6}: )", recording.read_bytes())
        with path.open("wb") as grown:
            while grown.tell() < size:
                grown.write(str(1000 + grown.tell() // 1_000_000).encode().join(parts))

    return cached(f"python-{size}.perf", repeat)


def call_paths(count: int, pick: random.Random) -> Iterator[str]:
    """Distinct stacks of about 45 frames in a made-up service, where each function calls a few others."""

    def name(number: int) -> str:
        package, first, second, verb = pick.choices(WORDS, k=4)
        return f"com/shop/{package}/{first.title()}{second.title()}{number % 997}::{verb}{first.title()}"

    names = [name(number) for number in range(20_000)]
    callees = [pick.sample(range(len(names)), 6) for _ in names]
    pending = [("server", 0, 0, count)]
    while pending:
        path, function, depth, stacks = pending.pop()
        # A run of calls with no fork, as through a framework, then a fork with one side much the heavier.
        for _ in range(
            pick.randrange(12) if depth < 24 else pick.randrange(4) if stacks > 1 else pick.randrange(6)
        ):
            function = callees[function][0]
            path, depth = f"{path};{names[function]}", depth + 1
        if stacks == 1 or (depth > 20 and pick.random() < 0.3):
            yield path
            stacks -= 1
        forks = pick.sample(callees[function], pick.randint(2, 6))
        for callee in forks:
            share = stacks if callee == forks[-1] else round(stacks * pick.uniform(0.2, 0.7))
            stacks -= share
            if share:
                pending.append((f"{path};{names[callee]}", callee, depth + 1, share))


def folded_stacks(count: int, in_order: bool, changed: bool = False) -> Path:
    """When `changed`, the weights are new and one stack in twenty ends in another function."""

    def write(path: Path) -> None:
        stacks = list(call_paths(count, random.Random(count)))
        pick = random.Random(changed)
        if changed:
            stacks = [stack + ";validate" if pick.random() < 0.05 else stack for stack in stacks]
        lines = [f" {int(pick.paretovariate(1.5))}\n" for _ in stacks]
        order = list(range(len(stacks)))
        if in_order:
            order.sort(key=stacks.__getitem__)
        else:
            pick.shuffle(order)
        with path.open("w") as text:
            text.writelines(stacks[index] + lines[index] for index in order)

    return cached(
        f"stacks-{count}-{'sorted' if in_order else 'unsorted'}{'-changed' * changed}.folded", write
    )
