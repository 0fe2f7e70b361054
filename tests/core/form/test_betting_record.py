import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from horace.core.form.betting_record import compute_betting_record
from horace.core.form.prior_form import compute_payout
from horace.core.form.racecard import PaceShape, classify_pace_shape, format_form_string


def build_starts(odds, win_share):
    odds, win_share = np.array(odds, float), np.array(win_share, float)
    return pd.DataFrame({"odds": odds, "win_share": win_share}).assign(
        market_probability=1 / (odds + 1),
        target=0.5,
        placed=np.ceil(win_share),
        payout=win_share * (odds + 1),
    )


def test_profit_counts_priced_starts_and_splits_a_dead_heat():
    starts = build_starts([3, 9, 4, np.nan, 2], [1, 0.5, 0, 1, np.nan])
    record = compute_betting_record(starts, pd.Series("a", starts.index)).loc["a"]
    assert record[["runs", "wins", "bets", "profit", "roi"]].tolist() == [4, 2.5, 3, 6, 2]
    expected = binomtest(3, 4).proportion_ci(0.9, "wilson")
    assert record[["place_rate_low", "place_rate_high"]].tolist() == pytest.approx(list(expected))


@pytest.mark.parametrize("bet_count", [10, 300])
def test_the_profit_interval_covers_the_true_profit(bet_count):
    generator = np.random.default_rng(3)
    odds = generator.choice([1.5, 4, 9, 24], 1000 * bet_count)
    starts = build_starts(odds, generator.random(len(odds)) < 0.8 / (odds + 1))
    record = compute_betting_record(starts, pd.Series(starts.index // bet_count))
    assert 0.88 < ((record["roi_low"] <= -0.2) & (record["roi_high"] >= -0.2)).mean() < 0.99


def test_a_payout_prefers_the_dividend_and_covers_a_coupled_entry():
    rides = pd.DataFrame(
        {
            "race_id": ["a", "a", "a", "b", "b"],
            "entry": ["1", "1", None, None, None],
            "odds": [2, 2, 5, 4, np.nan],
            "win_share": [1, 0, 0, 1, 0],
            "win_return": [np.nan, np.nan, np.nan, 5.2, np.nan],
        }
    )
    np.testing.assert_array_equal(compute_payout(rides), [3, 3, 0, 5.2, np.nan])


def test_the_form_string_has_the_last_six_runs():
    places = [(4, None), (1, True), (12, None), (np.nan, False), (np.nan, None), (10, True), (9, True)]
    assert (
        format_form_string([{"place": place, "finished": finished} for place, finished in places]) == "10P?09"
    )


@pytest.mark.parametrize(
    ("probabilities", "positions", "expected_shape", "expected_rows"),
    [
        ([0.2, 0.7, 0.1], [0.3, 0.1, 0.8], PaceShape.LONE_SPEED, [1]),
        ([0.4, 0.55, 0.05], [0.2, 0.1, 0.8], PaceShape.CONTESTED, [1, 0]),
        ([0.4, 0.35, 0.25], [0.2, 0.5, 0.3], PaceShape.CONTESTED, [0, 1, 2]),
        ([0.4, 0.35, 0.25], [0.4, 0.5, 0.6], PaceShape.OPEN, [0]),
    ],
)
def test_pace_shapes(probabilities, positions, expected_shape, expected_rows):
    pace_map = pd.DataFrame({"lead_probability": probabilities, "expected_early_position": positions})
    shape, runners = classify_pace_shape(pace_map)
    assert (shape, runners.index.tolist()) == (expected_shape, expected_rows)
