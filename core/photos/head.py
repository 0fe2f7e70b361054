"""Logistic regression from an image embedding to a finish in the first three."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold

from horace.core.domain.array_types import BoolArray, FloatArray, IntArray

PENALTIES = (1e4, 1e3, 1e2, 1e1)  # the first gives almost the base rate
PENALTY_FOLDS = 3
MIN_CLASS_HORSES = 2 * PENALTY_FOLDS  # placed and unplaced, so that every fold trains on both


@dataclass(frozen=True)
class PhotoHead:
    weights: FloatArray  # (dimensions,)
    mean_embedding: FloatArray  # (dimensions,)
    base_log_odds: float  # at the mean embedding

    def compute_scores(self, embeddings: FloatArray) -> FloatArray:
        """The log odds that each of `embeddings` (photos, dimensions) adds to `base_log_odds`."""
        return (embeddings - self.mean_embedding) @ self.weights

    def predict_probabilities(self, embeddings: FloatArray) -> FloatArray:
        return 1 / (1 + np.exp(-self.base_log_odds - self.compute_scores(embeddings)))


def fit_head(
    embeddings: FloatArray, is_placed: BoolArray, horses: IntArray
) -> tuple[PhotoHead, FloatArray] | None:
    """The head whose penalty is best on held-out horses, and each photo's held-out score.

    Returns None if too few horses were placed, or too few unplaced.
    """
    if min(len(set(horses[is_placed])), len(set(horses[~is_placed]))) < MIN_CLASS_HORSES:
        return None
    folds = list(StratifiedGroupKFold(PENALTY_FOLDS).split(embeddings, is_placed, horses))
    trials = []
    for penalty in PENALTIES:
        scores, probabilities = np.zeros((2, len(embeddings)))
        for train, test in folds:
            head = _fit_balanced(embeddings[train], is_placed[train], penalty)
            scores[test] = head.compute_scores(embeddings[test])
            probabilities[test] = head.predict_probabilities(embeddings[test])
        trials.append((log_loss(is_placed, probabilities), penalty, scores))
    _, penalty, scores = min(trials, key=lambda trial: trial[0])
    return _fit_balanced(embeddings, is_placed, penalty), scores


def _fit_balanced(embeddings: FloatArray, is_placed: BoolArray, penalty: float) -> PhotoHead:
    """Weigh both classes equally, then restore the base rate, so that the probabilities are calibrated."""
    mean, scale = embeddings.mean(axis=0), embeddings.std(axis=0) + 1e-6
    model = LogisticRegression(alpha=penalty, class_weight="balanced", max_iter=1000)
    model.fit((embeddings - mean) / scale, is_placed)
    prior_log_odds = np.log(is_placed.sum() / (~is_placed).sum())
    return PhotoHead(model.coef_[0] / scale, mean, float(model.intercept_[0] + prior_log_odds))
