"""One race day added to a season in a bucket: `python -m benchmarks.nightly CACHE FILE...`.

CACHE holds the season, and is only read. Its last day is taken out of a copy, and then loaded again from
that day's rows of the FILEs. It needs SeaweedFS's `weed` on PATH, and Linux to measure memory.
"""

import os
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness.nightly_job import NightlyJobHarness, move_last_days_to_inboxes
from benchmarks.harness.processes import get_peak_memory_mb, wait_for_success
from benchmarks.harness.s3_server import BUCKET_URI, run_s3_server
from horace.core.snapshot import Cache
from horace.precompute.publish import publish_snapshot


@contextmanager
def prepare_deployment(day_count=1):
    """Yield a directory whose `laptop/cache` lacks the last `day_count` days, their inboxes and the proxy."""
    season_cache, *files = map(Path, sys.argv[1:])
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        run_s3_server(Path(temporary_directory, "s3")) as proxy,
    ):
        cache_directory = shutil.copytree(season_cache, Path(temporary_directory, "laptop/cache"))
        inboxes = [Path(temporary_directory, f"inbox{day}") for day in range(day_count)]
        move_last_days_to_inboxes(Cache(cache_directory), files, inboxes)
        publish_snapshot(Cache(cache_directory), Cache(cache_directory, BUCKET_URI))
        yield Path(temporary_directory), inboxes, proxy


def measure_job(label, nightly_job, proxy):
    started, initial_bytes, initial_times = time.monotonic(), proxy.bytes_sent, os.times()
    process, peak_mb = nightly_job.start(), 0.0
    while process.poll() is None:  # a child's own rusage would count this process's memory too
        peak_mb = max(peak_mb, get_peak_memory_mb(process.pid))
        time.sleep(0.02)
    wait_for_success(process)
    cpu_seconds = sum(os.times()[2:4]) - sum(initial_times[2:4])
    print(
        f"{label}: {time.monotonic() - started:.1f} s, "
        f"{cpu_seconds:.1f} s of CPU, {peak_mb:.0f} MB of memory, "
        f"{(proxy.bytes_sent - initial_bytes) / 1e6:.0f} MB to and from the bucket"
    )


def main():
    with prepare_deployment() as (temporary_directory, (inbox,), proxy):
        for label, name, store in [
            ("On one machine", "laptop", None),
            ("From an empty disk", "dyno", BUCKET_URI),
        ]:
            nightly_job = NightlyJobHarness(temporary_directory / name, store, inbox)
            measure_job(label, nightly_job, proxy)
            print(f"  {len(nightly_job.get_added_race_ids())} races added")
            number = nightly_job.open_cache().load_latest().number
            if store:
                shutil.rmtree(nightly_job.root_directory)
            measure_job("  Again", nightly_job, proxy)
            assert nightly_job.open_cache().load_latest().number == number


if __name__ == "__main__":
    main()
