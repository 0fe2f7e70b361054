"""The numbers are those printed in "High Level Analysis of Race Results", which lists the latest first."""

import pandas as pd
import pytest

from horace.core.form import trend

FIRST = [
    874.02,
    907.09,
    874.96,
    912.22,
    911.93,
    884.28,
    870.94,
    932.12,
    869.96,
    871.06,
    898.65,
    992.02,
    1024.46,
]
SECOND = [839.03, 1018.93, 1017.30, 1007.39, 977.02, 838.75, 928.02, 1003.57, 852.56, 953.10]


@pytest.mark.parametrize(
    ("times", "alpha", "expected"),
    [
        (FIRST, 1.0, 874.02),
        (SECOND, 1.0, 839.03),  # misprinted there as 879.03
        (FIRST, 0.5, 886.390279575),
        (SECOND, 0.5, 922.676539589),
        (FIRST, 0.8, 879.637343529),
        (SECOND, 0.8, 874.779018791),
    ],
)
def test_exponential_averages_match_the_published_values(times, alpha, expected):
    assert trend.compute_exponential_average(pd.Series(times[::-1]), alpha).iloc[-1] == pytest.approx(
        expected, abs=1e-8
    )


@pytest.mark.parametrize(
    ("times", "expected"), [(FIRST, [6.93664835, 867.89626374]), (SECOND, [-3.53327273, 959.46672727])]
)
def test_trend_lines_match_the_published_values(times, expected):
    assert trend.fit_trend(pd.Series(times), 1) == pytest.approx(expected, abs=1e-7)


def test_a_curved_trend_follows_a_horse_that_peaks():
    peaking = pd.Series([91.0, 96, 99, 100, 99, 96, 91])
    assert trend.compute_form_lines(peaking, "figure", 2)["trend"].tolist() == pytest.approx(peaking.tolist())
    assert trend.compute_form_lines(peaking, "figure", 1)["trend"].tolist() == pytest.approx([96] * 7)


def test_the_slope_error_is_the_textbook_one():
    # The residuals are -1/3, 2/3 and -1/3: sqrt((2/3) / 1 / 2).
    assert trend.compute_slope_error(pd.Series([0.0, 2, 2])) == pytest.approx(3**-0.5)


def test_an_eased_run_is_flagged_and_does_not_dominate_the_averages():
    lines = trend.compute_form_lines(pd.Series([100, 98, None, 103, 99, 101, 20]), "figure")
    assert lines["anomaly"].tolist() == [0, 0, 0, 0, 0, -1]
    assert lines["weighted"].iloc[-1] > 90
    assert lines["rolling"][4] == 100


def test_a_few_runs_get_no_flag_and_two_get_no_trend():
    assert not trend.compute_form_lines(pd.Series([100.0, 101, 20]), "figure")["anomaly"].any()
    assert trend.compute_form_lines(pd.Series([100.0, 90]), "figure")["trend"].isna().all()
