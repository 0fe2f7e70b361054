import pytest

from horace.cli import demo, demo_season
from horace.core.snapshot import Cache
from horace.precompute import job


@pytest.fixture
def server_calls(monkeypatch, tmp_path):
    """The arguments and options of each call of `run_server`."""
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "run_server", lambda *arguments, **options: calls.append((arguments, options)))
    return calls


def test_it_builds_its_own_cache_once_whatever_the_users_settings(
    horace, server_calls, monkeypatch, tmp_path
):
    monkeypatch.setenv("HORACE_CACHE", str(tmp_path / "mine"))
    monkeypatch.setenv("HORACE_STORE", str(tmp_path / "store"))
    monkeypatch.setattr(demo_season, "DEMO_RACE_COUNT", 14)
    monkeypatch.setattr(demo_season, "PREVIEW_DAY_COUNT", 1)

    def count_tracked_races():
        races = Cache(tmp_path / "horace-demo-cache").load_latest().read_tables("races")
        assert races["simulated"].all()
        return (races["tier"] == "tracking").sum()

    assert horace("demo", "--port", 8123).code == 0
    assert count_tracked_races() == 7
    commands = []
    with monkeypatch.context() as patch:
        patch.setattr(demo.subprocess, "Popen", commands.append)
        server_calls[0][1]["on_listening"]("http://127.0.0.1:8123")
    ((*_, module_name, marker),) = commands
    assert module_name == demo_season.__name__
    demo_season.complete_season(marker)
    assert count_tracked_races() == 14
    assert [path.name for path in tmp_path.iterdir()] == ["horace-demo-cache"]

    monkeypatch.setattr(job, "run_precompute", lambda *_, **__: pytest.fail("The season was built again"))
    assert horace("demo", "--port", 8123).code == 0
    assert [(str(directory), port, options.get("store")) for (directory, port), options in server_calls] == [
        ("horace-demo-cache", 8123, None)
    ] * 2


def test_it_refuses_a_cache_of_real_races(horace, server_calls, tmp_path):
    cache = Cache(tmp_path / "mine")
    builder = cache.create_builder()
    builder.write_bytes(("races", "Hong Kong", "2003"), b"")
    cache.commit_snapshot(builder)
    result = horace("demo", "--cache", tmp_path / "mine")
    assert result.code == 2 and "holds data of your own" in result.err
    assert not server_calls and cache.load_latest().number == 1
