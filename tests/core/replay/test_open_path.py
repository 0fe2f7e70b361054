"""The open path, on a schematic oval whose last 1,000 m turn through pi radians."""

import numpy as np
import pytest

from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import ReplayFrames
from horace.core.replay.open_path import find_open_path

SECONDS = np.arange(0, 66, 0.25)


def build_race(behind_m, lanes, hand=1):
    geometry = CourseGeometry.build_schematic(1050, hand)
    to_go = 1000 - 16 * SECONDS[:, None] + behind_m
    off_rail = np.broadcast_to(np.array(lanes, float), to_go.shape)
    points = geometry.to_xy(to_go, off_rail)
    series = {"metres_to_go": to_go, "metres_off_rail": off_rail, "x": points.real, "y": points.imag}
    return ReplayFrames(SECONDS, series), geometry


@pytest.mark.parametrize("hand", [1, -1])
def test_a_free_runner_saves_its_width_for_each_radian(hand):
    path = find_open_path(*build_race([0, 30], [4.25, 1], hand), runner=0)
    assert path.saved_m == pytest.approx(3.25 * np.pi, rel=0.02)
    assert path.metres_off_rail.min() >= 1


def test_the_path_never_crosses_a_rival():
    frames, geometry = build_race([0, *range(-16, 5, 4)], [4.25] + [1] * 6)  # a line of rivals on the rail
    path = find_open_path(frames, geometry, runner=0)
    assert path.saved_m == pytest.approx(2.25 * np.pi, rel=0.02)
    assert path.metres_off_rail.min() >= 2


def test_the_path_keeps_its_gain_when_the_runner_cuts_to_the_rail_in_the_straight():
    frames, geometry = build_race([0, 30], [4.25, 1])
    frames.series["metres_off_rail"] = np.where(frames["metres_to_go"] < 200, 0.7, frames["metres_off_rail"])
    assert find_open_path(frames, geometry, runner=0).saved_m == pytest.approx(3.25 * np.pi, rel=0.02)


def test_a_runner_on_the_rail_keeps_its_path():
    frames, geometry = build_race([0, 30], [1, 1])
    path = find_open_path(frames, geometry, runner=0)
    assert path.saved_m == 0
    np.testing.assert_allclose(path.points.real, frames["x"][:, 0])


def test_a_runner_whose_signal_was_lost_has_no_path():
    frames, geometry = build_race([0, 30], [4, 1])
    frames["metres_to_go"][100:, 0] = np.nan
    assert find_open_path(frames, geometry, runner=0) is None
