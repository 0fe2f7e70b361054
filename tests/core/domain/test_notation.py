import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from horace.core.domain import notation

POUND_KG, FURLONG_M = 0.45359237, 201.168

EXPECTED_VALUES = {
    notation.parse_odds: {
        "11/4F": 2.75,
        "7/2J": 3.5,
        "EvensF": 1,
        "5-2": 2.5,
        "*1.35": 1.35,
        "2/1 on": 0.5,
        "+250": 2.5,
        "-200": 0.5,
        "2,5": 2.5,
    },
    notation.parse_decimal_odds: {"3.5": 3.5, "5/2": 3.5, "１２．３倍": 12.3},
    notation.parse_distance: {
        "1m2f": 10 * FURLONG_M,
        "2m4½f": 20.5 * FURLONG_M,
        "2m½f": 16.5 * FURLONG_M,
        "1m 2f 110yds": 10.5 * FURLONG_M,
        "1 1/16 Miles": 8.5 * FURLONG_M,
        "About 6 1/2 Furlongs": 6.5 * FURLONG_M,
        "1m": 8 * FURLONG_M,
        "1,200m": 1200,
        "1200米": 1200,
        "2.4km": 2400,
    },
    notation.parse_weight: {
        "9-7": 133 * POUND_KG,
        "9st 7lb": 133 * POUND_KG,
        "10st": 140 * POUND_KG,
        "126 lbs": 126 * POUND_KG,
        "56,5kg": 56.5,
        "486kg(+2)": 486,
    },
    notation.parse_seconds: {
        "1.22.33": 82.33,
        "1:22.3": 82.3,
        "1:22:33": 82.33,
        "1m 2.50s": 62.5,
        "1分22秒3": 82.3,
        "00:01:22.330": 82.33,
        ":22.45": 22.45,
        "58.07": 58.07,
    },
    notation.parse_off_time: {"1:00": "13:00", "12:25": "12:25", "11:40": "11:40", "09:30": "09:30"},
    notation.parse_margin: {
        "1-1/4": 1.25,
        "1.1/4": 1.25,
        "1¼": 1.25,
        "2.5L": 2.5,
        "クビ": 0.3,
        "Sht Hd": 0.1,
        "鼻位": 0.05,
        "3/4+クビ": 1.05,
        "38110": 5.75,
        "37316": 3.5,
        "37257": 1.5,
        "42798": 0.75,
        "大": math.nan,
        "-SH": math.nan,
    },
    notation.parse_finish: {
        "3 平頭馬": 3,
        "4 DH": 4,
        "2(降)": 2,
        "WV-A": "scratched",
        "除外": "scratched",
        "中止": "did not finish",
        "TNP": "did not finish",
        "DSQ": "disqualified",
        "VOI": "void",
    },
    notation.parse_race_class: {
        "Class 4 (Restricted)": 4,
        "第五班": 5,
        "Hong Kong Group Two": 1,
        "1勝クラス": 4,
    },
    notation.parse_surface: {
        "D": "dirt",
        "ダ": "dirt",
        'TURF - "A" COURSE': "turf",
        "全天候跑道": "synthetic",
    },
    notation.parse_direction: {"右": "right", "Left-handed": "left", "anticlockwise": "left", "直線": None},
    notation.parse_going: {"好地至快地": "good to firm", "不良": "heavy", "SY": "sloppy", "Odd": "odd"},
    notation.get_softness: {
        "Heavy 10": 1,
        "Soft To Heavy": 0.925,
        "Good (Good to soft in places)": 0.35,
        "odd": math.nan,
    },
}


@pytest.mark.parametrize(("parse", "expected"), EXPECTED_VALUES.items())
def test_national_notations_are_parsed(parse, expected):
    assert {text: parse(text) for text in expected} == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (notation.parse_distance, "1200"),
        (notation.parse_distance, "6 parsecs"),
        (notation.parse_weight, "57"),
        (notation.parse_weight, "9-17"),
        (notation.parse_margin, "38115"),
        (notation.parse_odds, "5/0"),
    ],
)
def test_ambiguous_or_invalid_text_is_rejected(parse, text):
    with pytest.raises(ValueError, match=r"such as|into a date"):
        parse(text)


def test_claims_and_countries_are_split_from_names():
    assert notation.split_claim("Ben Reed(5)") == ("Ben Reed", 5 * POUND_KG)
    assert notation.split_claim("Cy Vale (a2/54kg)") == ("Cy Vale", 2)
    assert notation.split_claim("▲若葉") == ("若葉", 3)
    assert notation.split_country("Blue Lantern (IRE)") == ("Blue Lantern", "IRE")
    assert notation.split_country("Blue Lantern (J042)") == ("Blue Lantern (J042)", None)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=12), st.randoms())
def test_accumulated_margins_match_in_any_row_order(quarter_lengths, random):
    gaps = [quarters / 4 for quarters in quarter_lengths]
    rows = pd.DataFrame({"previous": [np.nan, *gaps], "next": [*gaps, np.nan], "race_id": "A"})
    rows["expected"] = np.cumsum([0, *gaps])
    rows["place"] = rows["expected"].rank(method="min")
    rows = rows.loc[random.sample(list(rows.index), len(rows))]
    for reference in ("previous", "next"):
        totals = notation.accumulate_margins(rows[reference], rows["race_id"], rows["place"], reference)
        assert totals.tolist() == rows["expected"].tolist()


def test_margins_are_unknown_behind_a_missing_runner():
    places = pd.Series([1, 2, 4, 5, np.nan])
    totals = notation.accumulate_margins(pd.Series([1.0] * 5), pd.Series(["A"] * 5), places, "previous")
    np.testing.assert_equal(totals.to_numpy(), [0, 1, np.nan, np.nan, np.nan])
