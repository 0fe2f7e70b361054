"""The linear part of the strength model: a conditional logit of the features, centered within each race."""

import numpy as np
from scipy import linalg
from scipy.optimize import minimize

from horace.core.forecast.probabilities import compute_race_softmax

L2_PENALTY = 100.0  # on the weights of standardized features
MAX_ITERATIONS = 15  # the preconditioned problem converges in about ten
BLOCK_VALUE_COUNT = 65_536  # temporary arrays of this size stay in the CPU's cache


def center_features(values: np.ndarray, race: np.ndarray) -> np.ndarray:
    """`values`, shape (runs, features), minus each race's means, as float32. An unknown value becomes 0.

    A race's rows must be consecutive.
    """
    starts = np.flatnonzero(np.diff(race, prepend=-1))
    sizes, block_size = np.diff(starts, append=len(race)), 1 + BLOCK_VALUE_COUNT // len(race)
    centered = np.empty(values.shape[::-1], np.float32)
    for start in range(0, len(centered), block_size):
        block = values.T[start : start + block_size]
        is_known = np.isfinite(block)
        counts = sizes
        if not is_known.all():
            block, counts = np.where(is_known, block, 0), np.add.reduceat(is_known, starts, 1, np.int32)
        means = np.add.reduceat(block, starts, 1, float) / np.maximum(counts, 1)
        centered[start : start + block_size] = (block - means.astype(np.float32).repeat(sizes, 1)) * is_known
    return centered.T


def fit_linear_weights(centered: np.ndarray, race: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The weights whose softmax has the least penalized cross-entropy with `target`, which sums to 1 by race.

    The weights are searched in a basis that whitens `centered`, since its columns are highly correlated.
    """
    gram = (centered.T @ centered).astype(float)
    sd = np.sqrt(np.diag(gram) / len(centered))
    inverse_sd = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-6)
    hessian = target.mean() * gram * np.outer(inverse_sd, inverse_sd) + L2_PENALTY * np.eye(len(sd))
    basis = linalg.inv(linalg.cholesky(hessian))

    def compute_loss_and_gradient(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        weights = basis @ coordinates
        score = centered @ (inverse_sd * weights).astype(np.float32)
        probability = compute_race_softmax(score.astype(float), race)
        gradient = inverse_sd * ((probability - target).astype(np.float32) @ centered) + L2_PENALTY * weights
        return -target @ np.log(probability) + L2_PENALTY * weights @ weights / 2, basis.T @ gradient

    options = {"maxiter": MAX_ITERATIONS, "ftol": 1e-6}
    solution = minimize(
        compute_loss_and_gradient, np.zeros(len(sd)), jac=True, method="L-BFGS-B", options=options
    )
    return inverse_sd * (basis @ solution.x)
