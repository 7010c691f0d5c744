"""Writes a command's man page."""

from commands import Command, Option


def escape(text: str) -> str:
    escaped = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")
    ascii_only = "".join(c if c.isascii() else f"\\[u{ord(c):04X}]" for c in escaped)
    return "\\&" + ascii_only if text.startswith(".") else ascii_only


def bold(text: str) -> str:
    return f"\\fB{escape(text)}\\fR"


def italic(text: str) -> str:
    return f"\\fI{escape(text)}\\fR"


def synopsis(command: Command) -> str:
    words = [bold(command.words)]
    if command.subcommands:
        words.append(italic("COMMAND"))
    words.append(f"[{italic('OPTIONS')}]")
    for option in command.positionals:
        word = italic(option.names) + ("..." if option.repeatable else "")
        words.append(word if option.mandatory else f"[{word}]")
    if command.runs_command:
        words.append(f"[{bold('--')} {italic('COMMAND')}...]")
    return " ".join(words)


def entry(option: Option) -> list[str]:
    term = italic(option.names)
    if not option.positional:
        term = ", ".join(map(bold, option.spellings)) + (f" {italic(option.value)}" if option.value else "")
    text = option.help + (f": {', '.join(option.choices)}" if option.choices else "")
    return [".TP", term, escape(text + (f" (default: {option.default})." if option.default else "."))]


def option_sections(command: Command) -> list[str]:
    lines = [".SH OPTIONS"]
    for option in command.positionals:
        lines += entry(option)
    for group in dict.fromkeys(option.group for option in command.flags):
        if group != "Options":
            lines.append(f".SS {escape(group)}")
        for option in command.flags:
            lines += entry(option) if option.group == group else []
    return lines


def man_page(command: Command, version: str) -> str:
    lines = [
        f'.TH {escape(command.page.upper())} 1 "" "Flamewright {version}" "User Commands"',
        ".nh",
        ".ad l",
    ]
    lines += [".SH NAME", f"{escape(command.page)} \\- {escape(command.summary)}"]
    lines += [".SH SYNOPSIS", synopsis(command)]
    if command.description:
        lines.append(".SH DESCRIPTION")
        lines += [escape(line) if line else ".PP" for line in command.description.strip().split("\n")]
    if command.subcommands:
        lines.append(".SH COMMANDS")
        for name, summary in command.subcommands.items():
            lines += [".TP", bold(f"{command.page}-{name}") + "(1)", escape(summary + ".")]
    lines += option_sections(command)
    lines += [".SH EXAMPLES", ".EX", *map(escape, command.examples), ".EE"]
    if not command.subcommands:
        lines += [".SH SEE ALSO", bold("flamewright") + "(1)"]
    return "\n".join(lines) + "\n"
