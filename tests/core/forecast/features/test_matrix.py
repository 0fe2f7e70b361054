import numpy as np
import pandas as pd
import pytest

from horace.core.forecast.constants import GROUP_LABELS
from horace.core.forecast.features.catalogue import FORECAST_FEATURES
from horace.core.forecast.features.matrix import build_feature_matrix
from horace.core.forecast.features.recent_form import compute_decayed_mean
from horace.core.forecast.features.win_rates import smooth_rate
from tests.core.forecast.synthetic_history import build_runs, simulate_history, truncate_before_results


def compute_features(rides):
    runs, history = build_runs(rides)
    table = build_feature_matrix(runs, history)
    return runs, pd.DataFrame(table.values, columns=table.ids)


@pytest.fixture(scope="module")
def runs_and_features():
    return compute_features(simulate_history(days=12))


def test_smoothing_gives_the_slides_worked_numbers():
    assert smooth_rate(rate=0.5, count=2, average=0.2) == pytest.approx(0.254, abs=5e-4)
    # The slide cuts 0.39999 short, rather than rounding it.
    assert 0.399 <= smooth_rate(rate=0.4, count=100, average=0.2) < 0.4
    assert smooth_rate(rate=np.nan, count=0, average=0.2) == 0.2


def test_a_weighted_mean_skips_unknown_runs():
    np.testing.assert_allclose(
        compute_decayed_mean(np.array([[4, np.nan, 9], [np.nan] * 3]), 0.5), [5, np.nan]
    )


def test_a_jockeys_win_rate_is_smoothed_over_earlier_days(runs_and_features):
    runs, features = runs_and_features
    ride = runs.iloc[-1]
    before = runs[runs["date"] < ride["date"]]
    own = before[(before["jockey"] == ride["jockey"]) & (before["distance_m"] == ride["distance_m"])]
    weight = 1 - np.exp(-0.1 * len(own))
    expected = 100 * (weight * (own["finish"] == 1).mean() + (1 - weight) / 8)
    assert features["jockey_starts_at_distance"].iloc[-1] == len(own)
    assert features["jockey_win_rate_at_distance"].iloc[-1] == pytest.approx(expected)


def test_head_to_head_counts_earlier_meetings_with_todays_rivals(runs_and_features):
    runs, features = runs_and_features
    today = runs[runs["race"] == runs["race"].max()]
    before = runs[runs["date"] < runs["date"].max()].pivot(index="race", columns="horse", values="finish")
    for row, horse in today["horse"].items():
        margins = before[today["horse"]].drop(columns=horse).sub(before[horse], axis=0)
        met, net = margins.count().sum(), np.sign(margins).sum().sum()
        assert features["head_to_head_count"][row] == met
        assert features["head_to_head_score"][row] == pytest.approx(net / (met + 4))


def test_no_feature_reads_its_own_days_results_or_odds(runs_and_features):
    runs, features = runs_and_features
    date = runs["date"].unique()[7]
    morning = truncate_before_results(date, simulate_history(days=12))
    morning.loc[morning["date"] == date, ["odds", "market_probability"]] = np.nan
    pd.testing.assert_frame_equal(
        compute_features(morning)[1], features[runs["date"] <= date], check_exact=True
    )


def test_a_draw_inferred_from_tracking_is_not_used():
    _, features = compute_features(simulate_history(days=3).assign(draw_inferred=True))
    assert features.filter(like="draw").isna().all(axis=None)


def test_every_feature_has_a_unique_id_metadata_and_a_value(runs_and_features):
    _, features = runs_and_features
    assert sorted(features.columns) == sorted(FORECAST_FEATURES)
    assert {feature.group for feature in FORECAST_FEATURES.values()} == set(GROUP_LABELS)
    assert np.isfinite(features).any().all()


def test_every_feature_declared_as_centered_has_a_mean_of_zero_in_each_race(runs_and_features):
    runs, features = runs_and_features
    centered_ids = [feature_id for feature_id, feature in FORECAST_FEATURES.items() if feature.is_centered]
    assert features[centered_ids].groupby(runs["race"]).mean().abs().max(axis=None) < 1e-4
