"""The trip analysis of one race: each runner's metrics, events and comment inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.race import Race
from horace.core.domain.trajectory import RaceTrajectory
from horace.core.trip import trouble
from horace.core.trip.comment_inputs import COMMENT_INPUT_TYPES, measure_tracked_inputs
from horace.core.trip.context import TripContext
from horace.core.trip.events import SWING_EFP, TripEvent, find_largest_swings, find_lead_changes, find_moves
from horace.core.trip.metrics import METRIC_NAMES, compute_trip_metrics

TRIP_COLUMN_TYPES = dict.fromkeys((*METRIC_NAMES, "key_seconds"), "float") | COMMENT_INPUT_TYPES


@dataclass(frozen=True)
class TripAnalysis:
    metrics: dict[str, Any]  # a (runners,) array for each column of TRIP_COLUMN_TYPES
    events: dict[str, Any]  # columns of the `moments` dataset, with the runner's index in `runner`


def analyze_trips(race: Race, trajectory: RaceTrajectory, efp: FloatArray | None) -> TripAnalysis:
    """Analyze every runner's trip. `efp` has shape (scored frames, runners), or is None if unscored."""
    context = TripContext(race, trajectory)
    swings = [] if efp is None else find_largest_swings(context, efp)
    events = [
        *find_lead_changes(context),
        *find_moves(context),
        *(swing for swing in swings if abs(swing.size) >= SWING_EFP),
    ]
    turn_widths = list(trouble.measure_turn_widths(context)) if context.is_tracked else []
    if context.is_tracked:
        events += [
            *trouble.find_slow_starts(context),
            *trouble.find_traffic_trouble(context),
            *trouble.find_wide_turns(context, turn_widths),
        ]
    key_seconds = np.full(len(race.program_numbers), np.nan)
    for swing in swings:
        key_seconds[swing.runner] = trajectory.seconds[swing.last_frame]
    metrics = {
        **compute_trip_metrics(context, events),
        **measure_tracked_inputs(context, events, [width for _, width in turn_widths]),
        "key_seconds": key_seconds,
    }
    return TripAnalysis(metrics, _build_event_columns(context, events) if events else {})


def _build_event_columns(context: TripContext, events: list[TripEvent]) -> dict[str, Any]:
    runner, kind, first_frames, last_frames, size, lost_m, turn_names = zip(
        *sorted(events, key=lambda event: event.first_frame), strict=True
    )
    return {
        "runner": np.array(runner),
        "kind": np.array(kind, object),
        "seconds": context.trajectory.seconds[list(first_frames)].round(3),
        "end_seconds": context.trajectory.seconds[list(last_frames)].round(3),
        "metres_to_go": context.metres_to_go[first_frames, runner].astype(np.float32),
        "size": np.array(size, np.float32),
        "lost_m": np.array(lost_m, np.float32),
        "place": np.array(turn_names, object),
    }
