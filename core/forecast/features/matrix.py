"""The feature matrix of the forecast models. A new family of features is a function in FEATURE_FAMILIES."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from horace.core.forecast.features.catalogue import FORECAST_FEATURES
from horace.core.forecast.features.kalman_ratings import compute_rating_features
from horace.core.forecast.features.pace_scenario import compute_pace_scenario_features
from horace.core.forecast.features.recent_form import (
    compute_head_to_head_features,
    compute_recent_form_features,
)
from horace.core.forecast.features.run_context import compute_run_context_features
from horace.core.forecast.features.win_rates import compute_win_rate_features
from horace.core.forecast.history import History
from horace.core.forecast.past_performances import compute_causal_speed_figure

FEATURE_FAMILIES = [
    compute_rating_features,
    compute_recent_form_features,
    compute_head_to_head_features,
    compute_win_rate_features,
    compute_pace_scenario_features,
    compute_run_context_features,
]
DECIMALS = 7  # so that trees do not split on a rounding error of 1e-17 against 0


class FeatureMatrix(NamedTuple):
    values: np.ndarray  # float32, shape (runs, features), NaN where unknown
    ids: list[str]  # of the columns

    def select_values(self, rows: pd.Index, feature_ids: Sequence[str]) -> np.ndarray:
        """The values at the integer positions `rows`, with one column for each of `feature_ids`."""
        return select_rows(self.values, rows.to_numpy())[
            :, [self.ids.index(feature_id) for feature_id in feature_ids]
        ]


def select_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`values[rows]` for ascending indices, in column-major order. Consecutive rows are not copied."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return values[rows[0] : rows[-1] + 1]
    return np.asfortranarray(values[rows])


def build_feature_matrix(runs: pd.DataFrame, history: History) -> FeatureMatrix:
    """Every feature for each row of `runs`, which has past performances and PACE_MAP_COLUMNS."""
    history.add_column("speed_figure", compute_causal_speed_figure(runs, history))
    feature_ids: list[str] = []
    matrix = np.empty((len(runs), len(FORECAST_FEATURES)), dtype=np.float32, order="F")
    for compute_family in FEATURE_FAMILIES:
        for feature_id, values in compute_family(runs, history):
            matrix[:, len(feature_ids)] = np.asarray(values, dtype=float).round(DECIMALS)
            feature_ids.append(feature_id)
    return FeatureMatrix(matrix[:, : len(feature_ids)], feature_ids)
