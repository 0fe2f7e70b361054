"""The significance rule for whether a backtest's win bets beat the takeout."""

from enum import Enum, auto

import pandas as pd

# The return of a win bet on each model's first choice, named as in `score_races`.
FIRST_CHOICE_RETURNS = {picker: f"win_return/{picker}/1" for picker in ("strength", "profit", "value")}
MIN_VALUE_BETS = 100  # with fewer, a bootstrap interval of skewed returns is too narrow


class Profitability(Enum):
    SIGNIFICANT_PROFIT = auto()  # the whole 95% interval of the return is above 1
    INSIGNIFICANT_PROFIT = auto()
    NO_PROFIT = auto()


def select_best_picker(summary: pd.DataFrame) -> tuple[str, pd.Series] | None:
    """Return the picker whose first choice has the best win return, and its row of `summarize_backtest`.

    A significant profit outranks a higher mean. Returns None if the races have no odds.
    """
    returns = summary.loc[list(FIRST_CHOICE_RETURNS.values())].set_axis(list(FIRST_CHOICE_RETURNS))
    returns = returns.dropna(subset="mean")
    if returns.empty:
        return None
    significant = returns[returns["low"] > 1]
    picker = str((significant if len(significant) else returns)["mean"].idxmax())
    return picker, returns.loc[picker]


def classify_return(estimate: pd.Series) -> Profitability:
    """Classify a return per unit staked by its `mean` and by the `low` end of its interval."""
    if estimate["low"] > 1:
        return Profitability.SIGNIFICANT_PROFIT
    return Profitability.INSIGNIFICANT_PROFIT if estimate["mean"] > 1 else Profitability.NO_PROFIT


def are_value_bets_supported(estimate: pd.Series | None) -> bool:
    """Whether the value bets, given their row of `summarize_backtest`, made a significant profit."""
    if estimate is None or estimate["count"] < MIN_VALUE_BETS:
        return False
    return classify_return(estimate) is Profitability.SIGNIFICANT_PROFIT
