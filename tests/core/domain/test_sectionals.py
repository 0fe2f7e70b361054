import numpy as np
import pytest

from horace.core.domain import sectionals
from horace.core.errors import RaceError
from horace.core.units import FURLONG_M
from tests.core import synthetic_course

UNKNOWN = np.full((3, 2), np.nan)
SECONDS = np.array([[25.0, 25.5], [50.0, 49.5], [75.0, 74.5]])


def test_sections_are_counted_back_from_the_wire():
    assert sectionals.compute_call_marks(1650, "metric").tolist() == [1200, 800, 400, 0]
    assert sectionals.compute_call_marks(1000, "metric").tolist() == [800, 400, 0]


def test_official_fractions_are_counted_from_the_start_and_end_at_the_wire():
    marks = sectionals.compute_call_marks(8.5 * FURLONG_M, "imperial", origin="start")
    assert marks / FURLONG_M == pytest.approx([6.5, 4.5, 2.5, 0])
    marks = sectionals.compute_call_marks(1000, "metric", origin="start", marks_per_section=2)
    assert marks.tolist() == [800, 600, 400, 200, 0]


def test_times_alone_give_places_speeds_and_gaps():
    trajectory = sectionals.build_trajectory_from_calls(
        synthetic_course.build_race(2), np.arange(1, 4), np.array([800.0, 400, 0]), SECONDS, UNKNOWN, UNKNOWN
    )
    assert trajectory.scored_frame_count == 2
    assert trajectory.causal.position.tolist() == [[1, 2], [2, 1], [2, 1]]
    assert trajectory.causal.speed[1] == pytest.approx([400 / 25, 400 / 24])
    assert trajectory.causal.gap_m[1] == pytest.approx([0.5 * 16, 0])
    assert trajectory.decay_steps[:2] == pytest.approx([25 / 0.287, 49.5 / 0.287])


def test_calls_out_of_order_raise_race_error():
    with pytest.raises(RaceError, match="nearer the wire"):
        sectionals.build_trajectory_from_calls(
            synthetic_course.build_race(2),
            np.arange(1, 4),
            np.array([400.0, 800, 0]),
            SECONDS,
            UNKNOWN,
            UNKNOWN,
        )


def test_a_tracked_race_is_timed_at_each_call():
    trajectory = synthetic_course.build_race_trajectory(
        synthetic_course.build_race(2), synthetic_course.build_points([16.0, 15.0], [1, 3])
    )
    call_values = sectionals.sample_at_calls(trajectory, np.array([800.0, 0]))
    assert call_values["seconds"] == pytest.approx(np.array([[400], [1200]]) / [16, 15], abs=0.05)
    assert call_values["behind_m"] == pytest.approx(np.array([[0, 25], [0, 75]]), abs=0.5)
