"""Maintenance of a cache or a store: restoring a snapshot, pruning, and repairing blobs."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from horace.core.errors import CacheError, InputError
from horace.core.snapshot import datasets
from horace.core.snapshot.cache import Cache, map_in_threads, read_intact_blob
from horace.core.snapshot.leases import PRUNE_LEASE_SECONDS, acquire_prune_lease
from horace.core.snapshot.manifest import DamagedManifestError, Manifest
from horace.core.snapshot.snapshot import BlobName, Snapshot, SnapshotBuilder

DEFAULT_KEEP_COUNT = 7  # a week of nightly runs can be undone
DEFAULT_GRACE_HOURS = 24.0  # longer than a job runs, or a page usually stays open

_DIGEST_PATTERN = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True)
class PruneResult:
    snapshot_count: int
    blob_count: int
    local_copy_count: int  # of a store's blobs, on this machine


def restore_snapshot(cache: Cache, number: int | None = None) -> tuple[int, Snapshot]:
    """Republish snapshot `number`, by default the previous one. Returns it with the new snapshot."""
    newest = max(cache.list_snapshot_numbers(), default=0)
    if number is None:
        number = _resolve_restored_number(cache, newest) - 1
    if number < 1:
        raise InputError("There is no earlier snapshot to go back to. `horace forget` removes races.")
    builder = SnapshotBuilder(cache, newest, cache.load_manifest(number).blobs, None)
    with suppress(DamagedManifestError):
        # The newest receipts stay, so that the same inbox does not apply the undone records again.
        builder.blobs.update(datasets.ALL_RECEIPTS.select_blobs(cache.load_snapshot(newest)))
    if (restored := cache.commit_snapshot(builder, restores=_resolve_restored_number(cache, number))) is None:
        raise CacheError(
            "A job committed a new snapshot concurrently. Check `horace history`, and try again."
        )
    return number, restored


def _resolve_restored_number(cache: Cache, number: int) -> int:
    """The snapshot that `number` restored, or else `number`, so that a second undo goes further back."""
    with suppress(CacheError):
        return cache.load_manifest(number).restores or number
    return number


def prune_snapshots(
    cache: Cache, keep_count: int = DEFAULT_KEEP_COUNT, grace_hours: float = DEFAULT_GRACE_HOURS
) -> PruneResult:
    """Delete all snapshots but the newest `keep_count` and those current in the last `grace_hours`.

    Blobs that no retained snapshot names are deleted too.
    """
    if not cache.list_snapshot_numbers():  # the URI may be mistyped, and the files someone else's
        return PruneResult(0, 0, 0)
    cutoff_time = datetime.now(UTC) - timedelta(hours=grace_hours)
    # Deletion must end before the lease expires. The next run deletes what is left.
    deadline = time.time() + PRUNE_LEASE_SECONDS / 2
    with acquire_prune_lease(cache.primary_backend) as needed_digests:
        numbers = cache.list_snapshot_numbers()
        retained = _select_retained_manifests(cache, numbers, keep_count, cutoff_time)
        needed_digests.update(*(manifest.blobs.values() for manifest in retained.values()))
        deleted_numbers = [number for number in numbers if number < min(retained)]
        cache.primary_backend.delete_keys([f"snapshots/{number}" for number in deleted_numbers])

        def delete_blob(digest: str) -> bool:
            if time.time() > deadline:
                return False
            if not cache.store:
                return _delete_from_disk(cache, digest, cutoff_time)
            cache.primary_backend.delete_keys([f"blobs/{digest}"])
            return True

        stored_digests = set(filter(_DIGEST_PATTERN.fullmatch, cache.primary_backend.list_keys("blobs")))
        blob_count = sum(map_in_threads(delete_blob, stored_digests - needed_digests))
    return PruneResult(
        len(deleted_numbers),
        blob_count,
        _prune_local_copies(cache, needed_digests, cutoff_time) if cache.store else 0,
    )


def _select_retained_manifests(
    cache: Cache, numbers: list[int], keep_count: int, cutoff_time: datetime
) -> dict[int, Manifest]:
    retained: dict[int, Manifest] = {}
    for number in reversed(numbers):
        try:
            retained[number] = cache.load_manifest(number)
        except DamagedManifestError:
            if not retained:  # the current snapshot's blobs are unknown
                raise
            continue
        if len(retained) >= keep_count and retained[number].created <= cutoff_time:
            break
    return retained


def _prune_local_copies(cache: Cache, needed_digests: set[str], cutoff_time: datetime) -> int:
    local_cache = Cache(cache.directory)  # it may also have snapshots made without the store
    with acquire_prune_lease(local_cache.primary_backend) as protected_digests:
        protected_digests.update(
            needed_digests,
            *(
                local_cache.load_manifest(number).blobs.values()
                for number in local_cache.list_snapshot_numbers()
            ),
        )
        return sum(
            _delete_from_disk(cache, digest, cutoff_time)
            for digest in set(local_cache.disk_backend.list_keys("blobs")) - protected_digests
        )


def _delete_from_disk(cache: Cache, digest: str, cutoff_time: datetime) -> bool:
    with cache.disk_backend.lock_for_writing():
        if float(cache.disk_backend.read_bytes(f"written/{digest}") or 0) > cutoff_time.timestamp():
            return False
        cache.disk_backend.delete_keys([f"blobs/{digest}", f"written/{digest}"])
    return True


def verify_blobs(cache: Cache, backup: Cache) -> tuple[list[BlobName], list[BlobName]]:
    """Verify the current snapshot, repairing from `backup`. Returns the repaired and the lost names."""
    snapshot = cache.load_latest()
    if not snapshot.blobs:
        raise CacheError(
            f"{cache.primary_backend.uri} is missing or empty. Check the address, and that it is mounted."
        )

    def verify_blob(digest: str) -> tuple[str, str]:
        if read_intact_blob(cache.primary_backend, digest) is not None:
            return digest, "intact"
        try:
            data = backup.read_blob(digest)
        except CacheError:
            return digest, "lost"
        cache.primary_backend.write_bytes(f"blobs/{digest}", data)
        return digest, "repaired"

    states = dict(map_in_threads(verify_blob, set(snapshot.blobs.values())))
    state_by_name = {name: states[snapshot.get_digest(name) or ""] for name in snapshot.list_names()}
    repaired_names = [name for name, state in state_by_name.items() if state == "repaired"]
    return repaired_names, [name for name, state in state_by_name.items() if state == "lost"]
