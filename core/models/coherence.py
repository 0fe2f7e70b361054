"""Makes a field's separately predicted EFPs consistent with each other and with its win probabilities."""

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import compute_field_mean


def center_efp(efp: FloatArray, win_probability: FloatArray | None = None) -> FloatArray:
    """Return the nearest values (least squares) that average 0.5 at each frame and lie within 0 and 1.

    Arrays are (frames, runners), with NaN for a runner that is not in the race. With `win_probability`, each
    value also lies between those of always finishing second, and always last, when the runner does not win.
    A NaN `win_probability`, as for calls that have positions only, sets no bound.
    """
    runner_counts = (~np.isnan(efp)).sum(axis=1, keepdims=True)
    lower, upper = np.zeros_like(efp), np.ones_like(efp)
    if win_probability is not None:
        upper = np.nan_to_num(1 - win_probability, nan=1)
        lower = np.nan_to_num((1 - win_probability) / np.maximum(runner_counts - 1, 1))
    centered = efp + (0.5 - compute_field_mean(efp))
    if (is_bounded := ((centered < lower) | (centered > upper)).any(axis=1)).any():
        centered[is_bounded] = _center_within_bounds(efp[is_bounded], lower[is_bounded], upper[is_bounded])
    return centered


def _center_within_bounds(efp: FloatArray, lower: FloatArray, upper: FloatArray) -> FloatArray:
    # The clipped mean is piecewise linear in a common shift, and bends where a runner meets a bound.
    shifts = np.sort(np.nan_to_num(np.hstack([lower - efp, upper - efp])), axis=1)
    clipped = np.clip(efp[:, None] + shifts[:, :, None], lower[:, None], upper[:, None])
    means = compute_field_mean(clipped.reshape(-1, efp.shape[1])).reshape(shifts.shape)
    next_index = (means < 0.5).sum(axis=1, keepdims=True).clip(1, shifts.shape[1] - 1)
    segment = np.hstack([next_index - 1, next_index])
    (low_shift, high_shift), (low_mean, high_mean) = (
        np.take_along_axis(values, segment, 1).T for values in (shifts, means)
    )
    shift = low_shift + (high_shift - low_shift) * (
        (0.5 - low_mean) / np.maximum(high_mean - low_mean, 1e-12)
    ).clip(0, 1)
    return np.clip(efp + shift[:, None], lower, upper)
