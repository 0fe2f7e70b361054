"""The trajectory of a race, as (frames, runners) arrays. Tracking and sectional times both produce one."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray, IntArray

STAGES = ("early", "middle", "late")


@dataclass(frozen=True)
class Kinematics:
    """Each runner's position and motion. Arrays have shape (frames, runners), with NaN where unknown."""

    metres_to_go: FloatArray
    metres_off_rail: FloatArray
    metres_run: FloatArray
    speed: FloatArray  # m/s
    turn_rate: FloatArray  # degrees per second, positive towards the rail
    curvature: FloatArray  # of the course at the runner, in 1/m, positive towards the rail
    position: FloatArray  # rank from 1 among the observed runners, with no ties

    @cached_property
    def gap_m(self) -> FloatArray:
        """Metres behind the leader."""
        return self.metres_to_go - np.fmin.reduce(self.metres_to_go, axis=1, keepdims=True)


@dataclass(frozen=True)
class CausalTrajectory:
    """The part of a trajectory that is available while the race is in progress. Features use only this.

    Runners are in the order of `Race.program_numbers`, including the untracked ones.
    """

    tier: str  # "tracking" or "sectionals"
    frame: IntArray  # (frames,): the feed's frame index, or the call number
    elapsed_seconds: FloatArray  # (frames,): since the gate opened
    decay_steps: FloatArray  # (frames,): the elapsed time in New York frames, which is the i of DaEFP
    clock_start_seconds: float  # the elapsed time at which the first runner completed the run-up
    total_m: float  # from the gate to the wire: the distance plus the run-up
    scored_frame_count: int  # the number of frames before the first runner reaches the wire
    finished: bool  # whether any runner has reached the wire
    causal: Kinematics  # with gaps extrapolated from earlier frames
    draw: FloatArray  # (runners,): from the feed, or else inferred from the positions in the gate
    # (frames,): the leader's par time on the race clock, where earlier days' sectional times give one
    par_seconds: FloatArray | None = field(default=None, kw_only=True)

    @property
    def seconds(self) -> FloatArray:
        """The race clock at each frame, which is negative during the run-up."""
        return self.elapsed_seconds - self.clock_start_seconds


@dataclass(frozen=True)
class RaceTrajectory(CausalTrajectory):
    """The trajectory of a whole recording, with the retrospective values for replays and trip metrics."""

    interpolated: Kinematics  # with gaps interpolated between the fixes on both sides
    xy: FloatArray  # (frames, runners, 2): metres east and north of the course's origin
    repaired: BoolArray  # (frames, runners): the position is interpolated, not measured
    wire_frame: FloatArray  # (runners,): NaN if the runner was not observed at the wire
    finish_seconds: FloatArray  # (runners,): on the race clock
    pulled_up: BoolArray  # (runners,)
    faults: tuple[str, ...]  # each runner's fault names joined by "; ", or ""

    @cached_property
    def stage(self) -> IntArray:
        """The index in STAGES of the third of the race that contains each scored frame's midpoint."""
        frame_count = self.scored_frame_count
        return (2 * np.arange(frame_count) + 1) * len(STAGES) // (2 * frame_count)
