"""Writes a program's completions for bash and for zsh."""

import re
from shlex import quote

from commands import Command, Option


def function_name(command: Command) -> str:
    return "_" + re.sub(r"\W", "_", command.words)


def bash_words(words: list[str]) -> str:
    return f'mapfile -t COMPREPLY < <(compgen -W {quote(" ".join(words))} -- "$word")'


def bash_value(option: Option) -> str:
    if option.choices:
        return bash_words(option.choices)
    return {"file": "compopt -o default", "directory": "compopt -o dirnames", "": ":"}[option.path_kind]


def bash_function(command: Command) -> str:
    lines = [f"{function_name(command)}() {{", "  local word=$2 before=$3"]
    # Bash makes three words of --option=value.
    lines.append("  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}")
    if command.runs_command:
        lines.append(
            '  if [[ $before == -- ]]; then mapfile -t COMPREPLY < <(compgen -c -- "$word"); return; fi'
        )
    lines.append("  case $before in")
    for option in command.flags:
        if option.value:
            lines.append(f"    {' | '.join(option.spellings)}) {bash_value(option)}; return ;;")
    lines += ["  esac", "  if [[ $word == -* ]]; then"]
    lines.append("    " + bash_words([name for option in command.flags for name in option.spellings]))
    if command.runs_command or any(option.path_kind for option in command.positionals):
        lines += ["  else", "    compopt -o default"]
    return "\n".join([*lines, "  fi", "}", ""])


def bash_dispatcher(program: Command, subcommands: list[Command]) -> str:
    first_words = [*program.subcommands, "--help", "--version"]
    lines = [f"{function_name(program)}() {{", "  local word=$2"]
    lines += [
        f"  if ((COMP_CWORD == 1)); then {bash_words(first_words)}; return; fi",
        "  case ${COMP_WORDS[1]} in",
    ]
    lines += [f'    {command.words.split()[1]}) {function_name(command)} "$@" ;;' for command in subcommands]
    return "\n".join([*lines, "  esac", "}", ""])


def bash_completion(program: Command, subcommands: list[Command]) -> str:
    main = bash_dispatcher(program, subcommands) if subcommands else bash_function(program)
    functions = [*map(bash_function, subcommands), main]
    return "\n".join([*functions, f"complete -F {function_name(program)} {program.words}\n"])


def zsh_escape(text: str) -> str:
    return re.sub(r"([\[\]:\\])", r"\\\1", text)


def zsh_value(option: Option) -> str:
    action = {"file": "_files", "directory": "_files -/", "": " "}[option.path_kind]
    if option.choices:
        action = f"({' '.join(option.choices)})"
    return f":{zsh_escape(option.value or option.names)}:{action}"


def zsh_specifications(option: Option) -> list[str]:
    many = "*" if option.repeatable else ""
    if option.positional:
        return [many + zsh_value(option)]
    if not option.value:
        return [f"{many}{name}[{zsh_escape(option.help)}]" for name in option.spellings]
    return [
        f"{many}{name}{'=' if name.startswith('--') else '+'}[{zsh_escape(option.help)}]{zsh_value(option)}"
        for name in option.spellings
    ]


def zsh_function(command: Command) -> str:
    specifications = [text for option in command.options for text in zsh_specifications(option)]
    if command.runs_command and not command.positionals:
        specifications.append("*::command:_normal")
    arguments = " \\\n    ".join(map(quote, specifications))
    return f"{function_name(command)}_arguments() {{\n  _arguments -s -S \\\n    {arguments}\n}}\n"


def zsh_dispatcher(program: Command, subcommands: list[Command]) -> str:
    described = " ".join(quote(f"{name}:{summary}") for name, summary in program.subcommands.items())
    lines = [f"local -a subcommands=({described})", "if ((CURRENT == 2)); then"]
    lines += [
        "  _describe command subcommands",
        "  return",
        "fi",
        "shift words",
        "((CURRENT--))",
        "case $words[1] in",
    ]
    lines += [
        f"  {command.words.split()[1]}) {function_name(command)}_arguments ;;" for command in subcommands
    ]
    return "\n".join([*lines, "esac", ""])


def zsh_completion(program: Command, subcommands: list[Command]) -> str:
    main = f"{zsh_function(program)}{function_name(program)}_arguments\n"
    if subcommands:
        main = zsh_dispatcher(program, subcommands)
    return "\n".join([f"#compdef {program.words}\n", *map(zsh_function, subcommands), main])
