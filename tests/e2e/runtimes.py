"""The versions of language runtimes that the tests run on: the system's, and others from conda-forge."""

import os

import pytest
from conda_forge import RUNTIME_PACKAGES, install
from harness import BUILD, tool

# `./run test-runtimes` sets it.
ALL_VERSIONS = "FLAMEWRIGHT_ALL_RUNTIMES" in os.environ


def from_conda(packages, program):
    tool("micromamba")
    return install(BUILD, packages) / "bin" / program


def versions(program, system=None):
    """A fixture that gives the path of `program` in each version to test."""
    packages = RUNTIME_PACKAGES[program]

    @pytest.fixture(scope="module", params=["system", *(packages if ALL_VERSIONS else packages[:1])])
    def each(request):
        return tool(system or program) if request.param == "system" else from_conda(request.param, program)

    return each
