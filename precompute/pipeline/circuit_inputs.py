"""One circuit's standard tables, and the fingerprints that identify its changed days."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.domain.par_times import add_par_seconds, build_leader_times
from horace.core.domain.results import compute_market_probability
from horace.core.domain.user_columns import convert_user_columns, list_user_columns
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest import StandardTables

# Names affect no prediction, so one that arrives later does not make its day stale.
SCORED_START_COLUMNS = [
    *("race_id", "program_number", "weight_kg", "draw", "market_probability"),
    *("finish", "official_finish", "finished", "finish_seconds"),
]
HASHED_DECIMALS = 9
# Enough races to amortise a call to the models, and few enough to hold their features in memory.
BATCH_RACES = {"tracking": 16, "sectionals": 200}


@dataclass(frozen=True)
class CircuitInputs:
    name: str
    races: pd.DataFrame
    starts: pd.DataFrame  # with `market_probability`
    sections: pd.DataFrame  # with `par_seconds`
    position_digests: dict[str, str | None]  # by date, for the days that have positions

    @classmethod
    def from_tables(cls, snapshot: Snapshot, name: str, tables: StandardTables) -> Self:
        races = tables.races[tables.races["circuit"] == name].sort_values(["date", "track", "number"])
        starts, sections = (_filter_by_races(table, races) for table in (tables.starts, tables.sections))
        index = datasets.CIRCUIT_INDEX.read_json(snapshot, name, default={}) if tables.first_year else {}
        starts = convert_user_columns(starts, index.get("user_columns", {}))
        starts = starts.assign(market_probability=compute_market_probability(starts))
        earlier_years = [
            year for year in datasets.LEADER_TIMES.list_values(snapshot, name) if year < tables.first_year
        ]
        earlier_times = (datasets.LEADER_TIMES.read_table(snapshot, name, year) for year in earlier_years)
        sections = add_par_seconds(sections, races, earlier_times if len(sections) else ())
        # A day's positions are stored together, and may all be another circuit's.
        tracked_circuits = tables.races.dropna(subset="frame_seconds").groupby("date")["circuit"].agg(set)
        days = [day for day in races["date"].unique() if name in tracked_circuits.get(day, [name])]
        digests = {day: datasets.INPUT_POSITIONS.get_digest(snapshot, day) for day in days}
        return cls(name, races, starts, sections, {day: digest for day, digest in digests.items() if digest})

    def store_leader_times(self, builder: SnapshotBuilder, first_year: str) -> None:
        """Store what the pars of later years need of the years from `first_year` on."""
        for year in datasets.LEADER_TIMES.list_values(builder, self.name):
            if year >= first_year:
                datasets.LEADER_TIMES.remove_partitions(builder, self.name, year)
        calls = build_leader_times(self.sections, self.races[self.races["date"] >= first_year])
        for year, rows in calls.groupby(calls["date"].str[:4]):
            datasets.LEADER_TIMES.write_table(builder, self.name, str(year), rows=rows)

    @cached_property
    def dates(self) -> pd.Series:
        """Each race's date, indexed by `race_id`."""
        return self.races.set_index("race_id")["date"]

    def list_days(self, tier: str) -> set[str]:
        """Return the days that may have races of `tier`."""
        if tier == "tracking":
            return set(self.position_digests)
        return set(self.dates[self.sections["race_id"].unique()])

    def list_races(self, tier: str) -> set[str]:
        """Return the races that probably have `tier`. Tracking takes precedence, unless it is unusable."""
        is_tracked = self.races["date"].isin(self.position_digests) & self.races["frame_seconds"].notna()
        tracked_ids = set(self.races["race_id"][is_tracked].tolist())
        return tracked_ids if tier == "tracking" else set(self.sections["race_id"].unique()) - tracked_ids

    def select_days(self, days: Iterable[str]) -> Self:
        races = self.races[self.races["date"].isin(list(days))]
        digests = self.position_digests
        return replace(
            self,
            races=races,
            starts=_filter_by_races(self.starts, races),
            sections=_filter_by_races(self.sections, races),
            position_digests={day: digests[day] for day in races["date"].unique() if day in digests},
        )

    def iter_batches(self, days: Iterable[str]) -> Iterator[list[str]]:
        """Split `days`, in order, into batches of about BATCH_RACES races."""
        race_counts = self.races["date"].value_counts()
        batch, fill_ratio = [], 0.0
        for day in days:
            batch.append(day)
            tier = "tracking" if day in self.position_digests else "sectionals"
            fill_ratio += race_counts[day] / BATCH_RACES[tier]
            if fill_ratio >= 1:
                yield batch
                batch, fill_ratio = [], 0.0
        if batch:
            yield batch

    def build_index(self) -> dict[str, Any]:
        """Return a fingerprint of each day's scoring inputs in `days`, and of its starts in `start_days`."""
        scored_tables = self.races, self.starts[SCORED_START_COLUMNS], self.sections
        return {
            "days": {
                day: f"{total:x} {self.position_digests.get(day)}"
                for day, total in self._hash_days(*scored_tables).items()
            },
            "start_days": {
                day: f"{total:x}" for day, total in self._hash_days(self.starts.sort_index(axis=1)).items()
            },
            "user_columns": {name: str(self.starts[name].dtype) for name in list_user_columns(self.starts)},
        }

    def _hash_days(self, *tables: pd.DataFrame) -> pd.Series:
        # The last bit of a derived value, such as a sum over a race, depends on the size of its table.
        hashes = pd.concat(
            pd.util.hash_pandas_object(table.round(HASHED_DECIMALS), index=False)
            .groupby(table["race_id"])
            .sum()
            for table in tables
        )
        return hashes.groupby(self.dates[hashes.index].to_numpy()).sum()


def _filter_by_races(table: pd.DataFrame, races: pd.DataFrame) -> pd.DataFrame:
    return table[is_in(table["race_id"], races["race_id"])].reset_index(drop=True)
