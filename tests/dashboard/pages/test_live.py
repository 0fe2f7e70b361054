"""The live page and its JSON, with an engine in this process."""

import shutil
import time

import pytest
from playwright.sync_api import expect

from benchmarks.harness.gmax_feed import schedule_messages, send_schedule, simulate_race
from benchmarks.harness.live_engine import READ_RUNNING_ORDER, open_engine, use_season_models
from horace.cli.main import main
from horace.core.live.store import LiveStore
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.dashboard.app import create_app
from horace.precompute.live.replay_source import ReplaySource
from horace.precompute.live.udp_source import UdpSource


@pytest.fixture
def cache(season_cache, tmp_path):
    return shutil.copytree(season_cache, tmp_path / "cache")


def test_a_race_sent_over_udp_with_faults_is_watched_to_its_result(cache, open_page, monkeypatch):
    use_season_models(monkeypatch)
    points, times = simulate_race("30202605011330")
    schedule = schedule_messages(points, fault_rate=0.05)
    page = open_page(cache, "/live")
    expect(page.get_by_text("No race is in progress.")).to_be_visible()
    clock, status = page.locator("#replay-clock"), page.locator(".live-status")
    with UdpSource(0) as source, open_engine(cache, cache, source) as engine:

        def send_interval(start_seconds, stop_seconds):
            send_schedule(
                [(0, item[1]) for item in schedule if start_seconds <= item[0] < stop_seconds], source.port
            )
            time.sleep(0.3)
            engine.process_messages(source.read_messages())

        send_interval(0, 2)
        expect(page.locator(".live-runners li")).to_have_count(6)
        send_interval(2, 15.1)
        expect(clock).to_have_text("12.00")
        expect(page.get_by_text("This course is not known")).to_be_visible()
        page.get_by_label("Race time").fill("5")
        page.get_by_role("button", name="Pause").click()
        paused_clock = clock.text_content()
        expect(status).to_contain_text("The feed has stopped")
        send_interval(15.1, 23.1)
        expect(page.get_by_label("Race time")).to_have_attribute("max", "20")
        assert clock.text_content() == paused_clock
        page.get_by_role("button", name="Return to live").click()
        expect(clock).to_have_text("20.00")
        send_interval(23.1, 99)
    expect(page.locator(".replay-order h2")).to_have_text("Result")
    expect(status).to_contain_text("not the official result")
    assert page.evaluate(READ_RUNNING_ORDER) == sorted(times, key=times.get)


def test_a_replay_has_its_card_and_par_and_is_listed_by_the_api(cache):
    client, repository = (
        create_app(Cache(cache)).server.test_client(),
        SnapshotRepository(Cache(cache).load_latest()),
    )
    assert client.get("/api/live").json == []
    assert client.get("/api/live/unknown?from=99999999999999999999999").json is None
    races = repository.load_races("Simulated").query("tier == 'tracking'")
    race = races.loc[races.groupby(["track", "course", "distance_m"])["race_id"].transform("size").idxmax()]
    source = ReplaySource(repository, race["race_id"])
    with open_engine(cache, cache, source) as engine:
        engine.process_messages(source.take_messages(40))
    time.sleep(0.1)  # the responses above are cached for this long

    (listed,) = client.get("/api/live").json
    rides = repository.load_rides_where("Simulated", "race_id", race["race_id"])
    assert (listed["race_id"], listed["status"]) == (race["race_id"], "running")
    assert 35 < listed["seconds"] <= 40
    assert [runner["odds"] for runner in listed["runners"]] == pytest.approx(rides["odds"].tolist())
    assert all(
        0 <= runner["efp"] <= 1 and 0 < runner["metres_to_go"] < race["distance_m"]
        for runner in listed["runners"]
    )
    assert sum(runner["win_probability"] for runner in listed["runners"]) == pytest.approx(1, abs=0.001)
    update = LiveStore(cache).read_update(race["race_id"], "", 0)
    assert update.frames[-1, update.state["series"].index("par_ratio")] == pytest.approx(1, abs=0.15)
    assert "par" in client.get(f"/api/live/{race['race_id']}").json["layout"]["charts"]


def test_the_command_plays_a_stored_race_to_its_end(cache, season):
    race_id = season.cases["three_runners"]
    with pytest.raises(SystemExit, match="0"):
        main(["live", "--replay", race_id, "--rate", "100", "--cache", str(cache)])
    (state,) = LiveStore(cache).list_states()
    truth = season.truth[season.truth["race_id"] == race_id]
    assert state["status"] == "finished"
    assert {runner["program_number"]: runner["finish"] for runner in state["runners"]} == dict(
        truth[["program_number", "finish"]].to_numpy()
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [([], "Give one of"), (["--replay", "X-2020-01-01-1"], "no tracked race X-2020")],
)
def test_the_command_names_a_wrong_argument(tmp_path, capsys, arguments, expected):
    with pytest.raises(SystemExit, match="2"):
        main(["live", "--cache", str(tmp_path), *arguments])
    assert expected in capsys.readouterr().err
