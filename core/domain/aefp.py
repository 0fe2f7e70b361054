"""aEFP and DaEFP: how well placed a ride was over a race. Lower is better.

Over the t scored frames, where i is the elapsed time in New York frames:

    aEFP         = sum(efp_i) / t
    DaEFP        = sum(efp_i * (1 - decay)^i) / t
    scaled DaEFP = sum(efp_i * (1 - decay)^i) / sum((1 - decay)^i)
"""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from horace.core.domain.array_types import FloatArray
from horace.core.domain.keys import RIDE_KEY

DEFAULT_DECAY = 0.003
MAX_DECAY = 0.02  # a half-life of 10 s; a higher decay weights little but the start
STORED_SCALE = 10_000  # EFP and SHAP values are multiplied by this and stored as integers


def compute_decay_weights(decay_steps: FloatArray, decay: float) -> FloatArray:
    """Return each frame's DaEFP weight. `decay_steps` is the elapsed time in New York frames."""
    return (1 - decay) ** decay_steps


class EfpSequences:
    """The EFP sequences of many rides as a sparse matrix, so that scoring is one product for any decay."""

    def __init__(self, curves: pa.Table, estimate: str = "efp") -> None:
        """`curves` has one row per ride, with the list columns `decay_steps` and `estimate` (in
        STORED_SCALE).
        """
        self.rides = curves.select(RIDE_KEY).to_pandas()
        values = curves[estimate].combine_chunks()
        steps = curves["decay_steps"].combine_chunks().flatten().dictionary_encode()
        self._unique_steps = steps.dictionary.to_numpy().astype(float)
        self._frame_counts = values.value_lengths().to_numpy()
        column_indices, row_offsets = (
            steps.indices.to_numpy(),
            np.r_[0, self._frame_counts.cumsum()].astype(np.int32),
        )
        shape = (len(self.rides), len(self._unique_steps))
        self._efp_matrix = sparse.csr_array(
            (values.flatten().to_numpy().astype(np.float32), column_indices, row_offsets), shape
        )
        # The rides of a race share their frames, so one of them gives the race's sum of weights.
        _, first_rides, self._race_indices = np.unique(
            self.rides["race_id"], return_index=True, return_inverse=True
        )
        self._race_frame_matrix = self._efp_matrix[first_rides]
        self._race_frame_matrix.data[:] = 1
        self._aefp = self._compute_weighted_sums(np.ones_like(self._unique_steps)) / self._frame_counts

    def _compute_weighted_sums(self, weights: FloatArray) -> FloatArray:
        return (self._efp_matrix @ weights.astype(np.float32)).astype(float) / STORED_SCALE

    def compute_scores(self, decay: float = DEFAULT_DECAY) -> pd.DataFrame:
        """Return one row per ride, with RIDE_KEY, `aefp`, `daefp` and `daefp_scaled`."""
        weights = compute_decay_weights(self._unique_steps, decay)
        weighted_sums = self._compute_weighted_sums(weights)
        weight_sums = (self._race_frame_matrix @ weights.astype(np.float32))[self._race_indices]
        return self.rides.assign(
            aefp=self._aefp,
            daefp=weighted_sums / self._frame_counts,
            daefp_scaled=weighted_sums / weight_sums,
        )
