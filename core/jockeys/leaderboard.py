"""The leaderboard: totals, which depend on the filter, and their ranking, which depends on the decay."""

import pandas as pd

from horace.core.form.running_style import classify_running_style, compute_front_indicator
from horace.core.jockeys import decay_interpolation
from horace.core.jockeys.scores import (
    REGULAR_RIDES,
    SCORES,
    choose_min_rides,
    get_sample_sizes,
    summarize_rides,
)

SUBJECT_KEYS = {"jockeys": ["jockey"], "horses": ["horse"], "pairs": ["horse", "jockey"]}
DEFAULT_MIN_RIDES = {"jockeys": REGULAR_RIDES, "horses": 5, "pairs": 4}
RANKING_SCORES = ("daefp_scaled", "aefp", "rating", "rivals_beaten", "a_e", "ground_saved_m")


def compute_leaderboard_totals(rides: pd.DataFrame, subject: str, estimate: str) -> pd.DataFrame:
    """The mean scores of each `subject`, a key of SUBJECT_KEYS, with the node columns of `estimate`."""
    node_columns = decay_interpolation.list_node_columns(estimate)
    averaged = [*node_columns, "early_position", "in_front", "ground_saved_m", "residual"]
    table = summarize_rides(
        rides.assign(in_front=compute_front_indicator(rides["early_position"])),
        SUBJECT_KEYS[subject],
        averaged,
    )
    scored_ride_counts = table[f"{node_columns[0]}_rides"]
    return table.drop(columns=[f"{column}_rides" for column in node_columns]).assign(
        aefp=table[node_columns[0]],
        aefp_rides=scored_ride_counts,
        daefp_scaled_rides=scored_ride_counts,
        style=classify_running_style(table["early_position"]),
    )


def rank_leaderboard(
    table: pd.DataFrame, subject: str, estimate: str, decay: float, score: str, min_rides: int | None
) -> tuple[pd.DataFrame, int]:
    """The rows of `table` with at least `min_rides` rides for `score`, best first; and the minimum used.

    `move` is the rank by aEFP minus the rank by DaEFP at `decay`.
    """
    table = table.assign(daefp_scaled=decay_interpolation.interpolate_daefp_scaled(table, estimate, decay))
    sample_sizes = get_sample_sizes(table, score)
    if min_rides is None:
        min_rides = choose_min_rides(sample_sizes, DEFAULT_MIN_RIDES[subject])
    table = table[sample_sizes >= min_rides]
    table = table.assign(
        rank=table[score].rank(method="min", ascending=SCORES[score].direction < 0),
        move=table["aefp"].rank(method="min") - table["daefp_scaled"].rank(method="min"),
    )
    return table.sort_values("rank", kind="stable"), min_rides
