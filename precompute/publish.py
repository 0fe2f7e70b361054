"""Publishing a snapshot to a store, without dropping or reverting anything that only the store holds."""

from contextlib import suppress

from horace.core.errors import CacheError, InputError
from horace.core.snapshot import Cache, Snapshot, SnapshotBuilder, datasets
from horace.precompute import ingest, job
from horace.precompute.ingest.stored_photos import merge_photos


def publish_snapshot(source: Cache, target: Cache) -> job.JobResult:
    local, remote = source.load_latest(), target.load_latest()
    if not local.blobs and not remote.blobs:
        raise CacheError(
            f"{source.primary_backend.uri} has nothing to publish. Run `horace precompute` first."
        )
    if local.blobs == remote.blobs or not local.blobs:
        return job.JobResult(remote, changed=False)
    if _is_fast_forward(source, local, remote):
        copied = target.commit_snapshot(SnapshotBuilder(source, remote.number, local.blobs, None))
        if copied is not None:
            return job.JobResult(copied, changed=True)

    def merge_local(builder: SnapshotBuilder) -> None:
        if conflicts := ingest.merge_snapshot(builder, local):
            conflict = conflicts[0]
            raise InputError(
                f"Nothing was published: {conflict.race_id} is in {conflict.circuit} here, "
                f"but is another race, in {conflict.stored_circuit}, in the store. "
                "Forget it, and load it with another track code."
            )
        merge_photos(builder, local, ingest.load_race_ids(builder))

    return job.update_snapshot(target, merge_local)


def _is_fast_forward(source: Cache, local: Snapshot, remote: Snapshot) -> bool:
    """Whether the store holds an earlier state of the cache, so that `local` can be copied as it is."""
    if not remote.blobs:
        return True
    for number in source.list_snapshot_numbers():
        with suppress(CacheError):
            if _has_same_ingest_state(source.load_snapshot(number), remote):
                return ingest.load_race_ids(remote) <= ingest.load_race_ids(local)
    return False


def _has_same_ingest_state(first: Snapshot, second: Snapshot) -> bool:
    groups = (datasets.ALL_INPUTS, datasets.ALL_LOG, datasets.ALL_RECEIPTS, datasets.ALL_PICTURES)
    return all(group.is_equal(first, second) for group in groups)
