"""Each ride's EFP scores at every decay, and each jockey's yearly sums of EFP curves and SHAP values."""

from functools import partial

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.jockeys.decay_interpolation import evaluate_at_nodes
from horace.core.jockeys.efp_aggregates import STAGE_COLUMNS, sum_efp_curves, sum_stage_shap
from horace.core.models.specs import TIERS
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.aggregates.scope import RefreshScope, update_sums


def refresh_efp_summaries(builder: SnapshotBuilder, circuit: str, scope: RefreshScope) -> None:
    years = {
        year
        for dataset in (datasets.EFP_CURVES, datasets.RATING_DECAYS)
        for year in dataset.list_values(builder, circuit)
        if year >= scope.first_date[:4]
    }
    last_month = datasets.RACES.find_last_month(builder, circuit)
    for year in sorted(years):
        since, before = max(scope.first_date[:7], year), str(int(year) + 1)
        curves = datasets.EFP_CURVES.read_arrow_months(builder, circuit, since=since, before=before)
        nodes = None if curves is None else evaluate_at_nodes(curves)
        ride_shap = _read_ride_shap(circuit, since, before, builder)
        for chunked_dataset, rows in (
            (datasets.RATING_DECAYS, nodes),
            (datasets.RATING_RIDE_SHAP, ride_shap),
        ):
            chunked_dataset.replace_year(
                builder, circuit, year, rows=rows, since=since, last_month=last_month
            )
        for dataset, sum_rides in ((datasets.RATING_CURVES, _sum_curves), (datasets.RATING_SHAP, _sum_shap)):
            if scope.previous and dataset.has_partition(builder, circuit, year):
                stored = dataset.read_table(builder, circuit, year)
                sum_changed_rides = partial(sum_rides, circuit, since, before)
                sums = update_sums(stored, sum_changed_rides, scope.previous, builder, dataset.key, "rides")
            else:
                sums = sum_rides(circuit, year, before, builder)
            dataset.remove_partitions(builder, circuit, year)
            if len(sums):
                dataset.write_table(builder, circuit, year, rows=sums)


def _load_jockeys(circuit: str, since: str, before: str, snapshot: Snapshot) -> pd.DataFrame:
    columns = [*RIDE_KEY, "jockey"]
    return datasets.RIDES.read_months(snapshot, circuit, since=since, before=before, columns=columns)


def _sum_curves(circuit: str, since: str, before: str, snapshot: Snapshot) -> pd.DataFrame:
    curves = datasets.EFP_CURVES.read_arrow_months(snapshot, circuit, since=since, before=before)
    if curves is None:
        return pd.DataFrame()
    return sum_efp_curves(curves, _load_jockeys(circuit, since, before, snapshot))


def _read_ride_shap(circuit: str, since: str, before: str, snapshot: Snapshot) -> pd.DataFrame | None:
    """The mean SHAP values of `efp` in whole months, rounded to integers, which compress well."""
    read_stages = partial(datasets.STAGE_SHAP.read_months, since=since, before=before, columns=STAGE_COLUMNS)
    tables = [table for tier in TIERS if len(table := read_stages(snapshot, circuit, tier, "efp"))]
    if not tables:
        return None
    stages = pd.concat(tables, ignore_index=True)
    means = stages.filter(regex="^mean_").fillna(0).round().astype("int16")
    return stages[list(datasets.RATING_RIDE_SHAP.key)].astype("str").join(means)


def _sum_shap(circuit: str, since: str, before: str, snapshot: Snapshot) -> pd.DataFrame:
    stages = datasets.RATING_RIDE_SHAP.read_months(
        snapshot, circuit, since=since, before=before, columns=STAGE_COLUMNS
    )
    return sum_stage_shap(stages, _load_jockeys(circuit, since, before, snapshot))
