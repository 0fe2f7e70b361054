"""Cached reads of one snapshot.

Only `load_races` holds a circuit's whole history. Larger tables are read by year, by column or by value, so
that a page costs the same with ten seasons as with one. For an uncached read, call a dataset's own reader
with `repository.snapshot`.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import wraps
from typing import Concatenate

import pandas as pd
import pyarrow as pa

from horace.core.domain.membership import is_in
from horace.core.queries.lru_cache import LruCache
from horace.core.queries.mapped_tables import concat_to_pandas, filter_tables, load_mapped_table, match_values
from horace.core.snapshot import Snapshot, datasets
from horace.core.snapshot.dataset_types import Partition, TableDataset

QUERY_CACHE_BYTES = 35_000_000  # with its libraries and working set, a web process must stay under 400 MB


def cached_query[**P, T](
    query: Callable[Concatenate[SnapshotRepository, P], T],
) -> Callable[Concatenate[SnapshotRepository, P], T]:
    """Cache `query(repository, ...)` by snapshot and arguments, which must be hashable.

    A caller may modify a returned DataFrame, but no other result.
    """

    @wraps(query)
    def run_cached(repository: SnapshotRepository, /, *args: P.args, **kwargs: P.kwargs) -> T:
        snapshot = repository.snapshot
        key = (query, snapshot.number, snapshot.created, args, tuple(kwargs.items()))
        result = repository.lru_cache.get_or_compute(key, lambda: query(repository, *args, **kwargs))
        # With copy-on-write, a shallow copy keeps the caller's changes out of the cache.
        return result.copy(deep=False) if isinstance(result, pd.DataFrame) else result

    return run_cached


class SnapshotRepository:
    """Cheap to construct. Repositories of one cache's snapshots can share an `lru_cache`."""

    def __init__(self, snapshot: Snapshot, lru_cache: LruCache | None = None) -> None:
        self.snapshot = snapshot
        self.lru_cache = lru_cache or LruCache(QUERY_CACHE_BYTES)

    @cached_query
    def list_circuits(self) -> list[str]:
        """Real circuits before simulated ones, then by descending tracked race count, then race count."""

        def get_sort_key(circuit: str) -> tuple[bool, int, int]:
            races = datasets.RACES.read_table(self.snapshot, circuit, columns=["simulated", "tier"])
            return bool(races["simulated"].all()), -int((races["tier"] == "tracking").sum()), -len(races)

        return sorted(datasets.RACES.list_values(self.snapshot), key=get_sort_key)

    @cached_query
    def load_races(self, circuit: str) -> pd.DataFrame:
        return datasets.RACES.read_table(self.snapshot, circuit)

    def load_rides(
        self, circuit: str, columns: Sequence[str], years: Iterable[str] | None = None
    ) -> pd.DataFrame:
        return self.load_table(datasets.RIDES, circuit, columns=columns, years=years)

    def load_rides_where(self, circuit: str, column: str, *values: str) -> pd.DataFrame:
        """Every column of the rides whose `column` is one of `values`."""
        return self.load_rows_where(datasets.RIDES, circuit, column, *values)

    def load_table(
        self,
        dataset: TableDataset,
        *prefix: str,
        columns: Sequence[str] | None = None,
        years: Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """As `dataset.read_table`, with each partition cached. `years` filters the last partition field."""
        partitions = self._list_partitions(dataset, *prefix)
        if not partitions:
            return dataset.read_table(self.snapshot, *prefix, columns=columns)
        selected = partitions if years is None else _select_years(partitions, years)
        if not selected:
            return concat_to_pandas([self.map_partition(dataset, partitions[-1], columns).slice(0, 0)])
        return concat_to_pandas(self.map_partition(dataset, partition, columns) for partition in selected)

    @cached_query
    def load_rows_where(
        self,
        dataset: TableDataset,
        circuit: str,
        column: str,
        *values: str,
        columns: tuple[str, ...] | None = None,
    ) -> pd.DataFrame:
        """The rows of a yearly `dataset` whose `column` is one of `values`."""
        return self.select_rows_where(dataset, circuit, column, values, columns)

    def select_rows_where(
        self,
        dataset: TableDataset,
        circuit: str,
        column: str,
        values: Collection[str],
        columns: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """As `load_rows_where`, with no cache of the result. `columns` must include `column`."""
        partitions = self._list_partitions(dataset, circuit)
        if not partitions:
            return dataset.read_table(self.snapshot, circuit, columns=columns)
        if column == "race_id":
            races = self.load_races(circuit)
            dates = races["date"].array[is_in(races["race_id"], values)]
            partitions = _select_years(partitions, (date[:4] for date in dates.unique())) or partitions[-1:]
        mapped_tables = (self.map_partition(dataset, partition, columns) for partition in partitions)
        tables = filter_tables(mapped_tables, column, pa.array(values, pa.large_string()))
        # With no match, one table is still converted, for its dtypes.
        return concat_to_pandas([table for table in tables if len(table)] or tables[-1:])

    @cached_query
    def has_name(self, circuit: str, column: str, name: str) -> bool:
        """Whether any ride has `name` in `column`."""
        names = pa.array([name], pa.large_string())
        return any(
            match_values(self.map_partition(datasets.RIDES, partition, [column])[column], names).any()
            for partition in reversed(self._list_partitions(datasets.RIDES, circuit))
        )

    def map_partition(
        self, dataset: TableDataset, partition: Partition, columns: Sequence[str] | None = None
    ) -> pa.Table:
        """Cached by digest, so that a new snapshot costs only the partitions that changed."""
        digests = self.list_digests(dataset, *partition)
        table = load_mapped_table(digests, lambda: dataset.read_arrow(self.snapshot, *partition))
        if columns is None:
            return table
        if set(columns) <= set(table.column_names):
            return table.select(columns)
        return load_mapped_table(  # the dataset fills in the defaults of the absent columns
            (dataset, digests, *columns),
            lambda: dataset.read_arrow(self.snapshot, *partition, columns=columns),
        )

    @cached_query
    def list_digests(self, dataset: TableDataset, *prefix: str) -> tuple[str | None, ...]:
        """The digest of each partition that starts with `prefix`."""
        partitions = dataset.list_partitions(self.snapshot, *prefix)
        return tuple(dataset.get_digest(self.snapshot, *partition) for partition in partitions)

    @cached_query
    def _list_partitions(self, dataset: TableDataset, *prefix: str) -> list[Partition]:
        return dataset.list_partitions(self.snapshot, *prefix)


type YearlyQuery[T] = Callable[[SnapshotRepository, str, str], T]


def cached_by_year(*sources: TableDataset) -> Callable[[YearlyQuery[pd.DataFrame]], YearlyQuery[pa.Table]]:
    """Cache `query(repository, circuit, year)` on disk, until that year changes in one of `sources`."""

    def decorate_query(query: YearlyQuery[pd.DataFrame]) -> YearlyQuery[pa.Table]:
        @wraps(query)
        def run_cached(repository: SnapshotRepository, circuit: str, year: str) -> pa.Table:
            key = (query, *(repository.list_digests(source, circuit, year) for source in sources))
            return load_mapped_table(
                key,
                lambda: pa.Table.from_pandas(
                    query(repository, circuit, year), preserve_index=False, nthreads=1
                ),
            )

        return run_cached

    return decorate_query


def select_race_rows(table: pd.DataFrame, races: pd.DataFrame) -> pd.DataFrame:
    """The rows of `table` whose `race_id` is in `races`."""
    return table[is_in(table["race_id"], races["race_id"])]


def list_years(table: pd.DataFrame) -> tuple[str, ...]:
    """The distinct years in the `date` column, sorted."""
    return tuple(sorted({date[:4] for date in table["date"].unique().tolist()}))


def _select_years(partitions: list[Partition], years: Iterable[str]) -> list[Partition]:
    year_set = set(years)
    return [partition for partition in partitions if partition[-1] in year_set]
