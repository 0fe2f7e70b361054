"""The input matrix of a race: every feature and market input, addressed by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.race import Race
from horace.core.domain.trajectory import CausalTrajectory
from horace.core.features import FEATURES, FeatureContext, compute_features
from horace.core.models.specs import MARKET_INPUTS

INPUT_NAMES = [*FEATURES, *MARKET_INPUTS]  # the row order of input matrices in memory; it is never stored
_ROW_INDICES = {name: index for index, name in enumerate(INPUT_NAMES)}

PLACE_DISCOUNT = 0.8  # win odds overstate how surely the better horse also beats a rival for a minor place
UNBACKED_PROBABILITY = 0.005  # for a runner without odds in a race that has them
MANTISSA_BITS = 11  # kept of each input: speeds to 1 cm/s, and a cache little more than half the size


@dataclass(frozen=True)
class RaceInputs:
    """All that the models read of one race. It holds nothing of the result."""

    values: FloatArray  # (INPUT_NAMES, frames, runners)
    elapsed_seconds: FloatArray  # (frames,), since the gate opened
    observed_mask: BoolArray  # (frames, runners): the cells that get a prediction

    @classmethod
    def from_trajectory(cls, race: Race, trajectory: CausalTrajectory) -> Self:
        """Compute the inputs at every frame of `trajectory` before the first runner reaches the wire."""
        return cls.from_context(FeatureContext.from_trajectory(race, trajectory))

    @classmethod
    def from_context(cls, context: FeatureContext) -> Self:
        elapsed_seconds = context.elapsed_seconds[:, 0]
        values = compute_features(context, len(MARKET_INPUTS))
        values[len(FEATURES) :] = compute_market_inputs(context.race.prior_probability)[:, None]
        _round_mantissas(values)
        return cls(values, elapsed_seconds, ~np.isnan(context.kinematics.position))

    def __getitem__(self, name: str) -> FloatArray:
        """Return one input as (frames, runners)."""
        return get_input(self.values, name)


def get_input(inputs: FloatArray, name: str) -> FloatArray:
    """Return the row `name` of `inputs`, whose first axis is INPUT_NAMES."""
    return inputs[_ROW_INDICES[name]]


def get_input_indices(names: Sequence[str]) -> list[int]:
    """Return the row of each of `names` in an input matrix."""
    return [_ROW_INDICES[name] for name in names]


def compute_market_inputs(win_probability: FloatArray) -> FloatArray:
    """Return (MARKET_INPUTS, runners) from each runner's market `win_probability`, or NaN without odds.

    The rows are the target that the odds imply, and the log of each probability over 1 / runners.
    """
    if np.isnan(win_probability).all():
        return np.full((len(MARKET_INPUTS), len(win_probability)), np.nan)
    probability = np.nan_to_num(win_probability, nan=UNBACKED_PROBABILITY)
    strength = probability**PLACE_DISCOUNT
    rivals_ahead = (strength / (strength + strength[:, None])).sum(axis=1) - 0.5
    return np.array([rivals_ahead / (len(probability) - 1), np.log(probability * len(probability))])


def _round_mantissas(values: FloatArray) -> None:
    """Round float32 `values` in place to MANTISSA_BITS."""
    bits, dropped_bit_count = values.view(np.uint32), 23 - MANTISSA_BITS
    bits += 1 << (dropped_bit_count - 1)
    bits &= np.uint32(0xFFFFFFFF >> dropped_bit_count << dropped_bit_count)
