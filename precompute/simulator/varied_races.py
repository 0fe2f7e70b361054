"""Simulated races across the range of real distances, margins and sensors, for the starter model.

The demo's season has one clean sensor and flat races only. A model fitted to it takes every change of speed
for a move. `python -m benchmarks.simulator` compares both with real races.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from horace.core.domain.array_types import PointArray
from horace.core.units import NEW_YORK_FRAME_SECONDS
from horace.precompute.simulator import population, race_cards, race_dynamics
from horace.precompute.simulator.race_cards import RunningVariation, ScheduledRace

HORSE_COUNT = 400
JUMPS_FRACTION = 0.2
JUMPS_FURLONGS = (16, 20, 24)
FIELD_SIZES = (5, 8, 11)  # races of one size are simulated together, so few sizes are fast
FLAT_MARGIN_SCALES = (0.5, 1.5)  # from Hong Kong's handicaps to American dirt
JUMPS_MARGIN_SCALES = (1.5, 3.5)
FENCE_SPACINGS_M = (220.0, 450.0)  # from steeplechases to hurdles
# Standard deviations of the position error, and their correlation times. With jostling and jumping, which a
# model cannot tell from it, real files range from 0 (an interpolated feed) to about 1 m.
POSITION_ERRORS_M = (0.1, 1.1)
ERROR_SECONDS = (0.7, 2.5)
FRAME_STEPS = (1, 2, 2, 2, 4)  # in New York frames: feeds have from one to four fixes a second


@dataclass(frozen=True)
class VariedRace:
    schedule: ScheduledRace
    starts: pd.DataFrame
    truth: race_dynamics.SimulatedRace
    error_m: PointArray  # (frames, runners), to add to the true points
    frame_step: int


def simulate_varied_races(race_count: int, seed: int) -> Iterator[VariedRace]:
    """Yield `race_count` races, rounded down to whole cards."""
    rng = np.random.default_rng(seed)
    jockeys, horses = population.generate_jockeys(rng), population.generate_horses(rng, HORSE_COUNT)
    cards = [
        [
            _vary_race(rng, race)
            for race in race_cards.generate_race_card(rng, day, [None] * race_cards.RACES_PER_DAY)
        ]
        for day in range(race_count // race_cards.RACES_PER_DAY)
    ]
    starts = pd.concat([race_cards.generate_starts(rng, card, horses, jockeys) for card in cards])
    starts = starts.merge(horses, how="left", on="horse_id").merge(jockeys, how="left", on="jockey")
    start_rows = starts.groupby("race_id").indices
    for is_jumps in (False, True):  # a batch runs until its longest race ends
        races = [race for card in cards for race in card if race.is_jumps == is_jumps]
        for race, truth in zip(races, race_dynamics.simulate_races(rng, races, starts), strict=True):
            error_m = _sample_position_errors(rng, truth.metres_to_go.shape)
            yield VariedRace(
                race, starts.take(start_rows[race.race_id]), truth, error_m, int(rng.choice(FRAME_STEPS))
            )


def _vary_race(rng: Generator, race: ScheduledRace) -> ScheduledRace:
    if rng.random() < JUMPS_FRACTION:
        variation = RunningVariation(rng.uniform(*JUMPS_MARGIN_SCALES), rng.uniform(*FENCE_SPACINGS_M))
        race = replace(
            race, course=race.track.turf, furlongs=float(rng.choice(JUMPS_FURLONGS)), run_up_feet=0
        )
        return replace(race, runner_count=FIELD_SIZES[1], variation=variation)
    variation = RunningVariation(rng.uniform(*FLAT_MARGIN_SCALES))
    return replace(race, runner_count=int(rng.choice(FIELD_SIZES)), variation=variation)


def _sample_position_errors(rng: Generator, shape: tuple[int, ...]) -> PointArray:
    """Return smooth errors whose size varies between races, between sensors and over time."""
    errors = rng.standard_t(4, (*shape, 2)) @ np.array([1, 1j])
    errors = gaussian_filter1d(errors, rng.uniform(*ERROR_SECONDS) / NEW_YORK_FRAME_SECONDS, axis=0)
    errors *= rng.lognormal(0, 0.3, shape[1])
    return rng.uniform(*POSITION_ERRORS_M) * errors / errors.real.std()
