"""The readers and writers of datasets. datasets.py declares the datasets themselves.

Methods take partition values in the order of the dataset's path: `(circuit, year)` for
`rides/{circuit}/{year}`. A parameter named `prefix` may omit trailing values, to select all of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from horace.core.snapshot.snapshot import BlobName, Snapshot, SnapshotBuilder

Partition = tuple[str, ...]


@dataclass(frozen=True)
class Dataset:
    """Blobs whose names match `path`, in which each `{field}` is a partition value."""

    path: str
    _: KW_ONLY
    is_served: bool = True  # whether any page reads it, so that the web server must download it

    @cached_property
    def _segments(self) -> list[str]:
        return self.path.split("/")

    @cached_property
    def partition_fields(self) -> tuple[str, ...]:
        return tuple(segment[1:-1] for segment in self._segments if segment.startswith("{"))

    def build_name(self, *partition: str) -> BlobName:
        if len(partition) != len(self.partition_fields):
            raise ValueError(f"{self.path} needs a value for each partition field, not {partition}.")
        return self._build_name_prefix(partition)

    def parse_name(self, name: BlobName) -> Partition | None:
        """The partition values in `name`, or None if it is not a name in this dataset."""
        if len(name) != len(self._segments) or name[0] != self._segments[0]:
            return None
        pairs = list(zip(self._segments, name, strict=True))
        if any(segment != part for segment, part in pairs if not segment.startswith("{")):
            return None
        return tuple(part for segment, part in pairs if segment.startswith("{"))

    def list_partitions(self, snapshot: Snapshot, *prefix: str) -> list[Partition]:
        """The stored partitions that start with `prefix`, sorted. Each includes `prefix`."""
        name_prefix = self._build_name_prefix(prefix)
        if len(prefix) == len(self.partition_fields):
            return [prefix] if self.list_blob_names(snapshot, *prefix) else []
        partitions = map(self.parse_name, snapshot.list_names(*name_prefix))
        return list(dict.fromkeys(partition for partition in partitions if partition is not None))

    def list_blob_names(self, snapshot: Snapshot, *partition: str) -> list[BlobName]:
        """The names of the blobs that hold the partition, in row order."""
        name = self.build_name(*partition)
        return [name] if name in snapshot else []

    def list_values(self, snapshot: Snapshot, *prefix: str) -> list[str]:
        """The distinct values of the partition field after `prefix`, sorted: a circuit's years, say."""
        return sorted({partition[len(prefix)] for partition in self.list_partitions(snapshot, *prefix)})

    def has_partition(self, snapshot: Snapshot, *prefix: str) -> bool:
        return bool(self.list_partitions(snapshot, *prefix))

    def get_digest(self, snapshot: Snapshot, *partition: str) -> str | None:
        """The SHA-256 digests of the partition's blobs, concatenated, or None if it is not stored."""
        names = self.list_blob_names(snapshot, *partition)
        return "".join(snapshot.get_digest(name) or "" for name in names) or None

    def open_blob(self, snapshot: Snapshot, *partition: str) -> BinaryIO:
        """Open the partition's first blob."""
        return snapshot.open_blob(self.list_blob_names(snapshot, *partition)[0])

    def remove_partitions(self, builder: SnapshotBuilder, *prefix: str) -> None:
        for partition in self.list_partitions(builder, *prefix):
            for name in self.list_blob_names(builder, *partition):
                builder.remove_blob(name)

    def _build_name_prefix(self, prefix: Partition) -> BlobName:
        """`path` with `prefix` substituted, up to the first field that has no value."""
        if len(prefix) > len(self.partition_fields):
            raise ValueError(f"{self.path} has fewer partition fields than {prefix}.")
        values, parts = list(prefix), list[str]()
        for segment in self._segments:
            if segment.startswith("{") and not values:
                break
            parts.append(values.pop(0) if segment.startswith("{") else segment)
        return tuple(parts)


@dataclass(frozen=True)
class TableDataset(Dataset):
    """Parquet tables. `key`, unless empty, identifies a row within a partition.

    The schema is open: every partition has `key` and `columns`, and may have others, such as features.
    `column_defaults` fills a requested column in a partition that was written before the column existed. Its
    keys are glob patterns, and the first that matches the column's name applies.
    """

    key: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    column_defaults: Mapping[str, pa.Scalar] = field(default_factory=dict, compare=False)

    def read_table(
        self,
        snapshot: Snapshot,
        *prefix: str,
        columns: Sequence[str] | None = None,
        race_id: str | None = None,
    ) -> pd.DataFrame:
        """The partitions that start with `prefix`, concatenated. With none, the result has no rows."""
        tables = [
            self.read_arrow(snapshot, *partition, columns=columns, race_id=race_id).to_pandas(
                use_threads=False
            )
            for partition in self.list_partitions(snapshot, *prefix)
        ]
        return pd.concat(tables, ignore_index=True) if tables else self._build_empty_table(columns)

    def read_arrow(
        self,
        snapshot: Snapshot,
        *partition: str,
        columns: Sequence[str] | None = None,
        race_id: str | None = None,
    ) -> pa.Table:
        """One partition, which must be stored. With `race_id`, only that race's rows are decoded."""
        names = self.list_blob_names(snapshot, *partition) or [self.build_name(*partition)]
        tables = [
            self._read_blob(snapshot, name, columns, race_id)
            for name in self._select_blob_names(names, race_id)
        ]
        return pa.concat_tables(tables, promote_options="permissive")

    def write_table(self, builder: SnapshotBuilder, *partition: str, rows: pd.DataFrame | pa.Table) -> None:
        for name in self.list_blob_names(builder, *partition):
            builder.remove_blob(name)
        builder.write_table(self.build_name(*partition), rows)

    def _build_empty_table(self, columns: Sequence[str] | None) -> pd.DataFrame:
        return pd.DataFrame(columns=[*self.key, *self.columns] if columns is None else columns)

    def _select_blob_names(self, names: list[BlobName], race_id: str | None) -> list[BlobName]:
        """The `names` of one partition that may hold `race_id`."""
        return names

    def _read_blob(
        self,
        snapshot: Snapshot,
        blob_name: BlobName,
        columns: Sequence[str] | None,
        race_id: str | None = None,
    ) -> pa.Table:
        table = snapshot.read_arrow(blob_name, columns, race_id)
        stored_names = set(table.column_names)
        for index, name in enumerate(columns or ()):
            defaults = (
                value for pattern, value in self.column_defaults.items() if fnmatchcase(name, pattern)
            )
            if name not in stored_names and (default := next(defaults, None)) is not None:
                table = table.add_column(min(index, table.num_columns), name, pa.repeat(default, len(table)))
        return table


@dataclass(frozen=True)
class JsonDataset(Dataset):
    def read_json(self, snapshot: Snapshot, *partition: str, default: Any = None) -> Any:
        return snapshot.read_json(self.build_name(*partition), default)

    def write_json(self, builder: SnapshotBuilder, *partition: str, document: Any) -> None:
        builder.write_json(self.build_name(*partition), document)


@dataclass(frozen=True)
class BinaryDataset(Dataset):
    def read_bytes(self, snapshot: Snapshot, *partition: str) -> bytes:
        return snapshot.read_bytes(self.build_name(*partition))

    def write_bytes(self, builder: SnapshotBuilder, *partition: str, data: bytes) -> None:
        builder.write_bytes(self.build_name(*partition), data)


@dataclass(frozen=True)
class DatasetGroup:
    """Every dataset whose path starts with the segment `root`. `prefix` is the segments after it."""

    root: str

    def select_blobs(self, snapshot: Snapshot, *prefix: str) -> dict[str, str]:
        """The digest of each blob, by its path."""
        return snapshot.select_blobs(self.root, *prefix)

    def is_equal(self, first: Snapshot, second: Snapshot) -> bool:
        """Whether the two snapshots have the same blobs in this group."""
        return self.select_blobs(first) == self.select_blobs(second)

    def remove_partitions(self, builder: SnapshotBuilder, *prefix: str) -> None:
        builder.remove_prefix(self.root, *prefix)
