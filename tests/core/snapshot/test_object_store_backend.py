import time
from math import inf

import pytest

from benchmarks.harness.mock_s3 import run_mock_s3
from benchmarks.harness.s3_server import BUCKET_URI
from horace.core.errors import CacheError
from horace.core.snapshot import Cache
from horace.core.snapshot.object_store_backend import PAGE_TIMEOUTS, ObjectStoreBackend
from tests.core.snapshot.json_snapshots import commit_json


@pytest.fixture
def s3():
    with run_mock_s3() as server:
        yield server


def test_a_write_is_retried_through_an_outage(s3):
    s3.unavailable_until = time.monotonic() + 2.5
    ObjectStoreBackend(BUCKET_URI).write_bytes("key", b"data")
    assert (s3.statuses[0], s3.objects["key"][0]) == (503, b"data")


def test_a_commit_at_one_write_a_second_per_key_leaves_no_lease(s3, tmp_path):
    s3.write_interval_seconds = 1
    commit_json(Cache(tmp_path / "job", BUCKET_URI), a=1)
    assert 429 in s3.statuses
    assert {key.partition("/")[0] for key in s3.objects} == {"blobs", "snapshots"}
    assert Cache(tmp_path / "web", BUCKET_URI).load_latest().read_json(("a",)) == 1


def test_a_page_stops_retrying_early(s3):
    s3.unavailable_until = inf
    with pytest.raises(CacheError, match="can't be used: Service unavailable"):
        ObjectStoreBackend(BUCKET_URI, PAGE_TIMEOUTS).read_bytes("key")
    assert len(s3.statuses) <= 3


def test_an_invalid_retry_setting_is_named(monkeypatch):
    monkeypatch.setenv("HORACE_RETRY_SECONDS", "1m")
    with pytest.raises(CacheError, match=r"HORACE_RETRY_SECONDS .* not '1m'"):
        ObjectStoreBackend(BUCKET_URI)
