import numpy as np
import pytest
import shap
from catboost import CatBoostRegressor

from horace.core.models import efp_regressor
from horace.core.models.leaf_shap import LeafShap, sum_leaf_values
from horace.core.models.model_inputs import INPUT_NAMES, get_input_indices
from horace.core.models.specs import MODEL_SPECS
from horace.core.models.training_data import TrainingSet

ENERGY_INPUTS = MODEL_SPECS["efp_energy"].input_names


@pytest.mark.parametrize(("seed", "row_count", "useful_count"), [(0, 400, 30), (1, 40, 2), (2, 200, 1)])
def test_values_by_leaf_are_those_that_shap_gives_for_each_row(monkeypatch, seed, row_count, useful_count):
    """Few rows leave leaves empty, and few useful features make a tree split on one of them twice."""
    monkeypatch.setattr(efp_regressor, "MAX_TREES", 15)
    rng, indices = np.random.default_rng(seed), get_input_indices(ENERGY_INPUTS)
    inputs = rng.normal(size=(len(INPUT_NAMES), row_count)).astype(np.float32)
    target = np.tanh(inputs[indices[0]] * inputs[indices[1]]) + (inputs[indices[0]] > 0.5)
    inputs[indices[useful_count:]] = 0
    inputs[rng.random(inputs.shape) < 0.05] = np.nan
    all_rows = np.ones(row_count, bool)
    model_bytes = efp_regressor.fit_regressor(
        "efp_energy", TrainingSet(inputs, target, *[all_rows] * 5), all_rows, thread_count=1
    )

    shap_bytes = efp_regressor.EfpRegressor(model_bytes, ENERGY_INPUTS).leaf_shap.to_bytes()
    regressor = efp_regressor.EfpRegressor(model_bytes, ENERGY_INPUTS, shap_bytes)
    base, values = regressor.compute_shap(inputs)
    explainer = shap.TreeExplainer(CatBoostRegressor().load_model(blob=model_bytes))
    np.testing.assert_allclose(values.T, explainer.shap_values(inputs[indices].T), atol=1e-6)
    np.testing.assert_allclose(base + values.sum(axis=0), regressor.predict_efp(inputs), atol=1e-5)


@pytest.mark.parametrize("constant", ["inputs", "missing inputs", "target"])
def test_data_with_nothing_to_split_on_gives_a_constant_model(constant):
    inputs = np.random.default_rng(0).normal(size=(len(INPUT_NAMES), 40)).astype(np.float32)
    target, all_rows = np.linspace(0, 0.5, 40), np.ones(40, bool)
    if constant == "target":
        target[:] = 0.25
    else:
        inputs[:] = 1 if constant == "inputs" else np.nan
    model_bytes = efp_regressor.fit_regressor(
        "efp_energy", TrainingSet(inputs, target, *[all_rows] * 5), all_rows, thread_count=1
    )
    regressor = efp_regressor.EfpRegressor(model_bytes, ENERGY_INPUTS)
    base, values = regressor.compute_shap(inputs)
    np.testing.assert_allclose([base, *regressor.predict_efp(inputs)], 0.25, atol=1e-6)
    np.testing.assert_allclose(values, 0, atol=1e-6)
    assert np.isfinite(list(regressor.compute_importance().values())).all()


def test_a_tree_without_splits_adds_only_to_the_base():
    single_leaf = {"splits": None, "leaf_values": [0.5], "leaf_weights": [4]}
    split = {"float_feature_index": 1, "border": 0.0}
    stump = {"splits": [split], "leaf_values": [0.0, 4.0], "leaf_weights": [3, 1]}
    explainer = LeafShap.from_model_json(
        {"oblivious_trees": [single_leaf, stump], "scale_and_bias": [1, [0]]}
    )
    assert explainer.base_value == pytest.approx(1.5)
    np.testing.assert_allclose(
        sum_leaf_values(explainer.build_leaf_matrix(2), np.array([[0, 0], [0, 1]])), [[0, 0], [-1, 3]]
    )
