"""The course of one race: its rail, gate and wire. It is fitted once and stored in the snapshot."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from horace.core.domain.array_types import FloatArray, PointArray
from horace.core.domain.race import Race
from horace.core.errors import RaceError
from horace.core.tracking.polyline import SPACING_M, Polyline
from horace.core.tracking.position_grid import PositionGrid
from horace.core.tracking.rail import BLEND_M, OFF_COURSE_M
from horace.core.units import CLEARANCE_M

DISTANCE_TOLERANCE = 0.1  # jump courses measure up to 5% over their nominal distance
NEAR_WIRE_M = 120.0  # excludes the point where the extended finish line crosses the back stretch
SKEW_BLEND_M = 100.0  # progress blends over this from normal to the rail to parallel to the wire

# Stored column -> attribute of Course. The keys are part of the snapshot format.
_SCALAR_COLUMNS = {
    "hand": "handedness",
    "gate": "gate_station_m",
    "wire": "wire_station_m",
    "skew": "wire_skew",
    "wire_known": "is_wire_known",
    "total_m": "total_m",
    "fixes": "fix_count",
}


@dataclass(frozen=True)
class Course:
    rail: Polyline
    handedness: int  # 1 is left-handed and -1 is right-handed
    gate_station_m: float
    wire_station_m: float
    wire_skew: float  # metres that the wire advances per metre off the rail
    is_wire_known: bool  # false if the wire was inferred from the distance
    total_m: float
    fix_count: int  # the number of fixes that it was fitted to
    is_reference: bool = False  # learned from another race, possibly with the rail in another position

    @classmethod
    def from_rail(cls, rail: Polyline, handedness: int, grid: PositionGrid, race: Race) -> Self:
        """Locate the gate and the wire on `rail`.

        Without `race.finish_line`, the wire is `race.total_m` from the gate, measured CLEARANCE_M off the
        rail. Raises `RaceError` if the finish line is inconsistent with that distance.
        """
        start_points = grid.points[0, grid.valid_mask[0]]
        gate_station_m = float(np.median(rail.locate_points(start_points, np.zeros(len(start_points)))[0]))
        ridden_m = rail.stations + handedness * rail.cumulative_turn * CLEARANCE_M - gate_station_m
        wire_station_m = float(
            np.interp(race.total_m, ridden_m, rail.stations) + max(race.total_m - ridden_m[-1], 0)
        )
        crossing = (
            _find_wire_crossing(rail, grid.project_coordinates(*race.finish_line), wire_station_m, race)
            if race.finish_line
            else None
        )
        wire_station_m, wire_skew = crossing or (wire_station_m, 0.0)
        return cls(
            rail,
            handedness,
            gate_station_m,
            wire_station_m,
            -handedness * wire_skew,
            bool(crossing),
            race.total_m,
            grid.fix_count,
        )

    def is_valid_for(self, grid: PositionGrid) -> bool:
        """Whether most fixes of `grid` are on this course. It is false if their UTM zones differ."""
        _, off_rail_m = self.locate_positions(grid)
        return bool(np.mean(np.abs(off_rail_m[grid.valid_mask]) < OFF_COURSE_M / 2) > 0.5)

    def locate_positions(self, grid: PositionGrid) -> tuple[FloatArray, FloatArray]:
        """Return each fix's station and its distance off the rail, in metres, as (frames, runners)."""
        station_m, left_m = self.rail.locate_points(grid.points, self.gate_station_m + grid.metres_run)
        return station_m, -self.handedness * left_m

    def to_xy(self, station_m: FloatArray, off_rail_m: FloatArray) -> PointArray:
        """Return points in metres east and north of where the wire meets the rail."""
        return (
            self.rail.to_xy(station_m, -self.handedness * off_rail_m)
            - self.rail.interpolate_pose(np.array(self.wire_station_m))[0]
        )

    def compute_metres_to_go(self, station_m: FloatArray, off_rail_m: FloatArray) -> FloatArray:
        """Return metres to the wire, scaled so that the gate is at `total_m`."""
        remaining_m = self.wire_station_m - station_m
        skew_weight = np.clip(1.5 - remaining_m / SKEW_BLEND_M, 0, 1)
        remaining_m = remaining_m + self.wire_skew * off_rail_m * skew_weight
        return remaining_m * self.total_m / (self.wire_station_m - self.gate_station_m)

    @cached_property
    def curvature(self) -> FloatArray:
        """Curvature at each point of the rail, in 1/m."""
        return gaussian_filter1d(
            self.handedness * np.gradient(self.rail.cumulative_turn, SPACING_M), BLEND_M / 2 / SPACING_M
        )

    def to_columns(self) -> dict[str, Any]:
        """Return this race's columns of the `courses` dataset, with one row per rail point."""
        zero_offsets = np.zeros(len(self.rail.points))
        rail_xy = self.to_xy(self.rail.stations, zero_offsets)
        return {
            "x": rail_xy.real.astype(np.float32),
            "y": rail_xy.imag.astype(np.float32),
            "metres_to_go": self.compute_metres_to_go(self.rail.stations, zero_offsets).astype(np.float32),
            "bend": self.curvature.astype(np.float32),
            "easting": self.rail.points.real,
            "northing": self.rail.points.imag,
            **{
                column: np.full(len(rail_xy), getattr(self, attribute))
                for column, attribute in _SCALAR_COLUMNS.items()
            },
        }

    @classmethod
    def from_columns(cls, columns: dict[str, Any]) -> Self:
        """Rebuild a course from the output of `to_columns`."""
        rail = Polyline(columns["easting"] + 1j * columns["northing"])
        return cls(
            rail, **{attribute: columns[column][0].item() for column, attribute in _SCALAR_COLUMNS.items()}
        )


def _find_wire_crossing(
    rail: Polyline, line_ends: PointArray, expected_station_m: float, race: Race
) -> tuple[float, float] | None:
    """Return the station and skew at which the finish line crosses the rail on the last lap.

    Returns None if the rail ends too early to tell.
    """
    line_direction = (line_ends[1] - line_ends[0]) / abs(line_ends[1] - line_ends[0])
    signed_distance_m = ((rail.points - line_ends[0]) / line_direction).imag
    crossing_indices = np.flatnonzero(
        (signed_distance_m[:-1] * signed_distance_m[1:] <= 0)
        & (np.abs(rail.points[1:] - line_ends.mean()) < NEAR_WIRE_M)
    )
    station_m = rail.stations[crossing_indices] + SPACING_M * signed_distance_m[crossing_indices] / (
        signed_distance_m[crossing_indices] - signed_distance_m[crossing_indices + 1]
    )
    tolerance_m = DISTANCE_TOLERANCE * race.total_m
    if len(crossing_indices) and np.abs(station_m - expected_station_m).min() <= tolerance_m:
        last_lap = np.abs(station_m - expected_station_m).argmin()
        relative_direction = line_direction / rail.heading[crossing_indices[last_lap]]
        return float(station_m[last_lap]), float(relative_direction.real / relative_direction.imag)
    if rail.stations[-1] > expected_station_m + tolerance_m:
        raise RaceError("its tracking does not reach the finish line near the race's distance")
    return None
