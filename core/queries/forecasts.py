"""Queries of a circuit's stored forecasts. None of them loads a model."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.forecast.backtest import select_comparable_races
from horace.core.forecast.constants import PACE_MAP_COLUMNS
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.snapshot import Snapshot, datasets
from horace.core.snapshot.format_1_forecasts import migrate_blend_weights, migrate_forecast_runners

COMPARISON_COLUMNS = ["race_id", "date", "runners", "log_loss/market", "log_loss/strength"]


@cached_query
def load_race_forecast(repository: SnapshotRepository, circuit: str, race_id: str) -> pd.DataFrame:
    """The race's rides joined to their forecasts, by descending `win_probability`."""
    forecasts = repository.load_rows_where(datasets.FORECAST_RUNNERS, circuit, "race_id", race_id)
    rides = repository.load_rides_where(circuit, "race_id", race_id)
    runners = migrate_blend_weights(rides.merge(migrate_forecast_runners(forecasts), on=RIDE_KEY))
    return runners.sort_values("win_probability", ascending=False, kind="stable", ignore_index=True)


@cached_query
def load_pace_map(repository: SnapshotRepository, circuit: str, race_id: str) -> pd.DataFrame:
    """RIDE_KEY and PACE_MAP_COLUMNS of the race's runners, front to back. Empty if it has no pace map."""
    columns = [*RIDE_KEY, *PACE_MAP_COLUMNS]
    forecasts = repository.select_rows_where(
        datasets.FORECAST_RUNNERS, circuit, "race_id", [race_id], columns
    )
    pace_map = forecasts.reindex(columns=columns).dropna()
    return pace_map.sort_values("expected_early_position", kind="stable", ignore_index=True)


@cached_query
def load_model_descriptions(repository: SnapshotRepository, circuit: str) -> dict[str, Any]:
    """For each model's last training date: its `scale`, its `settings` and its count of `races`."""
    return datasets.FORECAST_MODEL_METADATA.read_json(repository.snapshot, circuit, default={})


def load_race_scores(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, metrics: Iterable[str] = ()
) -> pd.DataFrame:
    """The backtest's `metrics`, by default all, for each comparable race that matches `race_filter`."""
    races = repository.load_table(
        datasets.FORECAST_RACES,
        circuit,
        columns=[*COMPARISON_COLUMNS, *metrics] if metrics else None,
        years=race_filter.list_years(repository, circuit),
    )
    return select_comparable_races(race_filter.select_rows(repository, circuit, races))


def export_forecasts(snapshot: Snapshot, circuit: str) -> pd.DataFrame:
    """One row for each start that has a forecast."""
    columns = [
        "win_probability",
        "expected_value",
        "fair_odds",
        "blended_probability",
        "profit",
        "trained_to",
    ]
    columns = [*RIDE_KEY, *columns, *PACE_MAP_COLUMNS]
    table = datasets.FORECAST_RUNNERS.read_table(snapshot, circuit, columns=columns)
    return table.reindex(columns=columns).astype(dict.fromkeys(PACE_MAP_COLUMNS, "float32"))
