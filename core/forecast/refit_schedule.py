"""When each kind of model is refitted, and on which days, from the number of races on each day."""

import numpy as np
import pandas as pd

from horace.core.forecast.constants import MIN_TRAINING_RACES

REFIT_GROWTH_FACTOR = 1.5  # fitting every model then costs three times as much as fitting the last
MIN_PACE_RACES = 20  # earlier races with early positions; with fewer, a day has no pace map
MAX_TRAINING_RUNS = 100_000  # the latest; it bounds a fit's memory, and exceeds Hong Kong's eight seasons


def list_refit_dates(race_counts: pd.Series, trained_race_count: int = 0) -> list[str]:
    """The last training date of each model that is due after one trained on `trained_race_count` races.

    `race_counts` has the races with a result, by date. Each date depends only on the counts up to it.
    """
    first_threshold = trained_race_count * REFIT_GROWTH_FACTOR + MIN_TRAINING_RACES
    return _list_threshold_dates(race_counts, first_threshold, MIN_TRAINING_RACES)


def list_pace_refit_dates(race_counts: pd.Series) -> list[str]:
    """The last training date of each pace model. `race_counts` has the races with early positions."""
    return _list_threshold_dates(race_counts, MIN_PACE_RACES, 0)


def find_first_training_date(run_counts: pd.Series, trained_to: str) -> str:
    """The first of the days up to `trained_to` that have at most MAX_TRAINING_RUNS of `run_counts`."""
    later_run_counts = run_counts[run_counts.index <= trained_to][::-1].cumsum()
    return min(later_run_counts.index[later_run_counts <= MAX_TRAINING_RUNS], default=trained_to)


def _list_threshold_dates(race_counts: pd.Series, threshold: float, increment: int) -> list[str]:
    totals, dates = race_counts.cumsum().to_numpy(), []
    while (index := int(np.searchsorted(totals, threshold))) < len(totals):
        dates.append(str(race_counts.index[index]))
        threshold = totals[index] * REFIT_GROWTH_FACTOR + increment
    return dates
