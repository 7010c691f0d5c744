"""The versions of language runtimes that the tests run on: the system's, and others from conda-forge."""

import os

import pytest
from harness import BUILD, run, tool

# `./run test-runtimes` sets it.
ALL_VERSIONS = "FLAMEWRIGHT_ALL_RUNTIMES" in os.environ


def from_conda(package, program):
    """`package` is such as "nodejs=22", or several with spaces between."""
    prefix = BUILD / "runtimes" / package.replace("=", "-").replace(" ", "+")
    if not (prefix / "bin" / program).exists():
        run(
            tool("micromamba"),
            "create",
            "-qy",
            "-p",
            prefix,
            "-c",
            "conda-forge",
            *package.split(),
            timeout=900
        )
    return prefix / "bin" / program


def versions(program, newest, others, system=None):
    """A fixture that gives the path of `program` in each version to test."""

    @pytest.fixture(scope="module", params=["system", newest, *(others if ALL_VERSIONS else ())])
    def each(request):
        return tool(system or program) if request.param == "system" else from_conda(request.param, program)

    return each
