"""Fails when source files include each other in a circle. A header and its .cpp count as one."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path


def main(paths: list[str]) -> int:
    uses: defaultdict[str, set[str]] = defaultdict(set)
    for path in map(Path, paths):
        own = str(path.with_suffix(""))
        uses[own] |= set(re.findall(r'^#include "(.*)\.h(?:pp)?"', path.read_text(), re.M)) - {own}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as circle:
        print("a circle of includes:", " -> ".join(reversed(circle.args[1])), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
