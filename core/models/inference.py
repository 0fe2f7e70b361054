"""Predicting EFP and the win and place probabilities at each frame, from no result and no later frame."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import compute_field_mean, compute_moving_mean
from horace.core.domain.race import Race
from horace.core.domain.trajectory import CausalTrajectory
from horace.core.models.coherence import center_efp
from horace.core.models.fold_models import FoldModels
from horace.core.models.model_inputs import INPUT_NAMES, RaceInputs
from horace.core.models.win_probability import compute_place_probabilities, compute_win_probabilities

SMOOTHING_SECONDS = 1.5  # longer than a stride, shorter than any real move
SMOOTHING_SHARE = 0.08  # of the time left, which caps the window so that curves do not lag at the wire


@dataclass(frozen=True)
class FramePredictions:
    """Every array is (frames, runners), and NaN where the runner is not observed."""

    estimates: dict[str, FloatArray]  # each EFP model, smoothed and centred, and PROBABILITY_COLUMNS
    raw_efp: FloatArray  # the output of the `efp` model, which its SHAP values sum to


def predict_frames(race: Race, trajectory: CausalTrajectory, models: FoldModels) -> FramePredictions:
    """Predict every frame of `trajectory` before the first runner reaches the wire.

    `trajectory` may end mid-race. Later frames change only the predictions for its last second, whose speeds
    are provisional. `models` must be those of the trajectory's tier, from `model_store.load_fold_models`.
    """
    return predict_races([RaceInputs.from_trajectory(race, trajectory)], models)[0]


def predict_races(races: Sequence[RaceInputs], models: FoldModels) -> list[FramePredictions]:
    """Predict many races with one call to each model, which is much faster than a call for each race."""
    inputs = np.concatenate([race.values.reshape(len(INPUT_NAMES), -1) for race in races], axis=1)
    outputs = {name: regressor.predict_efp(inputs) for name, regressor in models.regressors.items()}
    outputs |= models.win_model.compute_scores(inputs)
    race_outputs = split_columns(
        np.array(list(outputs.values())), [race.observed_mask.size for race in races]
    )
    raw = [
        np.where(race.observed_mask, values.reshape(len(outputs), *race.observed_mask.shape), np.nan)
        for race, values in zip(races, race_outputs, strict=True)
    ]
    # After smoothing, frames are independent, so those of races with one field size are processed together.
    groups = defaultdict(list)
    for index, race in enumerate(races):
        groups[race.observed_mask.shape[1], not np.isnan(race["market_place"]).all()].append(index)
    predictions = {}
    for (_, has_prior), indices in groups.items():
        smoothed = np.concatenate([_smooth_outputs(races[index], raw[index]) for index in indices], axis=1)
        estimates = _compute_estimates(dict(zip(outputs, smoothed, strict=True)), has_prior)
        blocks = split_columns(np.array(list(estimates.values())), [raw[index].shape[1] for index in indices])
        for index, block in zip(indices, blocks, strict=True):
            race_raw = dict(zip(outputs, raw[index], strict=True))
            baseline = {"notebook": race_raw["notebook"].clip(0, 1)}  # it neither smooths nor centres
            predictions[index] = FramePredictions(
                dict(zip(estimates, block, strict=True)) | baseline, race_raw["efp"]
            )
    return [predictions[index] for index in range(len(races))]


def smooth_predictions(
    values: FloatArray, elapsed_seconds: FloatArray, seconds_left: FloatArray
) -> FloatArray:
    """Return the trailing mean of `values` (frames, columns), which suppresses sensor noise.

    `elapsed_seconds` and `seconds_left` are (frames,). Calls are further apart than the window, so they
    are unchanged. NaN stays NaN.
    """
    window_seconds = np.clip(SMOOTHING_SHARE * seconds_left, 0, SMOOTHING_SECONDS)
    window_starts = np.searchsorted(elapsed_seconds, elapsed_seconds - window_seconds)
    return compute_moving_mean(values, np.arange(len(elapsed_seconds)) - window_starts) + values * 0


def split_columns(values: FloatArray, column_counts: Sequence[int]) -> list[FloatArray]:
    """Split the second axis of `values` into consecutive blocks of `column_counts`."""
    return np.split(values, np.cumsum(column_counts)[:-1], axis=1)


def _smooth_outputs(race: RaceInputs, raw: FloatArray) -> FloatArray:
    """Smooth `raw`, which is (outputs, frames, runners)."""
    if (np.diff(race.elapsed_seconds) > SMOOTHING_SECONDS).all():
        return raw
    field_speed = np.maximum(compute_field_mean(race["speed"])[:, 0], 1)
    seconds_left = np.nan_to_num(race["leader_to_go"][:, 0] / field_speed)
    smoothed = smooth_predictions(np.hstack(list(raw)), race.elapsed_seconds, seconds_left)
    return np.array(np.hsplit(smoothed, len(raw)))


def _compute_estimates(smoothed: dict[str, FloatArray], has_prior: bool) -> dict[str, FloatArray]:
    win_running = compute_win_probabilities(smoothed["win_running"])
    win_probability = compute_win_probabilities(smoothed["win"]) if has_prior else win_running
    return {
        "efp": center_efp(smoothed["efp"], win_running),
        "efp_market": center_efp(smoothed["efp_market"], win_probability)
        if has_prior
        else win_running * np.nan,
        "efp_energy": center_efp(smoothed["efp_energy"]),
        "win_probability": win_probability,
        "win_probability_running": win_running,
        "place_probability": compute_place_probabilities(win_probability, smoothed["place"]),
    }
