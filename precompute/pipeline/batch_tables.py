"""The rows that a scored batch of days adds to each dataset."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from horace.core.evaluation.accuracy_sums import Estimates, compute_accuracy_sums
from horace.core.models.explanation import RacePredictions
from horace.core.models.race_sample import RaceSample, rank_at_wire
from horace.core.snapshot import datasets
from horace.core.snapshot.dataset_types import Partition, TableDataset
from horace.core.trip.analysis import analyze_trips
from horace.precompute.pipeline.race_samples import RaceSampleBatch
from horace.precompute.pipeline.rows.concatenation import Columns, concatenate_rows
from horace.precompute.pipeline.rows.explanations import build_explained_rows, build_stage_rows
from horace.precompute.pipeline.rows.frames import build_frame_rows
from horace.precompute.pipeline.rows.rides import (
    RACE_COLUMNS,
    build_curve_rows,
    build_ride_rows,
    build_split_rows,
)

type TableKey = tuple[TableDataset, Partition]  # the partition values other than the circuit and the year
type _PendingRows = defaultdict[TableKey, list[Columns]]


def build_batch_tables(
    batch: RaceSampleBatch, predictions: Mapping[str, RacePredictions], sections: pd.DataFrame
) -> tuple[dict[TableKey, pa.Table], dict[TableKey, pa.Table]]:
    """Return the batch's tables of the daily datasets, and its rows of the yearly datasets.

    `predictions` has the scorable races, by `race_id`. `sections` is the batch's standard table.
    """
    daily: _PendingRows = defaultdict(list)
    yearly: _PendingRows = defaultdict(list)
    scored_races: defaultdict[tuple[str, str], list[tuple[RaceSample, Estimates]]] = defaultdict(list)
    for sample in batch.samples:
        race_predictions = predictions.get(sample.race.race_id)
        _add_trajectory_rows(daily, yearly, sample, race_predictions)
        if race_predictions:
            _add_prediction_rows(daily, yearly, sample, race_predictions)
            scored_races[sample.race.date, sample.trajectory.tier].append(
                (sample, race_predictions.estimates)
            )
    for (date, tier), races in scored_races.items():
        sums = compute_accuracy_sums(races)
        labels = {
            "date": np.full(len(sums["n"]), date, object),
            "tier": np.full(len(sums["n"]), tier, object),
        }
        yearly[datasets.ACCURACY_SUMS, ()].append(labels | sums)

    untracked_ids = [sample.race.race_id for sample in batch.samples if sample.trajectory.tier != "tracking"]
    if len(splits := sections[sections["race_id"].isin(untracked_ids)]):
        yearly[datasets.SPLITS, ()].append({name: column.to_numpy() for name, column in splits.items()})
    yearly_tables = {key: concatenate_rows(parts) for key, parts in yearly.items()}
    if batch.samples or batch.rejections:
        yearly_tables[datasets.RACE_REVIEWS, ()] = _build_reviews_table(batch, predictions)
    return {key: concatenate_rows(parts) for key, parts in daily.items()}, yearly_tables


def _add_trajectory_rows(
    daily: _PendingRows, yearly: _PendingRows, sample: RaceSample, predictions: RacePredictions | None
) -> None:
    analysis = analyze_trips(
        sample.race, sample.trajectory, predictions.estimates["efp"] if predictions else None
    )
    yearly[datasets.TRIPS, ()].append(build_ride_rows(sample, predictions) | analysis.metrics)
    daily[datasets.FRAMES, (sample.race.date,)].append(build_frame_rows(sample, predictions))
    if events := dict(analysis.events):
        keys = sample.build_ride_keys(events.pop("runner"))
        daily[datasets.TRIP_EVENTS, (sample.race.date,)].append(keys | events)
    if sample.trajectory.tier == "tracking":
        yearly[datasets.SPLITS, ()].append(build_split_rows(sample))


def _add_prediction_rows(
    daily: _PendingRows, yearly: _PendingRows, sample: RaceSample, predictions: RacePredictions
) -> None:
    daily[datasets.EXPLAINED_FRAMES, (sample.race.date,)].append(build_explained_rows(sample, predictions))
    curves = build_curve_rows(sample, predictions)
    if len(curves["race_id"]):
        yearly[datasets.EFP_CURVES, ()].append(curves)
    for model_name in predictions.shap:
        rows = build_stage_rows(sample, predictions, model_name)
        yearly[datasets.STAGE_SHAP, (sample.trajectory.tier, model_name)].append(rows)


def _build_reviews_table(batch: RaceSampleBatch, predictions: Mapping[str, RacePredictions]) -> pa.Table:
    reviews: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for sample in batch.samples:
        reviews[sample.race.race_id] = {
            "tier": sample.trajectory.tier,
            "scored": sample.race.race_id in predictions,
            "tracked": (~np.isnan(sample.trajectory.interpolated.position)).any(axis=0).sum(),
            "order_agrees": _matches_official_order(sample),
        }
    for race_id, is_known in batch.wire_known.items():
        reviews[race_id]["wire_source"] = "known" if is_known else "inferred"
    for race_id, reason in batch.rejections.items():
        reviews[race_id]["problem"] = reason
    table = pd.DataFrame([{"race_id": race_id, **review} for race_id, review in reviews.items()])
    types = {"race_id": "str", **RACE_COLUMNS}
    return pa.Table.from_pandas(table.reindex(columns=list(types)).astype(types), preserve_index=False)


def _matches_official_order(sample: RaceSample) -> bool | None:
    """Return whether every pair of runners is tracked in the result's order. None without a pair."""
    wire_place = rank_at_wire(sample.trajectory)
    concordance = np.subtract.outer(wire_place, wire_place) * np.subtract.outer(sample.target, sample.target)
    return None if np.isnan(concordance).all() else not (concordance < 0).any()
