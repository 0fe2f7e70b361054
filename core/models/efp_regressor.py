"""Fitting, evaluating and explaining one CatBoost regression on the normalised finishing place."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from catboost import CatBoost, Pool

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.models.leaf_shap import LeafShap, sum_leaf_values
from horace.core.models.model_inputs import get_input, get_input_indices
from horace.core.models.serialization import deserialize_model, serialize_model
from horace.core.models.specs import MODEL_SPECS
from horace.core.models.training_data import TrainingSet

# The rows of one ride are highly correlated, so the trees are shallow and strongly regularised.
BOOSTING_PARAMS: dict[str, Any] = {"depth": 5, "l2_leaf_reg": 200, "subsample": 0.5}
NOTEBOOK_PARAMS: dict[str, Any] = {"iterations": 100, "learning_rate": 0.08, "subsample": 0.25}
# Faster than CatBoost's defaults, and as accurate. The loss is not evaluated during the fit.
_SHARED_PARAMS: dict[str, Any] = {
    "border_count": 63,
    "dev_max_subset_size_for_build_borders": 10_000,
    "bootstrap_type": "Bernoulli",
    "random_strength": 0,
    "leaf_estimation_backtracking": "No",
    "metric_period": 1000,
    "allow_const_label": True,
    "logging_level": "Silent",
    "allow_writing_files": False,
}
LEARNING_RATE = 0.13  # a lower rate takes longer and was no more accurate
MAX_TREES = 200

STRETCH_M = 400.0  # inside this distance, the variance of the finish falls with the distance to go
MIN_UNCERTAINTY_M = 40.0  # caps the weight of a frame at the wire at 11 times that of an ordinary frame


def choose_boosting_params(ride_count: int, input_count: int) -> dict[str, Any]:
    """Scale the fit with `ride_count`: first more trees and then, to bound the time, a higher learning rate.

    Trees times rate follows the optima for 1,400 simulated rides (12) and 42,000 Hong Kong rides (40). Each
    split considers twice the square root of `input_count` inputs.
    """
    total_step = min(max(0.33 * ride_count**0.5, 9), 40)
    tree_count = min(round(total_step / LEARNING_RATE), MAX_TREES)
    return {"iterations": tree_count, "learning_rate": total_step / tree_count, "rsm": 2 / input_count**0.5}


def _compute_sample_weights(metres_to_go: FloatArray) -> FloatArray:
    """Approximate inverse error variance. Unweighted, a clear winner's EFP stays well above 0 at the wire."""
    return 1 / (MIN_UNCERTAINTY_M + np.clip(np.nan_to_num(metres_to_go, nan=STRETCH_M), 0, STRETCH_M))


def fit_regressor(
    model_name: str, training_set: TrainingSet, train_mask: BoolArray, thread_count: int = -1
) -> bytes:
    """Fit MODEL_SPECS[`model_name`] on the rows in `train_mask`, and return it in CatBoost's format."""
    input_names = MODEL_SPECS[model_name].input_names
    params, weights = NOTEBOOK_PARAMS, training_set.weight[train_mask]
    if model_name != "notebook":
        ride_count = int(training_set.is_last_frame[train_mask].sum())
        params = BOOSTING_PARAMS | choose_boosting_params(ride_count, len(input_names))
    if "leader_to_go" in input_names:  # the weights would only bias a model that lacks the distance to go
        weights = weights * _compute_sample_weights(
            get_input(training_set.inputs, "leader_to_go")[train_mask]
        )
    inputs = np.empty((len(input_names), len(weights)), np.float32)
    for row, name in zip(inputs, input_names, strict=True):
        row[:] = get_input(training_set.inputs, name)[train_mask]
    target = training_set.target[train_mask]
    if not (np.fmax.reduce(inputs, axis=1) > np.fmin.reduce(inputs, axis=1)).any():
        # CatBoost rejects constant inputs. Two placeholder rows with one target give a constant model.
        target, weights = np.full(2, np.average(target, weights=weights)), np.ones(2)
        inputs, params = np.tile(np.float32([0, 1]), (len(inputs), 1)), {"iterations": 1, "subsample": 1}
    model = CatBoost(params | _SHARED_PARAMS | {"thread_count": thread_count})
    model.fit(Pool(inputs.T, target, weight=weights / weights.mean(), thread_count=thread_count))
    return serialize_model(model)


class EfpRegressor:
    """A fitted model. Its methods take `inputs` as (INPUT_NAMES, rows), and select `input_names` from it."""

    def __init__(
        self, model_bytes: bytes, input_names: Sequence[str], shap_bytes: bytes | None = None
    ) -> None:
        """`input_names` are the model's columns, in the order in which it was trained on them.

        `shap_bytes` is its stored `leaf_shap`. Without it, the values are computed on first use.
        """
        self._shap_bytes = shap_bytes
        self.input_names = list(input_names)
        self._input_indices = get_input_indices(input_names)
        self._model = deserialize_model(model_bytes)

    def predict_efp(self, inputs: FloatArray) -> FloatArray:
        """Return the unsmoothed, unclipped prediction for each row."""
        return self._model.predict(inputs[self._input_indices].T, thread_count=1)

    def compute_shap(self, inputs: FloatArray) -> tuple[float, FloatArray]:
        """Return the base value, and the exact SHAP values as (`input_names`, rows)."""
        leaf_indices = self._model.calc_leaf_indexes(inputs[self._input_indices].T, thread_count=1)
        return self.leaf_shap.base_value, sum_leaf_values(self._leaf_matrix, leaf_indices)

    @cached_property
    def leaf_shap(self) -> LeafShap:
        if self._shap_bytes:
            return LeafShap.from_bytes(self._shap_bytes)
        return LeafShap.from_model_json(json.loads(serialize_model(self._model, "json")))

    @cached_property
    def _leaf_matrix(self) -> FloatArray:
        return self.leaf_shap.build_leaf_matrix(len(self.input_names))

    def compute_importance(self) -> dict[str, float]:
        """Return CatBoost's feature importance of each input, in per cent."""
        shares = np.nan_to_num(self._model.get_feature_importance())  # NaN for a constant model
        return dict(zip(self.input_names, shares.tolist(), strict=True))
