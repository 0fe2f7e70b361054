import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import utm

from horace.core.domain.race import build_races
from horace.core.tracking.race_day import build_day_trajectories
from horace.precompute.simulator.course_geometry import TRACKS

RACE, DATE = "GB07-2024-02-03-1405", "2024-02-03"
DISTANCE_M, OFF = 2400.0, 5.0
SPEEDS = {1: 13.9, 2: 14.1, 5: 14.0, 8: 14.2}  # 8 leads until it pulls up
PULLS_UP_AT = 100.0
TRACK = next(track for track in TRACKS if track.hand < 0)


def build_points(since=0.0):
    """More than a lap of a right-handed course, with the start line crossed at a gallop."""
    clock, points = np.arange(since, 185, 0.5), []
    for lane, (program_number, speed) in enumerate(SPEEDS.items()):
        running = np.minimum(clock, PULLS_UP_AT if program_number == 8 else np.inf)
        to_go = DISTANCE_M - speed * (running - OFF) - 1.5 * (clock - running)
        latitude, longitude = TRACK.to_coordinates(
            TRACK.turf.to_xy(to_go, np.full(len(clock), 1.0 + lane / 2), DISTANCE_M)
        )
        points += [
            {
                "T": (datetime(2024, 2, 3, 14, 6, tzinfo=UTC) + timedelta(seconds=seconds)).isoformat(),
                "I": f"07202402031405{program_number:02}",
                "X": x,
                "Y": y,
                "V": speed if seconds == run else 1.5,
                "P": round(float(np.clip(left, 0, DISTANCE_M)), 1),
                "SF": None,
            }
            for seconds, run, x, y, left in zip(clock, running, longitude, latitude, to_go, strict=True)
        ]
    return points


def build_trajectories(harness):
    tables = harness.standard_tables
    races = list(build_races(tables.races, tables.starts.assign(market_probability=np.nan)))
    days = {
        race.race_id: build_day_trajectories([race], harness.load_positions(race.race_id[5:15]), {}, {})
        for race in races
    }
    return {race.race_id: (race, days[race.race_id]) for race in races}


def test_p_gives_the_off_the_distance_and_the_wire(harness):
    harness.load_files(points=json.dumps(build_points()))
    race = harness.standard_tables.races.iloc[0]
    assert (race.race_id, race.circuit, race.distance_m, race.frame_seconds) == (RACE, "Britain", 2400, 0.5)
    first = harness.load_positions(DATE).iloc[0]
    assert (first.frame, first.latitude) == (1, build_points()[10]["Y"])
    wire = utm.from_latlon(*TRACK.to_coordinates(TRACK.turf.to_xy(np.zeros(1), np.full(1, 1.5), DISTANCE_M)))
    middle = utm.from_latlon(
        (race.wire_latitude_1 + race.wire_latitude_2) / 2, (race.wire_longitude_1 + race.wire_longitude_2) / 2
    )
    assert np.hypot(wire[0][0] - middle[0], wire[1][0] - middle[1]) < 0.3


def test_a_right_handed_race_is_timed_and_a_pulled_up_horse_has_no_place(harness):
    harness.load_files(points="\n".join(map(json.dumps, build_points())))
    assert harness.get_start_values("finished", RACE) == {"1": None, "2": None, "5": None, "8": False}
    _, day = build_trajectories(harness)[RACE]
    assert day.courses[RACE].handedness == -1
    expected = [DISTANCE_M / SPEEDS[1], DISTANCE_M / SPEEDS[2], DISTANCE_M / SPEEDS[5], np.nan]
    np.testing.assert_allclose(day.trajectories[RACE].finish_seconds, expected, atol=0.1)


def test_a_results_file_adds_names_and_odds_in_either_order(harness):
    results = "track,date,race_number,program_number,finish,horse,odds_to_1,circuit\n" + "".join(
        f"GB07,2024-02-03,14:05,{row},Jumps\n"
        for row in ("1,3,Ash,9/2", "2,1,Elm,evens", "5,2,Oak,3", "8,PU,Yew,12")
    )
    harness.load_files(results=results)
    harness.load_files(points=json.dumps(build_points()))
    assert harness.get_start_values("finish", RACE) == {"1": 3, "2": 1, "5": 2, "8": None}
    assert harness.get_start_values("odds", RACE) == {"1": 4.5, "2": 1, "5": 3, "8": 12}
    assert harness.standard_tables.races["circuit"].tolist() == ["Jumps"]


def test_a_recording_without_the_off_is_set_aside(harness):
    late = [point | {"I": point["I"].replace("1405", "1440")} for point in build_points(since=20)]
    harness.load_files(points=json.dumps(build_points() + late))
    assert "Set aside GB07-2024-02-03-1440: its recording begins after the off" in harness.summary
    assert harness.standard_tables.races["race_id"].tolist() == [RACE]


def test_real_races_finish_in_order_and_agree_with_the_feed(harness, shared):
    harness.load_files(shared / "data" / "gmax")
    orders = []
    for file, (race, day) in zip(
        sorted((shared / "data" / "gmax").iterdir()), build_trajectories(harness).values(), strict=True
    ):
        running = day.trajectories[race.race_id]
        orders.append(" ".join(np.array(race.program_numbers)[running.wire_frame.argsort()]))
        points = pd.DataFrame(json.loads(file.read_text()))
        points["cloth"] = points["I"].str[-2:].astype(int).astype(str)
        grid = points.pivot(index="T", columns="cloth", values=["P", "V"])
        off = (grid["P"] < race.distance_m).any(axis=1).argmax() - 1
        to_go, speed = (
            grid[name][race.program_numbers][off:][: running.scored_frame_count].to_numpy() for name in "PV"
        )
        actual = running.interpolated.metres_to_go[: running.scored_frame_count]
        gaps = [values - np.nanmin(values, axis=1, keepdims=True) for values in (actual, to_go)]
        assert np.mean(np.abs(gaps[0] - gaps[1]) <= 3) >= 0.95
        assert np.nanmedian(np.abs(running.interpolated.speed[: running.scored_frame_count] - speed)) <= 0.2
    assert orders[0] == "1 2 9 4 10"
    assert orders[1] in ("5 9 8 1 6 3 10 4 7", "5 9 8 1 6 10 3 4 7")


def build_stalls_points(course_code, holds_p=False):
    """Three runners stand up to 1.6 m past the nominal line, and leave the stalls 5 s into the recording."""
    clock, points = np.arange(0, 40, 0.5), []
    speed = np.clip(4 * (clock - OFF), 0, 16)
    for lane, offset_m in enumerate((0.0, 0.8, 1.6)):
        to_go = 1200 - offset_m - np.cumsum(speed) / 2
        latitude, longitude = TRACK.to_coordinates(
            TRACK.turf.to_xy(to_go, np.full(len(clock), 1.0 + lane), 1200)
        )
        times = [f"2024-02-03T14:06:{seconds:04.1f}Z" for seconds in clock]
        columns = {"T": times, "X": longitude, "Y": latitude, "V": speed, "P": 1200 if holds_p else to_go}
        points += pd.DataFrame(columns).assign(I=f"{course_code}202402031405{lane + 1:02}").to_dict("records")
    return points


def test_stalls_starts_foreign_courses_and_a_constant_p(harness):
    points = build_stalls_points("96") + build_stalls_points("HD", holds_p=True) + build_stalls_points("66")
    harness.load_files(points=json.dumps(points))
    races = harness.standard_tables.races
    assert races[["track", "circuit", "units", "distance_m"]].to_numpy().tolist() == [
        ["AQU", "United States", "imperial", 1200],
        ["GMAX66", "Gmax course 66", "metric", 1200],
        ["GMAXHD", "Gmax course HD", "imperial", 1200],
    ]
    frame_counts = harness.load_positions(DATE).groupby("race_id", observed=True)["frame"].max()
    assert frame_counts.tolist() == [70, 70, 70]  # from 5 s to 39.5 s
    assert harness.standard_tables.starts["finished"].isna().all()
