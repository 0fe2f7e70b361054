"""Ways to treat missing features: python -m benchmarks.missing_values CACHE [--circuit NAME] [--since DAY]

Each treatment is fitted inside each chronological fold, on its training days alone, and the strength
model is evaluated on the days after. The final test's days are excluded.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.forecast import parse_arguments
from horace.core.forecast import backtest, training
from horace.core.forecast.features.matrix import build_feature_matrix
from horace.core.forecast.history import History
from horace.core.forecast.pace_map import compute_pace_map
from horace.core.forecast.past_performances import build_past_performances
from horace.core.forecast.probabilities import compute_race_softmax
from horace.core.forecast.refit_schedule import list_pace_refit_dates
from horace.core.forecast.training_buffer import TrainingBuffer
from horace.core.snapshot import Cache
from horace.precompute.aggregates.forecast_inputs import load_forecast_inputs, refresh_day_summaries

SEED_COUNT = 3  # CatBoost's own randomness is as large as the differences sought
RIDGE_PENALTY = 100.0  # on standardised features, so about a hundred runs' worth


def keep_missing(values: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    """Keep NaN, which the trees order below every value and the linear model treats as the race's mean."""
    return values


def impute_mean(values: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    means = pd.DataFrame(values[train_mask]).mean().fillna(0).to_numpy(dtype=values.dtype)
    return np.where(np.isnan(values), means, values)


def impute_with_indicators(values: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    """Impute the mean, and append an indicator column for each distinct pattern of missing values."""
    missing = np.isnan(values)
    patterns = {missing[train_mask, column].tobytes(): column for column in range(values.shape[1])}
    return np.hstack([impute_mean(values, train_mask), missing[:, list(patterns.values())]])


def impute_by_regression(values: np.ndarray, train_mask: np.ndarray) -> np.ndarray:
    """Impute each column by ridge regression on the others, fitted to its observed training rows."""
    filled = impute_mean(values, train_mask)
    centre, std = filled[train_mask].mean(axis=0), filled[train_mask].std(axis=0) + 1e-6
    standardized = (filled - centre).astype(float) / std
    gram_matrix = standardized[train_mask].T @ standardized[train_mask] + RIDGE_PENALTY * np.eye(
        values.shape[1]
    )
    for column in np.flatnonzero(np.isnan(values).any(axis=0)):
        missing_mask, others = np.isnan(values[:, column]), np.arange(values.shape[1]) != column
        missing_rows = standardized[train_mask & missing_mask]
        observed_products = (gram_matrix - missing_rows.T @ missing_rows)[others]
        weights = np.linalg.solve(observed_products[:, others], observed_products[:, column])
        filled[missing_mask, column] += std[column] * (standardized[missing_mask][:, others] @ weights)
    return filled


TREATMENTS = {
    "native": keep_missing,
    "indicator": impute_with_indicators,
    "mean": impute_mean,
    "model_based": impute_by_regression,
}


def compute_log_losses(
    impute: Callable[..., np.ndarray], values: np.ndarray, runs: pd.DataFrame
) -> pd.Series:
    """Return the log loss of each race in the folds' test days, averaged over the seeds."""
    losses = []
    for train_mask, test_mask in training.iter_chronological_folds(runs):
        treated, race = impute(values, train_mask), runs["race"][test_mask]
        for seed in range(SEED_COUNT):
            model = training.fit_strength_model(
                treated[train_mask], runs[train_mask], training.STRENGTH_PARAMS | {"random_seed": seed}
            )
            assert model is not None
            score = model.predict_strength(treated[test_mask], race.to_numpy())
            probability = compute_race_softmax(score, race.to_numpy())
            losses.append((-runs["win_share"][test_mask] * np.log(probability)).groupby(race).sum())
    return pd.concat(losses).groupby("race").mean()


def main() -> None:
    options = parse_arguments(__doc__)
    builder = Cache(options.cache).create_builder()
    rides = load_forecast_inputs(builder, options.circuit)
    days, _ = refresh_day_summaries(builder, options.circuit, "")
    pace_fits = TrainingBuffer(list_pace_refit_dates(days["pace_race_count"]), days["run_count"])
    runs = build_past_performances(rides[rides["date"] < options.since])
    history = History(runs)
    values = build_feature_matrix(runs.join(compute_pace_map(runs, history, {}, pace_fits)), history).values
    missing_mask = np.isnan(values)
    print(
        f"{missing_mask[:, ~missing_mask.all(axis=0)].mean():.1%} "
        f"of the values are missing, in features that have any"
    )

    losses = pd.DataFrame(
        {name: compute_log_losses(impute, values, runs) for name, impute in TREATMENTS.items()}
    )
    excess_losses = losses.drop(columns="native").sub(losses["native"], axis=0)
    races = losses.add_prefix("log_loss/").join(excess_losses.add_prefix("less_native/"))
    print(
        backtest.summarize_backtest(races.assign(date=runs.groupby("race")["date"].first()))
        .round(4)
        .to_string()
    )


if __name__ == "__main__":
    main()
