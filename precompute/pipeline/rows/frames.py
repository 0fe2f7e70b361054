"""Rows of the `frames` dataset: each runner at each frame, for replays and exports."""

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import rank_ascending
from horace.core.models.explanation import RacePredictions
from horace.core.models.race_sample import RaceSample
from horace.core.models.specs import PROBABILITY_COLUMNS, SERVED_MODELS
from horace.precompute.pipeline.rows.concatenation import Columns

RUN_OUT_SECONDS = 3.0  # a replay continues this long after the last runner finishes


def build_frame_rows(sample: RaceSample, predictions: RacePredictions | None) -> Columns:
    """`predictions` is None for a race that cannot be scored."""
    trajectory, kinematics = sample.trajectory, sample.trajectory.interpolated
    has_position = ~np.isnan(kinematics.position)
    finish_seconds = np.nan_to_num(trajectory.finish_seconds, nan=np.inf)[has_position.any(axis=0)]
    is_in_replay = trajectory.seconds <= finish_seconds.max(initial=-np.inf) + RUN_OUT_SECONDS
    runner, frame = np.nonzero((has_position & is_in_replay[:, None]).T)

    def quantize_cells(values: FloatArray, fraction_bits: int) -> FloatArray:
        """Round to multiples of 2 ** -`fraction_bits`, which compress well. Frames past `values` get NaN."""
        in_range, scale = frame < len(values), 2.0**fraction_bits
        column = np.full(len(frame), np.nan, np.float32)
        column[in_range] = np.round(values[frame[in_range], runner[in_range]] * scale) / scale
        return column

    no_frames = np.empty((0, 0))
    estimates = predictions.estimates if predictions else {}
    return {
        **sample.build_ride_keys(runner),
        "frame": trajectory.frame[frame].astype(np.int32),
        "seconds": trajectory.seconds[frame].round(3),
        "scored": (frame < trajectory.scored_frame_count) & (predictions is not None),
        "past_wire": trajectory.frame[frame] > trajectory.wire_frame[runner],
        "repaired": trajectory.repaired[frame, runner],
        "x": quantize_cells(trajectory.xy[:, :, 0], 6),
        "y": quantize_cells(trajectory.xy[:, :, 1], 6),
        "metres_to_go": quantize_cells(kinematics.metres_to_go, 6),
        "metres_off_rail": quantize_cells(kinematics.metres_off_rail, 6),
        "gap_m": quantize_cells(kinematics.gap_m, 6),
        "position": quantize_cells(kinematics.position, 0),
        "speed": quantize_cells(kinematics.speed, 8),
        **{name: quantize_cells(estimates.get(name, no_frames), 15) for name in SERVED_MODELS},
        "efp_rank": quantize_cells(rank_ascending(estimates.get("efp", no_frames)), 0),
        **{name: quantize_cells(estimates.get(name, no_frames), 22) for name in PROBABILITY_COLUMNS},
    }
