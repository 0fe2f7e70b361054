import shutil
import subprocess

import pytest

from benchmarks.harness.nightly_job import NightlyJobHarness
from horace.core.snapshot import Cache
from horace.precompute.publish import publish_snapshot


def can_mount():
    return shutil.which("unshare") and subprocess.run(["unshare", "-rm", "true"]).returncode == 0


@pytest.fixture(scope="module")
def nightly_job(cache_before_last_day, new_race_ids, tmp_path_factory):
    """One job directory receives every fault in turn, and its next run must then succeed."""
    tmp_path = tmp_path_factory.mktemp("night")
    store = str(tmp_path / "store")
    publish_snapshot(Cache(cache_before_last_day / "cache"), Cache(cache_before_last_day / "cache", store))
    harness = NightlyJobHarness(tmp_path / "dyno", store, cache_before_last_day / "inbox")
    yield harness
    assert harness.run_to_completion() == new_race_ids


@pytest.mark.skipif(not can_mount(), reason="Filling a disk needs Linux's `unshare`, to mount a small one")
def test_a_full_disk_reports_an_error_and_keeps_the_snapshot(nightly_job):
    assert "room" in nightly_job.run_with_full_disk(nightly_job.root_directory / "cache", free_kb=300)
    assert nightly_job.get_added_race_ids() == set()


def test_a_job_killed_while_writing_or_uploading_blobs_keeps_the_snapshot(nightly_job):
    cache = nightly_job.open_cache()
    for backend in (cache.disk_backend, cache.primary_backend):
        existing_digests = {*nightly_job.initial_snapshot.blobs.values(), *backend.list_keys("blobs")}
        assert nightly_job.kill_when(
            lambda backend=backend, existing_digests=existing_digests: (
                set(backend.list_keys("blobs")) - existing_digests
            )
        )
