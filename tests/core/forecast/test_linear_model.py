import numpy as np
import pytest

from horace.core.forecast.linear_model import center_features, fit_linear_weights
from horace.core.forecast.probabilities import compute_race_softmax


def test_features_are_centered_within_each_race_and_unknown_values_are_zero():
    values = np.array([[1, np.nan], [3, np.nan], [np.nan, 4], [10, 8], [20, 6]])
    expected = [[-1, 0], [1, 0], [0, -2], [-5, 2], [5, 0]]
    np.testing.assert_array_equal(center_features(values, np.array([7, 7, 9, 9, 9])), expected)


def test_true_weights_are_recovered_whatever_the_features_units():
    race = np.arange(80_000) // 8
    values = np.random.default_rng(0).normal(size=(len(race), 3)) * [1, 1000, 0]
    target = compute_race_softmax(values @ [0.5, -0.001, 0], race)
    weights = fit_linear_weights(center_features(values, race), race, target)
    assert weights == pytest.approx([0.5, -0.001, 0], rel=0.05)
