import shutil

import pytest

from horace.core.snapshot import Cache
from horace.precompute import ingest, job
from tests.core.snapshot.json_snapshots import corrupt_blob


@pytest.fixture
def cache_directory(season_cache, tmp_path):
    return shutil.copytree(season_cache, tmp_path / "laptop")


def list_race_ids(cache):
    return sorted(cache.load_latest().read_tables("races", columns=["race_id"])["race_id"])


def test_publishing_copies_the_snapshot_and_then_has_nothing_to_do(
    horace, cache_directory, tmp_path, monkeypatch
):
    store = str(tmp_path / "store")
    assert horace("publish", store, "--cache", tmp_path / "empty").code == 2
    monkeypatch.setenv("HORACE_STORE", store)
    assert horace("publish", store, "--cache", cache_directory).err.startswith("Published")
    assert horace("publish", store, "--cache", cache_directory).err.startswith("Nothing new")
    assert Cache(tmp_path / "dyno", store).load_latest().blobs == Cache(cache_directory).load_latest().blobs


def test_publishing_keeps_races_that_only_the_store_holds(horace, cache_directory, tmp_path):
    store = Cache(tmp_path / "dyno", str(tmp_path / "store"))
    all_race_ids = list_race_ids(Cache(cache_directory))
    horace("publish", store.store, "--cache", cache_directory)
    assert horace("forget", all_race_ids[-1], "--cache", cache_directory).code == 0
    assert list_race_ids(Cache(cache_directory)) == all_race_ids[:-1]
    assert horace("publish", store.store, "--cache", cache_directory).code == 0
    assert list_race_ids(store) == all_race_ids


def test_concurrent_jobs_keep_each_others_changes(cache_directory):
    all_race_ids = list_race_ids(Cache(cache_directory))
    concurrent_jobs = [
        lambda: job.update_snapshot(
            Cache(cache_directory), lambda builder: ingest.forget_races(builder, all_race_ids[-1:])
        )
    ]

    def forget_after_concurrent_commit(builder):
        while concurrent_jobs:
            concurrent_jobs.pop()()
        ingest.forget_races(builder, all_race_ids[-2:-1])

    job.update_snapshot(Cache(cache_directory), forget_after_concurrent_commit)
    assert list_race_ids(Cache(cache_directory)) == all_race_ids[:-2]


def test_forget_undo_and_tidy_return_to_the_original_blobs(horace, cache_directory, monkeypatch):
    monkeypatch.setenv("HORACE_CACHE", str(cache_directory))
    original_snapshot, all_race_ids = (
        Cache(cache_directory).load_latest(),
        list_race_ids(Cache(cache_directory)),
    )
    day = all_race_ids[-1].rpartition("-")[0]
    result = horace("forget", f"{day}-*", "BEL-1901-01-01-1")
    assert (result.code, list_race_ids(Cache(cache_directory))) == (2, all_race_ids)
    assert "No race matches BEL-1901-01-01-1" in result.err
    horace("forget", f"{day}-*")
    assert list_race_ids(Cache(cache_directory)) == [
        race for race in all_race_ids if not race.startswith(day)
    ]
    horace("undo")
    assert (
        f"with {len(all_race_ids)} races, back to {original_snapshot.number}"
        in horace("history").out.splitlines()[0]
    )
    horace("tidy", "--keep", 1, "--hours", 0)
    assert Cache(cache_directory).load_latest().blobs == original_snapshot.blobs
    assert set(Cache(cache_directory).disk_backend.list_keys("blobs")) == set(
        original_snapshot.blobs.values()
    )


def test_a_corrupt_blob_is_named_and_repaired_from_a_backup(horace, cache_directory, season_cache):
    snapshot = Cache(cache_directory).load_latest()
    name = "/".join(snapshot.list_names("rides")[0])
    corrupt_blob(Cache(cache_directory).disk_backend, snapshot, name)
    for command in (["verify"], ["export", "rides"]):
        result = horace(*command, "--cache", cache_directory)
        assert (result.code, name in result.err, "damaged" in result.err) == (2, True, True)
    result = horace("verify", "--cache", cache_directory, "--mend-from", season_cache)
    assert (result.code, result.err) == (0, f"Repaired {name}.\nEvery blob is intact.\n")
