"""Tracking faults, and races whose tracked finishing order differs from the official one."""

from dataclasses import dataclass

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_query, list_years, select_race_rows
from horace.core.queries.search import RACE_LABEL_COLUMNS, sort_latest_first
from horace.core.snapshot import datasets


@dataclass(frozen=True)
class QualitySummary:
    race_count: int
    race_counts_by_tier: dict[str, int]
    running_ride_count: int  # rides in races with tracking or sectionals
    faulty_ride_count: int
    compared_race_count: int  # races with both a tracked and an official order
    mismatched_race_count: int
    unofficial_race_count: int  # races whose result is the tracked order


def load_quality_summary(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter
) -> QualitySummary:
    races = race_filter.select_races(repository, circuit)
    return QualitySummary(
        race_count=len(races),
        race_counts_by_tier=races["tier"].value_counts().to_dict(),
        running_ride_count=int(races.loc[races["tier"] != "results", "runners"].sum()),
        faulty_ride_count=len(_load_faulty_rides(repository, circuit, race_filter)),
        compared_race_count=int(races["order_agrees"].count()),
        mismatched_race_count=len(_select_mismatched_races(races)),
        unofficial_race_count=int((races["result_source"] == "tracking").sum()),
    )


@cached_query
def _load_faulty_rides(repository: SnapshotRepository, circuit: str, race_filter: RaceFilter) -> pd.DataFrame:
    races = sort_latest_first(race_filter.select_races(repository, circuit)[RACE_LABEL_COLUMNS])
    rides = repository.load_rides(circuit, [*RIDE_KEY, "faults"], race_filter.list_years(repository, circuit))
    return races.merge(rides[rides["faults"] != ""], on="race_id")


def count_faults(repository: SnapshotRepository, circuit: str, race_filter: RaceFilter) -> dict[str, int]:
    """Return the number of rides with each fault, in descending order."""
    faults = _load_faulty_rides(repository, circuit, race_filter)["faults"]
    return faults.str.split("; ").explode().value_counts().to_dict()


@cached_query
def load_named_faulty_rides(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter
) -> pd.DataFrame:
    """Return the rides with a fault, latest first: their race labels, `faults`, `horse` and `jockey`."""
    rides = _load_faulty_rides(repository, circuit, race_filter)
    names = repository.load_rides(circuit, [*RIDE_KEY, "horse", "jockey"], list_years(rides))
    return rides.merge(names, on=RIDE_KEY)


def _select_mismatched_races(races: pd.DataFrame) -> pd.DataFrame:
    return races.loc[races["order_agrees"].eq(False).fillna(False), RACE_LABEL_COLUMNS]


@cached_query
def load_order_mismatches(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter
) -> pd.DataFrame:
    """Return the races whose two orders differ, latest first, with the columns of `compare_orders`."""
    races = _select_mismatched_races(race_filter.select_races(repository, circuit))
    races = sort_latest_first(races)
    years = list_years(races)
    columns = [*RIDE_KEY, "metres_to_go", "seconds", "position"]
    splits = repository.load_table(datasets.SPLITS, circuit, columns=columns, years=years)
    wire_splits = select_race_rows(splits[splits["metres_to_go"] == 0], races)
    rides = wire_splits.merge(repository.load_rides(circuit, [*RIDE_KEY, "finish"], years), on=RIDE_KEY)
    return races.join(compare_orders(rides), on="race_id")


def compare_orders(rides: pd.DataFrame) -> pd.DataFrame:
    """Compare each race's official `finish` with its tracked `position` and `seconds` at the wire.

    Return, indexed by `race_id`, the program numbers in `official` and in `tracked` order, and `seconds`: the
    largest time by which a runner was tracked ahead of one that officially beat it.
    """
    rides = rides.dropna(subset=["finish", "position"]).sort_values(["finish", "position"])
    lead_seconds = rides.groupby("race_id")["seconds"].cummax() - rides["seconds"]
    return pd.DataFrame(
        {
            "official": _join_program_numbers(rides),
            "tracked": _join_program_numbers(rides.sort_values("position", kind="stable")),
            "seconds": lead_seconds.groupby(rides["race_id"]).max(),
        }
    )


def _join_program_numbers(rides: pd.DataFrame) -> pd.Series:
    return rides.groupby("race_id")["program_number"].agg(", ".join)
