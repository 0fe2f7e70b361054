import pytest

from tests.precompute.ingest.result_rows import RACE, build_results, list_values, load_starts
from tests.precompute.ingest_harness import IngestHarness

POUND_KG = 0.45359237


def load_one_start_a_year(harness, **columns):
    row_count = len(next(iter(columns.values())))
    return load_starts(
        harness, date=[f"{2016 + index}-05-18" for index in range(row_count)], finish=1, **columns
    )


def test_a_claim_an_accent_or_punctuation_makes_no_second_jockey(harness):
    names = ["▲若葉", "若葉", "Ben Reed(5)", "Ben Reed", "José O'Neil (a2/54kg)", "José O’Neil", "Jose ONeil"]
    starts = load_one_start_a_year(harness, jockey=names)
    assert starts["jockey"].tolist() == ["若葉"] * 2 + ["Ben Reed"] * 2 + ["José O'Neil"] * 3
    assert list_values(starts, "claim_kg") == [3, None, 5 * POUND_KG, None, 2, None, None]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"horse": ["Echo (IRE)", "Echo", "ECHO"]}, ["Echo"] * 3),
        ({"horse": ["Echo (IRE)", "Echo (USA)", "Echo (IRE)"]}, ["Echo (IRE)", "Echo (USA)", "Echo (IRE)"]),
        ({"horse": ["Echo"] * 3, "horse_id": ["S384", "K411", ""]}, ["Echo", "Echo (K411)", "Echo (K411)"]),
        ({"horse": ["Echo", "Echo", "Lark", ""], "horse_id": ["", "S1", "S1", "S1"]}, ["Lark"] * 4),
        ({"horse": ["Echo", "Echo (K411)", "回聲（K411）"], "horse_id": ["K411", "", ""]}, ["回聲"] * 3),
        ({"horse": ["Echo"] * 3, "age": [9, 10, 2]}, ["Echo", "Echo", "Echo (2016)"]),
        ({"horse": ["カラス", "ガラス"]}, ["カラス", "ガラス"]),
    ],
    ids=["suffix", "two countries", "two ids", "renamed", "brand number", "two ages", "voicing mark"],
)
def test_each_horse_has_one_name_of_its_own(harness, columns, expected):
    assert load_one_start_a_year(harness, **columns)["horse"].tolist() == expected


def test_another_spelling_or_name_of_one_horse_clears_nothing(harness):
    load_starts(harness, horse=["Écho", "Lark", "Tide"], horse_id=["", "S2", "S3"], draw=[4, 5, 6])
    harness.load_files(later=build_results(horse=["Echo (IRE)", "Wren", ""], horse_id=["S1", "S2", "S9"]))
    assert harness.get_start_values("draw", RACE) == {"1": 4, "2": 5, "3": None}


FILES = {
    "first": build_results(horse=["Echo", "Lark"], jockey=["A. Marsh", "Reed"], circuit="Home"),
    "second": build_results(
        track="Oak Pk", race_number=[2, 1], program_number=[1, 2], horse=["Echo II (IRE)", "Lark"], draw=7
    ),
    "aliases": "kind,alias,name\ntrack,Oak Pk,OAK\nhorse,Echo II,Echo\njockey,A Marsh,Ada Marsh\n",
}


@pytest.mark.parametrize("order", [None, ("first", "second", "aliases"), ("aliases", "first", "second")])
def test_aliases_apply_whenever_they_are_loaded(tmp_path, order):
    harness = IngestHarness(tmp_path)
    for files in [{name: FILES[name]} for name in order] if order else [FILES]:
        harness.load_files(**files)
    assert harness.standard_tables.races["race_id"].tolist() == [RACE, "OAK-2024-05-18-2"]
    assert harness.standard_tables.starts["horse"].tolist() == ["Echo", "Lark", "Echo"]
    assert harness.get_start_values("jockey", RACE) == {"1": "Ada Marsh", "2": "Reed"}
    assert harness.get_start_values("draw", RACE) == {"1": None, "2": 7}
    assert set(harness.standard_tables.races["circuit"]) == {"Home"}


def test_a_track_alias_moves_positions_and_reapplies_nothing(harness):
    positions = build_results(
        track="Oak Pk",
        program_number=1,
        finish=None,
        seconds=[0, 1],
        latitude=[40.1, 40.2],
        longitude=-73,
        draw=3,
    )
    harness.load_files(positions=positions, aliases=FILES["aliases"])
    harness.load_files(fix=build_results(draw=[5]))
    harness.load_files(copy=positions)
    assert harness.load_positions("2024-05-18")["race_id"].tolist() == [RACE] * 2
    assert harness.get_start_values("draw", RACE) == {"1": 5}
