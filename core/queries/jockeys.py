"""Queries for a circuit's jockey ratings, for one jockey's rides, and for the `jockeys` export."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from horace.core.domain.aefp import DEFAULT_DECAY, EfpSequences
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.records import list_records
from horace.core.form.strike_rates import STRIKE_RATE_INPUTS
from horace.core.jockeys.breakdowns import CONDITIONS, melt_conditions
from horace.core.jockeys.profile import (
    assign_periods,
    count_head_to_head,
)
from horace.core.jockeys.rating import add_conditional_ratings
from horace.core.jockeys.scores import RIDING_METRICS, choose_min_rides, summarize_rides
from horace.core.jockeys.significance import compare_with_par
from horace.core.queries.race_filter import MIN_ROUTE_M, RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.snapshot import Snapshot, datasets

EXPORT_COLUMNS = [
    *("circuit", "jockey", "rides", "wins", "aefp", "daefp_scaled", "rating", "rating_low", "rating_high"),
    *RIDING_METRICS,
    *("energy_aefp", "aefp_rides", "rivals_beaten", "a_e", "a_e_low", "a_e_high", "mount_allowed_for_by"),
]
_RIDE_COLUMNS = (
    *RIDE_KEY,
    "slowdown_score",
    "date",
    "jockey",
    "horse",
    "finish",
    "official_finish",
    "finished",
    "runners",
    "odds",
    "aefp",
    "early_position",
    "key_seconds",
    *STRIKE_RATE_INPUTS,
)
_RACE_COLUMNS = ["race_id", "track", "number", "surface", "distance_m", "going"]


@cached_query
def load_rating_fit(repository: SnapshotRepository, circuit: str) -> dict[str, Any]:
    """Return the rating model's metadata, which is empty until a result names a jockey."""
    return datasets.RATING_FIT.read_json(repository.snapshot, circuit, default={})


@cached_query
def load_overall_ratings(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return each jockey's scores over all of the circuit's races, as `summarize_careers` computed them."""
    return datasets.RATING_JOCKEYS.read_table(repository.snapshot, circuit)


def load_validation_results(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    return repository.load_table(datasets.RATING_VALIDATION, circuit)


def load_regular_jockeys(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return the rated jockeys with enough rides to rank, with `par_sign` from `compare_with_par`."""
    rated = load_overall_ratings(repository, circuit).dropna(subset="rating")
    regulars = rated[rated["rides"] >= choose_min_rides(rated["rides"])]
    return regulars.assign(par_sign=[compare_with_par(row, "rating") for row in list_records(regulars)])


def list_jockeys(repository: SnapshotRepository, circuit: str) -> list[str]:
    """Return the jockeys who have a result, by descending ride count."""
    ratings = load_overall_ratings(repository, circuit)
    return ratings.sort_values("rides", ascending=False, kind="stable")["jockey"].tolist()


def load_booked_rides(repository: SnapshotRepository, circuit: str, jockey: str) -> pd.DataFrame:
    """Return the jockey's rides, with or without a result."""
    return repository.load_rows_where(datasets.RIDES, circuit, "jockey", jockey, columns=_RIDE_COLUMNS)


def load_ride_list(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockey: str
) -> pd.DataFrame:
    """Return the jockey's matching rides, with or without a result, latest first."""
    races = race_filter.select_races(repository, circuit)[_RACE_COLUMNS]
    rides = load_booked_rides(repository, circuit, jockey).merge(races, on="race_id")
    return rides.sort_values(["date", "number"], ascending=False)


@cached_query
def load_jockey_rides(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockey: str
) -> pd.DataFrame:
    """Return the jockey's matching rides that have a result, with their riding metrics and conditions."""
    return race_filter.select_rows(repository, circuit, _load_rated_rides(repository, circuit, jockey))


@cached_query
def _load_rated_rides(repository: SnapshotRepository, circuit: str, jockey: str) -> pd.DataFrame:
    metrics = repository.load_rows_where(datasets.RATING_RIDES, circuit, "jockey", jockey)
    rides = load_booked_rides(repository, circuit, jockey).merge(metrics.drop(columns="jockey"), on=RIDE_KEY)
    return rides.merge(repository.load_races(circuit)[_RACE_COLUMNS], on="race_id")


def load_period_ratings(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockeys: Iterable[str]
) -> pd.DataFrame:
    """Return each jockey's scores for each `period` (its first day) in which they have a rating."""
    rides = _load_combined_rides(repository, circuit, race_filter, jockeys)
    rides = rides.assign(period=assign_periods(rides["date"]))
    return _compute_group_ratings(repository, circuit, rides, ["period"]).dropna(subset="rating")


def load_condition_ratings(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockeys: Iterable[str]
) -> pd.DataFrame:
    """Return each jockey's scores for each `condition` and `value`.

    Rows are sorted by `order`, the condition's index in `CONDITIONS`, and then by descending ride count.
    """
    rides = melt_conditions(_load_combined_rides(repository, circuit, race_filter, jockeys), MIN_ROUTE_M)
    table = _compute_group_ratings(repository, circuit, rides, ["condition", "value"])
    return table.assign(
        order=table["condition"].map(CONDITIONS.index),
        total_rides=table.groupby(["condition", "value"])["rides"].transform("sum"),
    ).sort_values(["order", "total_rides", "value"], ascending=[True, False, True], kind="stable")


def load_head_to_head_counts(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, first: str, second: str
) -> dict[str, int]:
    return count_head_to_head(
        _load_combined_rides(repository, circuit, race_filter, [first, second]), first, second
    )


def join_conditional_ratings(
    repository: SnapshotRepository, circuit: str, groups: pd.DataFrame
) -> pd.DataFrame:
    """Add a rating to each row of `summarize_rides`, shrunk towards the jockey's overall rating."""
    noise_sd = load_rating_fit(repository, circuit)["noise_sd"]
    return add_conditional_ratings(groups, load_overall_ratings(repository, circuit), noise_sd)


def _load_combined_rides(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockeys: Iterable[str]
) -> pd.DataFrame:
    return pd.concat(
        [load_jockey_rides(repository, circuit, race_filter, jockey) for jockey in jockeys], ignore_index=True
    )


def _compute_group_ratings(
    repository: SnapshotRepository, circuit: str, rides: pd.DataFrame, group_columns: list[str]
) -> pd.DataFrame:
    groups = summarize_rides(rides, ["jockey", *group_columns], ["aefp", "residual"])
    return join_conditional_ratings(repository, circuit, groups)


def export_jockeys(snapshot: Snapshot, circuit: str, decay: float = DEFAULT_DECAY) -> pd.DataFrame:
    """Return one row for each jockey who has a result, by descending rating.

    aEFP and DaEFP are computed from the full EFP sequences, because `decay` may be outside the range that
    the leaderboard interpolates.
    """
    fit = datasets.RATING_FIT.read_json(snapshot, circuit)
    if fit is None:
        return pd.DataFrame(columns=EXPORT_COLUMNS)
    table = datasets.RATING_JOCKEYS.read_table(snapshot, circuit).set_index("jockey")
    yearly_scores = []
    for partition in datasets.EFP_CURVES.list_partitions(snapshot, circuit):
        curves = datasets.EFP_CURVES.read_arrow(
            snapshot, *partition, columns=[*RIDE_KEY, "decay_steps", "efp"]
        )
        rides = datasets.RIDES.read_table(snapshot, *partition, columns=[*RIDE_KEY, "jockey", "win_share"])
        yearly_scores.append(EfpSequences(curves).compute_scores(decay).merge(rides.dropna()))
    if yearly_scores:
        score_columns = ["aefp", "daefp_scaled"]
        table[score_columns] = pd.concat(yearly_scores).groupby("jockey")[score_columns].mean()
    table = table.reset_index().assign(circuit=circuit, mount_allowed_for_by=fit["mount"])
    return table.sort_values("rating", ascending=False, kind="stable", ignore_index=True)[EXPORT_COLUMNS]
