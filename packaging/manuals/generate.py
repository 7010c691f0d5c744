"""usage: generate.py DIRECTORY VERSION COMPONENT=PROGRAM...

Writes the programs' man pages and completions into DIRECTORY/COMPONENT, laid out as under share/.
"""

import gzip
import sys
from pathlib import Path

from commands import Command, from_definition, from_help
from completions import bash_completion, zsh_completion
from man import man_page

# Any other command that is a program of its own is flamewright-COMMAND.
PROGRAM_OF_COMMAND = {"view": "flamewright-gui"}


def save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def save_page(share: Path, name: str, command: Command, version: str) -> None:
    save(share / f"man/man1/{name}.1.gz", gzip.compress(man_page(command, version).encode(), mtime=0))


def save_completions(share: Path, program: Command, subcommands: list[Command]) -> None:
    save(
        share / "bash-completion/completions" / program.words, bash_completion(program, subcommands).encode()
    )
    save(share / f"zsh/vendor-completions/_{program.words}", zsh_completion(program, subcommands).encode())


def main(directory: str, version: str, *arguments: str) -> None:
    paths, shares = {}, {}
    for component, _, path in (argument.partition("=") for argument in arguments):
        paths[Path(path).name] = Path(path)
        shares[Path(path).name] = Path(directory, component)

    front = from_help(paths["flamewright"])
    subcommands = []
    others = set(paths) - {"flamewright"}
    for name in front.subcommands:
        program = PROGRAM_OF_COMMAND.get(name, f"flamewright-{name}")
        command = from_definition(f"flamewright {name}", paths["flamewright"], name)
        if command is None:
            continue
        subcommands.append(command)
        others.discard(program)
        for page in {command.page, program}:
            save_page(shares.get(program, shares["flamewright"]), page, command, version)

    for command in [front, *(from_help(paths[name]) for name in others)]:
        save_page(shares[command.words], command.page, command, version)
        save_completions(shares[command.words], command, subcommands if command is front else [])


if __name__ == "__main__":
    main(*sys.argv[1:])
