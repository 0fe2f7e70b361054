"""Scores the stale days in batches, and merges their rows into the yearly datasets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from horace.core.models.explanation import RacePredictions, predict_and_explain
from horace.core.models.folds import FOLD_COUNT, assign_fold
from horace.core.models.model_store import load_fold_models
from horace.core.models.specs import TIERS
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.chunked_tables import ChunkedTableDataset
from horace.precompute.ingest import load_positions
from horace.precompute.pipeline.batch_tables import TableKey, build_batch_tables
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.memory import release_unused_memory
from horace.precompute.pipeline.rows.strides import add_mean_strides, add_stride_frequency
from horace.precompute.pipeline.sample_spool import SampleSpool, pop_table
from horace.precompute.pipeline.worker_pool import WorkerPool
from horace.precompute.progress import Progress

type YearTableParts = dict[TableKey, list[Path]]  # files of the spool


def score_stale_days(
    builder: SnapshotBuilder,
    circuit: CircuitInputs,
    stale_days: set[str],
    pool: WorkerPool,
    progress: Progress,
    with_estimates: bool = True,
) -> None:
    """Replace the rows of `stale_days`, which may include days that no longer have a race.

    Without `with_estimates`, no model is loaded, and the races are stored as unscored.
    """
    if not stale_days:
        return
    for dataset in datasets.DAILY_SCORING_DATASETS:
        reusable_days = circuit.position_digests if dataset is datasets.COURSES else ()
        for date in stale_days.difference(reusable_days):
            dataset.remove_partitions(builder, circuit.name, date)
    days = sorted(stale_days & set().union(*map(circuit.list_days, TIERS)))
    batches_by_year = {
        year: list(_iter_fold_batches(circuit, list(year_days)))
        for year, year_days in groupby(days, lambda day: day[:4])
    }
    batches = list(chain(*batches_by_year.values()))
    step_name = "scoring and explaining" if with_estimates else "measuring the trips"
    with progress.track_step(f"{circuit.name}: {step_name}", len(batches)) as advance:
        results = pool.map_batches(
            partial(_score_batch, with_estimates, pool.sample_spool), builder, circuit, batches
        )
        for year in sorted({day[:4] for day in stale_days}):
            parts: YearTableParts = defaultdict(list)
            for paths in islice(results, len(batches_by_year.get(year, []))):
                for key, path in paths.items():
                    parts[key].append(path)
                advance()
            if year >= max(batches_by_year, default=""):
                pool.shutdown()  # the workers are idle, and the merge needs their memory
            _merge_year_tables(builder, circuit, year, stale_days, parts)
            if len(batches) > 1:
                release_unused_memory()
    pool.sample_spool.remove_batches()


def _iter_fold_batches(circuit: CircuitInputs, days: Sequence[str]) -> Iterator[list[str]]:
    """Yield batches whose days share a fold, and so their models."""
    for fold in range(FOLD_COUNT):
        yield from circuit.iter_batches(day for day in days if assign_fold(day) == fold)


def _score_batch(
    with_estimates: bool, spool: SampleSpool, builder: SnapshotBuilder, circuit: CircuitInputs
) -> dict[TableKey, Path]:
    """Store the daily datasets of the batch `circuit`, and spool its rows of the yearly ones."""
    batch = spool.load_batch(builder, circuit)
    predictions: dict[str, RacePredictions] = {}
    for tier in TIERS if with_estimates else ():
        if samples := [s for s in batch.samples if s.trajectory.tier == tier and s.is_scorable]:
            models = load_fold_models(builder, circuit.name, tier, assign_fold(samples[0].race.date))
            race_ids = (sample.race.race_id for sample in samples)
            predictions.update(zip(race_ids, predict_and_explain(samples, models), strict=True))
    sections = circuit.sections.drop(columns="par_seconds")
    daily_tables, yearly_tables = build_batch_tables(batch, predictions, sections)
    _add_strides(builder, circuit, daily_tables, yearly_tables)
    for (dataset, partition), rows in daily_tables.items():
        dataset.write_table(builder, circuit.name, *partition, rows=rows)
    return {key: spool.write_table(table) for key, table in yearly_tables.items()}


def _add_strides(
    snapshot: Snapshot,
    circuit: CircuitInputs,
    daily_tables: dict[TableKey, pa.Table],
    yearly_tables: dict[TableKey, pa.Table],
) -> None:
    stride_days = []
    for date in circuit.position_digests:
        key = datasets.FRAMES, (date,)
        strides = datasets.INPUT_POSITIONS.read_arrow(snapshot, date, columns=["stride_frequency"])
        if key in daily_tables and strides.num_columns:
            daily_tables[key] = add_stride_frequency(daily_tables[key], load_positions(snapshot, date))
            stride_days.append(daily_tables[key])
    if stride_days:
        yearly_tables[datasets.TRIPS, ()] = add_mean_strides(yearly_tables[datasets.TRIPS, ()], stride_days)


def _merge_year_tables(
    builder: SnapshotBuilder, circuit: CircuitInputs, year: str, stale_days: set[str], parts: YearTableParts
) -> None:
    """Store `parts` with the stored rows of the other days, in a deterministic order. It empties `parts`."""
    since, before = min(day for day in stale_days if day[:4] == year), str(int(year) + 1)
    kept_dates = circuit.dates[~circuit.dates.isin(stale_days)]
    last_month = max(circuit.dates.tolist(), default=since)
    stored_keys = [
        (dataset, partition[2:])
        for dataset in datasets.YEARLY_SCORING_DATASETS
        for partition in dataset.list_partitions(builder, circuit.name, year)
    ]
    for dataset, suffix in dict.fromkeys([*stored_keys, *parts]):
        assert isinstance(dataset, ChunkedTableDataset)
        column = dataset.key[0]
        tables = [pop_table(path) for path in parts.pop((dataset, suffix), [])]
        if stored := dataset.read_arrow_months(builder, circuit.name, *suffix, since=since, before=before):
            kept_values = kept_dates.unique() if column == "date" else kept_dates.index
            tables.append(stored.filter(pc.field(column).isin(pa.array(list(kept_values), pa.string()))))
        rows = None
        # Empty tables are dropped so that rescoring a whole year also replaces its schema.
        if tables := [table for table in tables if len(table)]:
            rows = pa.concat_tables(tables, promote_options="permissive")
            tables.clear()  # frees each copy of the year's rows as the next is made
            rows = rows.combine_chunks()
            rows = rows.sort_by(column)
        dataset.replace_year(
            builder, circuit.name, year, *suffix, rows=rows, since=since, last_month=last_month
        )
