from horace.core.snapshot import poller as poller_module
from horace.core.snapshot.poller import SnapshotPoller
from tests.core.snapshot.json_snapshots import commit_json, corrupt_blob, read_all_json

DAILY_NAME = "frames/New York/2019-06-08"


def start_poller(cache):
    poller = SnapshotPoller(cache)
    poller.poll_once()
    return poller


def test_before_switch_is_called_once_before_a_snapshot_becomes_current(create_machine_cache):
    commit_json(create_machine_cache("job"), a=0)
    poller, switches = start_poller(create_machine_cache("web")), []
    poller.before_switch = lambda snapshot: switches.append((snapshot.number, poller.current.number))
    commit_json(create_machine_cache("job"), a=1)
    poller.poll_once()
    poller.poll_once()
    assert (switches, read_all_json(poller.current), poller.last_error) == ([(2, 1)], {"a": 1}, None)


def test_a_snapshot_with_a_corrupt_new_day_is_not_served_until_repaired(create_machine_cache):
    job = create_machine_cache("job")
    commit_json(job, a=1)
    poller = start_poller(create_machine_cache("web"))
    newer = commit_json(job, **{DAILY_NAME: 2})
    corrupt_blob(job.primary_backend, newer, DAILY_NAME)
    poller.poll_once()
    assert poller.current.number == 1
    assert "damaged" in poller.last_error
    job.primary_backend.write_bytes(f"blobs/{job.write_blob(b'2')}", b"2")
    poller.poll_once()
    assert (poller.current.number, poller.last_error) == (2, None)


def test_an_empty_cache_starts_on_the_newest_readable_snapshot(create_machine_cache):
    job = create_machine_cache("job")
    commit_json(job, a=1)
    commit_json(job, a=2)
    corrupt_blob(job.primary_backend, commit_json(job, a=3), "a")
    job.primary_backend.write_bytes("snapshots/4", b'{"format": 99}')
    poller = start_poller(create_machine_cache("web"))
    assert read_all_json(poller.current) == {"a": 2}
    assert "Upgrade HORACE" in poller.last_error


def test_recent_days_survive_a_store_outage_and_a_restart(create_machine_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(poller_module, "PREFETCH_DAY_COUNT", 1)
    commit_json(
        create_machine_cache("job"),
        a=1,
        **{DAILY_NAME: 2, "frames/New York/2018-01-01": 3, "input/races/2019": 4},
    )
    poller = start_poller(create_machine_cache("web"))
    poller.prefetch_recent_days()
    assert len(poller.cache.disk_backend.list_keys("blobs")) == 2
    (tmp_path / "store").rename(tmp_path / "unmounted")
    poller.poll_once()
    for offline_poller in (poller, start_poller(create_machine_cache("web"))):
        assert offline_poller.current.read_json(tuple(DAILY_NAME.split("/"))) == 2
        assert offline_poller.last_error
