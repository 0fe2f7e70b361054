"""Queries for the races that have a forecast, and for one race's runners."""

from typing import Any

import pandas as pd

from horace.core.domain.results import get_official_finish
from horace.core.forecast.group_effects import find_main_effects
from horace.core.queries.forecasts import load_race_forecast
from horace.core.queries.repository import SnapshotRepository, cached_query, select_race_rows
from horace.core.snapshot import datasets


@cached_query
def load_forecast_races(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return the races that have a forecast, sorted by date, track and number."""
    races = repository.load_races(circuit)[["race_id", "date", "track", "number", "result_source"]]
    forecast_ids = repository.load_table(datasets.FORECAST_RACES, circuit, columns=["race_id"])
    return select_race_rows(races, forecast_ids).sort_values(["date", "track", "number"], ignore_index=True)


def find_default_race_id(races: pd.DataFrame, date: str) -> str:
    """Return the first of the sorted `races` on or after `date`, or after the last result if `date` is "".

    If there is no such race, return the first race of the last day.
    """
    is_after_last_result = races["result_source"].isna()[::-1].cummin()[::-1]
    candidates = races[races["date"] >= date if date else is_after_last_result]
    if candidates.empty:
        candidates = races[races["date"] == races["date"].iloc[-1]]
    return candidates["race_id"].iloc[0]


def load_race_row(repository: SnapshotRepository, circuit: str, race_id: str) -> dict[str, Any]:
    races = repository.load_races(circuit)
    return races[races["race_id"] == race_id].iloc[0].to_dict()


def count_races_with_result(repository: SnapshotRepository, circuit: str) -> int:
    return int(repository.load_races(circuit)["result_source"].count())


@cached_query
def load_forecast_runners(repository: SnapshotRepository, circuit: str, race_id: str) -> pd.DataFrame:
    """Return the race's rides and forecasts, by descending win probability.

    `place` is the official finish, and `main_group` and `main_effect` are from `find_main_effects`.
    """
    runners = load_race_forecast(repository, circuit, race_id)
    return runners.assign(place=get_official_finish(runners)).join(find_main_effects(runners))
