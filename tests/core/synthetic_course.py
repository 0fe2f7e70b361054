"""Synthetic races with analytic answers: constant speeds and lanes on a plain oval."""

from dataclasses import replace

import numpy as np
import pandas as pd
import utm

from horace.core.domain.race import Race
from horace.core.tracking.race_day import build_day_trajectories, build_fittable_grid
from horace.core.tracking.reference_courses import ReferenceCourse

RADIUS_M = 120.0  # of the rail
STRAIGHT_M = 400.0
RUN_IN_M = 300.0
TURN_M = np.pi * (RADIUS_M + 1)  # distances are measured a metre off the rail
FRAME_SECONDS = 0.25
ORIGIN = 500_000 + 4_500_000j


def to_xy(metres_to_go, off_rail, hand=1):
    """The home straight runs east along y = -RADIUS_M, from x = 0."""
    lap_m = (RUN_IN_M - metres_to_go) % (2 * (STRAIGHT_M + TURN_M))
    is_far_half, half_lap_m = np.divmod(lap_m, STRAIGHT_M + TURN_M)
    angle = np.clip((half_lap_m - STRAIGHT_M) / TURN_M, 0, 1) * np.pi
    point = np.minimum(half_lap_m, STRAIGHT_M) - 1j * (RADIUS_M + off_rail) * np.exp(1j * angle)
    point = np.where(is_far_half, STRAIGHT_M - point, point)
    return point if hand == 1 else point.conj()


def to_coordinates(points):
    return utm.to_latlon(points.real + ORIGIN.real, points.imag + ORIGIN.imag, 18, "T")


def build_race(runner_count, distance_m=1200.0, hand=1, **overrides):
    finish_line = to_coordinates(to_xy(np.zeros(2), np.array([-5.0, 30.0]), hand))
    nan_values = np.full(runner_count, np.nan)
    numbers = [str(number + 1) for number in range(runner_count)]
    default_race = Race(
        *("OVAL-2020-01-01-1", "2020-01-01", ("OVAL", "dirt"), None, "metric", distance_m, 0.0, finish_line),
        *(FRAME_SECONDS, 1.0, 0.0, 3.0, 0.0, numbers, nan_values, nan_values, nan_values),
    )
    return replace(default_race, **overrides)


def build_points(speeds, lanes, total_m=1200.0, hand=1):
    """Return (frames, runners) points until 5 s after the last finisher. `speeds` are along the course."""
    seconds = np.arange(0, total_m / min(speeds) + 5, FRAME_SECONDS)[:, None]
    return to_xy(total_m - seconds * np.array(speeds), np.array(lanes, float), hand)


def build_positions(grid):
    frame, runner = np.nonzero(~np.isnan(grid))
    latitude, longitude = to_coordinates(grid[frame, runner])
    rows = {"program_number": (runner + 1).astype(str), "frame": frame + 1}
    return pd.DataFrame(
        {"race_id": "OVAL-2020-01-01-1", **rows, "latitude": latitude, "longitude": longitude}
    )


def build_tracked_day(race, grid, stored_courses=None, references=(), did_not_finish=None):
    non_finishers = {} if did_not_finish is None else {race.race_id: np.array(did_not_finish)}
    return build_day_trajectories(
        [race], build_positions(grid), stored_courses or {}, {}, references, non_finishers
    )


def build_reference(distance_m=1200.0, lanes=(1, 2, 3)):
    """The course of another day's race over `distance_m`."""
    race = build_race(3, distance_m, race_id="OVAL-2019-12-01-1")
    positions = build_positions(build_points([16.2, 16.0, 15.9], lanes, distance_m))
    return ReferenceCourse.from_grid(race, build_fittable_grid(race, positions, None))


def build_race_trajectory(race, grid):
    return build_tracked_day(race, grid).trajectories[race.race_id]
