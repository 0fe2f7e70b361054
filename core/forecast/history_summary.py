"""The reduction of a stored history to what the features of a batch of later runs read from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from horace.core.forecast.history_window import convert_to_fixed_point
from horace.core.forecast.run_keys import combine_keys

type Columns = dict[str, np.ndarray]
# Reads the named columns of consecutive stored runs, which are in date order.
type BlockReader = Callable[[Sequence[str]], Columns]

ALL_RUNS = 2**31  # a `run_count` with no limit


class HistoryQuery(NamedTuple):
    keys: tuple[str, ...]  # from `build_run_keys`; runs with equal values form a group
    window_days: int | None
    run_count: int | None  # how many of each group's latest runs are read, or None for the group's totals


def encode_groups(keys: Mapping[str, np.ndarray], names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each run's group code for the keys `names`, and the hash of each code."""
    return pd.factorize(combine_keys((keys[name] for name in names), len(keys["race"])))


def summarize_history(
    blocks: Iterable[BlockReader],
    queries: Mapping[HistoryQuery, Sequence[str]],
    keys: Mapping[str, np.ndarray],
    day: np.ndarray,
) -> dict[HistoryQuery, Columns]:
    """For each query, the entries that runs with `keys` on `day` need from `blocks`, which come newest first.

    An entry has a `group` code from `encode_groups`, a `day`, and the query's columns: it is a run, and
    entries are in date order. In a query of totals it has a fixed-point `sum/<column>` and `count/<column>`.
    """
    reducers = [
        (_LatestRunsReducer if query.run_count else _TotalsReducer)(query, columns, keys, day)
        for query, columns in queries.items()
    ]
    key_indexes = {name: pd.Index(pd.unique(values)) for name, values in keys.items()}
    for read_columns in blocks:
        block = _Block(read_columns, key_indexes)
        for reducer in reducers:
            reducer.add_block(block)
    return {reducer.query: reducer.pop_entries() for reducer in reducers if reducer.parts}


class _Block:
    """Consecutive stored runs. A column is decoded when it is first needed."""

    def __init__(self, read_columns: BlockReader, key_indexes: Mapping[str, pd.Index]) -> None:
        columns: Columns = {}
        self.columns, self._read_columns = columns, read_columns
        self.load_columns(["day", *key_indexes])
        self.find_rows = cache(lambda key: np.flatnonzero(key_indexes[key].get_indexer(columns[key]) >= 0))
        self.get_terms = cache(lambda name: (convert_to_fixed_point(columns[name]), ~np.isnan(columns[name])))

    def load_columns(self, names: Sequence[str]) -> None:
        if missing_names := sorted(set(names) - self.columns.keys()):
            self.columns.update(self._read_columns(missing_names))


class _QueryReducer(ABC):
    def __init__(
        self, query: HistoryQuery, columns: Sequence[str], keys: Mapping[str, np.ndarray], day: np.ndarray
    ) -> None:
        self.query, self._columns = query, columns
        self._first_day, self._last_day = day.min(), day.max()
        self._groups = pd.Index(encode_groups(keys, query.keys)[1])
        self.parts: list[Columns] = []

    def add_block(self, block: _Block) -> None:
        keys, day, window_days = self.query.keys, block.columns["day"], self.query.window_days
        first_row = np.searchsorted(day, self._first_day - window_days) if window_days else 0
        rows = block.find_rows(keys[0]) if keys else np.arange(len(day))
        rows = rows[np.searchsorted(rows, first_row) :]
        if len(rows) or not self.parts:
            hashes = combine_keys((block.columns[key][rows] for key in keys), len(rows))
            group = self._groups.get_indexer(hashes)
            self._add_rows(block, rows[group >= 0], group[group >= 0])

    def pop_entries(self) -> Columns:
        parts, self.parts = self.parts[::-1], []
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    @abstractmethod
    def _add_rows(self, block: _Block, rows: np.ndarray, group: np.ndarray) -> None:
        """Add the `rows` of `block`, which may be none. The first call must add a part, for its columns."""


class _TotalsReducer(_QueryReducer):
    """The first part has each group's runs that are in every new day's window. Other runs stay separate."""

    def _add_rows(self, block: _Block, rows: np.ndarray, group: np.ndarray) -> None:
        block.load_columns(self._columns)
        columns: Columns = {}
        for name in self._columns:
            columns[f"sum/{name}"], columns[f"count/{name}"] = block.get_terms(name)
        count, day = len(self._groups), block.columns["day"][rows]
        if not self.parts:
            totals = {
                name: np.zeros(count, np.promote_types(values.dtype, np.float32))
                for name, values in columns.items()
            }
            self.parts.append(
                {"group": np.arange(count), "day": np.full(count, self._first_day - 1)} | totals
            )
        window_days = self.query.window_days
        if split := np.searchsorted(day, self._last_day - window_days) if window_days else 0:
            entries = {name: values[rows[:split]] for name, values in columns.items()}
            self.parts.append({"group": group[:split], "day": day[:split]} | entries)
        for name, values in columns.items():
            self.parts[0][name] += np.bincount(group[split:], values[rows[split:]], count)


class _LatestRunsReducer(_QueryReducer):
    @cached_property
    def _remaining_counts(self) -> np.ndarray:
        return np.full(len(self._groups), self.query.run_count)

    def _add_rows(self, block: _Block, rows: np.ndarray, group: np.ndarray) -> None:
        remaining_counts = self._remaining_counts
        rows, group = rows[remaining_counts[group] > 0], group[remaining_counts[group] > 0]
        if self.parts and not len(rows):
            return
        counts, order = np.bincount(group, minlength=len(self._groups)), np.argsort(group, kind="stable")
        later_run_counts = np.cumsum(counts)[group[order]] - 1 - np.arange(len(group))
        selected = np.sort(order[later_run_counts < remaining_counts[group[order]]])
        remaining_counts -= counts
        block.load_columns(self._columns)
        entries = {name: block.columns[name][rows[selected]] for name in ("day", *self._columns)}
        self.parts.append({"group": group[selected]} | entries)
