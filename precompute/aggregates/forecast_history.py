"""Storage of the columns that forecast features aggregate: one row for each run, in date order.

A chunk is named by the index of its first run. Full chunks are large, to be read quickly, and
the latest runs are in small ones, so that a new day rewrites little.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import batched
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from horace.core.forecast.history import History
from horace.core.forecast.history_summary import BlockReader, Columns, HistoryQuery
from horace.core.snapshot import SnapshotBuilder, datasets

LARGE_CHUNK_RUNS, SMALL_CHUNK_RUNS = 8192, 1024
BLOCK_CHUNK_COUNT = 4  # decoded together: about 15 MB

type StoredQueries = list[dict[str, Any]]


class HistoryStore:
    """A circuit's first `run_count` stored runs. `queries` is the attribute of the store that wrote them."""

    def __init__(
        self, builder: SnapshotBuilder, circuit: str, run_count: int, queries: StoredQueries
    ) -> None:
        self._builder, self._circuit, self._run_count, self.queries = builder, circuit, run_count, queries

    def load_history(self, runs: pd.DataFrame) -> History:
        """The history of `runs`, which follow every stored run."""
        columns_by_query = {
            HistoryQuery(tuple(query["keys"]), query["window_days"], query["run_count"]): query["columns"]
            for query in self.queries
        }
        return History(runs, self._iter_blocks(), columns_by_query)

    def append_runs(self, history: History) -> None:
        """Store the runs of `history`, in place of any later ones. The chunks depend only on the rows."""
        start = self._run_count - self._run_count % LARGE_CHUNK_RUNS
        chunks = [chunk for chunk in self._list_chunks() if int(chunk) >= start]
        tables = [self._read_chunk(chunk) for chunk in chunks if int(chunk) < self._run_count]
        rows = pa.concat_tables([*tables, pa.table(history.collect_stored_columns())])
        for chunk in chunks:
            datasets.FORECAST_HISTORY.remove_partitions(self._builder, self._circuit, chunk)
        while len(rows):
            size = LARGE_CHUNK_RUNS if len(rows) >= LARGE_CHUNK_RUNS else SMALL_CHUNK_RUNS
            datasets.FORECAST_HISTORY.write_table(
                self._builder, self._circuit, f"{start:09}", rows=rows[:size].combine_chunks()
            )
            rows, start = rows[size:], start + size
        self._run_count += len(history.day)
        self.queries = [
            query._asdict() | {"columns": sorted(names)} for query, names in history.queries.items()
        ]

    def _list_chunks(self) -> list[str]:
        return datasets.FORECAST_HISTORY.list_values(self._builder, self._circuit)

    def _read_chunk(self, chunk: str) -> pa.Table:
        rows = datasets.FORECAST_HISTORY.read_arrow(self._builder, self._circuit, chunk)
        return rows[: self._run_count - int(chunk)]

    def _iter_blocks(self) -> Iterator[BlockReader]:
        """Newest first. A block's files stay open, since parsing a footer costs as much as ten columns."""
        chunks = [chunk for chunk in self._list_chunks() if int(chunk) < self._run_count]
        for block in batched(reversed(chunks), BLOCK_CHUNK_COUNT, strict=False):
            with ExitStack() as stack:
                blobs = (
                    datasets.FORECAST_HISTORY.open_blob(self._builder, self._circuit, chunk)
                    for chunk in reversed(block)
                )
                files = [pq.ParquetFile(stack.enter_context(blob), pre_buffer=False) for blob in blobs]
                yield partial(_read_columns, files, self._run_count - int(block[-1]))


def _read_columns(files: list[pq.ParquetFile], max_row_count: int, names: Sequence[str]) -> Columns:
    rows = pa.concat_tables([file.read(names, use_threads=False) for file in files])[:max_row_count]
    return {name: rows[name].to_numpy() for name in names}
