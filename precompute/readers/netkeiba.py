"""Japanese results from netkeiba, for the JRA and for local (NAR) racing."""

import math
import re
from dataclasses import replace

import pandas as pd

from horace.core.domain import notation, tracks
from horace.core.units import LENGTH_M
from horace.precompute.parsing import cell_parsers, date_parsers, limits
from horace.precompute.parsing.feed import Feed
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
from horace.precompute.parsing.race_rows import describe_going, parse_race_number

LAST_SECTION_M = 600.0
# Over jumps, the column of the last 600 m holds the mean seconds for each JUMPS_PACE_M instead.
JUMPS_PACE_M, MAX_JUMPS_PACE_SECONDS, PACE_PRECISION_SECONDS = 200.0, 20.0, 0.05
JUMPS_DISTANCE_STEP_M = 10.0

_CORNERS = [f"corner_{number}" for number in range(1, 5)]
_STABLE_AREA = r"^(?:\[[東西地外]\]|美浦|栗東|地方|海外) ?"
_RACE_TYPES = {
    r"G(III|3)\b": "grade 3",
    r"G(II|2)\b": "grade 2",
    r"G[I1]\b": "grade 1",
    r"\(L\)": "listed",
    r"OP\b|オープン": "open",
    r"3勝|1600万": "3-win class",
    r"2勝|1000万": "2-win class",
    r"1勝|500万": "1-win class",
    r"未勝利": "maiden",
    r"新馬|メイクデビュー": "newcomers",
}
_RACE_CLASSES = {"3-win class": 2.0, "2-win class": 3.0, "1-win class": 4.0, "maiden": 5.0, "newcomers": 5.0}


def _parse_venue(cell: str) -> str:
    """Parse 福島, Fukushima or a meeting such as 2回福島1日."""
    track = tracks.find_track(cell, tracks.JAPAN)
    return track.code if track else cell_parsers.parse_track(cell)


def _parse_distance(cell: str) -> float:
    return cell_parsers.parse_grouped_number(
        re.sub(r"^\D+| ?(m|メートル)$", "", notation.normalize_text(cell))
    )


def _parse_first_corner(cell: str) -> float:
    return cell_parsers.parse_integer(re.split("[- ]", cell)[0])


def _parse_age(cell: str) -> float:
    return cell_parsers.parse_integer(cell.lstrip("牡牝セ騸せん"))


def _parse_kilograms(cell: str) -> float:
    """Parse 57.0, ▲54, 57kg or 486(+2). 計不 means that the horse was not weighed."""
    if cell.startswith("計不"):
        return math.nan
    return cell_parsers.parse_grouped_number(re.sub(r"^[▲△☆★◇]| ?(kg|\(.*\))", "", cell))


def _describe_race_type(text: str) -> str | None:
    text = notation.normalize_text(text).upper()
    return next((name for pattern, name in _RACE_TYPES.items() if re.search(pattern, text)), None)


def _infer_jumps_distances(rows: pd.DataFrame, race_ids: pd.Series) -> pd.Series:
    """Return the multiple of JUMPS_DISTANCE_STEP_M that best fits every runner's time and mean pace."""
    pace = rows["後3F"].where(rows["後3F"] < MAX_JUMPS_PACE_SECONDS)
    steps = JUMPS_PACE_M * rows["タイム"] / JUMPS_DISTANCE_STEP_M
    low = (steps / (pace + PACE_PRECISION_SECONDS)).groupby(race_ids).transform("max")
    high = (steps / (pace - PACE_PRECISION_SECONDS)).groupby(race_ids).transform("min")
    return ((low + high) / 2).round() * JUMPS_DISTANCE_STEP_M


def _build_races(rows: pd.DataFrame, result: ParseResult) -> pd.DataFrame:
    keys = build_race_keys(rows["会場"], rows["日付"], rows["レース番号"])
    layout = rows["コースタイプ"].str.cat([rows["距離"], rows["回り"]], sep=" ", na_rep="")
    has_jumps_pace = rows["後3F"].groupby(keys["race_id"]).transform("median") < MAX_JUMPS_PACE_SECONDS
    is_jumps = layout.str.contains("障") | rows["レース名"].str.contains("障害") | has_jumps_pace
    surface = layout.str.extract("(芝|ダ)", expand=False).map({"芝": "turf", "ダ": "dirt"}).astype("str")
    surface = surface.mask(is_jumps, "turf")
    given_m = _parse_distances(rows["距離"], result)
    distance_m = given_m.fillna(_infer_jumps_distances(rows, keys["race_id"]))
    is_inferred = given_m.isna() & distance_m.notna()
    inferred_ids = keys["race_id"][is_inferred].unique()
    result.add_warning("repaired", len(inferred_ids), "Distances inferred from the mean pace", inferred_ids)
    title = rows["重賞"].str.cat(rows["レース名"], sep=" ", na_rep="")
    race_type = title.map({text: _describe_race_type(text) for text in title.unique()}).astype("str")
    is_jra = keys["track"].isin([name.upper() for name in tracks.JRA_TRACK_NAMES.values()])
    return keys.assign(
        circuit=is_jumps.map({True: "Japan jumps", False: "Japan flat"})
        + is_jra.map({True: " (JRA)", False: " (NAR)"}),
        track_name=keys["track"].map({track.code: track.name for track in tracks.TRACKS}).astype("str"),
        country=tracks.JAPAN,
        distance_m=distance_m,
        distance_inferred=is_inferred.astype(float).where(distance_m.notna()),
        surface=surface,
        course=surface.mask(is_jumps, "jumps"),
        rail_position=layout.str.extract(r"\s([A-D])\b", expand=False),
        direction=layout.str.extract("(右|左)", expand=False)
        .map({"右": "right", "左": "left"})
        .astype("str"),
        **describe_going(rows["馬場状態"].str.extract("(良|稍|重|不)", expand=False), surface),
        race_type=race_type,
        race_class=race_type.map(_RACE_CLASSES).fillna(1.0).where(race_type.notna()),
        post_time=rows["発走時刻"],
        units="metric",
        is_jumps=is_jumps.astype(float),
        has_stalls=1.0,
    )


def _parse_distances(text: pd.Series, result: ParseResult) -> pd.Series:
    """The column is read as text, because it may also give the surface, as in ダ1700."""
    distances_m = {}
    for cell in text.dropna().unique():
        try:
            distances_m[cell] = _parse_distance(cell) or math.nan
        except ValueError:
            result.add_cell_warning(text[text == cell], "距離 cannot be read")
    return text.map(distances_m).astype(float)


def _convert_results(rows: pd.DataFrame, result: ParseResult) -> None:
    races = result.tables["races"] = _build_races(rows, result)
    race_ids = races["race_id"]
    # Only the race pages put the trainer in 厩舎, and they also shorten names to a few characters.
    stable = rows["厩舎"].str.replace(_STABLE_AREA, "", regex=True).replace("", math.nan).astype("str")
    is_shortened = rows["調教師"].isna().all() and stable.notna().any()
    people = {"jockey": rows["騎手"], "trainer": rows["調教師"].str.replace(_STABLE_AREA, "", regex=True)}
    if is_shortened:
        claims = {text: notation.split_claim(text) for text in rows["騎手"].dropna().unique()}
        people = {
            "short_jockey": rows["騎手"]
            .map({text: name for text, (name, _) in claims.items()})
            .astype("str"),
            "claim_kg": rows["騎手"].map({text: kg for text, (_, kg) in claims.items()}).astype(float),
            "short_trainer": stable,
        }
    corner_position = rows[_CORNERS].bfill(axis=1)[_CORNERS[0]].fillna(rows["コーナー通過順"])
    corner_field_size = corner_position.groupby(race_ids).transform(
        lambda field: max(field.count(), field.max())
    )
    starts = races[["race_id"]].assign(
        program_number=rows["馬番"],
        horse=rows["馬名"],
        horse_id=rows["horse_id"],
        **people,
        weight_kg=rows["斤量"],
        horse_weight_kg=rows["馬体重"],
        draw=pd.to_numeric(rows["馬番"], errors="coerce").astype(float),
        age=rows["性齢"],
        odds=(rows["単勝オッズ"] - 1).round(6),
        finish=rows["着順"],
        finish_seconds=rows["タイム"],
        beaten_m=notation.accumulate_margins(rows["着差"], race_ids, rows["着順"], "previous") * LENGTH_M,
        early_position=(corner_position - 1) / (corner_field_size - 1),
    )
    result.tables["starts"] = starts = flag_whole_fields(split_statuses(starts, result))
    result.tables["sections"] = _build_sections(starts, rows["後3F"].where(races["is_jumps"] == 0))


def _build_sections(starts: pd.DataFrame, last_section_seconds: pd.Series) -> pd.DataFrame:
    """Return two calls for each timed finisher: one LAST_SECTION_M from the wire, and the wire."""
    seconds = (starts["finish_seconds"] - last_section_seconds).round(3)
    timed = starts[seconds > 0]
    runners, seconds = timed[["race_id", "program_number"]], seconds[timed.index]
    position = seconds.groupby(timed["race_id"]).rank(method="min")
    return pd.concat(
        [
            runners.assign(call=1.0, metres_to_go=LAST_SECTION_M, seconds=seconds, position=position),
            runners.assign(
                call=2.0,
                metres_to_go=0.0,
                seconds=timed["finish_seconds"],
                position=timed["finish"],
                behind_m=timed["beaten_m"],
            ),
        ]
    )


_SCHEMA = FileSchema(
    "netkeiba results",
    {
        "日付": ColumnSpec(date_parsers.parse_date, aliases=("開催日", "年月日", "date"), is_key=True),
        "会場": ColumnSpec(_parse_venue, aliases=("競馬場", "開催場", "場所", "場名", "開催"), is_key=True),
        "レース番号": ColumnSpec(
            parse_race_number, (1, 99), aliases=("R", "レース", "レースNo"), is_key=True
        ),
        "着順": PLACE,
        "馬番": ColumnSpec(cell_parsers.parse_program_number, is_key=True),
    },
    {
        "レース名": TEXT,
        "重賞": replace(TEXT, aliases=("グレード", "クラス")),
        "コースタイプ": replace(TEXT, aliases=("芝ダ", "芝ダート", "コース", "トラック", "コース種別")),
        "距離": replace(TEXT, aliases=("距離m",)),
        "回り": replace(TEXT, aliases=("周り", "右左")),
        "馬場状態": replace(TEXT, aliases=("馬場",)),
        "発走時刻": ColumnSpec(notation.parse_time_of_day, aliases=("発走",)),
        "馬名": TEXT,
        "horse_id": ColumnSpec(cell_parsers.parse_id, aliases=("馬ID",)),
        "性齢": ColumnSpec(_parse_age, (1, 30), aliases=("年齢", "齢")),
        "斤量": ColumnSpec(_parse_kilograms, (30, 100), (0,), ("負担重量",)),
        "騎手": replace(TEXT, aliases=("騎手名",)),
        "調教師": replace(TEXT, aliases=("調教師名",)),
        "厩舎": TEXT,
        "タイム": ColumnSpec(notation.parse_seconds, (1, limits.MAX_RACE_SECONDS), (0,), ("走破タイム",)),
        "着差": ColumnSpec(notation.parse_margin, (0, 900)),
        "単勝オッズ": ColumnSpec(notation.parse_decimal_odds, (1, 2001), (0,), ("単勝", "オッズ")),
        "後3F": ColumnSpec(
            cell_parsers.parse_number, (10, 200), (0,), ("後３Ｆ", "上り", "上がり", "上り3F", "上がり3F")
        ),
        "コーナー通過順": ColumnSpec(_parse_first_corner, (1, 30), (0,), ("通過", "通過順")),
        **dict.fromkeys(_CORNERS, DRAW),
        "馬体重": ColumnSpec(_parse_kilograms, (200, 1300), (0,), ("馬体重増減",)),
    },
    _convert_results,
    ignored_pattern=r"past\d.*|天候|天気|枠番?|人気|増減|raceid|father|mother|bms",
    is_batchable=True,
)


class NetkeibaFeed(Feed):
    schemas = (_SCHEMA,)
