"""Programs from conda-forge, for the tests and the benchmarks."""

import subprocess
from pathlib import Path

# The supported versions of each language runtime, by its program. The newest is first.
RUNTIME_PACKAGES = {
    "python": [
        *(f"python=3.{minor}" for minor in range(15, 8, -1)),
        "python-freethreading=3.14",
        "python-freethreading=3.13",
    ],
    "java": ["openjdk=25", "openjdk=21"],
    "node": [f"nodejs={major}" for major in (26, 25, 24, 22, 20, 18)],
}


def install(build: Path, packages: str) -> Path:
    """Returns the prefix. `packages` is such as "nodejs=22", or several with spaces between."""
    prefix = build / "runtimes" / packages.replace("=", "-").replace(" ", "+")
    if not (prefix / "bin").exists():
        command = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", *packages.split()]
        subprocess.run(command, check=True, timeout=900)
    return prefix
