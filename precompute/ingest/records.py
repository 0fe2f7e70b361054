"""Race records: the parsed rows that one file gives for one race in one table, and their content hashes."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from horace.core.domain.membership import is_in
from horace.precompute.ingest.feeds import UNDATED_TABLES
from horace.precompute.ingest.input_tables import (
    PRIMARY_KEYS,
    compute_subjects,
    concat_rows,
    convert_to_arrow,
    extract_dates,
)

POSITIONS_TABLE = "positions"
HASH_BYTES = 12

INDEX_DTYPES = {
    "load": "int64",  # the run that read it
    "sequence": "int64",  # its order within that run
    "source": "str",  # the file's name
    "table": "str",
    "subject": "str",  # its race id, or its key in a feed's own table
    "hash": "str",
    "repeat_count": "int64",  # how often the same hash was applied before
    "default_circuit": "str",  # for the first record of a race, if it names no circuit
    "chunk": "str",  # for positions: the table that holds its rows
}

type ChunkLoader = Callable[[], pa.Table]


@dataclass(frozen=True)
class Records:
    index: pd.DataFrame  # one row a record, in order of application, with the columns of INDEX_DTYPES
    rows: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # by table; `hash` names the record
    chunks: Mapping[str, ChunkLoader] = field(default_factory=dict)  # the positions of one file and day

    @classmethod
    def from_parts(cls, parts: Iterable[Self]) -> Self:
        indexes: list[pd.DataFrame] = []
        chunks: dict[str, ChunkLoader] = {}
        tables: defaultdict[str, list[pd.DataFrame]] = defaultdict(list)
        for part in parts:
            indexes.append(part.index)
            chunks.update(part.chunks)
            for table, rows in part.rows.items():
                for earlier in tables[table]:
                    rows = rows[~is_in(rows["hash"], earlier["hash"].unique())]
                tables[table].append(rows)
        rows_by_table = {table: concat_rows(copies, ["hash"]) for table, copies in tables.items()}
        return cls(build_index(indexes), rows_by_table, chunks)

    def select_where(self, mask: pd.Series | np.ndarray) -> Self:
        return replace(self, index=self.index[mask].reset_index(drop=True))

    def get_rows(self, table: str) -> pd.DataFrame:
        """The rows of the records of `table`, with each record's `source` and its `step` for its subject."""
        index = self.index[self.index["table"] == table]
        if index.empty:
            columns = [*PRIMARY_KEYS[table], "hash", "source", "subject"]
            return pd.DataFrame(columns=columns, dtype="str").assign(step=0)
        steps = index[["hash", "source", "subject"]].assign(step=index.groupby("subject").cumcount())
        return steps.merge(self.rows[table], on="hash")


def build_index(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate `parts` as a record index, with defaults for the columns that they lack."""
    counters = [name for name, dtype in INDEX_DTYPES.items() if dtype == "int64"]
    index = concat_rows(parts, []).reindex(columns=list(INDEX_DTYPES))
    return index.fillna(dict.fromkeys(counters, 0)).astype(INDEX_DTYPES)


def compute_partitions(index: pd.DataFrame) -> pd.Series:
    """The log partition of each record: its race's month, or its table's name if that is undated."""
    return index["table"].where(index["table"].isin(UNDATED_TABLES), extract_dates(index["subject"]).str[:7])


def build_table_records(table: str, rows_by_file: Mapping[int, pd.DataFrame]) -> Records:
    """Split each file's rows into records. A record's `sequence` is the key of its file in `rows_by_file`."""
    rows = concat_rows((part.assign(sequence=number) for number, part in rows_by_file.items()), [])
    rows = rows.assign(subject=compute_subjects(table, rows))
    rows = rows.sort_values(["sequence", "subject", *PRIMARY_KEYS[table]], ignore_index=True)
    index = rows[["sequence", "subject"]].drop_duplicates()
    rows = rows.drop(columns=list(index.columns))
    boundaries = np.append(index.index, len(rows))
    index = index.assign(table=table, hash=_hash_row_ranges(table, rows, boundaries))
    row_counts = np.diff(boundaries)
    rows = rows.assign(hash=np.repeat(index["hash"].to_numpy(), row_counts))
    return Records(
        build_index([index]), {table: rows[np.repeat(~index["hash"].duplicated().to_numpy(), row_counts)]}
    )


def _hash_row_ranges(table: str, rows: pd.DataFrame, boundaries: np.ndarray) -> list[str]:
    """Hash the known values, so that column order and empty columns make no difference."""
    values = convert_to_arrow(rows)
    cells = (
        pc.binary_join_element_wise(name, values[name].cast(pa.string()), "", "\x1f").fill_null("")
        for name in values.column_names
    )
    lines = pc.binary_join_element_wise(*cells, "").combine_chunks()
    texts = pc.binary_join(pa.ListArray.from_arrays(boundaries, lines), "\n")
    return [compute_hash(table.encode(), text.encode()) for text in texts.to_pylist()]


def compute_hash(*parts: bytes) -> str:
    return hashlib.blake2b(b"\0".join(parts), digest_size=HASH_BYTES).hexdigest()


def build_position_records(race_hashes: Mapping[str, str], load_chunk: ChunkLoader, sequence: int) -> Records:
    """The records of one file's positions on one day, given each race's hash."""
    chunk = compute_hash(*(digest.encode() for digest in race_hashes.values()))
    index = pd.DataFrame({"subject": list(race_hashes), "hash": list(race_hashes.values())})
    return Records(
        index.assign(table=POSITIONS_TABLE, chunk=chunk, sequence=sequence), {}, {chunk: load_chunk}
    )
