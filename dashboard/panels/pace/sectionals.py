"""Sectional times over a course and distance: their distribution, par, and the split between race halves."""

import pandas as pd
from dash import html

from horace.core.form.course_statistics import compute_section_speeds, summarize_split_types
from horace.core.form.pace import EVEN_PCT, summarize_section_times
from horace.dashboard.components import theme
from horace.dashboard.components.charts import Figure, build_figure, build_graph
from horace.dashboard.components.elements import build_card, build_column_layout, build_empty_state
from horace.dashboard.components.form_columns import (
    FIGURE_COLUMN,
    IMPACT_COLUMN,
    RECORD_COLUMNS,
    RIVALS_BEATEN_COLUMN,
)
from horace.dashboard.components.formatters import (
    format_number,
    format_race_time,
    format_signed,
    get_speed_unit,
)
from horace.dashboard.components.grid import GridColumn, build_grid, drop_empty_columns
from horace.dashboard.panels.pace.course_distance import format_call

MISSING_TIMES_HINT = "Load sectional times or tracking for these races."
_STATISTIC_LABELS = {
    "low": "Fastest quarter",
    "median": "Median",
    "high": "Slowest quarter",
    "mean": "Mean",
    "deviation": "Deviation",
}


def build_sectionals_panel(section_times: pd.DataFrame, units: str) -> html.Div:
    sections = summarize_section_times(section_times)
    columns = [
        GridColumn(
            "metres_to_go",
            "To go",
            lambda metres: format_call(metres, units),
            "The call that ends the section.",
            left=True,
        ),
        GridColumn(
            "par",
            "Par",
            format_race_time,
            "The leader's median time from the start to this call.",
            css_class=lambda _: "strong",
        ),
        *(
            GridColumn(
                key, title, format_race_time, "Of finishers' times for this section alone, in seconds."
            )
            for key, title in _STATISTIC_LABELS.items()
        ),
        GridColumn("runs", "Runs", format_number),
    ]
    graph = build_graph(
        _build_speed_figure(sections, units), "Median speed in each section, with its quartiles", 210
    )
    return build_column_layout(
        build_card(
            "Par and sectionals",
            build_grid("pace-sections", sections, columns, filename="sectionals"),
            note="Par runs from the start. The rest are each section's own seconds, without non-finishers.",
        ),
        build_card("Speed through the race", graph, note="The median, and the middle half of finishers."),
        widths="3 2",
    )


def _build_speed_figure(sections: pd.DataFrame, units: str) -> Figure:
    symbol, unit_mps = get_speed_unit(units)
    speeds = compute_section_speeds(sections) / unit_mps
    trace = {
        "x": [format_call(metres, units) for metres in sections["metres_to_go"]],
        "y": speeds["median"],
        "error_y": {
            "array": speeds["fast"] - speeds["median"],
            "arrayminus": speeds["median"] - speeds["slow"],
            "width": 0,
            "thickness": 8,
            "color": theme.FAINT,
        },
        "mode": "lines+markers",
        "marker": {"size": 10},
        "hovertemplate": f"%{{y:.1f}} {symbol}<extra></extra>",
    }
    return build_figure(
        [trace],
        xaxis={
            "showgrid": False,
            "type": "category",
            "title": {"text": "The section that ends with this far to go"},
        },
        yaxis={"title": {"text": f"Speed ({symbol})"}},
    )


def build_splits_grid(section_times: pd.DataFrame, rides: pd.DataFrame, distance_m: float) -> html.Div:
    table = summarize_split_types(section_times, rides, distance_m)
    if table.empty:
        return build_empty_state("No runner here has times for both halves.", MISSING_TIMES_HINT)
    columns = [
        GridColumn("split", "Split"),
        GridColumn(
            "slowing_pct", "Second half against first (%)", format_signed, "Of time. Above zero is slower."
        ),
        *RECORD_COLUMNS,
        IMPACT_COLUMN,
        RIVALS_BEATEN_COLUMN,
        FIGURE_COLUMN,
    ]
    caption = (
        f"A positive split has a second half more than {EVEN_PCT:.0f}% slower than its first, "
        "which includes the start. A beaten horse slows, so this describes races and predicts nothing."
    )
    return build_grid(
        "pace-splits", table, drop_empty_columns(table, columns), filename="splits", caption=caption
    )
