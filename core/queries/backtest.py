"""Queries that compare stored forecasts with the results."""

import pandas as pd

from horace.core.forecast.backtest import (
    RANKING_COLUMNS,
    VALUE_BET_COUNT,
    VALUE_BET_RETURN,
    compute_profit_curves,
    find_excluded_races,
    summarize_backtest,
)
from horace.core.queries.forecasts import COMPARISON_COLUMNS, load_race_scores
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.snapshot import datasets


@cached_query
def load_backtest_summary(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter
) -> pd.DataFrame | None:
    """Return `summarize_backtest` for the matching races, or None if none has a forecast and a result."""
    races = load_race_scores(repository, circuit, race_filter)
    return summarize_backtest(races) if len(races) else None


@cached_query
def load_value_bet_estimate(repository: SnapshotRepository, circuit: str) -> pd.Series | None:
    """Return the value bets' row of `summarize_backtest` over all races, or None if it has no such row."""
    races = load_race_scores(repository, circuit, RaceFilter(), [VALUE_BET_RETURN, VALUE_BET_COUNT])
    if VALUE_BET_RETURN not in races or races[VALUE_BET_RETURN].isna().all():  # format 1 did not store it
        return None
    return summarize_backtest(races[["date", VALUE_BET_RETURN, VALUE_BET_COUNT]]).iloc[0]


@cached_query
def load_excluded_races(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter
) -> pd.DataFrame:
    """Return `race_id`, `date` and `reason` of the matching races not in the backtest, newest first."""
    races = race_filter.select_rows(repository, circuit, repository.load_races(circuit)[["race_id", "date"]])
    scores = repository.load_table(datasets.FORECAST_RACES, circuit, columns=COMPARISON_COLUMNS)
    excluded = find_excluded_races(races, race_filter.select_rows(repository, circuit, scores))
    return excluded.sort_values("date", ascending=False, kind="stable", ignore_index=True)


@cached_query
def load_profit_curves(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, bet_type: str, top_count: int
) -> pd.DataFrame:
    """Return days by pickers: the cumulative profit, in stakes, of backing each race's top runners."""
    scores = [f"{bet_type}_return/{picker}/{top_count}" for picker in RANKING_COLUMNS]
    return compute_profit_curves(
        load_race_scores(repository, circuit, race_filter, scores), bet_type, top_count
    )


def is_simulated(repository: SnapshotRepository, circuit: str) -> bool:
    return bool(repository.load_races(circuit)["simulated"].any())
