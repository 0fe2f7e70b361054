import numpy as np
import pytest

from horace.precompute import ingest
from tests.precompute.ingest_harness import IngestHarness

RACE = "HV-2001-03-14-4"
RACES = """\
race_id,date,venue,race_no,surface,distance,going,race_class,win_combination1,win_dividend1
7,2001-03-14,HV,4,0,1000,GOOD TO FIRM,3,2.0,45.5
"""
RUNS = """\
race_id,horse_no,horse_id,jockey_id,result,lengths_behind,horse_age,horse_rating,win_odds,finish_time,\
position_sec1,position_sec2,position_sec3,behind_sec1,behind_sec2,behind_sec3,time1,time2,time3
7,1,11,5,2,1.0,3,60,2.5,57.7,1,1,2,0.5,2.0,1.0,13.0,21.0,23.7
7,2,12,6,1,0.0,5,60,4.5,57.5,2,2,1,0.5,2.0,1.0,13.1,21.2,23.2
7,3,13,7,3,999,3,72,99,66.0,3,3,3,4.0,999,999,13.7,999,28.0
"""


def test_runs_become_starts_with_fillers_and_sentinels_unknown(harness):
    harness.load_files(races=RACES, runs=RUNS)
    assert harness.get_start_values("odds", RACE) == {"1": 1.5, "2": 3.5, "3": 98}
    assert harness.get_start_values("jockey", RACE)["1"] == "Jockey 5"
    assert harness.get_start_values("beaten_m", RACE) == {"1": 2.44, "2": 0, "3": None}
    assert harness.get_start_values("official_rating", RACE) == {"1": None, "2": 60, "3": 72}
    assert harness.get_start_values("win_return", RACE) == {"1": 0, "2": 4.55, "3": 0}
    assert harness.get_start_values("place_return", RACE) == {"1": None, "2": None, "3": None}


def test_sections_count_back_from_the_wire_and_the_leader_is_not_behind(harness):
    harness.load_files(races=RACES, runs=RUNS)
    calls = harness.standard_tables.sections.pivot(index="metres_to_go", columns="program_number").loc[
        [800, 400, 0]
    ]
    np.testing.assert_allclose(calls["seconds"].T, [[13, 34, 57.7], [13.1, 34.3, 57.5], [13.7, np.nan, 66]])
    np.testing.assert_allclose(calls["behind_m"].T, [[0, 0, 2.44], [1.22, 4.88, 0], [9.76, np.nan, np.nan]])


def test_a_demoted_winner_keeps_its_place_at_the_wire(harness):
    harness.load_files(
        races=RACES, runs=RUNS.replace("7,1,11,5,2,", "7,1,11,5,1,").replace("7,2,12,6,1,", "7,2,12,6,2,")
    )
    assert harness.get_start_values("finish", RACE) == {"1": 2, "2": 1, "3": 3}
    assert harness.get_start_values("official_finish", RACE) == {"1": 1, "2": 2, "3": 3}


def test_runs_wait_for_their_race(harness, tmp_path):
    harness.load_files(runs=RUNS)
    assert list(ingest.load_waiting_races(harness.snapshot)) == ["Hong Kong race 7"]
    harness.load_files(unmeasured=RACES.replace(",1000,", ",,"))
    assert "Hong Kong race 7" in ingest.load_waiting_races(harness.snapshot)
    harness.load_files(races=RACES)
    single_run = IngestHarness(tmp_path)
    single_run.load_files(races=RACES, runs=RUNS)
    assert harness.input_digests == single_run.input_digests


def test_every_real_race_loads(harness, shared):
    harness.load_files(shared / "data" / "hong-kong")
    tables = harness.standard_tables
    assert (len(tables.races), len(tables.starts)) == (6349, 79447)
    assert tables.starts["place_return"].mean() == pytest.approx(0.795, abs=0.001)
    assert tables.sections["seconds"].max() == 163.58


def test_no_horse_wins_a_race_whose_paid_winner_is_missing(harness):
    harness.load_files(races=RACES.replace(",3,2.0,45.5", ",6,9.0,45.5"), runs=RUNS)
    assert harness.get_start_values("finish", RACE) == {"1": 3, "2": 2, "3": 4}
    assert set(harness.get_start_values("beaten_m", RACE).values()) == {None}
    race = harness.standard_tables.races.iloc[0]
    assert (race.race_type, race.race_class, race.date_obscured) == ("griffin", 5, True)
