"""Trip events, metrics and comments, on synthetic races with analytic answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from horace.core.domain import sectionals
from horace.core.trip.analysis import TRIP_COLUMN_TYPES, analyze_trips
from horace.core.trip.summary import SPLIT_COLUMNS, summarize_trips
from tests.core import synthetic_course

SPEED = 16.0
SECONDS = np.arange(0, 85, synthetic_course.FRAME_SECONDS)
RACE = synthetic_course.build_race(4)


def build_ramp(start, stop, metres):
    """Return an offset that rises linearly from 0 to `metres` between `start` and `stop` seconds."""
    return metres * np.clip((SECONDS - start) / (stop - start), 0, 1)


def build_points(behind_m, lanes):
    """Return points for runners that drop `behind_m` behind a constant-speed leader over the first 20 s."""
    offsets_m = np.transpose([runner_behind_m * np.clip(SECONDS / 20, 0, 1) for runner_behind_m in behind_m])
    return synthetic_course.to_xy(1200 - SECONDS[:, None] * SPEED + offsets_m, np.array(lanes, float))


def analyze_points(points, efp=None):
    trajectory = synthetic_course.build_race_trajectory(RACE, points)
    analysis = analyze_trips(RACE, trajectory, None if efp is None else efp[: trajectory.scored_frame_count])
    events = [
        dict(zip(analysis.events, event, strict=True))
        for event in zip(*analysis.events.values(), strict=True)
    ]
    return analysis.metrics | {"comment": summarize_comments(trajectory, analysis.metrics)}, events


def summarize_comments(trajectory, metrics):
    rides = pd.DataFrame(metrics).assign(
        race_id="A",
        program_number=RACE.program_numbers,
        finish=pd.Series(trajectory.finish_seconds).rank(),
        finish_seconds=trajectory.finish_seconds,
        faults=trajectory.faults,
        **{"runners": 4, "target": 0.5, "finished": True, "status": None},
    )
    races = pd.DataFrame([{"race_id": "A", "date": "2020-01-01", "distance_m": 1200.0, "tier": "tracking"}])
    splits = pd.DataFrame(columns=SPLIT_COLUMNS, dtype=float).astype(
        {"race_id": "str", "program_number": "str"}
    )
    return summarize_trips(rides, races.assign(track="A", surface="dirt", course=None), splits)["comment"]


def filter_events(events, *kinds):
    return [event for event in events if event["kind"] in kinds]


def test_a_constant_order_gives_only_a_lead_event():
    metrics, events = analyze_points(build_points([0, 6, 12, 18], [1, 1, 1, 1]))
    assert [(event["kind"], event["runner"], event["size"]) for event in events] == [("lead", 0, 0)]
    assert list(metrics["comment"]) == [
        "led early, saved ground, stayed clear",
        "stalked the pace, saved ground, kept on",
        "towards the rear, saved ground, never a factor",
        "last early, saved ground, never a factor",
    ]
    assert metrics["beaten_m"] == pytest.approx([0, 6, 12, 18], abs=0.1)
    assert metrics["peak_speed"] == pytest.approx(SPEED, abs=0.1)
    assert metrics["finishing_speed_pct"][0] == pytest.approx(100, abs=0.2)
    # The second is 1 to 5 m behind the leader from 3.3 s to 16.7 s, as the field settles.
    assert metrics["drafting_seconds"][:2] == pytest.approx([0, 13.3], abs=0.3)


def test_a_slow_start_is_measured_against_the_middle_of_the_field():
    start_loss_m = build_ramp(0, 3, 6)[:, None] * [0, 0, 0, 1]
    metrics, events = analyze_points(
        synthetic_course.to_xy(1200 - SECONDS[:, None] * SPEED + start_loss_m, np.array([1, 2.2, 3.4, 1]))
    )
    assert [event["runner"] for event in filter_events(events, "slow_start")] == [3]
    assert metrics["start_lost_m"] == pytest.approx([0, 0, 0, 6], abs=0.1)
    assert metrics["comment"][3].startswith("off slowly (cost 2.4 lengths)")


def test_racing_wide_costs_the_width_for_each_radian():
    metrics, events = analyze_points(build_points([0, 6, 12, 18], [1, 1, 5.8, 1]))
    (wide,) = filter_events(events, "wide")
    assert (wide["runner"], wide["place"]) == (2, "home turn")
    assert wide["lost_m"] == pytest.approx(4.8 * np.pi, rel=0.04)
    radians = np.pi + 120 / 121  # the gate stands 120 m before the end of the other turn
    assert np.ptp(metrics["ground_lost_m"]) == pytest.approx(4.8 * radians, rel=0.04)
    assert "5 wide home turn (cost 8." in metrics["comment"][2]  # 4.8 m for 4.1 radians is 8.1 lengths


def test_the_draw_forces_only_the_ground_outside_rivals_from_lower_stalls():
    # The second races beside the first. The third is clear of both, and could have crossed to the rail.
    points = build_points([0, 0, 12, 24], [1, 2.2, 3.4, 1])
    race = synthetic_course.build_race(4, 900.0, draw=np.array([2.0, 3, 4, 1]))
    points = points[round(300 / SPEED / synthetic_course.FRAME_SECONDS) :]
    metrics = analyze_trips(race, synthetic_course.build_race_trajectory(race, points), None).metrics
    assert metrics["draw_lost_m"] == pytest.approx([0, 1.2 * np.pi, 0, 0], abs=0.4)
    assert metrics["ground_lost_m"][2] - metrics["ground_lost_m"][0] == pytest.approx(2.4 * np.pi, abs=0.4)


def test_passing_the_field_gives_move_and_lead_events():
    metrics, events = analyze_points(build_points([0, 3, 6, 9 - build_ramp(35, 45, 15)], [1, 1, 1, 3]))
    (move,), (_, lead) = filter_events(events, "move"), filter_events(events, "lead")
    assert (move["runner"], move["size"]) == (3, 3)
    assert (lead["runner"], lead["size"]) == (3, 1)
    assert lead["seconds"] == pytest.approx(35 + 9.5 / 1.5, abs=0.3)  # half a metre clear
    assert (
        metrics["comment"][3]
        == "last early, 3 wide home turn (cost 3.3 lengths), took the lead, stayed clear"
    )


@pytest.mark.parametrize(
    ("late", "comments"),
    [
        (4.0, ("held on", "ran on")),
        (5.5, ("held on", "just missed")),
        (7.0, ("caught late", "got up late")),
        (15.0, ("weakened", "drew clear")),
    ],
)
def test_the_finish_is_called_from_the_margins(late, comments):
    metrics, _ = analyze_points(build_points([0, 6 - build_ramp(64, 74, late), 20, 26], [1, 3, 1, 1]))
    assert tuple(comment.split(", ")[-1] for comment in metrics["comment"][:2]) == comments


@pytest.mark.parametrize(("lane", "checks"), [(1, 1), (3, 0)])
def test_slowing_is_a_check_only_on_a_rivals_heels(lane, checks):
    metrics, events = analyze_points(build_points([0, 3 + build_ramp(20, 23, 4.5), 20, 26], [1, lane, 1, 1]))
    assert [event["runner"] for event in filter_events(events, "checked")] == [1] * checks
    assert metrics["traffic_lost_m"][1] == pytest.approx(4.5 * checks, abs=1.2)


def test_a_slowdown_of_the_whole_field_is_not_a_check():
    progress_m = SECONDS[:, None] * SPEED - np.clip(SECONDS / 20, 0, 1)[:, None] * [0, 4, 8, 12]
    _, events = analyze_points(
        synthetic_course.to_xy(1200 - progress_m + 5 * np.clip((progress_m - 400) / 40, 0, 1), np.ones(4))
    )
    assert not filter_events(events, "checked")


def test_sensor_noise_is_not_a_check():
    noise_m = 0.9 * np.sin(SECONDS * 1.4)  # its speed swings by 2 m/s all the way round
    _, events = analyze_points(build_points([0, 3.5 + noise_m, 20, 26], [1, 1, 1, 1]))
    assert not filter_events(events, "checked")


@pytest.mark.parametrize(("outside", "boxed"), [(2.2, [1]), (3.6, [])])
def test_boxed_in_needs_a_rival_in_front_and_one_outside(outside, boxed):
    metrics, events = analyze_points(build_points([0, 3, 3, 20], [1, 1, outside, 1]))
    assert [event["runner"] for event in filter_events(events, "boxed_in")] == boxed
    assert metrics["drafting_seconds"][1] > 60


def test_the_largest_swing_is_found_with_its_sign():
    efp = 0.5 + np.transpose(
        [build_ramp(30, 34, -0.3), build_ramp(50, 54, 0.2), build_ramp(40, 44, 0.05), 0 * SECONDS]
    )
    metrics, events = analyze_points(build_points([0, 6, 12, 18], [1, 1, 1, 1]), efp)
    swings = {event["runner"]: event["size"] for event in filter_events(events, "swing")}
    assert swings == pytest.approx({0: -0.3, 1: 0.2})
    assert metrics["key_seconds"][:3] == pytest.approx([34.5, 54.5, 44.5], abs=0.5)


@settings(max_examples=15)
@given(st.integers(1, 3), st.sampled_from([1, 21, 38, 41]), st.integers(2, 12))
def test_a_repaired_interval_gives_no_event(runner, start, frame_count):
    behind_m = [0, 3 + build_ramp(20, 23, 4.5), 9 + build_ramp(0, 3, 30), 12 - build_ramp(35, 45, 18)]
    points = build_points(behind_m, [1, 1, 1, 3])
    first_frame = round(start / synthetic_course.FRAME_SECONDS)
    points[first_frame : first_frame + frame_count, runner] = np.nan
    _, events = analyze_points(points, 0.5 + np.repeat(build_ramp(start, start + 2, 0.3)[:, None], 4, axis=1))
    stop = start + frame_count * synthetic_course.FRAME_SECONDS
    events = [event for event in events if event["kind"] != "wide"]  # a mean over the measured frames
    affected_events = [event for event in events if event["runner"] == runner or event["kind"] == "swing"]
    assert not [
        event for event in affected_events if event["seconds"] < stop and event["end_seconds"] >= start
    ]


def test_a_rivals_short_repair_does_not_change_a_comment():
    points = build_points([0, 6, 12, 18], [1, 1, 1, 1])
    points[[89, 90, 91, 224, 225, 226], 3] = np.nan  # at 30% of the race, and a furlong and a half out
    assert analyze_points(points)[0]["comment"][0] == "led early, saved ground, stayed clear"


def test_nobody_takes_the_lead_because_the_leaders_signal_was_lost():
    points = build_points([0, 6, 12, 18], [1, 1, 1, 1])
    points[160:, 0] = np.nan
    metrics, events = analyze_points(points)
    assert [event["runner"] for event in filter_events(events, "lead")] == [0]
    assert metrics["comment"][0] == "led early, signal lost"
    assert metrics["comment"][1] == "stalked the pace, saved ground"
    assert np.isnan([metrics[name][0] for name in ("metres_run", "ground_lost_m", "beaten_m")]).all()


def test_finishing_speed_spans_the_last_400_m_when_calls_are_closer():
    times = np.array([[24.0], [48.0], [59.0], [72.0]]) + np.zeros(4)
    trajectory = sectionals.build_trajectory_from_calls(
        RACE, np.arange(1, 5), np.array([800.0, 400, 200, 0]), times, times * np.nan, times * np.nan
    )
    assert analyze_trips(RACE, trajectory, None).metrics["finishing_speed_pct"] == pytest.approx(100)


def test_sectionals_give_the_same_metric_columns_as_tracking():
    times = np.array([[24.0, 24.2, 24.4, 24.6], [48.0, 48.2, 48.4, 48.5], [72.6, 72.7, 72.8, 72.0]])
    nan_grid = np.full(times.shape, np.nan)
    trajectory = sectionals.build_trajectory_from_calls(
        RACE, np.arange(1, 4), np.array([800.0, 400, 0]), times, nan_grid, nan_grid
    )
    analysis = analyze_trips(RACE, trajectory, None)
    tracked_names = analyze_points(build_points([0, 6, 12, 18], [1] * 4))[0].keys() - {"comment"}
    assert analysis.metrics.keys() == TRIP_COLUMN_TYPES.keys() == tracked_names
    assert analysis.metrics["finishing_speed_pct"][3] == pytest.approx(100 * (400 / 23.5) / (1200 / 72))
    assert np.isnan(analysis.metrics["ground_lost_m"]).all()
