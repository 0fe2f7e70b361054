"""A selection of a circuit's races by track, surface, distance, going, season and dates."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from horace.core.queries.mapped_tables import filter_tables
from horace.core.queries.repository import SnapshotRepository, cached_query, list_years, select_race_rows

MIN_ROUTE_M = 1600  # a route is a mile or more, and the metric mile counts
_MAX_DATE = "9999"


@dataclass(frozen=True)
class RaceFilter:
    """Field names are URL query keys. A race must match every field that is not empty."""

    track: str = ""
    surface: str = ""
    distance: str = ""  # `sprint`, `route`, or whole metres
    going: str = ""
    season: str = ""  # a year, or `recent` for the last twelve months
    since: str = ""
    until: str = ""

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Unknown keys are ignored. None, and the season `all`, give an empty field."""
        arguments = {field.name: str(values.get(field.name) or "") for field in fields(cls)}
        return cls(**arguments | ({"season": ""} if arguments["season"] == "all" else {}))

    def __bool__(self) -> bool:
        return any(astuple(self))

    def to_query(self) -> dict[str, str]:
        """Return the fields that are not empty. `from_mapping` is the inverse."""
        return {key: value for key, value in asdict(self).items() if value}

    def select_races(self, repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
        return repository.load_races(circuit)[_compute_race_mask(repository, circuit, self)]

    def list_years(self, repository: SnapshotRepository, circuit: str) -> tuple[str, ...]:
        """The years of the matching races, for the `years` parameter of the repository's readers."""
        return list_years(self._select_column(repository, circuit, "date"))

    def select_rows(self, repository: SnapshotRepository, circuit: str, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of `table` whose `race_id` is a matching race."""
        return select_race_rows(table, self._select_column(repository, circuit, "race_id")) if self else table

    def filter_tables(
        self, repository: SnapshotRepository, circuit: str, tables: Iterable[pa.Table]
    ) -> list[pa.Table]:
        """As `select_rows`, for each of the Arrow `tables`."""
        race_ids = pa.array(self._select_column(repository, circuit, "race_id")["race_id"], pa.large_string())
        return filter_tables(tables, "race_id", race_ids) if self else list(tables)

    def _select_column(self, repository: SnapshotRepository, circuit: str, column: str) -> pd.DataFrame:
        return repository.load_races(circuit)[column][
            _compute_race_mask(repository, circuit, self)
        ].to_frame()


FILTER_KEYS = tuple(field.name for field in fields(RaceFilter))


def compute_distance_keys(races: pd.DataFrame) -> pd.Series:
    """Each race's distance as a value of `RaceFilter.distance`."""
    return races["distance_m"].round().astype(int).astype(str)


@cached_query
def get_recent_start_date(repository: SnapshotRepository, circuit: str) -> str:
    """The first day, as YYYY-MM-DD, of the twelve months that end with the latest result."""
    races = repository.load_races(circuit)
    result_dates = races.loc[races["result_source"].notna(), "date"]
    latest_date = pd.Timestamp((result_dates if len(result_dates) else races["date"]).max())
    return (latest_date - pd.DateOffset(years=1, days=-1)).date().isoformat()


@cached_query
def _compute_race_mask(repository: SnapshotRepository, circuit: str, race_filter: RaceFilter) -> np.ndarray:
    races = repository.load_races(circuit)
    mask = races["date"].between(*_get_date_range(repository, circuit, race_filter))
    for column, value in {
        "track": race_filter.track,
        "surface": race_filter.surface,
        "going": race_filter.going,
    }.items():
        if value:
            mask &= races[column] == value
    if race_filter.distance in ("sprint", "route"):
        mask &= (races["distance_m"] >= MIN_ROUTE_M) == (race_filter.distance == "route")
    elif race_filter.distance:
        distances = races[["distance_m"]].drop_duplicates()
        mask &= races["distance_m"].isin(
            distances["distance_m"][compute_distance_keys(distances) == race_filter.distance]
        )
    return mask.to_numpy(bool)


def _get_date_range(repository: SnapshotRepository, circuit: str, race_filter: RaceFilter) -> tuple[str, str]:
    first_date, last_date = "", _MAX_DATE
    if race_filter.season == "recent":
        first_date = get_recent_start_date(repository, circuit)
    elif race_filter.season:
        first_date, last_date = race_filter.season, f"{race_filter.season}-12-31"
    return max(first_date, race_filter.since), min(last_date, race_filter.until or _MAX_DATE)
