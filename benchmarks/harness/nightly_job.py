"""Fault injection for the nightly job. Each fault verifies that the latest snapshot stays intact."""

import re
import shlex
import shutil
from math import inf

from benchmarks.harness.processes import start_process, wait_for_exit, wait_for_success, wait_until
from horace.core.snapshot import Cache, SnapshotBuilder, datasets, maintenance
from horace.core.snapshot.cache import read_intact_blob
from horace.precompute import ingest, job

_DATE_PATTERN = re.compile(rb"\d{4}-\d\d-\d\d")


def move_last_days_to_inboxes(cache, files, inboxes):
    """Remove the last tracked days from `cache`, and write each day's rows of `files` to one of `inboxes`."""
    snapshot = cache.load_latest()
    days = [date for _, date in datasets.FRAMES.list_partitions(snapshot)][-len(inboxes) :]
    for inbox, day in zip(inboxes, days, strict=True):
        inbox.mkdir(parents=True)
        for file in files:
            with file.open("rb") as lines:
                rows = [line for line in lines if day.encode() in line or not _DATE_PATTERN.search(line)]
            (inbox / file.name).write_bytes(b"".join(rows))
    races = [race_id for race_id in ingest.load_race_ids(snapshot) if any(day in race_id for day in days)]

    def remove_days(builder):
        ingest.forget_races(builder, races)
        datasets.RECORD_RECEIPTS.remove_partitions(builder)  # so that the inboxes' records are new

    return job.update_snapshot(cache, remove_days).snapshot


class NightlyJobHarness:
    """Runs `horace precompute inbox` on the cache in `root_directory`, or on `store` if it is given."""

    def __init__(self, root_directory, store, inbox):
        self.root_directory, self.store = root_directory, store
        self.command = f"horace precompute {shlex.quote(str(inbox))}"
        self.initial_snapshot = self.open_cache().load_latest()

    def open_cache(self):
        return Cache(self.root_directory / "cache", self.store)

    def start(self):
        return start_process(self.command, self.root_directory, self.store)

    def reset(self):
        """Restore the initial snapshot and delete all leases. With a store, delete the local files too."""
        cache = self.open_cache()
        cache.primary_backend.delete_keys(
            [
                f"{kind}/{name}"
                for kind in ("claims", "tidies")
                for name in cache.primary_backend.list_keys(kind)
            ]
        )
        cache.commit_snapshot(
            SnapshotBuilder(cache, cache.load_latest().number, self.initial_snapshot.blobs, None)
        )
        maintenance.prune_snapshots(cache, keep_count=1, grace_hours=0)
        if self.store:
            shutil.rmtree(self.root_directory)

    def get_added_race_ids(self):
        """Assert that the latest snapshot is intact, and return the race ids added since the initial one."""
        cache = self.open_cache()
        snapshot = cache.load_latest()
        digests = set(snapshot.blobs.values())
        assert digests <= set(cache.primary_backend.list_keys("blobs"))
        assert all(
            read_intact_blob(cache.primary_backend, digest)
            for digest in digests - set(self.initial_snapshot.blobs.values())
        )
        initial = SnapshotBuilder(cache, 0, self.initial_snapshot.blobs, None)
        initial_ids, current_ids = (
            set(datasets.RACES.read_table(version, columns=["race_id"])["race_id"])
            for version in (initial, snapshot)
        )
        assert initial_ids <= current_ids
        assert current_ids > initial_ids or snapshot.blobs == initial.blobs
        return current_ids - initial_ids

    def run_to_completion(self):
        wait_for_success(self.start())
        return self.get_added_race_ids()

    def kill_when(self, condition):
        """Start the job, kill it once `condition()` is true, and return whether it was still running."""
        process = self.start()
        wait_until(lambda: condition() or process.poll() is not None, interval_seconds=0.01)
        process.kill()
        status, _ = wait_for_exit(process)
        self.get_added_race_ids()
        return status < 0

    def run_with_full_disk(self, directory, free_kb):
        """Run the job with `directory` on a private tmpfs that has `free_kb` free, and return its error."""
        script = """
            cp -a "$1" "$1.full" && mount -t tmpfs tmpfs "$1" && cp -a "$1.full/." "$1" && rm -r "$1.full" &&
            mount -o remount,size=$(($(du -sk "$1" | cut -f1) + $2))k "$1" || exit 99
            eval "$3"; status=$?; cp -a "$1" "$1.full"; exit $status
        """
        directory.mkdir(parents=True, exist_ok=True)
        command = shlex.join(
            ["unshare", "-rm", "sh", "-c", script, "sh", str(directory), str(free_kb), self.command]
        )
        status, log = wait_for_exit(start_process(command, self.root_directory, self.store))
        assert status != 99, log
        shutil.rmtree(directory)
        directory.with_name(f"{directory.name}.full").rename(directory)
        return self._extract_error(status, log)

    def run_with_disconnect(self, proxy, after_bytes):
        proxy.disconnect_at_bytes = proxy.bytes_sent + after_bytes
        try:
            status, log = wait_for_exit(self.start())
        finally:
            proxy.disconnect_at_bytes = inf
        return self._extract_error(status, log)

    def _extract_error(self, status, log):
        """Return the job's error message or "". Assert that a job that exited 0 added races."""
        added_race_ids = self.get_added_race_ids()
        assert (status == 0 and added_race_ids) or (status == 2 and "Error: " in log), log
        return log.partition("Error: ")[2]
