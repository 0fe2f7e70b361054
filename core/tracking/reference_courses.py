"""Courses learned from other races, on which features are computed.

A race's own course is fitted to its whole recording, so features computed on it depend on later frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from horace.core.domain.race import Race
from horace.core.tracking.course import Course
from horace.core.tracking.position_grid import PositionGrid
from horace.core.tracking.rail import fit_inside_line, fit_rail

REFERENCES_PER_DISTANCE = 2  # so that a reference race has another reference at its own distance
MAX_GATE_OFFSET_M = 25.0  # a gate further than this from the rail is in another chute
MAX_GATE_SHIFT = 0.03  # as a fraction of the distance: rail moves and run-ups shift the gate by less
MAX_EXTENSION_M = 60.0  # a rail is extended straight back by at most this, to reach an earlier gate


@dataclass(frozen=True)
class ReferenceCourse:
    """A course fitted to the race `race_id` alone."""

    race_id: str
    course_key: tuple[str, str]  # `Race.course`
    distance_m: float
    course: Course

    @classmethod
    def from_grid(cls, race: Race, grid: PositionGrid) -> Self:
        """Raises `RaceError` as `Course.from_rail` does."""
        inside_line, handedness = fit_inside_line(grid, race.direction)
        course = Course.from_rail(fit_rail(inside_line, handedness, []), handedness, grid, race)
        return cls(race.race_id, race.course, race.distance_m, course)


def select_reference_course(
    race: Race, grid: PositionGrid, references: Sequence[ReferenceCourse]
) -> Course | None:
    """Return another race's course with its gate moved to `race`'s, or None if none passes that gate.

    Only the first row of `grid` is read. The reference of the nearest distance is preferred.
    """
    start_points = grid.points[0, grid.valid_mask[0]]
    candidates = [
        item for item in references if item.course_key == race.course and item.race_id != race.race_id
    ]
    for reference in sorted(candidates, key=lambda item: abs(item.distance_m - race.distance_m)):
        course = reference.course
        length_m = race.total_m * (course.wire_station_m - course.gate_station_m) / course.total_m
        expected_station_m = course.wire_station_m - length_m
        station_m, left_m = course.rail.locate_points(
            start_points, np.full(len(start_points), expected_station_m)
        )
        gate_station_m = float(np.median(station_m))
        if (
            gate_station_m > -MAX_EXTENSION_M
            and abs(gate_station_m - expected_station_m) < MAX_GATE_SHIFT * race.total_m
            and np.abs(left_m).min() < MAX_GATE_OFFSET_M
        ):
            return replace(
                course,
                gate_station_m=gate_station_m,
                wire_station_m=course.wire_station_m if course.is_wire_known else gate_station_m + length_m,
                total_m=race.total_m,
                is_reference=True,
            )
    return None
