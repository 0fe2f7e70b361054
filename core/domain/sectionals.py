"""Conversions between sectional times and trajectories."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from horace.core.domain.array_types import FloatArray, IntArray
from horace.core.domain.frame_series import (
    divide_or_nan,
    find_crossing_frames,
    interpolate_at_frames,
    rank_ascending,
)
from horace.core.domain.race import Race
from horace.core.domain.trajectory import Kinematics, RaceTrajectory
from horace.core.errors import RaceError
from horace.core.units import FURLONG_M, NEW_YORK_FRAME_SECONDS

SECTION_M = {"imperial": 2 * FURLONG_M, "metric": 400.0}
MIN_SECTION_FRACTION = 0.45  # a shorter first section is merged into the second, as in Hong Kong
TYPICAL_SPEED = 16.5  # m/s; converts a margin or an untimed call's distance to seconds


def build_trajectory_from_sections(race: Race, rows: Mapping[str, NDArray[Any]]) -> RaceTrajectory:
    """Build a trajectory from one race's `rows` of the `sections` table, given as an array per column."""
    runner_indices = {number: index for index, number in enumerate(race.program_numbers)}
    runner = np.array([runner_indices.get(number, -1) for number in rows["program_number"]])
    is_starter = runner >= 0
    if not is_starter.any():
        raise RaceError("none of its sectional times is for a horse that started")
    call, first_rows, call_indices = np.unique(
        rows["call"][is_starter], return_index=True, return_inverse=True
    )
    grids = np.full((3, len(call), len(runner_indices)), np.nan)
    grids[:, call_indices, runner[is_starter]] = [
        rows[name][is_starter] for name in ("seconds", "position", "behind_m")
    ]
    trajectory = build_trajectory_from_calls(race, call, rows["metres_to_go"][is_starter][first_rows], *grids)
    if "par_seconds" not in rows or np.isnan(grids[0]).all(axis=1).any():  # an untimed call has no pace
        return trajectory
    return replace(trajectory, par_seconds=rows["par_seconds"][is_starter][first_rows])


def build_trajectory_from_calls(
    race: Race,
    call: IntArray,
    metres_to_go: FloatArray,
    seconds: FloatArray,
    position: FloatArray,
    behind_m: FloatArray,
) -> RaceTrajectory:
    """Build a trajectory with one frame per call, taken when the leader passes it.

    `call` and `metres_to_go` have shape (calls,). `seconds`, `position` and `behind_m` have shape (calls,
    runners), with NaN where unknown. Raises `RaceError` unless `metres_to_go` strictly decreases.
    """
    if np.any(np.diff(metres_to_go) >= 0) or metres_to_go[0] >= race.distance_m:
        raise RaceError("its calls do not get nearer the wire one by one")
    distance_run_m = (race.distance_m - metres_to_go)[:, None]
    leader_seconds = np.fmin.reduce(seconds, axis=1, keepdims=True)
    elapsed = np.where(np.isnan(leader_seconds), distance_run_m / TYPICAL_SPEED, leader_seconds)
    runner_seconds = np.where(np.isnan(seconds), leader_seconds + behind_m / TYPICAL_SPEED, seconds)
    speed = divide_or_nan(
        np.diff(distance_run_m, axis=0, prepend=0), np.diff(runner_seconds, axis=0, prepend=0)
    )
    # Times are preferred to margins, which are rounded to a quarter of a length.
    gap_m = np.where(
        np.isnan(seconds), behind_m, (seconds - leader_seconds) * np.nan_to_num(speed, nan=TYPICAL_SPEED)
    )
    nan_grid = np.full(gap_m.shape, np.nan)
    kinematics = Kinematics(
        metres_to_go=metres_to_go[:, None] + gap_m,
        metres_off_rail=nan_grid,
        metres_run=distance_run_m - gap_m,
        speed=speed,
        turn_rate=nan_grid,
        curvature=nan_grid,
        position=rank_ascending(np.where(np.isnan(position), rank_ascending(gap_m), position)),
    )
    return RaceTrajectory(
        tier="sectionals",
        frame=call,
        elapsed_seconds=elapsed[:, 0],
        decay_steps=elapsed[:, 0] / NEW_YORK_FRAME_SECONDS,
        clock_start_seconds=0.0,
        total_m=race.distance_m,
        scored_frame_count=int((metres_to_go > 0).sum()),
        finished=bool(metres_to_go[-1] == 0),
        causal=kinematics,
        interpolated=kinematics,
        xy=np.stack([nan_grid, nan_grid], axis=2),
        repaired=np.zeros(gap_m.shape, bool),
        wire_frame=nan_grid[0],
        finish_seconds=seconds[-1] if metres_to_go[-1] == 0 else nan_grid[0],
        draw=race.draw,
        pulled_up=np.zeros(gap_m.shape[1], bool),
        faults=tuple(
            "call missing" if missing_count else ""
            for missing_count in np.isnan(kinematics.position).sum(axis=0)
        ),
    )


def compute_call_marks(
    distance_m: float, units: str, origin: Literal["start", "wire"] = "wire", marks_per_section: int = 1
) -> FloatArray:
    """Return the metres to go at each call, descending to 0.

    Full sections are counted from `origin`: the wire in sectional feeds, and the start in official fractions.
    `marks_per_section` subdivides each section.
    """
    section_m = SECTION_M[units] / marks_per_section
    offsets_m = np.arange(0, distance_m - MIN_SECTION_FRACTION * section_m, section_m)
    return offsets_m[::-1] if origin == "wire" else np.r_[distance_m - offsets_m[1:], 0]


def sample_at_calls(trajectory: RaceTrajectory, marks: FloatArray) -> dict[str, FloatArray]:
    """Return `seconds`, `position` and `behind_m` at `marks` (metres to go), as (marks, runners) arrays."""
    rows = find_crossing_frames(trajectory.interpolated.metres_to_go, marks)
    rows[np.ix_(marks == 0, trajectory.pulled_up)] = np.nan
    leader_rows = np.broadcast_to(np.fmin.reduce(rows, axis=1, keepdims=True), rows.shape)
    return {
        "seconds": np.interp(rows, np.arange(len(trajectory.frame)), trajectory.seconds),
        "position": rank_ascending(rows),
        "behind_m": np.maximum(
            interpolate_at_frames(trajectory.interpolated.metres_to_go, leader_rows) - marks[:, None], 0
        ),
    }
