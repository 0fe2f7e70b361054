"""One recorded race with its result: the unit that models are trained and evaluated on."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray, IntArray
from horace.core.domain.frame_series import rank_ascending
from horace.core.domain.race import Race
from horace.core.domain.trajectory import STAGES, RaceTrajectory
from horace.core.models.model_inputs import RaceInputs

EXPLAINED_EVERY_SECONDS = 2.0


class StageGroups(NamedTuple):
    """The explained rows of a race, grouped by ride and stage. Each array has one value for each group."""

    first_rows: IntArray
    row_counts: IntArray
    sampled_rows: IntArray  # one random row of the group, seeded by the race id


@dataclass
class RaceSample:
    race: Race
    trajectory: RaceTrajectory
    target: FloatArray  # (runners,), NaN without a result and for a non-finisher
    win_share: FloatArray  # (runners,)
    completed: BoolArray  # (runners,): not known to have fallen or pulled up
    has_imputed_targets: bool = False  # unplaced runners share a mean target, so errors cannot be measured

    @property
    def is_scorable(self) -> bool:
        return is_trajectory_scorable(self.trajectory)

    @cached_property
    def inputs(self) -> RaceInputs:
        inputs = RaceInputs.from_trajectory(self.race, self.trajectory)
        return replace(inputs, observed_mask=self.observed_mask)

    @cached_property
    def observed_mask(self) -> BoolArray:
        """(scored frames, runners). It excludes frames extrapolated after a signal that never returned."""
        trajectory, scored = self.trajectory, slice(self.trajectory.scored_frame_count)
        return ~np.isnan(trajectory.causal.position[scored] + trajectory.interpolated.position[scored])

    @cached_property
    def explained_frames(self) -> IntArray:
        """The scored frames whose features and SHAP values are stored. Training rows are a subset."""
        frame_count = self.trajectory.scored_frame_count
        frame_seconds = np.ptp(self.trajectory.elapsed_seconds[:2]) or np.inf
        stride = max(1, int(EXPLAINED_EVERY_SECONDS / frame_seconds + 1e-9))
        return np.union1d(np.arange(0, frame_count, stride), [frame_count - 1])

    @cached_property
    def explained_cells(self) -> tuple[IntArray, IntArray]:
        """The frame index and the runner index of each explained row, sorted by runner."""
        runner, frame = np.nonzero(self.observed_mask[self.explained_frames].T)
        return self.explained_frames[frame], runner

    @cached_property
    def stage_groups(self) -> StageGroups:
        frame, runner = self.explained_cells
        group = runner * len(STAGES) + self.trajectory.stage[frame]
        _, first_rows, row_counts = np.unique(group, return_index=True, return_counts=True)
        rng = np.random.default_rng(zlib.crc32(self.race.race_id.encode()))
        return StageGroups(first_rows, row_counts, first_rows + rng.integers(row_counts))

    def build_ride_keys(self, runner: IntArray) -> dict[str, np.ndarray]:
        """Return the `race_id` and `program_number` columns for the runner indices `runner`."""
        return {
            "race_id": np.full(len(runner), self.race.race_id, object),
            "program_number": np.array(self.race.program_numbers, object)[runner],
        }


def is_trajectory_scorable(trajectory: RaceTrajectory) -> bool:
    """Return whether two runners and half of the field are tracked. With fewer, ranks are meaningless."""
    is_tracked = ~np.isnan(trajectory.causal.position).all(axis=0)
    return bool(trajectory.scored_frame_count and is_tracked.sum() >= 2 and is_tracked.mean() >= 0.5)


def rank_at_wire(trajectory: RaceTrajectory) -> FloatArray:
    """Return each runner's tracked finishing place, or NaN where the trajectory does not show it."""
    if not (trajectory.finished and is_trajectory_scorable(trajectory)):
        return np.full(len(trajectory.faults), np.nan)
    if trajectory.tier == "tracking":
        return rank_ascending(trajectory.wire_frame)
    return trajectory.interpolated.position[-1]
