import numpy as np
import pytest

from horace.core.evaluation.bootstrap import compute_percentile_interval, resample_day_sums


def test_the_interval_of_a_mean_matches_the_normal_approximation():
    values = np.random.default_rng(1).uniform(1, 3, (100, 1))
    interval = compute_percentile_interval(resample_day_sums(values) / 100, 100)
    margin_of_error = 1.96 * values.std() / 10
    assert interval[:, 0] == pytest.approx(values.mean() + margin_of_error * np.array([-1, 1]), abs=0.015)


def test_resamples_of_the_same_days_are_paired():
    values = np.random.default_rng(1).uniform(1, 3, (20, 1))
    assert resample_day_sums(3 * values) / resample_day_sums(values) == pytest.approx(3)


def test_a_column_with_fewer_than_ten_days_has_no_interval():
    interval = compute_percentile_interval(resample_day_sums(np.ones((10, 2))), np.array([9, 10]))
    np.testing.assert_array_equal(interval, [[np.nan, 10], [np.nan, 10]])
