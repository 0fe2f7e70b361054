"""Writing an export, chunk by chunk, as CSV, JSON or Parquet."""

import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from horace.core.errors import InputError

FORMULA_PREFIX_PATTERN = r"^(\s*[=+\-@]|[\t\r])"  # spreadsheets evaluate such a cell unless ' precedes it
MAX_STREAMED_CELLS = 100_000  # encoded at once, which bounds a download's memory in the web process
CSV_THREAD_COUNT = min(4, pa.cpu_count())  # turning numbers into text is most of the work


def write_csv(chunks: Iterator[pd.DataFrame], sink: BinaryIO) -> int:
    """Returns the number of rows, as the other writers do."""
    row_count = 0
    pending: deque[Future[pa.Buffer]] = deque()
    with ThreadPoolExecutor(CSV_THREAD_COUNT) as pool:
        for index, table in enumerate(_convert_to_arrow(chunks)):
            pending.append(pool.submit(_encode_csv, table, header=index == 0))
            row_count += len(table)
            if len(pending) > CSV_THREAD_COUNT:
                sink.write(pending.popleft().result())
        sink.writelines(text.result() for text in pending)
    return row_count


def iter_csv(chunks: Iterator[pd.DataFrame]) -> Iterator[bytes]:
    """Yield the bytes that `write_csv` writes, on the caller's thread."""
    for index, table in enumerate(_convert_to_arrow(_split_chunks(chunks))):
        yield _encode_csv(table, header=index == 0).to_pybytes()


def iter_json(chunks: Iterator[pd.DataFrame]) -> Iterator[bytes]:
    """Yield one JSON array with an object for each row. A missing or infinite value is null."""
    yield b"["
    for index, chunk in enumerate(chunk for chunk in _split_chunks(chunks) if len(chunk)):
        records = chunk.to_json(orient="records", date_format="iso", force_ascii=False)
        yield f"{',' * bool(index)}{records[1:-1]}".encode()
    yield b"]"


def write_parquet(chunks: Iterator[pd.DataFrame], sink: BinaryIO) -> int:
    tables = _convert_to_arrow(chunks)
    first_table, row_count = next(tables), 0
    with parquet.ParquetWriter(sink, first_table.schema, compression="zstd") as writer:
        for table in chain([first_table], tables):
            writer.write_table(table)
            row_count += len(table)
    return row_count


def write_file(chunks: Iterator[pd.DataFrame], path: Path) -> int:
    """Write atomically, in the format of the suffix of `path`, so that a failure keeps an earlier file."""
    write_chunks = {".csv": write_csv, ".parquet": write_parquet}.get(path.suffix.lower())
    if write_chunks is None:
        raise InputError(f"{path} must end in .csv or .parquet.")
    if not path.parent.is_dir():
        raise InputError(f"There is no directory {path.parent}. Create it first, or choose another file.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".horace-") as temporary_directory:
        with (temporary_path := Path(temporary_directory, path.name)).open("wb") as sink:
            row_count = write_chunks(chunks, sink)
        temporary_path.replace(path)
    return row_count


def _split_chunks(chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """An empty chunk is kept, for its columns."""
    for chunk in chunks:
        row_count = max(1, MAX_STREAMED_CELLS // max(1, len(chunk.columns)))
        yield from (chunk.iloc[start : start + row_count] for start in range(0, len(chunk) or 1, row_count))


def _convert_to_arrow(chunks: Iterator[pd.DataFrame]) -> Iterator[pa.Table]:
    """Every table is cast to the schema of the first chunk."""
    schema = None
    for chunk in chunks:
        table = pa.Table.from_pandas(chunk, preserve_index=False, nthreads=1).replace_schema_metadata()
        schema = schema or table.schema
        yield table if table.schema == schema else table.cast(schema)


def _encode_csv(table: pa.Table, header: bool) -> pa.Buffer:
    text = pa.BufferOutputStream()
    csv.write_csv(
        _escape_formulas(table), text, csv.WriteOptions(include_header=header, quoting_header="none")
    )
    return text.getvalue()


def _escape_formulas(table: pa.Table) -> pa.Table:
    for index, column in enumerate(table.schema):
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            values = pc.replace_substring_regex(
                table[index], FORMULA_PREFIX_PATTERN, r"'\1", max_replacements=1
            )
            table = table.set_column(index, column, values)
    return table
