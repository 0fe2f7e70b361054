"""The weights that a decay gives to each part of a typical race."""

from dataclasses import dataclass

from horace.core.domain.array_types import FloatArray
from horace.core.domain.trajectory import STAGES
from horace.core.jockeys.decay_interpolation import compute_weight_profile

TYPICAL_SPEED_MPS = 16.5  # converts a circuit's median distance into a race duration


@dataclass(frozen=True)
class DecayWeights:
    race_seconds: float
    weights: FloatArray  # at equal steps through the race, relative to 1 at the start
    stage_shares: dict[str, float]  # each stage's fraction of the total weight


def summarize_decay_weights(distance_m: float, decay: float) -> DecayWeights:
    race_seconds = distance_m / TYPICAL_SPEED_MPS
    weights = compute_weight_profile(race_seconds, decay)
    shares = weights.reshape(len(STAGES), -1).sum(axis=1) / weights.sum()
    return DecayWeights(race_seconds, weights, dict(zip(STAGES, shares, strict=True)))
