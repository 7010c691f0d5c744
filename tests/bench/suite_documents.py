"""Peak memory while reading JSON and SVG, as a multiple of the file's size."""

import json
import random
from collections.abc import Callable
from pathlib import Path

from large_inputs import cached, folded_stacks, varied_perf_script
from measure import BIN, Words, cost_of, peer, print_table

OURS = BIN / "flamewright"
FUNCTIONS = 50_000


def written_by(*command: object) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        cost_of([str(word) for word in command], path)

    return write


def dump(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, separators=(",", ":")))


def samples(count: int) -> list[int]:
    return random.Random(0).choices(range(FUNCTIONS), k=count)


def cpuprofile(path: Path) -> None:
    call: dict[str, object] = {
        "scriptId": "7",
        "url": "file:///srv/app/handlers.js",
        "lineNumber": 12,
        "columnNumber": 4,
    }
    nodes = [
        {"id": n, "callFrame": call | {"functionName": f"f{n}"}, "parent": (n - 1) // 4 if n else None}
        for n in range(FUNCTIONS)
    ]
    dump(path, {"nodes": nodes, "samples": samples(5_000_000), "timeDeltas": [1053] * 5_000_000})


def chrome_trace(path: Path) -> None:
    events = [
        {
            "pid": 1,
            "tid": 1,
            "ph": "X",
            "ts": 10**9 + 10 * n,
            "dur": 7,
            "name": f"f{function}",
            "cat": "app",
        }
        for n, function in enumerate(samples(1_500_000))
    ]
    dump(path, {"traceEvents": events})


def firefox(path: Path) -> None:
    rows, count = list(range(FUNCTIONS)), 4_000_000
    thread = {
        "samples": {
            "stack": samples(count),
            "time": [round(1.001 * n, 3) for n in range(count)],
            "weight": [1] * count,
            "threadCPUDelta": [1001] * count,
        },
        "stackTable": {"frame": rows, "prefix": [(n - 1) // 4 if n else None for n in rows]},
        "frameTable": {"func": rows},
        "funcTable": {"name": rows},
        "stringArray": [f"f{n}" for n in rows],
    }
    dump(path, {"meta": {"interval": 1, "version": 24}, "threads": [thread]})


def row_for(name: str, write: Callable[[Path], None]) -> Words:
    path = cached("document-" + name.replace(" ", "-"), write)
    megabytes = path.stat().st_size / 1e6
    cost = cost_of([OURS, "top", path])
    peak = cost.peak_megabytes
    return [name, f"{megabytes:.0f} MB", f"{cost.seconds:.2f} s", f"{peak:.0f} MB", f"{peak / megabytes:.1f}"]


def run(rounds: int) -> None:
    stacks, recording = folded_stacks(200_000, True), varied_perf_script(400_000_000)
    makers = {
        "our SVG": written_by(OURS, "flame", "--minwidth", "0", stacks),
        "Inferno's SVG": written_by(peer("inferno-flamegraph"), "--minwidth", "0", stacks),
        "speedscope of a recording": written_by(OURS, "convert", "--to", "speedscope", recording),
        "speedscope of distinct stacks": written_by(OURS, "convert", "--to", "speedscope", stacks),
        "cpuprofile": cpuprofile,
        "Chrome trace": chrome_trace,
        "Firefox profile": firefox,
    }
    rows = [row_for(name, write) for name, write in makers.items()]
    print_table(["File", "Size", "Time", "Peak memory", "Times its size"], rows)
