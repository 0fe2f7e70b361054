import os
import time
from math import inf

import pytest

from benchmarks.harness.mock_s3 import run_mock_s3
from benchmarks.harness.s3_server import BUCKET_URI
from horace.core.errors import CacheError
from horace.precompute.ingest.sources import list_input_files

MODIFICATION_TIMES = {"a.csv": 3000, "z.csv": 1000, "m.csv": 2000, "b/c.csv": 2000, ".DS_Store": 1}
EXPECTED_ORDER = ["inbox/z.csv", "inbox/b/c.csv", "inbox/m.csv", "inbox/a.csv"]


@pytest.fixture
def s3():
    with run_mock_s3() as server:
        yield server


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_directory_is_ordered_by_modification_time_and_then_name(tmp_path, scheme):
    (tmp_path / "inbox/b").mkdir(parents=True)
    for name, seconds in MODIFICATION_TIMES.items():
        (tmp_path / "inbox" / name).write_text("data")
        os.utime(tmp_path / "inbox" / name, (seconds, seconds))
    assert [source.name for source in list_input_files(f"{scheme}{tmp_path}/inbox")] == EXPECTED_ORDER


@pytest.mark.parametrize("prefix", ["inbox", "inbox/"])
def test_a_bucket_is_ordered_by_modification_time_and_then_name(s3, prefix):
    s3.objects = {f"inbox/{name}": (b"data", seconds) for name, seconds in MODIFICATION_TIMES.items()}
    s3.objects |= {"inbox/": (b"", 0), "inbox-old/a.csv": (b"data", 0)}
    assert [source.name for source in list_input_files(f"{BUCKET_URI}/{prefix}")] == EXPECTED_ORDER


def test_keys_that_are_not_valid_paths_are_downloaded(s3, tmp_path):
    keys = ["inbox//day.csv", "inbox/./day.csv", "inbox/a\tb +%41é.csv", "inbox/day.csv"]
    s3.objects = {key: (key.encode(), 0) for key in keys}
    contents = {
        source.name: source.fetch(tmp_path / "download").read_bytes()
        for source in list_input_files(f"{BUCKET_URI}/inbox")
    }
    assert contents == {key: key.encode() for key in keys}


def test_an_address_names_one_object_or_none(s3):
    s3.objects = {"inbox/day.csv": (b"data", 0), "inbox/day.csv.old": (b"data", 0)}
    (source,) = list_input_files(f"{BUCKET_URI}/inbox/day.csv")
    assert (source.name, source.is_named, source.size) == ("inbox/day.csv", True, 4)
    assert list(list_input_files(f"{BUCKET_URI}/inbo")) == []


def test_a_listing_is_retried_until_the_timeout(s3, monkeypatch):
    s3.objects = {"inbox/day.csv": (b"data", 0)}
    s3.unavailable_until = inf
    monkeypatch.setattr(time, "sleep", lambda _: setattr(s3, "unavailable_until", 0))
    assert (len(list(list_input_files(f"{BUCKET_URI}/inbox"))), s3.statuses) == (1, [503, 200])
    s3.unavailable_until = inf
    monkeypatch.setenv("HORACE_RETRY_SECONDS", "0")
    with pytest.raises(CacheError, match=r"can't be used: .*Service unavailable"):
        list(list_input_files(f"{BUCKET_URI}/inbox"))
