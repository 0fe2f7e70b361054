"""Losses against the median trip, the verdict against the winner's, and the stretch that a link opens."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from horace.core.trip.loss_events import add_loss_events, find_watch_seconds
from horace.core.trip.losses import add_trip_losses
from horace.core.trip.verdict import COMPONENTS, add_verdicts

ZERO_COLUMNS = ["start_lost_m", "traffic_lost_m", "break_m", "boxed_seconds", "draw_lost_m", "pace_upgrade_m"]
DEFAULTS = dict.fromkeys(ZERO_COLUMNS, 0.0) | {
    "race_id": "A",
    "program_number": ["1", "2", "3"],
    "finish": [1, 2, 3],
    "beaten_m": [0, 2, 5],
    "target": 0.5,
    "faults": "",
    "has_stalls": True,
    "metres_run": 1200.0,
    "ground_lost_m": 3.0,
    "last_section_m": 400.0,
    "finishing_speed_pct": 100.0,
    "par_finishing_speed_pct": 99.0,
    "finish_seconds": 72.0,
    "late_speed": 400 / 24,
}


def build_rides(**columns):
    rides = pd.DataFrame(DEFAULTS | columns)
    return add_verdicts(add_trip_losses(rides.assign(turn_metres_off_rail=rides["ground_lost_m"] / np.pi)))


def test_losses_are_relative_to_the_median_trip():
    rides = build_rides(
        ground_lost_m=[3, 4, 9],
        start_lost_m=[0, 0, 3],
        metres_run=[1203, 1204, 1209],
        pace_upgrade_m=[7, 7, 8],
    )
    assert rides["trip_lost_m"].tolist() == [-1, 0, 9]
    assert rides["level_beaten_m"].tolist() == [0, 1, -1]
    assert rides["extra_m"].tolist() == [0, 1, 6]


def test_a_winner_whose_signal_was_lost_gives_no_margin_or_verdict():
    rides = build_rides(beaten_m=[None, 0, 1], ground_lost_m=[None, 2, 6], faults=["signal lost", "", ""])
    assert rides[["behind_winner_m", "level_beaten_m", "verdict"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("extra_m", "expected"), [(0.5, "beaten anyway"), (7, "too close to call"), (10, "would have won")]
)
def test_the_verdict_needs_the_whole_range_on_one_side_of_the_margin(extra_m, expected):
    rides = build_rides(ground_lost_m=[3, 3, 3 + extra_m], draw_lost_m=[0, 0, 0.5])
    third = rides.iloc[2]
    assert third[["draw_cost_m", "ground_cost_m", "total_cost_m"]].tolist() == [0.5, extra_m - 0.5, extra_m]
    # Half a metre at the break, and half a metre of width for pi radians.
    assert third["total_cost_m_low"] == pytest.approx(0.75 * extra_m - 0.5 - 0.5 * np.pi)
    assert third["verdict"] == expected
    assert pd.isna(rides["verdict"][0])


def test_a_race_without_stalls_has_no_draw_cost():
    third = build_rides(ground_lost_m=[3, 3, 9], draw_lost_m=[0, 0, 4], has_stalls=False).iloc[2]
    assert np.isnan(third["draw_cost_m"])
    assert third["ground_cost_m"] == 6


def test_pace_without_a_par_has_only_a_range():
    third = build_rides(pace_upgrade_m=np.nan, finishing_speed_pct=[100, 100, 100 * 400 / 388]).iloc[2]
    assert np.isnan(third["pace_cost_m"])
    assert third[["pace_cost_m_low", "pace_cost_m_high"]].tolist() == pytest.approx([-12 / 6, 12 / 3])


def test_sectionals_alone_give_no_verdict():
    untracked = dict.fromkeys([*ZERO_COLUMNS, "ground_lost_m"], np.nan)
    rides = build_rides(**untracked | {"pace_upgrade_m": [0, 0, 20]})
    assert rides["verdict"].isna().all()
    assert rides["trip_lost_m"].tolist() == [0, 0, 20]


@settings(max_examples=10)
@given(st.fixed_dictionaries(dict.fromkeys(ZERO_COLUMNS, st.lists(st.floats(0, 9), min_size=3, max_size=3))))
def test_each_range_contains_its_estimate(columns):
    beaten = build_rides(**columns).iloc[1:]
    for name in (*COMPONENTS, "total"):
        assert (
            beaten[f"{name}_cost_m"]
            .between(beaten[f"{name}_cost_m_low"], beaten[f"{name}_cost_m_high"])
            .all()
        )


def test_a_link_opens_inside_the_costliest_event_of_the_largest_loss():
    rides = build_rides(ground_lost_m=[3, 3, 9], start_lost_m=[0, 0, 4], pace_upgrade_m=[0, 3, 0])
    events = pd.DataFrame(
        [("slow_start", -1.0, 4.0), ("wide", 10.0, 2.0), ("wide", 40.184, 3.9)],
        columns=["kind", "seconds", "lost_m"],
    ).assign(race_id="A", program_number="3")
    events = add_loss_events(events, rides)
    assert events["watch_seconds"].tolist() == [1, 10, 24, 40.19]
    assert find_watch_seconds(rides, events).tolist() == pytest.approx([np.nan, 24, 40.19], nan_ok=True)
