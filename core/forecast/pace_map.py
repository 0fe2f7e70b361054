"""The pace map: each runner's expected early position, its uncertainty and its probability of leading.

All three are linear models of `build_pace_inputs`, refitted as the history grows. A day's values depend on
earlier days and on its own card only, so the forecast models can also train on them.
"""

from typing import TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from horace.core.forecast.constants import PACE_MAP_COLUMNS
from horace.core.forecast.history import History
from horace.core.forecast.pace_inputs import VARIANCE_INPUT_COUNT, build_pace_inputs
from horace.core.forecast.past_performances import center_within_race
from horace.core.forecast.probabilities import compute_race_softmax, fit_conditional_logit
from horace.core.forecast.training_buffer import TrainingBuffer

RIDGE_PENALTY = 3.0  # in the squared unit of an input; equivalent to about five races
LEAD_PRIOR_WEIGHT = 1.0  # the L2 penalty of the conditional logit
PRIOR_LEAD_SLOPE = -7.0  # from expected early position to the log probability of leading
TANH_SLOPE = 2.3  # at which actual positions have a slope of 1 on expected ones, in Hong Kong to 2005
SD_RANGE = (0.1, 0.5)  # of a position between 0 and 1, whose standard deviation cannot exceed 0.5


class PaceModel(TypedDict):
    position_weights: list[float]
    mean_squared_error: float
    variance_weights: list[float]
    lead_weights: list[float]


def compute_pace_map(
    runs: pd.DataFrame, history: History, models: dict[str, PaceModel], due_fits: TrainingBuffer
) -> pd.DataFrame:
    """PACE_MAP_COLUMNS for `runs`, which come from `build_past_performances`.

    `models` are keyed by their last training date. Those of `due_fits` that `runs` complete are added.
    """
    inputs = build_pace_inputs(runs, history)
    results = runs[["race_id", "date", "early_position"]]
    for date, training_runs, training_inputs in due_fits.iter_due_fits(results, inputs):
        models[date] = _fit_model(training_runs, training_inputs)
    values, end = np.full((len(runs), len(PACE_MAP_COLUMNS)), np.nan, dtype=np.float32), len(runs)
    for trained_to, model in sorted(models.items(), reverse=True):
        if (start := int((runs["date"] <= trained_to).sum())) < end:
            values[start:end] = _predict_period(model, runs[["race"]].iloc[start:end], inputs[start:end])
            end = start
    return pd.DataFrame(values, runs.index, PACE_MAP_COLUMNS)


def _fit_model(runs: pd.DataFrame, inputs: np.ndarray) -> PaceModel:
    """Fit on `runs`, which are whole races, and their rows of `build_pace_inputs`."""
    race, actual = runs["race"].to_numpy(), runs["early_position"].to_numpy()
    position_inputs, is_known = inputs[:, :-VARIANCE_INPUT_COUNT], ~np.isnan(actual)
    position_weights = _fit_ridge(position_inputs[is_known], actual[is_known] - 0.5)
    position, spread_inputs, lead_inputs = _predict_position(runs, inputs, position_weights)
    squared_error = (actual - position)[is_known] ** 2
    variance_weights = _fit_ridge(spread_inputs[is_known], squared_error - squared_error.mean())

    is_leader = actual == 0
    leader_counts = np.bincount(race, is_leader)[race]
    lead_rows = np.flatnonzero(leader_counts)
    lead_weights = fit_conditional_logit(
        lead_inputs[lead_rows],
        race[lead_rows],
        is_leader[lead_rows] / leader_counts[lead_rows],
        np.r_[PRIOR_LEAD_SLOPE, np.zeros(position_inputs.shape[1])],
        LEAD_PRIOR_WEIGHT,
    )
    return PaceModel(
        position_weights=position_weights.tolist(),
        mean_squared_error=float(squared_error.mean()),
        variance_weights=variance_weights.tolist(),
        lead_weights=lead_weights.tolist(),
    )


def _predict_period(model: PaceModel, runs: pd.DataFrame, inputs: np.ndarray) -> np.ndarray:
    position, spread_inputs, lead_inputs = _predict_position(runs, inputs, model["position_weights"])
    variance = model["mean_squared_error"] + _combine_inputs(spread_inputs, model["variance_weights"])
    lead_score = _combine_inputs(lead_inputs, model["lead_weights"])
    lead_probability = compute_race_softmax(lead_score, runs["race"].to_numpy())
    return np.c_[position.clip(0, 1), np.sqrt(variance.clip(*np.square(SD_RANGE))), lead_probability]


def _predict_position(
    runs: pd.DataFrame, inputs: np.ndarray, weights: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The expected position, and the inputs of the models of its variance and of the leader."""
    position_inputs, variance_inputs = np.split(inputs, [-VARIANCE_INPUT_COUNT], axis=1)
    offset = _combine_inputs(position_inputs, weights)
    # tanh bounds the position to (0, 1), and centering restores the field's mean of 0.5.
    position = 0.5 + center_within_race(runs, 0.5 * np.tanh(TANH_SLOPE * offset)).to_numpy()
    spread_inputs = np.c_[np.ones(len(runs)), variance_inputs, offset, np.abs(offset)]
    return position, spread_inputs, np.c_[offset, position_inputs]


def _fit_ridge(design: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.linalg.solve(design.T @ design + RIDGE_PENALTY * np.eye(design.shape[1]), design.T @ target)


def _combine_inputs(inputs: np.ndarray, weights: ArrayLike) -> np.ndarray:
    """`inputs @ weights`, without BLAS, whose rounding of one row depends on the number of rows."""
    return np.einsum("ij,j->i", inputs, np.asarray(weights))
