from datetime import date, timedelta

import pandas as pd

from horace.precompute import ingest
from tests.precompute.ingest.result_rows import RACE, build_results, list_values, load_starts

UNKNOWN = [None] * 4


IMPLAUSIBLE_RACES = [
    ({"finish": [1, 2, 3, 40]}, "status", [None] * 3 + ["did not finish"], "place 40 of 4"),
    ({"finish": [2, 3, 7]}, "finish", [2, 3, 7], "place 7 of 3, so runners may be missing"),
    ({"finish": [1, 2, 7], "runners": 3}, "finish", [1, 2, None], "place 7 of 3, which is left unknown"),
    ({"finish": [1, 2, 1]}, "finish", [1, 2, 1], "a place is shared"),
    ({"finish_seconds": [11.5, 70, 1158]}, "finish_seconds", [None, 70, None], "11.5 s for 1,200 m"),
    ({"odds_decimal": ["0018", "0034", "0052", "0061"]}, "odds", UNKNOWN, "a book of 12%"),
    ({"odds_to_1": [0.1, 0.2, 0.3, 0.4]}, "odds", UNKNOWN, "a book of 323%"),
    ({"beaten_lengths": [1.25, 4, 0.5, 1]}, "beaten_m", UNKNOWN, "margins behind the winner"),
    ({"beaten_m": [0, 1, 2, 50, 4, 5, 6, 7]}, "beaten_m", [0, 1, 2, None, None, 5, 6, 7], "margins"),
    (
        {"jockey": ["A. Marsh", "A Marsh (3)", "Reed"]},
        "jockey",
        ["A Marsh", "A Marsh", "Reed"],
        "1 and 2 have one jockey",
    ),
    (
        {"horse": ["Sea Star", "Seastar", "Tide"]},
        "horse",
        ["Sea Star", "Sea Star", "Tide"],
        "one horse, Sea Star",
    ),
]
VALID_RACES = [
    {"finish": [2, 3, 7, 9], "runners": 12, "odds_to_1": [20, 33, 50, 66]},
    {"finish": [1, 1, 3], "beaten_m": [0, 0, 2]},
    {"beaten_m": [2, 2, 5]},
    {"finish": ["", ""], "jockey": ["Reed", "Reed"]},
    {"distance_m": 200, "finish_seconds": [110, 125]},
]


def load_races(harness, race_columns):
    """Load each dictionary of columns as one race of a card, in its own file."""
    files = {
        f"race{number}": build_results(race_number=number, **columns)
        for number, columns in enumerate(race_columns, 1)
    }
    harness.load_files(**files)
    return harness.standard_tables.races.sort_values("number")


def test_an_implausible_value_is_the_races_problem(harness):
    races = load_races(harness, [columns for columns, *_ in IMPLAUSIBLE_RACES])
    for race, (_, column, expected, problem) in zip(races.itertuples(), IMPLAUSIBLE_RACES, strict=True):
        assert list(harness.get_start_values(column, race.race_id).values()) == expected, problem
        assert problem in race.implausibility


def test_unusual_but_valid_races_have_no_problem(harness):
    assert list_values(load_races(harness, VALID_RACES), "implausibility") == [None] * len(VALID_RACES)


def test_a_correction_restores_the_value_that_was_right(harness):
    load_starts(harness, odds_to_1=[0.1, 0.2, 0.3])
    harness.load_files(fix=build_results(program_number=[2], finish=2, odds_to_1=20))
    assert harness.get_start_values("odds", RACE) == {"1": 0.1, "2": 20, "3": 0.3}
    assert pd.isna(harness.standard_tables.races["implausibility"].item())


def test_a_future_result_is_rejected_and_a_future_card_is_kept(harness):
    future = str(date.today() + timedelta(days=3))
    results = build_results(date=["2024-05-18", future, future], race_number=[1, 2, 3], finish=[1, 1, ""])
    assert ingest.has_failures(harness.load_files(results=results))
    assert harness.standard_tables.races["number"].tolist() == [1, 3]
    assert "its date is in the future" in harness.summary


def test_calls_without_any_value_are_dropped(harness):
    sections = build_results(
        program_number=[1, 1, 1, 2], finish=None, metres_to_go=[800, 400, 0, 600], seconds=[24, 47, 70, 0]
    )
    harness.load_files(sections=sections)
    calls = harness.standard_tables.sections[["call", "metres_to_go"]]
    assert calls.to_numpy().tolist() == [[1, 800], [2, 400], [3, 0]]
