"""Queries for a circuit's aggregated SHAP values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from horace.core.explain.shap_summary import ShapSummary
from horace.core.models.specs import TIERS
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.snapshot import datasets
from horace.core.snapshot.lazy_columns import LazyParquetColumns

MAX_SAMPLE_FRAMES = 9_000  # enough for smooth dependence curves, and fast to index


@dataclass(frozen=True)
class ExplanationQuery:
    """A model, and the rides to summarize. An empty `jockey` matches every ride."""

    circuit: str
    tier: str
    estimate: str
    jockey: str
    race_filter: RaceFilter


def load_shap_summary(repository: SnapshotRepository, query: ExplanationQuery) -> ShapSummary | None:
    """None if no explained ride matches `query`."""
    partition = query.circuit, query.tier, query.estimate
    importance = _load_importance(repository, *partition)
    importance_rows = _find_matching_rows(repository, query, importance)
    if not len(importance_rows):
        return None
    samples = LazyParquetColumns(datasets.SHAP_SAMPLES.open_blob(repository.snapshot, *partition))
    sample_rows = _find_matching_rows(repository, query, samples)[:MAX_SAMPLE_FRAMES]
    return ShapSummary(importance.take(importance_rows), samples, sample_rows, query.estimate)


def list_explained_tiers(repository: SnapshotRepository, circuit: str) -> list[str]:
    snapshot = repository.snapshot
    return [tier for tier in TIERS if datasets.SHAP_IMPORTANCE.has_partition(snapshot, circuit, tier, "efp")]


@cached_query
def list_explained_jockeys(repository: SnapshotRepository, circuit: str) -> list[str]:
    tiers = list_explained_tiers(repository, circuit)
    tables = (_load_importance(repository, circuit, tier, "efp") for tier in tiers)
    return sorted({jockey for table in tables for jockey in table["jockey"].dropna().unique()})


@cached_query
def _load_importance(repository: SnapshotRepository, circuit: str, tier: str, estimate: str) -> pd.DataFrame:
    earlier, recent = (
        dataset.read_table(repository.snapshot, circuit, tier, estimate)
        for dataset in (datasets.SHAP_IMPORTANCE, datasets.RECENT_SHAP_IMPORTANCE)
    )
    return pd.concat([earlier, recent], ignore_index=True) if len(recent) else earlier


def _find_matching_rows(
    repository: SnapshotRepository, query: ExplanationQuery, table: pd.DataFrame | LazyParquetColumns
) -> np.ndarray:
    keys = pd.DataFrame({column: table[column] for column in ("race_id", "jockey")})
    keys = query.race_filter.select_rows(repository, query.circuit, keys)
    return (keys[keys["jockey"] == query.jockey] if query.jockey else keys).index.to_numpy()
