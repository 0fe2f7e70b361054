"""A race's stored `frames` rows as (frames, runners) arrays for the replay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from horace.core.domain.array_types import BoolArray, FloatArray, IntArray
from horace.core.domain.frame_series import rank_ascending

PREDICTION_COLUMNS = ("efp", "efp_market", "efp_energy", "win_probability", "win_probability_running")
REPLAY_COLUMNS = (
    "x",
    "y",
    "metres_to_go",
    "metres_off_rail",
    "gap_m",
    "position",
    "speed",
    "stride_frequency",
    "repaired",
    *PREDICTION_COLUMNS,
)


@dataclass(frozen=True)
class ReplayFrames:
    seconds: FloatArray  # the race clock at each frame
    series: dict[str, FloatArray]  # each of COLUMNS, as frames by runners
    call_frames: IntArray | None = None  # for sectionals: the measured frames; the rest are interpolated

    @classmethod
    def from_rows(cls, frames: pd.DataFrame, program_numbers: Sequence[str]) -> Self:
        """Pivot one race's rows of the `frames` table, with runners in the order of `program_numbers`."""
        seconds, frame = np.unique(frames["seconds"], return_inverse=True)
        runner = pd.Index(program_numbers).get_indexer(frames["program_number"])
        grids = np.full((len(REPLAY_COLUMNS), len(seconds), len(program_numbers)), np.nan)
        grids[:, frame, runner] = frames.reindex(columns=REPLAY_COLUMNS).to_numpy(float).T
        replay_frames = cls(seconds, dict(zip(REPLAY_COLUMNS, grids, strict=True)))
        if not replay_frames.is_field_observed:
            replay_frames["position"][:] = replay_frames["gap_m"][:] = np.nan
        return replay_frames

    def __getitem__(self, name: str) -> FloatArray:
        return self.series[name]

    @property
    def observed_mask(self) -> BoolArray:
        return ~np.isnan(self["metres_to_go"])

    @property
    def is_field_observed(self) -> bool:
        """Whether at least half the runners are observed, which positions and gaps require."""
        return bool(self.observed_mask.any(axis=0).mean() >= 0.5)

    def compute_expected_place(self, estimate: str) -> FloatArray:
        """Return the EFP `estimate` as a place, from 1, among the runners that have one at each frame."""
        return 1 + self[estimate] * ((~np.isnan(self[estimate])).sum(axis=1, keepdims=True) - 1)

    def find_finish_frames(self, finish_seconds: FloatArray) -> IntArray:
        """Return the frame at which each runner finishes. One with a NaN time gets the last finisher's."""
        frames = np.searchsorted(self.seconds, finish_seconds).clip(max=len(self.seconds) - 1)
        has_time = ~np.isnan(finish_seconds)
        return np.where(has_time, frames, frames[has_time].max() if has_time.any() else len(self.seconds) - 1)

    def compute_running_order(self, finish: FloatArray, finish_seconds: FloatArray) -> FloatArray:
        """Return (frames, runners) ranks: finishers by `finish`, then those racing, then the unobserved."""
        runner_count = len(finish)
        finished_mask = np.arange(len(self.seconds))[:, None] >= self.find_finish_frames(finish_seconds)
        racing_key = np.nan_to_num(self["position"], nan=runner_count + 1) + ~self.observed_mask
        return rank_ascending(np.where(finished_mask & ~np.isnan(finish), finish, runner_count + racing_key))
