"""The reference pages leave out no public name and no command."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

import stickzoo as sz
from stickzoo import blocks, evaluation
from stickzoo._cli import app

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = get_command(app).commands
MEASURES = [
    name
    for name in evaluation.__all__
    if getattr(getattr(evaluation, name), "__module__", "").endswith((".measures", ".opinions"))
]


def test_each_public_name_has_one_entry():
    pages = "".join(page.read_text(encoding="utf-8") for page in (DOCS / "api").glob("*.md"))
    entries = re.findall(r"^\.\. auto(?:class|exception|function):: stickzoo\.([\w.]+)", pages, re.MULTILINE)
    public = [*sz.__all__, *(f"blocks.{x}" for x in blocks.__all__), *(f"evaluation.{x}" for x in MEASURES)]
    assert sorted(entries) == sorted(public)


def test_each_command_has_one_section_with_its_help():
    page = (DOCS / "commands.md").read_text(encoding="utf-8")
    sections = [part for part in re.split(r"^(?=#+ )", page, flags=re.MULTILINE) if "{program-output}" in part]
    shown = {part.splitlines()[0]: re.findall(r"\{program-output\} stickzoo (\w+) --help", part) for part in sections}
    assert sorted(name for heading, names in shown.items() for name in names if name in heading) == sorted(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_list_of_commands_cuts_no_summary_short(name):
    room = 78 - 6 - max(map(len, COMMANDS))  # what Click leaves on a terminal of 80 columns
    assert not COMMANDS[name].get_short_help_str(room).endswith("...")
