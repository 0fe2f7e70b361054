"""Walk-forward forecasting: a model's predictions for later races."""

from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.forecast.constants import GROUP_LABELS
from horace.core.forecast.features.catalogue import FORECAST_FEATURES
from horace.core.forecast.features.matrix import FeatureMatrix
from horace.core.forecast.linear_model import center_features
from horace.core.forecast.training import ForecastModel

BATCH_RACE_COUNT = 800  # SHAP needs about 6 kB per runner


def predict_races(model: ForecastModel, features: FeatureMatrix, runs: pd.DataFrame) -> pd.DataFrame:
    """Each runner's `strength`, `profit` and SHAP summary by group.

    `runs` must hold whole races, and its index must be their row positions in `features`.
    """
    batches = runs.groupby(runs["race"] // BATCH_RACE_COUNT)
    return pd.concat(_predict_batch(model, features, batch) for _, batch in batches)


def _predict_batch(model: ForecastModel, features: FeatureMatrix, runs: pd.DataFrame) -> pd.DataFrame:
    values = features.select_values(runs.index, model.input_ids)
    race = runs["race"].to_numpy()
    shap = center_features(model.strength.compute_shap_values(values, race), race)
    profit = model.profit.predict(values[:, model.strength.tree_columns]) if model.profit else np.nan
    predictions: dict[str, Any] = {
        "strength": np.zeros(len(runs), np.float32),
        "profit": np.full(len(runs), profit, np.float32),
    }
    input_ids = pd.array(model.input_ids, dtype="str")
    input_groups = np.array([FORECAST_FEATURES[feature_id].group for feature_id in model.input_ids])
    for group in GROUP_LABELS:
        columns = np.flatnonzero(input_groups == group)
        effect = shap[:, columns].sum(axis=1)
        predictions[f"effect_{group}"] = effect
        predictions["strength"] += effect
        if len(columns):  # a group that was added after the model was trained has none
            top_column = columns[(shap[:, columns] * np.sign(effect)[:, None]).argmax(axis=1)]
            predictions[f"chief_{group}"] = input_ids.take(top_column)
            predictions[f"value_{group}"] = values[np.arange(len(runs)), top_column]
    return runs[RIDE_KEY].join(pd.DataFrame(predictions, runs.index))
