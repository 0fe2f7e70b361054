"""The causal pass: a trajectory from the fixes received so far, for features and live inference.

A frame's values depend on no fix more than LOOK_AHEAD_SECONDS later.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.frame_series import (
    compute_moving_mean,
    find_crossing_frames,
    lag_frames,
    rank_ascending,
)
from horace.core.domain.race import Race
from horace.core.domain.trajectory import CausalTrajectory, Kinematics
from horace.core.tracking.course import Course
from horace.core.tracking.gap_filling import compute_rate_of_change, extrapolate_gaps, forward_fill
from horace.core.tracking.non_finishers import compute_stopped_mask
from horace.core.tracking.position_grid import (
    MAX_GATE_WIDTH_M,
    MAX_SPEED,
    PositionGrid,
    UtmZone,
    compute_cumulative_distance,
)
from horace.core.tracking.race_grid import build_race_grid
from horace.core.tracking.rail import OFF_COURSE_M
from horace.core.units import CLEARANCE_M

LOOK_AHEAD_SECONDS = 0.9  # half-width of the window that smooths speed and turn rate
RAIL_WINDOW_SECONDS = 30.0  # over this, the innermost runner's mean path is taken to follow the day's rail
MAX_STALLS_DEPTH_M = 6.0  # a field that is spread over more than this at the start did not leave stalls


@dataclass(frozen=True)
class CourseFixes:
    """A grid's fixes in course coordinates, before gaps are filled. Arrays have shape (frames, runners)."""

    grid: PositionGrid
    course: Course
    station_m: FloatArray
    off_rail_m: FloatArray
    valid_mask: BoolArray  # valid in the grid, on the course, and reachable from the gate
    speed: FloatArray  # m/s
    turn_rate: FloatArray  # degrees per second
    excluded_mask: BoolArray  # the runner has left the race

    def exclude_cells(self, mask: BoolArray) -> CourseFixes:
        """Return a copy with no fix, and no filled gap, where `mask` is true."""
        return replace(self, valid_mask=self.valid_mask & ~mask, excluded_mask=self.excluded_mask | mask)

    def build_kinematics(self, station_m: FloatArray, off_rail_m: FloatArray) -> Kinematics:
        """Build kinematics from gap-filled coordinates. All values are NaN where `station_m` is."""
        station_m = np.where(self.excluded_mask, np.nan, station_m)
        off_rail_m = np.where(self.excluded_mask, np.nan, off_rail_m)
        nan_if_unobserved = np.where(np.isnan(station_m), np.nan, 0)
        points = self.course.to_xy(station_m, off_rail_m)
        metres_to_go = self.course.compute_metres_to_go(station_m, off_rail_m)
        return Kinematics(
            metres_to_go=metres_to_go,
            metres_off_rail=np.maximum(off_rail_m, 0),
            metres_run=compute_cumulative_distance(points, ~np.isnan(station_m)) + nan_if_unobserved,
            speed=self.speed + nan_if_unobserved,
            turn_rate=self.turn_rate + nan_if_unobserved,
            curvature=np.interp(station_m, self.course.rail.stations, self.course.curvature),
            position=rank_ascending(metres_to_go),
        )


def build_causal_trajectory(
    race: Race, positions: pd.DataFrame, course: Course, zone: UtmZone | None
) -> CausalTrajectory:
    """Build the trajectory of a race in progress from `positions`, its `positions` rows received so far.

    `course` must have been fitted in `zone`, the track's UTM zone (None selects it from the coordinates).
    Speed and turn rate in the last LOOK_AHEAD_SECONDS are provisional, and earlier frames are final.
    Raises `RaceError` as `build_race_grid` does, which includes having fewer than three frames.
    """
    return run_causal_pass(project_onto_course(build_race_grid(race, positions, zone), course), race)


def project_onto_course(grid: PositionGrid, course: Course) -> CourseFixes:
    """Convert `grid` to course coordinates, reject fixes that are off the course, and estimate speeds."""
    station_m, off_rail_m = course.locate_positions(grid)
    max_progress_m = MAX_GATE_WIDTH_M + MAX_SPEED * grid.elapsed_seconds[:, None]
    is_reachable = station_m - course.gate_station_m <= max_progress_m
    valid_mask = grid.valid_mask & (np.abs(off_rail_m) < OFF_COURSE_M) & is_reachable
    speed, turn_rate = _compute_speed_and_turn_rate(grid, valid_mask, course.handedness)
    if course.is_reference:
        innermost_m = np.fmin.reduce(np.where(valid_mask, off_rail_m, np.nan), axis=1, keepdims=True)
        rail_shift_m = (
            compute_moving_mean(innermost_m, round(RAIL_WINDOW_SECONDS / grid.row_seconds)) - CLEARANCE_M
        )
        off_rail_m = off_rail_m - np.nan_to_num(rail_shift_m)
    return CourseFixes(
        grid, course, station_m, off_rail_m, valid_mask, speed, turn_rate, np.zeros_like(valid_mask)
    )


def run_causal_pass(fixes: CourseFixes, race: Race) -> CausalTrajectory:
    """Build a trajectory in which gaps are extrapolated from earlier fixes, and stopped runners leave."""
    grid = fixes.grid
    station_m = extrapolate_gaps(fixes.station_m, fixes.valid_mask, grid.row_seconds)
    off_rail_m = forward_fill(fixes.off_rail_m, fixes.valid_mask, grid.row_seconds)
    is_before_wire = compute_racing_mask(fixes.course.compute_metres_to_go(station_m, off_rail_m))
    stopped_mask = compute_stopped_mask(grid, fixes.speed + station_m * 0, is_before_wire)
    causal = fixes.exclude_cells(stopped_mask).build_kinematics(station_m, off_rail_m)
    racing_mask = compute_racing_mask(causal.metres_to_go)
    return CausalTrajectory(
        tier="tracking",
        frame=grid.frame,
        elapsed_seconds=grid.elapsed_seconds,
        decay_steps=grid.frame * race.decay_steps_per_frame,
        clock_start_seconds=find_clock_start(causal, grid.elapsed_seconds, race),
        total_m=race.total_m,
        scored_frame_count=int(racing_mask.all(axis=1).sum()),
        finished=not racing_mask.all(),
        causal=causal,
        draw=np.where(
            np.isnan(race.draw) & race.has_stalls, _infer_draw(station_m[0], off_rail_m[0]), race.draw
        ),
    )


def compute_racing_mask(metres_to_go: FloatArray) -> BoolArray:
    """Return a (frames, runners) mask that is true until the runner is observed at or past the wire."""
    return ~(np.fmin.accumulate(metres_to_go, axis=0) <= 0)


def find_clock_start(kinematics: Kinematics, elapsed_seconds: FloatArray, race: Race) -> float:
    """Return the elapsed seconds at which the first runner completes the run-up.

    It is 0 without a run-up, and the first frame's time while no runner has been observed to complete it.
    """
    if not race.run_up_m:
        return 0.0
    (rows,) = find_crossing_frames(kinematics.metres_to_go, np.array([race.distance_m]))
    return float(
        np.interp(np.nan_to_num(np.fmin.reduce(rows)), np.arange(len(elapsed_seconds)), elapsed_seconds)
    )


def _compute_speed_and_turn_rate(
    grid: PositionGrid, valid_mask: BoolArray, handedness: int
) -> tuple[FloatArray, FloatArray]:
    row_seconds = grid.row_seconds
    velocity = compute_rate_of_change(grid.points, valid_mask, row_seconds)
    velocity[np.abs(velocity) > MAX_SPEED] = np.nan
    velocity = forward_fill(velocity, ~np.isnan(velocity), row_seconds)
    turn_rate = handedness * np.degrees(np.angle(velocity * lag_frames(velocity).conj())) / row_seconds
    # Velocity is a backward difference, so a window centred on the frame has one row fewer before it.
    frames_after = int(LOOK_AHEAD_SECONDS / row_seconds)
    window = max(frames_after - 1, 0), frames_after
    return compute_moving_mean(np.abs(velocity), *window), compute_moving_mean(turn_rate, *window)


def _infer_draw(station_m: FloatArray, off_rail_m: FloatArray) -> FloatArray:
    """Rank the runners by their first frame's `off_rail_m`. All are NaN unless all are observed abreast."""
    return np.where(np.ptp(station_m) <= MAX_STALLS_DEPTH_M, rank_ascending(off_rail_m), np.nan)
