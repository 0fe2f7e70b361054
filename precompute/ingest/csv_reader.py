"""Text with separators: find its header among any titles, and stream the rows below it."""

import csv
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as arrow_csv

from horace.core.errors import InputError
from horace.precompute.ingest.schema_detection import (
    Header,
    HeaderMatcher,
    check_headerless_row,
    match_headerless_row,
)
from horace.precompute.parsing import cell_parsers

BLOCK_BYTES = 1 << 23
MAX_TITLE_ROWS = 30
SAMPLE_ROWS = 20  # below the header, to check that its names line up
TAIL_BYTES = 1 << 14
MIN_TAIL_ROWS = 50  # among fewer, the last number may be the shortest by chance
SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    header: Header
    separator: str
    skipped_line_count: int  # lines above the first row of data
    column_count: int


def detect_dialect(lines: list[str], match_header: HeaderMatcher) -> Dialect:
    """From the first lines of a file."""
    splits = [
        (index, separator, _split_line(line, separator))
        for index, line in enumerate(lines[:MAX_TITLE_ROWS])
        for separator in SEPARATORS
        if separator in line
    ]
    best_match = match_header([]), 0, SEPARATORS[0]
    for index, separator, row in splits:
        header = match_header(row)
        if (header.match_score, len(header.names)) > (best_match[0].match_score, len(best_match[0].names)):
            best_match = header, index, separator
        if not header.missing_columns:
            return _build_dialect(header, lines, index, separator)
        if not best_match[0].is_plausible and (headerless := match_headerless_row(row)):
            # A full row above is data with a fault in it, which must not pass for a title.
            data_lines = (
                line_index
                for line_index, other_separator, other_row in splits
                if other_separator == separator and _count_filled_cells(other_row) > len(row) / 2
            )
            return Dialect(headerless, separator, min(index, next(data_lines, index)), len(row))
    if not best_match[0].column_indices:
        for index, _, row in splits:
            check_headerless_row(row, index + 1)
    raise best_match[0].build_error(best_match[1] + 1)


def _split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _count_filled_cells(row: list[str]) -> int:
    return max((column_index + 1 for column_index, cell in enumerate(row) if cell.strip()), default=0)


def _build_dialect(header: Header, lines: list[str], index: int, separator: str) -> Dialect:
    names = _split_line(lines[index], separator)
    data_lines = [
        line_index for line_index in range(index + 1, len(lines)) if lines[line_index].strip(f" {SEPARATORS}")
    ][:SAMPLE_ROWS]
    if not data_lines:
        raise InputError(f"it has a header, in row {index + 1}, and no rows. Save or download it again.")
    first, rows = data_lines[0], [_split_line(lines[line_index], separator) for line_index in data_lines]
    row = rows[0]
    # A spreadsheet's stray cell beside the table fills an unnamed column too, but in few rows.
    long_row_count = sum(_count_filled_cells(other) > _count_filled_cells(names) for other in rows)
    missing_columns = [
        name
        for name in header.schema.headerless_columns or header.schema.columns
        if name not in header.column_indices
    ]
    has_unnamed_index = len(row) == len(names) and row[-1] == "0"  # pandas leaves its index unnamed
    if (
        _count_filled_cells(row) > _count_filled_cells(names)
        and ((missing_columns and long_row_count > len(rows) / 2) or len(row) > len(names))
        and not has_unnamed_index
    ):
        remedy = (
            f"Add {missing_columns[0]} to the header, in its place."
            if len(missing_columns) == 1
            else "Name every column."
        )
        raise InputError(
            f"its header has {_count_filled_cells(names)} names, but "
            f"row {first + 1} has {_count_filled_cells(row)} values, "
            f"so the names do not line up with the columns. {remedy}"
        )
    for column_index in header.column_indices.values():
        if names.count(names[column_index]) > 1:
            raise InputError(
                f"its header, in row {index + 1}, has two {names[column_index]} columns. Remove one."
            )
    # Either the header or the rows may end in a spare separator.
    return Dialect(
        header, separator, index + 1, len(row) if len(row) >= _count_filled_cells(names) else len(names)
    )


def check_truncation(path: Path, dialect: Dialect) -> None:
    """A file cut in its last column has no short row. It ends, with no line end, in its shortest number."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - TAIL_BYTES, 0))
        rows = [
            line.split(dialect.separator.encode())
            for line in file.read().split(b"\n")[dialect.skipped_line_count + 1 :]
        ]
        if len(rows) < MIN_TAIL_ROWS or len(rows[-1]) != dialect.column_count:
            return
        *others, last = (row[-1].strip() for row in rows)
        if len(last) < min(map(len, others)) and re.fullmatch(rb"[-\d.,]*", last + others[-1]):
            file.seek(0)
            raise InputError(
                f"it stops in the middle of row {sum(1 for _ in file):,}. If the file is cut short, "
                "download it again. Otherwise end that row with a new line."
            )


def read_batches(path: Path, encoding: str, dialect: Dialect) -> Iterator[pa.RecordBatch]:
    """An empty line is kept as an empty row, so that rows keep their numbers."""
    column_indices, width = dialect.header.column_indices, dialect.column_count
    names = {column_index: name for name, column_index in column_indices.items()}
    invalid_rows: list[arrow_csv.InvalidRow] = []

    def handle_invalid_row(row: arrow_csv.InvalidRow) -> str:
        if not cell_parsers.normalize_cell(row.text.replace(dialect.separator, "")):
            return "skip"
        invalid_rows.append(row)
        return "error"

    read_options = arrow_csv.ReadOptions(
        use_threads=False,
        block_size=BLOCK_BYTES,
        skip_rows=dialect.skipped_line_count,
        column_names=[names.get(column_index, f" {column_index}") for column_index in range(width)],
        encoding=encoding,
    )
    parse_options = arrow_csv.ParseOptions(
        delimiter=dialect.separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=handle_invalid_row,
    )
    convert_options = arrow_csv.ConvertOptions(
        include_columns=list(column_indices), column_types=dict.fromkeys(column_indices, pa.string())
    )
    try:
        with (
            arrow_csv.open_csv(path, read_options, parse_options, convert_options) as reader,
            ThreadPoolExecutor(1) as pool,
        ):
            # Parse the next block while the caller processes this one. Arrow's own threads lose row numbers.
            pending = pool.submit(next, reader, None)
            while (batch := pending.result()) is not None:
                pending = pool.submit(next, reader, None)
                yield batch
    except pa.ArrowInvalid:
        if not invalid_rows:
            raise
        row = invalid_rows[0]
        remedy = (
            "If the file is cut short, download it again. Otherwise complete or remove that row."
            if row.actual_columns < width
            else "Put quotes round any value that holds the separator."
        )
        raise InputError(
            f"row {row.number:,} has {row.actual_columns} of {width} columns. {remedy}"
        ) from None
