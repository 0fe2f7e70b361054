"""Detect a file's schema from its header or, if it has none, from the shape of a row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from textwrap import shorten

from horace.core.errors import InputError
from horace.precompute.ingest.feeds import FEEDS, SCHEMAS
from horace.precompute.mapping.column_mapping import MappingSet
from horace.precompute.mapping.mapped_feed import MappedColumns, match_mapping
from horace.precompute.mapping.synonyms import match_synonyms
from horace.precompute.mapping.user_columns import add_user_columns, name_user_columns
from horace.precompute.parsing import cell_parsers
from horace.precompute.parsing.file_schema import FileSchema
from horace.precompute.readers.plain import PlainFeed

MIN_MATCHING_NAMES = 3  # any table may share a name or two with one of ours
MATCHES_PER_MISSING_COLUMN = 5  # with fewer, a header is taken for a table of something else
MISSING_WEIGHT = 1.5  # the joined file without a column still fits better than a whole table inside it
MAX_LISTED_CHARACTERS = 300  # of a header's names, in a message
FORMATS_HINT = "See docs/data-formats.md, or `horace template DIR`."
MAPPING_HINT = "`horace inspect FILE -o MAPPING` writes a mapping to edit, for --mapping."

_NAMES_BY_ALIAS = [
    {
        cell_parsers.normalize_column_name(alias): name
        for name, column in schema.columns.items()
        for alias in (name, *column.aliases)
    }
    for schema in SCHEMAS
]


class UnsupportedFileError(InputError):
    """A file that is not racing data at all. Inside a directory it is ignored, not counted as damaged."""


@dataclass(frozen=True)
class Header:
    schema: FileSchema
    column_indices: dict[str, int]  # where each of the schema's columns is
    unused_columns: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # as the file spells them
    mapped: MappedColumns | None = None

    @property
    def missing_columns(self) -> list[str]:
        if self.mapped:
            return self.mapped.missing_columns
        return [name for name in self.schema.required if name not in self.column_indices]

    @property
    def is_plausible(self) -> bool:
        """Whether it has enough of the schema's names to be a header at all."""
        matched_count = len(self.schema.required) - len(self.missing_columns)
        return bool(self.mapped) or matched_count >= MIN_MATCHING_NAMES or not self.missing_columns

    @property
    def match_score(self) -> tuple[bool, float, int]:
        missing_count = len(self.missing_columns)
        return self.is_plausible, len(self.column_indices) - MISSING_WEIGHT * missing_count, -missing_count

    def build_error(self, row: int) -> InputError:
        """The error for a header, in row number `row`, that has missing columns."""
        missing = self.missing_columns
        problem = f"its header, in row {row}, has no {' or '.join(missing)} column"
        listed_names = shorten(
            ", ".join(filter(None, map(cell_parsers.normalize_cell, self.names))), MAX_LISTED_CHARACTERS
        )
        found = f"Its columns are: {listed_names}."
        if self.mapped:
            return InputError(f"{problem}, which the mapping {self.mapped.mapping.name} names. {found}")
        matched_count = len(self.schema.required) - len(missing)
        if not self.column_indices:
            if len(self.names) < MIN_MATCHING_NAMES or not listed_names.isprintable():
                return UnsupportedFileError(f"it is not a kind of file that HORACE reads. {FORMATS_HINT}")
            required_names = ", ".join(PlainFeed.schemas[0].required)
            found = f"Row {row} has no known column name: {listed_names}. Results need {required_names}."
            return UnsupportedFileError(f"it is not a kind of file that HORACE reads. {found} {MAPPING_HINT}")
        if not self.is_plausible or len(missing) > max(1, matched_count // MATCHES_PER_MISSING_COLUMN):
            return UnsupportedFileError(
                f"it is not a kind of file that HORACE reads: for {self.schema.name}, {problem}. "
                f"{found} {MAPPING_HINT}"
            )
        remedy = "Add it, or correct its name."
        if missing == ["finish"]:
            remedy += " For a card that is yet to be run, leave its cells empty."
        return InputError(
            f"it looks like the {self.schema.name}, but {problem}. {remedy} {found} {MAPPING_HINT}"
        )


type HeaderMatcher = Callable[[Sequence[str]], Header]


def match_header(row: Sequence[str], mappings: MappingSet | None = None) -> Header:
    """The schema that `row` fits best, taken as a header. A user's mapping comes before any other."""
    fits = [match_mapping(mapping, row) for mapping in (mappings.list_candidates(row) if mappings else ())]
    mapped = min(fits, key=lambda fit: len(fit.missing_columns), default=None)
    header = _match_known_schemas(row)
    if mapped and (not mapped.missing_columns or (header.missing_columns and mapped.is_plausible)):
        return Header(mapped.schema, mapped.column_indices, (), tuple(row), mapped)
    if header.missing_columns or not _is_plain(header.schema) or "latitude" in header.schema.columns:
        return header
    if not (user_indices := name_user_columns(row, set(header.column_indices.values()))):
        return header
    schema = add_user_columns(header.schema, user_indices)
    return _build_header(schema, header.column_indices | user_indices, row)


def _is_plain(schema: FileSchema) -> bool:
    return any(schema is plain_schema for plain_schema in PlainFeed.schemas)


def _match_known_schemas(row: Sequence[str]) -> Header:
    normalized_names = [cell_parsers.normalize_column_name(name) for name in row]
    exact_matches, plain_matches = [], []
    for schema, names_by_alias in zip(SCHEMAS, _NAMES_BY_ALIAS, strict=True):
        # A column's own name comes later in this, so it wins over an alias.
        indices = {
            name: normalized_names.index(alias)
            for alias, name in reversed(names_by_alias.items())
            if alias in normalized_names
        }
        other_name_count = sum(map(bool, normalized_names)) - len(indices)
        is_coincidence = (
            len(schema.columns) < MIN_MATCHING_NAMES <= other_name_count
        )  # a wide table has them too
        exact_matches.append(Header(schema, {} if is_coincidence else indices))
        if _is_plain(schema):
            plain_matches.append(Header(schema, match_synonyms(normalized_names, indices, schema.columns)))
    best, best_plain = (
        max(headers, key=lambda header: header.match_score) for headers in (exact_matches, plain_matches)
    )
    if not best.is_plausible:
        best = plain_matches[0]  # of a table that is like none, results are the likeliest meaning
    # A feed's small tables, such as horses' names, also fit inside a table of results.
    finish_index = plain_matches[0].column_indices.get("finish")
    drops_results = (
        finish_index is not None
        and finish_index not in best.column_indices.values()
        and not re.fullmatch(best.schema.ignored_pattern, normalized_names[finish_index])
    )
    if best.missing_columns or _is_plain(best.schema):
        best = (
            max(best_plain, best, key=lambda header: header.match_score) if best_plain.is_plausible else best
        )
    elif drops_results and len(best_plain.column_indices) > len(best.column_indices):
        best = best_plain
    # A row of data may spell short names, such as T and X, by chance. A header seldom has numbers.
    is_data = (
        best.missing_columns and sum(name.isdecimal() for name in normalized_names) >= MIN_MATCHING_NAMES
    )
    return _build_header(best.schema, {} if is_data else best.column_indices, row)


def _build_header(schema: FileSchema, column_indices: dict[str, int], row: Sequence[str]) -> Header:
    unused_names = (
        cell_parsers.normalize_cell(name)
        for index, name in enumerate(row)
        if index not in column_indices.values()
        and not re.fullmatch(schema.ignored_pattern, cell_parsers.normalize_column_name(name))
    )
    return Header(schema, column_indices, tuple(filter(None, unused_names)), tuple(row))


def _normalize_row(row: Sequence[str]) -> list[str]:
    return [cell_parsers.normalize_cell(cell) or "" for cell in row]


def match_headerless_row(row: Sequence[str]) -> Header | None:
    """The schema for a row of data that has no header above it."""
    values = _normalize_row(row)
    for feed in FEEDS:
        if schema := feed.match_headerless_row(values):
            return Header(schema, {name: index for index, name in enumerate(schema.headerless_columns)})
    return None


def check_headerless_row(row: Sequence[str], row_number: int) -> None:
    """Raise InputError for a row that resembles a feed's headerless rows but matches none of its schemas."""
    for feed in FEEDS:
        if message := feed.explain_headerless_row(_normalize_row(row), row_number):
            raise InputError(message)
