"""A disk cache of decoded tables, which a query memory-maps.

Decoding a year's Parquet takes far longer than selecting rows from it, and the decoded years of a long
history would not fit a web process's memory. A mapped file costs memory only for the pages in use.
"""

import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from horace.core.queries.lru_cache import LruCache

MAX_DISK_BYTES = 500_000_000  # of temporary files, for the whole process

_FILES = LruCache(MAX_DISK_BYTES)


class _TableFile:
    """A temporary file in Arrow's IPC format, which is deleted with this object or at exit."""

    def __init__(self, table: pa.Table) -> None:
        with tempfile.NamedTemporaryFile(prefix="horace-", suffix=".arrow", delete=False) as file:
            self._path = file.name
            weakref.finalize(self, _remove_file, self._path)
            with pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(table.combine_chunks())
        self.nbytes = table.nbytes

    def map_table(self) -> pa.Table:
        with pa.memory_map(self._path) as file:  # the mapping lasts as long as the table's buffers
            return pa.ipc.open_stream(file).read_all()


def _remove_file(path: str) -> None:
    with suppress(OSError):  # Windows refuses while the file is mapped
        Path(path).unlink()


def load_mapped_table(key: Hashable, compute: Callable[[], pa.Table]) -> pa.Table:
    """Return the cached result of `compute`. `key` must identify its content, whatever the snapshot."""
    try:
        return _FILES.get_or_compute(key, lambda: _TableFile(compute())).map_table()
    except OSError:  # the disk is full, or the system cleared its temporary files
        return compute()


def match_values(column: pa.ChunkedArray, values: pa.Array) -> np.ndarray:
    """Return whether each item of `column` is one of the strings `values`."""
    return pc.is_in(column.cast(values.type), values).to_numpy()


def filter_tables(tables: Iterable[pa.Table], column: str, values: pa.Array) -> list[pa.Table]:
    """Return the rows of each of `tables` whose `column` is one of the strings `values`."""
    pending = deque(tables)
    masks = _match_tables(pending, column, values)
    # Each table is released once it is filtered, so that only one has many pages in memory.
    return [pending.popleft().take(mask.nonzero()[0]) for mask in masks]


def _match_tables(tables: Collection[pa.Table], column: str, values: pa.Array) -> list[np.ndarray]:
    chunks = [chunk for table in tables for chunk in table[column].cast(values.type).chunks]
    is_match = match_values(pa.chunked_array(chunks, values.type), values)
    return np.split(is_match, np.cumsum([len(table) for table in tables], dtype=int))[:-1]


def concat_to_pandas(tables: Iterable[pa.Table]) -> pd.DataFrame:
    """As `pd.concat` of each table's DataFrame, with one conversion for each run of equal schemas."""
    frames = [
        pa.concat_tables(run).combine_chunks().to_pandas(use_threads=False)
        for _, run in groupby(tables, lambda table: table.schema)
    ]
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
