"""Scraped pages of the Hong Kong Jockey Club, in Chinese or English: results, sectionals and dividends."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from horace.core.domain import notation, tracks
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.results import get_official_finish
from horace.core.domain.sectionals import SECTION_M
from horace.core.units import LENGTH_M, POUND_KG
from horace.precompute.parsing import cell_parsers, date_parsers
from horace.precompute.parsing.feed import Feed, FeedTable
from horace.precompute.parsing.file_schema import (
    DISTANCE,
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
from horace.precompute.parsing.hong_kong_rules import DIVIDEND_STAKE, GRIFFIN_CLASS
from horace.precompute.parsing.names import split_brand_numbers
from horace.precompute.parsing.race_rows import describe_going, drop_unnumbered, parse_race_number
from horace.precompute.parsing.wire_order import compute_wire_order

# Kaggle's set, in the circuit Hong Kong, has the same form of id but obscured dates and no names.
CIRCUIT = "Hong Kong Jockey Club"
SECTION_NUMBERS = range(1, 8)
MIN_FIELD_FOR_THREE_PLACES = 7  # the place pool pays two places in a smaller field
MAX_SPLIT_ERROR_SECONDS = 0.05  # between a section's time and the sum of its two splits

# A winner's usual time is KILOMETRE_SECONDS * kilometres ** FATIGUE_EXPONENT. From 2016 to 2024, every
# winner's was within TIME_RATIO_RANGE of it.
KILOMETRE_SECONDS, FATIGUE_EXPONENT, TIME_RATIO_RANGE = 57.0, 1.085, (0.955, 1.055)
_COURSE_DISTANCES_M = {
    ("ST", "turf"): (1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400),
    ("ST", "synthetic"): (1200, 1650, 1800, 2000, 2400),
    ("HV", "turf"): (1000, 1200, 1650, 1800, 2200, 2400),
}
_DIVIDENDS_TABLE = FeedTable(
    "hkjc_dividends", ["race_id", "pool", "program_number"], ["race_id"], "dividends", is_dated=True
)
_POOLS = {"獨贏": "win", "WIN": "win", "位置": "place", "PLACE": "place", "PLA": "place"}


def _parse_venue(cell: str) -> str:
    if not (track := tracks.find_track(cell, tracks.HONG_KONG)):
        raise ValueError("ST or HV, or their names in English or Chinese")
    return track.code


def _parse_course(cell: str) -> str:
    """Return the surface and the rail position, if any, with a space between them."""
    rail = re.search(r"\b([ABC])(?: ?(\+) ?(\d))?\b", cell.upper())
    rail_position = "".join(rail.groups("")) if rail else ""
    return f"turf {rail_position}" if rail else notation.parse_surface(cell)


def _parse_running_positions(cell: str) -> str:
    return " ".join(f"{cell_parsers.parse_integer(term):.0f}" for term in re.split(r"[\s,-]+", cell))


def _parse_section_times(cell: str) -> str:
    """Return the section's seconds, and those of its 200 m splits if it has any, with spaces between them."""
    return " ".join(str(notation.parse_seconds(term)) for term in cell.split())


def _parse_dividend(cell: str) -> float:
    """Exotic pools and refunds have free text in place of an amount."""
    try:
        return cell_parsers.parse_grouped_number(cell)
    except ValueError:
        return math.nan


def _build_keys(rows: pd.DataFrame) -> pd.DataFrame:
    return build_race_keys(rows["venue"], rows["date"], rows["race_no"]).assign(circuit=CIRCUIT)


def _convert_results(rows: pd.DataFrame, result: ParseResult) -> None:
    keys = _build_keys(rows)
    horse = split_brand_numbers(rows["horse_name"])
    starts = keys[["race_id"]].assign(
        program_number=rows["horse_no"],
        horse=horse["horse"],
        horse_id=horse["horse_id"].fillna(rows["horse_id"].str.extract(r"([A-Z]{1,2}\d{3})$", expand=False)),
        jockey=rows["jockey"],
        trainer=rows["trainer"],
        weight_kg=rows["actual_wt_lbs"] * POUND_KG,
        horse_weight_kg=rows["declared_wt_lbs"] * POUND_KG,
        draw=rows["draw"],
        odds=(rows["win_odds"] - 1).round(6),
        official_finish=rows["place"],
        running_positions=rows["running_position"],
        finish_seconds=rows["finish_time"],
        beaten_m=rows["lbw"] * LENGTH_M,
    )
    starts = drop_unnumbered(split_statuses(starts, result), result)
    last_call = starts["running_positions"].str.extract(r"(\d+)$", expand=False).astype(float)
    starts["finish"] = compute_wire_order(starts, last_call)
    starts["beaten_m"] = starts["beaten_m"].mask(starts["finish"] == 1, 0.0)
    result.tables["starts"] = flag_whole_fields(starts)
    winner_seconds = starts[starts["finish"] == 1].groupby("race_id")["finish_seconds"].min()
    result.tables["races"] = _infer_distances(_build_races(keys, rows), winner_seconds, result)


def _build_races(keys: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    course = rows["course"].str.extract(r"(?P<surface>\w+) ?(?P<rail>.+)?")
    classes = {text: _describe_class(text) for text in rows["race_class"].dropna().unique()}
    # Some scrapers keep the page's one line: Class 4 - 1200M - (60-40).
    class_distance_m = rows["race_class"].str.extract(r"(\d{4}) ?[Mm米]", expand=False).astype(float)
    return keys.assign(
        distance_m=rows["distance_m"].fillna(class_distance_m),
        surface=course["surface"],
        course=course["surface"].replace("synthetic", "all-weather"),
        rail_position=course["rail"],
        **describe_going(rows["going"], course["surface"]),
        race_type=rows["race_class"].map({text: name for text, (name, _) in classes.items()}).astype("str"),
        race_class=rows["race_class"]
        .map({text: grade for text, (_, grade) in classes.items()})
        .astype(float),
        purse=rows["prize_hkd"],
        track_name=keys["track"].map({track.code: track.name for track in tracks.TRACKS}),
        country=tracks.HONG_KONG,
        direction="right",
        units="metric",
        is_jumps=0.0,
        has_stalls=1.0,
    )


def _describe_class(text: str) -> tuple[str | None, float]:
    """Return `race_type` and `race_class`. Group races are 1, so class 1 is 2, as in Kaggle's set."""
    if re.search("新馬|griffin", text, re.IGNORECASE):
        return "griffin", GRIFFIN_CLASS
    if group := re.search(r"([一二三])級賽|\bG(?:ROUP)? ?(\d|ONE|TWO|THREE)\b", text.upper()):
        ranks = {"一": 1, "二": 2, "三": 3, "ONE": 1, "TWO": 2, "THREE": 3}
        return f"group {ranks.get(group[1] or group[2], group[2])}", 1.0
    try:
        rank = notation.parse_race_class(text)
    except ValueError:
        rank = math.nan
    return (text.lower(), rank) if math.isnan(rank) else (f"class {rank:.0f}", rank + 1)


def find_fitting_distance(track: str, surface: str, winner_seconds: float) -> float:
    """Return the only distance of the course that `winner_seconds` fits, or NaN."""
    low, high = TIME_RATIO_RANGE
    distances = [
        metres
        for metres in _COURSE_DISTANCES_M.get((track, surface), ())
        if low <= winner_seconds / (KILOMETRE_SECONDS * (metres / 1000) ** FATIGUE_EXPONENT) <= high
    ]
    return distances[0] if len(distances) == 1 else math.nan


def _infer_distances(races: pd.DataFrame, winner_seconds: pd.Series, result: ParseResult) -> pd.DataFrame:
    by_race = races.groupby("race_id")[["track", "surface", "distance_m"]].first()
    inferred_m = {
        race.Index: find_fitting_distance(race.track, race.surface, winner_seconds.get(race.Index, math.nan))
        for race in by_race[by_race["distance_m"].isna()].itertuples()
    }
    inferred = races["race_id"].map(inferred_m).astype(float)
    race_ids = races["race_id"][inferred.notna()].unique()
    result.add_warning("repaired", len(race_ids), "Distances inferred from the winner's time", race_ids)
    distance_m = races["distance_m"].fillna(inferred)
    return races.assign(
        distance_m=distance_m, distance_inferred=inferred.notna().astype(float).where(distance_m.notna())
    )


def _convert_sectionals(rows: pd.DataFrame, result: ParseResult) -> None:
    keys = _build_keys(rows)
    result.tables["races"] = keys
    runners = drop_unnumbered(keys[["race_id"]].assign(program_number=rows["horse_no"]), result)
    rows = rows.loc[runners.index]
    has_section = pd.DataFrame(
        {n: rows[[f"sec{n}_time", f"sec{n}_running_pos"]].notna().any(axis=1) * n for n in SECTION_NUMBERS}
    )
    section_count = has_section.max(axis=1).groupby(runners["race_id"]).transform("max")
    calls, elapsed_seconds = [], pd.Series(0.0, rows.index)
    for number in SECTION_NUMBERS:
        times = rows[f"sec{number}_time"].str.extract(r"(\S+)(?: (\S+) (\S+))?").astype(float)
        metres_to_go = (section_count - number) * SECTION_M["metric"]
        if number > 1:  # the first section may be of any length
            has_splits = (times[1] + times[2] - times[0]).abs() <= MAX_SPLIT_ERROR_SECONDS
            split_seconds = (elapsed_seconds + times[1])[has_splits].round(3)
            calls.append(
                runners.assign(
                    metres_to_go=metres_to_go + SECTION_M["metric"] / 2,
                    seconds=split_seconds,
                    position=split_seconds.groupby(runners["race_id"]).rank(method="min"),
                )
            )
        elapsed_seconds = (elapsed_seconds + times[0].where(times[0] > 0)).round(3)
        position = rows[f"sec{number}_running_pos"]
        calls.append(
            runners.assign(
                metres_to_go=metres_to_go,
                seconds=rows["finish_time"].where(metres_to_go == 0).fillna(elapsed_seconds),
                position=position,
                # The leader's margin is its lead.
                behind_m=(rows[f"sec{number}_margin"] * LENGTH_M).mask(position == 1, 0.0),
            )
        )
    sections = pd.concat(calls).dropna(how="all", subset=["seconds", "position", "behind_m"])
    call = sections.groupby("race_id")["metres_to_go"].rank(method="dense", ascending=False)
    result.tables["sections"] = sections.assign(call=call.to_numpy())


def _convert_dividends(rows: pd.DataFrame, result: ParseResult) -> None:
    race_ids = _build_keys(rows)["race_id"]
    dividends = pd.DataFrame(
        {
            "race_id": race_ids,
            # The page names a pool only in its first row.
            "pool": rows["pool"].groupby(race_ids).ffill().map(_POOLS).astype("str"),
            "program_number": rows["combination"].str.extract(r"^0*(\d+)(?:[.,]0+)?$", expand=False),
            "dividend": rows["dividend_hkd"],
        }
    ).dropna(subset=["pool", "program_number"])
    is_unknown = dividends["dividend"].isna()
    result.add_warning(
        "unknown", is_unknown.sum(), "Dividends that are no amount", dividends["race_id"][is_unknown]
    )
    result.tables[_DIVIDENDS_TABLE.name] = dividends[~is_unknown]


def _compute_returns(
    starts: pd.DataFrame, dividends: pd.DataFrame, paid_places: pd.Series | int
) -> pd.Series:
    """Return what a stake of 1 paid in one pool, but only in races that have every dividend of that pool.

    Some scrapers keep only a pool's first row, and a mean over those returns would be biased.
    """
    dividend = starts[RIDE_KEY].merge(dividends, how="left")["dividend"].set_axis(starts.index)
    is_paid = get_official_finish(starts) <= paid_places
    is_complete = (is_paid.groupby(starts["race_id"]).transform("any")) & (
        is_paid == dividend.notna()
    ).groupby(starts["race_id"]).transform("all")
    return (dividend.fillna(0) / DIVIDEND_STAKE).where(is_complete)


_KEY = {
    "date": ColumnSpec(date_parsers.parse_date, aliases=("race_date", "日期", "賽事日期"), is_key=True),
    "venue": ColumnSpec(
        _parse_venue, aliases=("racecourse", "race_venue", "location", "馬場", "場地"), is_key=True
    ),
    "race_no": ColumnSpec(parse_race_number, (1, 99), aliases=("race_number", "race", "場次"), is_key=True),
}
_HORSE_NUMBER = ColumnSpec(cell_parsers.parse_program_number, aliases=("horse_number", "馬號"))
_FINISH_TIME = ColumnSpec(notation.parse_seconds, (1, 900), (0,), ("完成時間",))
_MARGIN = ColumnSpec(notation.parse_margin, (0, 900))
_SECTIONS = {
    f"sec{number}_{name}": replace(column, aliases=tuple(alias.format(number) for alias in aliases))
    for number in SECTION_NUMBERS
    for name, column, aliases in (
        ("time", ColumnSpec(_parse_section_times), ("section{}_time", "sectional{}_time", "第{}段時間")),
        ("running_pos", DRAW, ("sec{}_pos", "sec{}_position", "section{}_position")),
        ("margin", _MARGIN, ("sec{}_lbw", "section{}_margin")),
    )
}
_SCHEMAS = [
    FileSchema(
        "Hong Kong Jockey Club results",
        _KEY
        | {
            "place": replace(PLACE, aliases=("pla", "plc", "placing", "finishing_position", "名次")),
            "horse_no": _HORSE_NUMBER,
            "horse_name": replace(TEXT, aliases=("horse", "馬名")),
            "actual_wt_lbs": ColumnSpec(
                cell_parsers.parse_number,
                (70, 220),
                (0,),
                ("actual_weight", "actual_wt", "act_wt", "實際負磅"),
            ),
        },
        {
            "horse_id": ColumnSpec(cell_parsers.parse_code, aliases=("horse_code", "brand_no", "烙號")),
            "jockey": replace(TEXT, aliases=("騎師",)),
            "trainer": replace(TEXT, aliases=("練馬師",)),
            "declared_wt_lbs": ColumnSpec(
                cell_parsers.parse_grouped_number,
                (400, 2000),
                (0,),
                ("declared_horse_weight", "declared_weight", "declared_wt", "declar_horse_wt", "排位體重"),
            ),
            "draw": replace(DRAW, aliases=("dr", "檔位")),
            "lbw": replace(_MARGIN, aliases=("length_behind_winner", "lengths_behind", "頭馬距離")),
            "running_position": ColumnSpec(
                _parse_running_positions, aliases=("running_positions", "沿途走位")
            ),
            "finish_time": _FINISH_TIME,
            "win_odds": ColumnSpec(notation.parse_decimal_odds, (1, 2001), (0,), ("獨贏賠率",)),
            "race_class": replace(TEXT, aliases=("class", "班次")),
            "distance_m": replace(
                DISTANCE,
                fallback_parse=notation.parse_distance,
                aliases=("distance", "race_distance", "路程"),
            ),
            "going": replace(TEXT, aliases=("track_condition", "場地狀況")),
            "course": ColumnSpec(_parse_course, aliases=("track", "賽道")),
            "prize_hkd": ColumnSpec(cell_parsers.parse_grouped_number, (1, 1e10), (0,), ("prize", "獎金")),
        },
        _convert_results,
        ignored_pattern="race(meetingno|name|finishtime)|ratingrange|sectionaltimesheader",
        is_batchable=True,
    ),
    FileSchema(
        "Hong Kong Jockey Club sectionals",
        _KEY | {"horse_no": _HORSE_NUMBER, "sec1_time": _SECTIONS["sec1_time"]},
        _SECTIONS | {"finish_time": _FINISH_TIME, "finish_pos": TEXT, "horse_name": TEXT},
        _convert_sectionals,
        is_batchable=True,
    ),
    FileSchema(
        "Hong Kong Jockey Club dividends",
        _KEY
        | {
            "pool": ColumnSpec(cell_parsers.parse_code, aliases=("彩池",)),
            "combination": replace(TEXT, aliases=("winning_combination", "勝出組合")),
            "dividend_hkd": ColumnSpec(
                _parse_dividend, aliases=("dividend", "dividend_hk", "派彩", "派彩hk")
            ),
        },
        {},
        _convert_dividends,
        is_batchable=True,
    ),
]


class HkjcFeed(Feed):
    schemas = _SCHEMAS
    tables = (_DIVIDENDS_TABLE,)

    def enrich_starts(self, starts: pd.DataFrame, load_table: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        dividends = load_table(_DIVIDENDS_TABLE.name)
        if dividends.empty:
            return starts
        field_size = starts.groupby("race_id")["race_id"].transform("size")
        paid_places = {"win": 1, "place": 2 + (field_size >= MIN_FIELD_FOR_THREE_PLACES)}
        return starts.assign(
            **{
                f"{pool}_return": starts[f"{pool}_return"].fillna(
                    _compute_returns(starts, dividends[dividends["pool"] == pool], places)
                )
                for pool, places in paid_places.items()
            }
        )

    def enrich_sections(self, sections: pd.DataFrame, starts: pd.DataFrame) -> pd.DataFrame:
        """Sectionals may omit dead heats and non-finishers, whose running positions the results give."""
        if "running_positions" not in starts:
            return sections
        is_timed = pd.MultiIndex.from_frame(starts[RIDE_KEY]).isin(
            pd.MultiIndex.from_frame(sections[RIDE_KEY])
        )
        omitted = starts.loc[~is_timed, [*RIDE_KEY, "finish_seconds", "beaten_m", "running_positions"]]
        omitted = omitted.assign(position=omitted["running_positions"].str.split()).explode("position")
        omitted = omitted.dropna(subset="position").assign(
            section=lambda rows: rows.groupby(level=0).cumcount()
        )
        calls = sections[["race_id", "call", "metres_to_go"]].drop_duplicates().sort_values("call")
        calls = calls[calls["metres_to_go"] % SECTION_M["metric"] == 0]
        added = omitted.merge(calls.assign(section=calls.groupby("race_id").cumcount()))
        is_wire = added["metres_to_go"] == 0
        added = added.assign(
            position=added["position"].astype(float),
            seconds=added["finish_seconds"].where(is_wire),
            behind_m=added["beaten_m"].where(is_wire).mask(added["position"] == "1", 0.0),
        )
        return pd.concat([sections, added[sections.columns.intersection(added.columns)]], ignore_index=True)
