"""How well the slowdown score finds the starts that had a veterinary finding or an incident."""

import numpy as np
import pandas as pd

from horace.core.evaluation.bootstrap import compute_percentile_interval, resample_day_sums
from horace.core.welfare.slowdown import is_flagged

SCORE_BINS = 200  # the AUC of each resample comes from counts by bin, to within 0.5 / SCORE_BINS


def validate_slowdown(rides: pd.DataFrame) -> dict[str, float] | None:
    """The AUC with its 95% interval over race days, and the flag's counts. None without both outcomes.

    `rides` needs `date`, `slowdown_score` and `vet_finding`, which is null where findings were not recorded.
    """
    rides = rides.dropna(subset=["slowdown_score", "vet_finding"])
    has_finding, has_flag = rides["vet_finding"] == 1, is_flagged(rides)
    if has_finding.nunique() < 2:
        return None
    bins = (rides["slowdown_score"].rank(pct=True) * (SCORE_BINS - 1)).astype(int)
    days = rides["date"].factorize()[0]
    counts = np.zeros((days.max() + 1, 2, SCORE_BINS))
    np.add.at(counts, (days, has_finding.to_numpy(int), bins), 1)
    resamples = resample_day_sums(counts.reshape(len(counts), -1)).reshape(-1, 2, SCORE_BINS)
    low, high = compute_percentile_interval(_compute_auc(resamples)[:, None], len(counts))[:, 0]
    return {
        "starts": len(rides),
        "findings": int(has_finding.sum()),
        "auc": float(_compute_auc(counts.sum(axis=0, keepdims=True))[0]),
        "auc_low": low,
        "auc_high": high,
        "flags": int(has_flag.sum()),
        "flagged_findings": int((has_flag & has_finding).sum()),
    }


def _compute_auc(counts: np.ndarray) -> np.ndarray:
    """From `counts` of (resamples, outcome, bin). A tie counts as a half."""
    negatives, positives = counts[:, 0], counts[:, 1]
    wins = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
    pair_counts = positives.sum(axis=1) * negatives.sum(axis=1)
    return np.divide(wins, pair_counts, out=np.full(len(counts), np.nan), where=pair_counts > 0)
