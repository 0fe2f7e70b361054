"""Estimation of the inner rail from the runners' positions.

A race's own inside line gives the shape, including its chute and laps. The same day's other races on the
course correct it where this field raced wide. Days are not pooled, because turf rails move.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from horace.core.domain.array_types import FloatArray
from horace.core.tracking.polyline import SPACING_M, Polyline
from horace.core.tracking.position_grid import PositionGrid
from horace.core.units import CLEARANCE_M

OFF_COURSE_M = 50.0  # wider than any racecourse
MAX_ALIGNED_DISTANCE_M = 6.0  # inside lines further apart are on different parts of the course
MAX_ALIGNED_RADIANS = np.radians(4)  # at a larger angle, one is on a chute and the other on the turn
BLEND_M = 24.0  # standard deviation of the Gaussian filter applied to corrections
MIN_TURN_RADIANS = np.radians(30)  # a smaller total turn does not determine the handedness


def fit_inside_line(grid: PositionGrid, direction: str | None) -> tuple[Polyline, int]:
    """Return the inner envelope of the runners' paths, and the handedness (1 left, -1 right).

    `direction` ("left" or "right") is used only where the course is too straight to determine it.
    """
    reference_runner = np.argmax(grid.contiguous_metres)
    reference_rows = np.flatnonzero((grid.valid_mask & ~grid.jump_mask)[:, reference_runner])
    line = Polyline.from_points(grid.points[reference_rows, reference_runner])
    if abs(line.cumulative_turn[-1]) > MIN_TURN_RADIANS:
        handedness = int(np.sign(line.cumulative_turn[-1]))
    else:
        handedness = -1 if direction == "right" else 1
    station_m, left_m = line.locate_points(
        grid.points, grid.metres_run - grid.metres_run[reference_rows[0], reference_runner]
    )
    is_on_course = grid.valid_mask & (np.abs(left_m) < OFF_COURSE_M)
    inward_m = np.array(
        [
            np.interp(
                line.stations,
                np.maximum.accumulate(runner_station_m[valid_mask]),
                handedness * runner_left_m[valid_mask],
                # A runner whose first fix is just past station 0 is still in the gate.
                handedness * runner_left_m[0]
                if valid_mask[0] and runner_station_m[0] < SPACING_M
                else np.nan,
                np.nan,
            )
            for runner_station_m, runner_left_m, valid_mask in zip(
                station_m.T, left_m.T, is_on_course.T, strict=True
            )
            if valid_mask.any()
        ]
    )
    # Ignore stations that under half the field reached, such as those past the wire.
    runner_counts = (~np.isnan(inward_m)).sum(axis=0)
    is_well_sampled = runner_counts * 2 >= runner_counts.max()
    innermost_m = np.interp(
        line.stations, line.stations[is_well_sampled], np.fmax.reduce(inward_m)[is_well_sampled]
    )
    return Polyline.from_points(line.to_xy(line.stations, handedness * innermost_m)), handedness


def fit_rail(inside_line: Polyline, handedness: int, other_lines: Sequence[Polyline]) -> Polyline:
    """Return the rail for `inside_line`, given `other_lines` from the same day and course."""
    inward_m = np.array(
        [
            np.zeros(len(inside_line.points)),
            *(handedness * _compute_left_offsets(inside_line, other_line) for other_line in other_lines),
        ]
    )
    descending_m = -np.sort(-inward_m, axis=0)
    # With four races or more, take the second innermost line, to reject one biased sensor.
    rank = ((~np.isnan(inward_m)).sum(axis=0) >= 4).astype(int)
    shift_m = gaussian_filter1d(np.take_along_axis(descending_m, rank[None], axis=0)[0], BLEND_M / SPACING_M)
    return Polyline.from_points(inside_line.to_xy(inside_line.stations, handedness * (shift_m + CLEARANCE_M)))


def _compute_left_offsets(inside_line: Polyline, other_line: Polyline) -> FloatArray:
    """Return the metres by which `other_line` is left of each point, or NaN where not aligned."""
    distance, nearest = other_line.point_index.query(
        inside_line.points[:, None].view(float), distance_upper_bound=MAX_ALIGNED_DISTANCE_M
    )
    nearest[np.isinf(distance)] = 0
    heading = other_line.heading[nearest]
    is_aligned = (distance < MAX_ALIGNED_DISTANCE_M) & (
        np.abs(np.angle(heading / inside_line.heading)) < MAX_ALIGNED_RADIANS
    )
    return np.where(is_aligned, ((other_line.points[nearest] - inside_line.points) / heading).imag, np.nan)
