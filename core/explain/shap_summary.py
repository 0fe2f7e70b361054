"""Statistics of the explained frames that pass a filter. Values are effects, in points of rivals beaten."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from horace.core.domain.array_types import FloatArray, IntArray
from horace.core.domain.trajectory import STAGES
from horace.core.explain.beeswarm_layout import assign_quantile_bins
from horace.core.features import FEATURES, GROUPS
from horace.core.features.formatting import convert_shap_to_effect

WHOLE_RACE = "whole"
MIN_FRAMES_PER_BIN = 40  # a mean of fewer is mostly noise
MAX_BINS = 12


@dataclass(frozen=True)
class ShapSummary:
    cells: pd.DataFrame  # the rows of the `importance` dataset that pass the filter
    swarm: Mapping[str, pd.Series]  # the unfiltered `swarm` dataset, by column
    rows: IntArray  # the indices into `swarm` that pass the filter, in its random order
    estimate: str = "efp"  # the model that is explained

    @cached_property
    def _totals(self) -> pd.DataFrame:
        totals = self.cells.drop(columns="distance_m").groupby("stage").sum(numeric_only=True).astype(float)
        totals.loc[WHOLE_RACE] = totals.sum()
        return totals.reindex([stage for stage in (*STAGES, WHOLE_RACE) if stage in totals.index])

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Mean absolute effect: a row for each used feature, a column for each stage and WHOLE_RACE."""
        sums = self._totals.drop(columns=["rides", "frames"])
        magnitudes = convert_shap_to_effect(sums.div(self._totals["frames"], axis=0)).abs().T
        return magnitudes[magnitudes[WHOLE_RACE] > 0].sort_values(WHOLE_RACE, ascending=False, kind="stable")

    @cached_property
    def group_shares(self) -> pd.DataFrame:
        """Share of the total importance: a row for each feature group, and the columns of `importance`."""
        magnitudes = self.importance.groupby(lambda name: FEATURES[name].group).sum()
        return (magnitudes / magnitudes.sum()).reindex(
            [group for group in GROUPS if group in magnitudes.index]
        )

    def count_rides(self, stage: str) -> int:
        """The count can differ by stage, because a race with two calls has no middle stage."""
        rides = self._totals["rides"].drop(WHOLE_RACE)
        return int(rides.get(stage, rides.max()))

    def count_frames(self, stage: str) -> int:
        return int(self._totals.loc[stage, "frames"])

    def get_top_features(self, stage: str, count: int) -> pd.Series:
        return self.importance[stage].nlargest(count)

    def select_stage_rows(self, stage: str) -> IntArray:
        return self.rows if stage == WHOLE_RACE else self.rows[self._stages == stage]

    @cached_property
    def _stages(self) -> NDArray[np.str_]:
        return self.swarm["stage"].take(self.rows).to_numpy(str)

    def get_column(self, name: str, rows: IntArray) -> FloatArray:
        return self.swarm[name].to_numpy()[rows]

    def select_valid_rows(self, name: str, stage: str) -> IntArray:
        """Return the sampled rows of `stage` in which the feature `name` is not NaN."""
        rows = self.select_stage_rows(stage)
        return rows[~np.isnan(self.get_column(f"value_{name}", rows))]

    def get_effects(self, name: str, rows: IntArray) -> FloatArray:
        return convert_shap_to_effect(self.get_column(f"shap_{name}", rows))

    def compute_shares_by_progress(self) -> pd.DataFrame:
        """Return each group's share of the sample's effects, indexed by the share of the race completed."""
        bin_count = np.clip(len(self.rows) // MIN_FRAMES_PER_BIN, len(STAGES), MAX_BINS)
        progress = self.get_column("progress", self.rows)
        magnitudes = {
            group: self.get_column(f"group_{group}", self.rows) for group in self.group_shares.index
        }
        means = (
            pd.DataFrame(magnitudes | {"progress": progress})
            .groupby((progress * bin_count).astype(int))
            .mean()
        )
        means = means.set_index("progress")
        return means.div(means.sum(axis=1), axis=0)

    def compute_dependence(
        self, name: str, stage: str, bin_count: int = MAX_BINS
    ) -> tuple[FloatArray, FloatArray]:
        """Return the median value and mean effect of feature `name` in each quantile bin, ascending."""
        rows = self.select_valid_rows(name, stage)
        values, effects = self.get_column(f"value_{name}", rows), self.get_effects(name, rows)
        bins = assign_quantile_bins(values, min(bin_count, max(len(rows) // MIN_FRAMES_PER_BIN, 2)))
        masks = [bins == index for index in np.unique(bins)]
        medians = np.array([np.median(values[mask]) for mask in masks])
        return medians, np.array([effects[mask].mean() for mask in masks])
