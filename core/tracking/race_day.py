"""Tracking for one race day: fit the courses that are not stored, then build every race's trajectory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from horace.core.domain.array_types import BoolArray
from horace.core.domain.race import Race
from horace.core.domain.trajectory import RaceTrajectory
from horace.core.errors import RaceError
from horace.core.tracking.course import Course
from horace.core.tracking.polyline import Polyline
from horace.core.tracking.position_grid import PositionGrid, UtmZone
from horace.core.tracking.race_grid import build_race_grid
from horace.core.tracking.rail import fit_inside_line, fit_rail
from horace.core.tracking.reference_courses import ReferenceCourse, select_reference_course
from horace.core.tracking.trajectory_builder import build_trajectory

MIN_TRACKED_M = 150.0  # fitting a rail needs about two smoothing windows


@dataclass
class TrackedDay:
    """The output of `build_day_trajectories`, keyed by race id."""

    trajectories: dict[str, RaceTrajectory] = field(default_factory=dict)
    courses: dict[str, Course] = field(default_factory=dict)
    rejections: dict[str, str] = field(default_factory=dict)  # the reason that a race has no trajectory


def build_fittable_grid(race: Race, positions: pd.DataFrame, zone: UtmZone | None) -> PositionGrid:
    """Return `build_race_grid`'s result. Raises `RaceError` if it is too short to fit a rail to."""
    grid = build_race_grid(race, positions, zone)
    if grid.contiguous_metres.max() < MIN_TRACKED_M:
        raise RaceError(f"no runner is tracked for {MIN_TRACKED_M:g} m")
    return grid


def build_day_trajectories(
    races: Sequence[Race],
    positions: pd.DataFrame,
    stored_courses: Mapping[str, Course],
    zones: Mapping[str, UtmZone],
    references: Sequence[ReferenceCourse] = (),
    non_finishers: Mapping[str, BoolArray] | None = None,
) -> TrackedDay:
    """Build a course and a trajectory for each of one day's `races` that has rows in `positions`.

    `stored_courses` maps race ids to courses whose inputs are unchanged. `zones` maps tracks to UTM zones.
    `non_finishers` maps race ids to the runners that did not finish, according to the result.
    """
    day = TrackedDay()
    race_rows = positions.groupby("race_id", observed=True).indices
    race_grids: list[tuple[Race, PositionGrid]] = []
    for race in races:
        if race.race_id in race_rows:
            try:
                grid = build_fittable_grid(
                    race, positions.take(race_rows[race.race_id]), zones.get(race.course[0])
                )
                race_grids.append((race, grid))
            except RaceError as error:
                day.rejections[race.race_id] = str(error)

    inside_lines: dict[str, tuple[Polyline, int]] = {}
    for race, grid in race_grids:
        course = stored_courses.get(race.race_id)
        if course is None or not course.is_valid_for(grid):
            inside_lines = inside_lines or {
                other.race_id: fit_inside_line(other_grid, other.direction)
                for other, other_grid in race_grids
            }
            inside_line, handedness = inside_lines[race.race_id]
            other_lines = [
                inside_lines[other.race_id][0]
                for other, _ in race_grids
                if other is not race and other.course == race.course
            ]
            try:
                course = Course.from_rail(
                    fit_rail(inside_line, handedness, other_lines), handedness, grid, race
                )
            except RaceError as error:
                day.rejections[race.race_id] = str(error)
                continue
        day.courses[race.race_id] = course
        day.trajectories[race.race_id] = build_trajectory(
            grid,
            course,
            race,
            select_reference_course(race, grid, references),
            (non_finishers or {}).get(race.race_id),
        )
    return day
