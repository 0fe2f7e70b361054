import numpy as np
import pytest

from horace.core.forecast import training
from horace.core.forecast.features.matrix import FeatureMatrix
from horace.core.forecast.past_performances import build_past_performances
from tests.core.forecast.synthetic_history import simulate_history, truncate_before_results


@pytest.fixture(scope="module")
def runs():
    return build_past_performances(simulate_history(days=12))


def test_folds_test_only_on_later_days_that_have_results():
    rides = simulate_history(days=13)
    runs = build_past_performances(truncate_before_results(rides["date"].max(), rides))
    folds = list(training.iter_chronological_folds(runs))
    assert [runs["date"][test_mask].nunique() for _, test_mask in folds] == [2, 2, 2]
    assert all(
        runs["date"][train_mask].max() < runs["date"][test_mask].min() for train_mask, test_mask in folds
    )


def test_training_stops_early_on_noise(runs):
    noise = np.random.default_rng(0).normal(size=(len(runs), 8))
    assert (
        training.fit_forecast_model(FeatureMatrix(noise, list("abcdefgh")), runs).strength.trees.tree_count_
        < training.STRENGTH_PARAMS["iterations"] / 4
    )
