"""Binaries as they go to production, and their debug files."""

import re

from harness import run, tool
from recording import WORKLOADS


def strip(workload, program, debug):
    for path in (program, debug):
        path.parent.mkdir(parents=True, exist_ok=True)
    run(tool("objcopy"), "--only-keep-debug", WORKLOADS / workload, debug)
    run(tool("objcopy"), "--strip-all", WORKLOADS / workload, program)
    return program, debug


def build_id_of(program):
    return re.search(r"Build ID: (\w+)", run(tool("readelf"), "-n", program).stdout)[1]
