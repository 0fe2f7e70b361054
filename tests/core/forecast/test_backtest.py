from math import log, log2

import numpy as np
import pandas as pd
import pytest

from horace.core.forecast.backtest import (
    compute_profit_curves,
    find_excluded_races,
    score_races,
    select_comparable_races,
    summarize_backtest,
)


def build_race(number=0, **changes):
    """The model's second choice, which is the market's third, wins at 4-1."""
    field = {
        "win_probability": [0.5, 0.3, 0.2],
        "market_probability": [0.3, 0.1, 0.6],
        "blended_probability": [0.4, 0.2, 0.4],
        "expected_value": [1.2, 1.5, 0.3],
        "blended_value": [1.1, 1.05, 0.6],
        "profit": [0.7, 0.8, 0.9],
        "finish": [3, 1, 2],
        "win_share": [0, 1, 0],
        "win_return": [0, 5, 0],
        "place_return": [0, 2, 1.1],
    }
    card = {"race_id": f"R{number}", "date": f"2021-01-{number + 1:02}", "runners": 3}
    return pd.DataFrame(field | changes, dtype=float).assign(race=number, **card)


def score_all(*races):
    return score_races(pd.concat(races, ignore_index=True))


def test_one_race_scores_match_manual_calculation():
    expected = {
        "log_loss/strength": -log(0.3),
        "log_loss/market": -log(0.1),
        "log_loss/chance": log(3),
        "blend_gain": log(2),
        "ndcg_place/strength": (1 / 3 + 1 / log2(3) + 1 / 4) / (1 + 0.5 / log2(3) + 1 / 6),
        "ndcg_prize/market": (6000 + 3800 / log2(3) + 7500) / (15000 + 6000 / log2(3) + 1900),
        "ndcg_dividend/profit": (1.1 + 2 / log2(3)) / (2 + 1.1 / log2(3)),
        "ndcg_market/market": 1,
        "win_hit/strength/1": 0,
        "win_hit/strength/2": 1,
        "place_hit/market/1": 1,
        "win_return/strength/2": 2.5,
        "win_return/value/1": 5,
        "win_return/strength/5": 5 / 3,
        "place_return/everyone": 3.1 / 3,
    }
    assert summarize_backtest(score_all(build_race()))["mean"][list(expected)].to_dict() == pytest.approx(
        expected
    )


def test_return_is_weighted_by_stakes_across_field_sizes():
    match = build_race(1).head(2).assign(runners=2, win_return=[0, 1.5])
    assert summarize_backtest(score_all(build_race(), match))["mean"]["win_return/everyone"] == pytest.approx(
        6.5 / 5
    )


def test_return_is_null_without_odds():
    unpriced = dict.fromkeys(["market_probability", "expected_value", "win_return", "place_return"], np.nan)
    scores = summarize_backtest(select_comparable_races(score_all(build_race(**unpriced))))
    assert scores["mean"].filter(like="_return").isna().all()
    assert scores["mean"]["win_hit/strength/2"] == 1


def test_comparable_races_have_a_result_and_complete_odds():
    races = score_all(
        build_race(0), build_race(1, market_probability=[0.5, 0.5, np.nan]), build_race(2, win_share=np.nan)
    )
    assert select_comparable_races(races)["race_id"].tolist() == ["R0"]


def test_interval_width_matches_the_standard_error_between_days():
    races = score_all(*(build_race(day, win_return=[0, 2 + 4 * (day % 2), 0]) for day in range(30)))
    score = summarize_backtest(races).loc["win_return/value/1"]
    error = 2 / 30**0.5
    assert score.tolist() == pytest.approx([4, 4 - 1.96 * error, 4 + 1.96 * error, 30, 30], abs=0.12)
    assert summarize_backtest(races.head(9))["low"].isna().all()
    assert summarize_backtest(races.head(10))["low"].notna().all()


def test_profit_curve_accumulates_returns_minus_stakes():
    curves = compute_profit_curves(score_all(build_race(0), build_race(1)), "win", top=2)
    assert curves["strength"].tolist() == [3, 6]
    assert curves["market"].tolist() == [-2, -4]


def test_the_value_bets_return_is_a_mean_over_bets():
    races = score_all(
        build_race(0), build_race(1, blended_value=[1.1, 0.5, 0.5]), build_race(2, blended_value=0.8)
    )
    estimate = summarize_backtest(races).loc["win_return/value_bets"]
    assert (estimate["count"], estimate["mean"]) == (3, pytest.approx(5 / 3))


def test_each_excluded_race_has_a_reason():
    scores = score_all(
        build_race(0), build_race(1, win_share=np.nan), build_race(2, market_probability=[0.5, 0.5, np.nan])
    )
    excluded = find_excluded_races(pd.DataFrame({"race_id": ["R0", "R1", "R2", "R3"]}), scores)
    assert excluded.to_numpy().tolist() == [["R1", "no_winner"], ["R2", "no_odds"], ["R3", "no_forecast"]]
