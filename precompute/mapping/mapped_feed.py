"""The schema and the row conversions that a mapping gives one file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.notation.margins import accumulate_margins
from horace.core.domain.user_columns import list_user_columns
from horace.precompute.mapping.column_mapping import RACE_KEY_COLUMNS, ColumnMapping
from horace.precompute.mapping.user_columns import add_user_columns, name_user_columns
from horace.precompute.parsing import cell_parsers
from horace.precompute.parsing.feed import Feed, FeedJoin, FeedTable, Tables
from horace.precompute.parsing.file_schema import ColumnSpec, FileSchema, ParseResult
from horace.precompute.readers.plain import PlainFeed

JOIN_COLUMN = "feed_id"
_RACES_TABLE = FeedTable("mapped_races", [JOIN_COLUMN], [JOIN_COLUMN])
_CHILD_TABLES = {
    "starts": FeedTable("mapped_starts", RIDE_KEY, ["race_id"], "starts"),
    "sections": FeedTable("mapped_sections", [*RIDE_KEY, "call"], ["race_id"], "calls"),
}
# The plain reader needs a whole key in every row, and each file of a join has only part of it.
_PLACEHOLDERS = {"track": "X", "date": "2000-01-01", "race_number": "1", "program_number": "1"}


@dataclass(frozen=True)
class MappedColumns:
    """How one file's header fits a mapping."""

    mapping: ColumnMapping
    schema: FileSchema
    column_indices: dict[str, int]  # each index once
    copies: Mapping[str, str]  # further plain columns that come from an index, with its name there
    constants: Mapping[str, str]
    missing_columns: list[str]  # the user's names that the header lacks

    @property
    def is_plausible(self) -> bool:
        """Whether the header has most of the mapping's columns, so that a missing one is an error."""
        return len(self.column_indices) - len(list_user_columns(self.column_indices)) > len(
            self.missing_columns
        )

    def transform_batch(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Add the copied and constant columns, and replace mapped cells."""
        columns = dict(zip(batch.column_names, batch.columns, strict=True))
        columns |= {name: batch[original] for name, original in self.copies.items()}
        for name in self.mapping.values.keys() & columns.keys():
            cells = self.mapping.values[name]
            keys = pa.array(list(cells), pa.string())
            indices = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(columns[name])), keys)
            columns[name] = pc.coalesce(
                pa.array(list(cells.values()), pa.string()).take(indices), columns[name]
            )
        # An empty row must stay empty, so it gets no constant.
        is_data = reduce(
            pc.or_, (pc.not_equal(pc.utf8_trim_whitespace(batch[name]), "") for name in self.column_indices)
        )
        columns |= {name: pc.if_else(is_data, value, "") for name, value in self.constants.items()}
        return pa.record_batch(columns)


def match_mapping(mapping: ColumnMapping, names: Sequence[str]) -> MappedColumns:
    """Fit the header `names` to `mapping`: to its runners' file or its races' file, whichever fits better."""
    roles = [mapping.columns, *filter(None, [mapping.race_columns])]
    return min(
        (_match_columns(mapping, columns, names) for columns in roles),
        key=lambda fit: len(fit.missing_columns),
    )


def _match_columns(mapping: ColumnMapping, columns: Mapping[str, str], names: Sequence[str]) -> MappedColumns:
    is_race_file = columns is mapping.race_columns
    constants = dict(mapping.constants)
    if mapping.join_column:
        columns = {**columns, JOIN_COLUMN: mapping.join_column}
        constants = (
            _PLACEHOLDERS | constants
            if is_race_file
            else {name: _PLACEHOLDERS[name] for name in RACE_KEY_COLUMNS}
        )
    normalized_names = [cell_parsers.normalize_column_name(name) for name in names]
    names_by_index: dict[int, str] = {}
    copies, missing_columns = {}, []
    for plain_name, user_name in columns.items():
        if (normalized := cell_parsers.normalize_column_name(user_name)) not in normalized_names:
            missing_columns.append(user_name)
        elif (
            original := names_by_index.setdefault(normalized_names.index(normalized), plain_name)
        ) != plain_name:
            copies[plain_name] = original

    schema = _choose_plain_schema({*columns, *constants})
    user_indices = {} if "latitude" in schema.columns else name_user_columns(names, names_by_index)
    if user_indices:
        schema = add_user_columns(schema, user_indices)
    schema = replace(
        schema,
        name=f"{schema.name}, by the mapping {mapping.name}",
        required={},
        optional=schema.columns | {JOIN_COLUMN: ColumnSpec(cell_parsers.parse_id, is_key=True)},
        convert=partial(_convert_rows, mapping, schema, is_race_file),
    )
    column_indices = {name: index for index, name in names_by_index.items()} | user_indices
    constants = {name: value for name, value in constants.items() if name not in columns}
    return MappedColumns(mapping, schema, column_indices, copies, constants, missing_columns)


def _choose_plain_schema(plain_columns: set[str]) -> FileSchema:
    """The schema whose required columns are all mapped. Results need no `finish`, as they may be a card."""
    results, *others = PlainFeed.schemas
    return next((schema for schema in reversed(others) if plain_columns >= schema.required.keys()), results)


def _convert_rows(
    mapping: ColumnMapping, schema: FileSchema, is_race_file: bool, rows: pd.DataFrame, result: ParseResult
) -> None:
    feed_ids = "Race " + rows.pop(JOIN_COLUMN) + f" of {mapping.name}"
    is_runner_file = mapping.join_column is not None and not is_race_file
    if is_runner_file:
        rows = rows.assign(race_number=feed_ids.factorize()[0] + 1.0)
    schema.convert(_convert_measures(mapping, rows), result)
    if is_race_file:
        starts = result.tables.pop("starts")
        parents = starts[["race_id", *list_user_columns(starts)]].assign(**{JOIN_COLUMN: feed_ids})
        result.tables[_RACES_TABLE.name] = parents
    elif is_runner_file:
        placeholder_ids = result.tables.pop("races")["race_id"]
        feed_id_by_placeholder = dict(zip(placeholder_ids, feed_ids[placeholder_ids.index], strict=True))
        # A race that was rejected before this conversion is known by its key cells.
        key_prefix = "-".join(_PLACEHOLDERS[name] for name in RACE_KEY_COLUMNS) + "-"
        for race_id in result.rejected_race_ids:
            feed_id_by_placeholder.setdefault(
                race_id, f"Race {race_id.removeprefix(key_prefix)} of {mapping.name}"
            )
        result.warnings[:] = [
            replace(warning, races=tuple(feed_id_by_placeholder.get(race, race) for race in warning.races))
            for warning in result.warnings
        ]
        for name in _CHILD_TABLES.keys() & result.tables.keys():
            result.tables[_CHILD_TABLES[name].name] = result.tables.pop(name).assign(race_id=feed_ids)


def _convert_measures(mapping: ColumnMapping, rows: pd.DataFrame) -> pd.DataFrame:
    """Convert times to seconds from the off, and margins to margins behind the winner."""
    runner = [*RACE_KEY_COLUMNS, "program_number"]
    if mapping.section_times == "per section" and "metres_to_go" in rows:
        ordered = rows.sort_values(["metres_to_go", "furlongs_to_go"], ascending=False)
        rows = rows.assign(seconds=ordered.groupby(runner)["seconds"].cumsum(skipna=False).round(6))
    if mapping.margins != "winner":
        starts = rows.drop_duplicates(runner)
        race_ids = starts.groupby(list(RACE_KEY_COLUMNS)).ngroup()
        for name in ("beaten_m", "beaten_lengths"):
            margins = accumulate_margins(starts[name], race_ids, starts["finish"], mapping.margins)
            rows = rows.assign(**{name: margins})
    return rows


def _join_rows(table: str, races: pd.DataFrame, rows: pd.DataFrame) -> Tables:
    race_columns = [JOIN_COLUMN, "race_id", *(list_user_columns(races) if table == "starts" else ())]
    joined = rows.rename(columns={"race_id": JOIN_COLUMN}).merge(
        races[race_columns], on=JOIN_COLUMN, suffixes=("", "_race")
    )
    return {table: joined.drop(columns=JOIN_COLUMN)}


class MappedFeed(Feed):
    """Its schemas are made for each file by `match_mapping`."""

    schemas = ()
    tables = (_RACES_TABLE, *_CHILD_TABLES.values())
    joins = tuple(
        FeedJoin(_RACES_TABLE, child, partial(_join_rows, table), "its row in the mapping's file of races")
        for table, child in _CHILD_TABLES.items()
    )
