"""Asks the built programs what their commands and options are."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Option:
    names: str
    help: str
    value: str = ""
    choices: list[str] = field(default_factory=list)
    default: str = ""
    group: str = "Options"
    repeatable: bool = False
    mandatory: bool = False

    @property
    def positional(self) -> bool:
        return not self.names.startswith("-")

    @property
    def spellings(self) -> list[str]:
        return self.names.split(",")

    @property
    def path_kind(self) -> str:
        """Whether the value completes as a "file", a "directory" or neither."""
        if self.value == "DIR":
            return "directory"
        return "file" if self.value == "FILE" else ""


@dataclass
class Command:
    words: str  # as it is typed: "flamewright record"
    summary: str
    options: list[Option]
    description: str = ""
    examples: list[str] = field(default_factory=list)
    runs_command: bool = False
    subcommands: dict[str, str] = field(default_factory=dict)

    @property
    def page(self) -> str:
        return self.words.replace(" ", "-")

    @property
    def flags(self) -> list[Option]:
        return [option for option in self.options if not option.positional]

    @property
    def positionals(self) -> list[Option]:
        return [option for option in self.options if option.positional]


def standard_options() -> list[Option]:
    return [Option("-h,--help", "Show the help"), Option("-V,--version", "Show the version")]


def output_of(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True).stdout


def from_definition(words: str, *program: object) -> Command | None:
    """For the commands that are built on analyzer/console. None for one that this build leaves out."""
    try:
        definition = json.loads(output_of(*program, "--describe-command"))
    except subprocess.CalledProcessError as failure:
        if "is not installed" in failure.stderr:
            return None
        raise RuntimeError(f"{words}: {failure.stderr}") from failure
    definition["options"] = standard_options() + [Option(**option) for option in definition["options"]]
    return Command(words, **definition)


def option_from_help(row: str, group: str) -> Option:
    usage, explanation = re.split(r"\s{2,}|(?<=[A-Z']) (?=[A-Z][a-z ])", row, maxsplit=1)
    names, _, value = usage.partition(" ")
    option = Option(names, explanation, value.removesuffix("REQUIRED"), group=group)
    option.mandatory = value.endswith("REQUIRED")
    option.repeatable = "may be repeated" in explanation
    if default := re.fullmatch(r"(.*) \(default: (.*)\)", option.help):
        option.help, option.default = default.groups()
    if choices := re.fullmatch(r"(.*): ([\w-]+(?:, [\w-]+)+)", option.help):
        option.help, option.choices = choices[1], choices[2].split(", ")
    return option


def from_help(program: Path) -> Command:
    """For the rest: `flamewright` itself, the server and the load generator."""
    summary, _, rest = re.sub(r"\n {20,}", "  ", output_of(program, "--help")).partition("\n")
    command = Command(program.name, summary, [])
    for paragraph in re.split(r"\n\n+", rest.strip()):
        heading, *rows = (line.strip() for line in paragraph.split("\n"))
        if heading == "Examples:":
            command.examples = rows
        elif heading == "Commands:":
            command.subcommands = {row.split()[0]: row.split(None, 1)[1] for row in rows}
            command.options = standard_options()
        elif heading.endswith(":"):
            command.options += [option_from_help(row, heading[:-1]) for row in rows]
        elif not heading.startswith("Usage:"):
            command.description += paragraph + "\n"
    return command
