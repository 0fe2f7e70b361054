"""One race's win probabilities and fair odds, for a user's own prices and scratchings."""

from collections.abc import Collection, Mapping
from enum import Enum, auto

import numpy as np
import pandas as pd

from horace.core.domain.results import compute_market_probability
from horace.core.forecast.constants import BLEND_WEIGHT_COLUMNS


class ProbabilitySource(Enum):
    MODEL = auto()  # a runner has no price
    BLEND = auto()
    MARKET = auto()  # the blend gives the model no weight


def get_betting_numbers(runners: pd.DataFrame) -> pd.Series:
    """The number that a bet on each runner is placed on: its coupled entry's, or else its own."""
    return runners["entry"].fillna(runners["program_number"])


def price_field(
    runners: pd.DataFrame, odds_overrides: Mapping[str, float], scratched: Collection[str]
) -> tuple[pd.DataFrame, ProbabilitySource]:
    """The runners that are not `scratched`, with `odds`, `probability`, `fair_odds` and `is_value_bet`.

    `runners` has one race's rides and forecasts. `odds_overrides` maps a betting number to its odds to 1, or
    to NaN for no price. `probability` is the blend with the market if every runner has odds, and otherwise
    the model's. `is_value_bet` is whether the odds exceed the blend's fair odds.
    """
    field = runners[~runners["program_number"].isin(scratched)].copy()
    numbers = get_betting_numbers(field)
    is_overridden = numbers.isin(list(odds_overrides))
    field["odds"] = field["odds"].astype(float).mask(is_overridden, numbers.map(odds_overrides).astype(float))
    strength, source = field["win_probability"], ProbabilitySource.MODEL
    if len(field) and field["odds"].notna().all():
        model_weight, market_weight = field[BLEND_WEIGHT_COLUMNS].iloc[0]
        strength = strength**model_weight * compute_market_probability(field) ** market_weight
        source = ProbabilitySource.MARKET if np.isclose(model_weight, 0) else ProbabilitySource.BLEND
    field["probability"] = strength / strength.sum()
    field["fair_odds"] = (1 / field["probability"].groupby(numbers).transform("sum") - 1).clip(lower=0)
    field["is_value_bet"] = (field["odds"] > field["fair_odds"]) & (source is ProbabilitySource.BLEND)
    return field, source
