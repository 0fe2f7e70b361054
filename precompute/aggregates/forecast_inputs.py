"""The rides that forecasts are made from, and a stored summary of each day's."""

from collections.abc import Iterator

import pandas as pd

from horace.core.domain.results import has_result
from horace.core.forecast.past_performances import CARD_COLUMNS, RACE_COLUMNS, RESULT_COLUMNS
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets

LAST_DATE = "9999-11-30"
# Their non-null counts among the results detect a bulk load.
COVERAGE_COLUMNS = ["win_share", "horse", "jockey", "trainer", "odds", "early_position"]
BATCH_RUN_COUNT = 100_000  # bounds memory; each batch reads the stored history again

_COLUMNS = list(dict.fromkeys(CARD_COLUMNS + RESULT_COLUMNS + RACE_COLUMNS))
_TEXT_COLUMNS = ["horse", "jockey", "trainer", "entry", "surface", "course", "rail_position"]


def load_forecast_inputs(
    snapshot: Snapshot, circuit: str, first_date: str = "", last_date: str = LAST_DATE
) -> pd.DataFrame:
    """A circuit's rides in a period, joined to their races, with only the columns that a forecast may use."""
    before = get_next_month(last_date)
    rides, races = (
        dataset.read_months(snapshot, circuit, since=first_date, before=before, columns=columns)
        for dataset, columns in (
            (datasets.RIDES, CARD_COLUMNS + RESULT_COLUMNS),
            (datasets.RACES, RACE_COLUMNS),
        )
    )
    runs = rides[rides["date"].between(first_date, last_date)].merge(races, on="race_id")
    return runs[_COLUMNS].astype(dict.fromkeys(_TEXT_COLUMNS, "str"))  # a null column has no stored type


def get_next_month(date: str) -> str:
    year, month_index = divmod(12 * int(date[:4]) + int(date[5:7]), 12)
    return f"{year}-{month_index + 1:02}"


def refresh_day_summaries(builder: SnapshotBuilder, circuit: str, since: str) -> tuple[pd.DataFrame, str]:
    """Summarize the days from `since` again. Return every day's row by date, and the first date that changed.

    That date is LAST_DATE if none did, and "" if `since` is.
    """
    stored = datasets.FORECAST_DAYS.read_table(builder, circuit).set_index("date")
    years = [year for year in datasets.RIDES.list_values(builder, circuit) if year >= since[:4]]
    parts = [
        _summarize_days(load_forecast_inputs(builder, circuit, max(since, year), f"{year}-12-31"))
        for year in years
    ]
    parts = [part for part in (stored[stored.index < since], *parts) if len(part)]
    days = pd.concat(parts) if parts else stored[:0]
    datasets.FORECAST_DAYS.write_table(builder, circuit, rows=days.reset_index())
    changes = set(stored["input_hash"].items()) ^ set(days["input_hash"].items())
    return days, since and min((str(date) for date, _ in changes), default=LAST_DATE)


def iter_batch_periods(days: pd.DataFrame, since: str) -> Iterator[tuple[str, str]]:
    """Yield the first and last dates of consecutive periods from `since`, of about BATCH_RUN_COUNT runs."""
    run_counts = days.loc[days.index >= since, "run_count"]
    for _, batch in run_counts.groupby(run_counts.cumsum() // BATCH_RUN_COUNT):
        yield batch.index[0], batch.index[-1]


def _summarize_days(rides: pd.DataFrame) -> pd.DataFrame:
    if rides.empty:
        return rides
    race = pd.Series(pd.factorize(rides["race_id"])[0], rides.index)
    has_winner, has_position = rides["win_share"].notna(), rides["early_position"].notna()
    hashes = pd.util.hash_pandas_object(rides, index=False)
    columns = {
        "run_count": 1,
        "race_count": has_winner & ~race.where(has_winner).duplicated(),
        "pace_race_count": has_position & ~race.where(has_position).duplicated(),
        **{column: has_winner & rides[column].notna() for column in COVERAGE_COLUMNS},
        "input_hash": hashes,
        "result_hash": hashes.where(has_result(rides), 0),
    }
    return pd.DataFrame(columns).groupby(rides["date"]).sum()
