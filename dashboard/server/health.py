"""The health check."""

from typing import Any

from horace.dashboard.server.snapshot_provider import get_provider

HEALTH_PATH = "/healthz"


def get_health() -> tuple[dict[str, Any], int]:
    """Return the JSON body and HTTP status. The route is public, so it omits the store and its error."""
    provider = get_provider()
    snapshot = provider.get_latest_snapshot(timeout_seconds=1)
    has_error = provider.poller.last_error is not None
    if snapshot is None:
        return {"status": "unavailable" if has_error else "starting", "snapshot": None, "updated": None}, 503
    status = "stale" if has_error else "ok" if snapshot.number else "empty"
    updated = snapshot.updated and snapshot.updated.isoformat(timespec="seconds")
    return {"status": status, "snapshot": snapshot.number, "updated": updated}, 200
