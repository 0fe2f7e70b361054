"""The query behind a jockey's or trainer's one-page sheet."""

from dataclasses import dataclass

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.errors import NotFoundError
from horace.core.form import person_sheet
from horace.core.queries.form import join_run_details
from horace.core.queries.repository import SnapshotRepository, cached_query, list_years
from horace.core.queries.start_table import load_start_table
from horace.core.snapshot import datasets

PARTNER_ROLES = {"jockey": "trainer", "trainer": "jockey"}


@dataclass(frozen=True)
class PersonSheet:
    """All but `recent_form` cover the 365 days that end on `last_date`."""

    last_date: str  # of the circuit's latest result, or of the person's if that is over a year earlier
    recent_form: pd.DataFrame
    partnerships: pd.DataFrame
    leading: pd.DataFrame
    best_rides: pd.DataFrame  # with the columns of `join_run_details`


@cached_query
def load_person_sheet(repository: SnapshotRepository, circuit: str, role: str, name: str) -> PersonSheet:
    """`role` is jockey or trainer. Raises NotFoundError if `name` has no start with a result."""
    starts = load_start_table(repository, circuit)
    has_result = starts["win_share"].notna()
    own_starts = starts[has_result & (starts[role] == name)]
    if own_starts.empty:
        raise NotFoundError(f"No {role} called {name} has a result.")
    year_days, last_date = person_sheet.PERIOD_DAYS[-1], starts["date"][has_result].iloc[-1]
    if person_sheet.select_recent_starts(own_starts, last_date, year_days).empty:
        last_date = own_starts["date"].iloc[-1]
    year = person_sheet.select_recent_starts(starts, last_date, year_days)
    own_year = person_sheet.select_recent_starts(own_starts, last_date, year_days)
    return PersonSheet(
        last_date,
        person_sheet.summarize_recent_form(own_starts, last_date),
        person_sheet.summarize_partnerships(own_year, PARTNER_ROLES[role]),
        person_sheet.summarize_leading(own_year, year),
        _load_best_rides(repository, circuit, own_year),
    )


def _load_best_rides(repository: SnapshotRepository, circuit: str, starts: pd.DataFrame) -> pd.DataFrame:
    """The `starts` whose results most exceeded the jockey rating model's expectation, wins first."""
    residuals = repository.load_table(
        datasets.RATING_RIDES, circuit, columns=[*RIDE_KEY, "residual"], years=list_years(starts)
    )
    rides = (
        starts[[*RIDE_KEY, "win_share"]].astype(dict.fromkeys(RIDE_KEY, "str")).merge(residuals, how="left")
    )
    best = rides.sort_values(["win_share", "residual"], ascending=False).head(person_sheet.BEST_RIDE_COUNT)
    fields = repository.load_rides_where(circuit, "race_id", *best["race_id"])
    return best[RIDE_KEY].merge(join_run_details(repository, circuit, fields))
