"""The win rate, place rate and profit of groups of starts, with 90% intervals."""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtri

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import divide_or_nan
from horace.core.form.strike_rates import TAIL_PROBABILITY, compute_strike_rates

RECORD_INPUTS = ["win_share", "market_probability", "target", "placed", "odds", "payout"]


def compute_betting_record(starts: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """The columns of `compute_strike_rates`, and these, indexed by each value of `groups` that has a result.

    places, place_rate: finishes in the first three
    bets, profit, roi:  of a win bet of 1 on each start that had odds; roi = profit / bets

    `win_rate`, `place_rate` and `roi` come with `_low` and `_high`.
    """
    inputs = {name: starts[name].to_numpy(float) for name in RECORD_INPUTS}
    group_indexes, group_values = pd.factorize(groups.reindex(starts.index), sort=True)
    is_valid = (group_indexes >= 0) & ~np.isnan(inputs["win_share"])
    inputs = {name: values[is_valid] for name, values in (inputs | {"group": group_indexes}).items()}
    table = compute_strike_rates(pd.DataFrame(inputs, copy=False), "group")
    table_indexes, payout = table.pop("group").to_numpy(), inputs["payout"]
    table.index = group_values.take(table_indexes).rename("group")
    is_bet = ~np.isnan(payout)
    places, bets, paid, paid_squared, implied_wins = (
        np.bincount(inputs["group"], np.nan_to_num(terms))[table_indexes].astype(float)
        for terms in (inputs["placed"], is_bet, payout, payout**2, is_bet / (inputs["odds"] + 1))
    )
    runs = table["runs"].to_numpy(float)
    paid_low, paid_high = _compute_payout_interval(paid, paid_squared, divide_or_nan(bets, implied_wins))
    columns = {
        **_compute_wilson_interval("win_rate", table["wins"].to_numpy(float), runs),
        "places": places,
        **_compute_wilson_interval("place_rate", places, runs),
        "bets": bets,
        "profit": np.where(bets > 0, paid - bets, np.nan),
        "roi": divide_or_nan(paid, bets) - 1,
        "roi_low": divide_or_nan(paid_low, bets) - 1,
        "roi_high": divide_or_nan(paid_high, bets) - 1,
    }
    return pd.concat([table.drop(columns="win_rate"), pd.DataFrame(columns, table.index)], axis=1)


def _compute_wilson_interval(name: str, successes: FloatArray, trials: FloatArray) -> dict[str, FloatArray]:
    z = ndtri(1 - TAIL_PROBABILITY)
    centre = (successes + z**2 / 2) / (trials + z**2)
    half_width = z * np.sqrt(successes * (1 - successes / trials) + z**2 / 4) / (trials + z**2)
    return {name: successes / trials, f"{name}_low": centre - half_width, f"{name}_high": centre + half_width}


def _compute_payout_interval(
    paid: FloatArray, paid_squared: FloatArray, typical_payout: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The gamma interval of a weighted Poisson sum (Fay and Feuer, 1997).

    The upper end adds one winner at `typical_payout`, so a group with no winner still has a width.
    """

    def compute_quantile(mean: FloatArray, variance: FloatArray, probability: float) -> FloatArray:
        return gammaincinv(divide_or_nan(mean**2, variance), probability) * divide_or_nan(variance, mean)

    return (
        np.nan_to_num(compute_quantile(paid, paid_squared, TAIL_PROBABILITY)),
        compute_quantile(paid + typical_payout, paid_squared + typical_payout**2, 1 - TAIL_PROBABILITY),
    )
