"""Reads of the in-race models' metadata and accuracy."""

from typing import Any

import pandas as pd

from horace.core.evaluation.accuracy import Accuracy
from horace.core.models.specs import TIERS
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import datasets

METRICS_EXPORT_COLUMNS = ["circuit", "model", "stage", "metric", "value", "tier", "scored_by"]


def list_model_tiers(repository: SnapshotRepository, circuit: str) -> list[str]:
    """Return the tiers for which `circuit` has models, in the order of TIERS."""
    return [
        tier for tier in TIERS if datasets.MODEL_METADATA.has_partition(repository.snapshot, circuit, tier)
    ]


def load_model_metadata(repository: SnapshotRepository, circuit: str, tier: str) -> dict[str, Any]:
    """Return the models' `kind`, training set size and dates, and `importance`. Empty without models."""
    return datasets.MODEL_METADATA.read_json(repository.snapshot, circuit, tier, default={})


def load_accuracy(repository: SnapshotRepository, circuit: str, tier: str) -> Accuracy | None:
    """Return the totals that the job stored, or None if no race has both predictions and a result."""
    if not datasets.ACCURACY_BY_BIN.has_partition(repository.snapshot, circuit, tier):
        return None
    by_bin, by_day = (
        dataset.read_table(repository.snapshot, circuit, tier).set_index(list(dataset.key))
        for dataset in (datasets.ACCURACY_BY_BIN, datasets.ACCURACY_BY_DAY)
    )
    return Accuracy(by_bin, by_day)


def compute_accuracy(
    repository: SnapshotRepository, circuit: str, tier: str, since: str = ""
) -> Accuracy | None:
    """Total the daily sums from the ISO date `since` onwards, a year at a time. None without any."""
    years = datasets.ACCURACY_SUMS.list_values(repository.snapshot, circuit)
    tables = (
        datasets.ACCURACY_SUMS.read_months(
            repository.snapshot, circuit, since=max(since, year), before=str(int(year) + 1)
        )
        for year in years
        if year >= since[:4]
    )
    return Accuracy.from_daily_sums(rows[(rows["tier"] == tier) & (rows["date"] >= since)] for rows in tables)


def build_metrics_export(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return the `metrics` export. `scored_by` is `trained`, or `starter` for the starter model."""
    tables = []
    for tier in list_model_tiers(repository, circuit):
        if accuracy := load_accuracy(repository, circuit, tier):
            kind = load_model_metadata(repository, circuit, tier)["kind"]
            values = accuracy.compute_stage_metrics().rename_axis(columns="metric").stack().dropna()
            tables.append(values.reset_index(name="value").assign(circuit=circuit, tier=tier, scored_by=kind))
    if not tables:
        return pd.DataFrame(columns=METRICS_EXPORT_COLUMNS)
    return pd.concat(tables, ignore_index=True)[METRICS_EXPORT_COLUMNS]
