import tomllib

import pandas as pd
import pytest

from horace.cli.main import main
from horace.core.api import read_table
from horace.core.errors import InputError
from horace.core.units import LENGTH_M
from horace.precompute import ingest, job
from horace.precompute.mapping.column_mapping import ColumnMapping

RACE = "OAK-2024-05-03-1"
CHART = """\
When,Heat,Yds,Cl,Nag,Fin,Ahead,Speed Fig
03/05/2024,1,1320,1,Amber Echo,2,0.5,88
03/05/2024,1,1320,2,Blue Lark,1,1.25,91
,,,,,,,
03/05/2024,1,1320,3,Cold Tide,3,,
03/05/2024,1,1320,4,Dry Run,x,,12
"""
CHART_MAPPING = """
date_order = "day-first"
margins_to = "next"
constants = { track = "Oak" }
values.finish = { X = "DNF" }
[columns]
date = "when"
race_number = "Heat"
distance_yards = "Yds"
program_number = "Cl"
draw = "Cl"
horse = "Nag"
finish = "Fin"
beaten_lengths = "Ahead"
"""
RACES = (
    "id,when,where,heat,metres,title,\nA7,2024-05-03,Oak,1,1200,The Cup,#NAME?\nA8,2024-05-03,Oak,2,1200,,\n"
)
RUNNERS = "id,cl,fin\nA7,1,2\nA7,2,1\n"
JOIN_MAPPING = """
join = "id"
race_columns = { date = "when", track = "where", race_number = "heat", distance_m = "metres" }
columns = { program_number = "cl", finish = "fin" }
"""


def parse_mapping(text):
    return ColumnMapping.from_text("mine", text)


def run_command(capsys, *arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(list(map(str, arguments)))
    return exit_info.value.code, "".join(capsys.readouterr())


def test_the_usual_synonyms_need_no_mapping(harness):
    header = "Course,Date,Race,No,Stall,Pos,SP,Rider,Horse Name,Furlongs"
    harness.load_files(
        results=f"{header}\nOak,2024-05-03,1,1,7,2,5/2,Ada,Echo,6\nOak,2024-05-03,1,2,3,1,1/3,Ben,Lark,6\n"
    )
    columns = ["program_number", "draw", "finish", "odds", "jockey", "horse"]
    assert harness.standard_tables.starts[columns].iloc[0].tolist() == ["1", 7, 2, 2.5, "Ada", "Echo"]
    assert harness.standard_tables.races["race_id"].tolist() == [RACE]


def test_results_with_horse_ids_are_not_taken_for_a_table_of_names(harness):
    header = "race_date,venue,race_no,horse_number,horse_id,horse_name,finishing_position,distance_m"
    harness.load_files(results=f"{header}\n2024-05-03,Oak,1,1,0,Amber Echo,1,1200\n")
    assert harness.get_start_values("finish", RACE) == {"1": 1}


@pytest.mark.parametrize(
    ("text", "expected_phrases"),
    [
        (
            "name,time,bsp,position,a,b\nEcho,12:20,4.65,1,2,3\n",
            ["no track or date", "name, time, bsp, position"],
        ),
        ('"OAK ","20240503",1,"x","T"\n"OAK ","20240503",2,"i","T"\n', ["Row", "no known column name"]),
    ],
)
def test_an_unrecognized_table_is_told_its_columns_and_the_missing_ones(harness, text, expected_phrases):
    with pytest.raises(InputError) as error:
        harness.load_files(table=text)
    assert [
        phrase for phrase in [*expected_phrases, "horace inspect"] if phrase not in str(error.value)
    ] == []


def test_a_row_of_data_is_not_taken_for_a_header_of_short_names(harness):
    with pytest.raises(InputError, match="it has no header"):
        harness.load_files(table='"OAK","20240503",1,1,1320,"T","X","Y","I"\n' * 2)


def test_a_mapping_gives_columns_constants_codes_date_order_and_margins(harness):
    harness.load_files(chart=CHART, mapping=parse_mapping(CHART_MAPPING))
    assert harness.get_start_values("draw", RACE) == {"1": 1, "2": 2, "3": 3, "4": 4}
    assert harness.get_start_values("finished", RACE)["4"] is False
    margins = {"1": 1.25 * LENGTH_M, "2": 0, "3": 1.75 * LENGTH_M, "4": None}
    assert harness.get_start_values("beaten_m", RACE) == pytest.approx(margins)
    assert harness.standard_tables.races["distance_m"].tolist() == pytest.approx([1207.008])


def test_a_stored_mapping_reads_only_later_files_with_its_header(harness):
    harness.load_files(chart=CHART, mapping=parse_mapping(CHART_MAPPING))
    harness.load_files(later=CHART.replace("03/05", "04/05").upper())
    assert ingest.load_race_ids(harness.snapshot) == {RACE, "OAK-2024-05-04-1"}
    with pytest.raises(InputError, match="not a kind of file"):
        harness.load_files(other=CHART.replace("Speed Fig", "Place Run"))


def test_section_times_add_up(harness):
    mapping = """
    section_times = "per section"
    constants = { track = "Oak", date = 2024-05-03, race_number = 1, distance_m = 1200 }
    columns = { program_number = "cl", metres_to_go = "left", seconds = "split" }
    """
    harness.load_files(splits="cl,left,split\n1,0,23\n1,800,24.5\n1,400,22\n", mapping=parse_mapping(mapping))
    assert harness.standard_tables.sections["seconds"].tolist() == [24.5, 46.5, 69.5]


@pytest.mark.parametrize("order", [("races", "runners"), ("runners", "races")])
def test_two_files_join_in_either_order(harness, order):
    for name in order:
        harness.load_files(
            mapping=parse_mapping(JOIN_MAPPING), **{name: {"races": RACES, "runners": RUNNERS}[name]}
        )
    assert harness.get_start_values("finish", RACE) == {"1": 2, "2": 1}
    assert harness.get_start_values("user_title", RACE) == {"1": "The Cup", "2": "The Cup"}
    assert not ingest.load_waiting_races(harness.snapshot)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("horse =", "horses =", "'horses' is not a plain column.*Did you mean horse"),
        ('"next"', '"behind"', "margins_to must be 'winner' or"),
        ('constants = { track = "Oak" }', "", "It gives no track"),
        ('"Nag"', '"Pony"', "has no Pony column, which the mapping mine names"),
    ],
)
def test_a_wrong_mapping_names_its_fault(harness, old, new, message):
    with pytest.raises(InputError, match=message):
        harness.load_files(chart=CHART, mapping=parse_mapping(CHART_MAPPING.replace(old, new)))


def test_extra_columns_reach_the_export_of_every_circuit(harness):
    header = "track,date,race_number,program_number,finish,distance_m,circuit"
    paths = harness.write_files(
        first=f"{header},Speed Fig,Note\nOak,2024-05-03,1,1,1,1200,A,88,7\n",
        second=f"{header},Note,Code\nElm,2024-05-03,1,1,1,1200,B,=wide,007\n",
    )
    rides = read_table(job.run_precompute(harness.cache, paths)[1].snapshot, "rides").filter(like="user_")
    expected = {"user_code": [None, "007"], "user_note": ["7", "=wide"], "user_speed_fig": [88, None]}
    pd.testing.assert_frame_equal(rides, pd.DataFrame(expected))


def test_inspect_shows_samples_and_writes_a_mapping_that_it_never_overwrites(harness, capsys, tmp_path):
    (path,) = harness.write_files(chart="Spring meeting,\nDate,No,Pos,Nag\n03/05/2024,1,2nd,Amber Echo\n")
    status, output = run_command(capsys, "inspect", path, "-o", tmp_path / "mine.toml")
    assert status == 0
    for phrase in ("lacks track, race_number", "2nd -> 2", "day and month can be told apart", "Amber Echo"):
        assert phrase in output
    columns = tomllib.loads((tmp_path / "mine.toml").read_text())["columns"]
    assert columns == {"date": "Date", "program_number": "No", "finish": "Pos"}
    assert run_command(capsys, "inspect", path, "-o", tmp_path / "mine.toml")[0] == 2
