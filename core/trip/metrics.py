"""Summary metrics of each runner's trip. A metric is NaN where its input data is incomplete."""

import numpy as np

from horace.core.domain import traffic
from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import (
    compute_field_mean,
    compute_moving_mean,
    divide_or_nan,
    find_crossing_frames,
    interpolate_at_frames,
)
from horace.core.domain.sectionals import compute_call_marks
from horace.core.trip.context import CLOSING_M, MIN_TURN_CURVATURE, TripContext
from horace.core.trip.events import TripEvent
from horace.core.trip.trouble import measure_break, measure_draw_loss

PEAK_SECONDS = 4.0  # window of the mean speed; a shorter peak may be sensor noise

METRIC_NAMES = (
    "early_position",  # 0 is first and 1 is last
    "late_speed",  # m/s from the closing call to the wire
    "finishing_speed_pct",
    "beaten_m",
    "peak_speed",
    "metres_run",
    "metres_off_rail",
    "turn_metres_off_rail",
    "ground_lost_m",  # relative to a trip on the rail
    "draw_lost_m",  # the part of ground_lost_m that the draw forced
    "break_m",  # metres ahead of the field's median, just after the start
    "drafting_seconds",
    "start_lost_m",
    "traffic_lost_m",
    "boxed_seconds",
)


def compute_trip_metrics(context: TripContext, events: list[TripEvent]) -> dict[str, FloatArray]:
    """Return a (runners,) array for each of METRIC_NAMES."""
    trajectory, kinematics = context.trajectory, context.trajectory.interpolated
    metrics: dict[str, FloatArray] = dict.fromkeys(METRIC_NAMES, np.full(len(trajectory.faults), np.nan))
    is_field_observed = (~np.isnan(kinematics.position)).any(axis=0).mean() >= 0.5
    if is_field_observed:
        early_positions = kinematics.position[context.early_frame]
        metrics["early_position"] = divide_or_nan(early_positions - 1, (~np.isnan(early_positions)).sum() - 1)
    if context.is_tracked:
        individual_metrics, field_metrics = _compute_tracking_metrics(context, events)
        metrics |= individual_metrics | (field_metrics if is_field_observed else {})
    elif trajectory.finished:
        metrics |= {"late_speed": _compute_closing_speed(context), "beaten_m": kinematics.gap_m[-1]}
    metrics["finishing_speed_pct"] = (
        100 * metrics["late_speed"] * trajectory.finish_seconds / context.race.distance_m
    )
    return metrics


def _compute_closing_speed(context: TripContext) -> FloatArray:
    """Return each runner's mean speed over the sections after the closing call."""
    marks, speed = context.leader_metres_to_go, context.trajectory.interpolated.speed
    offsets_m = np.nan_to_num(np.abs(marks[:-1] - CLOSING_M), nan=np.inf)
    if len(marks) < 2 or (call := int(offsets_m.argmin())) == len(marks) - 2:
        return speed[-1]
    return marks[call] / (-np.diff(marks[call:])[:, None] / speed[call + 1 :]).sum(axis=0)


def _compute_tracking_metrics(
    context: TripContext, events: list[TripEvent]
) -> tuple[dict[str, FloatArray], dict[str, FloatArray]]:
    """Return the metrics that need only the runner's own path, and those that need most of the field."""
    trajectory, kinematics, finish_seconds = (
        context.trajectory,
        context.trajectory.interpolated,
        context.trajectory.finish_seconds,
    )
    rows = np.arange(len(context.metres_to_go))
    last_call_m = compute_call_marks(context.race.distance_m, context.race.units)[-2:][:1]
    call_rows, wire_rows = find_crossing_frames(context.metres_to_go, np.r_[last_call_m, 0])
    racing_mask = rows[:, None] <= wire_rows
    nan_if_incomplete = np.where(
        ~np.isnan(finish_seconds) & ~(np.isnan(context.metres_to_go) & racing_mask).any(axis=0), 1, np.nan
    )
    turn_mask = racing_mask & (kinematics.curvature > MIN_TURN_CURVATURE)
    half_width = context.count_frames(PEAK_SECONDS / 2)
    # One speed converts every finish time to a margin, so that margins follow the finishing order.
    wire_speed = compute_field_mean(interpolate_at_frames(kinematics.speed, wire_rows[None]))[0]

    def sum_events(kind: str, field: str) -> FloatArray:
        totals = np.zeros(len(finish_seconds))
        for event in events:
            if event.kind == kind:
                totals[event.runner] += getattr(event, field)
        return totals * nan_if_incomplete

    individual_metrics = {
        "late_speed": divide_or_nan(
            last_call_m, finish_seconds - np.interp(call_rows, rows, trajectory.seconds)
        ),
        "peak_speed": np.fmax.reduce(
            np.where(
                context.valid_mask, compute_moving_mean(kinematics.speed, half_width, half_width), np.nan
            )
        )
        * nan_if_incomplete,
        "metres_run": interpolate_at_frames(kinematics.metres_run, wire_rows[None])[0] * nan_if_incomplete,
        "metres_off_rail": divide_or_nan(
            kinematics.metres_off_rail.sum(axis=0, where=racing_mask), racing_mask.sum(axis=0)
        )
        * nan_if_incomplete,
        "turn_metres_off_rail": divide_or_nan(
            kinematics.metres_off_rail.sum(axis=0, where=turn_mask), turn_mask.sum(axis=0)
        )
        * nan_if_incomplete,
        "ground_lost_m": interpolate_at_frames(traffic.compute_ground_lost(kinematics), wire_rows[None])[0]
        * nan_if_incomplete,
    }
    field_metrics = {
        "break_m": measure_break(context)[1],
        "drafting_seconds": (traffic.is_drafting(kinematics) & racing_mask).sum(axis=0)
        * context.row_seconds
        * nan_if_incomplete,
        "beaten_m": (finish_seconds - np.fmin.reduce(finish_seconds)) * wire_speed,
        "start_lost_m": sum_events("slow_start", "lost_m"),
        "traffic_lost_m": sum_events("checked", "lost_m"),
        "boxed_seconds": sum_events("boxed_in", "size"),
        "draw_lost_m": measure_draw_loss(context) * nan_if_incomplete,
    }
    return individual_metrics, field_metrics
