"""SHAP waterfalls: one frame's prediction as the model's base value plus each feature's effect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from horace.core.domain.aefp import STORED_SCALE
from horace.core.explain.reasons import FeatureEffect, Reason, group_effects
from horace.core.features import FEATURES
from horace.core.features.formatting import convert_shap_to_effect

TOP_FEATURE_COUNT = 6  # the effects of the other features are summed
CHANGE_SECONDS = 5.0  # reasons compare a frame with the last one at least this much earlier
AVERAGE_EFP = 0.5


@dataclass(frozen=True)
class Waterfall:
    """`base` and the effects are percentage points of rivals beaten, so a positive effect helps."""

    estimate: str
    seconds: float
    base: float
    efp: float  # the raw prediction: 0 wins, 1 is last
    top_effects: list[FeatureEffect]  # by descending absolute effect
    other_effect: float
    other_feature_count: int
    since_seconds: float | None  # the frame that `reasons` are the change from, or None for `base`
    reasons: list[Reason]


def compute_waterfalls(
    explained_frames: pd.DataFrame, estimate: str = "efp", change_seconds: float = CHANGE_SECONDS
) -> list[Waterfall]:
    """A waterfall for each of one ride's `explained_frames`, which are in time order."""
    names = [name for name in FEATURES if f"shap_{name}" in explained_frames]
    values = explained_frames[names].to_numpy(float)
    effects = convert_shap_to_effect(explained_frames[[f"shap_{name}" for name in names]].to_numpy(float))
    top_columns = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :TOP_FEATURE_COUNT]
    seconds, base, efp = explained_frames[["seconds", "base", "prediction"]].to_numpy(float).T
    previous_rows = np.searchsorted(seconds, seconds - change_seconds, side="right") - 1
    changes = effects - np.where(previous_rows[:, None] >= 0, effects[previous_rows], 0)
    return [
        Waterfall(
            estimate,
            float(seconds[row]),
            float(100 * (1 - base[row])),
            float(efp[row]),
            [FeatureEffect(names[i], values[row, i], effects[row, i]) for i in columns],
            effects[row].sum() - effects[row, columns].sum(),
            len(names) - len(columns),
            float(seconds[previous_rows[row]]) if previous_rows[row] >= 0 else None,
            group_effects(names, values[row], changes[row]),
        )
        for row, columns in enumerate(top_columns)
    ]


def compute_sample_waterfalls(samples: pd.DataFrame, estimate: str) -> list[Waterfall]:
    """A waterfall from the average EFP for each of one ride's rows of the `swarm` dataset."""
    frames = samples.sort_values("seconds").rename(columns=lambda name: name.removeprefix("value_"))
    prediction = AVERAGE_EFP + frames.filter(regex="^shap_").sum(axis=1) / STORED_SCALE
    return compute_waterfalls(frames.assign(base=AVERAGE_EFP, prediction=prediction), estimate, np.inf)
