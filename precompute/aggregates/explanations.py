"""Aggregation of the `stages` dataset into the bounded tables that the explain page reads.

`importance` has exact sums over the explained frames before the checkpoint, and `recent importance` over the
rest. `swarm` is a deterministic random sample of the former. All have columns for the inputs of the model
that scored the races, which may predate some features.
"""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.chunked_tables import LAST_MONTH
from horace.precompute.aggregates.scope import RefreshScope, add_sums, update_sums

RACE_FILTERS = ["track", "surface", "distance_m"]
CELL_KEY = [*RACE_FILTERS, "jockey", "stage"]
SAMPLED_FRAMES = 48_000  # one from each stage of every ride of a New York season
MIN_SAMPLED_FRAMES = 6_000  # a smaller sample is redrawn by every job, from all the frames


def refresh_shap_summaries(builder: SnapshotBuilder, circuit: str, scope: RefreshScope) -> None:
    models = sorted({partition[2:] for partition in datasets.STAGE_SHAP.list_partitions(builder, circuit)})
    for dataset in (datasets.SHAP_IMPORTANCE, datasets.RECENT_SHAP_IMPORTANCE, datasets.SHAP_SAMPLES):
        for partition in dataset.list_partitions(builder, circuit):
            if partition[1:] not in models:
                dataset.remove_partitions(builder, *partition)
    for model in models:
        if scope.previous and _count_samples(builder, circuit, model) >= MIN_SAMPLED_FRAMES:
            stored = datasets.RECENT_SHAP_IMPORTANCE.read_table(builder, circuit, *model)
            sum_changed_rows = partial(_sum_stages_since, circuit, model, scope.first_date)
            recent = update_sums(stored, sum_changed_rows, scope.previous, builder, CELL_KEY, "rides")
        else:
            importance, recent, samples = aggregate_shap(builder, circuit, model, scope.checkpoint)
            datasets.SHAP_IMPORTANCE.write_table(builder, circuit, *model, rows=importance)
            datasets.SHAP_SAMPLES.write_table(builder, circuit, *model, rows=samples)
        datasets.RECENT_SHAP_IMPORTANCE.write_table(builder, circuit, *model, rows=recent)


def aggregate_shap(
    snapshot: Snapshot, circuit: str, model: Sequence[str], checkpoint: str = LAST_MONTH
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return `importance`, `recent importance` and `swarm` for `model`, which is a tier and an estimate."""
    cells, recent_cells, samples, recent_samples = [], [], pd.DataFrame(), []
    for year in datasets.STAGE_SHAP.list_values(snapshot, circuit):
        if len(stages := _load_stages(snapshot, circuit, model, year, str(int(year) + 1))):
            rows, is_recent = _select_swarm_columns(stages), stages["date"] >= checkpoint
            cells.append(_sum_by_cell(stages[~is_recent]))
            recent_cells.append(_sum_by_cell(stages[is_recent]))
            recent_samples.append(rows[is_recent])
            samples = pd.concat([samples, rows[~is_recent]]).sort_values("hash").head(SAMPLED_FRAMES)
    if len(samples) < MIN_SAMPLED_FRAMES:
        samples = pd.concat([samples, *recent_samples]).sort_values("hash").head(MIN_SAMPLED_FRAMES - 1)
    return add_sums(cells, CELL_KEY), add_sums(recent_cells, CELL_KEY), samples.drop(columns="hash")


def _count_samples(snapshot: Snapshot, circuit: str, model: Sequence[str]) -> int:
    return len(datasets.SHAP_SAMPLES.read_table(snapshot, circuit, *model, columns=["stage"]))


def _load_stages(
    snapshot: Snapshot, circuit: str, model: Sequence[str], since: str, before: str = LAST_MONTH
) -> pd.DataFrame:
    stages = datasets.STAGE_SHAP.read_months(snapshot, circuit, *model, since=since, before=before)
    rides, races = (
        dataset.read_months(snapshot, circuit, since=since, before=before, columns=columns)
        for dataset, columns in (
            (datasets.RIDES, [*RIDE_KEY, "jockey", "horse"]),
            (datasets.RACES, ["race_id", "date", *RACE_FILTERS, "runners"]),
        )
    )
    return stages.merge(rides.merge(races.rename(columns={"runners": "field_size"})), on=RIDE_KEY)


def _sum_stages_since(circuit: str, model: Sequence[str], since: str, snapshot: Snapshot) -> pd.DataFrame:
    return _sum_by_cell(_load_stages(snapshot, circuit, model, since))


def _sum_by_cell(stages: pd.DataFrame) -> pd.DataFrame:
    """Each cell keeps its earliest `race_id`, which represents all its races to a filter on RACE_FILTERS."""
    means = stages.filter(regex="^abs_").rename(columns=lambda column: column.removeprefix("abs_"))
    sums = means.astype("float32").mul(stages["frames"].astype("int16"), axis=0)
    counts = stages[[*CELL_KEY, "race_id"]].assign(rides=1, frames=stages["frames"].astype(int))
    order = stages["date"].argsort(kind="stable")
    return add_sums([pd.concat([counts, sums], axis=1).take(order)], CELL_KEY)


def _select_swarm_columns(stages: pd.DataFrame) -> pd.DataFrame:
    """Add each row's `hash`. In that order, the first rows that pass any filter are an unbiased sample."""
    columns = [*RIDE_KEY, "jockey", "horse", "field_size", "stage", "seconds", "progress"]
    columns += [column for column in stages if column.startswith(("group_", "shap_", "value_"))]
    hashes = pd.util.hash_pandas_object(stages[[*RIDE_KEY, "stage"]], index=False)
    return pd.concat([stages[columns], hashes.rename("hash")], axis=1)
