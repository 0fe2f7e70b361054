"""Training sets of the in-race models. A row is one runner at one frame."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray, IntArray
from horace.core.models.folds import assign_fold
from horace.core.models.race_sample import RaceSample

# A ride's frames are near duplicates, so tracking is sampled. The strides count explained frames.
TRAINING_STRIDE = 6
FINISH_STRIDE = 2  # for the last FINISH_FRAME_COUNT, in which the estimate changes fastest
FINISH_FRAME_COUNT = 4


@dataclass(frozen=True)
class RaceTrainingRows:
    """The training rows of one race."""

    date: str
    inputs: FloatArray  # (INPUT_NAMES, rows)
    target: FloatArray
    win_share: FloatArray
    frame: IntArray  # index among the selected frames, counted back from the last
    weight: FloatArray  # proportional to the number of frames that the row stands for

    @classmethod
    def from_sample(cls, sample: RaceSample) -> Self | None:
        """Select every call, or a systematic sample of tracked frames. Return None without a result."""
        if np.isnan(sample.target).all():
            return None
        frames = sample.explained_frames[::-1]
        if sample.trajectory.tier != "tracking":
            return cls.from_frames(sample, frames)
        # The offset varies by race, so that the races together cover every distance to go.
        offset = FINISH_FRAME_COUNT + zlib.crc32(sample.race.race_id.encode()) % TRAINING_STRIDE
        finish_frames, earlier_frames = (
            frames[:FINISH_FRAME_COUNT:FINISH_STRIDE],
            frames[offset::TRAINING_STRIDE],
        )
        weights = np.repeat([FINISH_STRIDE, TRAINING_STRIDE], [len(finish_frames), len(earlier_frames)])
        return cls.from_frames(sample, np.r_[finish_frames, earlier_frames], weights)

    @classmethod
    def from_frames(cls, sample: RaceSample, frames: IntArray, weights: IntArray | int = 1) -> Self:
        """Select `frames`, which are indices of scored frames in descending order, with their `weights`."""
        frame, runner = np.nonzero(sample.observed_mask[frames] & ~np.isnan(sample.target))
        inputs = sample.inputs.values[:, frames[frame], runner]
        win_share = np.nan_to_num(sample.win_share[runner])
        weight = np.broadcast_to(weights, len(frames))[frame].astype(float)
        return cls(sample.race.date, inputs, sample.target[runner], win_share, frame, weight)


@dataclass(frozen=True)
class TrainingSet:
    """The concatenated training rows of many races."""

    inputs: FloatArray  # (INPUT_NAMES, rows)
    target: FloatArray
    win_share: FloatArray
    field_index: IntArray  # equal for the runners of one race at one frame
    fold: IntArray
    is_last_frame: BoolArray  # true for one row of each ride
    weight: FloatArray

    @classmethod
    def from_races(cls, races: Sequence[RaceTrainingRows]) -> Self:
        field_offsets = np.cumsum([0, *(race.frame.max(initial=0) + 1 for race in races[:-1])])
        return cls(
            np.concatenate([race.inputs for race in races], axis=1),
            np.concatenate([race.target for race in races]),
            np.concatenate([race.win_share for race in races]),
            np.concatenate([race.frame + offset for race, offset in zip(races, field_offsets, strict=True)]),
            np.repeat([assign_fold(race.date) for race in races], [len(race.frame) for race in races]),
            np.concatenate([race.frame == 0 for race in races]),
            np.concatenate([race.weight for race in races]),
        )


def summarize_training_rows(races: Sequence[RaceTrainingRows]) -> dict[str, Any]:
    dates = [race.date for race in races]
    row_count = sum(len(race.target) for race in races)
    return {"races": len(races), "frames": row_count, "first_date": min(dates), "last_date": max(dates)}
