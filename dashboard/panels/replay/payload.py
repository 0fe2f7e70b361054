"""The JSON payload of a replay, sent once. Its keys are the interface to assets/replay/."""

from collections.abc import Container
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import find_last_valid_frames, rank_ascending, take_at_frames
from horace.core.domain.records import list_records
from horace.core.domain.sectionals import SECTION_M
from horace.core.models.specs import EXPLAINED_MODELS, MODEL_SPECS, SERVED_MODELS
from horace.core.queries import races
from horace.core.queries.races import RaceDetail
from horace.core.replay import trip_chart
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import ReplayFrames
from horace.core.units import LENGTH_M
from horace.dashboard.components import formatters, saddle_cloths
from horace.dashboard.panels.replay import descriptions, metric_columns, timelines
from horace.dashboard.panels.welfare import serialize_slowdown_events
from horace.dashboard.routing.page_context import PageContext

HEADLINE_SWING_COUNT = 3  # with no runner selected, only this many EFP swings are marked
MAX_SELECTED_RUNNERS = 2


def build_payload(
    race: RaceDetail, frames: ReplayFrames, geometry: CourseGeometry, context: PageContext
) -> dict[str, Any]:
    finish = np.array([descriptions.get_official_place(ride) for ride in race.ride_rows], float)
    finish_seconds = race.rides["finish_seconds"].to_numpy(float)
    series = encode_series(frames, finish, finish_seconds, context.units)
    timeline_specs = timelines.select_timelines(series, context.units, len(race.rides))
    estimates = serialize_estimates(series)
    default_estimate = next((name for name, estimate in estimates.items() if estimate["win"]), "efp")
    selected_numbers = dict.fromkeys(
        number for number in context.get_list("runners") if number in race.program_numbers
    )
    return {
        "id": race.race_row["race_id"],
        "seconds": frames.seconds.round(3).tolist(),
        "calls": None if frames.call_frames is None else frames.call_frames.tolist(),
        "hasOpenPaths": frames.call_frames is None and race.winning_time is not None,
        "series": series,
        "winningTime": race.winning_time,
        "runners": _serialize_runners(race, frames, context.units),
        "course": serialize_course(race.race_row, geometry, context.units),
        "fractions": _serialize_fractions(race, context),
        "events": sorted(
            [*_serialize_events(race, context.units), *serialize_slowdown_events(race)], key=itemgetter("t")
        ),
        "metrics": [column.title for column in metric_columns.select_metric_columns(race, context.units)],
        "charts": timeline_specs,
        "estimates": estimates,
        "units": serialize_units(context.units),
        "state": {
            "t": context.get_number("t", frames.seconds[0], frames.seconds[0], frames.seconds[-1]),
            "selected": [race.program_numbers.index(number) for number in selected_numbers][
                :MAX_SELECTED_RUNNERS
            ],
            "chart": context.get_choice("chart", timeline_specs, next(iter(timeline_specs))),
            "estimate": context.get_choice("estimate", estimates, default_estimate),
            "axis": context.get_choice("axis", ("time", "distance"), "time"),
            "overlay": context.get_choice("overlay", ("none", "path"), "none"),
            "camera": context.get_choice("camera", ("pack", "track"), "pack"),
        },
    }


def delta_encode(values: FloatArray, decimals: int) -> dict[str, Any]:
    """Quantize `values` (frames, runners) to `decimals` and delta-encode them, so that they compress well.

    `steps` has shape (runners, frames). Each is the integer change since the last non-NaN value,
    or None for NaN.
    """
    quantized = np.round(values * 10**decimals)
    if np.isfinite(quantized).all():
        return {"decimals": decimals, "deltas": np.diff(quantized.astype(int), axis=0, prepend=0).T.tolist()}
    forward_filled = np.nan_to_num(take_at_frames(quantized, find_last_valid_frames(~np.isnan(quantized))))
    deltas = (np.diff(forward_filled, axis=0, prepend=0) + quantized * 0).T
    json_deltas = np.nan_to_num(deltas).astype(int).astype(object)
    json_deltas[np.isnan(deltas)] = None
    return {"decimals": decimals, "deltas": json_deltas.tolist()}


def encode_series(
    frames: ReplayFrames, finish: FloatArray, finish_seconds: FloatArray, units: str
) -> dict[str, Any]:
    """Each series, converted to `units` and delta-encoded. All-NaN series are omitted."""
    series = {
        "x": (frames["x"], 2),
        "y": (frames["y"], 2),
        "toGo": (frames["metres_to_go"], 1),
        "row": (frames.compute_running_order(finish, finish_seconds), 0),
        "repaired": (frames["repaired"], 0),
        "position": (frames["position"], 0),
        "gap": (frames["gap_m"] / LENGTH_M, 2),
        "speed": (frames["speed"] / formatters.get_speed_unit(units)[1], 2),
        "rail": (frames["metres_off_rail"] / formatters.get_short_distance_unit(units)[1], 1),
        "win": (100 * frames["win_probability"], 1),
    }
    if not np.isnan(frames["efp_market"]).all():  # otherwise it equals `win`
        series["winRunning"] = 100 * frames["win_probability_running"], 1
    if "stride_frequency" in frames.series:
        series["stride"] = frames["stride_frequency"], 2
    for name in SERVED_MODELS:
        series |= {name: (frames[name], 3), f"{name}_rank": (rank_ascending(frames[name]), 0)}
        series[f"{name}_place"] = frames.compute_expected_place(name), 1
    return {
        name: delta_encode(values, decimals)
        for name, (values, decimals) in series.items()
        if not np.isnan(values).all()
    }


def serialize_estimates(series: Container[str]) -> dict[str, dict[str, Any]]:
    """`win` is the series of the win chance that knows as much of the odds, or None if it was not stored."""
    estimates = {}
    for name in filter(series.__contains__, SERVED_MODELS):
        win_key = "win" if name == "efp_market" or "efp_market" not in series else "winRunning"
        estimates[name] = {
            "label": MODEL_SPECS[name].label,
            "description": MODEL_SPECS[name].description,
            "win": win_key if win_key in series else None,
            "explainedBy": name if name in EXPLAINED_MODELS else "efp",
        }
    return estimates


def serialize_units(units: str) -> dict[str, Any]:
    unit, unit_m, digits = descriptions.get_course_distance_unit(units)
    return {
        "speed": formatters.get_speed_unit(units)[0],
        "rail": formatters.get_short_distance_unit(units)[0],
        "railDigits": int(units == "metric"),
        "along": {"name": unit, "metres": unit_m, "digits": digits},
        "length": LENGTH_M,
    }


def _serialize_runners(race: RaceDetail, frames: ReplayFrames, units: str) -> list[dict[str, Any]]:
    finish_frames = frames.find_finish_frames(race.rides["finish_seconds"].to_numpy(float)).tolist()
    columns = metric_columns.select_metric_columns(race, units)
    return [
        {
            "number": ride["program_number"],
            "name": descriptions.format_runner_name(ride),
            "jockey": ride["jockey"] if pd.notna(ride["jockey"]) else "",
            "cloth": saddle_cloths.get_cloth_colours(ride["program_number"]),
            "comment": ride["comment"] if pd.notna(ride["comment"]) else "",
            "missingReason": next(
                (fault for fault in ("not tracked", "pulled up", "ran loose") if fault in ride["faults"]),
                "no data",
            ),
            "finishFrame": finish_frame,
            "place": descriptions.format_official_place(ride),
            "wirePlace": descriptions.format_wire_place(ride),
            "odds": formatters.format_odds(ride["odds"]) if pd.notna(ride["odds"]) else "",
            "isFavourite": bool(ride["odds"] == race.rides["odds"].min()),
            "margin": "" if ride["finish"] == 1 else formatters.format_lengths(ride["behind_winner_m"]),
            "time": formatters.format_race_time(ride["finish_seconds"])
            if pd.notna(ride["finish_seconds"])
            else "",
            "metrics": [column.format(ride[column.key]) for column in columns],
            "report": metric_columns.build_ride_report_url(ride),
        }
        for ride, finish_frame in zip(race.ride_rows, finish_frames, strict=True)
    ]


def serialize_course(race_row: dict[str, Any], geometry: CourseGeometry, units: str) -> dict[str, Any]:
    def serialize_points(points: Any) -> list[list[float]]:
        return np.c_[points.real, points.imag].astype(float).round(2).tolist()

    pole_spacing_m = SECTION_M[units] / 2
    poles = np.arange(pole_spacing_m, race_row["distance_m"] - pole_spacing_m / 10, pole_spacing_m)
    return {
        "rail": serialize_points(geometry.rail),
        "toGo": geometry.metres_to_go.round(2).tolist(),
        "extrapolated": serialize_points(geometry.extrapolate_oval()),
        "hand": geometry.hand,
        "skew": geometry.skew,
        "surface": "dirt" if race_row["surface"] in ("dirt", "synthetic") else "turf",
        "poles": [
            {"toGo": to_go, "label": formatters.format_distance(to_go, units)} for to_go in poles.tolist()
        ],
    }


def _serialize_fractions(race: RaceDetail, context: PageContext) -> list[dict[str, Any]]:
    times = trip_chart.compute_fractions(
        races.load_trip_chart(context.repository, context.circuit, race.race_row["race_id"], context.units)
    )
    return [
        {
            "label": descriptions.format_call_label(to_go, race.race_row["distance_m"], context.units),
            "t": seconds,
            "time": formatters.format_race_time(seconds),
        }
        for to_go, seconds in times.items()
        if to_go
    ]


def _serialize_events(race: RaceDetail, units: str) -> list[dict[str, Any]]:
    events = list_records(race.events)
    swings = sorted(
        (event for event in events if event["kind"] == "swing"), key=lambda event: -abs(event["size"])
    )
    return [
        {
            "runner": race.program_numbers.index(event["program_number"]),
            "t": event["watch_seconds"],
            "time": descriptions.format_event_time(event),
            "end": event["end_seconds"],
            "text": descriptions.format_event_text(event, len(race.ride_rows), units),
            "cssClass": descriptions.get_event_css_class(event),
            "headline": event["kind"] in ("lead", "slow_start", "checked", "move")
            or any(event is swing for swing in swings[:HEADLINE_SWING_COUNT]),
        }
        for event in events
    ]
