"""Simulated sensor errors: drift, jitter, frozen starts, spikes, gaps and lost signals."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from horace.core.domain.array_types import PointArray

DRIFT_M = 0.2
DRIFT_FRAMES = 6  # the real feed is smoothed, so its error changes slowly
JITTER_M = 0.008
FAULT_RATES = {"frozen": 0.01, "spike": 0.015, "gap": 0.01}  # probability per runner


def add_sensor_noise(
    rng: Generator, true_points: PointArray, lose_signal: bool
) -> tuple[PointArray, list[str]]:
    """Return the observed points and each runner's fault name.

    Points are x + iy with shape (frames, runners), and NaN where the feed has no row. `lose_signal` ends the
    third runner's recording mid-race.
    """
    frame_count, runner_count = true_points.shape
    drift, jitter = rng.normal(size=(2, frame_count, runner_count, 2)) @ np.array([1, 1j])
    drift = gaussian_filter1d(drift, DRIFT_FRAMES, axis=0)
    observed_points = true_points + DRIFT_M * drift / drift.real.std() + JITTER_M * jitter
    faults = rng.choice(
        np.array([*FAULT_RATES, ""]), runner_count, p=[*FAULT_RATES.values(), 1 - sum(FAULT_RATES.values())]
    )
    if lose_signal:
        faults[2] = "lost"
    for runner, fault in enumerate(faults):
        fault_frame = rng.integers(frame_count // 4, 2 * frame_count // 3)
        if fault == "frozen":
            observed_points[: rng.integers(4, 14), runner] = observed_points[0, runner]
        elif fault == "spike":
            observed_points[fault_frame, runner] += rng.uniform(20, 250) * np.exp(2j * np.pi * rng.random())
        elif fault == "gap":
            observed_points[fault_frame : fault_frame + rng.integers(2, 9), runner] = np.nan
        elif fault == "lost":
            observed_points[fault_frame:, runner] = np.nan
    return observed_points, faults.tolist()
