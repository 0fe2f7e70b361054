"""Leases that let commits and pruning run concurrently without a lock.

A commit may rely on a blob that is in the store but that no manifest names. So each side writes its own lease
before it lists the other's. Either pruning sees the commit lease and keeps its blobs, or the commit sees the
prune lease, waits for its release, and only then uploads the missing blobs.
"""

import re
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from horace.core.errors import CacheError
from horace.core.snapshot.backend import StorageBackend

COMMIT_LEASE_SECONDS = 24 * 3600  # longer than any upload; an older lease belongs to a killed job
PRUNE_LEASE_SECONDS = 600  # the longest that a killed prune can block commits

# Part of the stored format: processes of different releases must see each other's leases.
_COMMIT_LEASE_PREFIX = "claims"
_PRUNE_LEASE_PREFIX = "tidies"
_LEASE_NAME_PATTERN = re.compile(r"(?P<expiry>\d+)-[0-9a-f]{32}")


@contextmanager
def acquire_commit_lease(backend: StorageBackend, digests: Collection[str]) -> Iterator[None]:
    """Protect the blobs in `digests` from pruning. Blocks while a prune lease is active."""
    with _hold_lease(backend, _COMMIT_LEASE_PREFIX, COMMIT_LEASE_SECONDS, " ".join(digests).encode()):
        while _list_active_leases(backend, _PRUNE_LEASE_PREFIX):
            time.sleep(1)
        yield


@contextmanager
def acquire_prune_lease(backend: StorageBackend) -> Iterator[set[str]]:
    """Block new commits, and yield the digests that commits in progress have leased."""
    with _hold_lease(backend, _PRUNE_LEASE_PREFIX, PRUNE_LEASE_SECONDS, b""):
        leases = [
            backend.read_bytes(key) or b"" for key in _list_active_leases(backend, _COMMIT_LEASE_PREFIX)
        ]
        yield {digest for lease in leases for digest in lease.decode().split()}


@contextmanager
def _hold_lease(
    backend: StorageBackend, key_prefix: str, duration_seconds: int, data: bytes
) -> Iterator[None]:
    key = f"{key_prefix}/{int(time.time()) + duration_seconds}-{uuid.uuid4().hex}"
    backend.create_if_absent(key, data)
    try:
        if backend.create_if_absent(key, data):
            raise CacheError(
                f"{backend.uri} ignores conditional writes, so two jobs could lose each other's races. "
                "Use a service that honours If-None-Match, or a directory."
            )
        yield
    finally:
        with suppress(CacheError):  # it expires by itself
            backend.delete_keys([key])


def _list_active_leases(backend: StorageBackend, key_prefix: str) -> list[str]:
    """The keys of the unexpired leases. Expired leases are deleted."""
    matches = filter(None, map(_LEASE_NAME_PATTERN.fullmatch, backend.list_keys(key_prefix)))
    expiries = {f"{key_prefix}/{match[0]}": int(match["expiry"]) for match in matches}
    expired_keys = [key for key, expiry in expiries.items() if expiry < time.time()]
    backend.delete_keys(expired_keys)
    return [key for key in expiries if key not in expired_keys]
