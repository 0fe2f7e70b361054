"""The race page's card that compares the leader's times with par."""

from functools import partial

import pandas as pd
from dash import html

from horace.core.form.pace import classify_early_pace
from horace.core.form.standard_times import MIN_COURSE_RACES
from horace.core.queries.pace import load_par_comparison
from horace.dashboard.components.elements import build_card, build_empty_state
from horace.dashboard.components.formatters import (
    format_count,
    format_distance,
    format_race_time,
    format_signed,
)
from horace.dashboard.components.grid import GridColumn, build_grid
from horace.dashboard.components.urls import build_url
from horace.dashboard.panels.pace.course_distance import format_call
from horace.dashboard.routing.page_context import PageContext

TITLE = "Pace against par"


def build_par_card(context: PageContext, race_id: str) -> html.Section:
    comparison = load_par_comparison(context.repository, context.circuit, race_id)
    if comparison is None:
        hint = f"It needs this race's times, and {MIN_COURSE_RACES} timed races over its course and distance."
        return build_card(TITLE, build_empty_state("There is no par for this race.", hint))
    calls = comparison.calls
    caption = [
        f"Par is the leader's median time in {format_count(calls['races'].max(), 'race')} over ",
        html.A(
            "this course and distance",
            href=build_url("/pace", context.circuit, trip=comparison.course_distance),
        ),
        _format_day_variant(comparison.day_pct),
    ]
    grid = build_grid(
        "par-grid", calls, _build_columns(context.units), filename=f"{race_id}-par", caption=caption
    )
    return build_card(TITLE, grid, note=_format_pace_conclusion(calls, comparison.distance_m, context.units))


def _format_day_variant(day_pct: float) -> str:
    if pd.isna(day_pct):
        return "."
    direction = "slower" if day_pct > 0 else "faster"
    return f", on a day like this one: {abs(day_pct):.1f}% {direction} than usual."


def _format_pace_conclusion(calls: pd.DataFrame, distance_m: float, units: str) -> str:
    pace, call = classify_early_pace(calls, distance_m)
    direction = "behind" if call["against"] > 0 else "ahead of"
    metres_to_go = call["metres_to_go"]
    location = f"with {format_distance(metres_to_go, units)} to go" if metres_to_go else "at the wire"
    return f"The pace was {pace}: the leader was {abs(call['against']):.2f} s {direction} par {location}."


def _build_columns(units: str) -> list[GridColumn]:
    format_difference = partial(format_signed, digits=2)
    return [
        GridColumn("metres_to_go", "To go", lambda metres: format_call(metres, units), left=True),
        GridColumn("seconds", "Leader", format_race_time),
        GridColumn("par_seconds", "Par", format_race_time),
        GridColumn("against", "Against par (s)", format_difference, "So far. Below zero is faster than par."),
        GridColumn(
            "section",
            "In the section (s)",
            format_difference,
            "Since the last call. Below zero is faster than par.",
        ),
    ]
