"""Scaled DaEFP at any decay, interpolated from its values at Chebyshev nodes.

It is a smooth function of the decay, so the error is about 1e-6. A season's EFP sequences take 40 MB, and the
node values take under 1 MB.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.polynomial import chebyshev

from horace.core.domain.aefp import DEFAULT_DECAY, MAX_DECAY, EfpSequences, compute_decay_weights
from horace.core.domain.array_types import FloatArray
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.trajectory import STAGES
from horace.core.units import NEW_YORK_FRAME_SECONDS

ESTIMATES = ("efp", "efp_energy")
_CHEBYSHEV_NODES = chebyshev.chebpts2(14)  # from -1 (decay 0) to 1 (MAX_DECAY)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_CHEBYSHEV_NODES, len(_CHEBYSHEV_NODES) - 1))


def list_node_columns(estimate: str) -> list[str]:
    """The column of each node for `estimate`. The first is at decay 0, so it is aEFP."""
    return [f"{estimate}_{node}" for node in range(len(_CHEBYSHEV_NODES))]


DEFAULT_SCORE_INPUTS = [*list_node_columns("efp"), list_node_columns("efp_energy")[0]]


def evaluate_at_nodes(curves: pa.Table) -> pd.DataFrame:
    """For each ride of a `curves` table, scaled DaEFP at each node for each estimate."""
    table = {}
    for estimate in ESTIMATES:
        sequences = EfpSequences(curves, estimate)
        for name, node in zip(list_node_columns(estimate), _CHEBYSHEV_NODES, strict=True):
            table[name] = sequences.compute_scores(MAX_DECAY * (node + 1) / 2)["daefp_scaled"].astype(
                np.float32
            )
    return sequences.rides.assign(**table)


def interpolate_daefp_scaled(table: pd.DataFrame, estimate: str, decay: float) -> pd.Series:
    """Scaled DaEFP at `decay` for each row of `table`, which holds node values of rides or their means."""
    node_weights = (
        chebyshev.chebvander(2 * decay / MAX_DECAY - 1, len(_CHEBYSHEV_NODES) - 1)[0] @ _TO_COEFFICIENTS
    )
    return table[list_node_columns(estimate)] @ node_weights.round(12)


def compute_default_scores(nodes: pd.DataFrame) -> pd.DataFrame:
    """From DEFAULT_SCORE_INPUTS: each ride's `aefp`, `energy_aefp`, and default `daefp_scaled`."""
    values = nodes[DEFAULT_SCORE_INPUTS].astype(float)
    return nodes[RIDE_KEY].assign(
        aefp=values[DEFAULT_SCORE_INPUTS[0]],
        energy_aefp=values[DEFAULT_SCORE_INPUTS[-1]],
        daefp_scaled=interpolate_daefp_scaled(values, "efp", DEFAULT_DECAY),
    )


def compute_half_life_seconds(decay: float) -> float:
    return NEW_YORK_FRAME_SECONDS * np.log(0.5) / np.log1p(-decay) if decay else np.inf


def compute_weight_profile(
    race_seconds: float, decay: float, interval_count: int = 10 * len(STAGES)
) -> FloatArray:
    """The decay weight at the midpoint of each of `interval_count` equal intervals. It is 1 at the start."""
    return compute_decay_weights(
        (np.arange(interval_count) + 0.5) / interval_count * race_seconds / NEW_YORK_FRAME_SECONDS, decay
    )
