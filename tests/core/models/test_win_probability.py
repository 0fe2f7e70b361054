from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from horace.core.models import win_probability
from horace.core.models.model_inputs import INPUT_NAMES, compute_market_inputs
from horace.core.models.training_data import TrainingSet


@given(arrays(float, (4, 6), elements=st.floats(-2000, 2000)))
def test_probabilities_sum_to_one_over_the_observed_runners(scores):
    scores[:, 2] = np.nan
    probabilities = win_probability.compute_win_probabilities(scores)
    assert np.nansum(probabilities, axis=1) == pytest.approx(1) and np.isnan(probabilities[:, 2]).all()


@given(arrays(float, (2, 5), elements=st.floats(-8, 8)), arrays(float, (2, 5), elements=st.floats(-60, 60)))
def test_place_probabilities_equal_the_sum_over_every_first_three(win_scores, place_scores):
    win, strengths, expected = (
        win_probability.compute_win_probabilities(win_scores),
        np.exp(place_scores),
        np.zeros((2, 5)),
    )
    for order in map(list, permutations(range(5), 3)):
        second, third = (strengths[:, order[i]] / np.delete(strengths, order[:i], 1).sum(1) for i in (1, 2))
        expected[:, order] += (win[:, order[0]] * second * third)[:, None]
    actual = win_probability.compute_place_probabilities(win, place_scores)
    assert actual == pytest.approx(expected) and (actual >= win).all()


def test_each_of_the_last_two_runners_in_a_race_is_placed():
    actual = win_probability.compute_place_probabilities(
        np.array([[0.9, np.nan, 0.1]]), np.array([[2, np.nan, 0]])
    )
    assert actual[0] == pytest.approx([1, np.nan, 1], nan_ok=True)


def test_the_fit_recovers_the_weight_of_a_signal_and_reproduces_the_odds_at_the_start():
    """Halfway, each metre of ground lost divides a runner's odds of winning by e."""
    rng, field_count, odds = np.random.default_rng(0), 4000, np.array([0.5, 0.3, 0.15, 0.05])
    lost_m = rng.normal(0, 0.7, (field_count, 4))
    expected = odds * np.exp(-lost_m)
    expected /= expected.sum(axis=1, keepdims=True)
    target = (-np.log(expected) - rng.gumbel(size=expected.shape)).argsort().argsort().ravel() / 3
    inputs = np.zeros((len(INPUT_NAMES), field_count * 4), np.float32)
    inputs[-2:] = np.tile(compute_market_inputs(odds), field_count)
    inputs[INPUT_NAMES.index("ground_lost")] = lost_m.ravel()
    inputs[INPUT_NAMES.index("share_left")] = 0.5
    mask = np.ones(len(target), bool)
    training_set = TrainingSet(
        inputs, target, (target == 0) * 1.0, np.arange(field_count).repeat(4), mask, mask, mask
    )
    model = win_probability.fit_win_model(training_set, mask)

    def predict_probabilities(name):
        return win_probability.compute_win_probabilities(
            model.compute_scores(inputs)[name].reshape(field_count, 4)
        )

    for name in ("win", "place"):
        assert np.abs(predict_probabilities(name) - expected).mean() < 0.02
    assert predict_probabilities("win_running").mean(axis=0) == pytest.approx([0.25] * 4, abs=0.01)
    inputs[INPUT_NAMES.index("share_left")] = 1
    assert np.abs(predict_probabilities("win") - odds).max() < 1e-6


def test_a_stored_model_uses_its_own_signals_and_knots():
    model = win_probability.WinModel(
        {"win": np.array([[1.0, 0], [3, 1]])}, ["ground_lost", "standing"], [0, 1]
    )
    inputs = np.zeros((len(INPUT_NAMES), 1), np.float32)
    for name, value in {"ground_lost": 6, "standing": 0.5, "share_left": 0.25}.items():
        inputs[INPUT_NAMES.index(name)] = value
    assert model.compute_scores(inputs)["win"] == pytest.approx([1.5 * 6 / 3 + 0.25 * 0.5 * 4])
