"""How much of a circuit's history a job must read and rewrite, which is what keeps a night's cost constant.

Rows are rewritten from the first changed month. Fits over the whole history cover the months before a
checkpoint, and each job only updates them with the rides since. They are refitted when the history has grown,
or has changed before the checkpoint.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
import pandas as pd

from horace.core.form.standard_times import CONTEXT_RACES
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.chunked_tables import LAST_MONTH

CHECKPOINT_LAG = pd.Timedelta(days=14)  # late results and corrections mostly come within this
MIN_CHECKPOINT_RIDES = 3_000  # with fewer, every job refits
REFIT_GROWTH = 0.1  # of the rides at the last refit
MAX_REFIT_GROWTH_RIDES = 15_000


@dataclass(frozen=True)
class RefreshScope:
    """By default, everything is refitted and nothing is left to update."""

    first_date: str = ""  # no earlier row has changed since `previous`
    checkpoint: str = LAST_MONTH
    previous: Snapshot | None = None  # None if the fits are redone

    @classmethod
    def from_changes(
        cls, builder: SnapshotBuilder, previous: Snapshot, circuit: str, first_date: str
    ) -> Self:
        """Decide whether to refit, and if so store the new checkpoint. `builder` has the new `races`."""
        races = datasets.RACES.read_table(builder, circuit, columns=["date", "runners", "result_source"])
        races = races.dropna(subset="result_source")
        ride_count = int(races["runners"].sum())
        stored = datasets.CHECKPOINT.read_json(builder, circuit, default={"month": LAST_MONTH, "rides": 0})
        max_growth = min(REFIT_GROWTH * stored["rides"], MAX_REFIT_GROWTH_RIDES)
        if first_date >= stored["month"] and ride_count <= stored["rides"] + max_growth:
            return cls(first_date, stored["month"], previous)
        month = f"{pd.Timestamp(races['date'].max()) - CHECKPOINT_LAG:%Y-%m}" if len(races) else ""
        if races["runners"][races["date"] < month].sum() < MIN_CHECKPOINT_RIDES:
            month = LAST_MONTH
        datasets.CHECKPOINT.write_json(builder, circuit, document={"month": month, "rides": ride_count})
        return cls(first_date, month)

    @property
    def is_refit(self) -> bool:
        return self.previous is None

    @property
    def since(self) -> str:
        """The first date of the rows that depend on a fit and must be rewritten."""
        return "" if self.is_refit else self.first_date


@dataclass(frozen=True)
class Period:
    """Months that are computed together, with the earlier races that are their context."""

    context_year: str  # the first year of the context
    since: str
    before: str


def split_periods(race_dates: pd.Series, since: str) -> list[Period]:
    """The periods from the month `since` on. A year's context is whole years with CONTEXT_RACES races."""
    race_counts = race_dates.str[:4].value_counts().sort_index()
    earlier_counts = (race_counts.cumsum() - race_counts).to_numpy()
    context_indices = np.searchsorted(earlier_counts, earlier_counts - CONTEXT_RACES, side="right") - 1
    context_years = dict(zip(race_counts.index, race_counts.index[context_indices.clip(0)], strict=True))
    groups = [(context, list(years)) for context, years in groupby(context_years, context_years.get)]
    return [
        Period(str(context), max(since[:7], years[0]), str(int(years[-1]) + 1))
        for context, years in groups
        if years[-1] >= since[:4]
    ]


def update_sums(
    stored: pd.DataFrame,
    compute_sums: Callable[[Snapshot], pd.DataFrame],
    previous: Snapshot,
    current: Snapshot,
    key: Sequence[str],
    count_column: str,
) -> pd.DataFrame:
    """`stored` with the sums over the changed rows of `previous` replaced by those of `current`.

    A text column outside `key` keeps its first value, unless all the rows of its group have changed.
    """
    removed = compute_sums(previous)
    value_columns = removed.select_dtypes("number").columns.difference(list(key))
    kept = add_sums([stored, removed.assign(**-removed[value_columns])], key)
    return add_sums([kept[kept[count_column] > 0], compute_sums(current)], key)


def add_sums(tables: Sequence[pd.DataFrame], key: Sequence[str]) -> pd.DataFrame:
    """The totals of `tables` by `key`. A text column outside `key` has its group's first value."""
    if not (filled_tables := [table for table in tables if len(table)]):
        return tables[0]
    rows = pd.concat(filled_tables, ignore_index=True)
    groups = rows.groupby(list(key), dropna=False, sort=False)
    text_columns = rows.select_dtypes("str").columns.difference(list(key))
    return (
        pd.concat([groups[text_columns].first(), groups.sum(numeric_only=True)], axis=1).copy().reset_index()
    )
