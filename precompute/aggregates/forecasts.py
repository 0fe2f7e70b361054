"""A circuit's pre-race forecasts: walk-forward training, and forecasting new cards with stored models.

A job processes the days from the first that changed, in batches. A first load is the case of every day.
"""

from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.results import has_result
from horace.core.forecast import retention
from horace.core.forecast.backtest import score_races
from horace.core.forecast.constants import BLEND_WEIGHT_COLUMNS, PACE_MAP_COLUMNS
from horace.core.forecast.features.catalogue import FORECAST_FEATURES
from horace.core.forecast.features.matrix import FeatureMatrix, build_feature_matrix
from horace.core.forecast.pace_map import compute_pace_map
from horace.core.forecast.past_performances import build_past_performances
from horace.core.forecast.probabilities import add_values, compute_race_softmax, fit_blend_weights
from horace.core.forecast.refit_schedule import list_pace_refit_dates, list_refit_dates
from horace.core.forecast.training import TRAINING_COLUMNS
from horace.core.forecast.training_buffer import TrainingBuffer
from horace.core.snapshot import SnapshotBuilder, datasets
from horace.core.snapshot.format_1_forecasts import migrate_forecast_runners
from horace.precompute.aggregates import forecast_inputs
from horace.precompute.aggregates.forecast_history import HistoryStore
from horace.precompute.aggregates.forecast_models import ForecastModelStore
from horace.precompute.aggregates.forecast_tables import read_period, replace_days

# Every model is retrained when one job changes the count of any of COVERAGE_COLUMNS by more than this share
# of the results, as by loading more seasons, or names or tracking for stored ones.
BULK_LOAD_SHARE = 0.2


def refresh_forecasts(
    builder: SnapshotBuilder, circuit: str, retrain: bool, tune: bool = False, first_changed_date: str = ""
) -> None:
    """Train the models that are due, and forecast every race whose stored forecast is not retained.

    `retrain` refits every model, and `tune` also selects their hyperparameters.
    No race, start or trip has changed before `first_changed_date` since the last call.
    """
    basis = datasets.FORECAST_BASIS.read_json(builder, circuit, default={})
    if basis.get("feature_ids") != list(FORECAST_FEATURES):  # the stored history is absent, or for others
        first_changed_date = ""
    days, since = forecast_inputs.refresh_day_summaries(builder, circuit, first_changed_date)
    if days.empty or not list_refit_dates(days["race_count"]):
        datasets.ALL_FORECASTS.remove_partitions(builder, circuit)
        return
    coverage = days[forecast_inputs.COVERAGE_COLUMNS].sum().to_dict()
    models = ForecastModelStore(builder, circuit, basis)
    if retrain or tune or not models.is_usable() or _is_bulk_load(basis["facts"], coverage):
        models.remove_models()
        datasets.FORECAST_CARDS.remove_partitions(builder, circuit)
        since = ""
    if since != forecast_inputs.LAST_DATE:
        # The last remaining day is processed too, so that a batch replaces the rows of any removed days.
        basis = _ForecastUpdate(
            builder, circuit, days, models, basis, min(since, days.index[-1]), tune
        ).refresh_days()
        datasets.FORECAST_BASIS.write_json(builder, circuit, document=basis | {"facts": coverage})


def _is_bulk_load(previous_coverage: dict[str, int], coverage: dict[Any, int]) -> bool:
    change = max(abs(count - previous_coverage[column]) for column, count in coverage.items())
    return change > BULK_LOAD_SHARE * coverage["win_share"]


class _ForecastUpdate:
    """Processes the days from `since`, or from the first training day of any fit that is due."""

    def __init__(
        self,
        builder: SnapshotBuilder,
        circuit: str,
        days: pd.DataFrame,
        models: ForecastModelStore,
        basis: dict[str, Any],
        since: str,
        tune: bool,
    ) -> None:
        self._builder, self._circuit, self._days = builder, circuit, days
        self._models, self._tune = models, tune
        self._previous = SnapshotBuilder.from_snapshot(builder)
        self._pace_models, self._blend_weights = (
            {date: fit for date, fit in basis.get(name, {}).items() if date < since}
            for name in ("pace_models", "blend_weights")
        )
        due_dates = models.list_due_dates(days["race_count"])
        blend_dates = {date for date in [*models.descriptions, *due_dates] if date <= days.index[-1]}
        buffers = [
            TrainingBuffer(dates, days["run_count"])
            for dates in (
                set(list_pace_refit_dates(days["pace_race_count"])) - self._pace_models.keys(),
                due_dates,
                blend_dates - self._blend_weights.keys(),
            )
        ]
        self._pace_buffer, self._model_buffer, self._blend_buffer = buffers
        self._since = min([since, *(date for buffer in buffers for date in buffer.first_dates.values())])
        earlier_run_count = int(days.loc[days.index < self._since, "run_count"].sum())
        self._history = HistoryStore(builder, circuit, earlier_run_count, basis.get("history_queries", []))

    def refresh_days(self) -> dict[str, Any]:
        """Store the forecasts, models and history. Return the basis of the next update."""
        used_dates = set()
        for index, period in enumerate(forecast_inputs.iter_batch_periods(self._days, self._since)):
            used_dates |= self._process_batch(*period, since=period[0] if index else self._since)
        if not self._since:
            for date in self._models.descriptions.keys() - used_dates - set(self._models.list_dates()):
                del self._models.descriptions[date]
        self._models.write_descriptions()
        return {
            "feature_ids": list(FORECAST_FEATURES),
            "history_queries": self._history.queries,
            "pace_models": self._pace_models,
            "blend_weights": {
                date: weights
                for date, weights in self._blend_weights.items()
                if date in self._models.descriptions
            },
        }

    def _process_batch(self, first_date: str, last_date: str, since: str) -> set[str]:
        """Replace the stored rows from `since`. Return the `trained_to` dates of the forecasts."""
        builder, circuit = self._builder, self._circuit
        runs = build_past_performances(
            forecast_inputs.load_forecast_inputs(builder, circuit, first_date, last_date)
        )
        stored, previous_cards = (
            read_period(self._previous, dataset, circuit, first_date, last_date)
            for dataset in (datasets.FORECAST_RUNNERS, datasets.FORECAST_CARDS)
        )
        stored = migrate_forecast_runners(stored)
        frozen = retention.select_frozen_forecasts(stored, runs)
        cards = retention.hash_cards(runs, self._days["result_hash"])
        scratched = retention.select_scratched_cards(stored, previous_cards, cards)
        cards = pd.concat([cards[~cards["race_id"].isin(scratched["race_id"])], scratched])
        retained = [frozen, stored[stored["race_id"].isin(scratched["race_id"])]]
        is_retained = runs["race_id"].isin([*frozen["race_id"].unique(), *scratched["race_id"].unique()])
        parts = [part for part in retained if len(part)] + self._train_and_predict(
            runs, runs.index[~is_retained]
        )
        runs[PACE_MAP_COLUMNS] = retention.restore_frozen_pace_maps(runs[PACE_MAP_COLUMNS], frozen, runs)
        runners, races = self._price_races(parts, runs)
        replace_days(builder, datasets.FORECAST_CARDS, circuit, since, cards)
        replace_days(builder, datasets.FORECAST_RUNNERS, circuit, since, runners)
        replace_days(builder, datasets.FORECAST_RACES, circuit, since, races)
        return {date for part in parts for date in part["trained_to"].unique()}

    def _train_and_predict(self, runs: pd.DataFrame, pending_rows: pd.Index) -> list[pd.DataFrame]:
        """Add PACE_MAP_COLUMNS to `runs`, fit the models that are due, and predict `pending_rows`."""
        features = self._build_features(runs)
        for date, training_runs, values in self._model_buffer.iter_due_fits(
            runs[TRAINING_COLUMNS], features.values
        ):
            race_count = int(self._days.loc[self._days.index <= date, "race_count"].sum())
            self._models.train_model(
                date, FeatureMatrix(values, features.ids), training_runs, race_count, self._tune
            )
        return self._models.predict_races(features, runs.loc[pending_rows, [*RIDE_KEY, "date", "race"]])

    def _build_features(self, runs: pd.DataFrame) -> FeatureMatrix:
        """Add PACE_MAP_COLUMNS to `runs`, store their history, and return their features."""
        history = self._history.load_history(runs)
        runs[PACE_MAP_COLUMNS] = compute_pace_map(runs, history, self._pace_models, self._pace_buffer)
        features = build_feature_matrix(runs, history)
        self._history.append_runs(history)
        return features

    def _price_races(
        self, parts: list[pd.DataFrame], runs: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows of FORECAST_RUNNERS and FORECAST_RACES, from the predictions in `parts`.

        Probabilities are the softmax of `strength` over the runners in `runs`, so without scratched ones.
        """
        win_probability = np.full(len(runs), np.nan)
        if parts:
            predictions = pd.concat(parts).drop(columns=PACE_MAP_COLUMNS, errors="ignore")
            forecasts = runs.reset_index().merge(predictions, on=RIDE_KEY)
            forecasts["photo_adjustment"] = self._get_photo_adjustments(forecasts)
            strength = (forecasts["strength"] + forecasts["photo_adjustment"]).to_numpy(dtype=float)
            forecasts["win_probability"] = compute_race_softmax(strength, forecasts["race"].to_numpy())
            win_probability[forecasts.pop("index")] = forecasts["win_probability"]
        results = runs[["race_id", "date", "win_share", "market_probability"]]
        for date, training_runs, probabilities in self._blend_buffer.iter_due_fits(results, win_probability):
            self._blend_weights[date] = fit_blend_weights(training_runs, probabilities)
        if not parts:
            return runs[RIDE_KEY][:0], runs[RIDE_KEY][:0]
        weights = pd.DataFrame.from_dict(self._blend_weights, orient="index")
        forecasts[BLEND_WEIGHT_COLUMNS] = weights.loc[forecasts["trained_to"]].to_numpy()
        forecasts = add_values(forecasts).assign(forecast_horse=forecasts["horse"])
        runners = forecasts[[*RIDE_KEY, *forecasts.columns.difference(runs.columns), *PACE_MAP_COLUMNS]]
        return runners, score_races(forecasts)

    def _get_photo_adjustments(self, forecasts: pd.DataFrame) -> pd.Series:
        """What each runner's photograph adds to its `strength`. It is frozen with the rest of a forecast."""
        columns = [*RIDE_KEY, "forecast_adjustment"]
        scores = datasets.PHOTO_SCORES.read_table(self._builder, self._circuit, columns=columns)
        current = forecasts[RIDE_KEY].merge(scores, how="left")["forecast_adjustment"].astype(float)
        return (
            current.mask(has_result(forecasts), forecasts.get("photo_adjustment"))
            .fillna(0)
            .astype(np.float32)
        )
