"""Smoothed rates and returns: every combination of subject, condition and statistic."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from horace.core.forecast.history import History
from horace.core.forecast.past_performances import FeatureColumns

SMOOTHING_ALPHA = 0.1  # AlphaImpact's value, at which a rate from 7 runs has a weight of 0.5

SUBJECTS = ["horse", "jockey", "trainer"]
CONDITIONS = {  # the condition's part of the feature id, its keys, and its window in days
    "overall": ((), None),
    "365_days": ((), 365),
    "60_days": ((), 60),
    "on_course": (("course",), None),
    "at_distance": (("distance_band",), None),
    "on_going": (("going",), None),
}
STATISTIC_COLUMNS = {  # the statistic's part of the feature id, and the column that it averages
    "win_rate": "win_share",
    "place_rate": "placed",
    "rivals_beaten": "rivals_beaten",
    "win_return": "win_return",
    "place_return": "place_return",
}


def smooth_rate(
    rate: ArrayLike, count: ArrayLike, average: ArrayLike, alpha: float = SMOOTHING_ALPHA
) -> np.ndarray:
    """w `rate` + (1 - w) `average`, where w = 1 - exp(-`alpha` `count`). It is `average` if `count` is 0."""
    weight, rates = -np.expm1(-alpha * np.asarray(count)), np.asarray(rate, dtype=float)
    return weight * np.where(np.isnan(rates), 0, rates) + (1 - weight) * np.asarray(average)


def compute_win_rate_features(runs: pd.DataFrame, history: History) -> FeatureColumns:
    """Start counts, and rates and returns in percent. All are NaN if the subject or condition is unknown."""
    all_runs = history.group_by()
    averages = {column: all_runs.compute_mean(column) for column in STATISTIC_COLUMNS.values()}
    for subject in SUBJECTS:
        for condition, (keys, window_days) in CONDITIONS.items():
            window = history.group_by(subject, *keys, days=window_days)
            counts = {
                column: np.where(window.has_group, window.count_values(column), np.nan) for column in averages
            }
            yield f"{subject}_starts_{condition}", counts["win_share"]
            for statistic, column in STATISTIC_COLUMNS.items():
                mean = window.compute_sum(column) / np.maximum(counts[column], 1)
                rate = smooth_rate(mean, counts[column], averages[column])
                yield f"{subject}_{statistic}_{condition}", 100 * rate
