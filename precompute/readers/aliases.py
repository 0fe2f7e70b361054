"""A user's aliases file: other names for one horse, jockey, trainer or track."""

import pandas as pd

from horace.precompute.parsing.feed import Feed, FeedTable
from horace.precompute.parsing.file_schema import TEXT, ColumnSpec, FileSchema, ParseResult

KINDS = ("horse", "jockey", "trainer", "track")
ANY_CIRCUIT = "*"

_KEY = ["kind", "circuit", "alias"]
ALIASES_TABLE = FeedTable("aliases", _KEY, _KEY, "aliases")


def _parse_kind(cell: str) -> str:
    if cell.lower() not in KINDS:
        raise ValueError(f"one of {', '.join(KINDS)}")
    return cell.lower()


def _parse_name(cell: str) -> str:
    if not any(character.isalnum() for character in cell):
        raise ValueError("a name")
    return cell


def _convert_aliases(rows: pd.DataFrame, result: ParseResult) -> None:
    result.tables[ALIASES_TABLE.name] = rows.assign(circuit=rows["circuit"].fillna(ANY_CIRCUIT))


class AliasesFeed(Feed):
    tables = (ALIASES_TABLE,)
    schemas = (
        FileSchema(
            "aliases",
            {
                "kind": ColumnSpec(_parse_kind, is_key=True),
                "alias": ColumnSpec(_parse_name, is_key=True),
                "name": ColumnSpec(_parse_name, is_key=True),
            },
            {"circuit": TEXT},
            _convert_aliases,
        ),
    )
