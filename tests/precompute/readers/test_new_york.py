from io import StringIO

import pandas as pd
import pytest

from horace.core.domain.schemas import POSITIONS
from horace.core.errors import InputError
from horace.precompute.parsing.options import ReadOptions
from tests.precompute.ingest_harness import (
    AQU,
    BEL,
    NEW_YORK,
    RACE_TABLE,
    START_TABLE,
    TRACKING_TABLE,
    IngestHarness,
)

KEY = "track_id,race_date,race,program_number"
IDS = f",{KEY},horse_id,finishing_place\n" + "".join(
    f"{n},AQU,2024-04-19,1,{program_number},{n},{place}\n"
    for n, (program_number, place) in enumerate([("1", 1), ("1A", 3), ("2", 2), ("9", 4)])
)
NAMES = ",horse_id,horse_name\n0,0,Blue Heron\n1,1,Last Orders\n"


def test_the_tables_become_si_units_and_plain_words(harness):
    harness.load_files(**NEW_YORK)
    races = harness.standard_tables.races.set_index("race_id")
    turf = races.loc[AQU]
    assert (turf.distance_m, turf.run_up_m) == pytest.approx((1307.592, 15.24))
    assert (turf.course, turf.going, turf.post_time, turf.frame_seconds) == (
        "inner turf",
        "firm",
        "13:20",
        0.287,
    )
    assert (turf.wire_latitude_1, turf.wire_longitude_2) == (40.671581, -73.831072)
    assert races["circuit"].tolist() == ["New York flat", "New York jumps"]
    assert harness.get_start_values("weight_kg")["1"] == pytest.approx(54.431, abs=1e-3)
    assert harness.get_start_values("entry") == {"1": "1", "1A": "1", "2": None}
    assert harness.get_start_values("odds", BEL) == {"1": None, "2": 0.9}
    fixes = POSITIONS.validate(harness.load_positions("2024-04-19"))
    assert fixes[["program_number", "frame", "latitude"]].to_numpy().tolist() == [
        ["1", 1, 40.66941],
        ["2", 1, 40.66951],
        ["2", 2, 40.66952],
    ]


def test_bare_tables_and_the_joined_file_give_the_same(harness, tmp_path):
    races, starts, tracking = (pd.read_csv(StringIO(text), dtype=str) for text in NEW_YORK.values())
    joined = tracking.merge(races).merge(starts)
    harness.load_files(**NEW_YORK)
    for files in (
        {name: "\ufeff" + text.partition("\n")[2] for name, text in NEW_YORK.items()},
        {"joined": joined.to_csv(index=False, header=False), "starts": START_TABLE},
        {"results": starts.merge(races).to_csv(index=False), "tracking": TRACKING_TABLE},
        NEW_YORK | {"joined": joined.to_csv(index=False)},
    ):
        other = IngestHarness(tmp_path)
        other.load_files(**files)
        assert other.input_digests == harness.input_digests


def test_the_length_of_a_frame_can_be_given_and_stays(harness):
    harness.load_files(options=ReadOptions(frame_seconds=0.25), **NEW_YORK)
    harness.load_files(again=RACE_TABLE)
    assert harness.standard_tables.races["frame_seconds"].tolist() == [0.25, 0.25]


def test_horses_and_trainers_join_their_starts_in_any_order(harness):
    harness.load_files(names=NAMES, trainers=f"{KEY},trainer\nAQU,2024-04-19,1,2,Kay Dunn\n")
    harness.load_files(ids=IDS)
    harness.load_files(**NEW_YORK)
    assert harness.get_start_values("horse") == {"1": "Blue Heron", "1A": "Last Orders", "2": "Horse 2"}
    assert harness.get_start_values("official_finish") == {"1": 1, "1A": 3, "2": 2}
    assert harness.get_start_values("finish") == {"1": 2, "1A": 3, "2": 1}
    assert harness.get_start_values("trainer") == {"1": None, "1A": None, "2": "Kay Dunn"}


def test_simulated_horses_never_lend_their_names_to_real_ones(harness, season, season_directory):
    harness.load_files(season_directory, ids=IDS, names=NAMES, **NEW_YORK)
    assert harness.get_start_values("horse") == {"1": "Blue Heron", "1A": "Last Orders", "2": "Horse 2"}
    tables = harness.standard_tables
    actual = season.truth.merge(tables.starts, on=["race_id", "program_number"])
    assert actual["horse_y"].tolist() == season.truth["horse"].tolist()
    assert tables.races.groupby("circuit")["simulated"].all().to_dict() == {
        "New York flat": False,
        "New York jumps": False,
        "Simulated": True,
    }


def test_an_incident_marks_only_a_horse_that_came_last(harness):
    incidents = """incident_type,racing_type,horse_id,race_id,track_id
FALL OF RIDER,Racing,LAST ORDERS (KY),04/19/2024,AQU
RACING INCIDENT,Racing,Horse 2,04/19/2024,AQU
EQUINE DEATH,Training,Blue Heron,04/19/2024,AQU
"""
    harness.load_files(incidents=incidents)
    assert harness.standard_tables.starts.empty
    harness.load_files(ids=IDS, names=NAMES, **NEW_YORK)
    assert harness.get_start_values("finished") == {"1": None, "1A": False, "2": None}


def test_the_real_folder_loads_and_names_what_it_cannot_use(harness, shared):
    result = harness.load_files(shared / "data" / "nyra")
    tables = harness.standard_tables
    assert (len(tables.races), len(tables.starts), tables.starts["horse"].count()) == (2000, 14915, 14915)
    assert {report.name: report.status for report in result.reports if report.status != "read"} == {
        "nyra/complete_resaved_by_excel.tsv": "failed",
        "nyra/track_outlines.csv": "ignored",
    }
    with pytest.raises(InputError, match=r"17 names, but row 2 has 18 values.*Add purse"):
        harness.load_files(shared / "data" / "nyra" / "complete_resaved_by_excel.tsv")
