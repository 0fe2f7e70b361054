"""A diskcache that holds only bytes and never evicts."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import DBNAME, MODE_BINARY, MODE_RAW

from horace.core.errors import CacheError


class BytesDisk(diskcache.Disk):
    """Rejects pickles and outside paths: a cache may be untrusted, and diskcache's Disk accepts both."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode not in (MODE_RAW, MODE_BINARY):
            raise self._build_foreign_entry_error()
        return super().fetch(mode, filename and self._validate_filename(filename), value, read)

    def remove(self, file_path: str) -> None:
        super().remove(self._validate_filename(file_path))

    def _validate_filename(self, filename: str) -> str:
        if Path(filename).anchor or ".." in Path(filename).parts:
            raise self._build_foreign_entry_error()
        return filename

    def _build_foreign_entry_error(self) -> CacheError:
        return CacheError(f"{self._directory} holds an entry that HORACE did not write. Use a new cache.")


class _ThreadToken:
    """Lives in a thread's local storage, so it is finalized when that thread or the storage's owner ends."""


def _close_connection(connection: sqlite3.Connection) -> None:
    # Only the opening thread may close `connection`. If it outlives the cache, garbage collection does.
    with suppress(sqlite3.ProgrammingError):
        connection.close()


class SelfClosingCache(diskcache.Cache):
    """diskcache opens a connection for each thread, and leaves closing it to that thread's own code."""

    _local: threading.local

    @property
    def _con(self) -> sqlite3.Connection:
        previous_connection = getattr(self._local, "con", None)
        connection = super()._con
        if connection is not previous_connection:
            self._local.token = _ThreadToken()
            weakref.finalize(self._local.token, _close_connection, connection)
        return connection


class DiskBackend:
    """A `StorageBackend` in a local directory, which the first write creates."""

    def __init__(self, directory: Path) -> None:
        self.uri = str(directory)

    @cached_property
    def _cache(self) -> diskcache.Cache:
        # With mmap, each thread's connection would count the database against memory again.
        return SelfClosingCache(
            self.uri, disk=BytesDisk, eviction_policy="none", cull_limit=0, sqlite_mmap_size=0
        )

    @property
    def _exists(self) -> bool:
        return Path(self.uri, DBNAME).exists()

    def read_bytes(self, key: str) -> bytes | None:
        with self._translate_disk_errors():
            return self._cache.get(key) if self._exists else None

    def open_file(self, key: str) -> BufferedReader | None:
        """The file that stores the value, or None if the value is absent or stored inline in SQLite."""
        with self._translate_disk_errors():
            value = self._cache.get(key, read=True) if self._exists else None
        return value if isinstance(value, BufferedReader) else None

    def has_key(self, key: str) -> bool:
        with self._translate_disk_errors():
            return self._exists and key in self._cache

    def list_keys(self, key_prefix: str) -> list[str]:
        with self._translate_disk_errors():
            paths = [str(key).partition("/") for key in self._cache] if self._exists else []
        return [name for parent, _, name in paths if parent == key_prefix]

    def write_bytes(self, key: str, data: bytes) -> None:
        # Replacing a value deletes its file, perhaps under a reader, so equal bytes are left alone.
        if not self.create_if_absent(key, data) and self.read_bytes(key) != data:
            with self._translate_disk_errors():
                self._cache.set(key, data)

    def create_if_absent(self, key: str, data: bytes) -> bool:
        with self._translate_disk_errors():
            return self._cache.add(key, data)

    def delete_keys(self, keys: Sequence[str]) -> None:
        with self._translate_disk_errors():
            for key in keys:
                self._cache.delete(key)

    @contextmanager
    def lock_for_writing(self) -> Iterator[None]:
        """Block writes by other threads and processes."""
        with self._translate_disk_errors(), self._cache.transact():
            yield

    @contextmanager
    def _translate_disk_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError, diskcache.Timeout) as error:
            raise CacheError(
                f"The cache {self.uri} can't be used: {str(error) or 'it is locked'}. "
                "Check that it is a writable directory on a disk with room, and try again."
            ) from error
        except sqlite3.DatabaseError as error:
            raise CacheError(f"The cache {self.uri} is damaged: {error}. Use a new cache.") from error
