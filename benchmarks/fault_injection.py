"""Kills, full disks, disconnects and concurrent jobs: `python -m benchmarks.fault_injection CACHE FILE...`.

The arguments are those of `benchmarks.nightly`. After each fault the latest snapshot must be intact, and the
next run must write the same tables as an uninterrupted one. It stops at the first failure.
"""

import random
import time

from benchmarks.harness.nightly_job import NightlyJobHarness
from benchmarks.harness.processes import wait_for_success
from benchmarks.harness.s3_server import BUCKET_URI
from benchmarks.nightly import prepare_deployment
from horace.core.snapshot import Cache, datasets
from horace.precompute.publish import publish_snapshot

KILL_COUNT = 30
FAULT_FRACTIONS = (0.05, 0.5, 0.9)  # of the bytes that a run writes or sends before the fault


def get_derived_digests(nightly_job):
    snapshot = nightly_job.open_cache().load_latest()
    return {
        name: snapshot.get_digest(name)
        for name in snapshot.list_names()
        if datasets.find_dataset(name).partition_fields[:1] == ("circuit",)
    }


def kill_at_random(nightly_job, seconds, during_commit):
    """Kill the job after a random delay. The commit is brief, so `during_commit` starts the delay there."""
    backend, delay = (
        nightly_job.open_cache().primary_backend,
        random.uniform(0, 0.3 if during_commit else seconds),
    )
    deadline = None

    def is_due():
        nonlocal deadline
        if deadline is None and (not during_commit or backend.list_keys("claims")):
            deadline = time.monotonic() + delay
        return deadline is not None and time.monotonic() > deadline

    return nightly_job.kill_when(is_due)


def main():
    random.seed(0)
    with prepare_deployment(day_count=2) as (temporary_directory, (inbox, other_inbox), proxy):
        store_directory = temporary_directory / "store"
        publish_snapshot(
            Cache(temporary_directory / "laptop/cache"),
            Cache(temporary_directory / "laptop/cache", str(store_directory)),
        )
        hosts = [("laptop", None), ("server", str(store_directory)), ("dyno", BUCKET_URI)]
        nightly_jobs = local_job, directory_job, bucket_job = [
            NightlyJobHarness(temporary_directory / name, store, inbox) for name, store in hosts
        ]

        started, initial_bytes = time.monotonic(), proxy.bytes_sent
        wait_for_success(bucket_job.start())
        seconds, traffic_bytes = time.monotonic() - started, proxy.bytes_sent - initial_bytes
        expected_race_ids, expected_digests, cache = (
            bucket_job.get_added_race_ids(),
            get_derived_digests(bucket_job),
            bucket_job.open_cache(),
        )
        new_kb = (
            sum(
                len(cache.read_blob(digest))
                for digest in set(expected_digests.values()) - set(bucket_job.initial_snapshot.blobs.values())
            )
            / 1024
        )
        bucket_job.reset()

        def verify_recovery(nightly_job, fault):
            assert nightly_job.run_to_completion() == expected_race_ids
            assert get_derived_digests(nightly_job) == expected_digests
            nightly_job.reset()
            print(f"{nightly_job.root_directory.name}: recovered from {fault}", flush=True)

        kill_count = 0
        while kill_count < KILL_COUNT:
            nightly_job = nightly_jobs[kill_count % len(nightly_jobs)]
            killed = kill_at_random(nightly_job, seconds, during_commit=random.random() < 0.4)
            kill_count += killed
            when = "after" if nightly_job.get_added_race_ids() else "before"
            verify_recovery(
                nightly_job,
                f"kill {kill_count}, {when} the commit" if killed else "nothing: the job finished first",
            )
        for fraction in FAULT_FRACTIONS:
            verify_recovery(
                local_job,
                local_job.run_with_full_disk(
                    local_job.root_directory / "cache", int(fraction * new_kb)
                ).strip(),
            )
            verify_recovery(
                directory_job,
                directory_job.run_with_full_disk(store_directory, int(fraction * new_kb)).strip(),
            )
            verify_recovery(
                bucket_job, bucket_job.run_with_disconnect(proxy, fraction * traffic_bytes).strip()
            )
        for nightly_job in nightly_jobs:
            concurrent_job = NightlyJobHarness(
                temporary_directory / "rival" if nightly_job.store else nightly_job.root_directory,
                nightly_job.store,
                other_inbox,
            )
            for process in [nightly_job.start(), concurrent_job.start()]:
                wait_for_success(process)
            assert nightly_job.get_added_race_ids() > expected_race_ids
            print(
                f"{nightly_job.root_directory.name}: two jobs added {len(expected_race_ids)} "
                f"and {len(nightly_job.get_added_race_ids() - expected_race_ids)} races"
            )


if __name__ == "__main__":
    main()
