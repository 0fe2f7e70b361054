"""A jockey's mean EFP through a race and SHAP effects by stage, over the races that match a filter.

The job stores each year's sums, which answer for a whole career. A filter needs the terms of those sums.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from horace.core.domain.keys import RIDE_KEY
from horace.core.jockeys.breakdowns import compute_mean_efp_curves
from horace.core.jockeys.efp_aggregates import STAGE_COLUMNS, resample_efp_curves
from horace.core.jockeys.profile import compute_stage_effects
from horace.core.queries.mapped_tables import concat_to_pandas, filter_tables
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_by_year, cached_query
from horace.core.snapshot import datasets
from horace.core.snapshot.dataset_types import TableDataset

_SUM_COLUMNS = [*(name for name in STAGE_COLUMNS if name.startswith("mean_")), "rides"]


def load_mean_efp_curves(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockeys: Sequence[str]
) -> tuple[pd.DataFrame, pd.Series] | None:
    """Return `compute_mean_efp_curves` for `jockeys`, or None if none of their matching rides has an EFP."""
    if not race_filter:
        terms = repository.load_rows_where(datasets.RATING_CURVES, circuit, "jockey", *jockeys)
    elif years := _list_years(repository, datasets.EFP_CURVES, circuit, race_filter):
        names = pa.array(jockeys, pa.large_string())
        tables = filter_tables(
            (_load_ride_curves(repository, circuit, year) for year in years), "jockey", names
        )
        terms = concat_to_pandas(race_filter.filter_tables(repository, circuit, tables)).drop(
            columns="race_id"
        )
    else:
        return None
    return None if terms.empty else compute_mean_efp_curves(terms)


@cached_query
def load_stage_effects(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockey: str
) -> pd.DataFrame:
    """Return `compute_stage_effects` in the matching races: features by stages, or an empty table."""
    if not race_filter:
        sums = repository.load_table(datasets.RATING_SHAP, circuit)
        return sums if sums.empty else compute_stage_effects(sums[sums["jockey"] == jockey], sums)
    years = _list_years(repository, datasets.RATING_RIDE_SHAP, circuit, race_filter)
    if not years:  # as in a format 1 snapshot, until its first job
        return pd.DataFrame()
    name = pa.array([jockey], pa.large_string())
    own_tables = filter_tables((_load_ride_shap(repository, circuit, year) for year in years), "jockey", name)
    race_tables = [_load_race_shap(repository, circuit, year) for year in years]
    own_sums, all_sums = (
        _sum_vectors(pa.concat_tables(race_filter.filter_tables(repository, circuit, tables)), ["stage"])
        for tables in (own_tables, race_tables)
    )
    return compute_stage_effects(own_sums.reset_index(), all_sums.reset_index())


def _list_years(
    repository: SnapshotRepository, dataset: TableDataset, circuit: str, race_filter: RaceFilter
) -> list[str]:
    years = race_filter.list_years(repository, circuit)
    return [year for year in years if repository.list_digests(dataset, circuit, year)]


@cached_by_year(datasets.EFP_CURVES, datasets.RIDES)
def _load_ride_curves(repository: SnapshotRepository, circuit: str, year: str) -> pd.DataFrame:
    curves = datasets.EFP_CURVES.read_arrow(repository.snapshot, circuit, year, columns=[*RIDE_KEY, "efp"])
    return resample_efp_curves(curves, repository.load_rides(circuit, [*RIDE_KEY, "jockey"], [year]))


@cached_by_year(datasets.RATING_RIDE_SHAP, datasets.RIDES)
def _load_ride_shap(repository: SnapshotRepository, circuit: str, year: str) -> pd.DataFrame:
    """A row for each ride and stage. `vector` has the `_SUM_COLUMNS`, as one column filters faster."""
    stages = datasets.RATING_RIDE_SHAP.read_arrow(repository.snapshot, circuit, year, columns=STAGE_COLUMNS)
    jockeys = repository.load_rides(circuit, [*RIDE_KEY, "jockey"], [year])
    keys = stages.select([*RIDE_KEY, "stage"]).to_pandas(use_threads=False).merge(jockeys, how="left")
    values = np.ones((len(stages), len(_SUM_COLUMNS)), np.int16)  # the last column counts rides
    for index, name in enumerate(_SUM_COLUMNS[:-1]):
        values[:, index] = stages[name].fill_null(0)
    return keys[["race_id", "jockey", "stage"]].assign(vector=_pack_vectors(values)).dropna(subset="jockey")


@cached_by_year(datasets.RATING_RIDE_SHAP, datasets.RIDES)
def _load_race_shap(repository: SnapshotRepository, circuit: str, year: str) -> pd.DataFrame:
    sums = _sum_vectors(_load_ride_shap(repository, circuit, year), ["race_id", "stage"])
    return sums.index.to_frame(index=False).assign(vector=_pack_vectors(sums.to_numpy()))


def _pack_vectors(values: np.ndarray) -> pd.arrays.ArrowExtensionArray:
    return pd.arrays.ArrowExtensionArray(pa.FixedSizeListArray.from_arrays(values.ravel(), len(_SUM_COLUMNS)))


def _sum_vectors(table: pa.Table, keys: list[str]) -> pd.DataFrame:
    """Return the `_SUM_COLUMNS`, indexed by `keys`. A pandas groupby would copy the vectors as 64-bit."""
    values = table["vector"].combine_chunks().flatten().to_numpy().reshape(-1, len(_SUM_COLUMNS))
    groups = table.select(keys).to_pandas(use_threads=False, ignore_metadata=True).groupby(keys)
    coordinates = groups.ngroup().to_numpy(), np.arange(len(table))
    members = sparse.csr_array((np.ones(len(table), np.float32), coordinates), (groups.ngroups, len(table)))
    return pd.DataFrame(members @ values, groups.size().index, _SUM_COLUMNS)
