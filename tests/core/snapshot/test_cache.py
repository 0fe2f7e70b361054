import itertools
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import diskcache
import pyarrow as pa
import pytest

from horace.core.errors import CacheError
from horace.core.snapshot import Cache
from horace.core.snapshot.object_store_backend import CREDENTIAL_VARIABLES, ObjectStoreBackend
from tests.core.snapshot.json_snapshots import build_json_snapshot, commit_json, corrupt_blob, read_all_json


def test_uncommitted_changes_are_invisible_to_readers(cache):
    builder = build_json_snapshot(cache, a=1)
    assert (cache.load_latest().number, read_all_json(cache.load_latest())) == (0, {})
    cache.commit_snapshot(builder)
    assert (cache.load_latest().number, read_all_json(cache.load_latest())) == (1, {"a": 1})


def test_snapshot_numbers_are_sorted_numerically(cache):
    for number in range(1, 11):
        commit_json(cache, a=number)
    assert read_all_json(cache.load_latest()) == {"a": 10}


def test_a_commit_on_a_stale_base_returns_none(cache):
    first, second = build_json_snapshot(cache, a=1), build_json_snapshot(cache, b=2)
    assert cache.commit_snapshot(first).number == 1
    assert cache.commit_snapshot(second) is None
    assert read_all_json(cache.load_latest()) == {"a": 1}


def test_concurrent_writers_lose_no_update(cache):
    def commit_with_retry(name):
        while commit_json(Cache(cache.directory, cache.store), **{name: name}) is None:
            pass

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(commit_with_retry, "abcdef"))
    assert (cache.load_latest().number, read_all_json(cache.load_latest())) == (
        6,
        {name: name for name in "abcdef"},
    )


def test_only_read_blobs_are_downloaded_and_only_missing_blobs_uploaded(create_machine_cache, monkeypatch):
    first = commit_json(create_machine_cache("laptop"), a=1, b=2)
    dyno, uploaded = create_machine_cache("dyno"), []
    monkeypatch.setattr(dyno.primary_backend, "write_bytes", lambda key, data: uploaded.append(data))
    assert dyno.load_latest().read_json(("a",)) == 1
    assert dyno.disk_backend.list_keys("blobs") == [first.get_digest(("a",))]
    commit_json(dyno, b=3, c=2)
    assert uploaded == [b"3"]


def test_a_commit_is_atomic_when_the_store_fails_at_any_request(tmp_path, monkeypatch):
    open_client = ObjectStoreBackend._client.func
    for allowed_call_count in itertools.count():
        cache = Cache(tmp_path / "cache", str(tmp_path / f"store{allowed_call_count}"))
        commit_json(cache, a=1)
        builder, calls = build_json_snapshot(cache, a=2, b=3), itertools.count()

        def open_failing_client(store, calls=calls, allowed_call_count=allowed_call_count):
            if next(calls) >= allowed_call_count:
                raise OSError("cut off")
            return open_client(store)

        with monkeypatch.context() as patch:
            for client in ("_client", "_upload_client"):
                patch.setattr(ObjectStoreBackend, client, property(open_failing_client))
            try:
                committed = cache.commit_snapshot(builder)
            except CacheError:
                committed = None
        reader = Cache(tmp_path / f"reader{allowed_call_count}", cache.store)
        assert read_all_json(reader.load_latest()) == ({"a": 2, "b": 3} if committed else {"a": 1})
        assert (
            read_all_json(commit_json(cache, a=2, b=3))
            == read_all_json(reader.load_latest())
            == {"a": 2, "b": 3}
        )
        if committed:
            break
    assert allowed_call_count > 5


def test_a_retried_manifest_write_is_not_mistaken_for_a_conflict(create_machine_cache, monkeypatch):
    cache = create_machine_cache("dyno")
    create = cache.primary_backend.create_if_absent
    monkeypatch.setattr(
        cache.primary_backend, "create_if_absent", lambda key, data: create(key, data) and create(key, data)
    )
    assert commit_json(cache, a=1).number == 1


def test_a_store_that_ignores_conditional_writes_is_refused(create_machine_cache, monkeypatch):
    cache = create_machine_cache("dyno")
    monkeypatch.setattr(cache.primary_backend, "create_if_absent", lambda key, data: True)
    with pytest.raises(CacheError, match="ignores conditional writes"):
        commit_json(cache, a=1)


def test_a_store_unmounted_during_a_job_is_not_reinitialised(create_machine_cache, tmp_path):
    cache = create_machine_cache("dyno")
    commit_json(cache, a=1)
    builder = build_json_snapshot(cache, b=2)
    (tmp_path / "store").rename(tmp_path / "unmounted")
    with pytest.raises(CacheError):
        cache.commit_snapshot(builder)
    assert cache.primary_backend.list_keys("snapshots") == []


def test_a_damaged_copy_is_fetched_again(create_machine_cache):
    cache = create_machine_cache("dyno")
    snapshot = commit_json(cache, a=1)
    corrupt_blob(cache.disk_backend, snapshot, "a")
    assert read_all_json(snapshot) == {"a": 1}
    assert cache.disk_backend.read_bytes(f"blobs/{snapshot.get_digest(('a',))}") == b"1"


def test_a_large_blob_corrupted_after_verification_is_detected(tmp_path):
    snapshot = commit_json(Cache(tmp_path), a="x" * 100_000)
    assert read_all_json(snapshot) == {"a": "x" * 100_000}
    (file,) = tmp_path.rglob("*.val")
    file.write_bytes(file.read_bytes().replace(b"x", b"y", 1))
    os.utime(file, (0, 0))
    with pytest.raises(CacheError, match="damaged"):
        read_all_json(snapshot)


def test_a_damaged_blob_is_named_with_its_remedy(cache):
    snapshot = commit_json(cache, **{"rides/Hong Kong": 1})
    for backend in (cache.disk_backend, cache.primary_backend):
        corrupt_blob(backend, snapshot, "rides/Hong Kong")
    with pytest.raises(CacheError, match=r"rides/Hong Kong.*damaged.*horace verify"):
        read_all_json(snapshot)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (json.dumps({"format": 99}).encode(), "format 99.*Upgrade HORACE"),
        (b'{"format": 1, "blo', "damaged.*horace undo"),
        (b"[]", "damaged.*horace undo"),
        (b"\xff", "damaged.*horace undo"),
    ],
)
def test_an_unreadable_manifest_gets_an_error_with_its_cause(cache, manifest, message):
    cache.primary_backend.write_bytes("snapshots/1", manifest)
    with pytest.raises(CacheError, match=message):
        cache.load_latest()


def test_a_cache_never_unpickles(tmp_path, monkeypatch):
    with diskcache.Cache(str(tmp_path)) as foreign_cache:
        foreign_cache.set("snapshots/1", {"format": 1})
    monkeypatch.setattr(pickle, "load", lambda file: pytest.fail("unpickled"))
    with pytest.raises(CacheError, match="did not write"):
        Cache(tmp_path).load_latest()


def test_a_damaged_database_gets_a_clear_message(tmp_path):
    (tmp_path / "cache.db").write_bytes(b"corrupt" * 1000)
    with pytest.raises(CacheError, match="is damaged"):
        Cache(tmp_path).load_latest()


def test_reading_a_missing_directory_does_not_create_it(tmp_path):
    assert Cache(tmp_path / "typo").load_latest().number == 0
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(("race_id", "rows"), [("R71", range(497, 504)), ("R999", [])])
def test_one_race_is_read_whole_across_row_groups(tmp_path, race_id, rows):
    builder = Cache(tmp_path).create_builder()
    races = [f"R{row // 7}" for row in range(1400)]
    builder.write_table(("curves",), pa.table({"race_id": races, "efp": [[row] for row in range(1400)]}))
    assert builder.read_arrow(("curves",), race_id=race_id)["efp"].to_pylist() == [[row] for row in rows]


@pytest.mark.parametrize(
    ("uri", "message"),
    [("s3://bucket", "Set AWS_ACCESS_KEY_ID"), ("s4://bucket", "neither a bucket nor a directory")],
)
def test_an_invalid_uri_is_rejected_before_a_client_is_created(tmp_path, monkeypatch, uri, message):
    monkeypatch.setattr("horace.core.snapshot.object_store_backend.S3Store", None)
    for name in CREDENTIAL_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(CacheError, match=message):
        Cache(tmp_path, uri).load_latest()
