import pytest

from horace.core.errors import CacheError
from horace.core.snapshot import Cache
from horace.core.snapshot.maintenance import prune_snapshots
from horace.dashboard.app import create_app
from horace.dashboard.server import snapshot_provider
from tests.core.snapshot.json_snapshots import commit_json, read_all_json


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache", str(tmp_path / "store"))


def get_health(app):
    response = app.server.test_client().get("/healthz")
    return response.status_code, response.json["status"], response.json["snapshot"]


def test_health_reports_the_state_of_the_store(cache):
    app = create_app(cache)
    assert get_health(app) == (200, "empty", 0)
    commit_json(cache, a=1)
    snapshot_provider.get_provider(app).poll_once()
    assert get_health(app) == (200, "ok", 1)
    cache.primary_backend.write_bytes("snapshots/2", b"corrupt")
    snapshot_provider.get_provider(app).poll_once()
    assert get_health(app) == (200, "stale", 1)
    with app.server.app_context():
        assert "last good copy" in snapshot_provider.get_stale_data_notice()


def test_with_no_readable_snapshot_the_page_shows_the_error(cache, open_page):
    Cache(cache.directory).primary_backend.write_bytes("snapshots/1", b'{"format": 99}')
    assert get_health(create_app(Cache(cache.directory))) == (503, "unavailable", None)
    assert "Upgrade HORACE" in open_page(cache.directory).locator("main").inner_text()


def test_a_request_reads_a_single_snapshot(cache):
    commit_json(cache, a=1)
    app = create_app(cache)
    with app.server.test_request_context():
        snapshot_provider.get_request_repository()
        commit_json(cache, a=2)
        snapshot_provider.get_provider(app).poll_once()
        assert read_all_json(snapshot_provider.get_request_repository().snapshot) == {"a": 1}
    for query, value in [("", 2), ("?snapshot=1", 1), ("?snapshot=x", 2)]:
        with app.server.test_request_context(f"/{query}"):
            assert read_all_json(snapshot_provider.get_request_repository().snapshot) == {"a": value}


def test_a_snapshot_newer_than_the_last_poll_can_be_pinned(cache):
    commit_json(cache, a=1)
    app = create_app(cache)
    snapshot_provider.get_provider(app).poll_once()
    commit_json(cache, a=2)
    with app.server.app_context():
        snapshot_provider.pin_snapshot(2)
        assert read_all_json(snapshot_provider.get_request_repository().snapshot) == {"a": 2}


def test_pinning_a_pruned_snapshot_raises(cache):
    commit_json(cache, a=1)
    commit_json(cache, a=2)
    prune_snapshots(cache, keep_count=1, grace_hours=0)
    with create_app(cache).server.app_context(), pytest.raises(CacheError, match="has changed"):
        snapshot_provider.pin_snapshot(1)


def test_no_url_reaches_a_snapshot_from_before_races_were_removed(cache):
    commit_json(cache, a=1)
    cache.commit_snapshot(cache.create_builder(), retracts=True)
    commit_json(cache, a=3)
    app = create_app(cache)
    with app.server.test_request_context("/?snapshot=2"):
        assert snapshot_provider.get_request_repository().snapshot.number == 2
    with app.server.test_request_context("/?snapshot=1"), pytest.raises(CacheError, match="has changed"):
        snapshot_provider.get_request_repository()
