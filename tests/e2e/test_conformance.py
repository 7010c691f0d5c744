"""The built programs against other projects' files, which are kept outside the repository."""

import pytest
from harness import BIN, SHARED, needs, run


@pytest.mark.parametrize("group", ["cases", "files", "reads", "collapse", "svg", "advise"])
def test_conformance(group):
    needs((SHARED / "conformance").exists(), "../shared")
    run("/usr/bin/python3", SHARED / "conformance", "--bin", BIN, group, timeout=600)
