"""A cache: immutable content-addressed blobs, and the numbered manifests that name them."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from horace.core.errors import CacheError
from horace.core.snapshot import datasets
from horace.core.snapshot.backend import StorageBackend
from horace.core.snapshot.disk_backend import DiskBackend
from horace.core.snapshot.leases import acquire_commit_lease
from horace.core.snapshot.manifest import Manifest
from horace.core.snapshot.object_store_backend import ObjectStoreBackend
from horace.core.snapshot.snapshot import Snapshot, SnapshotBuilder

MAX_PARALLEL_TRANSFERS = 8  # enough to hide a bucket's latency, with few blobs in memory


def map_in_threads[T](
    transfer: Callable[[str], T], digests: Iterable[str], thread_count: int = MAX_PARALLEL_TRANSFERS
) -> list[T]:
    with ThreadPoolExecutor(thread_count) as pool:
        return list(pool.map(transfer, digests))


def read_intact_blob(backend: StorageBackend, digest: str) -> bytes | None:
    """The blob's bytes, or None if they are missing or do not match `digest`."""
    data = backend.read_bytes(f"blobs/{digest}")
    return data if isinstance(data, bytes) and hashlib.sha256(data).hexdigest() == digest else None


class Cache:
    """Snapshots in `directory`, or in `store` with a local copy in `directory` of each blob that is used."""

    def __init__(self, directory: Path, store: str | None = None, allow_rollback: bool = False) -> None:
        """With `allow_rollback`, a store that has lost snapshots can be written to, to restore it."""
        self.directory = directory
        self.store = store or None
        self.disk_backend = DiskBackend(directory)
        self.primary_backend: StorageBackend = ObjectStoreBackend(store) if store else self.disk_backend
        self._allow_rollback = allow_rollback
        self._seen_key = f"seen/{(store or '').rstrip('/')}"
        self._verified_signatures: dict[str, tuple[int, int, int]] = {}

    def write_blob(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self._write_local_blob(digest, data)
        return digest

    def read_blob(self, digest: str) -> bytes:
        if (data := read_intact_blob(self.disk_backend, digest)) is not None:
            return data
        if not self.store or (data := read_intact_blob(self.primary_backend, digest)) is None:
            raise CacheError(
                f"Blob {digest[:12]} in {self.primary_backend.uri} is missing or damaged. "
                "Run `horace verify` to repair it, or to list what is lost."
            )
        with suppress(CacheError):  # a full disk makes reading slower, not impossible
            self._write_local_blob(digest, data)
        return data

    def open_blob(self, digest: str) -> BinaryIO:
        """Open a blob for random access. Its file is verified once, and again only if it changes."""
        if file := self.disk_backend.open_file(f"blobs/{digest}"):
            stat = os.fstat(file.fileno())
            signature = stat.st_ino, stat.st_size, stat.st_mtime_ns
            if (
                self._verified_signatures.get(digest) == signature
                or hashlib.file_digest(file, "sha256").hexdigest() == digest
            ):
                self._verified_signatures[digest] = signature
                file.seek(0)
                return file
            file.close()
        return BytesIO(self.read_blob(digest))

    def _write_local_blob(self, digest: str, data: bytes) -> None:
        # Pruning skips recently written blobs, which a running job may not have committed yet.
        self.disk_backend.write_bytes(f"written/{digest}", b"%f" % time.time())
        self.disk_backend.write_bytes(f"blobs/{digest}", data)

    def list_snapshot_numbers(self) -> list[int]:
        """The numbers of the snapshots that are kept, oldest first.

        Raises CacheError if the newest is older than one that this machine has seen.
        """
        seen_number = self._read_seen_number()  # before the listing, which a concurrent commit may outdate
        numbers = sorted(
            int(name) for name in self.primary_backend.list_keys("snapshots") if name.isdecimal()
        )
        newest = max(numbers, default=0)
        if newest < seen_number and not self._allow_rollback:
            problem = f"gone back to snapshot {newest}" if numbers else "lost its snapshots"
            raise CacheError(
                f"{self.primary_backend.uri} has {problem}, but "
                f"{self.directory} has seen snapshot {seen_number} there. "
                "Check that it is mounted. To rebuild it, run `horace publish --restore` from a backup. "
                "To accept it as it is, use a new --cache."
            )
        self._record_seen_number(newest)
        return numbers

    def _read_seen_number(self) -> int:
        return int(self.disk_backend.read_bytes(self._seen_key) or 0)

    def _record_seen_number(self, number: int) -> None:
        if number > self._read_seen_number():
            with suppress(CacheError):  # a full disk must not prevent reading
                self.disk_backend.write_bytes(self._seen_key, b"%d" % number)

    def load_manifest(self, number: int) -> Manifest:
        label = f"Snapshot {number} of {self.primary_backend.uri}"
        if (data := self.primary_backend.read_bytes(f"snapshots/{number}")) is None:
            raise CacheError(f"{label} does not exist. `horace history` lists those that are kept.")
        return Manifest.from_bytes(data, number, label)

    def load_snapshot(self, number: int) -> Snapshot:
        """A snapshot by its number. Number 0 is the empty one, before the first commit."""
        return (
            self.build_snapshot(number, self.load_manifest(number)) if number else Snapshot(self, 0, {}, None)
        )

    def build_snapshot(self, number: int, manifest: Manifest) -> Snapshot:
        return Snapshot(
            self, number, manifest.blobs, manifest.created, manifest.updated, manifest.last_retraction
        )

    def load_latest(self) -> Snapshot:
        return self.load_snapshot(max(self.list_snapshot_numbers(), default=0))

    def create_builder(self) -> SnapshotBuilder:
        """A mutable copy of the current snapshot."""
        return SnapshotBuilder.from_snapshot(self.load_latest())

    def commit_snapshot(
        self, builder: SnapshotBuilder, restores: int | None = None, retracts: bool = False
    ) -> Snapshot | None:
        """Make `builder` current. Returns None if another writer committed first: retry with a new one.

        `restores` is the snapshot that an undo returns to. `retracts` says that `builder` removes races.
        """
        # An undo must work even when the current manifest is damaged.
        base = self.load_snapshot(0 if restores else builder.number)
        new_digests = set(builder.blobs.values()) - set(base.blobs.values())
        with acquire_commit_lease(self.primary_backend, new_digests):
            map_in_threads(lambda digest: self._upload_blob(digest, builder), new_digests)
            newest = max(self.list_snapshot_numbers(), default=0)
            if newest < builder.number:
                raise CacheError(f"{self.primary_backend.uri} has lost its snapshots. Is it still mounted?")
            if newest > builder.number:
                return None
            # A restored store must get a number that the other machines accept as newer.
            number = 1 + (max(newest, self._read_seen_number()) if self._allow_rollback else newest)
            now = datetime.now(UTC)
            is_data_unchanged = datasets.ALL_INPUTS.is_equal(builder, base)
            manifest = Manifest(
                dict(builder.blobs),
                created=now,
                updated=base.updated if is_data_unchanged and base.updated else now,
                last_retraction=number if retracts or restores else base.last_retraction,
                restores=restores,
            )
            if not self._create_manifest(f"snapshots/{number}", manifest.to_bytes()):
                return None
        self._record_seen_number(number)
        return self.build_snapshot(number, manifest)

    def _upload_blob(self, digest: str, builder: SnapshotBuilder) -> None:
        if not self.primary_backend.has_key(f"blobs/{digest}"):
            self.primary_backend.write_bytes(f"blobs/{digest}", builder.blob_store.read_blob(digest))

    def _create_manifest(self, key: str, data: bytes) -> bool:
        # A write whose response was lost is retried, and then conflicts with its own first attempt.
        return (
            self.primary_backend.create_if_absent(key, data) or self.primary_backend.read_bytes(key) == data
        )
