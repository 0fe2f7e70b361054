"""NaN-aware array operations along the frame axis. Arrays have shape (frames, runners) unless stated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from horace.core.domain.array_types import BoolArray, FloatArray, IntArray


def find_last_valid_frames(valid_mask: BoolArray) -> IntArray:
    """Return the last row at or before each row where `valid_mask` is true, or -1 if there is none."""
    valid_rows = np.where(valid_mask, np.arange(len(valid_mask))[:, None], -1)
    return np.maximum.accumulate(valid_rows, axis=0)


def take_at_frames(values: NDArray[Any], frames: IntArray) -> NDArray[Any]:
    """Return `values[frames[i, runner], runner]` in the shape of `frames`, with NaN where the index is -1."""
    selected = values.take(frames * values.shape[1] + np.arange(values.shape[1]))
    return np.where(frames >= 0, selected, np.nan)


def lag_frames(values: NDArray[Any], frame_count: int = 1) -> NDArray[Any]:
    """Shift `values` forward by `frame_count` rows, repeating the first row."""
    rows = np.arange(len(values)) - frame_count
    rows[rows < 0] = 0
    return values.take(rows, axis=0)


def compute_moving_mean(
    values: FloatArray, frames_before: int | IntArray, frames_after: int = 0
) -> FloatArray:
    """Return the mean of the non-NaN values in rows `i - frames_before` to `i + frames_after`, inclusive."""
    valid_mask = ~np.isnan(values)
    index = np.arange(len(values))
    start, stop = index - frames_before, index + (frames_after + 1)
    start = np.maximum(start, 0)
    stop = np.minimum(stop, len(values))
    totals = np.zeros((len(values) + 1, 2, values.shape[1]))  # of the values, and of their count
    totals[1:, 0], totals[1:, 1] = np.where(valid_mask, values, 0), valid_mask
    totals.cumsum(axis=0, out=totals)
    sums = totals.take(stop, axis=0) - totals.take(start, axis=0)
    return divide_or_nan(sums[:, 0], sums[:, 1])


def compute_field_mean(values: FloatArray) -> FloatArray:
    """Return the mean of each row's non-NaN values, with shape (frames, 1)."""
    valid_mask = ~np.isnan(values)
    ones = np.ones((values.shape[1], 1), values.dtype)  # a product is several times faster than a short sum
    return divide_or_nan(np.where(valid_mask, values, 0) @ ones, valid_mask @ ones)


def divide_or_nan(numerator: FloatArray, denominator: NDArray[np.number] | float) -> FloatArray:
    """Return `numerator / denominator`, with NaN where `denominator` is 0."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def find_crossing_frames(metres_to_go: FloatArray, marks: FloatArray) -> FloatArray:
    """Return the fractional row at which each runner first reaches each of `marks` (metres to go).

    The shape is (marks, runners), with NaN where the crossing was not observed.
    """
    is_past = metres_to_go[None] <= marks[:, None, None]
    next_rows = is_past.argmax(axis=1)
    previous_to_go = take_at_frames(metres_to_go, next_rows - 1)
    return (
        next_rows
        - 1
        + divide_or_nan(
            previous_to_go - marks[:, None], previous_to_go - take_at_frames(metres_to_go, next_rows)
        )
    )


def interpolate_at_frames(values: FloatArray, rows: FloatArray) -> FloatArray:
    """Linearly interpolate each runner's `values` at its fractional `rows`, of shape (n, runners)."""
    lower_rows = np.nan_to_num(rows, nan=-1).astype(int)
    lower_values = take_at_frames(values, lower_rows)
    upper_rows = np.minimum(lower_rows + 1, len(values) - 1)
    upper_values = take_at_frames(values, upper_rows)
    return lower_values + (rows - lower_rows) * (upper_values - lower_values)


def rank_ascending(values: FloatArray) -> FloatArray:
    """Return 1-based ranks along the last axis. Ties are broken by index, and NaN stays NaN."""
    ranks = np.argsort(np.argsort(values, axis=-1, kind="stable"), axis=-1) + 1.0
    return np.where(np.isnan(values), np.nan, ranks)
