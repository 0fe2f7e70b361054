import numpy as np
import pandas as pd
import pytest

from horace.core.jockeys import significance
from horace.core.jockeys.significance import RatingComparison, ValidationOutcome


@pytest.mark.parametrize(
    ("r", "expected"),
    [
        (np.nan, ValidationOutcome.INSUFFICIENT_DATA),
        (0.049, ValidationOutcome.NOT_SIGNIFICANT),
        (0.051, ValidationOutcome.POSITIVE),
        (-0.051, ValidationOutcome.NEGATIVE),
    ],
)
def test_the_switch_test_needs_two_standard_errors(r, expected):
    assert significance.classify_switch_test({"r": r, "r_error": 0.025}) == expected


@pytest.mark.parametrize(
    ("jockey_count", "reliability", "expected"),
    [
        (9, 0.75, ValidationOutcome.NOT_SIGNIFICANT),  # 2 / sqrt(8) = 0.71 exceeds half_r
        (30, 0.75, ValidationOutcome.POSITIVE),
        (30, 0.65, ValidationOutcome.WEAK),
        (30, np.nan, ValidationOutcome.INSUFFICIENT_DATA),
    ],
)
def test_the_split_half_test_depends_on_the_jockey_count(jockey_count, reliability, expected):
    result = {"half_r": 0.6, "reliability": reliability, "jockeys": jockey_count}
    assert significance.classify_split_half_test(result) == expected


def test_scores_are_compared_by_their_combined_standard_error():
    rating = pd.Series({"r": 0.2, "r_error": 0.03})
    others = pd.DataFrame({"r": [0.0, 0.09, 0.11, 0.2, 0.29, 0.31], "r_error": 0.04})  # combined: 0.05
    assert significance.compare_switch_tests(rating, others) == RatingComparison(2, 1, 3)


@pytest.mark.parametrize(
    ("low", "high", "expected"), [(1.1, 2, 1), (0.9, 2, 0), (0.2, 0.9, -1), (np.nan, np.nan, 0)]
)
def test_only_a_whole_interval_differs_from_par(low, high, expected):
    assert significance.compare_with_par({"a_e_low": low, "a_e_high": high}, "a_e") == expected
