"""The key-value interface of a local cache and a shared store. Keys look like `blobs/<digest>`."""

from collections.abc import Sequence
from typing import Protocol


class StorageBackend(Protocol):
    uri: str

    def read_bytes(self, key: str) -> bytes | None: ...

    def has_key(self, key: str) -> bool: ...

    def list_keys(self, key_prefix: str) -> list[str]:
        """The keys under `<key_prefix>/`, with that prefix removed."""

    def write_bytes(self, key: str, data: bytes) -> None:
        """Write atomically."""

    def create_if_absent(self, key: str, data: bytes) -> bool:
        """Write only if the key is absent. Of two writers, exactly one gets True."""

    def delete_keys(self, keys: Sequence[str]) -> None: ...
