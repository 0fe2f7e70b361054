"""Statistics of one jockey: percentiles, SHAP effects by stage and head-to-head records."""

import numpy as np
import pandas as pd

from horace.core.features import FEATURES
from horace.core.features.formatting import convert_shap_to_effect
from horace.core.form.strike_rates import compute_rates_from_sums, sum_strike_rate_inputs
from horace.core.jockeys.rating import Z_90
from horace.core.jockeys.scores import (
    AVERAGED_SCORES,
    MIN_RIDES,
    SCORES,
    choose_min_rides,
    get_sample_sizes,
)

MIN_PEERS = 5


def summarize_careers(rides: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Every score of each jockey over all rides. The rating and each mean have a standard error, `_sd`."""
    return summarize_career_sums(sum_careers(rides), ratings)


def sum_careers(rides: pd.DataFrame) -> pd.DataFrame:
    """For each jockey, the additive inputs of `summarize_career_sums`."""
    squares = {f"{name}_square": rides[name].astype(float) ** 2 for name in AVERAGED_SCORES}
    sums = sum_strike_rate_inputs(rides.assign(**squares), ["jockey"], [*AVERAGED_SCORES, *squares])
    return pd.DataFrame({name: values for name, values in sums.items() if not name.endswith("_square_rides")})


def summarize_career_sums(sums: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    columns = {
        str(name): column.array if name == "jockey" else column.to_numpy() for name, column in sums.items()
    }
    table = compute_rates_from_sums(columns, ["jockey"], AVERAGED_SCORES).rename(columns={"runs": "rides"})
    errors = {}
    for name in AVERAGED_SCORES:
        # The per-ride standard deviation is pooled, since a few rides cannot estimate their own.
        count, total, squares = (columns[name + suffix].sum() for suffix in ("_rides", "_sum", "_square_sum"))
        variance = max(squares - total**2 / count, 0) / (count - 1) if count > 1 else np.nan
        errors[f"{name}_sd"] = np.sqrt(variance) / np.sqrt(table[f"{name}_rides"])
    table = table.merge(ratings, how="left")
    half_width = Z_90 * table["rating_sd"]
    return table.assign(
        **errors, rating_low=table["rating"] - half_width, rating_high=table["rating"] + half_width
    )


def compute_percentile(
    jockeys: pd.DataFrame, jockey_row: pd.Series, score: str
) -> tuple[float, float, float] | None:
    """The percentile of `jockey_row` among the other regular jockeys: (low, estimate, high), at 90%.

    None if it has fewer than MIN_RIDES rides, or there are fewer than MIN_PEERS others.
    """
    sample_sizes, direction = get_sample_sizes(jockeys, score), SCORES[score].direction
    is_peer = (sample_sizes.to_numpy() >= choose_min_rides(sample_sizes)) & (jockeys.index != jockey_row.name)
    peers = direction * jockeys[score].to_numpy()[is_peer]
    if sample_sizes[jockey_row.name] < MIN_RIDES or len(peers) < MIN_PEERS:
        return None
    value, half_width = direction * jockey_row[score], Z_90 * jockey_row[f"{score}_sd"]
    low, middle, high = (100 * float(np.mean(peers < value + side * half_width)) for side in (-1, 0, 1))
    return low, middle, high


def assign_periods(dates: pd.Series) -> pd.Series:
    """The first day of each date's month, or its quarter if `dates` span 2 years, or its year if 6."""
    days = pd.to_datetime(dates)
    years = (days.max() - days.min()).days / 365
    return days.dt.to_period("M" if years < 2 else "Q" if years < 6 else "Y").dt.start_time.astype("str")


def compute_stage_effects(own_sums: pd.DataFrame, sums: pd.DataFrame) -> pd.DataFrame:
    """The mean effect in a jockey's rides minus that in all rides, by feature and stage. Positive is better.

    `own_sums` and `sums` are their rows of `sum_stage_shap`. The conditions and the draw are excluded, as no
    rider chooses them.
    """
    names = {
        f"mean_{name}": name
        for name, feature in FEATURES.items()
        if feature.group != "conditions" and name != "draw" and f"mean_{name}" in sums
    }
    jockey_sums, overall_sums = (rows.groupby("stage")[[*names, "rides"]].sum() for rows in (own_sums, sums))
    jockey_sums = jockey_sums[jockey_sums["rides"] >= MIN_RIDES]
    difference = jockey_sums.div(jockey_sums["rides"], axis=0) - overall_sums.div(
        overall_sums["rides"], axis=0
    )
    return convert_shap_to_effect(difference.loc[jockey_sums.index, list(names)]).rename(columns=names).T


def count_head_to_head(rides: pd.DataFrame, first: str, second: str) -> dict[str, int]:
    """In the races that both finished: how often each was `ahead`, and had the `shorter` price."""
    finished = rides[["race_id", "jockey", "target", "market_probability"]].dropna(subset="target")
    shared_races = finished[finished["jockey"] == first].merge(
        finished[finished["jockey"] == second], on="race_id"
    )
    ahead = shared_races["target_y"] - shared_races["target_x"]
    shorter = shared_races["market_probability_x"] - shared_races["market_probability_y"]
    return {
        "races": len(shared_races),
        "first_ahead": int((ahead > 0).sum()),
        "second_ahead": int((ahead < 0).sum()),
        "first_shorter": int((shorter > 0).sum()),
        "second_shorter": int((shorter < 0).sum()),
    }


def compute_rating_gap(
    jockeys: pd.DataFrame, covariance: pd.DataFrame, first: str, second: str
) -> tuple[float, float]:
    """The rating of `first` minus that of `second`, and the half-width of its 90% interval.

    `covariance` gives only their correlation, which is 0 for a jockey that it lacks.
    """
    pair = jockeys.set_index("jockey").reindex([first, second])
    indices = np.flatnonzero(covariance["jockey"].isin([first, second]))
    correlation = 0.0
    if len(indices) == 2:
        block = np.stack(covariance["row"].iloc[indices])[:, indices]
        correlation = block[0, 1] / np.sqrt(block[0, 0] * block[1, 1])
    first_sd, second_sd = pair["rating_sd"]
    variance = first_sd**2 + second_sd**2 - 2 * correlation * first_sd * second_sd
    return pair["rating"].iloc[0] - pair["rating"].iloc[1], Z_90 * np.sqrt(max(variance, 0))
