"""Bootstrap confidence intervals that resample whole race days, because one day's races are correlated."""

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray, IntArray

RESAMPLE_COUNT = 1000
MIN_BOOTSTRAP_DAYS = 10  # resampling fewer days gives a falsely narrow interval


def resample_day_sums(day_sums: FloatArray) -> FloatArray:
    """Return the column totals of each resample of `day_sums` (days, columns), as (resamples, columns).

    The draws depend only on the number of days, so two calls with the same days give paired resamples.
    """
    day_count = len(day_sums)
    probabilities = np.full(day_count, 1 / day_count)
    draw_counts = np.random.default_rng(0).multinomial(day_count, probabilities, RESAMPLE_COUNT)
    return draw_counts.astype(float) @ day_sums


def compute_percentile_interval(
    statistics: FloatArray | pd.DataFrame | pd.Series, day_counts: int | IntArray
) -> FloatArray:
    """Return the 95% interval of `statistics` (resamples, columns) as (2, columns): low, then high.

    NaN resamples are skipped. The interval is NaN for a column whose `day_counts`, the number of days with
    data, is under MIN_BOOTSTRAP_DAYS.
    """
    bounds = pd.DataFrame(statistics).quantile([0.025, 0.975]).to_numpy()
    return np.where(np.asarray(day_counts) >= MIN_BOOTSTRAP_DAYS, bounds, np.nan)
