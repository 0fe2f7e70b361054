"""The content of the race, card and ride pages and of their queries, without a browser."""

import json
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from horace.core.queries import races
from horace.core.queries.repository import SnapshotRepository
from horace.core.replay import trip_chart
from horace.core.snapshot import Cache
from horace.dashboard.panels.replay import descriptions, payload, shap_waterfall

BEL, SAR = "BEL-2019-06-08-3", "SAR-2019-07-13-6"
NEW_YORK, SIMULATED = "New York flat", "Simulated"


def open_repository(cache_directory):
    return SnapshotRepository(Cache(cache_directory).load_latest())


@given(arrays(float, (6, 3), elements=st.floats(-5000, 5000) | st.just(np.nan)))
def test_delta_encoding_round_trips_within_the_quantization_error(values):
    steps = np.array(json.loads(json.dumps(payload.delta_encode(values, 2)))["deltas"], float).T
    assert (np.nancumsum(steps, axis=0) + steps * 0) / 100 == pytest.approx(values, abs=0.0051, nan_ok=True)


def test_real_belmont_fractions_match_the_official_times(new_york_cache):
    repository = open_repository(new_york_cache)
    fractions = trip_chart.compute_fractions(races.load_trip_chart(repository, NEW_YORK, BEL, "imperial"))
    assert fractions.tolist() == pytest.approx([23.70, 47.55, 71.46, 101.55], abs=0.5)
    assert races.load_race_detail(repository, NEW_YORK, BEL).winning_time == pytest.approx(101.55, abs=0.5)


def test_real_feed_noise_yields_no_checked_event(new_york_cache):
    repository = open_repository(new_york_cache)
    assert "checked" not in set(races.load_race_detail(repository, NEW_YORK, SAR).events["kind"])


def test_single_tracked_runner_has_no_position_gap_or_efp(new_york_cache):
    repository = open_repository(new_york_cache)
    frames = races.load_race_detail(repository, NEW_YORK, "AQU-2019-01-01-1").frames
    assert frames.observed_mask.any(axis=0).sum() == 1
    assert np.isnan([frames[name] for name in ("position", "gap_m", "efp")]).all()


def test_results_only_pages_name_the_missing_data(render_page_json, new_york_cache):
    assert "Only the result of this race is loaded" in render_page_json(
        new_york_cache, "/race/AQU-2019-01-01-2"
    )
    assert "Only results are loaded for this day" in render_page_json(new_york_cache, "/card/AQU/2019-01-04")
    assert "Its running was not recorded" in render_page_json(new_york_cache, "/ride/AQU-2019-01-01-2/1")


def test_a_future_card_links_to_its_forecast(render_page_json, season, season_cache):
    race_id = season.cases["future"]
    for url in (f"/race/{race_id}", f"/card/{race_id[:4]}/{race_id[5:15]}"):
        assert f"/forecast?circuit=Simulated&race={race_id}" in render_page_json(season_cache, url)
    assert "has no result yet" in render_page_json(season_cache, f"/ride/{race_id}/1")


@pytest.mark.parametrize("url", ["/race/NO-2020-01-01-1", "/card/SIMA/never", "/ride/SIMA-2025-04-04-1/99"])
def test_an_unknown_url_is_not_found(render_page_json, season_cache, url):
    assert "Not found" in render_page_json(season_cache, url)


def test_sectionals_get_a_right_handed_schematic_and_name_the_missing_data(
    render_page_json, sectionals_cache
):
    repository = open_repository(sectionals_cache)
    assert (
        races.load_race_detail(repository, *repository.list_circuits(), "TST-2020-01-01-1").geometry.hand
        == -1
    )
    assert "ground lost need tracking" in render_page_json(
        sectionals_cache, "/race/TST-2020-01-01-1?table=figures"
    )
    assert "– L" not in render_page_json(sectionals_cache, "/race/TST-2020-01-01-1"), "an unknown margin"
    assert "Interpolated between calls" in render_page_json(sectionals_cache, "/ride/TST-2020-01-01-1/1")
    assert "a par from five earlier races" in render_page_json(sectionals_cache, "/card/TST/2020-01-01")


def test_fourteen_runners_fit_in_300_kb(render_page_json, season, season_cache):
    page = render_page_json(season_cache, f"/race/{season.cases['fourteen_runners']}")
    assert "replay-stage" in page
    assert len(zlib.compress(page.encode())) < 300_000


def test_special_cases_render_race_and_ride_pages(render_page_json, season, season_cache):
    for case in ("dead_heat", "lost_signal", "pulled_up", "coupled_entry"):
        race_id = season.cases[case]
        assert "Result and rides" in render_page_json(season_cache, f"/race/{race_id}")
        rides = races.load_race_detail(open_repository(season_cache), SIMULATED, race_id).ride_rows
        unusual_ride = max(
            rides,
            key=lambda ride: (
                len(descriptions.format_placing(ride).strip("stndrh")),
                len(ride["program_number"]),
                len(ride["faults"]),
            ),
        )
        assert f"{unusual_ride['horse']} " in render_page_json(
            season_cache, f"/ride/{race_id}/{unusual_ride['program_number']}"
        )


def test_a_waterfall_sums_to_the_prediction(season, season_cache):
    repository = open_repository(season_cache)
    waterfalls = races.load_waterfalls(repository, SIMULATED, season.cases["three_runners"], "1")
    frames = [shap_waterfall.serialize_waterfall(waterfall, "imperial", 3) for waterfall in waterfalls]
    assert len(frames) > 30
    for frame in frames:
        assert frame["base"] + sum(bar[2] for bar in frame["bars"]) == pytest.approx(
            100 * (1 - frame["efp"]), abs=0.2
        )


def test_trip_events_match_the_stored_frames(season, season_cache):
    repository = open_repository(season_cache)
    race_details = [
        races.load_race_detail(repository, SIMULATED, race_id)
        for case, race_id in season.cases.items()
        if case != "future"
    ]
    events = [(race, event) for race in race_details for event in race.events.itertuples()]
    assert {"lead", "move", "fade", "wide", "swing"} <= {event.kind for _, event in events}
    for race, event in events:
        runner_index = race.program_numbers.index(event.program_number)
        first, last = np.searchsorted(race.frames.seconds, [event.seconds, event.end_seconds])
        position = race.frames["position"][:, runner_index]
        assert event.kind == "wide" or not race.frames["repaired"][first : last + 1, runner_index].any()
        if event.kind == "lead":
            assert position[first] == 1
        if event.kind in ("move", "fade"):
            assert position[first] - position[last] == event.size * (1 if event.kind == "move" else -1)
        if event.kind == "swing":
            assert np.diff(race.frames["efp"][[first, last], runner_index]) == pytest.approx(
                event.size, abs=0.001
            )


def test_adjacent_card_dates_are_those_of_the_same_track(season_cache):
    repository = open_repository(season_cache)
    dates = sorted(set(repository.load_races(SIMULATED).query("track == 'SIMA'")["date"]))
    actual = [races.find_adjacent_card_dates(repository, SIMULATED, "SIMA", date) for date in dates]
    assert len(dates) > 1
    assert actual == list(zip([None, *dates[:-1]], [*dates[1:], None], strict=True))
