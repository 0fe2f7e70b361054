import numpy as np
import pandas as pd
import pytest
import utm

from horace.precompute.simulator import simulate_season
from horace.precompute.simulator.course_geometry import TRACKS


@pytest.fixture(scope="module")
def simulated():
    return simulate_season(70, seed=3)


def select_race_rows(table, race_id):
    race_ids = table["track_id"] + "-" + table["race_date"] + "-" + table["race_number"].astype(str)
    return table[race_ids == race_id]


def test_files_are_deterministic_and_exclude_the_ground_truth(tmp_path):
    for name in "ab":
        simulate_season(1, seed=5).write_csv_files(tmp_path / name)
    files = sorted((tmp_path / "a").iterdir())
    assert len(files) == 5
    for file in files:
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
        assert not {"skill", "ability", "form", "wire_frame"} & set(pd.read_csv(file, nrows=0))


@pytest.mark.parametrize("seed", range(3))
def test_the_smallest_season_holds_every_special_case(seed):
    season = simulate_season(1, seed)
    truth = {case: season.truth[season.truth["race_id"] == race] for case, race in season.cases.items()}
    assert (len(truth["three_runners"]), len(truth["fourteen_runners"])) == (3, 14)
    assert sorted(truth["dead_heat"]["finish"])[:3] == [1, 1, 3]
    assert (truth["lost_signal"]["fault"] == "lost").sum() == 1
    non_finishers = truth["pulled_up"][truth["pulled_up"]["wire_frame"].isna()]
    assert non_finishers["finish"].tolist() == [len(truth["pulled_up"])]
    assert truth["two_laps"]["metres_run"].min() > 2 * TRACKS[0].turf.with_rail_out(5.5).lap_m
    odds = select_race_rows(season.starts, season.cases["coupled_entry"]).set_index("program_number")["odds"]
    assert odds["1"] == odds["1A"]
    future = select_race_rows(season.starts, season.cases["future"])
    assert len(future) >= 5
    assert future["position_at_finish"].isna().all()
    assert select_race_rows(season.positions, season.cases["future"]).empty


@pytest.mark.parametrize("course", [course for track in TRACKS for course in (track.dirt, track.turf)])
def test_every_distance_is_exact_on_the_running_line_and_ends_at_the_wire(course):
    for total in np.array([*course.furlongs, 16.5]) * 201.168 + 20:
        line = course.to_xy(np.linspace(total, 0, 4001), np.ones(4001), total)
        assert np.abs(np.diff(line)) == pytest.approx(total / 4000, rel=1e-4)
        assert line[-1] == pytest.approx(course.run_in_m - course.straight_m / 2 - 1j * (course.radius_m + 1))


def test_one_track_is_right_handed_and_horses_gallop_at_racing_speeds(simulated):
    hands = {}
    for track, points in simulated.positions.groupby("track_id"):
        east, north, *_ = utm.from_latlon(points["latitude"].to_numpy(), points["longitude"].to_numpy())
        step = np.diff(east + 1j * north)
        assert 16 < np.median(np.abs(step)) / 0.287 < 17.5
        assert np.percentile(np.abs(step), 99) / 0.287 < 19.5
        hands[track] = np.sign(np.median(np.angle(step[20:] * step[:-20].conj())))
    assert hands == {"SIMA": 1, "SIMB": 1, "SIMC": -1}


def test_horses_run_again_but_not_on_the_same_day(simulated):
    assert simulated.horse_ids["horse_id"].value_counts().median() >= 4
    assert not simulated.horse_ids.duplicated(["race_date", "horse_id"]).any()


def test_odds_have_an_overround_and_correlate_with_the_finish(simulated):
    truth = simulated.truth.assign(probability=1 / (1 + simulated.starts["odds"] / 100))
    assert truth.groupby("race_id")["probability"].sum().median() == pytest.approx(1.2, abs=0.01)
    assert -0.65 < truth["probability"].corr(truth["finish"]) < -0.35


def test_a_riders_habit_shows_in_how_wide_the_horses_race(simulated):
    width = simulated.truth.groupby("jockey")["metres_off_rail"].mean()
    assert width.corr(simulated.jockeys.set_index("jockey")["width_habit_m"]) > 0.7
