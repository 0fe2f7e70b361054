"""HORACE's own plain format: results, with optional sections or positions. A column's name gives its unit."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from horace.core.domain import notation
from horace.core.domain.notation.numbers import parse_mixed_number
from horace.core.domain.notation.quantities import YARD_M
from horace.core.units import FURLONG_M, LENGTH_M, POUND_KG
from horace.precompute.parsing import cell_parsers, date_parsers, limits
from horace.precompute.parsing.feed import Feed
from horace.precompute.parsing.file_schema import (
    DISTANCE,
    DRAW,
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
    split_statuses,
)
from horace.precompute.parsing.names import split_brand_numbers
from horace.precompute.parsing.unit_inference import infer_distances, infer_margins, infer_odds, infer_weights

NULL_SENTINELS = (999, 9999)

_DISTANCE = {"distance_m": 1.0, "distance_furlongs": FURLONG_M, "distance_yards": YARD_M}
_TO_GO = {"metres_to_go": 1.0, "furlongs_to_go": FURLONG_M}


def _build_distance_column(column: ColumnSpec, unit_m: float) -> ColumnSpec:
    return replace(column, fallback_parse=lambda cell: notation.parse_distance(cell, unit_m) / unit_m)


def _build_weight_column(unit_kg: float, valid_range: tuple[float, float]) -> ColumnSpec:
    def parse_weight(cell: str) -> float:
        is_bare_number = re.fullmatch(r"[+-]?[\d.,]+", cell)
        return (
            notation.parse_number(cell) if is_bare_number else notation.parse_weight(cell, unit_kg) / unit_kg
        )

    return ColumnSpec(parse_weight, valid_range, (0, *NULL_SENTINELS))


def _parse_race_number(cell: str) -> float:
    """A race may be known by its off time, as Gmax's are: 13:20 is race 1320."""
    if ":" in cell:
        return float(notation.parse_off_time(cell).replace(":", ""))
    return cell_parsers.parse_integer(re.sub(r"^(RACE|R|第) ?| ?(R|場|レース)$", "", cell.upper()))


_KEY = {
    "track": ColumnSpec(cell_parsers.parse_track, is_key=True),
    "date": ColumnSpec(date_parsers.parse_date, is_key=True),
    "race_number": ColumnSpec(_parse_race_number, (1, 9999), aliases=("race", "race_no"), is_key=True),
    "program_number": ColumnSpec(
        cell_parsers.parse_program_number, aliases=("cloth", "saddle_cloth"), is_key=True
    ),
}
_SECONDS = ColumnSpec(notation.parse_seconds, (0.1, limits.MAX_RACE_SECONDS), (0, *NULL_SENTINELS))
_MARGIN = ColumnSpec(cell_parsers.parse_number, (0, 900), NULL_SENTINELS)
_LENGTHS = replace(_MARGIN, parse=notation.parse_margin)
_RACE = {
    "circuit": TEXT,
    "distance": TEXT,
    "distance_m": _build_distance_column(DISTANCE, 1.0),
    "distance_furlongs": _build_distance_column(ColumnSpec(parse_mixed_number, sentinels=(0,)), FURLONG_M),
    "distance_yards": _build_distance_column(DISTANCE, YARD_M),
    "run_up_m": ColumnSpec(cell_parsers.parse_number, (0, 300)),
    "surface": ColumnSpec(notation.parse_surface),
    "course": TEXT,
    "direction": ColumnSpec(notation.parse_direction),
    "rail_position": TEXT,
    "track_name": TEXT,
    "country": TEXT,
    "going": TEXT,
    "race_type": TEXT,
    "race_class": ColumnSpec(notation.parse_race_class, (1, 20)),
    "purse": ColumnSpec(cell_parsers.parse_grouped_number, (1, 1e12), (0,)),
    "post_time": ColumnSpec(notation.parse_off_time),
    **{
        name: replace(LATITUDE if "lat" in name else LONGITUDE, aliases=(), is_streamed=False)
        for name in WIRE_COLUMNS
    },
}
_START = {
    "finish": replace(PLACE, aliases=("finish_position", "place", "result")),
    "horse": TEXT,
    "horse_id": ColumnSpec(cell_parsers.parse_id),
    "jockey": TEXT,
    "trainer": TEXT,
    "official_finish": PLACE,
    "runners": ColumnSpec(cell_parsers.parse_integer, (1, limits.MAX_RUNNERS), (0,), ("ran", "field_size")),
    "odds": TEXT,
    "odds_to_1": ColumnSpec(notation.parse_odds, (0.001, 2000), (0, *NULL_SENTINELS)),
    "odds_decimal": ColumnSpec(
        notation.parse_decimal_odds, (1, 2001), (0, *NULL_SENTINELS), ("decimal_odds",)
    ),
    "weight": TEXT,
    "weight_kg": _build_weight_column(1.0, (30, 100)),
    "weight_lb": _build_weight_column(POUND_KG, (70, 220)),
    "claim_kg": ColumnSpec(cell_parsers.parse_number, (0, 10)),
    "draw": DRAW,
    "finish_seconds": _SECONDS,
    "beaten_m": _MARGIN,
    "beaten_lengths": _LENGTHS,
    "win_return": ColumnSpec(cell_parsers.parse_number, (0, 5000)),
    "place_return": ColumnSpec(cell_parsers.parse_number, (0, 5000)),
    "age": ColumnSpec(cell_parsers.parse_number, (1, 30), (0, 99, *NULL_SENTINELS)),
    "official_rating": ColumnSpec(cell_parsers.parse_number, (1, 200), (0, *NULL_SENTINELS)),
    "horse_weight_kg": _build_weight_column(1.0, (200, 900)),
}


def _convert_to_si(rows: pd.DataFrame, units: Mapping[str, float]) -> pd.Series:
    """The first of several columns that give one quantity."""
    return (rows[list(units)] * pd.Series(units)).bfill(axis=1).iloc[:, 0]


def _convert_goings(rows: pd.DataFrame) -> pd.Series:
    goings = rows[["going", "surface"]].dropna(subset="going").drop_duplicates()
    goings["name"] = pd.Series(
        map(notation.parse_going, goings["going"], goings["surface"], strict=True), goings.index, "str"
    )
    return rows[["going", "surface"]].merge(goings, how="left")["name"].set_axis(rows.index)


def _convert_softness(going: pd.Series, result: ParseResult) -> pd.Series:
    softness = going.map({name: notation.get_softness(name) for name in going.dropna().unique()}).astype(
        float
    )
    unknown = going[softness.isna()].dropna()
    examples = ", ".join(map(repr, unknown.unique()[:3]))
    result.add_warning("unknown", len(unknown), f"Rows whose going has no known softness ({examples})")
    return softness


def _convert_races_and_starts(rows: pd.DataFrame, result: ParseResult) -> pd.DataFrame:
    """Any plain file may describe its races and its starts. Returns each row's runner."""
    keys = build_race_keys(rows["track"], rows["date"], rows["race_number"])
    distance = _convert_to_si(rows, _DISTANCE)
    units = rows["distance_m"].notna().map({True: "metric", False: "imperial"}).where(distance.notna())
    inferred = infer_distances(rows["distance"].where(distance.isna()), result)
    going = _convert_goings(rows)
    is_simulated = rows["track"].str.fullmatch(SIMULATED_TRACK_PREFIX + ".?")  # not Simsbury
    result.tables["races"] = keys.join(rows[list(_RACE)].drop(columns=["distance", *_DISTANCE])).assign(
        distance_m=distance.fillna(inferred["distance_m"]),
        units=units.fillna(inferred["units"]),
        going=going,
        simulated=is_simulated.astype(float),
        usual_circuit=is_simulated.map({True: SIMULATED_CIRCUIT}),
        softness=_convert_softness(going, result),
    )
    runners = keys[["race_id"]].assign(program_number=rows["program_number"])
    if rows[list(_START)].notna().any(axis=None):
        _convert_starts(runners, rows, result)
    return runners


def _convert_results(rows: pd.DataFrame, result: ParseResult) -> None:
    runners = _convert_races_and_starts(rows, result)
    if "starts" not in result.tables:
        result.tables["starts"] = runners


def _convert_starts(runners: pd.DataFrame, rows: pd.DataFrame, result: ParseResult) -> None:
    converted = ["odds", "weight", "odds_to_1", "odds_decimal", "weight_lb", "beaten_lengths"]
    starts = runners.join(rows[list(_START)].drop(columns=converted))
    horses = split_brand_numbers(rows["horse"])
    starts["horse"], starts["horse_id"] = horses["horse"], rows["horse_id"].fillna(horses["horse_id"])
    starts["odds"] = rows["odds_to_1"].fillna((rows["odds_decimal"] - 1).round(6))
    odds_text = rows["odds"].where(starts["odds"].isna())
    starts["odds"] = starts["odds"].fillna(infer_odds(odds_text, runners, result))
    weight_kg = _convert_to_si(rows, {"weight_kg": 1.0, "weight_lb": POUND_KG})
    starts["weight_kg"] = weight_kg.fillna(infer_weights(rows["weight"].where(weight_kg.isna()), result))
    margins_m = _convert_to_si(rows, {"beaten_m": 1.0, "beaten_lengths": LENGTH_M})
    starts["beaten_m"] = infer_margins(margins_m, runners["race_id"], rows["finish"], result)
    result.tables["starts"] = split_statuses(starts, result)


def _convert_sections(rows: pd.DataFrame, result: ParseResult) -> None:
    sections = _convert_races_and_starts(rows, result).assign(
        metres_to_go=_convert_to_si(rows, _TO_GO),
        seconds=rows["seconds"],
        position=rows["position"],
        behind_m=_convert_to_si(rows, {"behind_m": 1.0, "behind_lengths": LENGTH_M}),
    )
    for row, race_id in sections["race_id"][sections["metres_to_go"].isna()].drop_duplicates().items():
        result.reject_race(race_id, f"row {row:,} has no distance to go. Give metres_to_go or furlongs_to_go")
    sections["call"] = sections.groupby("race_id")["metres_to_go"].rank(method="dense", ascending=False)
    ordered = sections.sort_values("call", kind="stable")
    is_decreasing = ordered["seconds"] < ordered.groupby(["race_id", "program_number"])["seconds"].cummax()
    for row, race_id in ordered["race_id"][is_decreasing].drop_duplicates().items():
        result.reject_race(
            race_id, f"its time falls at row {row:,}. Count seconds from the off, not by section"
        )
    result.tables["sections"] = sections


def _convert_positions(rows: pd.DataFrame, result: ParseResult) -> None:
    result.runners = _convert_races_and_starts(rows, result)


_CALL = {
    "metres_to_go": ColumnSpec(
        cell_parsers.parse_grouped_number, (0, limits.MAX_RACE_METRES), aliases=("meters_to_go",)
    ),
    "furlongs_to_go": ColumnSpec(cell_parsers.parse_number, (0, limits.MAX_RACE_METRES / FURLONG_M)),
    "seconds": _SECONDS,
    "position": DRAW,
    "behind_m": _MARGIN,
    "behind_lengths": _LENGTHS,
}
_FIX = {
    "seconds": ColumnSpec(notation.parse_seconds, is_streamed=True),
    "latitude": LATITUDE,
    "longitude": LONGITUDE,
}

_SCHEMAS = [
    # Results with a `position` and no `finish` should be told so, and not be taken for sections.
    FileSchema(
        "plain results",
        _KEY | {"finish": _START["finish"]},
        _RACE | _START | {"position": TEXT},
        _convert_results,
    ),
    *(
        FileSchema("plain sections", _KEY | {name: _CALL[name]}, _RACE | _START | _CALL, _convert_sections)
        for name in _TO_GO
    ),
    FileSchema("plain positions", _KEY | _FIX, _RACE | _START, _convert_positions),
]


class PlainFeed(Feed):
    schemas = _SCHEMAS
