"""Queries for the form of horses and stables: rides joined to their races and speed figures."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.domain.results import has_result
from horace.core.form.head_to_head import compute_head_to_head
from horace.core.form.stables import compute_team_scores, summarize_stables
from horace.core.form.strike_rates import STRIKE_RATE_INPUTS
from horace.core.queries.mapped_tables import concat_to_pandas, filter_tables
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import (
    SnapshotRepository,
    cached_by_year,
    cached_query,
    list_years,
    select_race_rows,
)
from horace.core.snapshot import datasets
from horace.core.snapshot.dataset_types import TableDataset

_RACE_COLUMNS = ["race_id", "track", "number", "distance_m", "surface", "course", "going"]
_RIDE_COLUMNS = [
    *RIDE_KEY,
    *("date", "horse", "trainer", "draw", "finish", "official_finish", "finished", "finish_seconds"),
    *STRIKE_RATE_INPUTS,
]
_RIVAL_COLUMNS = ["race_id", "date", "horse", "finish", "beaten_m", "target", "win_share"]


@cached_query
def load_form_fit(repository: SnapshotRepository, circuit: str) -> dict[str, Any]:
    """Return the circuit's performance `measure`, its Riegel `exponent` and that fit's count of `horses`."""
    return datasets.FORM_FIT.read_json(repository.snapshot, circuit)


def load_record_times(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    return repository.load_table(datasets.FORM_RECORDS, circuit)


def load_distance_correlations(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    return repository.load_table(datasets.FORM_DISTANCES, circuit)


def join_standard_times(repository: SnapshotRepository, circuit: str, races: pd.DataFrame) -> pd.DataFrame:
    columns = ["race_id", "standard_seconds", "course_pct", "day_pct"]
    return races.merge(_load_same_races(repository, circuit, datasets.FORM_RACES, columns, races), how="left")


def join_speed_figures(repository: SnapshotRepository, circuit: str, rides: pd.DataFrame) -> pd.DataFrame:
    columns = [*RIDE_KEY, "figure", "usual_early_position"]
    return rides.merge(_load_same_races(repository, circuit, datasets.FORM_RIDES, columns, rides), how="left")


def join_run_details(repository: SnapshotRepository, circuit: str, rides: pd.DataFrame) -> pd.DataFrame:
    """Add each ride's speed figure, its race's conditions and `has_result`."""
    races = select_race_rows(repository.load_races(circuit)[_RACE_COLUMNS], rides)
    # `has_result` needs the whole field: a partial result may not mention any runner in `rides`.
    fields = _load_same_races(repository, circuit, datasets.RIDES, ["race_id", "finish", "finished"], rides)
    races = races.assign(has_result=is_in(races["race_id"], fields["race_id"][has_result(fields)]))
    return join_speed_figures(repository, circuit, rides).merge(races)


def load_race_rides(repository: SnapshotRepository, circuit: str, races: pd.DataFrame) -> pd.DataFrame:
    """Return the result, track and speed figure of every ride in `races`."""
    years = list_years(races) or datasets.RIDES.list_values(repository.snapshot, circuit)[-1:]
    race_ids = pa.array(races["race_id"], pa.large_string())
    tables = (_load_year_rides(repository, circuit, year) for year in years)
    return concat_to_pandas(filter_tables(tables, "race_id", race_ids))


@cached_by_year(datasets.RIDES, datasets.RACES, datasets.FORM_RIDES)
def _load_year_rides(repository: SnapshotRepository, circuit: str, year: str) -> pd.DataFrame:
    rides = repository.load_rides(circuit, _RIDE_COLUMNS, [year])
    tracks = repository.load_races(circuit)[["race_id", "track"]]
    return join_speed_figures(repository, circuit, rides.merge(tracks))


@cached_query
def load_horse_runs(repository: SnapshotRepository, circuit: str, *horses: str) -> pd.DataFrame:
    """Return the runs and entries of `horses`, oldest first, with the columns of `join_run_details`."""
    runs = join_run_details(repository, circuit, repository.load_rides_where(circuit, "horse", *horses))
    return runs.sort_values(["date", "number"], ignore_index=True)


@cached_query
def load_rivals(repository: SnapshotRepository, circuit: str, horse: str) -> pd.DataFrame:
    """Return the head-to-head record of `horse` against each horse that it has met."""
    runs = load_horse_runs(repository, circuit, horse)
    fields = _load_same_races(repository, circuit, datasets.RIDES, _RIVAL_COLUMNS, runs)
    return compute_head_to_head(fields, horse)


def load_trainer_rides(repository: SnapshotRepository, circuit: str, trainer: str) -> pd.DataFrame:
    return repository.load_rides_where(circuit, "trainer", trainer)


@cached_query
def load_trainer_runs(repository: SnapshotRepository, circuit: str, trainer: str) -> pd.DataFrame:
    """Return the trainer's runs and entries, with the columns of `join_run_details`."""
    return join_run_details(repository, circuit, load_trainer_rides(repository, circuit, trainer))


@cached_query
def load_stable_season(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, scoring_places: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `summarize_stables` and `compute_team_scores` for the races that match `race_filter`."""
    rides = load_race_rides(repository, circuit, race_filter.select_races(repository, circuit))
    team_scores = compute_team_scores(rides, scoring_places)
    return summarize_stables(rides, team_scores), team_scores


def _load_same_races(
    repository: SnapshotRepository,
    circuit: str,
    dataset: TableDataset,
    columns: Sequence[str],
    table: pd.DataFrame,
) -> pd.DataFrame:
    """Return the rows of a yearly `dataset` for the races in `table`, which has `race_id`."""
    return repository.select_rows_where(dataset, circuit, "race_id", table["race_id"].unique(), columns)
