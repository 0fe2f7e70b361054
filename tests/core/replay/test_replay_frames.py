"""The replay's running order, trip chart and interpolation between calls."""

import numpy as np
import pandas as pd
import pytest

from horace.core.replay import sectional_interpolation, trip_chart
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import REPLAY_COLUMNS, ReplayFrames


def build_frames(seconds, **series):
    shape = np.shape(series["metres_to_go"])
    return ReplayFrames(
        np.array(seconds), {name: np.zeros(shape) + series.get(name, np.nan) for name in REPLAY_COLUMNS}
    )


def test_the_trip_chart_times_each_runner_at_each_call():
    seconds = np.arange(0, 60, 0.3)
    frames = build_frames(
        seconds, metres_to_go=800 - seconds[:, None] * [16, 15], metres_off_rail=[1, 3], repaired=0
    )
    result = {"finish": [1, 2], "behind_winner_m": [0, 52], "finish_seconds": [50, 53.3]}
    table = trip_chart.build_chart_from_frames(
        frames, pd.DataFrame({"program_number": ["1", "1A"], **result}), np.array([400, 0])
    )
    assert table["seconds"].tolist() == pytest.approx([25, 400 / 15, 50, 800 / 15])
    assert table["behind_m"].tolist() == pytest.approx([0, 25, 0, 52])
    assert table["metres_off_rail"].tolist() == [1, 3, 1, 3]
    assert trip_chart.compute_fractions(table).to_dict() == pytest.approx({400: 25, 0: 50})


def test_an_unobserved_runner_ranks_last_until_the_field_finishes():
    metres_to_go = [[30, 40, 50], [np.nan, 10, 20], [np.nan, -5, 5], [np.nan, -20, -10]]
    frames = build_frames(
        [0, 1, 2, 3], metres_to_go=metres_to_go, position=[[1, 2, 3], *[[np.nan, 1, 2]] * 3]
    )
    order = frames.compute_running_order(np.array([1, 2, 3]), np.array([np.nan, 1.7, 2.3]))
    assert order.tolist() == [[1, 2, 3], [3, 1, 2], [3, 1, 2], [1, 2, 3]]


@pytest.mark.parametrize("hand", [1, -1])
def test_the_schematic_course_is_true_to_distance_and_hand(hand):
    geometry = CourseGeometry.build_schematic(2400, hand)
    assert np.abs(np.diff(geometry.rail)) == pytest.approx(-np.diff(geometry.metres_to_go), rel=0.001)
    assert (
        np.sign(
            np.ptp(heading_radians := np.unwrap(np.angle(np.diff(geometry.rail))))
            * (heading_radians[-1] - heading_radians[0])
        )
        == hand
    )
    assert geometry.to_xy(np.array([0, 100]), 2) == pytest.approx([-2j, -100 * hand - 2j], abs=0.01)


def test_interpolation_matches_each_call_and_forward_fills_predictions():
    to_go, efp = [[400, 408], [3, 0]], [[0.2, 0.7], [np.nan, np.nan]]
    calls = build_frames([24.1, 48.3], metres_to_go=to_go, position=[[1, 2], [2, 1]], speed=16, efp=efp)
    frames = sectional_interpolation.interpolate_sectionals(
        calls, CourseGeometry.build_schematic(800, -1), 800, np.array([2, 1])
    )
    assert frames["metres_to_go"][frames.call_frames].tolist() == to_go
    assert frames["metres_to_go"][0].tolist() == [800, 800]
    assert (frames["metres_to_go"][-1] < 0).all()
    has_prediction = ~np.isnan(frames["efp"][:, 0])
    assert (has_prediction == ((frames.seconds >= 24.1) & (frames.seconds < 48.3))).all()


def test_the_gap_at_a_call_is_the_trip_charts_margin():
    keys = {"program_number": ["1", "2", "3", "2"], "metres_to_go": [400.0, 405, 409, 3]}
    frames = pd.DataFrame({**keys, "frame": [1, 1, 1, 2], "gap_m": [0.0, 5, 9, 3]})
    splits = pd.DataFrame({**keys, "call": [1, 1, 1, 2], "behind_m": [0, 4.27, np.nan, 2.44]})
    actual = sectional_interpolation.apply_official_margins(
        frames, splits.assign(metres_to_go=[400.0, 400, 400, 0])
    )
    assert actual["gap_m"].tolist() == [0, 4.27, 9, 3]
    assert actual["metres_to_go"].tolist() == [400, 404.27, 409, 3]
