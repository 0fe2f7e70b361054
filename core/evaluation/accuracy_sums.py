"""Rows of the `accuracy` dataset: additive statistics that give the error and calibration of any days.

For each model, stage and bin: the frame count `n`, the sums of the prediction `x`, the outcome `y` and their
products, the winner's log `loss`, and the absolute change in the prediction (`moved`) over `seconds`. Every
frame is counted twice: once in a bin of the distance to go, and once in a bin of the prediction.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import lag_frames
from horace.core.domain.trajectory import STAGES
from horace.core.models.race_sample import RaceSample
from horace.core.models.specs import MODEL_SPECS

TO_GO_EDGES_M = np.array([0, 100, 200, 400, 600, 800, 1000, 1200, 1600, 2000])
BIN_COUNT = 10
WIN_MODELS = ("win_probability", "win_odds")
MIN_PROBABILITY = 1e-6  # keeps the log loss finite

type Estimates = Mapping[str, FloatArray]  # each model's predictions, as (scored frames, runners)


def compute_accuracy_sums(races: Sequence[tuple[RaceSample, Estimates]]) -> dict[str, np.ndarray]:
    """Return the columns of the non-empty bins, for each model in the estimates and for the baselines."""
    parts = [_flatten_observed_cells(sample, estimates) for sample, estimates in races]
    model_names = parts[0][0]
    x, moved, (stage, metres_to_go, seconds, target, win_share) = (
        np.concatenate(arrays, axis=1) for arrays in zip(*(part[1:] for part in parts), strict=True)
    )
    is_win_model = np.isin(model_names, WIN_MODELS)[:, None]
    y = np.where(is_win_model, np.asarray(win_share), np.asarray(target))
    valid_mask = ~np.isnan(x + y)
    group = (np.arange(len(model_names))[:, None] * len(STAGES) + stage.astype(int))[valid_mask]
    loss = np.where(is_win_model, -y * np.log(np.maximum(x, MIN_PROBABILITY)), 0)[valid_mask]
    distance_bin = np.searchsorted(TO_GO_EDGES_M, metres_to_go, side="right").clip(1) - 1
    x, y = x[valid_mask], y[valid_mask]
    terms = {
        "n": None,
        "x": x,
        "y": y,
        "xx": x * x,
        "yy": y * y,
        "xy": x * y,
        "loss": loss,
        "moved": moved[valid_mask],
        "seconds": np.broadcast_to(seconds, valid_mask.shape)[valid_mask],
    }
    shape = (len(model_names), len(STAGES), 2, BIN_COUNT)
    flat_bins = [
        group * 2 * BIN_COUNT + np.broadcast_to(distance_bin, valid_mask.shape)[valid_mask],
        (group * 2 + 1) * BIN_COUNT + np.minimum(x * BIN_COUNT, BIN_COUNT - 1).astype(int),
    ]
    sums = {
        name: np.add(*(np.bincount(bins, term, np.prod(shape)) for bins in flat_bins))
        for name, term in terms.items()
    }
    non_empty = np.flatnonzero(sums["n"])
    model_index, stage_index, binning_index, bin_index = np.unravel_index(non_empty, shape)
    return {
        "model": np.array(model_names, object)[model_index],
        "stage": np.array(STAGES, object)[stage_index],
        "by": np.array(["to_go", "estimate"], object)[binning_index],
        "bin": bin_index,
        **{name: values[non_empty].astype(float) for name, values in sums.items()},
    }


def _flatten_observed_cells(
    sample: RaceSample, estimates: Estimates
) -> tuple[list[str], FloatArray, FloatArray, FloatArray]:
    """Return the model names, predictions and their changes as (models, cells), and (5, cells) of context."""
    inputs, observed_mask = sample.inputs, sample.observed_mask
    strength = np.exp(inputs["market_log_probability"]) * observed_mask
    nan_without_odds = np.nan if np.isnan(sample.race.market_probability).all() else 1  # not the forecast
    estimates = {
        **{name: values for name, values in estimates.items() if name in (*MODEL_SPECS, *WIN_MODELS)},
        "position": inputs["position"],
        "odds": inputs["market_place"] * nan_without_odds,
        "win_odds": nan_without_odds
        * strength
        / np.maximum(strength.sum(axis=1, keepdims=True), MIN_PROBABILITY),
    }
    values = np.array(list(estimates.values()))
    moved = np.fmax(np.abs(np.diff(values, axis=1, prepend=values[:, :1])), 0)
    elapsed_seconds = inputs.elapsed_seconds[:, None]
    context = np.broadcast_arrays(
        sample.trajectory.stage[:, None],
        inputs["leader_to_go"],
        elapsed_seconds - lag_frames(elapsed_seconds),
        np.full_like(sample.target, np.nan) if sample.has_imputed_targets else sample.target,
        sample.win_share,
    )
    values, moved, cell_context = (
        array.reshape(len(array), -1).compress(observed_mask.ravel(), axis=1)
        for array in (values, moved, np.array(context))
    )
    return list(estimates), values, moved, cell_context
