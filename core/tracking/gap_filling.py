"""Gap filling between valid fixes. Arrays have shape (frames, runners), with rows `row_seconds` apart.

Callers fill course coordinates rather than x and y, so that a filled gap follows the turn.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.frame_series import (
    compute_moving_mean,
    divide_or_nan,
    find_last_valid_frames,
    lag_frames,
    take_at_frames,
)
from horace.core.tracking.position_grid import HEADING_SECONDS

MAX_GAP_SECONDS = 4.0  # a longer fill could be a length out, so it counts as a lost signal


def compute_rate_of_change(values: NDArray[Any], valid_mask: BoolArray, row_seconds: float) -> NDArray[Any]:
    """Return the change per second since the previous valid row, with NaN at invalid rows."""
    previous_rows = lag_frames(find_last_valid_frames(valid_mask))
    seconds = (np.arange(len(values))[:, None] - previous_rows) * row_seconds
    return np.where(
        valid_mask,
        (values - take_at_frames(values, previous_rows)) * divide_or_nan(np.ones(1), seconds),
        np.nan,
    )


def forward_fill(values: NDArray[Any], valid_mask: BoolArray, row_seconds: float) -> NDArray[Any]:
    """Repeat the last valid value for up to MAX_GAP_SECONDS, and give NaN after that."""
    if valid_mask.all():
        return values.copy()
    last_valid_rows = find_last_valid_frames(valid_mask)
    is_recent = (np.arange(len(values))[:, None] - last_valid_rows) * row_seconds <= MAX_GAP_SECONDS
    return take_at_frames(values, np.where(is_recent, last_valid_rows, -1))


def extrapolate_gaps(values: FloatArray, valid_mask: BoolArray, row_seconds: float) -> FloatArray:
    """Extrapolate at the recent mean rate for up to MAX_GAP_SECONDS. This reads no later row."""
    if valid_mask.all():
        return values.copy()
    mean_rate = np.nan_to_num(
        compute_moving_mean(
            compute_rate_of_change(values, valid_mask, row_seconds), int(HEADING_SECONDS / row_seconds)
        )
    )
    seconds = (np.arange(len(values))[:, None] - find_last_valid_frames(valid_mask)) * row_seconds
    return (
        forward_fill(values, valid_mask, row_seconds)
        + forward_fill(mean_rate, valid_mask, row_seconds) * seconds
    )


def interpolate_gaps(values: FloatArray, valid_mask: BoolArray, row_seconds: float) -> FloatArray:
    """Interpolate gaps of up to MAX_GAP_SECONDS. This reads later rows, so features must not use it."""
    if valid_mask.all():
        return values.copy()
    previous_rows, reversed_rows = (
        find_last_valid_frames(valid_mask),
        find_last_valid_frames(valid_mask[::-1])[::-1],
    )
    next_rows = np.where(reversed_rows >= 0, len(values) - 1 - reversed_rows, -1)
    fraction = (np.arange(len(values))[:, None] - previous_rows) / np.maximum(next_rows - previous_rows, 1)
    interpolated = (
        take_at_frames(values, previous_rows) * (1 - fraction) + take_at_frames(values, next_rows) * fraction
    )
    return np.where((next_rows - previous_rows - 1) * row_seconds <= MAX_GAP_SECONDS, interpolated, np.nan)
