"""Equibase's charts, as the nested JSON of handycapper's chart parser."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from horace.core.domain import notation, tracks
from horace.core.units import FOOT_M, LENGTH_M, POUND_KG
from horace.precompute.parsing import cell_parsers, date_parsers, limits
from horace.precompute.parsing.feed import Feed, JsonRecord
from horace.precompute.parsing.file_schema import (
    DRAW,
    PLACE,
    TEXT,
    ColumnSpec,
    FileSchema,
    ParseResult,
    build_race_keys,
    flag_whole_fields,
    split_statuses,
)
from horace.precompute.parsing.race_rows import describe_going

CALL_NUMBERS = range(1, 9)
_NEW_YORK_TRACKS = ("AQU", "BEL", "SAR")
_BREED_CIRCUITS = {
    "QUARTER_HORSE": "quarter horses",
    "QH": "quarter horses",
    "ARABIAN": "Arabians",
    "MIXED": "mixed breeds",
}

_RACE_PATHS = {
    "race_date": "raceDate.text",
    "track_code": "track.code",
    "track_name": "track.name",
    "track_country": "track.country",
    "race_number": "raceNumber",
    "breed": "conditions.breed",
    "race_type": "conditions.type",
    "distance_feet": "distance.feet",
    "run_up_feet": "distance.runUp",
    "rail_feet": "distance.tempRail",
    "surface": "surface",
    "course": "course",
    "track_condition": "trackCondition",
    "purse": "purse.value",
    "post_time": "postTime",
}
_STARTER_PATHS = {
    "program": "program",
    "horse": "horse.name",
    "jockey": "jockey.name",
    "trainer": "trainer.name",
    "weight_carried": "weight.carried",
    "jockey_allowance": "weight.jockeyAllowance",
    "post_position": "postPosition",
    "finish_position": "finishPosition",
    "official_position": "officialPosition",
    "odds": "odds",
    **{f"{pool}_{key}": f"wagering.{pool}.{key}" for pool in ("win", "place") for key in ("unit", "payoff")},
}


def _get_path(document: Any, path: str) -> Any:
    """Return the value under the dotted keys of `path`, or None."""
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _flatten_calls(race: dict[str, Any], starter: dict[str, Any]) -> JsonRecord:
    """The calls that have a distance. The leader's fractionals time a runner only where it leads."""
    own_millis, leader_millis = (
        {fractional.get("feet"): fractional.get("millis") for fractional in owner.get("fractionals") or ()}
        for owner in (starter, race)
    )
    record: JsonRecord = {}
    calls = [call for call in starter.get("pointsOfCall") or () if call.get("feet")]
    for number, call in enumerate(calls, 1):
        position = _get_path(call, "relativePosition.position")
        millis = own_millis.get(call["feet"]) or (
            leader_millis.get(call["feet"]) if position == "1" else None
        )
        record |= {
            f"call{number}_feet": call["feet"],
            f"call{number}_position": position,
            f"call{number}_lengths": _get_path(call, "relativePosition.totalLengthsBehind.lengths"),
            f"call{number}_millis": millis,
        }
    return record


def _build_races(rows: pd.DataFrame) -> pd.DataFrame:
    keys = build_race_keys(rows["track_code"], rows["race_date"], rows["race_number"])
    country = rows["track_country"].map(tracks.COUNTRY_NAMES).fillna(tracks.UNITED_STATES).astype("str")
    course = rows["course"].fillna(rows["surface"]).str.lower()
    is_jumps = course.str.contains("hurdle|steeplechase|timber")
    surface = rows["surface"].str.lower().str.extract("(turf|dirt|synthetic|all weather)", expand=False)
    surface = surface.replace("all weather", "synthetic").mask(is_jumps, "turf")
    discipline = rows["breed"].map(_BREED_CIRCUITS).fillna(is_jumps.map({True: "jumps", False: "flat"}))
    return keys.assign(
        circuit=country.mask(keys["track"].isin(_NEW_YORK_TRACKS), "New York")
        + " "
        + discipline.astype("str"),
        track_name=rows["track_name"].str.title(),
        country=country,
        distance_m=rows["distance_feet"] * FOOT_M,
        run_up_m=rows["run_up_feet"] * FOOT_M,
        surface=surface,
        course=course,
        rail_position=rows["rail_feet"].astype("Int64").astype("str") + " ft",
        direction="left",
        **describe_going(rows["track_condition"], surface),
        race_type=rows["race_type"].str.lower(),
        purse=rows["purse"],
        post_time=rows["post_time"],
        units="imperial",
        is_jumps=is_jumps.astype(float),
        has_stalls=(~is_jumps).astype(float),
    )


def _build_sections(runners: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    calls = [
        runners.assign(
            metres_to_go=((rows["distance_feet"] - rows[f"call{number}_feet"]) * FOOT_M).round(3),
            seconds=rows[f"call{number}_millis"] / 1000,
            position=rows[f"call{number}_position"],
            behind_m=(rows[f"call{number}_lengths"] * LENGTH_M).mask(
                rows[f"call{number}_position"] == 1, 0.0
            ),
        )
        for number in CALL_NUMBERS
    ]
    sections = pd.concat(calls).dropna(subset="position").query("metres_to_go >= 0")
    call = sections.groupby("race_id")["metres_to_go"].rank(method="dense", ascending=False)
    return sections.assign(call=call.to_numpy())


def _compute_returns(rows: pd.DataFrame, race_ids: pd.Series, pool: str) -> pd.Series:
    returns = rows[f"{pool}_payoff"] / rows[f"{pool}_unit"]
    return returns.fillna(0).where(returns.notna().groupby(race_ids).transform("any"))


def _convert_charts(rows: pd.DataFrame, result: ParseResult) -> None:
    races = result.tables["races"] = _build_races(rows)
    race_ids = races["race_id"]
    runners = races[["race_id"]].assign(program_number=rows["program"])
    sections = _build_sections(runners, rows)
    wire = sections[sections["metres_to_go"] == 0]
    has_result = rows["finish_position"].notna().groupby(race_ids).transform("any")
    starts = runners.assign(
        **rows[["horse", "jockey", "trainer", "odds"]],
        weight_kg=rows["weight_carried"] * POUND_KG,
        claim_kg=rows["jockey_allowance"].where(rows["jockey_allowance"] > 0) * POUND_KG,
        draw=rows["post_position"],
        finish=rows["finish_position"].mask(
            has_result & rows["finish_position"].isna(), cell_parsers.DID_NOT_FINISH
        ),
        official_finish=rows["official_position"],
        finish_seconds=wire["seconds"].groupby(level=0).first(),
        beaten_m=wire["behind_m"].groupby(level=0).first(),
        **{f"{pool}_return": _compute_returns(rows, race_ids, pool) for pool in ("win", "place")},
    )
    result.tables["starts"] = flag_whole_fields(split_statuses(starts, result))
    # A race whose only call is the wire has nothing but its result.
    result.tables["sections"] = sections[sections.groupby("race_id")["call"].transform("max").to_numpy() > 1]


_NUMBER = ColumnSpec(cell_parsers.parse_number, (0, 10**7))
_SCHEMA = FileSchema(
    "handycapper charts",
    {
        "race_date": ColumnSpec(date_parsers.parse_date, is_key=True),
        "track_code": ColumnSpec(cell_parsers.parse_track, is_key=True),
        "race_number": ColumnSpec(cell_parsers.parse_integer, (1, 99), is_key=True),
        "program": ColumnSpec(cell_parsers.parse_program_number, is_key=True),
        "finish_position": PLACE,
        "distance_feet": _NUMBER,
        "jockey_allowance": _NUMBER,
    },
    {
        **dict.fromkeys(("track_name", "race_type", "surface", "course", "track_condition"), TEXT),
        **dict.fromkeys(("horse", "jockey", "trainer", "track_country", "breed"), TEXT),
        **dict.fromkeys(("run_up_feet", "win_unit", "win_payoff", "place_unit", "place_payoff"), _NUMBER),
        "rail_feet": ColumnSpec(cell_parsers.parse_integer),
        "purse": replace(_NUMBER, valid_range=(1, 1e10), sentinels=(0,)),
        "post_time": ColumnSpec(notation.parse_off_time),
        "weight_carried": ColumnSpec(cell_parsers.parse_number, (70, 220), (0,)),
        "post_position": DRAW,
        "official_position": PLACE,
        "odds": ColumnSpec(notation.parse_odds, (0.001, 2000), (0,)),
        **{
            f"call{number}_{name}": column
            for number in CALL_NUMBERS
            for name, column in {
                "feet": _NUMBER,
                "position": DRAW,
                "lengths": _NUMBER,
                "millis": replace(_NUMBER, valid_range=(1, 1000 * limits.MAX_RACE_SECONDS)),
            }.items()
        },
    },
    _convert_charts,
)


class HandycapperFeed(Feed):
    schemas = (_SCHEMA,)
    nested_json_keys = frozenset({"raceDate", "raceNumber", "starters", "pointsOfCall"})

    def flatten_json(self, document: Any) -> Iterator[JsonRecord]:
        for race in document:
            race_record = {name: _get_path(race, path) for name, path in _RACE_PATHS.items()}
            for starter in race.get("starters") or ():  # a cancelled race has none
                starter_record = {name: _get_path(starter, path) for name, path in _STARTER_PATHS.items()}
                yield race_record | starter_record | _flatten_calls(race, starter)
