import numpy as np
import pandas as pd
import pytest

from horace.core.errors import InputError

KEY = "track,date,race_number,program_number"
RACE = "OAK_PARK-2024-05-18-3"


def rows(columns, *lines):
    return f"{KEY},{columns}\n" + "".join(f"Oak Park,2024-05-18,3,{line}\n" for line in lines)


def test_units_come_from_the_column_names(harness):
    columns = "finish,distance_furlongs,odds_decimal,weight_lb,beaten_lengths"
    harness.load_files(results=rows(columns, "1,1,6,3.5,120,0", "2,2,,2,110,1.5"))
    race = harness.standard_tables.races.iloc[0]
    assert (race.race_id, race.circuit, race.units, race.simulated) == (RACE, "Other", "imperial", False)
    assert race.distance_m == pytest.approx(1207.008)
    assert harness.get_start_values("odds", RACE) == {"1": 2.5, "2": 1}
    assert harness.get_start_values("beaten_m", RACE) == {"1": 0, "2": 3.66}


def test_scratched_fallen_and_unknown_are_three_different_things(harness):
    harness.load_files(
        results=rows(
            "finish,distance_m,draw,weight_kg", "1,1,1200,0,999", "2,SCR,,2,55", "3,F,,3,-1", "4,99,,4,56"
        )
    )
    assert harness.get_start_values("finish", RACE) == {"1": 1, "3": None, "4": None}
    assert harness.get_start_values("finished", RACE) == {"1": None, "3": False, "4": None}
    assert harness.get_start_values("draw", RACE)["1"] is None
    assert harness.get_start_values("weight_kg", RACE) == {"1": None, "3": None, "4": 56}
    assert "Scratched horses: 1" in harness.summary
    assert "weight_kg is not from 30 to 100: 1 (row 4 has '-1')" in harness.summary


def test_a_column_without_its_unit_is_named(harness):
    harness.load_files(results=rows("finish,distance_m,odds", "1,1,1200,2", "2,2,1200,3"))
    assert "Rename the column to odds_to_1 or odds_decimal" in harness.summary


def test_a_column_in_the_wrong_unit_is_refused(harness):
    with pytest.raises(InputError, match=r"weight_kg is not from 30 to 100 in 5 rows .row 2 has '126'"):
        harness.load_files(results=rows("finish,weight_kg", *(f"{n},{n},126" for n in range(1, 6))))


def test_results_may_call_the_finish_position(harness):
    harness.load_files(results=rows("position,distance_m", "1,1,1200"))
    assert harness.standard_tables.starts["finish"].tolist() == [1]


def test_one_file_may_hold_sections_and_results(harness):
    lines = "1,0,1:10.5,1,1200", "1,400,46.5,1,1200", "2,400,46.2,2,1200", "2,0,1:10.9,2,1200"
    harness.load_files(sections=rows("metres_to_go,seconds,finish,distance_m", *lines))
    assert harness.get_start_values("finish", RACE) == {"1": 1, "2": 2}
    assert harness.standard_tables.sections[["call", "seconds"]].to_numpy().tolist() == [
        [1, 46.5],
        [2, 70.5],
        [1, 46.2],
        [2, 70.9],
    ]


def test_a_row_at_the_gate_is_not_a_call(harness):
    harness.load_files(sections=rows("metres_to_go,seconds,distance_m", "1,800,0,800", "1,400,24.5,800"))
    assert harness.standard_tables.sections["seconds"].tolist() == [24.5]


def test_times_by_section_are_not_mistaken_for_times_from_the_off(harness):
    with pytest.raises(InputError, match="time falls at row 3"):
        harness.load_files(sections=rows("metres_to_go,seconds", "1,800,24.5", "1,400,22.8"))


def test_fixes_out_of_step_are_put_on_one_clock_and_gaps_stay_open(harness):
    times = {1: [-1, 0, 1, 2, 3, 4, 5, 6], 2: [-0.7, 0.3, 1.3, 4.3, 5.3, 6.3]}
    lines = [
        f"{program_number},{t},{50 + t / 1000},8,1000"
        for program_number, selected in times.items()
        for t in selected
    ]
    harness.load_files(positions=rows("seconds,lat,lon,distance_m", *lines))
    fixes = harness.load_positions("2024-05-18")
    assert fixes["frame"].tolist() == [1, 2, 3, 4, 5, 6, 7, 1, 2, 6, 7]
    np.testing.assert_allclose(fixes["latitude"], 50 + (fixes["frame"] - 1) / 1000, rtol=0, atol=1e-9)
    assert harness.standard_tables.races["frame_seconds"].tolist() == [1]


@pytest.mark.parametrize("spelling", ["804.672", '"804,672"', "parquet", "json"])
def test_three_decimals_are_not_thousands(harness, spelling):
    row = {"track": "Oak", "date": "2024-05-18", "race_number": 1, "program_number": 1, "finish": 1}
    table = pd.DataFrame([row | {"distance_m": 804.672, "purse": 1.125}])
    typed_files = {"parquet": table.to_parquet(), "json": table.to_json(orient="records")}
    harness.load_files(
        results=typed_files.get(spelling) or table.to_csv(index=False).replace("804.672", spelling)
    )
    race = harness.standard_tables.races.iloc[0]
    assert (race["distance_m"], race["purse"]) == (804.672, 1.125 if spelling in typed_files else 1125)


def test_an_overlong_name_is_left_unknown(harness):
    header = "track,date,race_number,program_number,finish,horse,distance_m"
    harness.load_files(
        results=f"{header}\nOak,2024-05-18,1,1,1,{'x' * 5_000_000},1200\nOak,2024-05-18,1,2,2,Lark,1200\n"
    )
    assert harness.get_start_values("horse", "OAK-2024-05-18-1") == {"1": None, "2": "Lark"}
    assert "horse is over the limit of 200 characters" in harness.summary


def test_rows_that_spell_a_races_value_in_another_case_agree(harness):
    header = "track,date,race_number,program_number,finish,course,distance_m"
    harness.load_files(
        results=f"{header}\nOak,2024-05-18,1,1,1,Inner,1200\nOak,2024-05-18,1,2,2,INNER,1200\n"
    )
    assert harness.standard_tables.races["course"].tolist() == ["Inner"]
