"""Track variants: how much faster or slower than usual each course and each race day was."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.form.course_statistics import summarize_course_variants, summarize_day_variants
from horace.core.form.standard_times import MIN_COURSE_RACES
from horace.dashboard.components import theme
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.elements import build_column_layout, build_empty_state
from horace.dashboard.components.formatters import (
    capitalize_first,
    format_date,
    format_number,
    format_race_time,
    format_signed,
)
from horace.dashboard.components.grid import GridColumn, build_grid
from horace.dashboard.components.race_labels import build_distance_column
from horace.dashboard.components.urls import build_card_url, build_url
from horace.dashboard.routing.page_context import PageContext

COURSE_VARIANT_TOOLTIP = (
    "Time against the circuit's usual for the distance, allowing for class and day. Below zero is faster."
)
STANDARD_TIME_TOOLTIP = (
    "What the first four home take in an average race on an ordinary day: a speed figure of 100."
)
_DAY_VARIANT_TOOLTIP = (
    "Time against an ordinary day on this course, once class is allowed for. Below zero is faster."
)


def _build_untimed_message() -> html.Div:
    return build_empty_state(
        "There are too few times to compare.", f"A course needs {MIN_COURSE_RACES} timed races."
    )


def build_course_variants_grid(context: PageContext, races: pd.DataFrame) -> html.Div:
    """Build the grid for `races`, which come from `load_completed_races`."""
    table = summarize_course_variants(races)
    if table.empty:
        return _build_untimed_message()
    columns = [
        build_distance_column(context.units),
        GridColumn(
            "name",
            "Course",
            link=lambda row: build_url("/pace", context.circuit, trip=row["course_distance"]),
        ),
        GridColumn("standard", "Standard time", format_race_time, STANDARD_TIME_TOOLTIP),
        GridColumn("course_pct", "Against the circuit (%)", format_signed, COURSE_VARIANT_TOOLTIP),
        GridColumn("races", "Races", format_number),
    ]
    return build_grid("pace-courses", table, columns, filename="courses")


def build_day_variants_panel(context: PageContext, races: pd.DataFrame) -> html.Div:
    """Build the chart and grid for one course's `races` of every distance, from `load_completed_races`."""
    table = summarize_day_variants(races)
    if table.empty:
        return _build_untimed_message()
    table["url"] = [build_card_url(row.track, row.date, context.circuit) for row in table.itertuples()]
    trace: dict[str, Any] = {
        "x": table["date"],
        "y": table["day_pct"],
        "text": table["going"].map(capitalize_first),
        "mode": "markers",
        "marker": {"size": 8, "color": [theme.BAD if pct > 0 else theme.GOOD for pct in table["day_pct"]]},
        "meta": {"links": table["url"]},
        "hovertemplate": "%{x|%-d %b %Y}<br>%{text}<br>%{y:+.1f}%<extra></extra>",
    }
    figure = build_figure([trace], yaxis={"title": {"text": "Time against an ordinary day (%)"}})
    columns = [
        GridColumn("date", "Date", format_date, link=lambda row: row["url"]),
        GridColumn("going", "Going", capitalize_first),
        GridColumn("day_pct", "Against usual (%)", format_signed, _DAY_VARIANT_TOOLTIP),
        GridColumn("races", "Races", format_number),
    ]
    caption = "This course, at every distance."
    grid = build_grid("pace-days", table[::-1], columns, visible_rows=7, filename="days", caption=caption)
    return build_column_layout(
        build_graph(figure, "How much faster or slower each day was"), grid, widths="3 2"
    )
