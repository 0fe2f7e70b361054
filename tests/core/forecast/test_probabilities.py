import numpy as np
import pandas as pd
import pytest

from horace.core.forecast.constants import BLEND_WEIGHT_COLUMNS
from horace.core.forecast.probabilities import (
    blend_with_market,
    compute_expected_value,
    compute_race_softmax,
    fit_blend_weights,
    fit_conditional_logit,
)


def test_expected_values_are_those_of_the_slides():
    field = pd.DataFrame({"race_id": "R", "entry": None, "odds": [0.1, 4.2, 7.0]})
    assert compute_expected_value(field, pd.Series([0.7, 0.2, 0.1])).tolist() == pytest.approx(
        [0.77, 1.04, 0.8]
    )


def test_a_bet_on_a_coupled_entry_wins_with_either_runner():
    field = pd.DataFrame({"race_id": ["R", "R", "R", "S"], "entry": ["1", "1", None, "1"], "odds": 1.0})
    assert compute_expected_value(field, pd.Series([0.1, 0.3, 0.6, 1])).tolist() == pytest.approx(
        [0.8, 0.8, 1.2, 2]
    )


def simulate_logit_races(weights, race_count=3000):
    rng = np.random.default_rng(1)
    scores, race = rng.normal(size=(race_count * 5, 2)), np.arange(race_count * 5) // 5
    utility = pd.Series(scores @ weights + rng.gumbel(size=len(race)))
    return scores, race, (utility == utility.groupby(race).transform("max")).to_numpy(dtype=float)


def test_the_logit_recovers_the_true_weights():
    assert fit_conditional_logit(*simulate_logit_races([0.4, 0.9]), np.zeros(2)) == pytest.approx(
        [0.4, 0.9], abs=0.06
    )


def test_blend_equals_the_market_until_weights_are_fitted_on_forecast_races():
    scores, race, won = simulate_logit_races([1, 0])
    model, market = compute_race_softmax(scores[:, 0], race), compute_race_softmax(scores[:, 1], race)
    runs = pd.DataFrame({"race": race, "win_share": won, "market_probability": market})
    assert fit_blend_weights(runs, np.full(len(runs), np.nan)) == [0, 1]
    forecasts = runs.assign(win_probability=model)
    forecasts[BLEND_WEIGHT_COLUMNS] = fit_blend_weights(runs, np.where(race < 2000, model, np.nan))
    np.testing.assert_allclose(blend_with_market(forecasts), model, atol=0.06)
