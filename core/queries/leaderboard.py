"""Queries for the leaderboard of jockeys, horses or horse-jockey pairs."""

from dataclasses import dataclass

import pandas as pd

from horace.core.form.strike_rates import STRIKE_RATE_INPUTS
from horace.core.jockeys.decay_interpolation import list_node_columns
from horace.core.jockeys.decay_weights import DecayWeights, summarize_decay_weights
from horace.core.jockeys.leaderboard import SUBJECT_KEYS, compute_leaderboard_totals, rank_leaderboard
from horace.core.queries.careers import load_careers, load_rated_rides
from horace.core.queries.jockeys import (
    EXPORT_COLUMNS,
    join_conditional_ratings,
    load_overall_ratings,
    load_rating_fit,
)
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_query

_RANK_COLUMNS = ["rank", "move", "in_front", "estimate"]
_SCORE_COLUMNS = ["rides", "wins", "aefp", "daefp_scaled", "aefp_rides", "style", "rivals_beaten"]
_SCORE_COLUMNS += ["a_e", "a_e_low", "a_e_high", "ground_saved_m"]
_EXPORT_COLUMNS = {
    "jockeys": [*EXPORT_COLUMNS, *_RANK_COLUMNS],
    "horses": ["circuit", "horse", *_SCORE_COLUMNS, *_RANK_COLUMNS],
    "pairs": [
        "circuit",
        "horse",
        "jockey",
        *_SCORE_COLUMNS,
        "rating",
        "rating_low",
        "rating_high",
        *_RANK_COLUMNS,
    ],
}


@dataclass(frozen=True)
class LeaderboardQuery:
    subject: str  # a key of SUBJECT_KEYS
    race_filter: RaceFilter
    estimate: str  # the EFP model behind aEFP and DaEFP
    score: str  # the score to rank by
    min_rides: int | None  # None derives the minimum from the sample sizes
    decay: float


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame  # the rows of `rank_leaderboard`, best first
    score: str  # the score that was ranked by: horses have no rating, so they use rivals_beaten instead
    min_rides: int
    lacks_horse_names: bool  # whether the table is empty because the results name no horses


def load_leaderboard(repository: SnapshotRepository, circuit: str, query: LeaderboardQuery) -> Leaderboard:
    totals = _load_totals(repository, circuit, query.race_filter, query.subject, query.estimate)
    score = "rivals_beaten" if (query.subject, query.score) == ("horses", "rating") else query.score
    table, min_rides = rank_leaderboard(
        totals, query.subject, query.estimate, query.decay, score, query.min_rides
    )
    has_horse_names = load_rating_fit(repository, circuit)["mount"] == "horses"
    return Leaderboard(
        table, score, min_rides, totals.empty and query.subject != "jockeys" and not has_horse_names
    )


def export_leaderboard(repository: SnapshotRepository, circuit: str, query: LeaderboardQuery) -> pd.DataFrame:
    """Return the rows of `load_leaderboard`. Jockeys also get the other columns of their careers."""
    columns = _EXPORT_COLUMNS[query.subject]
    if not (fit := load_rating_fit(repository, circuit)):
        return pd.DataFrame(columns=columns)
    table = load_leaderboard(repository, circuit, query).table
    if query.subject == "jockeys":
        careers = load_careers(repository, circuit, query.race_filter)
        table = table.merge(careers[["jockey", *careers.columns.difference(table.columns)]], on="jockey")
    return table.assign(circuit=circuit, estimate=query.estimate, mount_allowed_for_by=fit["mount"])[columns]


@cached_query
def has_score(repository: SnapshotRepository, circuit: str, score: str) -> bool:
    """Return whether any jockey has a value for `score`."""
    return bool(load_overall_ratings(repository, circuit)[score].notna().any())


@cached_query
def is_mostly_scored(repository: SnapshotRepository, circuit: str) -> bool:
    """Return whether at least half of the rides have an EFP, which makes DaEFP the default ranking."""
    ratings = load_overall_ratings(repository, circuit)
    return bool(2 * ratings["aefp_rides"].sum() >= ratings["rides"].sum())


def load_decay_weights(repository: SnapshotRepository, circuit: str, decay: float) -> DecayWeights:
    """Return the weights that `decay` gives in a race of the circuit's median distance."""
    return summarize_decay_weights(repository.load_races(circuit)["distance_m"].median(), decay)


@cached_query
def _load_totals(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, subject: str, estimate: str
) -> pd.DataFrame:
    columns = [*SUBJECT_KEYS[subject], *STRIKE_RATE_INPUTS, "early_position", "residual", "ground_saved_m"]
    rides = load_rated_rides(repository, circuit, race_filter, [*columns, *list_node_columns(estimate)])
    totals = compute_leaderboard_totals(rides, subject, estimate)
    return join_conditional_ratings(repository, circuit, totals) if "jockey" in totals else totals
