"""A user's own columns, which are kept with each start under the prefix `user_`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.user_columns import USER_PREFIX
from horace.precompute.parsing.file_schema import TEXT, FileSchema, ParseResult

MAX_USER_COLUMNS = 50
MAX_NAME_CHARACTERS = 60


def name_user_columns(names: Sequence[str], used_indices: Collection[int]) -> dict[str, int]:
    """The index of each header cell outside `used_indices`, by its stored name. Of equal names, the first."""
    column_indices: dict[str, int] = {}
    for index, name in enumerate(names):
        stem = "_".join(re.findall(r"[^\W_]+", name.lower()))[:MAX_NAME_CHARACTERS]
        is_row_counter = re.fullmatch(r"(unnamed_\d+|index_level_\d+)?", stem)  # as pandas writes its index
        if index not in used_indices and not is_row_counter and len(column_indices) < MAX_USER_COLUMNS:
            column_indices.setdefault(USER_PREFIX + stem, index)
    return column_indices


def add_user_columns(schema: FileSchema, names: Collection[str]) -> FileSchema:
    """`schema`, also reading the text columns `names` into its starts."""

    def convert_rows(rows: pd.DataFrame, result: ParseResult) -> None:
        schema.convert(rows.drop(columns=list(names)), result)
        if (starts := result.tables.get("starts")) is None:
            result.add_warning(
                "skipped", len(names), "Extra columns, which need the results in the same table"
            )
            return
        by_runner = starts[RIDE_KEY].join(rows[list(names)]).groupby(RIDE_KEY)
        is_varying = (
            by_runner.nunique().gt(1).any() if "sections" in result.tables else pd.Series(False, list(names))
        )
        kept = [name for name in names if not is_varying[name]]
        for kind, text, columns in (
            ("kept", "Extra columns, for the rides export", kept),
            (
                "skipped",
                "Extra columns that vary from call to call",
                [name for name in names if is_varying[name]],
            ),
        ):
            result.add_warning(kind, len(columns), f"{text} ({', '.join(columns)})")
        result.tables["starts"] = starts.join(by_runner[kept].transform("first")) if kept else starts

    return replace(schema, optional={**schema.optional, **dict.fromkeys(names, TEXT)}, convert=convert_rows)
