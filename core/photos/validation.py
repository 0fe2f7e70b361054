"""Whether photographs predict a place: on later race days, with no horse in both training and test."""

import zlib
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from horace.core.domain.array_types import FloatArray
from horace.core.evaluation.bootstrap import compute_percentile_interval, resample_day_sums
from horace.core.photos.head import fit_head

TRAINING_DAY_SHARE = 0.6
HORSE_FOLDS = 4  # each is tested by a head that was trained without it, so every later photo is tested
CALIBRATION_BINS = 5
MIN_BASELINE_RIDES = 30
BASELINES = {"forecast": "forecast_probability", "odds": "market_probability"}


def validate_photos(rides: pd.DataFrame, embeddings: FloatArray) -> dict[str, Any] | None:
    """A JSON report, or None if there are too few photos to train on.

    `rides` has a row for each of `embeddings` (photos, dimensions), with `date`, `horse`, `runners`,
    `is_placed`, and the win probabilities of BASELINES.
    """
    rides = rides.reset_index(drop=True)
    dates = np.sort(rides["date"].unique())
    is_later = (rides["date"] >= dates[int(TRAINING_DAY_SHARE * len(dates))]).to_numpy()
    horses = np.array([zlib.crc32(horse.encode()) for horse in rides["horse"]])
    is_placed = rides["is_placed"].to_numpy(bool)
    predictions, forecast_weights = [], []
    for fold in range(HORSE_FOLDS):
        train, test = ~is_later & (horses % HORSE_FOLDS != fold), is_later & (horses % HORSE_FOLDS == fold)
        if not (fitted := fit_head(embeddings[train], is_placed[train], horses[train])):
            return None
        head, held_out_scores = fitted
        train_rides = rides[train].assign(score=held_out_scores)
        test_rides = rides[test].assign(
            score=head.compute_scores(embeddings[test]),
            photo=head.predict_probabilities(embeddings[test]),
            base_rate=is_placed[train].mean(),
        )
        for baseline, column in BASELINES.items():
            test_rides, weight = _add_baseline(train_rides, test_rides, baseline, column)
            if baseline == "forecast":
                forecast_weights.append(weight)
        predictions.append(test_rides)
    tested = pd.concat(predictions)
    pairs = {"base_rate": "photo", **{name: f"{name}_with_photo" for name in BASELINES}}
    comparisons = {name: _compare_log_loss(tested, name, other) for name, other in pairs.items()}
    joins_forecast = bool(comparisons["forecast"] and comparisons["forecast"]["is_better"])
    return {
        "first_test_date": tested["date"].min(),
        "comparisons": comparisons,
        "calibration": _tabulate_calibration(tested),
        "forecast_weight": float(np.mean(forecast_weights)) if joins_forecast else 0.0,
    }


def _add_baseline(
    train: pd.DataFrame, test: pd.DataFrame, name: str, column: str
) -> tuple[pd.DataFrame, float]:
    """Add the place probability from the win probability in `column`, without and with the photo's score.

    Also returns the score's weight, in log odds of that win probability.
    """

    def build_inputs(rides: pd.DataFrame) -> FloatArray:
        known = rides.dropna(subset=column)
        return np.column_stack(
            [logit(known[column].clip(1e-4, 1 - 1e-4)), np.log(known["runners"]), known["score"]]
        )

    labels, is_known = train.dropna(subset=column)["is_placed"].astype(bool), test[column].notna()
    test = test.assign(**{name: np.nan, f"{name}_with_photo": np.nan})
    if len(labels) < MIN_BASELINE_RIDES or labels.nunique() < 2:
        return test, 0.0
    for output, input_count in ((name, 2), (f"{name}_with_photo", 3)):
        model = LogisticRegression().fit(build_inputs(train)[:, :input_count], labels)
        if is_known.any():
            test.loc[is_known, output] = model.predict_proba(build_inputs(test)[:, :input_count])[:, 1]
    probability_weight, _, score_weight = model.coef_[0]
    # A weak baseline has a small coefficient, which must not magnify the score.
    return test, score_weight / max(probability_weight, 1.0)


def _compare_log_loss(tested: pd.DataFrame, baseline: str, with_photo: str) -> dict[str, Any] | None:
    rides = tested.dropna(subset=[baseline, with_photo])
    if rides.empty:
        return None
    probabilities = rides[[baseline, with_photo]].clip(1e-6, 1 - 1e-6)
    losses = -np.log(probabilities.where(rides["is_placed"].astype(bool), 1 - probabilities, axis=0))
    gains = (losses[baseline] - losses[with_photo]).groupby(rides["date"]).agg(["sum", "size"])
    totals = resample_day_sums(gains.to_numpy(float))
    low, high = compute_percentile_interval(totals[:, :1] / totals[:, 1:], len(gains))[:, 0]
    return {
        "photos": len(rides),
        "log_loss": losses[baseline].mean(),
        "log_loss_with_photo": losses[with_photo].mean(),
        "gain_interval": None if np.isnan(low) else [low, high],
        "is_better": bool(low > 0),
    }


def _tabulate_calibration(tested: pd.DataFrame) -> list[dict[str, Any]]:
    bins = (tested["photo"].rank(method="first") - 1) * CALIBRATION_BINS // len(tested)
    table = tested.astype({"is_placed": float}).groupby(bins)
    return table.agg(
        photos=("photo", "size"), predicted=("photo", "mean"), observed=("is_placed", "mean")
    ).to_dict("records")
