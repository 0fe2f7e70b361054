"""One poll's response for a live race, in the replay's encoding, for assets/live/."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from horace.core.live.store import LiveUpdate
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import ReplayFrames
from horace.dashboard.components import formatters, race_labels, saddle_cloths
from horace.dashboard.panels.live.summaries import summarize_race
from horace.dashboard.panels.replay import descriptions, payload, timelines

SLOW_RACE_SPEED = 14.0  # m/s, which sizes the time axis until the race outlasts it
PAR_TIMELINE = timelines.Timeline("Against par", "par", "Speed as a percentage of par for the section", 1)


def build_live_payload(update: LiveUpdate, units: str) -> dict[str, Any]:
    state = update.state
    has_distance = pd.notna(state["race"]["distance_m"])
    body = summarize_race(state) | {
        "conditions": race_labels.format_race_conditions(state["race"], units) if has_distance else "",
        "runners": [_serialize_runner(runner) for runner in state["runners"]],
    }
    if update.frames is None:
        return body
    series = _encode_series(update, units)
    finish_seconds = [runner["finish_seconds"] for runner in state["runners"] if runner["finish"] == 1]
    body |= {
        "revision": state["revision"],
        "firstFrame": update.first_frame,
        "finalCount": state["final_count"],
        "frameSeconds": state["frame_seconds"],
        "clockStart": state["clock_start_seconds"],
        "winningTime": finish_seconds[0] if finish_seconds else None,
        "series": series,
    }
    return body | (
        {"layout": _serialize_layout(state, update.layout, series, units)} if update.layout else {}
    )


def _encode_series(update: LiveUpdate, units: str) -> dict[str, Any]:
    assert update.frames is not None
    state, grids = update.state, update.frames.transpose(1, 0, 2)
    seconds = (update.first_frame + np.arange(len(update.frames))) * state["frame_seconds"]
    grids_by_name = defaultdict(lambda: grids[0] * np.nan, zip(state["series"], grids, strict=True))
    frames = ReplayFrames(seconds - state["clock_start_seconds"], grids_by_name)
    finish, finish_seconds = np.array([[row["finish"], row["finish_seconds"]] for row in state["runners"]]).T
    series = payload.encode_series(frames, finish, finish_seconds, units)
    if "par_ratio" in state["series"]:
        series["par"] = payload.delta_encode(100 * frames["par_ratio"], 1)
    return series


def _serialize_runner(runner: dict[str, Any]) -> dict[str, Any]:
    details = [
        runner["jockey"] if pd.notna(runner["jockey"]) else "",
        formatters.format_odds(runner["odds"]) if pd.notna(runner["odds"]) else "",
    ]
    if pd.notna(runner["forecast_probability"]):
        details.append(f"forecast {formatters.format_percent(runner['forecast_probability'])}")
    serialized = {
        "number": runner["program_number"],
        "name": descriptions.format_runner_name(runner),
        "jockey": (detail_text := " · ".join(filter(None, details))),
        "comment": detail_text,
        "cloth": saddle_cloths.get_cloth_colours(runner["program_number"]),
        "missingReason": "stopped" if runner.get("is_stopped") else "no signal",
        "finishFrame": None,
    }
    if pd.isna(runner.get("finish")):
        return serialized
    margin_m = runner["behind_winner_m"]
    return serialized | {
        "finishFrame": runner["finish_frame"],
        "place": f"{runner['finish']:.0f}",
        "margin": formatters.format_lengths(margin_m) if runner["finish"] > 1 else "",
        "time": formatters.format_race_time(runner["finish_seconds"]),
    }


def _serialize_layout(
    state: dict[str, Any], layout: dict[str, Any], series: dict[str, Any], units: str
) -> dict[str, Any]:
    race_row, par = state["race"], layout["par"]
    rail = np.array(layout["rail"]) @ [1, 1j]
    geometry = CourseGeometry(rail, np.array(layout["metres_to_go"]), layout["hand"], layout["skew"])
    charts = timelines.select_timelines(series, units, len(state["runners"]))
    if "par" in series:
        charts["par"] = asdict(PAR_TIMELINE)
    return {
        "course": payload.serialize_course(race_row, geometry, units),
        "charts": charts,
        "estimates": payload.serialize_estimates(series),
        "units": payload.serialize_units(units),
        "minDuration": race_row["distance_m"] / SLOW_RACE_SPEED,
        "parRaceCount": par.get("races", 0),
        "parCalls": [
            {
                "label": descriptions.format_call_label(to_go, race_row["distance_m"], units),
                "toGo": to_go,
                "t": seconds,
            }
            for to_go, seconds in zip(par.get("metres_to_go", ()), par.get("seconds", ()), strict=True)
        ],
    }
