"""Features of the three nearest rivals by ground distance: their offsets, and copies of their features."""

from functools import partial

import numpy as np

from horace.core.domain.array_types import FloatArray, IntArray
from horace.core.domain.traffic import compute_pairwise_differences
from horace.core.features import conditions, energy, ground, position  # noqa: F401 (registers what is copied)
from horace.core.features.registry import FEATURES, Feature, FeatureContext, Formula, add_feature

RIVAL_LABELS = ("Nearest rival", "Second-nearest rival", "Third-nearest rival")
ENERGY_FEATURES = [
    *("speed", "previous_speed", "max_speed", "cumulative_speed", "average_speed"),
    *("acceleration", "previous_acceleration", "max_acceleration"),
    *("cumulative_acceleration", "average_acceleration"),
]
_COPIED_FEATURES = [
    *ENERGY_FEATURES,
    *("position", "previous_position", "best_position", "worst_position", "previous_turning", "weight"),
]


def find_nearest_rivals(context: FeatureContext) -> IntArray:
    """Return (rivals, frames, runners): indices into a flattened (frames, runners), or -1 for no rival."""
    kinematics, rival_count = context.kinematics, len(RIVAL_LABELS)
    frame_count, runner_count = kinematics.speed.shape
    squared_distances = (
        compute_pairwise_differences(kinematics.metres_to_go) ** 2
        + compute_pairwise_differences(np.nan_to_num(kinematics.metres_off_rail)) ** 2
    )
    padding = np.full((frame_count, runner_count, rival_count), np.nan, squared_distances.dtype)
    squared_distances = np.concatenate([squared_distances, padding], axis=2)
    order = np.argsort(squared_distances, axis=2, kind="stable")[:, :, :rival_count]
    exists = ~np.isnan(np.take_along_axis(squared_distances, order, axis=2))
    flat_indices = order + np.arange(frame_count)[:, None, None] * runner_count
    return np.where(exists, flat_indices, -1).transpose(2, 0, 1).copy()


def _gather_rival_values(values: FloatArray, rival: int, context: FeatureContext) -> FloatArray:
    return np.append(values, np.nan)[context.compute_cached(find_nearest_rivals)[rival]]


def _compute_rival_gap(rival: int, context: FeatureContext) -> FloatArray:
    metres_to_go = context.kinematics.metres_to_go
    return metres_to_go - _gather_rival_values(metres_to_go, rival, context)


def _compute_rival_lane_offset(rival: int, context: FeatureContext) -> FloatArray:
    metres_off_rail = context.kinematics.metres_off_rail
    return _gather_rival_values(metres_off_rail, rival, context) - metres_off_rail


def _gather_copied_features(context: FeatureContext) -> FloatArray:
    """Return (_COPIED_FEATURES, rivals, frames, runners). One gather is much faster than one a feature."""
    values = np.full((len(_COPIED_FEATURES), context.kinematics.speed.size + 1), np.nan, np.float32)
    for row, name in zip(values, _COPIED_FEATURES, strict=True):
        row[:-1] = context[name].ravel()
    return values.take(context.compute_cached(find_nearest_rivals), axis=1)


def _get_copied_feature(index: int, rival: int, context: FeatureContext) -> FloatArray:
    return context.compute_cached(_gather_copied_features)[index, rival]


def _register_rival_features(rival: int) -> None:
    """Register `rival<n>_<name>` for the offsets and each copied feature, where n is `rival` + 1."""

    def add_rival_feature(name: str, label: str, unit: str, description: str, formula: Formula) -> None:
        name, label = f"rival{rival + 1}_{name}", f"{RIVAL_LABELS[rival]}: {label[0].lower()}{label[1:]}"
        add_feature(Feature(name, "rivals", label, unit, description, formula, in_notebook=True))

    gap, lane_offset = partial(_compute_rival_gap, rival), partial(_compute_rival_lane_offset, rival)
    add_rival_feature("ahead", "Gap", "m ahead", "How far ahead that rival is.", gap)
    add_rival_feature("outside", "Lane", "m outside", "How much wider that rival is.", lane_offset)
    for index, name in enumerate(_COPIED_FEATURES):
        source = FEATURES[name]
        description = f"For that rival: {source.description[0].lower()}{source.description[1:]}"
        formula = partial(_get_copied_feature, index, rival)
        add_rival_feature(name, source.label, source.unit, description, formula)


for _rival in range(len(RIVAL_LABELS)):
    _register_rival_features(_rival)
