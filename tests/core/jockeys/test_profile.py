import numpy as np
import pandas as pd
import pytest

from horace.core.features import FEATURES
from horace.core.jockeys import profile


def test_a_percentile_is_among_the_regulars_and_respects_the_score_direction():
    jockeys = pd.DataFrame({"jockey": list("ABCDEFGH"), "aefp": [0.43, 0.40, 0.45, 0.5, 0.55, 0.6, 0.1, 0.2]})
    jockeys = jockeys.assign(rides=300, aefp_rides=[300] * 6 + [10, 2], aefp_sd=0.015)
    assert profile.compute_percentile(jockeys, jockeys.loc[0], "aefp") == (60, 80, 80)
    assert profile.compute_percentile(jockeys, jockeys.loc[7], "aefp") is None


def test_head_to_head_counts_only_the_races_that_both_finished():
    rides = pd.DataFrame(
        {
            "race_id": list("11223344" + "5"),
            "jockey": list("ABABABAB" + "A"),
            "target": [0, 1, 0.2, 0.4, 0.5, 0.5, 0, np.nan, 0],
            "market_probability": [0.1, 0.5, 0.2, 0.3, 0.4, 0.1, 0.5, 0.5, 0.9],
        }
    )
    expected = {"races": 3, "first_ahead": 2, "second_ahead": 0, "first_shorter": 1, "second_shorter": 2}
    assert profile.count_head_to_head(rides, "A", "B") == expected


def test_the_gap_between_two_ratings_uses_their_covariance():
    jockeys = pd.DataFrame({"jockey": list("ABC"), "rating": [1.0, 0.0, 4.0], "rating_sd": [2.0, 1.0, 3.0]})
    covariance = jockeys.assign(row=list(np.array([[4.0, 0, 2], [0, 1, 0], [2, 0, 9]])))
    assert profile.compute_rating_gap(jockeys, covariance, "C", "A") == pytest.approx((3, 1.645 * 3))
    independent_gap = profile.compute_rating_gap(jockeys, covariance[:2], "C", "A")
    assert independent_gap == pytest.approx((3, 1.645 * 13**0.5))
    assert np.isnan(profile.compute_rating_gap(jockeys, covariance, "A", "Unrated")[0])


def test_a_shap_value_below_everyones_is_a_strength():
    sums = pd.DataFrame({"jockey": ["A", "B"], "stage": "late", "rides": [10, 30]})
    sums = sums.join(
        pd.DataFrame(
            {f"mean_{name}": 0.0 for name in FEATURES} | {"mean_position": [-3000.0, 7000.0]}, sums.index
        )
    )
    own_sums = sums[sums["jockey"] == "A"]
    effects = profile.compute_stage_effects(own_sums, sums)
    assert effects.loc["position", "late"] == pytest.approx(4)  # -0.03 a ride, against +0.01
    assert "draw" not in effects.index
    # A feature that was added after the models were trained has no stored SHAP values.
    assert "position" not in profile.compute_stage_effects(own_sums, sums.drop(columns="mean_position")).index
