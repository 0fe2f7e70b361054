"""Win probabilities from model scores, their blend with the market, and the value of a bet."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize

from horace.core.forecast.constants import BLEND_WEIGHT_COLUMNS, MARKET_ONLY_WEIGHTS
from horace.core.forecast.past_performances import sum_over_entry

PRIOR_WEIGHT = 10.0  # an L2 penalty equivalent to about thirty races, which stabilizes a short history
GRADIENT_TOLERANCE = 0.01  # of a loss that is summed over races, so far below its sampling error


def compute_race_softmax(score: np.ndarray, race: np.ndarray) -> np.ndarray:
    """The softmax of `score` within each race. `race` holds each runner's non-negative integer code."""
    exponentials = np.exp(score)
    return exponentials / np.bincount(race, exponentials)[race]


def fit_conditional_logit(
    scores: np.ndarray, race: np.ndarray, won: np.ndarray, prior: np.ndarray, penalty: float = PRIOR_WEIGHT
) -> np.ndarray:
    """The weights of the columns of `scores`, shape (runners, inputs), penalized towards `prior`.

    `race` holds each runner's race code, and `won` its share of the win.
    """
    race = np.unique(race, return_inverse=True)[1]
    by_race = sparse.csr_array(
        (np.ones(len(race)), (race, np.arange(len(race)))), (race.max(initial=0) + 1, len(race))
    )

    def compute_loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        probability, offset = compute_race_softmax(scores @ weights, race), weights - prior
        value = -won @ np.log(probability) + penalty * offset @ offset / 2
        return value, (probability - won) @ scores + penalty * offset

    # The Hessian at `prior` preconditions the search, since the columns may be highly correlated.
    weighted = scores * compute_race_softmax(scores @ prior, race)[:, None]
    race_means = by_race @ weighted
    inverse = np.linalg.inv(weighted.T @ scores - race_means.T @ race_means + penalty * np.eye(len(prior)))
    options = {"hess_inv0": (inverse + inverse.T) / 2, "gtol": GRADIENT_TOLERANCE}
    return minimize(compute_loss_and_gradient, prior, jac=True, method="BFGS", options=options).x


def add_values(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Add fair odds, expected values and the blend, from `win_probability` and BLEND_WEIGHT_COLUMNS."""
    blended = blend_with_market(forecasts)
    return forecasts.assign(
        fair_odds=1 / sum_over_entry(forecasts, forecasts["win_probability"]) - 1,
        expected_value=compute_expected_value(forecasts, forecasts["win_probability"]),
        blended_probability=blended,
        blended_value=compute_expected_value(forecasts, blended),
    )


def fit_blend_weights(runs: pd.DataFrame, win_probability: np.ndarray) -> list[float]:
    """BLEND_WEIGHT_COLUMNS: a conditional logit of the races that have a forecast, odds and a result."""
    scores, race = (
        _compute_log_probabilities(runs.assign(win_probability=win_probability)),
        runs["race"].to_numpy(),
    )
    is_complete = np.bincount(race, np.isnan(scores).any(axis=1))[race] == 0
    rows = is_complete & runs["win_share"].notna().to_numpy()
    won = runs["win_share"].to_numpy()
    return fit_conditional_logit(scores[rows], race[rows], won[rows], np.array(MARKET_ONLY_WEIGHTS)).tolist()


def blend_with_market(forecasts: pd.DataFrame) -> pd.Series:
    """The softmax of the model's and the market's weighted log probabilities. NaN if a runner lacks odds."""
    score = (_compute_log_probabilities(forecasts) * forecasts[BLEND_WEIGHT_COLUMNS].to_numpy()).sum(axis=1)
    return pd.Series(compute_race_softmax(score, forecasts["race"].to_numpy()), forecasts.index)


def _compute_log_probabilities(forecasts: pd.DataFrame) -> np.ndarray:
    return np.log(forecasts[["win_probability", "market_probability"]].to_numpy(dtype=float))


def compute_expected_value(forecasts: pd.DataFrame, probability: pd.Series) -> pd.Series:
    """The expected return of a unit win bet at the `odds`, stake included."""
    return sum_over_entry(forecasts, probability) * (forecasts["odds"] + 1)
