"""Rows of the `explained` dataset (features and SHAP values) and of `stages` (their summary by stage)."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from horace.core.domain.aefp import STORED_SCALE
from horace.core.domain.array_types import BoolArray, FloatArray, IntArray
from horace.core.domain.trajectory import STAGES
from horace.core.features import FEATURES, GROUPS
from horace.core.models.explanation import RacePredictions
from horace.core.models.model_inputs import get_input_indices
from horace.core.models.race_sample import RaceSample
from horace.precompute.pipeline.rows.concatenation import Columns

_STAGE_NAMES = np.array(STAGES, object)


def build_explained_rows(sample: RaceSample, predictions: RacePredictions) -> Columns:
    """Return a row for each explained cell, with every feature and the SHAP values of the model's inputs."""
    frame, runner = sample.explained_cells
    shap, feature_names = predictions.shap["efp"], tuple(FEATURES)
    return {
        **_build_key_columns(sample, frame, runner),
        "frame": sample.trajectory.frame[frame].astype(np.int32),
        "base": np.full(len(frame), shap.base_value, np.float32),
        "prediction": predictions.raw_efp[frame, runner].astype(np.float32),
        feature_names: sample.inputs.values[:, frame, runner][get_input_indices(feature_names)],
        _add_prefix("shap_", tuple(shap.input_names)): _quantize_shap(shap.values),
    }


def build_stage_rows(sample: RaceSample, predictions: RacePredictions, model_name: str) -> Columns:
    """Return a row for each ride and stage: its mean SHAP values, and one sampled frame.

    Every model but `efp` is explained only at the sampled frame, which then represents its stage.
    """
    first_rows, row_counts, sampled_rows = sample.stage_groups
    frame, runner = (indices[sampled_rows] for indices in sample.explained_cells)
    shap, names = predictions.shap[model_name].values, tuple(predictions.shap[model_name].input_names)
    if model_name != "efp":
        first_rows = sampled_rows = np.arange(len(sampled_rows))
        row_counts = np.ones_like(row_counts)
    sampled_shap = shap[:, sampled_rows]
    return {
        **_build_key_columns(sample, frame, runner),
        "frames": row_counts.astype(np.int16),
        "progress": ((frame + 0.5) / sample.trajectory.scored_frame_count).astype(np.float32),
        _add_prefix("group_", GROUPS): _quantize_shap(_build_group_mask(names) @ np.abs(sampled_shap)),
        _add_prefix("mean_", names): _quantize_shap(np.add.reduceat(shap, first_rows, axis=1) / row_counts),
        _add_prefix("abs_", names): _quantize_shap(
            np.add.reduceat(abs(shap), first_rows, axis=1) / row_counts
        ),
        _add_prefix("shap_", names): _quantize_shap(sampled_shap),
        _add_prefix("value_", names): sample.inputs.values[:, frame, runner][get_input_indices(names)],
    }


@cache
def _add_prefix(prefix: str, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(prefix + name for name in names)


@cache
def _build_group_mask(feature_names: Sequence[str]) -> BoolArray:
    """Return (GROUPS, `feature_names`): whether the feature is in the group."""
    return np.array([[FEATURES[name].group == group for name in feature_names] for group in GROUPS])


def _build_key_columns(sample: RaceSample, frame: IntArray, runner: IntArray) -> Columns:
    return {
        **sample.build_ride_keys(runner),
        "seconds": sample.trajectory.seconds[frame].round(3),
        "stage": _STAGE_NAMES[sample.trajectory.stage[frame]],
    }


def _quantize_shap(shap: FloatArray) -> IntArray:
    return np.round(shap * STORED_SCALE).astype(np.int16)
