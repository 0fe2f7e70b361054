"""Breakdowns of a jockey's rides: by race condition, by race progress and by extreme values."""

import numpy as np
import pandas as pd

from horace.core.form.running_style import compute_front_indicator
from horace.core.jockeys.efp_aggregates import CURVE_COLUMNS, FIELD_CURVE_COLUMNS
from horace.core.welfare.slowdown import is_flagged

CONDITIONS = ["track", "surface", "distance", "going"]
_SCORE_INPUTS = ["jockey", "win_share", "market_probability", "target", "aefp", "residual"]


def melt_conditions(rides: pd.DataFrame, min_route_m: float) -> pd.DataFrame:
    """Return one row for each ride and `condition`, with that condition's `value`.

    The distance's value is "routes" from `min_route_m` metres, and "sprints" below it.
    """
    distance = np.where(rides["distance_m"] < min_route_m, "sprints", "routes")
    return rides.assign(distance=distance).melt(_SCORE_INPUTS, CONDITIONS, "condition")


def compute_mean_efp_curves(curve_sums: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Average the rows of `sum_efp_curves`.

    Returns each jockey's `rides` and mean `CURVE_COLUMNS`, indexed by jockey, and the mean curve of the
    fields that they rode in.
    """
    sums = curve_sums.groupby("jockey").sum()
    jockey_curves = sums[CURVE_COLUMNS].div(sums["rides"], axis=0).assign(rides=sums["rides"])
    return jockey_curves, sums[FIELD_CURVE_COLUMNS].sum() / sums["rides"].sum()


def compute_front_rate(rides: pd.DataFrame) -> tuple[float, int]:
    """Return the fraction of rides that were in front early, and the number with an `early_position`."""
    is_in_front = compute_front_indicator(rides["early_position"]).dropna()
    return is_in_front.mean(), len(is_in_front)


def add_gain_after_early_stage(rides: pd.DataFrame) -> pd.DataFrame:
    """Return the finishers' rides with `made_up`: the EFP points gained in the middle and late stages."""
    finishers = rides.dropna(subset="target")
    return finishers.assign(made_up=finishers["middle_gain"] + finishers["late_gain"])


def select_extreme_rides(rides: pd.DataFrame, column: str, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return up to `count` rides with the most positive `column`, and as many with the most negative."""
    # A horse that went wrong is not the jockey's doing.
    values = rides[column].mask(is_flagged(rides)).to_numpy(float)
    highest, lowest = (np.argsort(keys, kind="stable")[:count] for keys in (-values, values))
    return rides.iloc[highest[values[highest] > 0]], rides.iloc[lowest[values[lowest] < 0]]
