"""Queries for the races over one course and distance, and for one race's pace against par."""

from dataclasses import dataclass

import pandas as pd

from horace.core.form.course_statistics import add_par_differences
from horace.core.form.pace import compute_section_times
from horace.core.queries.form import join_standard_times, load_race_rides
from horace.core.queries.race_filter import RaceFilter, compute_distance_keys
from horace.core.queries.repository import SnapshotRepository, cached_query, select_race_rows
from horace.core.snapshot import datasets

_RACE_COLUMNS = ["race_id", "date", "track", "surface", "course", "distance_m", "going"]


@dataclass(frozen=True)
class ParComparison:
    calls: pd.DataFrame  # the rows of `add_par_differences`
    course_distance: str
    distance_m: float
    day_pct: float  # the day's track variant: positive is slower than usual, and NaN is unknown


@cached_query
def load_course_distances(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return each `course_distance` key with its `course_name` and `distance_m`, sorted by those two."""
    races = _add_course_keys(repository.load_races(circuit)).sort_values(["course_name", "distance_m"])
    return races.drop_duplicates("course_distance")[["course_distance", "course_name", "distance_m"]]


@cached_query
def find_default_course_distance(repository: SnapshotRepository, circuit: str) -> str:
    """Return the key with the most sectionally timed races, and then the most races, in the last year."""
    races = _add_course_keys(RaceFilter(season="recent").select_races(repository, circuit))
    is_timed = (races["tier"] == "sectionals") | (races["tracked"] > 1)
    counts = is_timed.groupby(races["course_distance"]).agg(["sum", "size"])
    return counts.sort_values(["sum", "size"]).index[-1]


@cached_query
def load_completed_races(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter
) -> pd.DataFrame:
    """Return the matching races that have a result, with their course keys and standard times."""
    races = race_filter.select_races(repository, circuit).dropna(subset="result_source")
    return join_standard_times(repository, circuit, _add_course_keys(races[_RACE_COLUMNS]))


def load_course_races(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, course_distance: str
) -> pd.DataFrame:
    """Return the rows of `load_completed_races` on the course of `course_distance`, at every distance."""
    races = load_completed_races(repository, circuit, race_filter)
    return races[races["course_name"] == course_distance.rpartition(" ")[0]]


@cached_query
def load_course_distance(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, course_distance: str
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the completed races over `course_distance`, their rides and their finishers' section times."""
    races = load_completed_races(repository, circuit, race_filter)
    races = races[races["course_distance"] == course_distance]
    rides = load_race_rides(repository, circuit, races)
    splits = repository.select_rows_where(datasets.SPLITS, circuit, "race_id", races["race_id"])
    section_times = (
        compute_section_times(splits, rides, races["distance_m"].median()) if len(splits) else splits
    )
    return races, rides, section_times


def load_par_comparison(repository: SnapshotRepository, circuit: str, race_id: str) -> ParComparison | None:
    """Return the leader's time against par at each call of the race, or None if it has no par."""
    calls = repository.load_rows_where(datasets.FORM_PARS, circuit, "race_id", race_id)
    if calls.empty:
        return None
    races = select_race_rows(repository.load_races(circuit)[_RACE_COLUMNS], calls)
    race = join_standard_times(repository, circuit, _add_course_keys(races)).iloc[0]
    return ParComparison(
        add_par_differences(calls), race["course_distance"], race["distance_m"], race["day_pct"]
    )


def _add_course_keys(races: pd.DataFrame) -> pd.DataFrame:
    """Add `course_name`, as in "BEL inner turf", and `course_distance`, as in "BEL inner turf 1609"."""
    names = (races["track"] + " " + races["course"].fillna(races["surface"]).fillna("")).str.strip()
    return races.assign(course_name=names, course_distance=names + " " + compute_distance_keys(races))
