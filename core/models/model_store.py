"""Storing a circuit's in-race models with their input names, and loading them."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from horace.core.errors import CacheError
from horace.core.models.fold_models import (
    FoldModels,
    SerializedModels,
    build_input_schema,
    compute_mean_importance,
)
from horace.core.models.model_inputs import INPUT_NAMES
from horace.core.models.specs import MODEL_SPECS, TIERS
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.format_1_models import migrate_model_metadata


def store_models(
    builder: SnapshotBuilder,
    circuit: str,
    tier: str,
    folds: Sequence[SerializedModels],
    metadata: dict[str, Any],
) -> None:
    """Store `folds`, and `metadata` with their importance. The input schema defaults to today's."""
    for fold, parts in enumerate(folds):
        for part, model_bytes in parts.items():
            datasets.FOLD_MODELS.write_bytes(builder, circuit, tier, part, str(fold), data=model_bytes)
    metadata = build_input_schema() | metadata
    importance = compute_mean_importance([FoldModels.from_bytes(parts, metadata) for parts in folds])
    document = metadata | {"importance": importance}
    datasets.MODEL_METADATA.write_json(builder, circuit, tier, document=document)


def load_fold_models(snapshot: Snapshot, circuit: str, tier: str, fold: int) -> FoldModels:
    """Load the models that were trained without `fold`. For a race day, that is `assign_fold(date)`.

    Raises `CacheError` if the snapshot has no such models, or if they need an input that no longer exists.
    """
    if (metadata := datasets.MODEL_METADATA.read_json(snapshot, circuit, tier)) is None:
        raise CacheError(
            f"The cache has no {tier} models for {circuit}. Load its races with `horace precompute`."
        )
    metadata = migrate_model_metadata(metadata)
    if unknown_names := {name for model in MODEL_SPECS for name in metadata["inputs"][model]} - {
        *INPUT_NAMES
    }:
        raise CacheError(
            f"The {tier} models of {circuit} need features that this release lacks: "
            f"{', '.join(sorted(unknown_names))}. Upgrade HORACE, or run `horace precompute --retrain`."
        )
    parts = tuple(
        (part, datasets.FOLD_MODELS.read_bytes(snapshot, circuit, tier, part, str(fold)))
        for part in datasets.FOLD_MODELS.list_values(snapshot, circuit, tier)
    )
    return _deserialize_fold_models(json.dumps(metadata), parts)


@lru_cache(maxsize=len(TIERS))
def _deserialize_fold_models(metadata_json: str, parts: tuple[tuple[str, bytes], ...]) -> FoldModels:
    """Cached because consecutive batches share their models."""
    return FoldModels.from_bytes(dict(parts), json.loads(metadata_json))
