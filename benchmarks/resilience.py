"""Store outages and stalled connections, at full length: python -m benchmarks.resilience

The store is the in-memory S3 service.
"""

import tempfile
import time
from contextlib import suppress
from math import inf
from pathlib import Path

from benchmarks.harness.mock_s3 import MockS3, run_mock_s3
from benchmarks.harness.processes import (
    get_health,
    get_peak_memory_mb,
    open_stalled_connections,
    run_web_process,
    start_process,
    wait_for_success,
    wait_until,
)
from benchmarks.harness.s3_server import BUCKET_URI
from horace.core.errors import CacheError
from horace.core.snapshot import Cache, datasets
from horace.core.snapshot.object_store_backend import PAGE_TIMEOUTS, ObjectStoreBackend
from horace.precompute.simulator import simulate_season

OUTAGE_SECONDS = 30
STORE_URI, INBOX_URI = f"{BUCKET_URI}/store", f"{BUCKET_URI}/inbox"


def measure_job(s3: MockS3, directory: Path) -> None:
    (directory / "inbox").mkdir()
    simulate_season(3, 1).write_csv_files(directory / "inbox")
    for file in (directory / "inbox").iterdir():
        s3.objects[f"inbox//{file.name}"] = file.read_bytes(), time.time()
    s3.write_interval_seconds = 1
    job = start_process(f"horace precompute {INBOX_URI}", directory / "job", STORE_URI)
    wait_until(
        lambda: job.poll() is not None or any("/claims/" in key for key in list(s3.objects)), 300, 0.01
    )
    s3.unavailable_until = time.monotonic() + OUTAGE_SECONDS
    wait_for_success(job)
    race_count = len(datasets.RACES.read_table(Cache(directory / "reader", STORE_URI).load_latest()))
    counts = {status: s3.statuses.count(status) for status in (429, 503)}
    print(f"{OUTAGE_SECONDS} s outage during the commit: {race_count} races published, errors {counts}")


def measure_stalled_connections(directory: Path) -> None:
    with run_web_process(directory / "web", STORE_URI) as (base_url, process):
        wait_until(lambda: get_health(base_url).get("status") == "ok")
        for stage in ("connect", "header", "body"):
            with open_stalled_connections(base_url, stage, 200):
                durations = []
                for _ in range(20):
                    started = time.monotonic()
                    assert get_health(base_url)
                    durations.append(time.monotonic() - started)
            print(f"200 stalled at {stage}: slowest /healthz {max(durations):.3f} s")
        print(f"Peak memory: {get_peak_memory_mb(process.pid):.0f} MB")


def measure_page_timeout(s3: MockS3) -> None:
    s3.unavailable_until, started = inf, time.monotonic()
    with suppress(CacheError):
        ObjectStoreBackend(STORE_URI, PAGE_TIMEOUTS).read_bytes("snapshots/1")
    print(f"A page's read fails after {time.monotonic() - started:.1f} s of an outage")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory, run_mock_s3() as server:
        measure_job(server, Path(temporary_directory))
        measure_stalled_connections(Path(temporary_directory))
        measure_page_timeout(server)
