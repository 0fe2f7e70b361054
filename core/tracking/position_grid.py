"""One race's position fixes as a (frames, runners) grid of UTM points, with masks of the invalid ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import utm

from horace.core.domain.array_types import BoolArray, FloatArray, IntArray, PointArray
from horace.core.domain.frame_series import find_last_valid_frames, lag_frames, take_at_frames

UtmZone = tuple[int, bool]  # UTM zone number, and whether north of the equator

MAX_SPEED = 23.0  # m/s; no thoroughbred has been timed above 21
NOISE_M = 3.0  # upper bound on a valid fix's distance from its predicted position
MAX_ACCELERATION = 10.0  # m/s², twice a horse's acceleration from the gate
HEADING_SECONDS = 1.0  # window of the velocity estimate, which averages out one noisy fix
ZONE_COUNT = 60
MAX_GATE_WIDTH_M = 40.0  # a first fix further than this from the field's median is invalid


@dataclass(frozen=True)
class PositionGrid:
    frame: IntArray
    frame_seconds: float  # duration of one step of `frame`; rows may be several steps apart
    points: PointArray  # (frames, runners), NaN where the feed has no row
    zone: UtmZone

    @property
    def row_seconds(self) -> float:
        return float(self.frame[1] - self.frame[0]) * self.frame_seconds

    @cached_property
    def elapsed_seconds(self) -> FloatArray:
        """Seconds since the gate opened, for each row."""
        return (self.frame - 1) * self.frame_seconds

    @cached_property
    def frozen_mask(self) -> BoolArray:
        """Exact repeats of the previous fix. A working sensor never gives one, even on a standing horse."""
        is_repeated = self.points == lag_frames(self.points)
        is_repeated[0] = False
        return is_repeated

    @cached_property
    def spike_mask(self) -> BoolArray:
        """Fixes that are unreachable from the runner's earlier fixes. No later row is read."""
        points = np.where(self.frozen_mask, np.nan, self.points)
        spikes = np.zeros(points.shape, bool)
        first_points = points[0][~np.isnan(points[0])]
        spikes[0] = (
            np.abs(points[0] - (np.median(first_points.real) + 1j * np.median(first_points.imag)))
            > MAX_GATE_WIDTH_M
        )
        points[spikes] = np.nan
        window_rows = max(1, round(HEADING_SECONDS / self.row_seconds))
        window_seconds = np.clip(np.arange(len(points)), 1, window_rows)[:, None] * self.row_seconds
        velocity = (points - lag_frames(points, window_rows)) / window_seconds
        expected = lag_frames(points + velocity * self.row_seconds)
        is_near_expected = np.abs(points - expected) <= _compute_tolerance_m(self.row_seconds)
        for runner in np.flatnonzero(~is_near_expected.all(axis=0)):
            spikes[_find_unreachable_rows(points[:, runner], self.row_seconds, window_rows), runner] = True
        return spikes

    @cached_property
    def valid_mask(self) -> BoolArray:
        return ~(np.isnan(self.points) | self.frozen_mask | self.spike_mask)

    @property
    def fix_count(self) -> int:
        return int((~np.isnan(self.points)).sum())

    @cached_property
    def _step_lengths(self) -> tuple[FloatArray, FloatArray]:
        """Metres from each runner's previous valid fix, and the maximum plausible metres."""
        previous_rows = lag_frames(find_last_valid_frames(self.valid_mask))
        seconds = (np.arange(len(self.frame))[:, None] - previous_rows) * self.row_seconds
        metres = np.nan_to_num(
            np.where(self.valid_mask, np.abs(self.points - take_at_frames(self.points, previous_rows)), 0)
        )
        return metres, NOISE_M + MAX_SPEED * seconds

    @property
    def jump_mask(self) -> BoolArray:
        """True from a runner's first step that exceeds the plausible maximum by MAX_GATE_WIDTH_M."""
        metres, max_metres = self._step_lengths
        return np.logical_or.accumulate(metres > max_metres + MAX_GATE_WIDTH_M, axis=0)

    @cached_property
    def metres_run(self) -> FloatArray:
        """Cumulative metres between valid fixes. A runner first observed late starts at the median."""
        cumulative_m = np.minimum(*self._step_lengths).cumsum(axis=0)
        first_row = self.valid_mask.argmax(axis=0)
        return cumulative_m + (
            np.median(cumulative_m[:, first_row == first_row.min()], axis=1)[first_row]
            if first_row.any()
            else 0
        )

    @cached_property
    def contiguous_metres(self) -> FloatArray:
        """Each runner's total metres between valid fixes in consecutive rows, before any jump."""
        return (self._step_lengths[0] * (lag_frames(self.valid_mask) & ~self.jump_mask)).sum(axis=0)

    @property
    def median_speed(self) -> float:
        """The median speed over all fixes, valid or not, in m/s."""
        steps = np.abs(np.diff(self.points, axis=0))
        return float(np.median(steps[steps > 0])) / self.row_seconds if (steps > 0).any() else 0.0

    def project_coordinates(self, latitude: FloatArray, longitude: FloatArray) -> PointArray:
        """Project degrees of `latitude` and `longitude` to this grid's UTM zone."""
        return _project_to_utm(latitude, longitude, self.zone)


def select_zone(latitude: FloatArray, longitude: FloatArray, track_zone: UtmZone | None = None) -> UtmZone:
    """Return `track_zone` if it contains or adjoins the median coordinate, otherwise the median's zone."""
    median = float(np.median(latitude)), float(np.median(longitude))
    number = utm.latlon_to_zone_number(*median)
    if track_zone and (number - track_zone[0]) % ZONE_COUNT in (0, 1, ZONE_COUNT - 1):
        return track_zone
    return number, median[0] >= 0


def build_position_grid(
    runner: IntArray,
    frame: IntArray,
    latitude: FloatArray,
    longitude: FloatArray,
    runner_count: int,
    frame_seconds: float,
    track_zone: UtmZone | None,
) -> PositionGrid:
    """Pivot one race's fixes to a grid at the median frame step, and drop those between steps.

    The four arrays have shape (fixes,) and must span two frames or more. `runner` is the column index.
    """
    unique_frames = np.unique(frame)
    frame_step = int(np.median(np.diff(unique_frames)))
    is_on_grid = (frame - unique_frames[len(unique_frames) // 2]) % frame_step == 0
    grid_frames = np.arange(frame[is_on_grid].min(), unique_frames[-1] + 1, frame_step)
    zone = select_zone(latitude, longitude, track_zone)
    points = np.full((len(grid_frames), runner_count), np.nan, complex)
    points[(frame[is_on_grid] - grid_frames[0]) // frame_step, runner[is_on_grid]] = _project_to_utm(
        latitude, longitude, zone
    )[is_on_grid]
    return PositionGrid(grid_frames, frame_seconds, points, zone)


def compute_cumulative_distance(points: PointArray, valid_mask: BoolArray) -> FloatArray:
    """Return the cumulative straight-line metres between valid `points`, as (frames, runners)."""
    steps = np.abs(points - take_at_frames(points, lag_frames(find_last_valid_frames(valid_mask))))
    return np.nancumsum(np.where(valid_mask, steps, 0), axis=0)


def _project_to_utm(latitude: FloatArray, longitude: FloatArray, zone: UtmZone) -> PointArray:
    east, north, *_ = utm.from_latlon(latitude, longitude, force_zone_number=zone[0], force_northern=zone[1])
    return east + 1j * north


def _compute_tolerance_m(seconds: float) -> float:
    return NOISE_M + MAX_ACCELERATION * seconds**2 / 2


def _find_unreachable_rows(runner_points: PointArray, row_seconds: float, window_rows: int) -> list[int]:
    """Return one runner's outlier rows. It is sequential, so no rejected fix affects a later prediction."""
    points = runner_points.tolist()
    accepted_rows: list[int] = []
    outlier_rows: list[int] = []
    rejected_rows = []

    def is_consistent(history: list[int], row: int) -> bool:
        last_row, first_row = history[-1], history[max(-len(history), -window_rows - 1)]
        seconds = (row - last_row) * row_seconds
        if first_row == last_row:
            return abs(points[row] - points[last_row]) <= NOISE_M + MAX_SPEED * seconds
        expected = points[last_row] + (points[last_row] - points[first_row]) * (row - last_row) / (
            last_row - first_row
        )
        return abs(points[row] - expected) <= _compute_tolerance_m(seconds)

    for row in np.flatnonzero(~np.isnan(runner_points)).tolist():
        if not accepted_rows or is_consistent(accepted_rows, row):
            accepted_rows.append(row)
            outlier_rows = []
            continue
        outlier_rows = [*outlier_rows, row] if outlier_rows and is_consistent(outlier_rows, row) else [row]
        if len(outlier_rows) > window_rows:  # HEADING_SECONDS of consistent outliers: accept the new position
            accepted_rows, outlier_rows = outlier_rows, []
        else:
            rejected_rows.append(row)
    return rejected_rows
