"""A circuit's stored forecast models, which are keyed by their last training date."""

from typing import Any

import numpy as np
import pandas as pd

from horace.core.forecast import training, walk_forward
from horace.core.forecast.features.catalogue import FORECAST_FEATURES
from horace.core.forecast.features.matrix import FeatureMatrix
from horace.core.forecast.refit_schedule import list_refit_dates
from horace.core.models.serialization import deserialize_model, serialize_model
from horace.core.snapshot import SnapshotBuilder, datasets
from horace.core.snapshot.format_1_forecasts import migrate_forecast_models


class ForecastModelStore:
    def __init__(self, builder: SnapshotBuilder, circuit: str, basis: dict[str, Any]) -> None:
        self._builder, self._circuit = builder, circuit
        descriptions = datasets.FORECAST_MODEL_METADATA.read_json(builder, circuit, default={})
        self.descriptions = migrate_forecast_models(descriptions, basis)

    def list_dates(self) -> list[str]:
        return datasets.FORECAST_STRENGTH_MODELS.list_values(self._builder, self._circuit)

    def list_due_dates(self, race_counts: pd.Series) -> list[str]:
        return list_refit_dates(race_counts, self._get_latest_description().get("races", 0))

    def is_usable(self) -> bool:
        """Whether there is a model, and every input of each is still a feature."""
        inputs = [set(self.descriptions[date]["inputs"]) for date in self.list_dates()]
        return bool(inputs) and set().union(*inputs) <= FORECAST_FEATURES.keys()

    def remove_models(self) -> None:
        """Their descriptions stay, since pages show the description of a frozen forecast's model."""
        for dataset in (datasets.FORECAST_STRENGTH_MODELS, datasets.FORECAST_PROFIT_MODELS):
            dataset.remove_partitions(self._builder, self._circuit)

    def write_descriptions(self) -> None:
        datasets.FORECAST_MODEL_METADATA.write_json(self._builder, self._circuit, document=self.descriptions)

    def train_model(
        self, trained_to: str, features: FeatureMatrix, runs: pd.DataFrame, race_count: int, tune: bool
    ) -> None:
        """Fit and store a model, with the latest model's settings unless `tune` selects them."""
        latest = self._get_latest_description()
        # The settings of a model without a linear part are for another loss function.
        params = latest["settings"] if "linear_weights" in latest else training.STRENGTH_PARAMS
        params = training.tune_params(features.values, runs) if tune else params
        if (model := training.fit_forecast_model(features, runs, params)) is None:
            return
        for dataset, trees in (
            (datasets.FORECAST_STRENGTH_MODELS, model.strength.trees),
            (datasets.FORECAST_PROFIT_MODELS, model.profit),
        ):
            if trees:
                dataset.write_bytes(self._builder, self._circuit, trained_to, data=serialize_model(trees))
        self.descriptions[trained_to] = {
            "scale": model.strength.scale,
            "linear_weights": model.strength.linear_weights.tolist(),
            "tree_columns": model.strength.tree_columns,
            "settings": model.params,
            "races": race_count,
            "inputs": model.input_ids,
        }

    def predict_races(self, features: FeatureMatrix, runs: pd.DataFrame) -> list[pd.DataFrame]:
        """Each model's predictions for the `runs` that it is the last to be trained before."""
        parts = []
        for trained_to in reversed(self.list_dates()):
            if (is_later := runs["date"] > trained_to).any():
                predictions = walk_forward.predict_races(
                    self._load_model(trained_to), features, runs[is_later]
                )
                parts.append(predictions.assign(trained_to=trained_to))
                runs = runs[~is_later]
        return parts

    def _get_latest_description(self) -> dict[str, Any]:
        return self.descriptions[dates[-1]] if (dates := self.list_dates()) else {}

    def _load_model(self, trained_to: str) -> training.ForecastModel:
        description, partition = self.descriptions[trained_to], (self._builder, self._circuit, trained_to)
        trees = deserialize_model(datasets.FORECAST_STRENGTH_MODELS.read_bytes(*partition))
        linear_weights = np.array(description.get("linear_weights", [0.0] * len(description["inputs"])))
        tree_columns = description.get("tree_columns", list(range(len(linear_weights))))
        strength = training.StrengthModel(trees, tree_columns, linear_weights, description["scale"])
        profit = None
        if datasets.FORECAST_PROFIT_MODELS.has_partition(*partition):
            profit = deserialize_model(datasets.FORECAST_PROFIT_MODELS.read_bytes(*partition))
        return training.ForecastModel(strength, profit, description["settings"], description["inputs"])
