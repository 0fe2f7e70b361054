"""A course in drawing coordinates: the wire at the origin, and the home straight along the bottom."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray, PointArray
from horace.core.replay.frames import ReplayFrames

HOME_STRAIGHT_M = 100.0  # the stretch before the wire that is rotated to horizontal
PAST_WIRE_M = 80.0  # on a drawn oval, from the wire to the first turn
STRAIGHT_M, RADIUS_M = 430.0, 150.0  # the schematic course: an ordinary oval of about 1,800 m
SPACING_M = 5.0
ONE_TURN_RADIANS = np.radians([150, 230])  # a total turn in this range covers only one end of the oval


@dataclass(frozen=True)
class CourseGeometry:
    rail: PointArray
    metres_to_go: FloatArray  # at each point of the rail
    hand: int  # 1 is left-handed and -1 is right-handed
    skew: float = 0.0  # metres that the wire advances per metre off the rail
    rotation: complex = 1  # unit complex factor from east and north to drawing coordinates

    @classmethod
    def from_rows(cls, course: pd.DataFrame) -> Self:
        """Build the geometry from one race's rows of the `courses` table."""
        rail, metres_to_go = (
            (course["x"] + 1j * course["y"]).to_numpy(),
            course["metres_to_go"].to_numpy(float),
        )
        hand, end_m = int(course["hand"].iloc[0]), max(metres_to_go[-1], 0)
        wire_point, straight_point = np.interp([-end_m, -end_m - HOME_STRAIGHT_M], -metres_to_go, rail)
        rotation = hand * abs(wire_point - straight_point) / (wire_point - straight_point)
        return cls(rail * rotation, metres_to_go, hand, float(course["skew"].iloc[0]), rotation)

    @classmethod
    def build_schematic(cls, distance_m: float, hand: int) -> Self:
        """Build a generic oval for a race of `distance_m` that has no tracking."""
        metres_to_go = np.arange(distance_m + 4 * SPACING_M, -2 * PAST_WIRE_M, -SPACING_M)
        return cls(_compute_oval_points(-metres_to_go, hand, STRAIGHT_M, RADIUS_M), metres_to_go, hand)

    def rotate_frames(self, replay_frames: ReplayFrames) -> ReplayFrames:
        """Return `replay_frames` with `x` and `y` rotated to drawing coordinates."""
        points = (replay_frames["x"] + 1j * replay_frames["y"]) * self.rotation
        return replace(replay_frames, series=replay_frames.series | {"x": points.real, "y": points.imag})

    def to_xy(self, metres_to_go: FloatArray, metres_off_rail: FloatArray | float) -> PointArray:
        """Convert course coordinates to drawing coordinates, as x + iy in metres."""
        heading = np.gradient(self.rail)
        interpolation_axes = -metres_to_go, -self.metres_to_go
        outward_normal = -1j * self.hand * np.interp(*interpolation_axes, heading / np.abs(heading))
        return np.interp(*interpolation_axes, self.rail) + outward_normal * metres_off_rail

    def extrapolate_oval(self) -> PointArray:
        """Return approximate rail points that complete a one-turn race's oval. It is empty for others."""
        heading_radians = self.hand * np.unwrap(np.angle(np.diff(self.rail)))
        if not ONE_TURN_RADIANS[0] < heading_radians[-1] - heading_radians[0] < ONE_TURN_RADIANS[1]:
            return self.rail[:0]
        radius_m = self.rail[0].imag / 2
        back_straight_m = max(PAST_WIRE_M - self.hand * self.rail[0].real, 0)
        past_wire_m = np.arange(0, PAST_WIRE_M + np.pi * radius_m + back_straight_m, SPACING_M)
        return _compute_oval_points(past_wire_m, self.hand, back_straight_m + PAST_WIRE_M, radius_m)


def _compute_oval_points(
    past_wire_m: FloatArray, hand: int, straight_m: float, radius_m: float
) -> PointArray:
    """Return points on two straights and two semicircles. The second half lap is the first, rotated."""
    half_laps, half_lap_m = np.divmod(past_wire_m - PAST_WIRE_M, np.pi * radius_m + straight_m)
    turn_points = straight_m / 2 - 1j * radius_m * np.exp(1j * np.minimum(half_lap_m / radius_m, np.pi))
    from_centre = (turn_points - np.maximum(half_lap_m - np.pi * radius_m, 0)) * (1 - 2 * (half_laps % 2))
    point = from_centre + PAST_WIRE_M - straight_m / 2 + 1j * radius_m
    return hand * point.real + 1j * point.imag
