"""The jockey rating: a jockey's effect adjusted for the mount, in points of rivals beaten.

Within each race,

    rivals beaten = horse + jockey + draw + weight + the status of the horse's jockeys + noise

A horse runs only a few times, so its effect is imprecise. Good horses get good jockeys, and without the
status term their quality would be attributed to the jockeys. A jockey's effect is shrunk towards a regression
on demand: the mean log market probability of the jockey's mounts, relative to their fields.

An unnamed horse is measured by its own market support instead. The odds also price the jockey, so that part,
JOCKEY_DEMAND_SHARE of the jockey's demand, is subtracted first.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from horace.core.domain.array_types import FloatArray
from horace.core.jockeys.mixed_effects import (
    FactoredMatrix,
    RandomEffect,
    build_indicator_matrix,
    fit_mixed_effects,
)
from horace.core.jockeys.rating_design import JOCKEY_DEMAND_SHARE, RatingDesign

Z_90 = 1.645  # standard deviations from the estimate to each end of a 90% interval

# Prior standard deviations, in points of rivals beaten. docs/jockeys.md says how they were chosen.
NOISE_SD = 24.0
JOCKEY_SD = 4.0
HORSE_SD = 30.0  # about twice the true value, since shrinking a horse's effect biases its jockeys' effects
DEMAND_SD = 3.0  # of the skill associated with mounts that are e times as likely to win
DRAW_SD = 4.0  # between the inside and the outside stall, from one course and distance to another
COVARIATE_SD = 50.0  # effectively unpenalized
CONDITION_SD = 2.0  # between a jockey's skill under one condition and under the rest
MAX_COVARIANCE_JOCKEYS = 300  # with the most rides; the others' ratings count as independent


@dataclass(frozen=True)
class RatingPosterior:
    """What a fit has learned, as the prior of `update_jockey_ratings`."""

    jockeys: pd.DataFrame  # as `RatingDesign.jockeys`, with `rating` and the `variance` of its own effect
    horses: pd.DataFrame  # as `RatingDesign.horses` for each one's last period, with `effect` and `variance`
    courses: pd.DataFrame  # `course`, and the `effect` of its draw
    parameters: dict[str, Any]  # as JSON


@dataclass(frozen=True)
class JockeyRatings:
    jockeys: pd.DataFrame  # jockey, rating, rating_sd and rated_rides
    covariance: pd.DataFrame  # `jockey`, and its `row` of the covariance of those jockeys' ratings
    residuals: pd.Series  # each rated ride's result minus its fitted value, centered for each jockey
    noise_sd: float
    mount: str  # what most mounts were adjusted by: "horses", "odds" or "nothing"
    posterior: RatingPosterior | None = None  # None without two jockeys


def fit_jockey_ratings(
    rides: pd.DataFrame, jockey_demand_share: float = JOCKEY_DEMAND_SHARE
) -> JockeyRatings:
    """Fit the ratings. `rides` has the columns of the `rides` table and COURSE_DISTANCE_KEY."""
    rides = select_rated_rides(rides)
    if rides["jockey"].nunique() < 2:
        table = build_rating_table(pd.DataFrame({"jockey": rides["jockey"][:0], "rides": 0}), 0.0, 0.0)
        return JockeyRatings(table, table[["jockey"]], pd.Series(dtype=float), NOISE_SD, "nothing")
    design = RatingDesign.from_rides(rides, jockey_demand_share)
    jockeys, ride_counts = design.jockeys, design.jockeys["rides"].to_numpy()
    demand = jockeys["demand"].to_numpy()
    groups = {
        "horse": RandomEffect(design.build_horse_matrix(), HORSE_SD),
        "jockey": RandomEffect(build_indicator_matrix(design.jockey), JOCKEY_SD, estimate_sd=True),
        "draw": RandomEffect(build_indicator_matrix(design.course, design.draw), DRAW_SD, estimate_sd=True),
        "covariates": RandomEffect(
            sparse.csr_array(np.c_[design.horse_status[design.horse], design.covariates]), COVARIATE_SD
        ),
    }
    # The variances are estimated without demand, which would absorb the jockeys' own effects.
    initial_fit = fit_mixed_effects(design.response, design.race, groups, NOISE_SD)
    groups = {
        name: RandomEffect(group.design, initial_fit.effect_sds[name]) for name, group in groups.items()
    }
    groups["demand"] = RandomEffect(sparse.csr_array(demand[design.jockey, None]), DEMAND_SD)
    fit = fit_mixed_effects(design.response, design.race, groups, initial_fit.noise_sd)

    demand_weight, weights = fit.values["demand"].item(), ride_counts / ride_counts.sum()
    skill = fit.values["jockey"] + demand_weight * demand
    ratings, covariance = skill - weights @ skill, _center_covariance(fit.covariance, demand, weights)
    demand_variance = demand_weight**2 * jockeys["demand_variance"].to_numpy()
    total_covariance = replace(covariance, diagonal=covariance.diagonal + demand_variance)
    regulars = np.sort(np.argsort(-ride_counts, kind="stable")[:MAX_COVARIANCE_JOCKEYS])
    status_weights, covariate_weights = np.split(fit.values["covariates"], [design.horse_status.shape[1]])
    horses = design.horses.assign(
        effect=fit.values["horse"] + design.horse_status @ status_weights, variance=fit.first_variances
    )
    posterior = RatingPosterior(
        jockeys.assign(rating=ratings, variance=covariance.compute_diagonal()),
        horses.dropna(subset="horse").drop_duplicates("horse", keep="last"),
        pd.DataFrame({"course": design.courses, "effect": fit.values["draw"]}),
        {
            "status_weights": status_weights.tolist(),
            "covariate_weights": covariate_weights.tolist(),
            "demand_weight": demand_weight,
            "mean_skill": float(weights @ skill),
            "jockey_sd": initial_fit.effect_sds["jockey"],
            "noise_sd": initial_fit.noise_sd,
        },
    )
    coverage = {"horses": rides["horse"].notna(), "odds": rides["market_probability"].notna()}
    return JockeyRatings(
        build_rating_table(jockeys, ratings, total_covariance.compute_diagonal()),
        jockeys[["jockey"]]
        .iloc[regulars]
        .assign(row=list(total_covariance.compute_block(regulars).astype("f4"))),
        pd.Series(
            fit.residuals - (np.bincount(design.jockey, fit.residuals) / ride_counts)[design.jockey],
            rides.index,
        ),
        fit.noise_sd,
        next((name for name, is_known in coverage.items() if is_known.mean() >= 0.5), "nothing"),
        posterior,
    )


def select_rated_rides(rides: pd.DataFrame) -> pd.DataFrame:
    is_rated = rides["target"].notna() & rides["jockey"].notna()
    return rides[is_rated & (is_rated.groupby(rides["race_id"]).transform("sum") > 1)]


def build_rating_table(
    jockeys: pd.DataFrame, ratings: FloatArray | float, variances: FloatArray | float
) -> pd.DataFrame:
    return jockeys[["jockey"]].assign(rating=ratings, rating_sd=variances**0.5, rated_rides=jockeys["rides"])


def _center_covariance(effects: FactoredMatrix, demand: FloatArray, weights: FloatArray) -> FactoredMatrix:
    """The covariance of each jockey's effect plus that of its `demand`, less their mean by `weights`.

    In `effects`, the jockeys are the first levels, and the coefficient of demand is the last.
    """
    variances = effects.diagonal[: len(demand)]
    factors = effects.factors[: len(demand)] + demand[:, None] * effects.factors[-1]
    # Centering the diagonal part adds a term of rank two.
    centering_factors = np.c_[np.ones(len(demand)), variances * weights]
    centering_core = [[variances @ weights**2, -1], [-1, 0]]
    return FactoredMatrix(
        variances,
        np.c_[factors - weights @ factors, centering_factors],
        linalg.block_diag(effects.core, centering_core),
    )


def add_conditional_ratings(groups: pd.DataFrame, jockeys: pd.DataFrame, noise_sd: float) -> pd.DataFrame:
    """Add rating, rating_low and rating_high to groups of rides, each of one `jockey`.

    Nothing is refitted. The overall rating moves by the group's mean `residual`, shrunk by how few its
    `residual_rides` are, so that both no rides and all of them give the overall rating.
    """
    overall = jockeys[["jockey", "rating", "rating_sd", "rated_rides"]].set_index("jockey")
    overall = overall.reindex(groups["jockey"]).set_axis(groups.index)
    ride_counts = groups["residual_rides"]
    other_share = 1 - ride_counts / overall["rated_rides"]
    precision = ride_counts * other_share + (noise_sd / CONDITION_SD) ** 2
    rating = overall["rating"] + other_share * ride_counts * groups["residual"].fillna(0) / precision
    half_width = Z_90 * np.sqrt(overall["rating_sd"] ** 2 + (other_share * noise_sd) ** 2 / precision)
    return groups.assign(rating=rating, rating_low=rating - half_width, rating_high=rating + half_width)
