"""The strength and profit models: targets, fitting, tuning and SHAP values."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoost, Pool

from horace.core.forecast.features.matrix import FeatureMatrix, select_rows
from horace.core.forecast.linear_model import center_features, fit_linear_weights
from horace.core.forecast.probabilities import compute_race_softmax, fit_conditional_logit

BoostingParams = dict[str, Any]

# The columns of past performances that fitting and tuning read, apart from the `race` code.
TRAINING_COLUMNS = [
    "race_id", "date", "day", "performance", "market_probability", "win_share", "win_return", "place_return",
]  # fmt: skip

STRENGTH_PARAMS: BoostingParams = {"depth": 4, "learning_rate": 0.25, "iterations": 30, "l2_leaf_reg": 10}
PROFIT_PARAMS: BoostingParams = {"depth": 3, "learning_rate": 0.12, "iterations": 30, "l2_leaf_reg": 300}
CANDIDATE_PARAMS: list[BoostingParams] = [
    STRENGTH_PARAMS,
    *(
        {"depth": depth, "learning_rate": 0.06, "iterations": 500, "l2_leaf_reg": penalty}
        for depth, penalty in [(3, 3), (4, 30), (5, 10), (6, 100)]
    ),
]
_SOFTMAX_PARAMS: BoostingParams = {
    "loss_function": "QuerySoftMax",
    "leaf_estimation_method": "Newton",
    "leaf_estimation_iterations": 1,
    "leaf_estimation_backtracking": "No",
}
_FIXED_PARAMS: BoostingParams = {
    "loss_function": "RMSE",
    "border_count": 32,
    "rsm": 0.5,
    "bootstrap_type": "No",
    "early_stopping_rounds": 30,
    "logging_level": "Silent",
    "allow_writing_files": False,
}
VALIDATION_SHARE = 0.15  # the latest races, held out for early stopping and to calibrate the scale
# These four were chosen on Hong Kong before 2022-09-01.
PRIOR_SCALE = 1.2  # from score to log probability
LINEAR_SHARE = 0.9  # of the linear model's score, which the trees start from
TREE_INPUT_COUNT = 32  # those with the largest linear terms; giving the trees more gains nothing
PERFORMANCE_SLOPE = 2.0  # from the normal score of a place to the log of its share of the target
MAX_RETURN = 20.0  # clips the profit target, which one extreme dividend would otherwise dominate


@dataclass(frozen=True)
class StrengthModel:
    """A linear model plus boosted trees. In each method, `values` and `race` must hold whole races."""

    trees: CatBoost
    tree_columns: list[int]  # the inputs that the trees read; all of them in a model that format 1 stored
    linear_weights: np.ndarray  # one for each input; all zero in a model that format 1 stored
    scale: float  # converts their sum to a log probability

    def compute_shap_values(self, values: np.ndarray, race: np.ndarray) -> np.ndarray:
        """The SHAP values, with the shape of `values`: (runs, inputs).

        A run's sum is its log probability of winning, up to a constant for its race.
        """
        shap = center_features(values, race) * (self.scale * self.linear_weights)
        tree_shap = self.trees.get_feature_importance(Pool(values[:, self.tree_columns]), type="ShapValues")
        shap[:, self.tree_columns] += self.scale * tree_shap[:, :-1]
        return shap

    def predict_strength(self, values: np.ndarray, race: np.ndarray) -> np.ndarray:
        """Each run's log probability of winning, up to a constant for its race."""
        linear_score = np.einsum("ij,j->i", center_features(values, race), self.linear_weights)
        return self.scale * (self.trees.predict(values[:, self.tree_columns]) + linear_score)


@dataclass(frozen=True)
class ForecastModel:
    strength: StrengthModel
    profit: CatBoost | None  # reads `strength.tree_columns`; None where no earlier race had odds or dividends
    params: BoostingParams
    input_ids: list[str]  # the feature id of each input column


def compute_strength_target(runs: pd.DataFrame) -> np.ndarray:
    """Each run's share of its race: the mean of its shares by place and by odds. NaN without a result.

    It is far less noisy than the winner alone, and like the winner it matters most among the contenders.
    """
    race, performance = runs["race"].to_numpy(), runs["performance"]
    performance = performance.fillna(performance.groupby(race).transform("min")).fillna(0)
    place_share = pd.Series(
        compute_race_softmax(PERFORMANCE_SLOPE * performance.to_numpy(), race), runs.index
    )
    target = ((place_share + runs["market_probability"].fillna(place_share)) / 2).where(
        runs["win_share"].notna()
    )
    return (target / target.groupby(race).transform("sum")).to_numpy()


def compute_profit_target(runs: pd.DataFrame) -> np.ndarray:
    """The clipped return of a unit place bet, or of a win bet where there are no dividends."""
    returns = runs["place_return"].fillna(runs["win_return"]).where(runs["win_share"].notna())
    return returns.clip(upper=MAX_RETURN).to_numpy()


def fit_forecast_model(
    features: FeatureMatrix, runs: pd.DataFrame, params: BoostingParams = STRENGTH_PARAMS
) -> ForecastModel | None:
    """Fit both models on `runs`, which are in date order. None if the features or the target are constant."""
    strength = fit_strength_model(features.values, runs, params)
    if strength is None:
        return None
    return ForecastModel(
        strength, _fit_profit_model(features.values[:, strength.tree_columns], runs), params, features.ids
    )


def fit_strength_model(
    values: np.ndarray, runs: pd.DataFrame, params: BoostingParams
) -> StrengthModel | None:
    """None if the features or the target are constant."""
    race, target = runs["race"].to_numpy(), compute_strength_target(runs)
    if (split := _split_rows(target, runs)) is None:
        return None
    train_rows, eval_rows = split
    centered = center_features(values, race)
    # The validation races have no hyperparameter to select for the linear model, so its final fit has them.
    train_weights, weights = (
        LINEAR_SHARE * fit_linear_weights(select_rows(centered, rows), race[rows], target[rows])
        for rows in (train_rows, np.concatenate(split))
    )
    baseline = centered @ train_weights.astype(np.float32)
    importance = np.abs(train_weights) * np.sqrt(np.einsum("ij,ij->j", centered, centered))
    del centered
    if not (columns := _select_tree_columns(select_rows(values, train_rows), importance)):
        return None
    values = values[:, columns]
    train_pool, eval_pool = (
        Pool(select_rows(values, rows), target[rows], group_id=race[rows], baseline=baseline[rows])
        for rows in split
    )
    trees = CatBoost(_FIXED_PARAMS | _SOFTMAX_PARAMS | params).fit(train_pool, eval_set=eval_pool)
    eval_score = baseline[eval_rows] + trees.predict(select_rows(values, eval_rows))
    scale = fit_conditional_logit(
        eval_score[:, None], race[eval_rows], runs["win_share"].to_numpy()[eval_rows], np.array([PRIOR_SCALE])
    )
    return StrengthModel(trees, columns, weights, float(scale[0]))


def _select_tree_columns(values: np.ndarray, importance: np.ndarray) -> list[int]:
    """The TREE_INPUT_COUNT most important columns of `values` that are not constant."""
    ranking = np.argsort(-importance, kind="stable").tolist()
    return sorted(islice((index for index in ranking if _has_variation(values[:, index])), TREE_INPUT_COUNT))


def _has_variation(column: np.ndarray) -> bool:
    return bool(np.fmax.reduce(column) > np.fmin.reduce(column))


def _fit_profit_model(values: np.ndarray, runs: pd.DataFrame) -> CatBoost | None:
    target = compute_profit_target(runs)
    if (split := _split_rows(target, runs)) is None or not any(
        map(_has_variation, select_rows(values, split[0]).T)
    ):
        return None
    train_pool, eval_pool = (Pool(select_rows(values, rows), target[rows]) for rows in split)
    return CatBoost(_FIXED_PARAMS | PROFIT_PARAMS).fit(train_pool, eval_set=eval_pool)


def compute_validation_mask(runs: pd.DataFrame) -> np.ndarray:
    race, has_result = runs["race"].to_numpy(), runs["win_share"].notna().to_numpy()
    return has_result & (race > np.quantile(np.unique(race[has_result]), 1 - VALIDATION_SHARE))


def _split_rows(target: np.ndarray, runs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray] | None:
    """The indices of the training and validation rows. None if one is empty, or the target is constant."""
    is_validation, has_target = compute_validation_mask(runs), ~np.isnan(target)
    train_rows, eval_rows = (
        np.flatnonzero(has_target & ~is_validation),
        np.flatnonzero(has_target & is_validation),
    )
    return (
        (train_rows, eval_rows)
        if len(eval_rows) and len(train_rows) and _has_variation(target[train_rows])
        else None
    )


def iter_chronological_folds(
    runs: pd.DataFrame, fold_count: int = 3
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a training mask and a test mask of later days. The test sets cover the later half of the days."""
    day = runs["day"].where(runs["win_share"].notna()).to_numpy()
    edges = np.quantile(np.unique(day[~np.isnan(day)]), np.linspace(0.5, 1, fold_count + 1))
    for train_end, test_end in pairwise(edges):
        yield day <= train_end, (day > train_end) & (day <= test_end)


def compute_winner_log_loss(score: np.ndarray, runs: pd.DataFrame) -> float:
    """The log loss of the softmax of `score`, summed over the races."""
    return float(-runs["win_share"].to_numpy() @ np.log(compute_race_softmax(score, runs["race"].to_numpy())))


def tune_params(values: np.ndarray, runs: pd.DataFrame) -> BoostingParams:
    """The entry of CANDIDATE_PARAMS with the lowest log loss over chronological folds of `runs`."""

    def compute_loss(params: BoostingParams) -> float:
        total = 0.0
        for train_mask, test_mask in iter_chronological_folds(runs):
            if test_mask.any() and (
                model := fit_strength_model(values[train_mask], runs[train_mask], params)
            ):
                score = model.predict_strength(values[test_mask], runs["race"].to_numpy()[test_mask])
                total += compute_winner_log_loss(score, runs[test_mask])
        return total

    return min(CANDIDATE_PARAMS, key=compute_loss)
