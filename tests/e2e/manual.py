"""What the manual consists of: its pages, the programs' --help, and the shell examples in both."""

import functools
import re
from pathlib import Path

from harness import BIN, SOURCE, run

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def prose(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text())


def code_blocks(page: Path, language: str) -> list[str]:
    return [text for marked, text in CODE_BLOCK.findall(page.read_text()) if marked == language]


def commands_in(script: str) -> list[str]:
    """One for each line, without its comment."""
    lines = (re.sub(r"(^|\s)# .*", "", line).strip() for line in script.replace("\\\n", "").splitlines())
    return [line for line in lines if line]


def page_examples(page: Path) -> list[str]:
    return commands_in("".join(code_blocks(page, "sh")))


@functools.cache
def help_texts() -> dict[str, str]:
    """Of each built program, such as 'flamewright-load', and each command, such as 'flamewright top'."""
    texts = {program.name: run(program, "--help").stdout for program in sorted(BIN.iterdir())}
    listing = texts["flamewright"].partition("\nCommands:\n")[2].partition("\nExamples:\n")[0]
    for command in re.findall(r"^  ([a-z-]+)  ", listing, re.M):
        texts[f"flamewright {command}"] = run(BIN / "flamewright", command, "--help").stdout
    return texts


def help_examples(text: str) -> list[str]:
    return commands_in(text.partition("\nExamples:\n")[2].partition("\n\n")[0])


def all_help_examples() -> list[str]:
    return sorted({example for text in help_texts().values() for example in help_examples(text)})


def all_examples() -> set[str]:
    return {*all_help_examples(), *(example for page in PAGES for example in page_examples(page))}
