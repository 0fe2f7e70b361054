"""The ingest log in a snapshot: every applied record, partitioned by month."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pandas as pd
import pyarrow as pa

from horace.core.domain.membership import is_in
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.dataset_types import TableDataset
from horace.precompute.ingest.input_tables import PRIMARY_KEYS, concat_rows, convert_to_arrow, extract_dates
from horace.precompute.ingest.records import POSITIONS_TABLE, Records, build_index, compute_partitions

ENCODING_THREADS = 2  # Arrow releases the GIL while it encodes Parquet


def list_partitions(snapshot: Snapshot) -> list[str]:
    return datasets.LOG_INDEX.list_values(snapshot)


def load_partitions(
    snapshot: Snapshot, dataset: TableDataset, partitions: Iterable[str], *prefix: str
) -> pd.DataFrame:
    """The rows of these `partitions` of `dataset`. `prefix` has its earlier partition values."""
    tables = [
        dataset.read_arrow(snapshot, *prefix, partition)
        for partition in sorted(partitions)
        if dataset.has_partition(snapshot, *prefix, partition)
    ]
    if not tables:
        return concat_rows([], ["hash"])
    return pa.concat_tables(tables, promote_options="permissive").to_pandas()


def load_records(snapshot: Snapshot, partitions: Collection[str]) -> Records:
    """The logged records of these partitions, in order of application."""
    index = build_index([load_partitions(snapshot, datasets.LOG_INDEX, partitions)])
    index = index.sort_values(["load", "sequence"], ignore_index=True)
    tables = [table for table in index["table"].unique() if table != POSITIONS_TABLE]
    return Records(
        index,
        {table: load_partitions(snapshot, datasets.LOG_ROWS, partitions, table) for table in tables},
        {
            chunk: partial(datasets.LOG_POSITIONS.read_arrow, snapshot, date, chunk)
            for date, chunk in _list_chunks(index)
        },
    )


def append_records(builder: SnapshotBuilder, records: Records, load: int) -> None:
    """Log `records` as run number `load`.

    Records that another job has logged under the same or a later number stay after them: that job committed
    after this one had read its files.
    """
    partitions = set(compute_partitions(records.index))
    logged = load_records(builder, partitions)
    record_count = len(records.index)
    shifted = logged.index["sequence"] + record_count * (logged.index["load"] == load)
    combined = Records.from_parts(
        [
            replace(logged, index=logged.index.assign(sequence=shifted)),
            replace(records, index=records.index.assign(load=load, sequence=range(record_count))),
        ]
    )
    store_records(builder, combined, partitions)


def store_records(builder: SnapshotBuilder, records: Records, partitions: Collection[str]) -> None:
    """Replace these partitions of the log with `records`."""
    index = records.index.sort_values(["load", "sequence"], ignore_index=True)
    record_partitions = compute_partitions(index)
    store_partitions(builder, datasets.LOG_INDEX, index, record_partitions, partitions)
    partition_by_hash = record_partitions.groupby(index["hash"]).first()
    for table, rows in records.rows.items():
        rows = rows[is_in(rows["hash"], partition_by_hash.index)]
        rows = rows.sort_values([*PRIMARY_KEYS[table], "hash"])
        store_partitions(
            builder, datasets.LOG_ROWS, rows, rows["hash"].map(partition_by_hash), partitions, table
        )
    chunks, stored_chunks = _list_chunks(index), set(datasets.LOG_POSITIONS.list_partitions(builder))

    def store_chunk(partition: tuple[str, ...]) -> None:
        datasets.LOG_POSITIONS.write_table(builder, *partition, rows=records.chunks[partition[1]]())

    with ThreadPoolExecutor(ENCODING_THREADS) as pool:
        list(pool.map(store_chunk, chunks - stored_chunks))
    for date, chunk in stored_chunks - chunks:
        if date[:7] in partitions:
            datasets.LOG_POSITIONS.remove_partitions(builder, date, chunk)


def store_partitions(
    builder: SnapshotBuilder,
    dataset: TableDataset,
    rows: pd.DataFrame,
    row_partitions: pd.Series,
    partitions: Iterable[str],
    *prefix: str,
) -> None:
    """Write each of these `partitions` of `dataset`, and remove those that have no row."""
    table, row_indices = convert_to_arrow(rows), rows.groupby(row_partitions.to_numpy()).indices
    for partition in partitions:
        if partition in row_indices:
            part = table.take(row_indices[partition])
            known_columns = [name for name in part.column_names if part[name].null_count < len(part)]
            dataset.write_table(builder, *prefix, partition, rows=part.select(known_columns))
        else:
            dataset.remove_partitions(builder, *prefix, partition)


def _list_chunks(index: pd.DataFrame) -> set[tuple[str, ...]]:
    """The date and chunk id of every position record in `index`."""
    positions = index[index["table"] == POSITIONS_TABLE]
    return set(zip(extract_dates(positions["subject"]), positions["chunk"], strict=True))
