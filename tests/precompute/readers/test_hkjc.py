import math

import pytest

from horace.precompute import ingest
from horace.precompute.readers.hkjc import find_fitting_distance
from tests.precompute.ingest_harness import IngestHarness

RACE = "ST-2024-07-14-1"
HEADER = (
    "date,venue,race_no,race_class,distance_m,going,course,place,horse_no,horse_name,jockey,"
    "actual_wt_lbs,draw,lbw,running_position,finish_time,win_odds\n"
)
CONDITIONS = '2024-07-14,沙田,1,第五班,1200,好地至快地,"草地 - ""C+3"" 賽道",'
RESULTS = HEADER + "".join(
    f"{CONDITIONS}{row}\n"
    for row in (
        "1,3,晨星 (J001),甲,127,7,-,2 2 1,1:09.40,2.5",
        "2,1,晚風 (J002),乙,135,2,頸位,1 1 2,1:09.45,3",
        "3,2,山泉 (J003),丙,130,1,1-1/4,3 3 3,1:09.60,4",
        "PU,4,海霧 (J004),丁,120,3,---,4,---,5",
        "WV-A,,落葉 (J005),戊,118,---,---,---,---,---",
    )
)
SECTIONALS = """\
date,venue,race_no,horse_no,finish_time,sec1_margin,sec1_running_pos,sec1_time,\
sec2_margin,sec2_running_pos,sec2_time,sec3_margin,sec3_running_pos,sec3_time
2024-07-14,沙田,1,3,1:09.40,1,2,24.16,N,2,22.84,N,1,22.40 11.00    11.40
2024-07-14,沙田,1,1,1:09.45,1,1,24.00,N,1,22.95,N,2,22.50 10.90    11.60
"""
DIVIDENDS = """\
date,venue,race_no,pool,combination,dividend_hkd
2024-07-14,沙田,1,獨贏,3,25.50
2024-07-14,沙田,1,位置,3,12.00
2024-07-14,沙田,1,三重彩,"3,1,2","4,365.00"
2024-07-14,沙田,2,獨贏,-,退款
"""


def test_results_give_the_race_and_its_starters(harness):
    harness.load_files(results=RESULTS)
    race = harness.standard_tables.races.iloc[0]
    assert (race.race_id, race.surface, race.rail_position) == (RACE, "turf", "C+3")
    assert (race.going, race.race_type, race.distance_inferred) == ("good to firm", "class 5", False)
    assert harness.get_start_values("finish", RACE) == {"1": 2, "2": 3, "3": 1, "4": None}
    assert harness.get_start_values("odds", RACE) == {"1": 2, "2": 3, "3": 1.5, "4": 4}
    assert harness.get_start_values("horse_id", RACE)["3"] == "J001"
    assert harness.get_start_values("beaten_m", RACE) == {
        "1": pytest.approx(0.732),
        "2": pytest.approx(3.05),
        "3": 0,
        "4": None,
    }


def test_english_pages_give_the_same_tables(harness, tmp_path):
    english = RESULTS
    for old, new in {
        "沙田": "Sha Tin",
        "第五班,1200": "Class 5 - 1200M - (40-0),",
        "好地至快地": "GOOD TO FIRM",
        "草地": "TURF",
        "賽道": "Course",
        "頸位": "N",
        "place,horse_no,horse_name": "Pla.,Horse No.,Horse",
        "actual_wt_lbs,draw": "Act. Wt.,Dr.",
    }.items():
        english = english.replace(old, new)
    harness.load_files(results=RESULTS)
    other = IngestHarness(tmp_path)
    other.load_files(results=english)
    assert other.input_digests == harness.input_digests


def test_a_disqualified_winner_keeps_its_place_at_the_wire(harness):
    amended = (
        RESULTS.replace(",1,3,晨", ",DISQ,3,晨").replace(",2,1,晚", ",1,1,晚").replace(",3,2,山", ",2,2,山")
    )
    harness.load_files(results=amended)
    assert harness.get_start_values("finish", RACE) == {"1": 2, "2": 3, "3": 1, "4": None}
    assert harness.get_start_values("official_finish", RACE) == {"1": 1, "2": 2, "3": None, "4": None}


def test_a_missing_distance_is_inferred_only_if_one_fits(harness):
    harness.load_files(results=RESULTS.replace(",1200,", ",,"))
    race = harness.standard_tables.races.iloc[0]
    assert (race.distance_m, race.distance_inferred) == (1200, True)
    assert math.isnan(find_fitting_distance("HV", "turf", 82.0))  # Happy Valley has no 1,400 m
    assert math.isnan(find_fitting_distance("HV", "turf", 103.3))  # a slow 1,650 m, or a fast 1,800 m


def test_sectionals_wait_for_the_results_and_splits_become_calls(harness):
    harness.load_files(sectionals=SECTIONALS)
    assert list(ingest.load_waiting_races(harness.snapshot)) == [RACE]
    harness.load_files(results=RESULTS)
    calls = harness.standard_tables.sections.query("program_number == '3'").sort_values("call")
    assert calls["metres_to_go"].tolist() == [800, 400, 200, 0]
    assert calls["seconds"].tolist() == [24.16, 47.0, 58.0, 69.4]
    assert calls["position"].tolist() == [2, 2, 2, 1]
    assert calls["behind_m"].iloc[[0, -1]].tolist() == [2.44, 0]
    omitted = harness.standard_tables.sections.query("program_number in ('2', '4')")
    assert sorted(omitted[["program_number", "metres_to_go", "position"]].to_numpy().tolist()) == [
        ["2", 0, 3],
        ["2", 400, 3],
        ["2", 800, 3],
        ["4", 800, 4],
    ]


def test_a_pool_gives_returns_only_when_it_has_every_dividend(harness):
    harness.load_files(dividends=DIVIDENDS, results=RESULTS)
    assert harness.get_start_values("win_return", RACE) == {"1": 0, "2": 0, "3": 2.55, "4": 0}
    assert set(harness.get_start_values("place_return", RACE).values()) == {None}
    harness.load_files(dividends=DIVIDENDS.replace("12.00\n", "12.00\n2024-07-14,沙田,1,,1,14.00\n"))
    assert harness.get_start_values("place_return", RACE) == {"1": 1.4, "2": 0, "3": 1.2, "4": 0}
    assert len(harness.standard_tables.races) == 1


def write_daily_files(harness):
    files = {f"{day}.csv": RESULTS.replace("07-14", f"07-{day}") for day in range(10, 26)}
    return harness.write_files(**files)


def test_many_small_files_are_parsed_together_with_the_same_result(harness, tmp_path):
    paths = write_daily_files(harness)
    paths[5].write_text(paths[5].read_text().replace(",135,", ",935,"))
    harness.write_files(**{"no_racing.csv": HEADER})
    result = harness.load_files(harness.inbox)
    assert len(result.parsed_files) == 1 and not ingest.has_failures(result)
    assert "row 3 of 15.csv" in harness.summary
    joined = IngestHarness(tmp_path)
    joined.load_files(results=HEADER + "".join(path.read_text().removeprefix(HEADER) for path in paths))
    assert joined.input_digests == harness.input_digests
    assert not harness.load_files(harness.inbox).parsed_files


def test_a_damaged_file_or_a_correction_in_a_batch_is_parsed_apart(harness):
    paths = write_daily_files(harness)
    paths[2].write_text(paths[2].read_text() + "2024-07-12,沙田\n")
    harness.write_files(**{"amended.csv": RESULTS.replace("07-14", "07-10").replace(",甲,", ",己,")})
    harness.load_files(harness.inbox)
    assert "Could not read inbox/12.csv: row 7" in harness.summary
    assert len(harness.standard_tables.races) == 15
    assert harness.get_start_values("jockey", "ST-2024-07-10-1")["3"] == "己"
