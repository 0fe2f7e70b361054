"""The frame from which a faller, a pulled-up horse or a loose horse is no longer in the race.

Masks and speeds have shape (frames, runners).
"""

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.frame_series import compute_moving_mean
from horace.core.tracking.position_grid import PositionGrid

TROT_SPEED = 5.0  # m/s; a horse that is still racing never slows to this, even over a fence
TROT_SECONDS = 2.0  # window of the mean speed that is compared with TROT_SPEED
GALLOP_SPEED = 10.0  # m/s
ACCELERATION_SECONDS = 10.0  # after this even a slow starter is above TROT_SPEED
INCIDENT_SPEED_DEFICIT = 4.0  # m/s below the fastest runner: more than a clean jump or sensor noise costs


def compute_stopped_mask(grid: PositionGrid, speed: FloatArray, racing_mask: BoolArray) -> BoolArray:
    """Return true from when a runner slows to a trot before the wire. No later row is read.

    A field that walks away from a jumps start has not stopped, so some runner must have galloped first.
    """
    is_trotting = compute_moving_mean(speed, round(TROT_SECONDS / grid.row_seconds)) < TROT_SPEED
    gallop_seconds = np.logical_or.accumulate((speed > GALLOP_SPEED).any(axis=1)).cumsum() * grid.row_seconds
    is_under_way = gallop_seconds[:, None] > ACCELERATION_SECONDS
    return np.logical_or.accumulate(is_trotting & racing_mask & is_under_way, axis=0)


def compute_loose_mask(
    grid: PositionGrid, speed: FloatArray, racing_mask: BoolArray, did_not_finish: BoolArray
) -> BoolArray:
    """Return true from when a horse runs on without its rider.

    That is from when a stopped horse gallops again. A runner that never stops, but reaches the wire although
    the result says `did_not_finish` (runners,), leaves at its first incident, or at the start without one.
    """
    stopped_mask = compute_stopped_mask(grid, speed, racing_mask)
    is_incident = np.fmax.reduce(speed, axis=1, keepdims=True) - speed > INCIDENT_SPEED_DEFICIT
    is_incident &= racing_mask.all(axis=1, keepdims=True) & (
        grid.elapsed_seconds[:, None] > ACCELERATION_SECONDS
    )
    is_incident[0] = ~is_incident.any(axis=0)
    never_stops = did_not_finish & ~stopped_mask[-1] & ~racing_mask[-1]
    return np.logical_or.accumulate(
        (stopped_mask & (speed > GALLOP_SPEED)) | (never_stops & is_incident), axis=0
    )
