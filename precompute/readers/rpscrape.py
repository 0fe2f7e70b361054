"""Racing Post's results and racecards, as rpscrape and Kaggle's raceform give them."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, NamedTuple

import pandas as pd

from horace.core.domain import notation, tracks
from horace.core.domain.notation.quantities import YARD_M
from horace.core.units import FURLONG_M, LENGTH_M, POUND_KG
from horace.precompute.parsing import cell_parsers, date_parsers, limits
from horace.precompute.parsing.feed import Feed, JsonRecord
from horace.precompute.parsing.file_schema import (
    DISTANCE,
    DRAW,
    PLACE,
    TEXT,
    ColumnSpec,
    FileSchema,
    ParseResult,
    build_race_keys,
    split_statuses,
)
from horace.precompute.parsing.race_rows import describe_going
from horace.precompute.parsing.wire_order import compute_wire_order

MIN_JUMPS_M = 14 * FURLONG_M  # a shorter race with Chase in its name is named after a place

# Off times are British, on a 12-hour clock. Each country races within 12 hours of this hour.
DEFAULT_FIRST_HOUR = 10
_FIRST_HOURS = {
    tracks.COUNTRY_NAMES[abbreviation]: hour
    for hour, abbreviations in {
        1: "AUS NZ",
        4: "HK JPN KOR MAC SIN",
        16: "USA CAN ARG BRZ CHI PER URU",
    }.items()
    for abbreviation in abbreviations.split()
}
_HOME_COUNTRIES = (tracks.BRITAIN, tracks.IRELAND)
_COURSE_QUALIFIER = re.compile(r"\(([^()]*)\)|[- ](aw|july|rowley)\b", re.IGNORECASE)
_JUMPS_COURSES = {
    "bumper": r"\b(nh flat|national hunt flat|inh flat|bumper)\b",
    "hurdle": r"\bhurdle\b",
    "chase": r"\b(steeple)?chase\b",
}
_RACE_KINDS = r"\b(maiden|novice|claiming|selling|nursery|handicap)"


class _Course(NamedTuple):
    track: str
    track_name: str
    country: str | None
    qualifiers: str  # lowercase, such as aw or july


def _resolve_course(text: str, region: str) -> _Course:
    """Resolve `Dundalk (AW) (IRE)` or `kempton-aw`. `region` is the file's own column, or empty."""
    qualifiers = ["".join(groups).upper() for groups in _COURSE_QUALIFIER.findall(text)]
    name = _COURSE_QUALIFIER.sub("", text).strip()
    abbreviation = next((term for term in (*qualifiers, region) if term in tracks.COUNTRY_NAMES), region)
    country = tracks.COUNTRY_NAMES.get(abbreviation, abbreviation or None)
    if track := tracks.find_track(name, country):
        return _Course(track.code, track.name, track.country, " ".join(qualifiers).lower())
    # Ascot, Newcastle and Perth are in Australia too.
    code = tracks.build_track_code(name if country in _HOME_COUNTRIES else f"{name} {abbreviation}")
    name = name.replace("-", " ").title() if name.islower() or name.isupper() else name
    return _Course(code, name, country, " ".join(qualifiers).lower())


def _compute_off_numbers(off: pd.Series, country: pd.Series) -> pd.Series:
    """Return each off time as HHMM on a 24-hour clock, which runs past 2400 for an American evening."""
    hour, minute = off.str[:2].astype(int), off.str[3:].astype(int)
    first_hour = country.map(_FIRST_HOURS).fillna(DEFAULT_FIRST_HOUR)
    return 100 * hour.where(hour > 12, first_hour + (hour - first_hour) % 12) + minute


def _build_races(rows: pd.DataFrame) -> pd.DataFrame:
    spellings = list(zip(rows["course"], rows["region"].fillna(""), strict=True))
    courses_by_spelling = {spelling: _resolve_course(*spelling) for spelling in set(spellings)}
    courses = pd.DataFrame([courses_by_spelling[spelling] for spelling in spellings], rows.index, dtype="str")
    number = _compute_off_numbers(rows["off"], courses["country"])
    distance_m = (
        (rows["dist_y"] * YARD_M).fillna(rows["dist"]).fillna(rows["dist_f"]).fillna(rows["dist_m"]).round(3)
    )
    description = rows["type"].fillna(rows["race_name"].where(distance_m >= MIN_JUMPS_M)).str.lower()
    jumps_course = pd.Series(math.nan, rows.index, "str")
    for name, pattern in _JUMPS_COURSES.items():
        jumps_course = jumps_course.fillna(
            description.str.extract(f"({pattern})")[0].str.replace(r".+", name, regex=True)
        )
    is_jumps = jumps_course.notna()
    surface = _infer_surfaces(rows, courses)
    is_home = courses["country"].isin(_HOME_COUNTRIES)
    clock = number.astype(int).astype("str").str.zfill(4)
    return build_race_keys(courses["track"], rows["date"], number.astype(float)).assign(
        circuit=courses["country"].fillna(courses["track_name"])
        + is_jumps.map({True: " jumps", False: " flat"}),
        track_name=courses["track_name"],
        country=courses["country"],
        distance_m=distance_m,
        surface=surface,
        course=jumps_course.fillna(surface.mask(courses["qualifiers"].str.contains("july"), "July turf")),
        **describe_going(rows["going"], surface),
        race_type=_describe_race_types(rows, jumps_course),
        race_class=rows["class"].mask(
            rows["class"].isna() & rows["pattern"].str.match(r"Gr\w+ \d|Listed"), 1.0
        ),
        post_time=(clock.str[:2] + ":" + clock.str[2:]).where(is_home),
        units="imperial",
        is_jumps=is_jumps.astype(float),
        has_stalls=(~is_jumps).astype(float),
    )


def _infer_surfaces(rows: pd.DataFrame, courses: pd.DataFrame) -> pd.Series:
    """From the `surface` column, the race's name, the course's name and the going, in that order."""
    named = rows["race_name"].str.extract(r"(?i)\((turf|dirt|polytrack|tapeta|all-weather)\b", expand=False)
    going = rows["going"].str.lower()
    is_home = courses["country"].isin(_HOME_COUNTRIES)
    is_dirt_going = going.str.match("fast|muddy|sloppy|wet")
    is_synthetic = (
        courses["qualifiers"].str.contains(r"\baw\b")
        | going.str.match("standard|slow")
        | (is_dirt_going & is_home)
    )
    inferred = is_dirt_going.map({True: "dirt", False: "turf"}).mask(is_synthetic, "synthetic")
    return (
        rows["surface"]
        .fillna(named.map(notation.parse_surface, na_action="ignore").astype("str"))
        .fillna(inferred)
        .astype("str")
    )


def _describe_race_types(rows: pd.DataFrame, jumps_course: pd.Series) -> pd.Series:
    """Return `class 4 novice hurdle` and the like."""
    grade = rows["pattern"].str.lower().fillna("class " + rows["class"].astype("Int64").astype("str"))
    kind = rows["race_name"].str.lower().str.extract(_RACE_KINDS, expand=False)
    text = (
        grade.str.cat([kind, jumps_course], sep=" ", na_rep="").str.replace(" +", " ", regex=True).str.strip()
    )
    return text.mask(text == "")


def _number_runners(rows: pd.DataFrame, race_ids: pd.Series, result: ParseResult) -> pd.Series:
    """Return program numbers. Missing ones follow the horses' names, so that they do not show the result."""
    numbers = pd.to_numeric(rows["num"], errors="coerce")
    is_missing = rows["num"].isna()
    result.add_warning("repaired", is_missing.sum(), "Runners numbered alphabetically", race_ids[is_missing])
    name_rank = pd.Series(pd.factorize(rows["horse"].fillna(""), sort=True)[0], rows.index)
    highest_number = numbers.groupby(race_ids).transform("max").fillna(0)
    invented = highest_number + name_rank.where(is_missing).groupby(race_ids).rank(method="dense")
    text = rows["num"].fillna(invented.astype("Int64").astype("str"))
    # The horses of a coupled entry share a number, and become 1 and 1A.
    entry_rank = name_rank.groupby([race_ids, text]).rank(method="dense")
    suffix = entry_rank.map(dict(enumerate(["", *ascii_uppercase], 1))).astype("str")
    return text + suffix.fillna("")


def _convert_runners(rows: pd.DataFrame, result: ParseResult) -> None:
    races = result.tables["races"] = _build_races(rows)
    starts = races[["race_id"]].assign(
        program_number=_number_runners(rows, races["race_id"], result),
        **rows[["horse", "horse_id", "jockey", "trainer", "draw", "age"]],
        weight_kg=(rows["lbs"] * POUND_KG).fillna(rows["wgt"]),
        odds=rows["sp"].fillna((rows["dec"] - 1).round(6)),
        official_finish=rows["pos"],
        finish_seconds=rows["time"].fillna(rows["secs"]),
        beaten_m=rows["ovr_btn"] * LENGTH_M,
        official_rating=rows["or"],
        runners=rows["ran"],
    )
    starts = split_statuses(starts, result)
    # The margins stay those at the wire when the stewards amend the places.
    margin_rank = starts["beaten_m"].groupby(starts["race_id"]).rank(method="min")
    result.tables["starts"] = starts.assign(finish=compute_wire_order(starts, margin_rank))


def _flatten_race(race: dict[str, Any]) -> Iterator[JsonRecord]:
    """Yield a racecard's runners as rows of results without a place. Reserves are left out."""
    runners = race["runners"]
    field_size = float(race.get("field_size") or len(runners))
    for runner in runners:
        number, jockey = str(runner.get("number")).removesuffix(".0"), runner.get("jockey")
        is_reserve = not jockey and not (number.isdigit() and int(number) <= field_size)
        if (is_reserve and len(runners) > field_size) or runner.get("reserve"):
            continue
        is_withdrawn = jockey == "Non-Runner" or runner.get("non_runner") or number == "NR"
        if is_withdrawn and not number.isdigit():
            continue
        yield {
            **{
                key: race.get(key)
                for key in ("date", "course", "region", "race_name", "pattern", "going", "surface")
            },
            "off": race.get("off_time"),
            "type": race.get("type") or race.get("race_type"),
            "class": race.get("race_class"),
            "dist": race.get("distance_round") or race.get("distance"),  # rounded, as the results are
            "ran": race.get("field_size"),
            **{key: runner.get(key) for key in ("horse_id", "draw", "age", "lbs", "trainer")},
            "num": number,
            "horse": f"{runner.get('name')} ({runner['region']})"
            if runner.get("region")
            else runner.get("name"),
            "jockey": None if is_withdrawn else jockey,
            "or": runner.get("ofr"),
            "pos": "NR" if is_withdrawn else None,
            "ovr_btn": None,
        }


def _parse_distance(cell: str) -> float:
    return notation.parse_distance(cell)


def _parse_furlongs(cell: str) -> float:
    return notation.parse_distance(cell, FURLONG_M)


def _parse_weight(cell: str) -> float:
    return notation.parse_weight(cell, POUND_KG)


_SECONDS = ColumnSpec(notation.parse_seconds, (1, limits.MAX_RACE_SECONDS), (0,))
_SCHEMA = FileSchema(
    "Racing Post results or racecards",
    {
        "date": ColumnSpec(date_parsers.parse_date, is_key=True),
        "course": replace(TEXT, is_key=True),
        "off": ColumnSpec(notation.parse_time_of_day, aliases=("off_time",), is_key=True),
        "pos": PLACE,
        "horse": TEXT,
        "ovr_btn": ColumnSpec(notation.parse_margin, (0, 900)),
    },
    {
        "region": ColumnSpec(cell_parsers.parse_code),
        "race_name": replace(TEXT, aliases=("name",)),
        "type": replace(TEXT, aliases=("race_type",)),
        "class": ColumnSpec(notation.parse_race_class, (1, 20), aliases=("race_class",)),
        "pattern": TEXT,
        "dist": ColumnSpec(_parse_distance, aliases=("distance",)),
        "dist_y": DISTANCE,
        "dist_f": ColumnSpec(_parse_furlongs),
        "dist_m": DISTANCE,
        "going": TEXT,
        "surface": ColumnSpec(notation.parse_surface),
        "ran": ColumnSpec(cell_parsers.parse_integer, (1, limits.MAX_RUNNERS), (0,)),
        "num": ColumnSpec(cell_parsers.parse_program_number),
        "draw": DRAW,
        "horse_id": ColumnSpec(cell_parsers.parse_id),
        "age": ColumnSpec(cell_parsers.parse_integer, (1, 30)),
        "wgt": ColumnSpec(_parse_weight, (30, 100)),
        "lbs": ColumnSpec(cell_parsers.parse_number, (70, 220), (0,)),
        "time": _SECONDS,
        "secs": _SECONDS,
        "sp": ColumnSpec(notation.parse_odds, (0.001, 2000)),
        "dec": ColumnSpec(notation.parse_decimal_odds, (1, 2001), (0,)),
        "jockey": TEXT,
        "trainer": TEXT,
        "or": ColumnSpec(cell_parsers.parse_number, (1, 200), (0,), ("ofr",)),
    },
    _convert_runners,
    ignored_pattern=r"(rating|age)band|sex(rest)?|btn|hg|prize|rpr|ts|(sire|dam|damsire|owner)(id)?|comment"
    r"|(race|course|jockey|trainer)id|silkurl",
    is_batchable=True,
)


class RpscrapeFeed(Feed):
    schemas = (_SCHEMA,)
    nested_json_keys = frozenset({"course", "off_time", "runners"})

    def flatten_json(self, document: Any) -> Iterator[JsonRecord]:
        """Racecards nest by region, course and off time, or by fewer of those."""
        if isinstance(document, dict) and "runners" in document:
            yield from _flatten_race(document)
        elif isinstance(document, dict | list):
            for child in document.values() if isinstance(document, dict) else document:
                yield from self.flatten_json(child)
