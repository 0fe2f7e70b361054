"""The protocol of a feed: how its files are detected, parsed and joined. Only `schemas` is required."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from horace.precompute.parsing.file_schema import FileSchema

type Tables = Mapping[str, pd.DataFrame]
type JsonRecord = dict[str, Any]


@dataclass(frozen=True)
class FeedTable:
    """A stored table of the feed's own."""

    name: str
    key: list[str]  # the columns that identify a row
    subject: list[str]  # the columns that group a file's rows into records
    count_label: str = ""  # what the summary calls its rows, if it counts them
    is_dated: bool = False  # whether its subject is a standard race id, so that it is partitioned by date


@dataclass(frozen=True)
class FeedJoin:
    """Two tables that give standard tables only together, in whichever order they arrive.

    A `parent` row has a `feed_id` and a standard `race_id`. A `child` row has that feed id as its `race_id`.
    """

    parent: FeedTable
    child: FeedTable
    join_rows: Callable[[pd.DataFrame, pd.DataFrame], Tables]  # from parents and children
    parent_description: str  # what a child without a parent is waiting for


class Feed:
    schemas: Sequence[FileSchema]
    tables: Sequence[FeedTable] = ()
    joins: Sequence[FeedJoin] = ()
    nested_json_keys: frozenset[str] = frozenset()  # a JSON file that starts with all of them is flattened

    def flatten_json(self, document: Any) -> Iterator[JsonRecord]:
        """The rows of one of `schemas` in `document`, a list of JSON values whose numbers are text."""
        raise NotImplementedError

    def match_headerless_row(self, values: Sequence[str]) -> FileSchema | None:
        """The schema of a file without a header that has this row of normalized cells."""
        return None

    def explain_headerless_row(self, values: Sequence[str], row_number: int) -> str | None:
        """The error message for a row that resembles the feed's but matches no schema."""
        return None

    def adjust_tables(self, tables: Tables, sibling_tables: Sequence[Tables]) -> Tables:
        """One file's `tables`, given those of all the files that were read from its directory."""
        return tables

    def enrich_starts(self, starts: pd.DataFrame, load_table: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        """Add what the feed's own stored tables know to the starts of some whole years.

        `starts` also has `horse_id`, and its race's `track`, `date` and `simulated`.
        """
        return starts

    def enrich_sections(self, sections: pd.DataFrame, starts: pd.DataFrame) -> pd.DataFrame:
        """Add the calls that the feed's own columns of `starts` know."""
        return sections
