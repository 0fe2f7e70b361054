"""Simulated racecourses: two straights and two semicircles, some with a chute on the back straight."""

from dataclasses import dataclass, replace

import numpy as np
import utm

from horace.core.domain.array_types import FloatArray, PointArray

RUNNING_LINE_M = 1.0  # distances are measured this far off the rail
UTM_ZONE = (17, "S")


@dataclass(frozen=True)
class OvalCourse:
    """An oval whose coordinates are metres to go along the running line, and metres off the rail."""

    code: str  # D dirt or T turf
    radius_m: float  # of the rail on the turns
    straight_m: float
    run_in_m: float  # from the last turn to the wire
    furlongs: tuple[float, ...]  # its race distances
    chute_m: float = 0.0  # extension of the back straight beyond its turn

    @property
    def turn_m(self) -> float:
        return np.pi * (self.radius_m + RUNNING_LINE_M)

    @property
    def lap_m(self) -> float:
        return 2 * (self.turn_m + self.straight_m)

    def with_rail_out(self, metres: float) -> OvalCourse:
        return replace(self, radius_m=self.radius_m + metres)

    def _compute_metres_before_straight(self, metres_to_go: FloatArray, total_m: float) -> FloatArray:
        """Return metres before the home straight starts, modulo one lap unless the race uses the chute."""
        before_straight_m = metres_to_go - self.run_in_m
        chute_start_m = total_m - self.run_in_m - self.turn_m - self.straight_m
        is_in_chute = (0 < chute_start_m <= self.chute_m) & (before_straight_m > self.turn_m)
        return np.where(
            is_in_chute,
            before_straight_m,
            (before_straight_m + self.straight_m + self.turn_m) % self.lap_m - self.lap_m / 2,
        )

    def _compute_turn_angle(self, before_straight_m: FloatArray) -> FloatArray:
        """Return the radians round a turn, from 0 on the home straight to ±π on the back straight."""
        metres = np.where(
            before_straight_m > 0, before_straight_m, np.minimum(before_straight_m + self.straight_m, 0)
        )
        return np.clip(metres / self.turn_m, -1, 1) * np.pi

    def compute_curvature(self, metres_to_go: FloatArray, total_m: float) -> FloatArray:
        angle = np.abs(self._compute_turn_angle(self._compute_metres_before_straight(metres_to_go, total_m)))
        return ((angle > 0) & (angle < np.pi)) / (self.radius_m + RUNNING_LINE_M)

    def to_xy(self, metres_to_go: FloatArray, metres_off_rail: FloatArray, total_m: float) -> PointArray:
        """Return x + iy from the centre of a left-handed oval whose home straight runs east on its south
        side.
        """
        before_straight_m = self._compute_metres_before_straight(metres_to_go, total_m)
        axis_m = np.clip(-before_straight_m, 0, self.straight_m) + np.maximum(
            before_straight_m - self.turn_m, 0
        )
        outward_normal = -1j * np.exp(-1j * self._compute_turn_angle(before_straight_m))
        return axis_m - self.straight_m / 2 + (self.radius_m + metres_off_rail) * outward_normal


@dataclass(frozen=True)
class Track:
    code: str
    hand: int  # 1 left-handed, -1 right-handed
    centre: complex  # UTM easting + i northing
    heading: float  # radians anticlockwise from east
    dirt: OvalCourse
    turf: OvalCourse

    def to_coordinates(self, points: PointArray) -> tuple[FloatArray, FloatArray]:
        """Return the latitudes and longitudes of `points` from `OvalCourse.to_xy`."""
        utm_points = self.centre + (points if self.hand > 0 else -points.conj()) * np.exp(1j * self.heading)
        return utm.to_latlon(utm_points.real, utm_points.imag, *UTM_ZONE)


TRACKS = (
    Track(
        "SIMA",
        1,
        480_000 + 4_200_000j,
        0.3,
        OvalCourse("D", 150, 430, 350, (5.5, 6, 6, 7, 8, 9), chute_m=420),
        OvalCourse("T", 116, 430, 350, (5.5, 8, 8.5)),
    ),
    Track(
        "SIMB",
        1,
        520_000 + 4_100_000j,
        -1.1,
        OvalCourse("D", 128, 400, 310, (5, 6, 6.5, 8.5), chute_m=240),
        OvalCourse("T", 98, 400, 310, (5, 8, 8.5)),
    ),
    Track(
        "SIMC",
        -1,
        505_000 + 4_300_000j,
        2.2,
        OvalCourse("D", 135, 480, 400, (6, 7, 9), chute_m=150),
        OvalCourse("T", 168, 480, 400, (6, 7, 8, 10), chute_m=260),
    ),
)
