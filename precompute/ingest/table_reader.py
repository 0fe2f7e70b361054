"""A file of any format as batches of text, under the names that its schema gives its columns."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from horace.core.errors import InputError
from horace.precompute.ingest import csv_reader
from horace.precompute.ingest.feeds import FEEDS
from horace.precompute.ingest.schema_detection import Header, HeaderMatcher, UnsupportedFileError
from horace.precompute.parsing import cell_parsers, limits

HEAD_BYTES = 1 << 16
WINDOWS_ENCODING = "cp1252"
ROW_NUMBER = "row"  # the column that holds each row's number in the file

_PARQUET, _OLD_OFFICE = b"PAR1", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class RawTable:
    header: Header
    batches: Iterator[pa.RecordBatch]
    encoding: str = ""


def open_table(path: Path, match_header: HeaderMatcher) -> RawTable:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if head.startswith(_PARQUET):
        return _open_parquet(path, match_header)
    if head.startswith(_OLD_OFFICE):
        raise UnsupportedFileError(
            "it is in an old Office format, or has a password. Save it as xlsx or CSV."
        )
    encoding = json.detect_encoding(head).removesuffix("-sig")
    text = head.decode(encoding, "ignore").lstrip("\ufeff")
    if not text.strip(f" \r\n{csv_reader.SEPARATORS}"):
        raise InputError("it is empty. Save or download it again.")
    if re.match(r'\s*\[?\s*\{\s*"', text):
        return _open_json(path, encoding, text, match_header)
    dialect = csv_reader.detect_dialect(re.split(r"\r\n|\r|\n", text), match_header)
    if encoding == "utf-8" and not _is_utf8(path):
        encoding = WINDOWS_ENCODING
    csv_reader.check_truncation(path, dialect)
    return RawTable(
        dialect.header,
        _add_row_numbers(csv_reader.read_batches(path, encoding, dialect), dialect.skipped_line_count + 1),
        encoding,
    )


def _is_utf8(path: Path) -> bool:
    """Decode the whole file: one invalid byte may be anywhere, and detectors misread short files."""
    with path.open(encoding="utf-8", newline="") as file:
        try:
            while file.read(csv_reader.BLOCK_BYTES):
                pass
        except UnicodeDecodeError as error:
            return error.reason == "unexpected end of data"
    return True


def _add_row_numbers(batches: Iterable[pa.RecordBatch], first: int) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch.append_column(ROW_NUMBER, pa.array(np.arange(first, first + len(batch))))
        first += len(batch)


def _require_header(header: Header) -> Header:
    if header.missing_columns:
        raise header.build_error(1)
    return header


def _open_parquet(path: Path, match_header: HeaderMatcher) -> RawTable:
    file = pq.ParquetFile(path)
    names = file.schema_arrow.names
    header = _require_header(match_header(names))
    if file.metadata.num_rows > limits.MAX_FILE_ROWS:
        raise InputError(
            f"it has over the limit of {limits.MAX_FILE_ROWS:,} rows. Split it into smaller files."
        )
    file_columns = {name: names[index] for name, index in header.column_indices.items()}
    batches = (
        pa.record_batch(
            {name: _format_typed_column(batch[file_column]) for name, file_column in file_columns.items()}
        )
        for batch in file.iter_batches(columns=list(file_columns.values()))
    )
    return RawTable(header, _add_row_numbers(batches, 1))


def _format_typed_column(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type):  # only a user's extra column can be
        return pa.repeat("", len(values))
    text = values.cast(pa.string()).fill_null("")
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        return pc.replace_substring_regex(text, cell_parsers.THREE_DECIMALS, r"\00")
    return text


def _open_json(path: Path, encoding: str, head: str, match_header: HeaderMatcher) -> RawTable:
    """An array of records, a record on each line, or a feed's nested document."""
    keys = list(dict.fromkeys(re.findall(r'"([^"]*)"\s*:', head)))
    nested_feed = next((feed for feed in FEEDS if set() < feed.nested_json_keys <= set(keys)), None)
    if not nested_feed and not (sample_header := match_header(keys)).is_plausible:
        raise sample_header.build_error(1)
    limits.check_size(path.stat().st_size, limits.MAX_JSON_BYTES, "as JSON it is")
    text = path.read_text(encoding).lstrip("\ufeff").strip()
    array = text if text.startswith("[") else "[" + re.sub(r"\}(?=\s*\n\s*\{)", "},", text) + "]"
    try:
        records = json.loads(
            array, parse_float=cell_parsers.format_typed_number, parse_int=str, parse_constant=str
        )
    except json.JSONDecodeError as error:
        location = f"row {error.lineno:,}, character {error.colno:,}"
        raise InputError(f"its JSON is cut short or damaged at {location}. Download it again.") from None
    if nested_feed:
        try:
            records = list(nested_feed.flatten_json(records)) or records
        except AttributeError, KeyError, TypeError, ValueError:
            name = nested_feed.schemas[0].name
            raise InputError(f"it looks like {name}, but is nested differently. Download it again.") from None
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"row {number:,} of its JSON is not a record. Remove it.")
    names = list({name: None for record in records for name in record})
    header = _require_header(match_header(names))
    columns = {
        name: [str(record.get(names[index])) for record in records]
        for name, index in header.column_indices.items()
    }
    return RawTable(header, _add_row_numbers([pa.record_batch(columns)], 1))
