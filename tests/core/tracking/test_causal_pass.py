"""The causal pass on the first frames of a recording, as a live feed would supply them."""

from dataclasses import fields

import numpy as np
import pytest

from horace.core.domain.trajectory import Kinematics
from horace.core.errors import RaceError
from horace.core.models.model_inputs import RaceInputs
from horace.core.tracking.causal_pass import build_causal_trajectory
from tests.core import synthetic_course

SPEEDS, LANES = np.array([16.0, 16.4, 15.8]), [1, 7, 4]
RACE = synthetic_course.build_race(3, 1180.0, run_up_m=20.0)
PROVISIONAL_FRAMES = 3  # 0.9 s at four frames a second


@pytest.fixture(scope="module")
def points():
    points = synthetic_course.build_points(SPEEDS, LANES)
    points += np.random.default_rng(0).normal(0, 0.05, (*points.shape, 2)) @ [1, 1j]
    points[60, 1] += 200j
    points[100:106, 2] = points[99, 2]
    points[150:160, 0] = np.nan
    return points


@pytest.fixture(scope="module")
def tracked_day(points):
    """The whole recording, on a course that was fitted beforehand to noise-free points."""
    clean_day = synthetic_course.build_tracked_day(RACE, synthetic_course.build_points(SPEEDS, LANES))
    return synthetic_course.build_tracked_day(RACE, points, clean_day.courses)


def build_partial_trajectory(points, tracked_day, frame_count):
    positions = synthetic_course.build_positions(points[:frame_count])
    return build_causal_trajectory(RACE, positions, tracked_day.courses[RACE.race_id], None)


@pytest.mark.parametrize("frame_count", [5, 61, 104, 156, 280])
def test_later_fixes_change_only_the_provisional_speeds(points, tracked_day, frame_count):
    actual = build_partial_trajectory(points, tracked_day, frame_count)
    expected = tracked_day.trajectories[RACE.race_id]
    assert (actual.scored_frame_count, actual.finished) == (frame_count, False)
    assert actual.draw.tolist() == [1, 3, 2]
    for field in fields(Kinematics):
        rows = slice(frame_count - PROVISIONAL_FRAMES * (field.name in ("speed", "turn_rate")))
        np.testing.assert_array_equal(
            getattr(actual.causal, field.name)[rows], getattr(expected.causal, field.name)[rows], field.name
        )


def test_a_partial_recording_gives_the_model_inputs_of_the_whole_one(points, tracked_day):
    actual = RaceInputs.from_trajectory(RACE, build_partial_trajectory(points, tracked_day, 200))
    expected = RaceInputs.from_trajectory(RACE, tracked_day.trajectories[RACE.race_id])
    final_rows = slice(200 - PROVISIONAL_FRAMES)
    np.testing.assert_array_equal(actual.values[:, final_rows], expected.values[:, final_rows])


def test_an_open_gap_is_extrapolated_at_the_last_speed(points, tracked_day):
    trajectory = build_partial_trajectory(points, tracked_day, 157)
    assert trajectory.causal.metres_to_go[-1] == pytest.approx(1200 - 39 * SPEEDS, abs=1)
    assert trajectory.seconds[-1] == pytest.approx(39 - 20 / 16.4, abs=0.02)


def test_scoring_ends_when_the_leader_reaches_the_wire(points, tracked_day):
    trajectory = build_partial_trajectory(points, tracked_day, 296)
    assert trajectory.finished
    assert trajectory.scored_frame_count == 293  # 1200 m at 16.4 m/s is 292.7 steps after frame 1


def test_two_frames_raise_race_error(points, tracked_day):
    with pytest.raises(RaceError, match="fewer than three frames"):
        build_partial_trajectory(points, tracked_day, 2)
