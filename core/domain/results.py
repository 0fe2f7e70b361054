"""Values derived from results and odds: the model target, win shares and market probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def add_targets(starts: pd.DataFrame) -> pd.DataFrame:
    """Return `starts` with `target` and `win_share` added. It needs `wire_place` and `pulled_up` columns.

    `wire_place` fills `finish` in races with no result. `pulled_up` marks a non-finisher only where
    `finish_seconds` is null.
    """
    has_official_result = starts["finish"].notna().groupby(starts["race_id"]).transform("any")
    is_pulled_up = starts["pulled_up"] & starts["finish_seconds"].isna()
    finished = starts["finished"].mask(is_pulled_up, False)
    wire_rank = (
        starts["wire_place"].where(finished.fillna(True)).groupby(starts["race_id"]).rank(method="min")
    )
    starts = starts.assign(finish=starts["finish"].where(has_official_result, wire_rank), finished=finished)
    targets = compute_target(starts, _impute_places(starts, has_official_result))
    return starts.assign(target=targets, win_share=compute_win_share(starts))


def _impute_places(starts: pd.DataFrame, has_official_result: pd.Series) -> pd.Series:
    """Assign a partial result's vacant places to its unplaced runners. Other rows are NaN.

    They are ordered by `wire_place` if all have one. Otherwise each gets the mean vacant place.
    """
    places = np.full(len(starts), np.nan)
    finish, wire_place = (starts[name].to_numpy(float) for name in ("finish", "wire_place"))
    is_unplaced = (has_official_result & starts["finished"].fillna(True)).to_numpy(bool) & np.isnan(finish)
    race_rows = starts.groupby("race_id").indices
    for race_id in starts.loc[is_unplaced, "race_id"].unique():
        rows = race_rows[race_id]
        unplaced_rows, known_places = rows[is_unplaced[rows]], np.sort(finish[rows][~np.isnan(finish[rows])])
        # A dead heat of n runners occupies n consecutive places.
        occupied_places = (
            known_places + np.arange(len(known_places)) - np.searchsorted(known_places, known_places)
        )
        vacant_places = np.setdiff1d(
            np.arange(1, len(known_places) + len(unplaced_rows) + 1), occupied_places
        )[: len(unplaced_rows)]
        if np.isnan(wire_place[unplaced_rows]).any():
            places[unplaced_rows] = vacant_places.mean()
        else:
            places[unplaced_rows[np.argsort(wire_place[unplaced_rows])]] = vacant_places
    return pd.Series(places, starts.index)


def get_official_finish(rides: pd.DataFrame) -> pd.Series:
    """Return `official_finish`, or `finish` (the place at the wire) where it is null."""
    return rides["official_finish"].fillna(rides["finish"])


def is_running_rejected(races: pd.DataFrame) -> pd.Series:
    """Whether a race's `problem` is more than its `implausibility`: its running data was not used."""
    return races["problem"].notna() & (races["problem"] != races.get("implausibility"))


def is_result_amended(ride: Mapping[str, Any]) -> bool:
    """Whether a ride's official place is not its place at the wire.

    Lists of official places often split a dead heat, which is no amendment. `is_dead_heat`, `win_share` or
    `target` with `runners` identifies one.
    """
    finish, official_finish = ride["finish"], ride["official_finish"]
    if pd.isna(finish) or pd.isna(official_finish) or official_finish == finish:
        return False
    mean_place = 1 + ride.get("target", np.nan) * (ride.get("runners", np.nan) - 1)
    is_dead_heat = ride.get("is_dead_heat") or 0 < ride["win_share"] < 1 or 0.4 < mean_place - finish < 1.1
    return not (is_dead_heat and 0 < official_finish - finish <= 2)


def is_target_imputed(rides: pd.DataFrame) -> pd.Series:
    """Whether a runner's `target` is only the mean of the places that several unplaced runners share."""
    is_unplaced = rides["finish"].isna() & rides["target"].notna()
    return is_unplaced & (is_unplaced.groupby([rides["race_id"], rides["target"]]).transform("sum") > 1)


def has_result(rides: pd.DataFrame) -> pd.Series:
    """Whether any result of the runner's race is known: a place, or a non-finisher."""
    is_known = rides["finish"].notna() | ~rides["finished"].astype("boolean").fillna(True)
    return is_known.groupby(rides["race_id"]).transform("any").astype(bool)


def compute_target(starts: pd.DataFrame, imputed_places: pd.Series | float = np.nan) -> pd.Series:
    """Return (finish - 1) / (runners - 1). Dead heats get their mean place, and non-finishers NaN."""
    tie_count = starts.groupby(["race_id", "finish"])["race_id"].transform("size")
    place = (starts["finish"] + (tie_count - 1) / 2).fillna(imputed_places)
    race_groups = place.groupby(starts["race_id"])
    # The highest place exceeds the row count if a file lists only part of the field.
    runner_count = np.fmax(race_groups.transform("size"), race_groups.transform("max"))
    return ((place - 1) / (runner_count - 1)).where(starts["finished"].fillna(True) & (runner_count > 1))


def compute_win_share(starts: pd.DataFrame) -> pd.Series:
    """Return 1 for the official winner and 0 for the rest, split in a dead heat, or NaN with no winner."""
    race_ids = starts["race_id"]
    is_first_at_wire = starts["finish"] == 1
    is_official_winner = starts["official_finish"] == 1
    # Lists of official places often split a dead heat, so they count only where they change the winner.
    is_overturned = (is_official_winner & ~is_first_at_wire).groupby(race_ids).transform("any")
    is_winner = is_official_winner.where(is_overturned, is_first_at_wire).astype(float)
    return is_winner / is_winner.groupby(race_ids).transform("sum")


def compute_implied_probability(starts: pd.DataFrame) -> pd.Series:
    """Return 1 / (odds + 1), split equally within a coupled entry. A race's sum is its book."""
    entries = [starts["race_id"], starts["entry"].fillna(starts["program_number"])]
    return 1 / (starts["odds"] + 1) / starts.groupby(entries)["odds"].transform("count")


def compute_market_probability(starts: pd.DataFrame) -> pd.Series:
    """Return the win probability implied by `odds`, normalized to sum to 1 in each race.

    A coupled entry's probability is split equally. A race is NaN unless over half its runners have odds.
    """
    race_ids = starts["race_id"]
    implied_probability = compute_implied_probability(starts)
    priced_fraction = implied_probability.notna().groupby(race_ids).transform("mean")
    return (implied_probability / implied_probability.groupby(race_ids).transform("sum")).where(
        priced_fraction > 0.5
    )
