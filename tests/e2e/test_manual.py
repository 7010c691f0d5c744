"""The manual as text: its links lead somewhere, its flags exist, and every --help has an example."""

import re

import pytest
from manual import CODE_BLOCK, PAGES, all_examples, help_examples, help_texts, prose

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text))


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


@each_page
def test_commands_stand_in_sh_blocks_so_that_they_are_run(page):
    command = re.compile(r"^(?:\$ |sudo |\./|perf |cmake |inferno-|flamewright[ -]).*", re.M)
    for language, text in CODE_BLOCK.findall(page.read_text()):
        assert language in ("sh", "", "text", "toml", "yaml", "json", "cpp")
        assert language == "sh" or not command.findall(text)


def test_every_program_and_command_has_an_example():
    texts = help_texts()
    assert {"flamewright record", "flamewright diff-folded", "flamewright-load"} <= set(texts)
    for name, text in texts.items():
        # A program that stands for a command, as flamewright-gui does, may have that command's examples.
        wanted = name if " " in name else ""
        assert any(wanted in example for example in help_examples(text)), name


def test_flags_exist_also_in_commands_that_are_not_run():
    quoted = {code for page in PAGES for code in re.findall(r"`([^`\n]+)`", prose(page))}
    checked = 0
    for line in all_examples() | quoted:
        calls = re.findall(r"(?<![\w/])(flamewright[ -][a-z-]+) (.*?)(?= -- | \| |$)", line)
        for name, arguments in calls:
            assert flags_in(arguments) <= flags_in(help_texts().get(name, "")), line
            checked += 1
    assert checked > 50
