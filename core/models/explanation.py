"""Predictions of recorded races together with their SHAP values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.models.efp_regressor import EfpRegressor
from horace.core.models.fold_models import FoldModels
from horace.core.models.inference import FramePredictions, predict_races, split_columns
from horace.core.models.race_sample import RaceSample


@dataclass(frozen=True)
class ShapValues:
    base_value: float
    input_names: list[str]  # of the stored model, which may predate some features
    values: FloatArray  # (input_names, rows)


@dataclass(frozen=True)
class RacePredictions(FramePredictions):
    shap: dict[str, ShapValues]  # every explained row for `efp`; each stage's sampled row for `efp_energy`


def predict_and_explain(samples: Sequence[RaceSample], models: FoldModels) -> list[RacePredictions]:
    """Return the predictions and SHAP values of each of `samples`."""
    explained_inputs = [sample.inputs.values[:, *sample.explained_cells] for sample in samples]
    sampled_inputs = [
        inputs[:, sample.stage_groups.sampled_rows]
        for sample, inputs in zip(samples, explained_inputs, strict=True)
    ]
    results = zip(
        predict_races([sample.inputs for sample in samples], models),
        _explain_races(models.regressors["efp"], explained_inputs),
        _explain_races(models.regressors["efp_energy"], sampled_inputs),
        strict=True,
    )
    return [
        RacePredictions(frames.estimates, frames.raw_efp, {"efp": efp_shap, "efp_energy": energy_shap})
        for frames, efp_shap, energy_shap in results
    ]


def _explain_races(regressor: EfpRegressor, race_inputs: Sequence[FloatArray]) -> list[ShapValues]:
    base_value, values = regressor.compute_shap(np.concatenate(race_inputs, axis=1))
    blocks = split_columns(values, [inputs.shape[1] for inputs in race_inputs])
    return [ShapValues(base_value, regressor.input_names, block) for block in blocks]
