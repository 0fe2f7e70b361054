import numpy as np
import pytest

from tests.core import synthetic_course

SPEEDS, LANES = np.array([16.0, 16.4, 15.8]), np.array([4, 1, 7])
RACE = synthetic_course.build_race(3)


def build_trajectory(references, lanes=LANES):
    points = synthetic_course.build_points(SPEEDS, lanes)
    return synthetic_course.build_tracked_day(RACE, points, references=references).trajectories[RACE.race_id]


def test_the_rail_at_the_gate_follows_the_innermost_runner():
    assert build_trajectory([]).interpolated.metres_off_rail[0] == pytest.approx(LANES, abs=0.1)


@pytest.mark.parametrize("distance_m", [1200.0, 1600.0, 2800.0])
def test_another_race_of_the_same_or_a_longer_distance_gives_the_distance_to_go(distance_m):
    trajectory = build_trajectory([synthetic_course.build_reference(distance_m)])
    assert not np.array_equal(trajectory.causal.metres_to_go, trajectory.interpolated.metres_to_go)
    assert trajectory.causal.metres_to_go[200] == pytest.approx(1200 - 50 * SPEEDS, abs=1)


def test_a_rail_that_has_moved_since_the_reference_race_does_not_make_the_field_wide():
    trajectory = build_trajectory([synthetic_course.build_reference()], LANES + 6)
    assert trajectory.causal.metres_off_rail[200] == pytest.approx(LANES, abs=0.2)


def test_a_reference_that_does_not_reach_the_gate_is_not_used():
    trajectory = build_trajectory([synthetic_course.build_reference(900.0)])
    np.testing.assert_array_equal(trajectory.causal.metres_to_go, trajectory.interpolated.metres_to_go)


def test_a_field_that_is_not_abreast_at_the_start_has_no_draw():
    seconds = np.arange(0, 80, synthetic_course.FRAME_SECONDS)[:, None]
    points = synthetic_course.to_xy(np.array([1200, 1206, 1194]) - seconds * SPEEDS, LANES)
    assert np.isnan(synthetic_course.build_race_trajectory(RACE, points).draw).all()
    assert build_trajectory([]).draw.tolist() == [2, 1, 3]
