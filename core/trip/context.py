"""Cached arrays that the trip analysis shares: validity masks, relative positions and turns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from horace.core.domain import traffic
from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.frame_series import compute_moving_mean
from horace.core.domain.race import Race
from horace.core.domain.trajectory import RaceTrajectory

REPAIR_MARGIN_SECONDS = 1.0  # smoothing spreads a repair's error this far to each side
FRAME_SEARCH_SECONDS = 3.0
CLEAR_M = 0.5  # about a head; a smaller margin is within the sensor's error
MIN_TURN_CURVATURE = 1 / 400  # 1/m; racecourse turns have radii of 60 to 250 m
MIN_TURN_RADIANS = np.radians(60)  # a smaller angle is a dog-leg or the junction of a chute
MIN_STRAIGHT_M = 80.0  # a straight shorter than this doesn't end a turn
CLOSING_M = 400.0  # the closing call is the call nearest this many metres to go
EARLY_SHARE = 0.3  # fraction of the race run at about the first call


@dataclass(frozen=True)
class Turn:
    from_m: float  # metres to go
    to_m: float
    radians: float


@dataclass
class TripContext:
    """One race's trajectory with derived arrays, which have shape (frames, runners) unless stated."""

    race: Race
    trajectory: RaceTrajectory

    @cached_property
    def is_tracked(self) -> bool:
        return self.trajectory.tier == "tracking"

    @cached_property
    def row_seconds(self) -> float:
        """Seconds from one frame to the next."""
        return float(np.ptp(self.trajectory.elapsed_seconds[:2]) or np.inf)

    def count_frames(self, seconds: float) -> int:
        """Return the number of frames in `seconds`: at least 1, and always 1 for sectionals."""
        return max(1, round(seconds / self.row_seconds)) if self.is_tracked else 1

    @cached_property
    def metres_to_go(self) -> FloatArray:
        return self.trajectory.interpolated.metres_to_go

    @cached_property
    def leader_metres_to_go(self) -> FloatArray:
        return np.fmin.reduce(self.metres_to_go, axis=1)

    @cached_property
    def measured_mask(self) -> BoolArray:
        """Observed, and not within REPAIR_MARGIN_SECONDS of a repair."""
        repaired = self.trajectory.repaired
        if repaired.any():
            half_width = self.count_frames(REPAIR_MARGIN_SECONDS)
            repaired = compute_moving_mean(repaired.astype(float), half_width, half_width) > 0
        return ~np.isnan(self.metres_to_go) & ~repaired

    @cached_property
    def valid_mask(self) -> BoolArray:
        """Measured, and not past the wire. Events are detected only in these frames."""
        return self.measured_mask & (self.metres_to_go >= 0)

    @cached_property
    def full_field_mask(self) -> BoolArray:
        """(frames,): every runner is measured or has pulled up, so positions are exact."""
        is_retired = self.trajectory.pulled_up & np.isnan(self.metres_to_go)
        return np.all(self.measured_mask | is_retired, axis=1)

    @cached_property
    def rival_ahead_m(self) -> FloatArray:
        """(frames, runners, rivals): metres by which the rival is ahead, or NaN unless both are measured."""
        return -traffic.compute_pairwise_differences(np.where(self.measured_mask, self.metres_to_go, np.nan))

    @cached_property
    def rival_outside_m(self) -> FloatArray:
        """(frames, runners, rivals): metres by which the rival is further off the rail."""
        return traffic.compute_pairwise_differences(self.trajectory.interpolated.metres_off_rail)

    @cached_property
    def early_frame(self) -> int:
        """The frame at which early positions are taken."""
        is_past_early_call = self.leader_metres_to_go <= (1 - EARLY_SHARE) * self.trajectory.total_m
        return self.find_full_field_frame(int(is_past_early_call.argmax())) if self.is_tracked else 0

    def find_full_field_frame(self, frame: int) -> int:
        """Return the nearest frame in `full_field_mask` within FRAME_SEARCH_SECONDS, or else `frame`."""
        frame_distance = np.abs(np.arange(len(self.metres_to_go)) - frame)
        is_candidate = self.full_field_mask & (frame_distance <= self.count_frames(FRAME_SEARCH_SECONDS))
        return (
            int(np.where(is_candidate, frame_distance, len(frame_distance)).argmin())
            if is_candidate.any()
            else frame
        )

    @cached_property
    def turns(self) -> list[Turn]:
        reference_runner = (self.metres_to_go >= 0).sum(axis=0, where=~self.trajectory.pulled_up).argmax()
        metres_to_go, curvature = (
            self.metres_to_go[:, reference_runner],
            self.trajectory.interpolated.curvature[:, reference_runner],
        )
        turning_rows = np.flatnonzero((curvature > MIN_TURN_CURVATURE) & (metres_to_go >= 0))
        segments = np.split(
            turning_rows, np.flatnonzero(-np.diff(metres_to_go[turning_rows]) > MIN_STRAIGHT_M) + 1
        )
        turns = [
            Turn(
                metres_to_go[rows[0]],
                metres_to_go[rows[-1]],
                float(np.trapezoid(curvature[rows], -metres_to_go[rows])),
            )
            for rows in segments
            if len(rows)
        ]
        return [turn for turn in turns if turn.radians >= MIN_TURN_RADIANS]

    def is_valid_throughout(self, frame_count: int) -> BoolArray:
        """Return where `valid_mask` holds for a frame and all the `frame_count` frames before it."""
        invalid_counts = np.cumsum(~self.valid_mask, axis=0)
        window_mask = np.zeros_like(self.valid_mask)
        window_mask[frame_count:] = (
            invalid_counts[frame_count:] == invalid_counts[:-frame_count]
        ) & self.valid_mask[:-frame_count]
        return window_mask

    def count_rivals_passed(self, before: slice | int, after: slice | int) -> FloatArray:
        """Return the net number of rivals passed between frames `before` and `after`, by over CLEAR_M."""
        ahead_before_m, ahead_after_m = self.rival_ahead_m[before], self.rival_ahead_m[after]
        passed, was_passed = (
            (ahead_before_m > CLEAR_M) & (ahead_after_m < -CLEAR_M),
            (ahead_before_m < -CLEAR_M) & (ahead_after_m > CLEAR_M),
        )
        return (passed.astype(np.float32) - was_passed).sum(axis=-1)


def find_true_intervals(mask: BoolArray) -> list[tuple[int, int, int]]:
    """Return (runner, first frame, last frame) for each contiguous true interval of `mask`."""
    runner, edges = np.nonzero(np.diff(mask.T, axis=1, prepend=False, append=False))
    return list(zip(runner[::2].tolist(), edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))
