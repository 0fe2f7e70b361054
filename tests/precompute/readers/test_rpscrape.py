import json

import pytest

from tests.precompute.readers.test_gmax import build_points

RACE = "CARLISLE-2024-02-03-1405"
HEADER = "date,course,off,race_name,type,class,dist,going,ran,num,pos,ovr_btn,horse,wgt,sp,jockey\n"
RUNNERS = (
    "2,1,0,Elm (IRE),11-7,EvensF,Ann Lee",
    "5.0,2,1.25,Oak (GB),11-0,11/4,Bo Fry",
    "1,3,2.5,Ash (FR),10-13,9/2,Cy Vale",
    "8,PU,–,Yew (GB),10-0,12/1,Di Marsh",
)


def build_results(course="Carlisle", off="2:05", race_type="Hurdle", runners=RUNNERS):
    conditions = f"2024-02-03,{course},{off},Novices' Race,{race_type},Class 4,1m4f,Soft,{len(runners)}"
    return HEADER + "".join(f"{conditions},{runner}\n" for runner in runners)


def build_racecard():
    runners = [
        {"number": 1, "name": "Ash", "region": "FR", "horse_id": 11, "jockey": "Cy Vale(5)", "lbs": 158},
        {"number": 2, "name": "Elm", "region": "IRE", "horse_id": 12, "jockey": "Ann Lee", "lbs": 161},
        {"number": 3, "name": "Fir", "region": "GB", "horse_id": 13, "jockey": "Non-Runner", "lbs": 154},
        {"number": 5, "name": "Oak", "region": "GB", "horse_id": 14, "jockey": "Bo Fry", "lbs": 154},
        {"number": 9, "name": "Reserve", "region": "GB", "horse_id": 15, "jockey": None, "lbs": 140},
    ]
    race = {"course": "Carlisle", "date": "2024-02-03", "off_time": "2:05", "region": "GB", "type": "Hurdle"}
    race |= {"distance_round": "1m4f", "field_size": 3, "runners": runners}
    return json.dumps({"GB": {"Carlisle": {"2:05": race}}})


def test_results_are_read_in_british_notation(harness):
    harness.load_files(results=build_results())
    race = harness.standard_tables.races.iloc[0]
    assert (race.race_id, race.circuit, race.post_time) == (RACE, "Britain jumps", "14:05")
    assert (race.distance_m, race.race_type) == (pytest.approx(2414.016), "class 4 novice hurdle")
    assert harness.get_start_values("finish", RACE) == {"1": 3, "2": 1, "5": 2, "8": None}
    assert harness.get_start_values("odds", RACE) == {"1": 4.5, "2": 1, "5": 2.75, "8": 12}
    assert harness.get_start_values("weight_kg", RACE)["2"] == pytest.approx(73.03, abs=0.01)


def test_courses_give_the_track_the_circuit_and_the_half_of_the_day(harness):
    courses = {
        ("kempton-aw", "1:00"): ("KEMPTON-2024-02-03-1300", "Britain flat", "synthetic"),
        ("Kempton Park", "11:55"): ("KEMPTON-2024-02-03-1155", "Britain flat", "turf"),
        ("Dundalk (AW) (IRE)", "19:30"): ("DUNDALK-2024-02-03-1930", "Ireland flat", "synthetic"),
        ("Naas", "01:00"): ("NAAS-2024-02-03-1300", "Ireland flat", "turf"),
        ("Newcastle (AUS)", "4:36"): ("NEWCASTLE_AUS-2024-02-03-436", "Australia flat", "turf"),
        ("Belmont Park (USA)", "10:28"): ("BEL-2024-02-03-2228", "United States flat", "turf"),
    }
    rows = (build_results(*course, "Flat").removeprefix(HEADER) for course in courses)
    harness.load_files(results=HEADER + "".join(rows))
    races = harness.standard_tables.races[["race_id", "circuit", "surface"]]
    assert set(races.itertuples(index=False, name=None)) == set(courses.values())


def test_missing_and_shared_numbers_follow_the_names_and_margins_show_a_demotion(harness):
    runners = (",1,0.25,Yew,9-0,2/1,A", "1,2,0,Oak,9-0,2/1,B", "1,3,3,Elm,9-0,2/1,C", ",4,5,Ash,9-0,2/1,D")
    harness.load_files(results=build_results(runners=runners))
    assert harness.get_start_values("horse", RACE) == {"1": "Elm", "1A": "Oak", "2": "Ash", "3": "Yew"}
    assert harness.get_start_values("finish", RACE) == {"1": 3, "1A": 1, "2": 4, "3": 2}
    assert harness.get_start_values("official_finish", RACE)["3"] == 1


def test_a_racecard_joins_its_later_result(harness):
    harness.load_files(card=build_racecard())
    assert harness.get_start_values("finish", RACE) == {"1": None, "2": None, "5": None}
    harness.load_files(results=build_results())
    assert harness.standard_tables.races["race_id"].tolist() == [RACE]
    assert harness.get_start_values("finish", RACE) == {"1": 3, "2": 1, "5": 2, "8": None}
    assert harness.get_start_values("horse_id", RACE) == {"1": "11", "2": "12", "5": "14", "8": None}


@pytest.mark.parametrize(("first", "race_id"), [("results", RACE), ("points", "GB07-2024-02-03-1405")])
def test_tracking_joins_the_results_under_the_id_that_was_stored_first(harness, first, race_id):
    points = [point for point in build_points() if not point["I"].endswith("08")]  # the non-finisher
    files = {"results": build_results(), "points": json.dumps(points)}
    harness.load_files(**{first: files.pop(first)})
    harness.load_files(**files)
    assert harness.standard_tables.races[["race_id", "circuit"]].to_numpy().tolist() == [
        [race_id, "Britain jumps"]
    ]
    assert harness.get_start_values("finish", race_id) == {"1": 3, "2": 1, "5": 2, "8": None}
    assert set(harness.load_positions("2024-02-03")["race_id"]) == {race_id}
