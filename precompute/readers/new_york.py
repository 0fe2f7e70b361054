"""New York's race, start and tracking tables, the file that joins them, and horses and incidents."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from horace.core.domain.notation import get_softness, parse_time_of_day
from horace.core.units import FOOT_M, FURLONG_M, NEW_YORK_FRAME_SECONDS, POUND_KG
from horace.precompute.parsing import cell_parsers, date_parsers
from horace.precompute.parsing.feed import Feed, FeedTable, Tables
from horace.precompute.parsing.file_schema import (
    LATITUDE,
    LONGITUDE,
    PLACE,
    SIMULATED_CIRCUIT,
    SIMULATED_TRACK_PREFIX,
    TEXT,
    WIRE_COLUMNS,
    ColumnSpec,
    FileSchema,
    ParseResult,
    build_race_keys,
    flag_whole_fields,
    split_statuses,
)
from horace.precompute.parsing.names import normalize_names

FIRST_POST_HOUR = 10  # the clock has no AM or PM, and nothing is run earlier in the morning

_COURSES = {"D": "dirt", "I": "inner turf", "O": "outer turf", "T": "turf", "M": "hurdles"}
_MAIN_TURF = {"AQU": "inner turf", "BEL": "outer turf", "SAR": "outer turf"}
_GOINGS = {
    "FT": "fast",
    "FM": "firm",
    "GD": "good",
    "WF": "wet fast",
    "YL": "yielding",
    "MY": "muddy",
    "SF": "soft",
    "SY": "sloppy",
    "HY": "heavy",
}
_RACE_TYPES = {
    "STK": ("stakes", 1),
    "SST": ("starter stakes", 2),
    "AOC": ("allowance optional claiming", 2),
    "ALW": ("allowance", 2),
    "SHP": ("starter handicap", 3),
    "STR": ("starter allowance", 3),
    "SOC": ("starter optional claiming", 3),
    "MSW": ("maiden special weight", 3),
    "CLM": ("claiming", 4),
    "WCL": ("waiver claiming", 4),
    "MCL": ("maiden claiming", 5),
    "WMC": ("waiver maiden claiming", 5),
}
# Traced from aerial pictures by Stokes, Bagga, Kroetch, Kumagai and Welsh.
_FINISH_LINES = {
    "SAR": (43.071812, -73.770382, 43.072497, -73.770870),
    "BEL": (40.713843, -73.722358, 40.713069, -73.722697),
    "AQU dirt": (40.671696, -73.831785, 40.671774, -73.832123),
    "AQU outer turf": (40.671598, -73.831409, 40.671683, -73.831787),
    "AQU inner turf": (40.671581, -73.831405, 40.671509, -73.831072),
}

_RACE_KEY = {
    "track_id": ColumnSpec(cell_parsers.parse_track, is_key=True),
    "race_date": ColumnSpec(date_parsers.parse_date, is_key=True),
    "race_number": ColumnSpec(cell_parsers.parse_integer, (1, 9999), aliases=("race",), is_key=True),
}
_START_KEY = _RACE_KEY | {"program_number": ColumnSpec(cell_parsers.parse_program_number, is_key=True)}
_FIX = {
    "trakus_index": ColumnSpec(cell_parsers.parse_integer, (0, 1e9), is_streamed=True),
    "latitude": LATITUDE,
    "longitude": LONGITUDE,
}
_RACE = {
    "distance_id": ColumnSpec(cell_parsers.parse_grouped_number, sentinels=(0,)),
    "course_type": ColumnSpec(cell_parsers.parse_code),
    "track_condition": ColumnSpec(cell_parsers.parse_code),
    "run_up_distance": ColumnSpec(cell_parsers.parse_grouped_number, (0, 990)),
    "race_type": ColumnSpec(cell_parsers.parse_code),
}
_PURSE_AND_POST_TIME = {
    "purse": ColumnSpec(cell_parsers.parse_grouped_number, (1, 1e10), (0,)),
    "post_time": ColumnSpec(parse_time_of_day),
}
_START = {
    "weight_carried": ColumnSpec(cell_parsers.parse_number, (70, 220), (0,)),
    "jockey": TEXT,
    "odds": ColumnSpec(cell_parsers.parse_integer, (1, 99_800), (0,)),
}
_RESULT = {"position_at_finish": PLACE}
_NAMES = {"horse_name": ColumnSpec(cell_parsers.parse_text, aliases=("horse",)), "trainer": TEXT}
_HORSE_ID = ColumnSpec(cell_parsers.parse_id, is_key=True)
_HORSE = {"horse": ColumnSpec(cell_parsers.parse_text, aliases=("horse_name",))}
_TRAINER = {"trainer": ColumnSpec(cell_parsers.parse_text, aliases=("trainer_name",))}
_HORSE_NAMES_TABLE = FeedTable("horse_names", ["simulated", "horse_id"], ["simulated", "horse_id"], "names")
_INCIDENTS_TABLE = FeedTable("incidents", ["track", "date", "horse"], ["track", "date"], "incidents")
# A row without a header begins with a track, a date and a race number, and has at least six cells.
_HEADERLESS_ROW = re.compile(r"[^\W\d_]{2,8}\|(?=[^|]*\d)[^|]{5,}\|\d[^|]*(\|[^|]*){3}")


def _build_keys(rows: pd.DataFrame) -> pd.DataFrame:
    return build_race_keys(rows["track_id"], rows["race_date"], rows["race_number"])


def _convert_races(rows: pd.DataFrame, result: ParseResult) -> None:
    track, course_type, race_type = rows["track_id"], rows["course_type"], rows["race_type"]
    simulated = track.str.startswith(SIMULATED_TRACK_PREFIX)
    course = course_type.map(_COURSES).astype("str")
    course = course.mask((course_type == "T") & track.isin(_MAIN_TURF), track.map(_MAIN_TURF))
    going = rows["track_condition"].map(_GOINGS).fillna(rows["track_condition"].str.lower())
    for name, valid_codes in (
        ("course_type", _COURSES),
        ("track_condition", _GOINGS),
        ("race_type", _RACE_TYPES),
    ):
        unknown_codes = rows[name].dropna()[lambda codes, valid_codes=valid_codes: ~codes.isin(valid_codes)]
        races = _build_keys(rows.loc[unknown_codes.index])["race_id"].unique()
        result.add_warning("unknown", len(races), f"Races whose {name} is not one of New York's codes", races)
    lines = pd.DataFrame.from_dict(_FINISH_LINES, orient="index", columns=WIRE_COLUMNS)
    line = lines.reindex(track.where(track != "AQU", track + " " + course)).set_axis(rows.index)
    result.tables["races"] = _build_keys(rows).assign(
        circuit=np.select(
            [simulated, course_type == "M"], [SIMULATED_CIRCUIT, "New York jumps"], "New York flat"
        ),
        distance_m=rows["distance_id"] / 100 * FURLONG_M,
        run_up_m=rows["run_up_distance"] * FOOT_M,
        surface=course.where(course.isna() | (course == "dirt"), "turf"),
        course=course,
        direction=track.map(dict.fromkeys(_MAIN_TURF, "left")),
        going=going,
        softness=going.map(get_softness, na_action="ignore").astype(float),
        race_type=race_type.map({code: name for code, (name, _) in _RACE_TYPES.items()}).fillna(race_type),
        race_class=race_type.map({code: grade for code, (_, grade) in _RACE_TYPES.items()}),
        purse=rows["purse"],
        post_time=rows["post_time"].map(_convert_to_24_hours, na_action="ignore"),
        units="imperial",
        simulated=simulated.astype(float),
        **line,
    )


def _convert_to_24_hours(clock: str) -> str:
    hour = int(clock[:2])
    return f"{hour + 12}{clock[2:]}" if hour < FIRST_POST_HOUR else clock


def _convert_starts(rows: pd.DataFrame, result: ParseResult) -> None:
    starts = _build_keys(rows)[["race_id"]].assign(
        program_number=rows["program_number"],
        horse=rows["horse_name"],
        jockey=rows["jockey"],
        trainer=rows["trainer"],
        weight_kg=rows["weight_carried"] * POUND_KG,
        odds=rows["odds"] / 100,
        finish=rows["position_at_finish"],
    )
    result.tables.setdefault("races", _build_keys(rows))
    result.tables["starts"] = flag_whole_fields(split_statuses(starts, result))


def _convert_tracking(rows: pd.DataFrame, result: ParseResult) -> None:
    result.tables.setdefault("races", _build_keys(rows))
    # In a table of its own, so that --frame-seconds does not apply the race's other columns again.
    result.tables["frame_timing"] = _build_keys(rows)[["race_id"]].assign(
        frame_seconds=result.options.frame_seconds or NEW_YORK_FRAME_SECONDS, decay_steps_per_frame=1.0
    )
    result.runners = _build_keys(rows)[["race_id"]].assign(program_number=rows["program_number"])


def _convert_results(rows: pd.DataFrame, result: ParseResult) -> None:
    _convert_races(rows, result)
    _convert_starts(rows, result)


def _convert_joined(rows: pd.DataFrame, result: ParseResult) -> None:
    _convert_results(rows, result)
    _convert_tracking(rows, result)


def _convert_details(rows: pd.DataFrame, result: ParseResult) -> None:
    details = rows.drop(columns=["track_id", "race_date", "race_number"]).assign(
        race_id=_build_keys(rows)["race_id"]
    )
    if "finishing_place" in details:
        details["official_finish"] = details.pop("finishing_place").where(lambda place: place > 0)
    result.tables["details"] = details


def _convert_horse_names(rows: pd.DataFrame, result: ParseResult) -> None:
    result.tables[_HORSE_NAMES_TABLE.name] = rows.rename(columns={"horse_name": "horse"}).assign(
        simulated=0.0
    )


def _convert_incidents(rows: pd.DataFrame, result: ParseResult) -> None:
    is_racing = rows["racing_type"] == "RACING"
    result.add_warning("skipped", (~is_racing).sum(), "Incidents outside a race")
    # The commission's `horse_id` is a name, at times with the state of birth, and its `race_id` is a date.
    horse = rows["horse_id"].str.replace(r" ?\(\w+\)$", "", regex=True)
    incidents = pd.DataFrame({"track": rows["track_id"], "date": rows["race_id"], "horse": horse})
    result.tables[_INCIDENTS_TABLE.name] = incidents[is_racing].dropna().drop_duplicates()


_SCHEMAS = [
    FileSchema(
        "New York race table",
        _RACE_KEY | _RACE,
        _PURSE_AND_POST_TIME,
        _convert_races,
        (*_RACE_KEY, *_RACE, *_PURSE_AND_POST_TIME),
    ),
    FileSchema(
        "New York start table",
        _START_KEY | _START,
        _RESULT | _NAMES,
        _convert_starts,
        (*_START_KEY, *_START, *_RESULT),
    ),
    FileSchema("New York tracking table", _START_KEY | _FIX, {}, _convert_tracking, (*_START_KEY, *_FIX)),
    FileSchema(
        "New York results",
        _START_KEY | _RACE | _START,
        _PURSE_AND_POST_TIME | _RESULT | _NAMES,
        _convert_results,
    ),
    FileSchema(
        "New York joined file",
        _START_KEY | _FIX | _RACE | _START,
        _PURSE_AND_POST_TIME | _RESULT | _NAMES,
        _convert_joined,
        (*_START_KEY, *_FIX, *_RACE, *_PURSE_AND_POST_TIME, *_START, *_RESULT),
    ),
    FileSchema(
        "New York horse ids",
        _START_KEY | {"horse_id": _HORSE_ID},
        {"finishing_place": PLACE} | _HORSE | _TRAINER,
        _convert_details,
    ),
    FileSchema("New York horse names", {"horse_id": _HORSE_ID, "horse_name": TEXT}, {}, _convert_horse_names),
    FileSchema("New York trainers", _START_KEY | _TRAINER, _HORSE, _convert_details),
    FileSchema(
        "New York incidents",
        {
            "incident_type": TEXT,
            "racing_type": ColumnSpec(cell_parsers.parse_code),
            "horse_id": TEXT,
            "race_id": ColumnSpec(date_parsers.parse_date),
            "track_id": ColumnSpec(cell_parsers.parse_track),
        },
        {},
        _convert_incidents,
    ),
]
_HEADERLESS_SCHEMAS = [schema for schema in _SCHEMAS if schema.headerless_columns]


class NewYorkFeed(Feed):
    schemas = _SCHEMAS
    tables = (_HORSE_NAMES_TABLE, _INCIDENTS_TABLE)

    def match_headerless_row(self, values: Sequence[str]) -> FileSchema | None:
        if not _HEADERLESS_ROW.match("|".join(values)):
            return None
        has_course, has_latitude = values[4].isalpha(), bool(re.match(r"-?\d+[.,]\d{3}", values[5]))
        for schema in _HEADERLESS_SCHEMAS:
            names, width = schema.headerless_columns, len(schema.headerless_columns)
            has_width = len(values) >= width and any(values[width - 3 :]) and not any(values[width:])
            if has_width and (has_course, has_latitude) == (
                names[4] == "course_type",
                names[5] == "latitude",
            ):
                return schema
        return None

    def explain_headerless_row(self, values: Sequence[str], row_number: int) -> str | None:
        if not _HEADERLESS_ROW.match("|".join(values)):
            return None
        widths = ", ".join(
            f"{len(schema.headerless_columns)} in the {schema.name}" for schema in _HEADERLESS_SCHEMAS
        )
        return (
            f"it has no header, and the {len(values)} columns of row {row_number} are not those expected: "
            f"{widths.replace('New York ', '')}. Restore the missing column, or add a header."
        )

    def adjust_tables(self, tables: Tables, sibling_tables: Sequence[Tables]) -> Tables:
        """Simulated horses are numbered from 0, as real ones are, so their names are stored apart."""
        if (names := tables.get(_HORSE_NAMES_TABLE.name)) is None:
            return tables
        id_columns = [sibling["details"]["race_id"] for sibling in sibling_tables if "details" in sibling]
        is_simulated = bool(id_columns) and all(
            ids.str.startswith(SIMULATED_TRACK_PREFIX).all() for ids in id_columns
        )
        return {_HORSE_NAMES_TABLE.name: names.assign(simulated=float(is_simulated))}

    def enrich_starts(self, starts: pd.DataFrame, load_table: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        names = load_table(_HORSE_NAMES_TABLE.name)
        if "horse" in names:
            real_names, simulated_names = (
                starts["horse_id"]
                .map(names[names["simulated"] == flag].set_index("horse_id")["horse"])
                .astype("str")
                for flag in (0, 1)
            )
            horse = starts["horse"].fillna(simulated_names.where(starts["simulated"])).fillna(real_names)
            starts = starts.assign(horse=horse)
        incidents = load_table(_INCIDENTS_TABLE.name)
        if incidents.empty or starts.empty:
            return starts
        start_keys, incident_keys = (
            rows["track"] + rows["date"] + normalize_names(rows["horse"]) for rows in (starts, incidents)
        )
        has_incident = start_keys.isin(incident_keys)
        is_covered = start_keys.notna() & (starts["track"] + starts["date"].str[:4]).isin(
            (incidents["track"] + incidents["date"].str[:4]).unique()
        )
        # A non-finisher is recorded as last, so a horse with an incident finished if it beat one without.
        last_other_place = starts["finish"].mask(has_incident).groupby(starts["race_id"]).transform("max")
        return starts.assign(
            finished=starts["finished"].mask(has_incident & (starts["finish"] > last_other_place), 0),
            vet_finding=starts["vet_finding"].mask(is_covered, has_incident.astype(float)),
        )
