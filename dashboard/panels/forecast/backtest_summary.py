"""Text for the backtest's estimates, and for its conclusion on whether the model beats the takeout."""

import pandas as pd

from horace.core.forecast.profitability import (
    Profitability,
    are_value_bets_supported,
    classify_return,
    select_best_picker,
)
from horace.dashboard.components.formatters import format_count, format_number

_FIRST_CHOICE_LABELS = {
    "strength": "the likeliest winner",
    "profit": "the profit model's first choice",
    "value": "the highest expected value",
}
_CONCLUSIONS = {
    Profitability.SIGNIFICANT_PROFIT: "The model has beaten the takeout in these races, "
    "which is no promise for others.",
    Profitability.INSIGNIFICANT_PROFIT: "The model has not been shown to beat the takeout: "
    "its profit may be luck.",
    Profitability.NO_PROFIT: "The model does not beat the takeout.",
}
_SIMULATED_CONCLUSION = "These odds are simulated, so their returns say nothing about beating a real takeout."


def format_value_bet_conclusion(estimate: pd.Series | None) -> str:
    """State whether prices above their fair odds are highlighted, given those bets' backtest `estimate`."""
    if estimate is None:
        return "No price is marked as value, because no backtest has tested that."
    if not estimate["count"]:
        return "No price is marked as value: none in the backtest was above its fair odds."
    evidence = (
        f"in the backtest, {format_count(int(estimate['count']), 'bet')} at above the fair odds returned "
        f"{format_estimate(estimate)} for each 1 staked"
    )
    if are_value_bets_supported(estimate):
        return f"A price above its fair odds is marked as value: {evidence}."
    return f"No price is marked as value: {evidence}, which does not prove a profit."


def format_conclusion(summary: pd.DataFrame, simulated: bool) -> str:
    """State whether win bets on any model's first choice made a profit, given `summarize_backtest`'s rows."""
    best = select_best_picker(summary)
    if best is None:
        return "These races have no odds, so nothing shows whether the model would beat the takeout."
    picker, estimate = best
    conclusion = _SIMULATED_CONCLUSION if simulated else _CONCLUSIONS[classify_return(estimate)]
    return (
        f"{conclusion} Of its win bets, {_FIRST_CHOICE_LABELS[picker]} did best, returning "
        f"{format_estimate(estimate)} for each 1 staked over {format_count(int(estimate['races']), 'race')}."
    )


def format_interval(estimate: pd.Series, digits: int = 2) -> str:
    if pd.isna(estimate["low"]):
        return "too few days for an interval"
    return f"{format_number(estimate['low'], digits)} to {format_number(estimate['high'], digits)}"


def format_estimate(estimate: pd.Series, digits: int = 2) -> str:
    """Format `mean`, `low` and `high` as in "0.84 (0.78 to 0.91)"."""
    mean = format_number(estimate["mean"], digits)
    return mean if pd.isna(estimate["low"]) else f"{mean} ({format_interval(estimate, digits)})"
