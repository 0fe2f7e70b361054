"""Parse one unpacked file into standard tables, with its positions spooled to disk by race day."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from textwrap import shorten

import pandas as pd

from horace.core.domain import statuses
from horace.core.domain.membership import is_in
from horace.core.errors import InputError
from horace.precompute.ingest.feeds import FEED_TABLES
from horace.precompute.ingest.file_reports import FileReport
from horace.precompute.ingest.input_tables import PRIMARY_KEYS, extract_dates
from horace.precompute.ingest.positions import DayPositions, spool_day_positions
from horace.precompute.ingest.schema_detection import Header, match_header
from horace.precompute.ingest.spool import Spool
from horace.precompute.ingest.table_reader import WINDOWS_ENCODING, open_table
from horace.precompute.mapping.column_mapping import MappingSet
from horace.precompute.parsing import limits
from horace.precompute.parsing.column_parsers import parse_columns
from horace.precompute.parsing.file_schema import ParseResult, ParseWarning
from horace.precompute.parsing.names import normalize_names
from horace.precompute.parsing.options import ReadOptions

MAX_UNUSED_COLUMNS_LENGTH = 160
MAX_LISTED_REASONS = 10

_COUNT_LABELS = {"races": "races", "starts": "starts", "sections": "calls", "details": "starts"} | {
    name: table.count_label for name, table in FEED_TABLES.items() if table.count_label
}


@dataclass(frozen=True)
class ParsedFile:
    report: FileReport
    tables: dict[str, pd.DataFrame]
    days: list[DayPositions]
    header: Header


def parse_file(
    name: str, path: Path, options: ReadOptions, mappings: MappingSet, directory: Path
) -> ParsedFile:
    raw_table = open_table(path, partial(match_header, mappings=mappings))
    mapped = raw_table.header.mapped
    date_order = (mapped.mapping.date_order if mapped else None) or options.date_order
    result = ParseResult(replace(options, date_order=date_order))
    schema = raw_table.header.schema
    spool = Spool(schema, directory)
    for batch in raw_table.batches:
        spool.add_batch(mapped.transform_batch(batch) if mapped else batch)
    rows = spool.get_distinct_rows(result)
    if raw_table.header.unused_columns:
        result.warnings.append(
            ParseWarning(
                "skipped",
                f"Columns that are not used: "
                f"{shorten(', '.join(raw_table.header.unused_columns), MAX_UNUSED_COLUMNS_LENGTH)}",
            )
        )
    if raw_table.encoding == WINDOWS_ENCODING:
        message = "It is not UTF-8, so it was read as Windows-1252. If names look wrong, save it as UTF-8"
        result.warnings.append(ParseWarning("repaired", message))
    schema.convert(parse_columns(rows, schema, result), result)

    tables = {
        table: _coalesce_duplicate_keys(rows, PRIMARY_KEYS[table], result)
        for table, rows in result.tables.items()
    }
    _apply_limits(tables, result)
    _reject_future_results(tables, result)
    days, fix_count = spool_day_positions(spool.iterate_days(result), tables, result, directory)
    rejected_ids = result.rejected_race_ids
    tables = {
        table: rows[~is_in(rows["race_id"], rejected_ids)] if "race_id" in rows else rows
        for table, rows in tables.items()
    }
    if rejected_ids and not any(len(rows) for rows in tables.values()):
        reasons = [f"{note.races[0]}: {note.text}." for note in result.warnings if note.kind == "set aside"]
        raise InputError("it has no race that can be used. " + "\n  ".join(reasons[:MAX_LISTED_REASONS]))

    counts = {
        _COUNT_LABELS[table]: _count_rows(rows) for table, rows in tables.items() if table in _COUNT_LABELS
    }
    date_columns = [
        extract_dates(tables[table]["race_id"]) for table in ("races", "details") if table in tables
    ]
    report = FileReport(
        name,
        "read",
        schema.name,
        row_count=spool.row_count,
        counts=counts | ({"positions": fix_count} if fix_count else {}),
        date_range=(date_columns[0].min(), date_columns[0].max()) if date_columns else (),
        notes=tuple(result.warnings),
    )
    return ParsedFile(report, tables, days, raw_table.header)


def _count_rows(rows: pd.DataFrame) -> int:
    """A scratched horse is not a start."""
    return int((rows["status"] != statuses.SCRATCHED).sum()) if "status" in rows else len(rows)


def _coalesce_duplicate_keys(rows: pd.DataFrame, key: list[str], result: ParseResult) -> pd.DataFrame:
    """Rows with one `key` fill each other's blanks. If they disagree, their race is rejected."""
    rows = rows.drop_duplicates()
    duplicates = rows[rows.duplicated(key, keep=False)]
    if duplicates.empty:
        return rows.reset_index(drop=True)
    value_columns = list(rows.columns.difference(key))
    text_columns = duplicates[value_columns].select_dtypes("str")
    comparable = duplicates.assign(**{name: normalize_names(text) for name, text in text_columns.items()})
    conflicts = comparable.groupby(key)[value_columns].transform("nunique") > 1
    for _, conflict in comparable[conflicts.any(axis=1)].groupby(key):
        column = conflicts.loc[conflict.index[0]].idxmax()
        first, second = conflict[column].dropna().drop_duplicates().index[:2]
        subject = f"runner {conflict['program_number'].iloc[0]}" if "program_number" in key else "the race"
        reason = f"rows {first:,} and {second:,} disagree on the {column} of {subject}. Correct or remove one"
        if "race_id" not in rows:
            raise InputError(f"rows {first:,} and {second:,} give one id two names. Correct or remove one.")
        result.reject_race(conflict["race_id"].iloc[0], reason)
    return rows.groupby(key, as_index=False).first()


def _reject_future_results(tables: dict[str, pd.DataFrame], result: ParseResult) -> None:
    latest_date = (datetime.now(UTC) + timedelta(days=1)).date().isoformat()  # the furthest time zone's today
    for rows in (tables[table] for table in ("starts", "sections", "details") if table in tables):
        has_result = rows.filter(["finish", "official_finish", "seconds", "position"]).notna().any(axis=1)
        race_ids = rows["race_id"][has_result].drop_duplicates()
        for race_id in race_ids[extract_dates(race_ids) > latest_date]:
            result.reject_race(race_id, "it has a result, but its date is in the future. Correct the date")


def _apply_limits(tables: dict[str, pd.DataFrame], result: ParseResult) -> None:
    for rows in (*tables.values(), result.runners):
        if rows is not None and "program_number" in rows:
            runners = rows.groupby("race_id")["program_number"].nunique()
            for race_id, size in runners[runners > limits.MAX_RUNNERS].items():
                result.reject_race(
                    race_id,
                    f"it has {size} runners, over the limit of {limits.MAX_RUNNERS}. Check its race number",
                )
    if "distance_m" in (races := tables.get("races", {})):
        distances = races.set_index("race_id")["distance_m"].dropna()
        low, high = limits.MIN_RACE_METRES, limits.MAX_RACE_METRES
        for race_id, metres in distances[~distances.between(low, high)].items():
            result.reject_race(
                race_id,
                f"its distance of {metres:,.0f} m is outside the limits "
                f"of {low:,.0f} to {high:,.0f} m. Check the unit",
            )
