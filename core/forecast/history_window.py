"""The index of each row's earlier days in its group, and exact sums over it."""

import numpy as np

# Sums use fixed-point integers, since float rounding would make a sum depend on the order of its terms.
FIXED_POINT_SCALE = 2**20


def convert_to_fixed_point(values: np.ndarray) -> np.ndarray:
    """`values` times FIXED_POINT_SCALE, as whole numbers of type float64. NaN becomes 0."""
    scaled = np.rint(values * np.float32(FIXED_POINT_SCALE))  # exact, as the scale is a power of 2
    scaled[np.isnan(scaled)] = 0
    return scaled.astype(float, copy=False)


class WindowIndex:
    """For each row from `first_row` on, the rows with its `group` code on earlier days.

    `group` and `day` are integer arrays of shape (rows,). `window_days` limits how much earlier.
    """

    def __init__(
        self, group: np.ndarray, day: np.ndarray, window_days: int | None = None, first_row: int = 0
    ) -> None:
        day = day - day.min(initial=0)
        span = int(day.max(initial=0)) + 1
        sort_key = group * span + day
        self._order = np.argsort(sort_key, kind="stable")
        sort_key, day = sort_key[self._order], day[self._order]
        start, end = np.empty((2, len(day)), dtype=np.int64)
        start[self._order] = np.searchsorted(sort_key, sort_key - np.minimum(day, window_days or span))
        end[self._order] = np.searchsorted(sort_key, sort_key)
        self._start, self._end = start[first_row:], end[first_row:]

    def sum_integers(self, values: np.ndarray) -> np.ndarray:
        """The sum over each window of `values`, which are whole numbers of shape (rows,)."""
        prefix_sums = np.zeros(len(values) + 1, dtype=np.int64)
        np.cumsum(values[self._order].astype(np.int64), out=prefix_sums[1:])
        return prefix_sums[self._end] - prefix_sums[self._start]

    def find_latest_rows(self, count: int) -> np.ndarray:
        """The last `count` rows of each window, newest first and padded with -1: shape (`count`, windows)."""
        indices = self._end - 1 - np.arange(count)[:, None]
        return np.where(indices >= self._start, self._order[np.maximum(indices, 0)], -1)
