"""The offsets and colour classes of a beeswarm plot's dots."""

import numpy as np

from horace.core.domain.array_types import FloatArray, IntArray

SHADES = ("Low", "Middling", "High", "Not known")


def compute_dot_offsets(effects: FloatArray, dot_width: float) -> FloatArray:
    """Return offsets from -1 to 1 across the row. Dots in one bin of `dot_width` stack on alternate sides."""
    bins = np.round(effects / dot_width)
    stack_index = np.tril(bins[:, None] == bins, -1).sum(axis=1)
    steps = (stack_index + 1) // 2 * np.where(stack_index % 2, 1, -1)
    return steps / max(np.abs(steps).max(initial=0), 4)


def assign_quantile_bins(values: FloatArray, bin_count: int) -> IntArray:
    """Return each value's index among `bin_count` equal-frequency bins. Ties share a bin."""
    sorted_values = np.sort(values[~np.isnan(values)])
    twice_rank = np.searchsorted(sorted_values, values) + np.searchsorted(sorted_values, values, side="right")
    return twice_rank * bin_count // max(2 * len(sorted_values), 1)


def assign_shades(values: FloatArray) -> IntArray:
    """Return an index into SHADES for each value, by tercile. A binary feature is only low or high."""
    valid_mask = ~np.isnan(values)
    distinct_values = np.unique(values[valid_mask])
    tercile = (
        2 * (values == distinct_values[1]) if len(distinct_values) == 2 else assign_quantile_bins(values, 3)
    )
    return np.where(valid_mask, tercile, SHADES.index("Not known"))
