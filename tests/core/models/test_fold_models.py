"""Each fold's models are trained on the rows of the other folds, and on no others."""

import zlib

import numpy as np
import pytest

from horace.core.models import efp_regressor
from horace.core.models.fold_models import FoldModels, build_input_schema, train_fold_models
from horace.core.models.model_inputs import INPUT_NAMES, get_input_indices
from horace.core.models.training_data import RaceTrainingRows, TrainingSet

DATES = [f"2020-01-{day:02}" for day in range(1, 31)]


def train_models(reversed_fold):
    """Hold out fold 0, after reversing the results of the days in `reversed_fold`."""
    rng, races = np.random.default_rng(0), []
    for date in DATES:
        inputs = rng.random((len(INPUT_NAMES), 6), np.float32)
        target = np.linspace(0, 1, 6)[:: -1 if zlib.crc32(date.encode()) % 3 == reversed_fold else 1]
        races.append(
            RaceTrainingRows(date, inputs, target, (target == 0) * 1.0, np.zeros(6, int), np.ones(6))
        )
    return train_fold_models(TrainingSet.from_races(races), [0], lambda: None)[0]


@pytest.fixture(autouse=True)
def _limit_trees(monkeypatch):
    monkeypatch.setattr(efp_regressor, "MAX_TREES", 8)
    monkeypatch.setitem(efp_regressor.NOTEBOOK_PARAMS, "iterations", 3)


def test_every_model_ignores_the_results_of_the_held_out_fold_and_no_other():
    baseline = train_models(reversed_fold=None)
    assert train_models(reversed_fold=0) == baseline
    for fold in (1, 2):
        retrained = train_models(reversed_fold=fold)
        assert all(retrained[part] != baseline[part] for part in baseline)


def test_a_model_selects_its_inputs_by_their_stored_names():
    parts, schema = train_models(reversed_fold=None), build_input_schema()
    inputs = np.random.default_rng(1).random((len(INPUT_NAMES), 50), np.float32)
    expected = FoldModels.from_bytes(parts, schema).regressors["efp"].predict_efp(inputs)
    indices = get_input_indices(schema["inputs"]["efp"])
    schema["inputs"]["efp"] = schema["inputs"]["efp"][::-1]
    regressor = FoldModels.from_bytes(parts, schema).regressors["efp"]
    assert regressor.predict_efp(inputs) != pytest.approx(expected)
    inputs[indices] = inputs[indices[::-1]]
    assert regressor.predict_efp(inputs) == pytest.approx(expected)
