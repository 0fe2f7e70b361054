import json

import pytest

RACE = "XYZ-2016-07-24-1"


def build_starter(program, finish, calls, millis=None, **values):
    points = [
        {"feet": feet, "relativePosition": {"position": position, "totalLengthsBehind": {"lengths": lengths}}}
        for feet, (position, lengths) in zip((None, 1320, 3960), calls, strict=True)
    ]
    return {
        "program": program,
        "horse": {"name": f"Horse {program}"},
        "weight": {"carried": 120, "jockeyAllowance": 0},
        "finishPosition": finish,
        "officialPosition": finish,
        "pointsOfCall": points,
        "fractionals": [{"feet": 3960, "millis": millis}],
    } | values


def build_chart():
    payoff = {"win": {"unit": 2.0, "payoff": 8.8}}
    race = {
        "raceDate": {"text": "2016-07-24"},
        "track": {"code": "XYZ", "country": "USA", "name": "OAK PARK"},
        "raceNumber": 1,
        "distance": {"feet": 3960, "runUp": 30},
        "surface": "Dirt",
        "postTime": "1:01",
        "fractionals": [{"feet": 1320, "millis": 22880}, {"feet": 3960, "millis": 72980}],
        "starters": [
            build_starter("6", 1, [(1, None), (2, 1.5), (1, None)], 72980, officialPosition=2),
            build_starter(
                "2", 2, [(2, None), (1, None), (2, 0.5)], 73060, officialPosition=1, wagering=payoff
            ),
            build_starter("1", None, [(3, None), (3, 9), (None, None)]),
        ],
    }
    return json.dumps([race, {"cancelled": True, "raceNumber": 2, "starters": None}])


def test_a_chart_gives_results_returns_and_points_of_call(harness):
    harness.load_files(chart=build_chart())
    (race,) = harness.standard_tables.races.itertuples()
    assert (race.race_id, race.track_name, race.post_time) == (RACE, "Oak Park", "13:01")
    assert (race.distance_m, race.run_up_m) == pytest.approx((1207.008, 9.144))
    assert harness.get_start_values("finish", RACE) == {"1": None, "2": 2, "6": 1}
    assert harness.get_start_values("official_finish", RACE) == {"1": None, "2": 1, "6": 2}
    assert harness.get_start_values("finished", RACE)["1"] is False
    assert harness.get_start_values("win_return", RACE) == {"1": 0, "2": 4.4, "6": 0}
    call = harness.standard_tables.sections.query("call == 1").set_index("program_number")
    assert call["metres_to_go"].tolist() == [804.672] * 3
    assert call["behind_m"].to_dict() == pytest.approx({"1": 21.96, "2": 0, "6": 3.66})
    assert call["seconds"].dropna().to_dict() == {"2": 22.88}
