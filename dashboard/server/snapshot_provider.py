"""Polls the cache for new snapshots, and gives each request a repository of one snapshot."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from dash import Dash
from flask import current_app, g, has_request_context, request

from horace.core.errors import CacheError
from horace.core.queries.lru_cache import LruCache
from horace.core.queries.repository import QUERY_CACHE_BYTES, SnapshotRepository
from horace.core.snapshot import Cache, Snapshot
from horace.core.snapshot.poller import SnapshotPoller

DISK_POLL_SECONDS = 2.0
OBJECT_STORE_POLL_SECONDS = 10.0  # each poll is a billed request
WARM_UP_DELAY_SECONDS = 2.0  # requests that are queued at startup run before the warm-up
FIRST_SNAPSHOT_TIMEOUT_SECONDS = 20.0  # below the 30 s request timeout of Heroku's router

_EXTENSION_NAME = "horace"


class SnapshotProvider:
    """The snapshots and the query cache that all the requests of one app share."""

    def __init__(self, cache: Cache) -> None:
        self.poller = SnapshotPoller(cache)
        self.query_cache = LruCache(QUERY_CACHE_BYTES)
        self.is_polling = False
        self._load_snapshot = lru_cache(maxsize=4)(cache.load_snapshot)
        self._poll_lock = threading.Lock()
        self._first_poll_done = threading.Event()

    def poll_once(self) -> None:
        with self._poll_lock:
            self.poller.poll_once()
            self._load_snapshot.cache_clear()
            self._first_poll_done.set()

    def get_latest_snapshot(self, timeout_seconds: float) -> Snapshot | None:
        """Return the latest readable snapshot, after waiting up to `timeout_seconds` for the first poll."""
        if not self.is_polling and not self._first_poll_done.is_set():
            self.poll_once()
        self._first_poll_done.wait(timeout_seconds)
        return self.poller.current

    def get_snapshot(self, number: int) -> Snapshot:
        """Return snapshot `number`, or the latest for 0. Raise `CacheError` if it cannot be served."""
        latest = self.get_latest_snapshot(FIRST_SNAPSHOT_TIMEOUT_SECONDS)
        if latest is None:
            raise CacheError(self.poller.last_error or "HORACE is still fetching its data.")
        try:
            if 0 < number < latest.last_retraction:
                raise CacheError(f"Snapshot {number} may contain races that were removed.")
            return latest if number in (0, latest.number) else self._load_snapshot(number)
        except CacheError as error:
            raise CacheError("The data has changed since this page was opened.") from error


def install_provider(app: Dash, cache: Cache) -> None:
    app.server.extensions[_EXTENSION_NAME] = SnapshotProvider(cache)


def get_provider(app: Dash | None = None) -> SnapshotProvider:
    """Return the provider of `app`, which defaults to the app of the current request."""
    return (app.server if app else current_app).extensions[_EXTENSION_NAME]


def start_polling(app: Dash, warm_up: Callable[[], None]) -> None:
    """Poll from a daemon thread, so that no request waits for the store or for a first render.

    `warm_up` runs in a request context for each new snapshot. If it raises, the previous one stays in use.
    """
    provider = get_provider(app)
    provider.is_polling = True
    poller = provider.poller
    interval_seconds = OBJECT_STORE_POLL_SECONDS if "://" in (poller.cache.store or "") else DISK_POLL_SECONDS

    def warm_up_snapshot(snapshot: Snapshot) -> None:
        with app.server.test_request_context():
            _set_request_snapshot(snapshot)
            try:
                warm_up()
            except Exception as error:
                raise CacheError(f"Snapshot {snapshot.number} can't be shown: {error!r}.") from error

    def poll_forever() -> None:
        is_warm = False
        while True:
            try:
                provider.poll_once()
                with suppress(CacheError):  # a page that needs the blob reports the error
                    poller.prefetch_recent_days()
                if not is_warm and (first_snapshot := poller.current) and first_snapshot.number:
                    is_warm = True
                    time.sleep(WARM_UP_DELAY_SECONDS)
                    warm_up_snapshot(first_snapshot)
            except Exception:
                logging.getLogger(__name__).exception("Polling for a new snapshot failed")
            time.sleep(interval_seconds)

    poller.before_switch = warm_up_snapshot
    threading.Thread(target=poll_forever, name="snapshots", daemon=True).start()


def get_request_repository() -> SnapshotRepository:
    """Return the repository of the snapshot that `pin_snapshot` or `?snapshot=` names, or of the latest."""
    if "repository" not in g:
        pin_snapshot(request.args.get("snapshot", 0, type=int) if has_request_context() else 0)
    return g.repository


def pin_snapshot(number: int) -> None:
    """Serve the rest of this request from snapshot `number`, or from the latest for 0."""
    _set_request_snapshot(get_provider().get_snapshot(number))


def _set_request_snapshot(snapshot: Snapshot) -> None:
    g.repository = SnapshotRepository(snapshot, get_provider().query_cache)


def get_stale_data_notice() -> str | None:
    """Return the notice to display if the last poll failed."""
    if get_provider().poller.last_error:
        return "Newer data can't be read just now, so this is the last good copy. The server's log says why."
    return None
