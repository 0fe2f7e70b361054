"""A smoothed, evenly spaced polyline, with conversions to and from coordinates along and across it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from horace.core.domain.array_types import FloatArray, PointArray

SPACING_M = 4.0  # a chord this long lies within 2 cm of a racecourse's bend
SMOOTHING_M = 68.0  # filter window: removes stride and sensor noise, and preserves a turn's shape
_HALF_WIDTH = round(SMOOTHING_M / SPACING_M) // 2
# The value at 0 of a quadratic fitted to the window. Importing it from scipy.signal takes 0.4 s.
_KERNEL = np.linalg.pinv(np.vander(np.arange(-_HALF_WIDTH, _HALF_WIDTH + 1), 3))[-1]


@dataclass(frozen=True)
class Polyline:
    """Points SPACING_M apart. A station is a distance along the line, extended straight past its ends."""

    points: PointArray

    @classmethod
    def from_points(cls, points: PointArray) -> Self:
        """Resample the ordered `points` and smooth them with a Savitzky-Golay filter."""
        padded = np.pad(_resample_evenly(points), _HALF_WIDTH, mode="reflect", reflect_type="odd")
        return cls(_resample_evenly(np.convolve(padded, _KERNEL, "valid")))

    @cached_property
    def stations(self) -> FloatArray:
        """The station of each point, in metres."""
        return np.arange(len(self.points)) * SPACING_M

    @cached_property
    def heading(self) -> PointArray:
        """The unit tangent at each point."""
        tangent = np.gradient(self.points)
        return tangent / np.abs(tangent)

    @cached_property
    def cumulative_turn(self) -> FloatArray:
        """The change of heading since the first point, in radians, positive to the left."""
        return np.unwrap(np.angle(self.heading / self.heading[0]))

    @cached_property
    def point_index(self) -> KDTree:
        return KDTree(self.points[:, None].view(float))

    @cached_property
    def _steps(self) -> tuple[PointArray, PointArray]:
        """The change of `points` and of `heading` from each point to the next, and 0 at the last."""
        return np.r_[np.diff(self.points), 0], np.r_[np.diff(self.heading), 0]

    def interpolate_pose(self, station_m: FloatArray) -> tuple[PointArray, PointArray]:
        """Return the point and the tangent at each of `station_m`. Even spacing avoids a binary search."""
        clipped_m = np.minimum(np.maximum(station_m, 0), self.stations[-1])
        index = np.fmax(clipped_m / SPACING_M, 0).astype(int)  # 0 for NaN
        fraction = clipped_m / SPACING_M - index
        point_steps, heading_steps = self._steps
        heading = self.heading.take(index) + fraction * heading_steps.take(index)
        point = self.points.take(index) + fraction * point_steps.take(index)
        return point + (station_m - clipped_m) * heading, heading

    def to_xy(self, station_m: FloatArray, left_m: FloatArray) -> PointArray:
        """Return the points that are `left_m` to the left of the line at `station_m`."""
        point, heading = self.interpolate_pose(station_m)
        return point + 1j * heading * left_m

    def locate_points(
        self, points: PointArray, initial_station_m: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the station and the leftward offset of each of `points`, in metres.

        Iterating from `initial_station_m` selects the right lap where the line overlaps itself.
        """
        station_m = initial_station_m
        for _ in range(4):
            point, heading = self.interpolate_pose(station_m)
            offset = (points - point) * heading.conj()
            station_m = station_m + offset.real
        return station_m, offset.imag


def _resample_evenly(points: PointArray) -> PointArray:
    cumulative_m = np.r_[0, np.abs(np.diff(points)).cumsum()]
    return np.interp(np.arange(0, cumulative_m[-1], SPACING_M), cumulative_m, points)
