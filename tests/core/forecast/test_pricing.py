import math

import numpy as np
import pandas as pd
import pytest

from horace.core.forecast.pricing import ProbabilitySource, price_field
from horace.core.forecast.profitability import are_value_bets_supported
from horace.core.snapshot.format_1_forecasts import migrate_blend_weights

RUNNERS = pd.DataFrame(
    {
        "race_id": "R",
        "program_number": ["1", "1A", "2", "3"],
        "entry": ["1", "1", None, None],
        "win_probability": [0.1, 0.1, 0.4, 0.4],
        "odds": [1.0, 1.0, 3.0, np.nan],
        "blend_model_weight": 1.0,
        "blend_market_weight": 1.0,
    }
)


def test_the_model_alone_prices_a_field_until_every_runner_has_odds():
    field, source = price_field(RUNNERS, {}, [])
    assert source is ProbabilitySource.MODEL
    assert field["fair_odds"].tolist() == pytest.approx([4, 4, 1.5, 1.5])
    assert not field["is_value_bet"].any()


def test_a_complete_book_is_blended_with_the_model():
    field, source = price_field(RUNNERS, {"3": 3.0}, [])  # a market probability of 0.25 each
    assert source is ProbabilitySource.BLEND
    assert field["probability"].tolist() == pytest.approx([0.1, 0.1, 0.4, 0.4])
    assert field["is_value_bet"].tolist() == [False, False, True, True]


def test_scratching_the_unpriced_runner_and_half_an_entry_completes_the_book():
    field, _ = price_field(RUNNERS, {"1": 0.5}, ["1", "3"])
    assert field["probability"].tolist() == pytest.approx([0.4, 0.6])  # 0.1 / 1.5 against 0.4 / 4


def test_a_cleared_price_returns_to_the_model_and_an_empty_field_has_no_rows():
    assert price_field(RUNNERS, {"2": math.nan, "3": 3.0}, [])[1] is ProbabilitySource.MODEL
    assert price_field(RUNNERS, {}, RUNNERS["program_number"].tolist())[0].empty


def test_format_1_blend_weights_are_recovered_from_the_blend():
    runners = pd.DataFrame({"win_probability": [0.5, 0.3, 0.2], "market_probability": [0.2, 0.7, 0.1]})
    strength = runners["win_probability"] ** 0.2 * runners["market_probability"] ** 0.9
    for blend, expected in ((strength / strength.sum(), [0.2, 0.9]), (np.nan, [0, 1])):
        migrated = migrate_blend_weights(runners.assign(blended_probability=blend))
        assert migrated.filter(like="weight").iloc[0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("low", "count", "expected"),
    [(1.02, 500, True), (0.98, 500, False), (np.nan, 500, False), (1.02, 20, False)],
)
def test_value_bets_need_a_significant_profit_over_enough_bets(low, count, expected):
    assert are_value_bets_supported(pd.Series({"mean": 1.3, "low": low, "count": count})) is expected
