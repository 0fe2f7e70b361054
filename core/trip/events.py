"""Trip events that every tier supports: lead changes, moves through the field and EFP swings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import lag_frames
from horace.core.trip.context import CLEAR_M, TripContext

SETTLE_SECONDS = 8.0  # earlier positions reflect only the start
LEAD_SECONDS = 2.0  # a shorter lead is ignored, unless it lasts to the wire
MOVE_SECONDS = 12.0  # about a furlong
MOVE_RIVALS = 3  # minimum rivals passed; 2 in a field of three
SWING_SECONDS = 5.0
SWING_EFP = 0.15  # about one place in a field of eight


class TripEvent(NamedTuple):
    """An event in one runner's trip. The unit of `size` depends on `kind`:

    slow_start  metres behind the field's median
    checked     m/s lost
    boxed_in    seconds
    wide        mean metres off the rail
    lead        1 if it took over from another, and 0 for the first leader
    move, fade  places gained, or lost
    swing       the change in EFP, negative for an improvement
    """

    runner: int
    kind: str
    first_frame: int
    last_frame: int
    size: float = np.nan
    lost_m: float = 0.0
    turn_name: str = ""  # set for "wide" events


def find_lead_changes(context: TripContext) -> Iterator[TripEvent]:
    """Yield a "lead" event for the first clear leader after SETTLE_SECONDS, and for each later one."""
    is_racing = np.r_[True, context.leader_metres_to_go[:-1] > 0]  # includes the first frame past the wire
    frames = np.flatnonzero(
        context.full_field_mask & is_racing & (context.trajectory.elapsed_seconds >= SETTLE_SECONDS)
    )
    if len(frames) == 0 or context.metres_to_go.shape[1] < 2:
        return
    metres_to_go = np.nan_to_num(context.metres_to_go[frames], nan=np.inf)
    leading_two = np.partition(metres_to_go, 1, axis=1)
    leader = np.where(leading_two[:, 1] - leading_two[:, 0] >= CLEAR_M, metres_to_go.argmin(axis=1), -1)
    starts = np.flatnonzero(np.diff(leader, prepend=-2)).tolist()
    current_leader = -1
    for start, stop in zip(starts, [*starts[1:], len(frames)], strict=True):
        is_sustained = (
            stop - start >= context.count_frames(LEAD_SECONDS) or not is_racing[frames[stop - 1] + 1 :].any()
        )
        if is_sustained and leader[start] not in (-1, current_leader):
            frame = int(frames[start])
            yield TripEvent(leader[start], "lead", frame, frame, float(current_leader >= 0))
            current_leader = leader[start]


def find_moves(context: TripContext) -> Iterator[TripEvent]:
    """Yield each runner's largest gain ("move") and loss ("fade") of places within MOVE_SECONDS."""
    window_frames = context.count_frames(MOVE_SECONDS)
    if window_frames >= len(context.metres_to_go):
        return
    usable_mask = context.is_valid_throughout(window_frames)[window_frames:] & (
        context.trajectory.elapsed_seconds[:-window_frames, None] >= SETTLE_SECONDS
    )
    # Positions are comparable only if the same runners are observed in both frames.
    position = context.trajectory.interpolated.position
    unobserved_mask = np.isnan(position)
    is_comparable = (context.measured_mask[:-window_frames] & context.measured_mask[window_frames:]) | (
        unobserved_mask[:-window_frames] & unobserved_mask[window_frames:]
    )
    usable_mask &= is_comparable.all(axis=1, keepdims=True)
    places_gained = np.nan_to_num(position[:-window_frames] - position[window_frames:]) * usable_mask
    rivals_passed = context.count_rivals_passed(slice(-window_frames), slice(window_frames, None))
    min_rivals = np.clip(rivals_passed.shape[1] - 1, 2, MOVE_RIVALS)
    for kind, sign in (("move", 1), ("fade", -1)):
        place_changes = sign * places_gained * (sign * rivals_passed >= min_rivals)
        best_frames, max_changes = place_changes.argmax(axis=0), place_changes.max(axis=0)
        for runner in np.flatnonzero(max_changes >= min_rivals).tolist():
            yield TripEvent(
                runner, kind, best_frames[runner], best_frames[runner] + window_frames, max_changes[runner]
            )


def find_largest_swings(context: TripContext, efp: FloatArray) -> list[TripEvent]:
    """Return each runner's largest change of `efp`, (scored frames, runners), within SWING_SECONDS.

    Windows in which any runner is repaired, appears or disappears are excluded, since that moves every EFP.
    """
    window_frames, scored_frame_count = context.count_frames(SWING_SECONDS), len(efp)
    if window_frames >= scored_frame_count:
        return []
    discontinuity_mask = context.trajectory.repaired | (
        context.measured_mask != lag_frames(context.measured_mask)
    )
    discontinuity_counts = discontinuity_mask.any(axis=1).cumsum()[:scored_frame_count]
    usable_mask = (
        context.is_valid_throughout(window_frames)[window_frames:scored_frame_count]
        & (discontinuity_counts[window_frames:] == discontinuity_counts[:-window_frames])[:, None]
    )
    usable_mask &= (
        context.trajectory.elapsed_seconds[: scored_frame_count - window_frames, None] >= SETTLE_SECONDS
    )
    change = np.nan_to_num(efp[window_frames:] - efp[:-window_frames]) * usable_mask
    return [
        TripEvent(runner, "swing", first_frame, first_frame + window_frames, change[first_frame, runner])
        for runner, first_frame in enumerate(np.abs(change).argmax(axis=0).tolist())
        if change[first_frame, runner]
    ]
