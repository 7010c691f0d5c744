"""Measures Flamewright beside its peers. A suite is a suite_NAME.py here with a `run(rounds)`."""

import argparse
import importlib
import os
import platform
import sys
from pathlib import Path

from measure import DATA, Missing


def main() -> int:
    names = sorted(path.stem.removeprefix("suite_") for path in Path(__file__).parent.glob("suite_*.py"))
    suites = {name: importlib.import_module(f"suite_{name}") for name in names}
    parser = argparse.ArgumentParser(
        prog="./run bench",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="suites:\n" + "\n".join(f"  {name:10} {suite.__doc__}" for name, suite in suites.items()),
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="all of them when none is named")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each contender (default: 3)")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(names):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    DATA.mkdir(parents=True, exist_ok=True)
    print(f"Linux {platform.release()}, {os.cpu_count()} CPUs, load average {os.getloadavg()[0]:.1f}")
    status = 0
    for name in arguments.suites or names:
        print(f"\n## {name}", flush=True)
        try:
            suites[name].run(arguments.rounds)
        except Missing as lack:
            print(f"not measured: {lack}")
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main())
