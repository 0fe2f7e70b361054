"""Trip events that need tracking: slow starts, traffic trouble and wide turns."""

from collections.abc import Iterator

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.frame_series import compute_field_mean, divide_or_nan, lag_frames
from horace.core.trip.context import TripContext, find_true_intervals
from horace.core.trip.events import SETTLE_SECONDS, TripEvent
from horace.core.trip.losses import MIN_REPORTED_LOSS_M
from horace.core.units import CLEARANCE_M, LENGTH_M

BREAK_SECONDS = 4.0  # the field is at racing speed, and tactics have not yet reordered it
SLOW_START_M = 1.25 * LENGTH_M  # an ordinary break spreads a field over a length either way
PATH_M = 1.2  # the lateral space that one horse occupies
HEELS_M = 2 * LENGTH_M  # a rival in the same path blocks a runner within this distance
CHECK_SECONDS = 2.0
CHECK_SPEED = 0.8  # m/s; a tiring horse takes ten seconds to lose as much
CHECK_JITTERS = 6.0  # minimum ratio to the runner's mean speed change, to exclude sensor noise
CHECK_M = LENGTH_M / 2  # minimum ground lost for a check to be reported
RECOVERY_SECONDS = 4.0  # maximum duration over which a check's loss is summed
BOXED_SECONDS = 3.0
BOXED_SHARE = 0.4  # final fraction of the race; earlier, riders seek cover
WIDE_PATHS = 3
CROSSING_M = 40.0  # the distance run while moving one path towards the rail
MEASURED_SHARE = 0.8  # minimum fraction of a turn's frames that must be measured
SAMPLE_M = 4.0  # about a frame


def compute_paths_wide(metres_off_rail: FloatArray) -> FloatArray:
    """Convert metres off the rail to a path number, where 1 is against the rail."""
    return np.maximum(np.round(1 + (metres_off_rail - CLEARANCE_M) / PATH_M), 1)


def measure_break(context: TripContext) -> tuple[int, FloatArray]:
    """Return the frame at BREAK_SECONDS, and each runner's metres ahead of the field's median in it."""
    frame = min(
        int(np.searchsorted(context.trajectory.elapsed_seconds, BREAK_SECONDS)), len(context.metres_to_go) - 1
    )
    metres_to_go = np.where(context.valid_mask[frame], context.metres_to_go[frame], np.nan)
    valid_to_go = metres_to_go[~np.isnan(metres_to_go)]
    return frame, (
        np.median(valid_to_go) if 2 * len(valid_to_go) > len(metres_to_go) else np.nan
    ) - metres_to_go


def find_slow_starts(context: TripContext) -> Iterator[TripEvent]:
    """Yield a "slow_start" event for each runner that is SLOW_START_M or more behind at the break."""
    frame, ahead_m = measure_break(context)
    for runner in np.flatnonzero((ahead_m <= -SLOW_START_M) & context.valid_mask[: frame + 1].all(axis=0)):
        yield TripEvent(int(runner), "slow_start", 0, frame, -ahead_m[runner], -ahead_m[runner])


def find_traffic_trouble(context: TripContext) -> Iterator[TripEvent]:
    """Yield the "checked" and "boxed_in" events."""
    blocked_mask = (
        (context.rival_ahead_m > LENGTH_M / 2)
        & (context.rival_ahead_m < HEELS_M)
        & (np.abs(context.rival_outside_m) < PATH_M * 0.75)
    ).any(axis=2)
    yield from _find_checks(context, blocked_mask)
    yield from _find_boxed_in(context, blocked_mask)


def _find_checks(context: TripContext, blocked_mask: BoolArray) -> Iterator[TripEvent]:
    """Yield each sharp loss of speed that starts directly behind a rival."""
    window_frames, speed = context.count_frames(CHECK_SECONDS), context.trajectory.interpolated.speed
    usable_mask = (
        context.is_valid_throughout(window_frames)
        & (context.trajectory.elapsed_seconds[:, None] > SETTLE_SECONDS)
        & ~context.trajectory.pulled_up
    )
    speed_loss = lag_frames(speed, window_frames) - speed
    candidate_mask = usable_mask & lag_frames(blocked_mask, window_frames) & (speed_loss >= CHECK_SPEED)
    if not candidate_mask.any():
        return
    relative_speed = speed - _compute_field_speed(context)
    change = lag_frames(relative_speed, window_frames) - relative_speed
    jitter = divide_or_nan(np.nansum(np.abs(change) * usable_mask, axis=0), usable_mask.sum(axis=0))
    drop = np.minimum(change, speed_loss)
    previous_end_frames = np.full(speed.shape[1], -1)
    for runner, first_frame, last_frame in find_true_intervals(
        candidate_mask & (drop >= np.maximum(CHECK_JITTERS * jitter, CHECK_SPEED))
    ):
        if (start := first_frame - window_frames) <= previous_end_frames[runner]:
            continue
        recovery_rows = slice(first_frame, first_frame + context.count_frames(RECOVERY_SECONDS))
        is_slower = context.valid_mask[recovery_rows, runner] & (
            relative_speed[recovery_rows, runner] < relative_speed[start, runner]
        )
        end = previous_end_frames[runner] = first_frame + int(np.cumprod(is_slower).sum()) - 1
        # Only speed below the field's counts as ground lost.
        deficit = min(relative_speed[start, runner], 0) - relative_speed[start : end + 1, runner]
        lost_m = np.nansum(np.maximum(deficit, 0)) * context.row_seconds
        if lost_m >= CHECK_M:
            yield TripEvent(
                runner, "checked", start, end, drop[first_frame : last_frame + 1, runner].max(), lost_m
            )


def _compute_field_speed(context: TripContext) -> FloatArray:
    """Return the field's mean speed at each runner's point of the course, to cancel fences and turns."""
    marks = np.arange(0, context.trajectory.total_m, SAMPLE_M)
    speeds = [
        np.interp(marks, metres_to_go[valid_mask][::-1], speed[valid_mask][::-1], np.nan, np.nan)
        for metres_to_go, speed, valid_mask, pulled_up in zip(
            context.metres_to_go.T,
            context.trajectory.interpolated.speed.T,
            context.valid_mask.T,
            context.trajectory.pulled_up,
            strict=True,
        )
        if valid_mask.any() and not pulled_up
    ]
    return np.interp(context.metres_to_go, marks, compute_field_mean(np.transpose(speeds))[:, 0])


def _find_boxed_in(context: TripContext, blocked_mask: BoolArray) -> Iterator[TripEvent]:
    """Yield each runner's longest interval with rivals ahead and outside, and the rail or a rival inside."""
    late_frame = int(
        np.argmax(context.leader_metres_to_go <= BOXED_SHARE * context.trajectory.total_m)
    ) or len(blocked_mask)
    outside_m = context.rival_outside_m[late_frame:]
    is_beside = (np.abs(context.rival_ahead_m[late_frame:]) < LENGTH_M) & (
        np.abs(np.abs(outside_m) - PATH_M) < PATH_M / 2
    )
    is_on_rail = compute_paths_wide(context.trajectory.interpolated.metres_off_rail[late_frame:]) == 1
    is_enclosed = (is_beside & (outside_m > 0)).any(axis=2) & (
        is_on_rail | (is_beside & (outside_m < 0)).any(axis=2)
    )
    intervals = sorted(
        find_true_intervals(is_enclosed & (blocked_mask & context.valid_mask)[late_frame:]),
        key=lambda interval: interval[2] - interval[1],
    )
    for runner, first_frame, last_frame in {interval[0]: interval for interval in intervals}.values():
        if (seconds := (last_frame - first_frame) * context.row_seconds) >= BOXED_SECONDS:
            yield TripEvent(runner, "boxed_in", late_frame + first_frame, late_frame + last_frame, seconds)


def measure_turn_widths(context: TripContext) -> Iterator[tuple[BoolArray, FloatArray]]:
    """Yield, per turn, its (frames, runners) measured mask and each runner's mean metres off the rail."""
    for turn in context.turns:
        turn_mask = (context.metres_to_go <= turn.from_m) & (context.metres_to_go >= turn.to_m)
        measured_mask = turn_mask & context.valid_mask
        frame_counts = measured_mask.sum(axis=0)
        is_complete = (frame_counts >= MEASURED_SHARE * turn_mask.sum(axis=0)) & (
            context.metres_to_go < turn.to_m
        ).any(axis=0)
        total_off_rail_m = context.trajectory.interpolated.metres_off_rail.sum(axis=0, where=measured_mask)
        yield (
            measured_mask,
            divide_or_nan(total_off_rail_m, frame_counts * (is_complete & ~context.trajectory.pulled_up)),
        )


def find_wide_turns(
    context: TripContext, turn_widths: list[tuple[BoolArray, FloatArray]]
) -> Iterator[TripEvent]:
    """Yield a "wide" event for each turn on which a runner lost ground against the field's median path.

    That is each turn WIDE_PATHS wide that cost MIN_REPORTED_LOSS_M or, if only their sum did, the costliest.
    """
    if not turn_widths:
        return
    widths_m = np.array([width_m for _, width_m in turn_widths])
    radians = np.array([[turn.radians] for turn in context.turns])
    extra_m = np.nan_to_num(
        (widths_m - np.ma.median(np.ma.masked_invalid(widths_m), axis=1).filled(np.nan)[:, None]) * radians
    )
    paths = compute_paths_wide(widths_m)
    wide_mask = (paths >= WIDE_PATHS) & (extra_m >= MIN_REPORTED_LOSS_M)
    is_cumulative = ~wide_mask.any(axis=0) & (extra_m.sum(axis=0) >= MIN_REPORTED_LOSS_M)
    wide_mask |= is_cumulative & (extra_m == extra_m.max(axis=0)) & (paths > 1)
    for index, runner in np.argwhere(wide_mask).tolist():
        turn_name = (
            "home turn" if index == len(turn_widths) - 1 else f"turn {index + 1}" if index else "first turn"
        )
        frames = np.flatnonzero(turn_widths[index][0][:, runner]).tolist()
        width_m = widths_m[index, runner]
        lost_m = (width_m - np.nanmin(widths_m[index])) * radians[index, 0]
        yield TripEvent(runner, "wide", frames[0], frames[-1], width_m, lost_m, turn_name)


def measure_draw_loss(context: TripContext) -> FloatArray:
    """Return the metres of ground that each runner's draw forced, up to the end of the first turn.

    The forced path crosses from its stall by a path every CROSSING_M, and stays outside each rival from a
    lower stall that is alongside and inside it. It is never wider than the actual path.
    """
    kinematics, draw = context.trajectory.interpolated, context.trajectory.draw
    if not context.turns:
        return draw * 0
    frames = slice(int((context.metres_to_go >= context.turns[0].to_m).sum(axis=0).max()) + 1)
    to_go, off_rail = context.metres_to_go[frames], kinematics.metres_off_rail[frames]
    is_holding_out = (
        (draw[None, :] < draw[:, None])
        & (np.abs(context.rival_ahead_m[frames]) < LENGTH_M)
        & (context.rival_outside_m[frames] < -PATH_M / 2)
    )
    held_m = np.where(is_holding_out, off_rail[:, None, :] + PATH_M, 0).max(axis=2)
    crossing_m = off_rail[0] - (to_go[0] - to_go) * PATH_M / CROSSING_M
    forced_m = np.fmax(held_m, crossing_m)
    forced_m = np.minimum(forced_m, off_rail) - CLEARANCE_M
    forced_m = np.maximum(forced_m, 0)
    radians = kinematics.curvature[frames] * (lag_frames(to_go) - to_go) * (to_go >= context.turns[0].to_m)
    return np.maximum(np.nansum(forced_m * radians, axis=0), 0) + draw * 0
