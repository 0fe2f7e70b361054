"""Pre-race forecasts as the starting point of in-race estimates, for the races that have no odds."""

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.forecast.constants import MIN_TRAINING_RACES
from horace.core.models.specs import TIERS
from horace.core.snapshot import Snapshot, datasets
from horace.precompute.pipeline.circuit_inputs import CircuitInputs


def add_forecast_probability(
    snapshot: Snapshot, circuit: str, starts: pd.DataFrame, races: pd.DataFrame
) -> pd.DataFrame:
    """Return `starts` with `forecast_probability`, null where a race has odds or no stored forecast."""
    race_ids = _list_unpriced_races(starts)
    years = races.loc[races["race_id"].isin(race_ids), "date"].str[:4].unique()
    columns = [*RIDE_KEY, "win_probability"]
    tables = [
        datasets.FORECAST_RUNNERS.read_table(snapshot, circuit, year, columns=columns) for year in years
    ]
    if not (tables := [table[table["race_id"].isin(race_ids)] for table in tables if len(table)]):
        return starts.assign(forecast_probability=float("nan"))
    forecasts = pd.concat(tables).rename(columns={"win_probability": "forecast_probability"})
    return starts.merge(forecasts, how="left", on=RIDE_KEY)


def hash_priors(snapshot: Snapshot, circuit: CircuitInputs) -> set[tuple[str, int]]:
    """Return each day that has running data and uses a forecast, with a hash of its stored forecasts."""
    if not (running_days := _list_running_days(circuit)):
        return set()
    starts = circuit.starts[[*RIDE_KEY, "market_probability"]]
    priors = add_forecast_probability(snapshot, circuit.name, starts, circuit.races).dropna(
        subset="forecast_probability"
    )
    hashes = pd.util.hash_pandas_object(priors["forecast_probability"].round(6), index=False)
    day_hashes = hashes.groupby(priors["race_id"].map(circuit.dates)).sum()
    return {(str(day), value) for day, value in day_hashes.items() if day in running_days}


def select_deferred_days(
    snapshot: Snapshot, circuit: CircuitInputs, stale_days: set[str], since: str
) -> set[str]:
    """Return the `stale_days` that must be scored after the forecasts are refreshed.

    `circuit` has the races from the month of `since` on. If most days need a forecast, all are deferred,
    so that the models are trained with forecasts too.
    """
    running_days = stale_days & _list_running_days(circuit)
    unpriced_days = running_days.intersection(circuit.dates[_list_unpriced_races(circuit.starts)])
    if not unpriced_days:
        return set()
    earlier_races = datasets.RACES.read_months(snapshot, circuit.name, before=since, columns=["race_id"])
    if len(earlier_races) + len(circuit.races) <= MIN_TRAINING_RACES:
        return set()
    return stale_days if 2 * len(unpriced_days) > len(running_days) else unpriced_days


def _list_running_days(circuit: CircuitInputs) -> set[str]:
    return set().union(*map(circuit.list_days, TIERS))


def _list_unpriced_races(starts: pd.DataFrame) -> pd.Index:
    priced_counts = starts.groupby("race_id")["market_probability"].count()
    return priced_counts.index[priced_counts == 0]
