"""The models of one circuit and tier: every EFP regressor and the win model, once for each fold."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from horace.core.domain.array_types import FloatArray
from horace.core.models.efp_regressor import EfpRegressor, fit_regressor
from horace.core.models.specs import EXPLAINED_MODELS, MODEL_SPECS, SERVED_MODELS
from horace.core.models.training_data import TrainingSet
from horace.core.models.win_probability import KNOT_HORIZON_M, KNOTS, SIGNAL_NAMES, WinModel, fit_win_model
from horace.core.snapshot.format_1_models import migrate_win_weights

WIN_PART = "winning"  # the stored name of the win model
MODEL_PARTS = (*MODEL_SPECS, WIN_PART)
SHAP_PARTS = {name: f"{name}_shap" for name in EXPLAINED_MODELS}  # format 1 stored none

type SerializedModels = dict[str, bytes]  # one fold's models, by part


@dataclass(frozen=True)
class FoldModels:
    """The models that were trained without one fold."""

    regressors: dict[str, EfpRegressor]
    win_model: WinModel

    @classmethod
    def from_bytes(cls, parts: SerializedModels, schema: Mapping[str, Any]) -> Self:
        """`schema` is what `build_input_schema` returned when `parts` were trained."""
        input_names = schema["inputs"]
        shap_bytes = {name: parts.get(part) for name, part in SHAP_PARTS.items()}
        regressors = {
            name: EfpRegressor(parts[name], input_names[name], shap_bytes.get(name)) for name in MODEL_SPECS
        }
        weights: dict[str, FloatArray] = {
            name: np.array(rows) for name, rows in migrate_win_weights(json.loads(parts[WIN_PART])).items()
        }
        return cls(
            regressors, WinModel(weights, input_names[WIN_PART], schema["knots"], schema["knot_horizon_m"])
        )


def build_input_schema() -> dict[str, Any]:
    """Return the ordered `inputs` of each part, and the win model's `knots`, that training uses now."""
    input_names = {name: spec.input_names for name, spec in MODEL_SPECS.items()}
    return {
        "inputs": input_names | {WIN_PART: list(SIGNAL_NAMES)},
        "knots": list(KNOTS),
        "knot_horizon_m": KNOT_HORIZON_M,
    }


def train_fold_models(
    training_set: TrainingSet,
    held_out_folds: Sequence[int],
    advance: Callable[[], None],
    concurrent_fits: int = 2,
) -> list[SerializedModels]:
    """Fit every part without each of `held_out_folds`, and call `advance` after each fit.

    FOLD_COUNT is no day's fold, so holding it out trains on every row.
    """
    tasks = [(part, fold) for fold in held_out_folds for part in MODEL_PARTS]  # no two large fits at once
    parts_by_fold: dict[int, SerializedModels] = {fold: {} for fold in held_out_folds}
    thread_count = max(1, (os.process_cpu_count() or 1) // concurrent_fits)
    # Two concurrent fits use two cores better than one fit does, and more would only cost memory.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(concurrent_fits) as pool:
        results = pool.map(partial(_fit_part, training_set, thread_count), tasks)
        for (part, fold), model_bytes in zip(tasks, results, strict=True):
            parts_by_fold[fold][part] = model_bytes
            if part in SHAP_PARTS:
                regressor = EfpRegressor(model_bytes, MODEL_SPECS[part].input_names)
                parts_by_fold[fold][SHAP_PARTS[part]] = regressor.leaf_shap.to_bytes()
            advance()
    return list(parts_by_fold.values())


def compute_mean_importance(folds: Sequence[FoldModels]) -> dict[str, dict[str, float]]:
    """Return CatBoost's importance by served model and input, in per cent, averaged over `folds`."""
    importance = {}
    for model_name in SERVED_MODELS:
        shares = [models.regressors[model_name].compute_importance() for models in folds]
        importance[model_name] = {name: sum(fold[name] for fold in shares) / len(folds) for name in shares[0]}
    return importance


def _fit_part(training_set: TrainingSet, thread_count: int, task: tuple[str, int]) -> bytes:
    part, held_out_fold = task
    train_mask = training_set.fold != held_out_fold
    if part == WIN_PART:
        model = fit_win_model(training_set, train_mask)
        return json.dumps({name: weights.tolist() for name, weights in model.weights.items()}).encode()
    return fit_regressor(part, training_set, train_mask, thread_count)
