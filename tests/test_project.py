"""The manual covers every command, option, page and export."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from horace.cli.main import app
from horace.core.queries.exports import EXPORT_TABLES
from horace.dashboard.router import get_pages

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def list_code_spans(path, heading):
    """The code spans in the table rows under `heading`, as one list for each row."""
    section = re.split(r"^#+ ", path.read_text(encoding="utf-8").partition(f"# {heading}\n")[2], flags=re.M)[
        0
    ]
    return [re.findall("`([^`]+)`", line) for line in section.splitlines() if line.startswith("| `")]


def list_documented_options():
    """Each command's options: those in its own table row, and those in a table headed "Option of `NAME`"."""
    options, table_command = {}, None
    for line in (line for path in DOCS for line in path.read_text(encoding="utf-8").splitlines()):
        if match := re.match(r"\| Option of `(\w+)`", line):
            table_command = match[1]
        elif not line.startswith("|"):
            table_command = None
        row_command = re.match(r"\| `horace (\w+)", line)
        if command := row_command[1] if row_command else table_command:
            options.setdefault(command, set()).update(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", line))
    return options


@pytest.mark.parametrize(("name", "command"), typer.main.get_command(app).commands.items())
def test_every_option_is_documented_with_its_command(name, command):
    documented = list_documented_options()[name] | {"--cache"}
    options = [option.opts for option in command.params if option.param_type_name == "option"]
    assert [spellings for spellings in options if documented.isdisjoint(spellings)] == []


def test_the_guide_lists_exactly_the_pages():
    spans = {span for row in list_code_spans(ROOT / "docs" / "guide.md", "Pages") for span in row}
    documented = {re.sub(r"<.*?>", "<>", span.partition("?")[0]) for span in spans if span.startswith("/")}
    assert documented == {re.sub(r"<.*?>", "<>", page.path) for page in get_pages()}


def test_every_export_has_a_row_in_the_table_of_exports():
    assert {row[0] for row in list_code_spans(ROOT / "docs" / "exports.md", "Tables")} == set(EXPORT_TABLES)


@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_link_targets_exist(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_help_loads_no_heavy_library():
    code = "import sys, horace.cli.main; print(*{'numpy', 'pandas', 'dash', 'catboost'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
