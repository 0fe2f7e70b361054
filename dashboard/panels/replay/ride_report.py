"""The printable ride report: a text summary, and charts of the ride against the winner's."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from horace.core.domain.frame_series import interpolate_at_frames
from horace.core.queries.races import RaceDetail
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import ReplayFrames
from horace.core.trip.losses import MIN_REPORTED_LOSS_M
from horace.core.units import LENGTH_M
from horace.dashboard.components import formatters, theme
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.grid import Row
from horace.dashboard.panels.replay import descriptions

RAIL_OFFSET_SCALE = 6  # at true scale, two paths overlap in print
MAP_HEIGHT_PX = 320
EVENT_LINE_HEIGHT_PX = 18  # the map shrinks by this for each listed event, so that the report fits one page
_LOSS_TEMPLATES = (
    ("start_lost_m", 1, "A slow start cost it {}."),
    ("wide_lost_m", 1, "Racing wide cost it {} against the field's usual trip."),
    ("wide_lost_m", -1, "Staying near the rail saved it {} against the field's usual trip."),
    ("traffic_lost_m", 1, "Traffic cost it {}."),
    ("pace_lost_m", 1, "Uneven pacing cost it {} more than most of the field."),
)


def format_ride_summary(race: RaceDetail, ride: Row, units: str) -> str:
    name, runner_count = descriptions.format_runner_name(ride), len(race.rides)
    if ride["is_non_finisher"]:
        return f"{name} did not finish."
    if pd.isna(ride["finish"]):
        return f"{name} has no result yet."
    has_margin = ride["finish"] > 1 and pd.notna(ride["behind_winner_m"])
    margin = (
        f", {descriptions.format_lengths_with_unit(ride['behind_winner_m'])} behind the winner"
        if has_margin
        else ""
    )
    verb = "dead-heated for" if ride["is_dead_heat"] else "finished"
    sentences = [f"{name} {verb} {formatters.format_place(ride['finish'])} of {runner_count}{margin}."]
    if wire_place := descriptions.format_wire_place(ride):
        place = descriptions.format_official_place(ride)
        outcome = "disqualified" if place == "DQ" else f"officially placed {place} of {runner_count}"
        sentences = [f"{name} was {outcome}. It was {wire_place}{margin.replace('winner', 'first horse')}."]
    if has_margin and abs(extra_m := ride["extra_m"]) >= MIN_REPORTED_LOSS_M:
        comparative = "further" if extra_m > 0 else "less"
        sentences.append(
            f"It ran {formatters.format_short_distance(abs(extra_m), units)} {comparative} than the winner."
        )
    sentences += [
        template.format(descriptions.format_lengths_with_unit(sign * ride[column]))
        for column, sign, template in _LOSS_TEMPLATES
        if sign * ride[column] >= MIN_REPORTED_LOSS_M
    ]
    if pd.notna(speed_pct := ride["finishing_speed_pct"]):
        rank = race.rank_finishing_speed(speed_pct)
        rank_text = f"{formatters.format_place(rank)} highest" if rank > 1 else "highest"
        rank_clause = f", the {rank_text} of those timed" * int(race.rides["finishing_speed_pct"].count() > 1)
        sentences.append(f"It ran the last section at {speed_pct:.1f}% of its average speed{rank_clause}.")
    return " ".join(sentences)


def build_ride_charts(
    race: RaceDetail,
    frames: ReplayFrames,
    geometry: CourseGeometry,
    runner_index: int,
    events: pd.DataFrame,
    units: str,
) -> list[Any]:
    """The path and gap charts of `runner_index` and its best-placed rival, with `events` marked."""
    rival_indices = race.rides.drop(index=runner_index).dropna(subset="finish").sort_values("finish").index
    colours = {**dict.fromkeys(rival_indices[:1], theme.BRASS), runner_index: theme.ACCENT}
    names = [
        f"{descriptions.format_runner_name(ride)} ({descriptions.format_placing(ride)})"
        for ride in race.ride_rows
    ]
    metres_to_go = np.where(frames["metres_to_go"] >= 0, frames["metres_to_go"], np.nan)
    event_frames = np.interp(events["watch_seconds"], frames.seconds, np.arange(len(frames.seconds)))[:, None]

    def build_traces(x: Any, y: Any) -> list[dict[str, Any]]:
        lines = [
            {
                "x": x[:, i],
                "y": y[:, i],
                "name": names[i],
                "mode": "lines",
                "line": {"color": colour, "dash": "solid" if i == runner_index else "dot"},
            }
            for i, colour in colours.items()
        ]
        event_markers = {
            "x": interpolate_at_frames(x[:, [runner_index]], event_frames)[:, 0],
            "y": interpolate_at_frames(y[:, [runner_index]], event_frames)[:, 0],
            "text": [str(number + 1) for number in range(len(events))],
            "mode": "markers+text",
            "marker": {"size": 18, "color": theme.SURFACE, "line": {"color": theme.ACCENT, "width": 1.5}},
            "showlegend": False,
            "cliponaxis": False,
        }
        return [*lines, event_markers]

    children = []
    if frames.call_frames is None:
        path = geometry.to_xy(metres_to_go, frames["metres_off_rail"] * RAIL_OFFSET_SCALE)
        rail_trace = {
            "x": geometry.rail.real,
            "y": geometry.rail.imag,
            "name": "Rail",
            "line": {"color": theme.FAINT, "width": 1},
        }
        wire_annotation = {"x": 0, "y": 0, "text": "Wire", "ax": 0, "ay": -22, "arrowcolor": theme.MUTED}
        hidden_axis = {"visible": False}
        path_figure = build_figure(
            [rail_trace, *build_traces(path.real, path.imag)],
            xaxis=hidden_axis,
            yaxis=hidden_axis | {"scaleanchor": "x"},
            annotations=[wire_annotation],
            hovermode=False,
        )
        note = f"Distance from the rail is drawn {RAIL_OFFSET_SCALE} times its true size."
        children += [
            build_graph(
                path_figure,
                "Its path round the course",
                max(MAP_HEIGHT_PX - EVENT_LINE_HEIGHT_PX * len(events), MAP_HEIGHT_PX // 3),
            ),
            html.P(note, className="note"),
        ]
    if frames.is_field_observed:
        unit, unit_m, _ = descriptions.get_course_distance_unit(units)
        gap_figure = build_figure(
            build_traces(metres_to_go / unit_m, frames["gap_m"] / LENGTH_M),
            xaxis={"autorange": "reversed", "ticksuffix": unit, "title": {"text": "Distance to go"}},
            yaxis={"autorange": "reversed", "title": {"text": "Lengths behind"}},
            showlegend=not children,
            hovermode=False,
        )
        children.append(build_graph(gap_figure, "Its gap to the leader", 190))
    if frames.call_frames is not None:
        children.append(
            html.P("Interpolated between calls. Its path on the course needs tracking.", className="note")
        )
    return children
