"""Jockey ratings after more rides, without refitting the earlier ones.

Each horse's and jockey's effect has an independent normal prior, from the earlier fit. The other terms keep
their fitted values.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from horace.core.domain.array_types import FloatArray
from horace.core.jockeys.mixed_effects import RandomEffect, fit_mixed_effects
from horace.core.jockeys.rating import HORSE_SD, RatingPosterior, build_rating_table, select_rated_rides
from horace.core.jockeys.rating_design import RatingDesign


def update_jockey_ratings(posterior: RatingPosterior, rides: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The ratings after `rides`, which follow those of `posterior`, and the residuals of `rides`.

    Both are as in `JockeyRatings`.
    """
    rides, parameters = select_rated_rides(rides), posterior.parameters
    design = RatingDesign.from_rides(
        rides, earlier_jockeys=posterior.jockeys, earlier_horses=posterior.horses
    )
    jockeys, demand_weight = design.jockeys, parameters["demand_weight"]
    prior_variance = parameters["jockey_sd"] ** 2
    earlier = jockeys[["jockey"]].merge(posterior.jockeys, how="left")
    earlier = earlier.fillna({"rating": -parameters["mean_skill"], "variance": prior_variance, "demand": 0})
    variances = earlier["variance"].to_numpy()
    # Demand sets the prior mean, so a change in it counts as far as the prior still does.
    demand_change = (jockeys["demand"] - earlier["demand"]) * np.minimum(variances / prior_variance, 1)
    ratings = (earlier["rating"] + demand_weight * demand_change).to_numpy()
    residuals: FloatArray = np.zeros(0)
    if len(rides):
        horses = design.horses[["horse", "period"]].merge(posterior.horses, how="left")
        horse_effects = horses["effect"].fillna(pd.Series(design.horse_status @ parameters["status_weights"]))
        draw_effects = posterior.courses.set_index("course")["effect"].reindex(design.courses, fill_value=0)
        expected = (
            ratings[design.jockey]
            + horse_effects.to_numpy()[design.horse]
            + draw_effects.to_numpy()[design.course] * design.draw
            + design.covariates @ parameters["covariate_weights"]
        )
        # Each level is scaled by its prior standard deviation, so that every prior is standard normal.
        horse_sds, jockey_sds = np.sqrt(horses["variance"].fillna(HORSE_SD**2).to_numpy()), np.sqrt(variances)
        jockey_matrix = sparse.csr_array(
            (jockey_sds[design.jockey], (np.arange(len(rides)), design.jockey)), (len(rides), len(jockeys))
        )
        groups = {
            "horse": RandomEffect(design.build_horse_matrix(horse_sds), 1.0),
            "jockey": RandomEffect(jockey_matrix, 1.0),
        }
        fit = fit_mixed_effects(design.response - expected, design.race, groups, parameters["noise_sd"])
        ratings, residuals = ratings + jockey_sds * fit.values["jockey"], fit.residuals
        variances = (
            variances * fit.covariance.compute_diagonal() * (parameters["noise_sd"] / fit.noise_sd) ** 2
        )
    ratings = ratings - np.average(ratings, weights=jockeys["rides"])
    variances = variances + demand_weight**2 * jockeys["demand_variance"].to_numpy()
    return build_rating_table(jockeys, ratings, variances), pd.Series(residuals, rides.index)
