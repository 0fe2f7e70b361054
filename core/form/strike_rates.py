"""Win rates of groups of runners, relative to all runners and to the market's expectation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import divide_or_nan

STRIKE_RATE_INPUTS = ["win_share", "market_probability", "target"]
TAIL_PROBABILITY = 0.05  # on each side of a 90% interval


def compute_rivals_beaten(rides: pd.DataFrame) -> pd.Series:
    """The percentage of the field that finished behind. Null for a non-finisher."""
    return 100 * (1 - rides["target"])


def compute_strike_rates(
    rides: pd.DataFrame, by: str | list[str], averaged: Sequence[str] = ()
) -> pd.DataFrame:
    """For each group of rides with a result: runs, wins, win_rate, rivals_beaten, impact and a_e.

    impact = the group's win rate / the win rate of all the rides that have a group
    a_e    = wins / the sum of the market's probabilities, over the rides that had odds

    Both come with `_low` and `_high`, the ends of a 90% interval that treats wins as a Poisson count.
    An `averaged` column may lack some rides, so its mean comes with its own count, such as `aefp_rides`.
    """
    keys = [by] if isinstance(by, str) else by
    return compute_rates_from_sums(sum_strike_rate_inputs(rides, keys, averaged), keys, averaged)


def sum_strike_rate_inputs(rides: pd.DataFrame, keys: list[str], averaged: Sequence[str]) -> dict[str, Any]:
    """The columns `keys` of each group, and the sums that `compute_rates_from_sums` takes."""
    # Pages call this on every filter change, and numpy sums small groups faster than pandas.
    group = np.zeros(len(rides), int)
    is_valid = ~np.isnan(rides["win_share"].to_numpy(float))
    for key in keys:
        codes, uniques = pd.factorize(rides[key], sort=True)
        group, is_valid = group * len(uniques) + codes, is_valid & (codes >= 0)
    valid_rows = np.flatnonzero(is_valid)
    group, group_ids = pd.factorize(group[valid_rows], sort=True)
    run_counts = np.bincount(group, minlength=len(group_ids))
    key_rows = np.empty(len(group_ids), int)  # any row of each group
    key_rows[group] = valid_rows

    def sum_by_group(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """The sum and the count of each group's non-null values."""
        valid_values = values.to_numpy(float)[valid_rows]
        is_known = ~np.isnan(valid_values)
        sums = np.bincount(group, np.where(is_known, valid_values, 0), len(run_counts))
        return sums, run_counts - np.bincount(group[~is_known], minlength=len(run_counts))

    sums = {
        **{key: rides[key].array.take(key_rows) for key in keys},
        "runs": run_counts,
        "wins": sum_by_group(rides["win_share"])[0],
        "priced_wins": sum_by_group(rides["win_share"].where(rides["market_probability"].notna()))[0],
        "expected_wins": sum_by_group(rides["market_probability"])[0],
    }
    sums["beaten_sum"], sums["beaten_rides"] = sum_by_group(compute_rivals_beaten(rides))
    for name in averaged:
        sums[f"{name}_sum"], sums[f"{name}_rides"] = sum_by_group(rides[name])
    return sums


def compute_rates_from_sums(
    sums: Mapping[str, Any], keys: list[str], averaged: Sequence[str]
) -> pd.DataFrame:
    wins, run_counts = sums["wins"], sums["runs"]
    table = {
        **{name: sums[name] for name in (*keys, "runs", "wins")},
        "win_rate": wins / run_counts,
        "rivals_beaten": divide_or_nan(sums["beaten_sum"], sums["beaten_rides"]),
        **_compute_poisson_ratio("impact", wins, run_counts * wins.sum() / max(run_counts.sum(), 1)),
        **_compute_poisson_ratio("a_e", sums["priced_wins"], sums["expected_wins"]),
    }
    for name in averaged:
        table[f"{name}_rides"] = sums[f"{name}_rides"]
        table[name] = divide_or_nan(sums[f"{name}_sum"], sums[f"{name}_rides"])
    return pd.DataFrame(table)


def _compute_poisson_ratio(name: str, wins: FloatArray, expected: FloatArray) -> dict[str, FloatArray]:
    # gammaincinv is slow, and `wins` has few distinct values.
    unique_wins, inverse = np.unique(wins, return_inverse=True)
    return {
        name: divide_or_nan(wins, expected),
        f"{name}_low": divide_or_nan(
            np.nan_to_num(gammaincinv(unique_wins, TAIL_PROBABILITY))[inverse], expected
        ),
        f"{name}_high": divide_or_nan(gammaincinv(unique_wins + 1, 1 - TAIL_PROBABILITY)[inverse], expected),
    }
