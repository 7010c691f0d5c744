"""Small git repositories with benchmarks, for `flamewright check`."""

import shutil
import subprocess
from pathlib import Path

SUITES = Path(__file__).resolve().parents[1] / "suites"


class Project:
    """A copy of one of tests/suites, or an empty one, with a first commit that has the tag `base`."""

    def __init__(self, directory: Path, suite: str = "", files: dict[str, str] | None = None) -> None:
        self.path = directory
        if suite:
            shutil.copytree(SUITES / suite, directory, dirs_exist_ok=True)
        directory.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.write(files or {})
        self.commit("Start")
        self.git("tag", "base")

    def git(self, *arguments: str) -> str:
        settings = ["user.name=Tests", "user.email=tests@localhost", "protocol.file.allow=always"]
        command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
        return subprocess.run(
            command, cwd=self.path, check=True, capture_output=True, text=True
        ).stdout.strip()

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
            if text.startswith("#!"):
                (self.path / name).chmod(0o755)

    def replace(self, name: str, old: str, new: str) -> None:
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def commit(self, subject: str) -> str:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")
