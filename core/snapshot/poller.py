"""Polling a cache from a long-running reader, which serves the newest readable snapshot."""

import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from horace.core.errors import CacheError
from horace.core.snapshot import datasets
from horace.core.snapshot.cache import Cache, map_in_threads
from horace.core.snapshot.manifest import Manifest
from horace.core.snapshot.snapshot import Snapshot

PREFETCH_DAY_COUNT = 400  # over a season of race days, and under 1 GB of disk
MAX_PARALLEL_DOWNLOADS = 2  # an aggregate may be 20 MB, and a web dyno has little spare memory
MAX_FALLBACK_SNAPSHOTS = 5  # how many of the newest snapshots are tried

_LOG = logging.getLogger(__name__)


class SnapshotPoller:
    """`before_switch` receives each snapshot before it replaces another. `poll_once` is not thread-safe."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.current: Snapshot | None = None
        self.last_error: str | None = None  # why `current` may not be the newest
        self.before_switch: Callable[[Snapshot], None] = lambda snapshot: None
        self._downloaded_digests: set[str] = set()
        self._recent_digests: set[str] = set()  # of `current`
        self._last_served_key = f"followed/{cache.store}"

    def poll_once(self) -> None:
        try:
            self._switch_to_newest()
            error_message = None
        except CacheError as error:
            error_message = str(error)
            self.current = self.current or self._load_last_served()
        if error_message != self.last_error:
            _LOG.warning(error_message or "The newest snapshot can be read again.")
        self.last_error = error_message

    def prefetch_recent_days(self) -> None:
        """Download the recent race days, so that they open quickly and survive an outage of the store."""
        if self.current and self.cache.store and not self.last_error:
            self._download_blobs(self._recent_digests)

    def _switch_to_newest(self) -> None:
        """Switch to the newest readable snapshot. If a newer one is unreadable, raise its error."""
        numbers = self.cache.list_snapshot_numbers()
        current_number = self.current.number if self.current else None
        if not numbers and (current_number or self._load_last_served()):
            raise CacheError(f"{self.cache.primary_backend.uri} has lost its snapshots. Is it still mounted?")
        *fallback_numbers, newest = numbers[-MAX_FALLBACK_SNAPSHOTS:] or [0]
        if newest == current_number and not self.last_error:
            return
        try:
            self._switch_to(newest)
        except CacheError:
            for number in reversed([number for number in fallback_numbers if number > (current_number or 0)]):
                with suppress(CacheError):
                    self._switch_to(number)
                    break
            raise

    def _switch_to(self, number: int) -> None:
        snapshot = self.cache.load_snapshot(number)
        undated_digests, recent_digests = _select_served_digests(snapshot)
        self._download_blobs(undated_digests)
        if self.current and self.current.number:  # with nothing to show yet, a quick start matters more
            self._download_blobs(recent_digests - set(self.current.blobs.values()))
            self.before_switch(snapshot)
        self.current, self._recent_digests = snapshot, recent_digests
        self._downloaded_digests &= set(snapshot.blobs.values())
        _LOG.info("Serving snapshot %d.", number)
        if self.cache.store and snapshot.created and snapshot.updated:
            with suppress(CacheError):
                manifest = Manifest(
                    snapshot.blobs, snapshot.created, snapshot.updated, snapshot.last_retraction
                ).to_bytes()
                self.cache.disk_backend.write_bytes(self._last_served_key, b"%d %s" % (number, manifest))

    def _download_blobs(self, digests: set[str]) -> None:
        def download_blob(digest: str) -> None:
            self.cache.open_blob(digest).close()
            self._downloaded_digests.add(digest)

        map_in_threads(download_blob, digests - self._downloaded_digests, MAX_PARALLEL_DOWNLOADS)

    def _load_last_served(self) -> Snapshot | None:
        """The snapshot last served from this cache directory, for a restart while the store is down."""
        with suppress(CacheError):
            if data := self.cache.disk_backend.read_bytes(self._last_served_key):
                number, _, manifest_bytes = data.partition(b" ")
                return self.cache.build_snapshot(
                    int(number), Manifest.from_bytes(manifest_bytes, int(number), self._last_served_key)
                )
        return None


def _select_served_digests(snapshot: Snapshot) -> tuple[set[str], set[str]]:
    """The digests that pages read: those not partitioned by date, and those of the most recent dates."""
    undated_digests: set[str] = set()
    digests_by_date: defaultdict[str, set[str]] = defaultdict(set)
    for name in snapshot.list_names():
        dataset, digest = datasets.find_dataset(name), snapshot.get_digest(name)
        if digest and (dataset is None or dataset.is_served):
            is_daily = dataset is not None and dataset.partition_fields[-1:] == ("date",)
            (digests_by_date[name[-1]] if is_daily else undated_digests).add(digest)
    recent_dates = sorted(digests_by_date)[-PREFETCH_DAY_COUNT:]
    return undated_digests, {digest for date in recent_dates for digest in digests_by_date[date]}
