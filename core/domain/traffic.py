"""Relative positions of runners, drafting, and ground lost by racing wide."""

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.frame_series import lag_frames
from horace.core.domain.trajectory import Kinematics

# Leung and Leung's definition: a rival within 2 m of the point 3 m ahead.
DRAFT_AHEAD_M = 3.0
DRAFT_RADIUS_M = 2.0


def compute_pairwise_differences(values: FloatArray) -> FloatArray:
    """Return rival minus runner `values`, with shape (frames, runners, rivals) and NaN on the diagonal.

    Frames are contiguous in memory. NumPy keeps that layout, and its loops are fastest along a long axis.
    """
    rows = np.ascontiguousarray(values.T, np.float32)
    differences = rows[:, None] - rows
    differences.reshape(len(rows) ** 2, len(values))[:: len(rows) + 1] = np.nan
    return differences.T


def is_drafting(kinematics: Kinematics) -> BoolArray:
    """Return a (frames, runners) mask: a rival is within DRAFT_RADIUS_M of the point DRAFT_AHEAD_M ahead."""
    ahead_m, outside_m = (
        -compute_pairwise_differences(kinematics.metres_to_go),
        compute_pairwise_differences(kinematics.metres_off_rail),
    )
    return np.any((ahead_m - DRAFT_AHEAD_M) ** 2 + outside_m**2 <= DRAFT_RADIUS_M**2, axis=2)


def compute_frame_ground_lost(kinematics: Kinematics) -> FloatArray:
    """Return metres lost in each frame, as (frames, runners): metres off the rail times radians turned."""
    radians = kinematics.curvature * (lag_frames(kinematics.metres_to_go) - kinematics.metres_to_go)
    return kinematics.metres_off_rail * radians


def compute_ground_lost(kinematics: Kinematics) -> FloatArray:
    """Return cumulative metres lost, as (frames, runners)."""
    return np.nancumsum(compute_frame_ground_lost(kinematics), axis=0) + kinematics.metres_off_rail * 0
