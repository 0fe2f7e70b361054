"""Aggregates over each run's earlier days. Features use these so that none reads its own day's results.

A `History` covers a batch of whole days. It records which columns its features aggregate, and those are
stored. A later batch then continues from a summary of them, with the same results as one larger batch.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from horace.core.forecast.history_summary import (
    ALL_RUNS,
    BlockReader,
    Columns,
    HistoryQuery,
    encode_groups,
    summarize_history,
)
from horace.core.forecast.history_window import FIXED_POINT_SCALE, WindowIndex, convert_to_fixed_point
from horace.core.forecast.run_keys import UNKNOWN_KEY, build_run_keys


class History:
    """Named columns for the rows of `runs`: its keys, its own columns, and any that `add_column` adds.

    `stored_blocks` are the runs of all earlier days, newest first, and `stored_queries` their `queries`.
    """

    def __init__(
        self,
        runs: pd.DataFrame,
        stored_blocks: Iterable[BlockReader] = (),
        stored_queries: Mapping[HistoryQuery, Sequence[str]] | None = None,
    ) -> None:
        self.keys, self.day = build_run_keys(runs), runs["day"].to_numpy()
        self.queries: dict[HistoryQuery, set[str]] = {}
        self._runs = runs
        self._columns: Columns = self.keys | {"day": self.day}
        self._summary = summarize_history(stored_blocks, stored_queries or {}, self.keys, self.day)

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> np.ndarray:
        """The column as float64, with the precision at which it is stored."""
        return self._get_column(name).astype(float)

    def add_column(self, name: str, values: ArrayLike) -> str:
        """Add `values`, one for each run, under the unused `name`. Returns `name`."""
        if name in self._columns:
            raise ValueError(f"The history already has the column {name!r}.")
        values = np.asarray(values, dtype=np.float32)
        self._columns[name] = np.where(np.isfinite(values), values, np.float32(np.nan))
        return name

    def group_by(self, *keys: str, days: int | None = None, match_unknown: bool = False) -> HistoryWindow:
        """Each run's window: the runs with the same `keys` on earlier days, within `days` if given.

        It is empty if a key is unknown. With `match_unknown`, only the first key must be known.
        """
        has_group = np.ones(len(self.day), dtype=bool)
        for key in keys[: 1 if match_unknown else None]:
            has_group &= self.keys[key] != UNKNOWN_KEY
        return HistoryWindow(self, keys, days, has_group)

    def collect_stored_columns(self) -> Columns:
        """The columns that a later batch needs, in order to answer `queries`."""
        names = {"day", *self.keys}.union(*self.queries.values())
        return {name: self._columns[name] for name in sorted(names)}

    def run_query(self, query: HistoryQuery, name: str) -> tuple[Columns, np.ndarray]:
        """Record the query of the column `name`. Returns the stored entries, and this batch's values."""
        self.queries.setdefault(query, set()).add(name)
        entries = self._summary[query] if self._summary else defaultdict(lambda: np.empty(0, np.int16))
        return entries, self._get_column(name)

    def _get_column(self, name: str) -> np.ndarray:
        if name not in self._columns:
            self.add_column(name, self._runs[name])
        return self._columns[name]


class HistoryWindow:
    """Each method aggregates the column `name` over each run's window. See `History.group_by`."""

    def __init__(
        self, history: History, keys: tuple[str, ...], days: int | None, has_group: np.ndarray
    ) -> None:
        self._history, self._keys, self._days, self.has_group = history, keys, days, has_group
        self.group = encode_groups(history.keys, keys)[0]
        self._indexes: dict[int | None, WindowIndex] = {}
        self._latest_rows: dict[int, np.ndarray] = {}

    def compute_sum(self, name: str) -> np.ndarray:
        """The sum of the values that are not NaN."""
        entries, values = self._run_query(name, None)
        terms = np.concatenate([entries[f"sum/{name}"], convert_to_fixed_point(values)])
        return self._get_index(entries, None).sum_integers(terms) * self.has_group / FIXED_POINT_SCALE

    def count_values(self, name: str) -> np.ndarray:
        """The number of values that are not NaN."""
        entries, values = self._run_query(name, None)
        counts = np.concatenate([entries[f"count/{name}"], ~np.isnan(values)])
        return self._get_index(entries, None).sum_integers(counts) * self.has_group

    def compute_mean(self, name: str, prior_count: float = 0) -> np.ndarray:
        """The mean of the values that are not NaN, shrunk by adding `prior_count` zeros."""
        count = self.count_values(name) + prior_count
        return self.compute_sum(name) / np.where(self.has_group & (count > 0), count, np.nan)

    def get_latest(self, name: str, count: int) -> np.ndarray:
        """The last `count` values, newest first and padded with NaN, with shape (runs, `count`)."""
        entries, values = self._run_query(name, count)
        if count not in self._latest_rows:
            rows = self._get_index(entries, count).find_latest_rows(count)
            self._latest_rows[count] = np.where(self.has_group, rows, -1)
        return np.concatenate([entries[name], values, [np.nan]])[self._latest_rows[count]].T

    def list_runs(self, *names: str) -> tuple[Columns, int]:
        """The `group`, `day` and `names` of the stored runs in any window, then of the batch's runs.

        Also returns the number of stored runs.
        """
        batch = {"group": self.group, "day": self._history.day}
        for name in names:
            entries, batch[name] = self._run_query(name, ALL_RUNS)
        return {name: np.concatenate([entries[name], batch[name]]) for name in batch}, len(entries["day"])

    def add_state(self, name: str, default: float) -> tuple[np.ndarray, np.ndarray]:
        """Add a column for a recursive filter. Returns the state before the batch, and the column to fill.

        The state is indexed by `group`, and is `default` for a group that has no stored run.
        """
        self._history.add_column(name, np.zeros(len(self.group)))
        entries, values = self._run_query(name, 1)
        state = np.full(self.group.max() + 1, default, dtype=np.float32)
        state[entries["group"]] = entries[name]
        return state, values

    def _run_query(self, name: str, run_count: int | None) -> tuple[Columns, np.ndarray]:
        return self._history.run_query(HistoryQuery(self._keys, self._days, run_count), name)

    def _get_index(self, entries: Columns, run_count: int | None) -> WindowIndex:
        cache_key = run_count if len(entries["day"]) else 0  # with no stored entry, all queries share one
        if cache_key not in self._indexes:
            group, day = np.r_[entries["group"], self.group], np.r_[entries["day"], self._history.day]
            self._indexes[cache_key] = WindowIndex(group, day, self._days, len(entries["day"]))
        return self._indexes[cache_key]
