"""The feature registry, and the context that features are computed from."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import divide_or_nan, lag_frames
from horace.core.domain.race import Race
from horace.core.domain.trajectory import CausalTrajectory, Kinematics

GROUPS = ("position", "energy", "rivals", "ground", "conditions")  # stored in `group_<name>` columns
MAX_LOOK_BACK_SECONDS = 17.0  # the longest chain of trailing windows in any formula


@dataclass
class FeatureContext:
    """The causal state of a race at each scored frame. `context[name]` is that feature, computed once."""

    race: Race
    kinematics: Kinematics
    elapsed_seconds: FloatArray  # (frames, 1), since the gate opened
    draw: FloatArray  # (runners,)
    par_seconds: FloatArray | float = field(default=np.nan, kw_only=True)  # (frames, 1), where there is a par
    cache: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def from_trajectory(cls, race: Race, trajectory: CausalTrajectory) -> Self:
        scored = slice(trajectory.scored_frame_count)
        kinematics = Kinematics(
            *(getattr(trajectory.causal, item.name)[scored] for item in fields(Kinematics))
        )
        par_seconds = np.nan if trajectory.par_seconds is None else trajectory.par_seconds[scored, None]
        elapsed_seconds = trajectory.elapsed_seconds[scored, None]
        return cls(race, kinematics, elapsed_seconds, trajectory.draw, par_seconds=par_seconds)

    def __getitem__(self, name: str) -> FloatArray:
        return self.compute_cached(FEATURES[name].formula)

    def compute_cached(self, formula: Callable[[FeatureContext], Any]) -> Any:
        if formula not in self.cache:
            self.cache[formula] = formula(self)
        return self.cache[formula]

    def count_frames(self, seconds: float) -> int:
        """Return the number of frames in `seconds`. It is at least 1, which for calls is the last section."""
        return max(1, round(seconds / (self._frame_seconds or seconds)))

    @cached_property
    def _frame_seconds(self) -> float:
        return float(np.ptp(self.elapsed_seconds[:2]).round(9))

    def compute_rate(self, values: FloatArray, seconds: float) -> FloatArray:
        """Return the change a second in `values` (frames, runners) over a trailing window of `seconds`."""
        lag = self.count_frames(seconds)
        duration = self.elapsed_seconds - lag_frames(self.elapsed_seconds, lag)
        return (values - lag_frames(values, lag)) / np.maximum(duration, 1e-9)

    def accumulate_frames(self, operation: np.ufunc, values: FloatArray) -> FloatArray:
        """Accumulate `values` from the first frame. A formula that reads beyond MAX_LOOK_BACK_SECONDS must
        use this, because live scoring holds only the recent frames and carries these totals forward.
        """
        return operation.accumulate(values, axis=0)

    def compute_running_sum(self, values: FloatArray) -> FloatArray:
        """Return the sum of the non-NaN `values` since the first frame."""
        return self.accumulate_frames(np.add, np.where(np.isnan(values), 0, values))

    def compute_running_mean(self, values: FloatArray) -> FloatArray:
        """Return the mean of the non-NaN `values` since the first frame."""
        counts = self.accumulate_frames(np.add, (~np.isnan(values)).astype(float))
        return divide_or_nan(self.compute_running_sum(values), counts)


type Formula = Callable[[FeatureContext], FloatArray | float]  # its result broadcasts to (frames, runners)


@dataclass(frozen=True)
class Feature:
    name: str  # the stable id in stored models, tables, exports and URLs
    group: str
    label: str
    unit: str  # of the stored value; formatting.py maps it to a display unit
    description: str
    formula: Formula
    in_notebook: bool = False  # the original HORACE notebook has it too


FEATURES: dict[str, Feature] = {}


def add_feature(feature: Feature) -> None:
    if feature.name in FEATURES:
        raise ValueError(f"A feature named {feature.name!r} is already registered.")
    FEATURES[feature.name] = feature


def register_feature(
    name: str, group: str, label: str, unit: str, in_notebook: bool = False
) -> Callable[[Formula], Formula]:
    """Register the decorated formula. Its docstring is the description that pages and docs show."""

    def register_formula(formula: Formula) -> Formula:
        add_feature(Feature(name, group, label, unit, str(formula.__doc__), formula, in_notebook))
        return formula

    return register_formula


def compute_features(context: FeatureContext, extra_rows: int = 0) -> FloatArray:
    """Return every feature as float32 (FEATURES, scored frames, runners), then `extra_rows` unset rows."""
    values = np.empty((len(FEATURES) + extra_rows, *context.kinematics.speed.shape), np.float32)
    for row, feature in zip(values, FEATURES.values(), strict=False):
        row[:] = context.compute_cached(feature.formula)
    return values
