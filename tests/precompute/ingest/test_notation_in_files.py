"""National notations, columns without a unit, and files with several faults."""

import pytest

from horace.core.errors import InputError
from horace.precompute import ingest
from tests.precompute.ingest.result_rows import RACE, build_results, list_values, load_starts
from tests.precompute.ingest_harness import TRACKING_TABLE

POUND_KG, FURLONG_M, LENGTH_M = 0.45359237, 201.168, 2.44


def test_british_notation(harness):
    starts = load_starts(
        harness,
        race_number=["12:25", "12:25", "1:00"],
        finish=[1, 2, 1],
        odds_to_1=["11/4F", "7/2J", "EvensF"],
        weight_lb=["9-7", "8-12", "126"],
        distance_m=None,
        distance_furlongs="1m2f",
        race_class="Class 5",
        going=["Soft To Heavy", "Soft To Heavy", "Squelchy"],
    )
    races = harness.standard_tables.races
    assert starts["odds"].tolist() == [2.75, 3.5, 1]
    assert (starts["weight_kg"] / POUND_KG).tolist() == pytest.approx([133, 124, 126])
    assert races["number"].tolist() == [1225, 1300]
    assert races["distance_m"].tolist() == pytest.approx([10 * FURLONG_M] * 2)
    assert races["race_class"].tolist() == [5, 5]
    assert list_values(races, "softness") == [0.925, None]
    assert "no known softness ('squelchy')" in harness.summary


def test_japanese_notation(harness):
    starts = load_starts(
        harness,
        date="2024年5月18日",
        race_number="1R",
        surface="ダ",
        direction="右",
        going="不良",
        beaten_lengths=["", "クビ", "1-1/4"],
        finish_seconds=["1.10.25", "1.10.30", "1.10.51"],
        horse_weight_kg=["486(+2)", "452(0)", "470(-4)"],
    )
    race = harness.standard_tables.races.iloc[0]
    assert race[["race_id", "surface", "direction", "softness"]].tolist() == [RACE, "dirt", "right", 1]
    assert (starts["beaten_m"][1:] / LENGTH_M).tolist() == pytest.approx([0.3, 1.25])
    assert starts["finish_seconds"].tolist() == [70.25, 70.3, 70.51]
    assert starts["horse_weight_kg"].tolist() == [486, 452, 470]


def test_statuses_and_a_withdrawn_horse_without_a_number(harness):
    starts = load_starts(
        harness,
        race_number=[1] * 7 + [2] * 2,
        program_number=[1, 2, 3, 4, 5, 6, "", 1, 2],
        finish=["1 平頭馬", "1 DH", "DSQ", "中止", "-1", "除外", "WV-A", "VOI", "VOI"],
        draw=[1, 2, 3, 4, 5, "---", "---", 1, 2],
    )
    assert list_values(starts, "finish") == [1, 1, *[None] * 5]
    assert list_values(starts, "status") == [
        None,
        None,
        "disqualified",
        *["did not finish"] * 2,
        *["void"] * 2,
    ]
    assert "Negative places, read as non-finishers: 1" in harness.summary
    assert "Set aside" not in harness.summary


@pytest.mark.parametrize(
    ("cells", "distance_m", "units", "odds", "weight_kg"),
    [
        (("1m2f", ["11/4F", "Evens"], "9-7"), 2011.68, "imperial", [2.75, 1], 133 * POUND_KG),
        (("1200m", ["1.5", "2.1"], "57kg"), 1200, "metric", [0.5, 1.1], 57),
        (("1400", ["0.5", "1.1"], "126"), 1400, "metric", [0.5, 1.1], 126 * POUND_KG),
        (("1320", ["0.5", "1.1"], "57"), 1207.008, "imperial", [0.5, 1.1], 57),
    ],
)
def test_a_unit_is_stated_or_the_only_plausible_one(harness, cells, distance_m, units, odds, weight_kg):
    starts = load_starts(
        harness, distance_m=None, **dict(zip(("distance", "odds", "weight"), cells, strict=True))
    )
    race = harness.standard_tables.races.iloc[0]
    assert (race["distance_m"], race["units"]) == (pytest.approx(distance_m), units)
    assert starts["odds"].tolist() == odds
    assert starts["weight_kg"].tolist() == pytest.approx([weight_kg] * 2)


def test_two_plausible_units_leave_the_value_unknown(harness):
    harness.load_files(results=build_results(distance_m=None, distance=2200, odds=[7] * 9))
    assert "Rename the column to distance_m or distance_yards" in harness.summary
    assert "Rename the column to odds_to_1 or odds_decimal" in harness.summary
    assert list(ingest.load_waiting_races(harness.snapshot)) == [RACE]


@pytest.mark.parametrize(
    ("margins", "expected"),
    [(["", 2, 1, 0.5], [0, 2, 3, 3.5]), ([2, 1, 0.5, ""], [0, 2, 3, 3.5]), ([2, 1, 0.5, 4], [-1] * 4)],
    ids=["previous", "next", "unknown"],
)
def test_margins_to_a_neighbour_are_converted(harness, margins, expected):
    starts = load_starts(
        harness, race_number=sorted([1, 2, 3] * 4), finish=[1, 2, 3, 4] * 3, beaten_lengths=margins * 3
    )
    assert sorted((starts["beaten_m"] / LENGTH_M).fillna(-1)) == pytest.approx(sorted(expected * 3))


def test_short_dates_that_may_start_with_the_year_need_the_order(harness):
    results = build_results(date=["20/01/01", "20/03/13", "20/11/30"], finish=1)
    with pytest.raises(InputError, match="--date-order year-first"):
        harness.load_files(results=results)
    harness.load_files(results=results, options=ingest.ReadOptions(date_order="year-first"))
    assert harness.standard_tables.races["date"].tolist() == ["2020-01-01", "2020-03-13", "2020-11-30"]


def test_odd_cells_cost_only_themselves_and_are_all_reported(harness):
    results = build_results(odds_to_1=["long", 2, "short"], draw=[1, "wide", 3], age=[3, 4, 300])
    assert not ingest.has_failures(harness.load_files(results=results))
    assert harness.get_start_values("odds", RACE) == {"1": None, "2": 2, "3": None}
    assert "odds_to_1 cannot be read: 2 (row 2 has 'long', row 4 has 'short')" in harness.summary
    assert "draw cannot be read: 1 (row 3 has 'wide')" in harness.summary
    assert "age is not from 1 to 30: 1 (row 4 has '300')" in harness.summary


def test_an_odd_key_costs_its_race_or_row_and_fails_the_run(harness):
    results = build_results(race_number=[1, 1, 1, 2, 2, "Total"], program_number=[1, 2, 3, 1, "x", 1])
    assert ingest.has_failures(harness.load_files(results=results))
    assert harness.standard_tables.starts["race_id"].tolist() == [RACE] * 3
    assert (
        "Set aside OAK-2024-05-18-2: program_number cannot be read in 1 row (row 6 has 'x')"
        in harness.summary
    )
    assert "Set aside row 7: race_number cannot be read" in harness.summary


def test_the_positions_of_a_rejected_row_go_to_no_other_runner(harness):
    harness.load_files(
        tracking=TRACKING_TABLE.replace("19,1,1  ,", "19,one,1  ,").replace("40.66951", "north")
    )
    assert harness.load_positions("2024-04-19")["latitude"].tolist() == [40.66952]


def test_a_refusal_lists_every_problem(harness):
    with pytest.raises(InputError, match=r"(?s)3 problems.*date cannot.*weight_kg is not.*draw cannot"):
        harness.load_files(results=build_results(date="soon", weight_kg=[126] * 4, draw=[1, 2, 3, "wide"]))
