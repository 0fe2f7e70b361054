"""What a comment needs besides the result: each runner's place and gap at the calls, and its path on turns.

A gap is the metres behind the leader. The leader's is negative: its lead over the second.
"""

from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.sectionals import compute_call_marks
from horace.core.trip.context import TripContext
from horace.core.trip.events import TripEvent
from horace.core.trip.pace_upgrade import find_closing_marks
from horace.core.trip.trouble import compute_paths_wide

MAX_EARLY_SHARE = 0.5  # a first call after this fraction of the race does not show early position
MAX_CLOSING_M = 610.0  # three furlongs; a closing call further out does not show the finish
LATE_M = 100.0  # metres to go at which a change of lead is late

_CALL_COLUMNS = [
    *("early_place", "early_gap_m", "early_runners"),
    *("closing_place", "closing_gap_m"),
    "late_gap_m",  # at LATE_M; tracking only
    "best_place",  # from the early call to the wire
]
COMMENT_INPUT_TYPES = dict.fromkeys(_CALL_COLUMNS, "float") | {"path_phrase": "str"}


def measure_tracked_inputs(
    context: TripContext, events: list[TripEvent], turn_widths: list[FloatArray]
) -> dict[str, Any]:
    """Return a (runners,) array for each of COMMENT_INPUT_TYPES. Without tracking, the calls are NaN.

    `turn_widths` has each turn's mean metres off the rail per runner.
    """
    runner_count = context.metres_to_go.shape[1]
    missing = np.full(runner_count, np.nan)
    inputs: dict[str, Any] = dict.fromkeys(_CALL_COLUMNS, missing)
    inputs["path_phrase"] = np.array(_describe_paths(runner_count, events, turn_widths), object)
    if not context.is_tracked or runner_count < 2:
        return inputs
    kinematics = context.trajectory.interpolated

    def measure_call(frame: int) -> tuple[FloatArray, FloatArray]:
        if not context.full_field_mask[frame]:
            return missing, missing
        places, gaps_m = kinematics.position[frame], kinematics.gap_m[frame]
        return places, np.where(places == 1, -np.sort(gaps_m)[1], gaps_m)

    def find_call_frame(metres_to_go: float) -> int:
        return context.find_full_field_frame(int(np.argmax(context.leader_metres_to_go <= metres_to_go)))

    if context.early_frame:  # 0 if the recording ends before the early call
        inputs["early_place"], inputs["early_gap_m"] = measure_call(context.early_frame)
        inputs["early_runners"] = np.full(runner_count, float((~np.isnan(inputs["early_place"])).sum()))
    if context.trajectory.finished:
        closing_m = compute_call_marks(context.race.distance_m, context.race.units)[-2:][0]
        inputs["closing_place"], inputs["closing_gap_m"] = measure_call(find_call_frame(closing_m))
        inputs["late_gap_m"] = measure_call(find_call_frame(LATE_M))[1]
        racing_frames = slice(context.early_frame, context.trajectory.scored_frame_count + 1)
        inputs["best_place"] = np.fmin.reduce(kinematics.position[racing_frames], initial=np.nan)
    return inputs


def _describe_paths(runner_count: int, events: list[TripEvent], turn_widths: list[FloatArray]) -> list[str]:
    if not turn_widths:
        return [""] * runner_count
    phrases = ["saved ground" * int(paths == 1) for paths in compute_paths_wide(np.max(turn_widths, axis=0))]
    wide_events = [event for event in events if event.kind == "wide"]
    for runner in {event.runner for event in wide_events}:
        turns = [event for event in wide_events if event.runner == runner]
        paths = compute_paths_wide(np.array([event.size for event in turns]))
        path_range = "-".join(dict.fromkeys(f"{count:.0f}" for count in (paths.min(), paths.max())))
        if len(turns) == 1:
            location = turns[0].turn_name
        elif len(turns) < len(turn_widths):
            location = f"on {len(turns)} turns"
        else:
            location = "both turns" if len(turns) == 2 else "every turn"
        phrases[runner] = f"{path_range} wide {location}"
    return phrases


def fill_sectional_inputs(rides: pd.DataFrame, races: pd.DataFrame, splits: pd.DataFrame) -> pd.DataFrame:
    """Return `rides` with the call columns of `races` taken from `splits`, as the feed published them.

    `races` has `race_id` and `distance_m` for the races that have sectionals and no tracking.
    """
    calls = splits.merge(races[["race_id", "distance_m"]]).merge(rides[RIDE_KEY])
    call_key = [calls["race_id"], calls["metres_to_go"]]
    seconds = calls["seconds"].groupby(call_key)
    leader_speed = (calls["distance_m"] - calls["metres_to_go"]) / seconds.transform("min")
    gap_m = calls["behind_m"].fillna((calls["seconds"] - seconds.transform("min")) * leader_speed)
    place = calls["position"].fillna(gap_m.groupby(call_key).rank(method="first"))
    lead_m = gap_m.where(place > 1).groupby(call_key).transform("min")
    lead_m = lead_m.mask((place == 1).groupby(call_key).transform("sum") > 1, 0)
    calls = calls[[*RIDE_KEY, "metres_to_go", "distance_m"]].assign(
        place=place,
        gap_m=gap_m.mask(place == 1, -lead_m),
        runners=np.fmax(place.groupby(call_key).transform("max"), place.groupby(call_key).transform("count")),
    )
    running_calls = calls[calls["metres_to_go"] > 0]
    to_go, marks = running_calls["metres_to_go"], running_calls.groupby("race_id")["metres_to_go"]
    is_early = (to_go == marks.transform("max")) & (
        to_go >= (1 - MAX_EARLY_SHARE) * running_calls["distance_m"]
    )
    is_closing = (to_go == running_calls["race_id"].map(find_closing_marks(splits))) & (
        to_go <= MAX_CLOSING_M
    )
    running_calls = running_calls.set_index(RIDE_KEY)
    inputs = pd.concat(
        [
            running_calls.loc[is_early.to_numpy(), ["place", "gap_m", "runners"]].add_prefix("early_"),
            running_calls.loc[is_closing.to_numpy(), ["place", "gap_m"]].add_prefix("closing_"),
            calls.groupby(RIDE_KEY)["place"].min().rename("best_place"),
        ],
        axis=1,
    )
    inputs = inputs.reindex(pd.MultiIndex.from_frame(rides[RIDE_KEY])).set_axis(rides.index).astype(float)
    return rides.fillna(inputs)
