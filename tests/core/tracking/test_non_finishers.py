import numpy as np
import pytest

from horace.core.features import FeatureContext
from tests.core import synthetic_course

RACE = synthetic_course.build_race(3)
SECONDS = np.arange(0, 90, synthetic_course.FRAME_SECONDS)


def build_trajectory(knot_seconds, knot_speeds, did_not_finish=None):
    """The second runner's speed is interpolated between the knots. The others run at 16 and 15.8 m/s."""
    speeds = np.c_[SECONDS * 0 + 16, np.interp(SECONDS, knot_seconds, knot_speeds), SECONDS * 0 + 15.8]
    progress_m = (speeds.cumsum(axis=0) - speeds[0]) * synthetic_course.FRAME_SECONDS
    points = synthetic_course.to_xy(1200 - progress_m, np.array([1, 3, 5]))
    day = synthetic_course.build_tracked_day(RACE, points, did_not_finish=did_not_finish)
    return day.trajectories[RACE.race_id]


def test_a_faller_leaves_the_field_that_features_are_measured_against():
    context = FeatureContext.from_trajectory(RACE, build_trajectory([30, 31], [16.2, 0.2]))
    assert context["position"][4 * 29].tolist() == [0.5, 0, 1]
    np.testing.assert_allclose(context["gap_to_field"][4 * 50], [-5, np.nan, 5], atol=0.2)
    np.testing.assert_allclose(context["sustained_move"][4 * 36], [0.1, np.nan, -0.1], atol=0.02)


@pytest.mark.parametrize(
    ("knot_seconds", "knot_speeds", "did_not_finish", "observed_seconds"),
    [
        ([20, 21, 24, 26], [17, 2, 2, 19], None, 25),
        ([20, 22, 24], [17, 9, 18], [False, True, False], 21),
        ([0], [17], [False, True, False], 0),
    ],
    ids=["falls and gallops on", "unseats at a fence", "no visible incident"],
)
def test_a_loose_horse_does_not_end_the_race(knot_seconds, knot_speeds, did_not_finish, observed_seconds):
    trajectory = build_trajectory(knot_seconds, knot_speeds, did_not_finish)
    assert trajectory.faults == ("", "ran loose", "")
    assert trajectory.scored_frame_count == pytest.approx(4 * 1200 / 16, abs=1)
    np.testing.assert_array_equal(trajectory.causal.position[4 * 70], [1, np.nan, 2])
    assert np.isfinite(trajectory.interpolated.position[:, 1]).sum() / 4 == pytest.approx(
        observed_seconds, abs=1
    )
    assert np.isnan(trajectory.finish_seconds).tolist() == [False, True, False]
