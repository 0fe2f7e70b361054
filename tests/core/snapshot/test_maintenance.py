import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from horace.core.errors import CacheError, InputError
from horace.core.snapshot import Cache, leases
from horace.core.snapshot.maintenance import PruneResult, prune_snapshots, restore_snapshot, verify_blobs
from horace.core.snapshot.manifest import Manifest
from tests.core.snapshot.json_snapshots import build_json_snapshot, commit_json, corrupt_blob, read_all_json


def commit_each(cache, *values):
    for value in values:
        commit_json(cache, a=value, constant=0)


def test_each_undo_goes_further_back_and_can_itself_be_undone(cache):
    commit_each(cache, 1, 2, 3)
    assert [restore_snapshot(cache)[1].read_json(("a",)) for _ in range(2)] == [2, 1]
    with pytest.raises(InputError, match="no earlier snapshot"):
        restore_snapshot(cache)
    restore_snapshot(cache, 3)
    assert (cache.load_latest().number, cache.load_latest().read_json(("a",))) == (6, 3)


def test_restore_and_prune_recover_from_a_corrupt_manifest(cache):
    commit_each(cache, 1, 2)
    cache.primary_backend.write_bytes("snapshots/2", b"corrupt")
    with pytest.raises(CacheError, match="damaged"):
        prune_snapshots(cache, keep_count=1, grace_hours=0)
    restore_snapshot(cache)
    assert prune_snapshots(cache, grace_hours=0).blob_count == 1
    assert read_all_json(cache.load_latest()) == {"a": 1, "constant": 0}


def test_pruning_deletes_exactly_the_blobs_that_no_retained_snapshot_needs(cache):
    commit_each(cache, 1, 2, 3, 4)
    assert prune_snapshots(cache, keep_count=2, grace_hours=0) == PruneResult(
        snapshot_count=2, blob_count=2, local_copy_count=2 if cache.store else 0
    )
    assert cache.list_snapshot_numbers() == [3, 4]
    for backend in (cache.primary_backend, cache.disk_backend):
        assert {backend.read_bytes(f"blobs/{name}") for name in backend.list_keys("blobs")} == {
            b"0",
            b"3",
            b"4",
        }


def test_pruning_keeps_a_snapshot_that_was_current_in_the_grace_period(cache):
    for number, hours_ago in enumerate([72, 48, 23], start=1):
        manifest = Manifest({}, *[datetime.now(UTC) - timedelta(hours=hours_ago)] * 2)
        cache.primary_backend.write_bytes(f"snapshots/{number}", manifest.to_bytes())
    prune_snapshots(cache, keep_count=1)
    assert cache.list_snapshot_numbers() == [2, 3]


def test_pruning_keeps_the_uncommitted_blobs_of_a_running_job(cache):
    commit_each(cache, 1)
    builder = build_json_snapshot(cache, b=2)
    prune_snapshots(cache, keep_count=1)
    assert cache.commit_snapshot(builder).read_json(("b",)) == 2


def test_a_job_whose_blobs_were_pruned_commits_nothing(cache):
    commit_each(cache, 1)
    builder = build_json_snapshot(cache, b=2)
    prune_snapshots(cache, keep_count=1, grace_hours=0)
    with pytest.raises(CacheError):
        cache.commit_snapshot(builder)
    assert cache.list_snapshot_numbers() == [1]


def test_pruning_keeps_blobs_under_a_commit_lease(create_machine_cache, monkeypatch):
    job = create_machine_cache("job")
    commit_each(job, 1)
    create = job._create_manifest
    monkeypatch.setattr(
        job,
        "_create_manifest",
        lambda *entry: prune_snapshots(create_machine_cache("owner"), 1, 0) and create(*entry),
    )
    commit_json(job, b=2)
    assert create_machine_cache("web").load_latest().read_json(("b",)) == 2


def test_a_commit_waits_for_a_prune_lease_and_then_uploads_the_deleted_blobs(create_machine_cache):
    job, owner = create_machine_cache("job"), create_machine_cache("owner")
    old_snapshot = commit_json(job, a=1)
    commit_json(job, a=2)
    with ThreadPoolExecutor(1) as pool, leases.acquire_prune_lease(owner.primary_backend):
        pending_commit = pool.submit(commit_json, job, a=1)
        time.sleep(0.3)
        owner.primary_backend.delete_keys([f"blobs/{old_snapshot.get_digest(('a',))}"])
    assert pending_commit.result().number == 3
    assert read_all_json(create_machine_cache("web").load_latest()) == {"a": 1}


def test_an_expired_prune_lease_does_not_block_a_commit(cache):
    cache.primary_backend.write_bytes(f"tidies/{int(time.time()) - 1}-{'0' * 32}", b"")
    assert commit_json(cache, a=1).number == 1
    assert cache.primary_backend.list_keys("tidies") == []


def test_a_stale_commit_cannot_reuse_a_pruned_snapshot_number(cache):
    stale_builder = build_json_snapshot(cache, b=9)
    commit_each(cache, 1, 2)
    cache.primary_backend.delete_keys(["snapshots/1"])
    assert cache.commit_snapshot(stale_builder) is None


def test_pruning_keeps_foreign_keys_and_local_snapshots(create_machine_cache):
    cache = create_machine_cache("laptop")
    local_snapshot = commit_json(Cache(cache.directory), mine=7)
    foreign_keys = ["blobs/notes.txt", "claims/2019-claimed.csv", "snapshots/finish.jpg"]
    for key in foreign_keys:
        cache.primary_backend.write_bytes(key, b"mine")
    commit_each(cache, 1, 2)
    prune_snapshots(cache, keep_count=1, grace_hours=0)
    assert all(map(cache.primary_backend.has_key, foreign_keys))
    assert read_all_json(local_snapshot) == {"mine": 7}


def test_verify_repairs_from_an_intact_copy_and_lists_lost_blobs(create_machine_cache):
    laptop = create_machine_cache("laptop")
    snapshot = commit_json(laptop, a=1, b=2, c=3)
    for backend, name in [
        (laptop.primary_backend, "a"),
        (laptop.primary_backend, "b"),
        (laptop.disk_backend, "b"),
    ]:
        corrupt_blob(backend, snapshot, name)
    assert verify_blobs(laptop, Cache(laptop.directory)) == ([("a",)], [("b",)])
    assert create_machine_cache("web").load_latest().read_json(("a",)) == 1
