"""The stacks that tests/workloads/arm64_frames.S can have."""

import json
import re

from harness import flamewright, stacks_of

CALLS = [
    "with_table;leaf",
    "without_table;leaf_without_table",
    "above_frame_pointer;only_frame_pointer;leaf",
    "interrupted_leaf;signal_return;handler;with_table;leaf",
]
DEEPEST = {f"_start;main;{calls}" for calls in CALLS}


def user_stacks(profile, *flags):
    """Without the thread's name, and without the exec and exit."""
    stacks = stacks_of(profile, "--user-only", *flags)
    return {
        stack.partition(";")[2]: weight
        for stack, weight in stacks.items()
        if re.search("main|leaf|_table|_pointer|handler", stack)
    }


def assert_exact(profile, *flags):
    stacks = user_stacks(profile, *flags)
    assert DEEPEST <= set(stacks)
    impossible = {
        stack for stack in stacks if not any(f"{whole};".startswith(f"{stack};") for whole in DEEPEST)
    }
    # Before its second instruction has set x29, nothing tells this function from its caller.
    assert impossible <= {"_start;main;only_frame_pointer"}


def assert_annotated(profile, *flags):
    report = json.loads(flamewright("annotate", profile, "^with_table$", "--json", *flags).stdout)
    texts = [" ".join(each["text"].split()) for each in report["instructions"]]
    assert texts[1:3] == ["stp x29, x30, [sp, #-0x30]!", "mov x29, sp"] and len(texts) == 7
    assert re.fullmatch("bl #0x[0-9a-f]+ <leaf>", texts[3])
    assert report["instructions"][3]["total"] > report["instructions"][3]["self"]
    assert sum(each["total"] for each in report["instructions"]) == report["total"]
