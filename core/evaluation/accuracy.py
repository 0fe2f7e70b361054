"""Accuracy metrics of the in-race models, from the sums that accuracy_sums.py defines.

Every prediction is out of fold, and each scored frame of each runner counts once.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from horace.core.domain.trajectory import STAGES
from horace.core.evaluation.accuracy_sums import WIN_MODELS
from horace.core.evaluation.bootstrap import compute_percentile_interval, resample_day_sums

ALL_STAGES = "all"
SUM_COLUMNS = ["n", "x", "y", "xx", "yy", "xy", "loss", "moved", "seconds"]
MIN_BAND_SHARE = 0.01  # of the frames; a distance band with fewer holds only a few very long races


def compute_accuracy_metrics(sums: pd.DataFrame) -> pd.DataFrame:
    """Return the metrics of each row of SUM_COLUMNS. `predicted` and `actual` are means."""
    mean = sums[SUM_COLUMNS].div(sums["n"], axis=0)
    x_variance, y_variance = mean["xx"] - mean["x"] ** 2, mean["yy"] - mean["y"] ** 2
    has_variance = (x_variance > 1e-9) & (y_variance > 1e-9)
    return pd.DataFrame(
        {
            "frames": sums["n"],
            "predicted": mean["x"],
            "actual": mean["y"],
            "mse": mean["xx"] - 2 * mean["xy"] + mean["yy"],
            "r": (mean["xy"] - mean["x"] * mean["y"]) / (x_variance * y_variance).where(has_variance) ** 0.5,
            "log_loss": sums["loss"] / sums["y"],
            "movement_per_second": sums["moved"] / sums["seconds"].where(sums["seconds"] > 0),
        }
    )


@dataclass(frozen=True)
class Accuracy:
    """The sums of one circuit and tier. Both tables have the stage ALL_STAGES as well as STAGES."""

    by_bin: pd.DataFrame  # indexed by `by`, model, stage and bin
    by_day: pd.DataFrame  # indexed by model, stage and date

    @classmethod
    def from_daily_sums(cls, chunks: Iterable[pd.DataFrame]) -> Self | None:
        """Total `chunks` of rows of the `accuracy` dataset. Return None if they are all empty."""
        by_bin, by_day = [], []
        for rows in filter(len, chunks):
            by_bin.append(rows.groupby(["by", "model", "stage", "bin"])[SUM_COLUMNS].sum())
            by_day.append(rows[rows["by"] == "to_go"].groupby(["model", "stage", "date"])[SUM_COLUMNS].sum())
        return cls(_add_stage_totals(by_bin), _add_stage_totals(by_day)) if by_bin else None

    @property
    def days(self) -> pd.Index:
        return self.by_day.index.unique("date")

    def compute_distance_metrics(self) -> pd.DataFrame:
        """Return the metrics by model and band of the leader's distance to go."""
        table = compute_accuracy_metrics(self.by_bin.loc["to_go"].xs(ALL_STAGES, level="stage"))
        return table[table["frames"] >= MIN_BAND_SHARE * table["frames"].groupby("model").transform("sum")]

    def compute_calibration_bins(self) -> pd.DataFrame:
        """Return the metrics by model, stage and equal-width bin of the prediction."""
        return compute_accuracy_metrics(self.by_bin.loc["estimate"])

    def compute_stage_metrics(self) -> pd.DataFrame:
        """Return the metrics by model and stage: `log_loss` for WIN_MODELS, `mse` and `r` for the rest."""
        table = compute_accuracy_metrics(self.by_day.groupby(["model", "stage"]).sum())
        bins = self.compute_calibration_bins()
        errors = (bins["predicted"] - bins["actual"]).abs()
        weighted_errors = (errors * bins["frames"]).groupby(["model", "stage"]).sum()
        table["calibration_error"] = weighted_errors / table["frames"]
        table["calibration_error_by_bin"] = errors.groupby(["model", "stage"]).mean()
        is_win_model = table.index.isin(WIN_MODELS, level="model")
        table.loc[is_win_model, ["mse", "r"]] = np.nan
        table.loc[~is_win_model, "log_loss"] = np.nan
        return table.drop(columns=["predicted", "actual"])

    def compute_interval(self, model: str, metric: str) -> tuple[float, float]:
        """Return the 95% interval of `metric` over all stages, or NaN with too few days."""
        days = self.by_day.loc[model, ALL_STAGES].index
        low, high = compute_percentile_interval(self._bootstrap_metric(model, metric, days)[1], len(days))[
            :, 0
        ]
        return low, high

    def compare_models(self, model: str, baseline: str, metric: str) -> tuple[float, float, float]:
        """Return `metric` of `model` over that of `baseline`, on `model`'s days, and its 95% interval."""
        days = self.by_day.loc[model, ALL_STAGES].index
        value, resamples = self._bootstrap_metric(model, metric, days)
        baseline_value, baseline_resamples = self._bootstrap_metric(baseline, metric, days)
        low, high = compute_percentile_interval(resamples / baseline_resamples, len(days))[:, 0]
        return value / baseline_value, low, high

    def _bootstrap_metric(self, model: str, metric: str, days: pd.Index) -> tuple[float, pd.Series]:
        """Return `metric` over `days`, and its value in each resample of them."""
        day_sums = self.by_day.loc[model, ALL_STAGES].loc[days].to_numpy()
        totals = np.vstack([day_sums.sum(axis=0), resample_day_sums(day_sums)])
        values = compute_accuracy_metrics(pd.DataFrame(totals, columns=SUM_COLUMNS))[metric]
        return values[0], values[1:]


def _add_stage_totals(parts: list[pd.DataFrame]) -> pd.DataFrame:
    sums = pd.concat(parts)
    relabelled = sums.rename(index=dict.fromkeys(STAGES, ALL_STAGES), level="stage")
    return pd.concat([sums, relabelled]).groupby(sums.index.names).sum()
