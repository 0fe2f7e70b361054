"""The accuracy page's statistics for one circuit and tier."""

from dataclasses import dataclass

import pandas as pd

from horace.core.domain.trajectory import STAGES
from horace.core.evaluation.accuracy import ALL_STAGES
from horace.core.evaluation.midfield_baseline import add_midfield_baseline
from horace.core.queries.accuracy import load_accuracy
from horace.core.queries.repository import SnapshotRepository, cached_query


@dataclass(frozen=True)
class AccuracySummary:
    """Held-out accuracy. Intervals are 95% bootstrap intervals over race days, and NaN with too few days."""

    stage_metrics: pd.DataFrame  # indexed by model and stage
    distance_metrics: pd.DataFrame  # indexed by model and bin of the leader's distance to go
    calibration_bins: pd.DataFrame  # indexed by model, stage and bin of the prediction
    correlation_interval: tuple[float, float]  # of EFP with the finish, over the whole race
    notebook_mse_ratios: dict[str, tuple[float, float, float]]  # by model: the ratio and its interval
    race_count: int
    day_count: int
    mean_field_size: int

    @property
    def rmse_places(self) -> pd.Series:
        """EFP's root mean squared error in each stage, as finishing places in a field of the mean size."""
        return (self.stage_metrics.loc["efp", "mse"] ** 0.5 * (self.mean_field_size - 1)).reindex(STAGES)

    @property
    def midfield_rmse_places(self) -> float:
        """The same error over the whole race, for a guess of mid-field."""
        return self.stage_metrics["mse"]["midfield", ALL_STAGES] ** 0.5 * (self.mean_field_size - 1)


@cached_query
def load_accuracy_summary(repository: SnapshotRepository, circuit: str, tier: str) -> AccuracySummary | None:
    """None if no race has both predictions and a result."""
    accuracy = load_accuracy(repository, circuit, tier)
    if accuracy is None:
        return None
    accuracy = add_midfield_baseline(accuracy)
    races = repository.load_races(circuit)
    evaluated = races[(races["tier"] == tier) & races["model"].notna() & races["result_source"].notna()]
    stage_metrics = accuracy.compute_stage_metrics()
    return AccuracySummary(
        stage_metrics=stage_metrics,
        distance_metrics=accuracy.compute_distance_metrics(),
        calibration_bins=accuracy.compute_calibration_bins(),
        correlation_interval=accuracy.compute_interval("efp", "r"),
        notebook_mse_ratios={
            model: accuracy.compare_models(model, "notebook", "mse")
            for model in ("efp", "efp_market")
            if model in stage_metrics.index
        },
        race_count=len(evaluated),
        day_count=len(accuracy.days),
        mean_field_size=round(evaluated["runners"].mean()),
    )
