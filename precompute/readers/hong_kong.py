"""Hong Kong's races and runs. A run names its race only by an id, so it waits until that race is held."""

import numpy as np
import pandas as pd

from horace.core.domain.notation import get_softness, parse_seconds
from horace.core.domain.sectionals import SECTION_M, compute_call_marks
from horace.core.units import LENGTH_M, POUND_KG
from horace.precompute.parsing import cell_parsers, date_parsers
from horace.precompute.parsing.feed import Feed, FeedJoin, FeedTable, Tables
from horace.precompute.parsing.file_schema import (
    DISTANCE,
    DRAW,
    PLACE,
    ColumnSpec,
    FileSchema,
    ParseResult,
    build_race_keys,
    flag_whole_fields,
    split_statuses,
)
from horace.precompute.parsing.hong_kong_rules import DIVIDEND_STAKE, GRIFFIN_CLASS
from horace.precompute.parsing.wire_order import compute_wire_order

NULL_SENTINELS = (999,)
FILLER_AGE, FILLER_RATING = 3, 60  # given together to every horse whose record is lost
CALLS = range(1, 8)

_RACES_TABLE = FeedTable("hong_kong_races", ["feed_id"], ["feed_id"])
_RUNS_TABLE = FeedTable("hong_kong_runs", ["race_id", "program_number"], ["race_id"], "starts")
_POOLS = {"win": range(1, 3), "place": range(1, 5)}
_CLASSES = {
    **{rank: (f"class {rank}", rank + 1) for rank in range(1, 6)},
    6: ("griffin", GRIFFIN_CLASS),
    **{10 + rank: (f"group {rank}", 1) for rank in range(1, 4)},
}
_ID = ColumnSpec(cell_parsers.parse_id)
_LENGTHS = ColumnSpec(cell_parsers.parse_number, (-10, 500), NULL_SENTINELS)
_SECONDS = ColumnSpec(parse_seconds, (1, 900), (0, *NULL_SENTINELS))
_PAYOUTS = {
    f"{pool}_{part}{rank}": column
    for pool, numbers in _POOLS.items()
    for rank in numbers
    for part, column in (
        ("combination", ColumnSpec(cell_parsers.parse_program_number)),
        ("dividend", ColumnSpec(cell_parsers.parse_grouped_number, (1, 1e6), (0,))),
    )
}
_CALLS = {
    f"{name}{call}": column
    for call in CALLS
    for name, column in (("position_sec", DRAW), ("behind_sec", _LENGTHS), ("time", _SECONDS))
}


def _convert_races(rows: pd.DataFrame, result: ParseResult) -> None:
    surface = rows["surface"].map({0: "turf", 1: "dirt"}).astype("str")
    going = rows["going"].str.lower()
    races = build_race_keys(rows["venue"], rows["date"], rows["race_no"]).assign(
        circuit="Hong Kong",
        distance_m=rows["distance"],
        surface=surface,
        course=surface,
        direction="right",
        going=going,
        softness=going.map(get_softness, na_action="ignore").astype(float),
        race_type=rows["race_class"].map({code: name for code, (name, _) in _CLASSES.items()}),
        race_class=rows["race_class"].map({code: grade for code, (_, grade) in _CLASSES.items()}),
        purse=rows["prize"],
        units="metric",
        date_obscured=1.0,
    )
    result.add_warning("unknown", len(races), "True dates, which this set obscures")
    result.tables["races"] = races
    result.tables[_RACES_TABLE.name] = (
        races[["race_id", "distance_m"]]
        .assign(feed_id=_build_feed_ids(rows), **rows[list(_PAYOUTS)])
        .dropna(subset="distance_m")
    )


def _build_feed_ids(rows: pd.DataFrame) -> pd.Series:
    return "Hong Kong race " + rows["race_id"]


def _convert_runs(rows: pd.DataFrame, result: ParseResult) -> None:
    is_filler = (rows["horse_age"] == FILLER_AGE) & (rows["horse_rating"] == FILLER_RATING)
    result.add_warning("unknown", is_filler.sum(), "Runs whose age of 3 and rating of 60 are fillers")
    runs = rows[list(_CALLS)].assign(
        race_id=_build_feed_ids(rows),
        program_number=rows["horse_no"],
        horse="Horse " + rows["horse_id"],
        jockey="Jockey " + rows["jockey_id"],
        trainer="Trainer " + rows["trainer_id"],
        weight_kg=rows["actual_weight"] * POUND_KG,
        horse_weight_kg=rows["declared_weight"] * POUND_KG,
        draw=rows["draw"],
        odds=(rows["win_odds"] - 1).round(6),
        official_finish=rows["result"],
        finish_seconds=rows["finish_time"],
        beaten_m=rows["lengths_behind"] * LENGTH_M,
        age=rows["horse_age"].mask(is_filler),
        official_rating=rows["horse_rating"].mask(is_filler),
    )
    result.tables[_RUNS_TABLE.name] = flag_whole_fields(split_statuses(runs, result))


def _join_runs(races: pd.DataFrame, runs: pd.DataFrame) -> Tables:
    """The standard starts and sections of the runs whose race is known."""
    runs = runs.rename(columns={"race_id": "feed_id"}).merge(races, on="feed_id")
    runs = runs.reindex(
        columns=runs.columns.union(
            [*_CALLS, *_PAYOUTS, "official_finish", "finish_seconds", "beaten_m", "complete"]
        )
    )
    runs["finish"] = _compute_wire_order(runs)
    runs["beaten_m"] = runs["beaten_m"] - runs.groupby("race_id")["beaten_m"].transform("min").clip(upper=0)
    runs = _restore_places_behind_missing_winners(runs)
    starts = runs.drop(columns=[*_CALLS, *_PAYOUTS, "feed_id", "distance_m"])
    sections = [_build_sections(field, distance) for distance, field in runs.groupby("distance_m")]
    return {
        "starts": starts.assign(**{f"{pool}_return": _compute_returns(runs, pool) for pool in _POOLS}),
        "sections": pd.concat(sections, ignore_index=True),
    }


def _compute_wire_order(runs: pd.DataFrame) -> pd.Series:
    calls = runs["distance_m"].map(
        {metres: len(_compute_marks(metres)) for metres in runs["distance_m"].unique()}
    )
    positions = runs[[f"position_sec{call}" for call in CALLS]].to_numpy(float)
    last_call = pd.Series(positions[np.arange(len(runs)), calls - 1], runs.index)
    return compute_wire_order(runs, last_call)


def _restore_places_behind_missing_winners(runs: pd.DataFrame) -> pd.DataFrame:
    """Where the paid winner has no row, the set numbers the others from 1 and measures from the second."""
    by_race = runs["race_id"]
    lists_winner = (runs["program_number"] == runs["win_combination1"]).groupby(by_race).transform("any")
    is_renumbered = (runs["official_finish"] == 1).groupby(by_race).transform("any") & (runs["complete"] == 1)
    is_shifted = (
        is_renumbered & ~lists_winner & runs["win_combination1"].notna() & runs["win_combination2"].isna()
    )
    return runs.assign(
        finish=runs["finish"] + is_shifted,
        official_finish=runs["official_finish"] + is_shifted,
        beaten_m=runs["beaten_m"].mask(is_shifted),
    )


def _compute_marks(distance_m: float) -> np.ndarray:
    return (
        compute_call_marks(distance_m, "metric")[: len(CALLS)]
        if distance_m > SECTION_M["metric"]
        else np.zeros(1)
    )


def _compute_returns(runs: pd.DataFrame, pool: str) -> pd.Series:
    """A loser returns a true zero, but only in a race whose dividends are given."""
    dividends = runs[[f"{pool}_dividend{rank}" for rank in _POOLS[pool]]].to_numpy(float)
    is_paid = (
        runs[[f"{pool}_combination{rank}" for rank in _POOLS[pool]]]
        .astype("str")
        .eq(runs["program_number"], axis=0)
    )
    returned = np.where(is_paid, dividends, 0).sum(axis=1) / DIVIDEND_STAKE
    return pd.Series(returned, runs.index).mask(np.isnan(dividends).all(axis=1))


def _build_sections(runs: pd.DataFrame, distance_m: float) -> pd.DataFrame:
    marks = _compute_marks(distance_m)
    section_seconds, position, behind = (
        runs[[f"{name}{call}" for call in CALLS[: len(marks)]]].to_numpy(float)
        for name in ("time", "position_sec", "behind_sec")
    )
    seconds = section_seconds.cumsum(axis=1).round(3)
    if marks[-1] == 0:
        seconds[:, -1] = runs["finish_seconds"].fillna(pd.Series(seconds[:, -1], runs.index))
    sections = (
        runs[["race_id", "program_number"]]
        .iloc[np.repeat(range(len(runs)), len(marks))]
        .assign(
            call=np.tile(np.arange(1.0, len(marks) + 1), len(runs)),
            metres_to_go=np.tile(marks, len(runs)),
            seconds=seconds.ravel(),
            position=position.ravel(),
            behind_m=np.where(
                position == 1, 0, behind.clip(0) * LENGTH_M
            ).ravel(),  # the leader's figure is its lead
        )
    )
    return sections.dropna(how="all", subset=["seconds", "position", "behind_m"])


_SCHEMAS = [
    FileSchema(
        "Hong Kong races",
        {
            "race_id": ColumnSpec(cell_parsers.parse_id, is_key=True),
            "date": ColumnSpec(date_parsers.parse_date, is_key=True),
            "venue": ColumnSpec(cell_parsers.parse_track, is_key=True),
            "race_no": ColumnSpec(cell_parsers.parse_integer, (1, 9999), is_key=True),
            "distance": DISTANCE,
        },
        {
            "surface": ColumnSpec(cell_parsers.parse_integer, (0, 1)),
            "going": ColumnSpec(cell_parsers.parse_code),
            "prize": ColumnSpec(cell_parsers.parse_grouped_number, (1, 1e10), (0,)),
            "race_class": ColumnSpec(cell_parsers.parse_integer),
            **_PAYOUTS,
        },
        _convert_races,
        ignored_pattern=r"config|horseratings|(sec)?time\d",
    ),
    FileSchema(
        "Hong Kong runs",
        {
            "race_id": ColumnSpec(cell_parsers.parse_id, is_key=True),
            "horse_no": ColumnSpec(cell_parsers.parse_program_number, is_key=True),
            "horse_id": _ID,
            "jockey_id": _ID,
            "result": PLACE,
        },
        {
            "trainer_id": _ID,
            "lengths_behind": _LENGTHS,
            "horse_age": ColumnSpec(cell_parsers.parse_integer, (1, 30)),
            "horse_rating": ColumnSpec(cell_parsers.parse_number, (1, 200), (0, *NULL_SENTINELS)),
            "declared_weight": ColumnSpec(cell_parsers.parse_grouped_number, (400, 2000), (0,)),
            "actual_weight": ColumnSpec(cell_parsers.parse_number, (70, 220), (0, *NULL_SENTINELS)),
            "draw": DRAW,
            "finish_time": _SECONDS,
            "win_odds": ColumnSpec(cell_parsers.parse_number, (1, 998), (0, *NULL_SENTINELS)),
            **_CALLS,
        },
        _convert_runs,
        ignored_pattern="won|horse(country|type|gear)|placeodds",
    ),
]


class HongKongFeed(Feed):
    schemas = _SCHEMAS
    tables = (_RACES_TABLE, _RUNS_TABLE)
    joins = (FeedJoin(_RACES_TABLE, _RUNS_TABLE, _join_runs, "its date and distance, from the races file"),)
