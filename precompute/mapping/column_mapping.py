"""A mapping file: TOML that says how to read a user's table as the plain format. See docs/mappings.md."""

import hashlib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from horace.core.domain.notation.margins import MarginReference
from horace.core.errors import InputError
from horace.precompute.parsing.cell_parsers import normalize_column_name
from horace.precompute.parsing.options import DATE_ORDERS
from horace.precompute.readers.plain import PlainFeed

MAX_MAPPING_BYTES = 100_000
RACE_KEY_COLUMNS = ("track", "date", "race_number")
PLAIN_COLUMNS = list({name: None for schema in PlainFeed.schemas for name in schema.columns})
SETTINGS = {
    "date_order": DATE_ORDERS,
    "margins_to": ("winner", "previous", "next"),
    "section_times": ("from the off", "per section"),
}
_TABLES = ("columns", "race_columns", "constants", "values")


@dataclass(frozen=True)
class ColumnMapping:
    name: str  # the file's stem
    text: str
    columns: Mapping[str, str]  # the user's column for each plain one
    race_columns: Mapping[str, str]  # the same for a separate file of races
    join_column: str | None  # the race id that both files have
    constants: Mapping[str, str]
    values: Mapping[str, Mapping[str, str]]  # for each plain column, the replacement of each lower-case cell
    date_order: str | None
    margins: MarginReference
    section_times: str

    @classmethod
    def from_file(cls, path: Path) -> Self:
        if path.stat().st_size > MAX_MAPPING_BYTES:
            raise InputError(f"{path} is over a mapping's limit of {MAX_MAPPING_BYTES:,} bytes.")
        try:
            return cls.from_text(path.stem, path.read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}. `horace inspect` writes one.") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_text(cls, name: str, text: str) -> Self:
        document = tomllib.loads(text)
        if problems := _find_problems(document):
            raise InputError(" ".join(problems))
        columns, race_columns, constants = (
            _convert_to_text(document.get(table, {})) for table in _TABLES[:3]
        )
        return cls(
            name=name,
            text=text,
            columns=columns,
            race_columns=race_columns,
            join_column=document.get("join"),
            constants=constants,
            values={
                column: {cell.strip().lower(): str(value) for cell, value in cells.items()}
                for column, cells in document.get("values", {}).items()
            },
            date_order=document.get("date_order"),
            margins=document.get("margins_to", "winner"),
            section_times=document.get("section_times", SETTINGS["section_times"][0]),
        )

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


@dataclass(frozen=True)
class MappingSet:
    """The mappings that apply to one run."""

    given: ColumnMapping | None = None  # tried on every file
    stored: Mapping[str, ColumnMapping] = field(default_factory=dict)  # by header signature

    def list_candidates(self, names: Sequence[str]) -> list[ColumnMapping]:
        """The mappings to try on the header `names`, in order."""
        stored = self.stored.get(compute_header_signature(names)) if self.stored else None
        return [mapping for mapping in (self.given, stored) if mapping]


def compute_header_signature(names: Sequence[str]) -> str:
    """A stored mapping's key, which is equal for headers that differ only in order, case or spacing."""
    return " ".join(sorted(filter(None, map(normalize_column_name, names))))


def _convert_to_text(table: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in table.items()}


def _describe_unknown(key: str, location: str, known: Sequence[str]) -> str:
    suggestions = get_close_matches(key, known, n=3)
    hint = f"Did you mean {' or '.join(suggestions)}?" if suggestions else "See docs/mappings.md."
    return f"{key!r} is not {location}. {hint}"


def _find_problems(document: dict[str, Any]) -> list[str]:
    known_keys = [*SETTINGS, *_TABLES, "join"]
    problems = [_describe_unknown(key, "a setting", known_keys) for key in document if key not in known_keys]
    problems += [
        f"{key} must be {' or '.join(map(repr, choices))}."
        for key, choices in SETTINGS.items()
        if document.get(key, choices[0]) not in choices
    ]
    for table in _TABLES:
        entries = document.get(table, {})
        if not isinstance(entries, dict):
            return [*problems, f"{table} must be a table, headed [{table}]."]
        for key, value in entries.items():
            if key not in PLAIN_COLUMNS:
                problems.append(_describe_unknown(key, f"a plain column, in [{table}]", PLAIN_COLUMNS))
            elif isinstance(value, dict | list) != (table == "values") or isinstance(value, list):
                expected = f"a table, headed [values.{key}]" if table == "values" else "one value"
                problems.append(f"{key} in [{table}] must be {expected}.")
    if isinstance(document.get("join"), str) != ("race_columns" in document):
        problems.append('Two files need both join = "COLUMN" and [race_columns].')
    constants = document.get("constants", {})
    race_table = "race_columns" if "race_columns" in document else "columns"
    required = [*((race_table, name) for name in RACE_KEY_COLUMNS), ("columns", "program_number")]
    return problems + [
        f"It gives no {name}. Add it to [{table}]{' or [constants]' if name in RACE_KEY_COLUMNS else ''}."
        for table, name in required
        if name not in document.get(table, {}) and name not in constants
    ]
