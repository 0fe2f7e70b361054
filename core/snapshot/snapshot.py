"""Low-level access to a snapshot's blobs by name. Code outside this package uses datasets.py."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, BinaryIO, Protocol, Self
from urllib.parse import quote, unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from horace.core.errors import CacheError

NESTED_ROW_GROUP_SIZE = 500  # so that one race of a table of lists is read without decoding its year

BlobName = tuple[str, ...]  # such as ("rides", "Hong Kong", "2003")


class BlobStore(Protocol):
    def write_blob(self, data: bytes) -> str: ...
    def read_blob(self, digest: str) -> bytes: ...
    def open_blob(self, digest: str) -> BinaryIO: ...


@lru_cache(maxsize=4096)
def _encode_segment(segment: str) -> str:
    return quote(segment, safe=" ")


def _encode_path(name: BlobName) -> str:
    return "/".join(map(_encode_segment, name))


@dataclass(frozen=True, eq=False)
class Snapshot:
    blob_store: BlobStore
    number: int
    blobs: dict[str, str]  # path to SHA-256 digest
    created: datetime | None
    updated: datetime | None = None  # when race data last changed
    last_retraction: int = 0  # the latest snapshot that `forget` or `undo` made

    def __contains__(self, name: BlobName) -> bool:
        return _encode_path(name) in self.blobs

    def get_digest(self, name: BlobName) -> str | None:
        """The SHA-256 digest of the blob, or None if `name` is absent."""
        return self.blobs.get(_encode_path(name))

    def list_names(self, *prefix: str) -> list[BlobName]:
        """The names that extend `prefix`, sorted."""
        path_prefix = _encode_path((*prefix, ""))
        return sorted(
            tuple(map(unquote, path.split("/"))) for path in self.blobs if path.startswith(path_prefix)
        )

    def select_blobs(self, *prefix: str) -> dict[str, str]:
        """The part of `blobs` whose names begin with `prefix`."""
        path_prefix = _encode_path((*prefix, ""))
        return {path: digest for path, digest in self.blobs.items() if path.startswith(path_prefix)}

    def open_blob(self, name: BlobName) -> BinaryIO:
        try:
            return self.blob_store.open_blob(self.blobs[_encode_path(name)])
        except CacheError as error:
            raise CacheError(f"Can't read {'/'.join(name)}. {error}") from error

    def read_bytes(self, name: BlobName) -> bytes:
        with self.open_blob(name) as blob:
            return blob.read()

    def read_json(self, name: BlobName, default: Any = None) -> Any:
        return json.loads(self.read_bytes(name)) if name in self else default

    def read_arrow(
        self, name: BlobName, columns: Sequence[str] | None = None, race_id: str | None = None
    ) -> pa.Table:
        with self.open_blob(name) as blob:
            file = pq.ParquetFile(blob, pre_buffer=False)
            if race_id is None:
                return file.read(columns, use_threads=False)
            race_ids_by_group = (
                file.read_row_group(group, ["race_id"], False)[0] for group in range(file.num_row_groups)
            )
            groups = [
                group
                for group, race_ids in enumerate(race_ids_by_group)
                if pc.any(pc.equal(race_ids, race_id)).as_py()
            ]
            return file.read_row_groups(groups, columns, False).filter(pc.field("race_id") == race_id)

    def read_table(
        self, name: BlobName, columns: Sequence[str] | None = None, race_id: str | None = None
    ) -> pd.DataFrame:
        return self.read_arrow(name, columns, race_id).to_pandas(use_threads=False)

    def read_tables(self, *prefix: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """All the tables under a prefix as one, such as every year of a circuit's rides."""
        tables = [self.read_table(name, columns) for name in self.list_names(*prefix)]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


class SnapshotBuilder(Snapshot):
    """The next snapshot, as the job builds it. Readers see none of it until it is committed."""

    @classmethod
    def from_snapshot(cls, base: Snapshot) -> Self:
        return cls(base.blob_store, base.number, dict(base.blobs), base.created)

    def write_bytes(self, name: BlobName, data: bytes) -> None:
        self.blobs[_encode_path(name)] = self.blob_store.write_blob(data)

    def link_blob(self, name: BlobName, existing_name: BlobName) -> None:
        """Give the blob `existing_name` a second name, without storing it again."""
        self.blobs[_encode_path(name)] = self.blobs[_encode_path(existing_name)]

    def write_json(self, name: BlobName, document: Any) -> None:
        self.write_bytes(name, json.dumps(document, sort_keys=True).encode())

    def write_table(self, name: BlobName, table: pd.DataFrame | pa.Table) -> None:
        if isinstance(table, pd.DataFrame):
            table = pa.Table.from_pandas(table, preserve_index=False)
        # SHAP values, which are int16, are as small this way as with a dictionary, and faster to write.
        split_columns = [
            field.name
            for field in table.schema
            if pa.types.is_floating(field.type) or field.type == pa.int16()
        ]
        other_columns = sorted({*table.column_names} - {*split_columns})
        is_nested = any(map(pa.types.is_nested, table.schema.types))
        sink = pa.BufferOutputStream()
        pq.write_table(
            table,
            sink,
            compression="zstd",
            use_dictionary=other_columns,
            use_byte_stream_split=split_columns,
            write_statistics=False,
            row_group_size=NESTED_ROW_GROUP_SIZE if is_nested else None,
        )
        self.write_bytes(name, sink.getvalue().to_pybytes())

    def remove_blob(self, name: BlobName) -> None:
        self.blobs.pop(_encode_path(name), None)

    def remove_prefix(self, *prefix: str) -> None:
        """Remove the blob named `prefix`, and every blob whose name extends it."""
        for name in [prefix, *self.list_names(*prefix)]:
            self.remove_blob(name)
