"""A jockey's charts: mean EFP by race progress, and the rating by period."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.jockeys.efp_aggregates import CURVE_COLUMNS, PROGRESS_GRID
from horace.core.queries.jockey_efp import load_mean_efp_curves
from horace.core.queries.jockeys import load_period_ratings
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components import theme
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.elements import build_card, build_empty_state
from horace.dashboard.components.filter_bar import describe_filter
from horace.dashboard.components.formatters import format_count, format_date, format_percent, format_signed
from horace.dashboard.panels.jockeys.score_columns import format_score_interval
from horace.dashboard.routing.page_context import PageContext

_COLOURS = (theme.ACCENT, theme.BRASS, theme.PLUM)
_HEIGHT_PX = 280
_HEIGHT_BESIDE_SPLITS_PX = 420
_MIN_RIDES_FOR_RAW_MEAN = 20  # a mean of fewer rides varies enough to dominate the y-axis range


def build_efp_curve_card(context: PageContext, race_filter: RaceFilter, jockeys: list[str]) -> html.Section:
    title = "EFP through a race"
    curves = load_mean_efp_curves(context.repository, context.circuit, race_filter, jockeys)
    if curves is None:
        return build_card(
            title, build_empty_state("No ride here has an EFP.", "It needs tracking or sectional times.")
        )
    jockey_curves, field_curve = curves
    field_trace = {"name": "Their fields", "y": field_curve, "line": {"color": theme.FAINT, "dash": "dot"}}
    jockey_traces = [
        {
            "name": f"{jockey} ({format_count(int(jockey_curves['rides'][jockey]), 'ride')})",
            "y": jockey_curves.loc[jockey, CURVE_COLUMNS],
            "line": {"color": colour, "width": 2.5},
        }
        for jockey, colour in zip(jockeys, _COLOURS, strict=False)
        if jockey in jockey_curves.index
    ]
    trace_defaults = {"x": PROGRESS_GRID, "mode": "lines", "hovertemplate": "%{y:.3f}<extra></extra>"}
    figure = build_figure(
        [trace_defaults | trace for trace in (*jockey_traces, field_trace)],
        xaxis={"title": {"text": "From the first EFP to the last"}, "tickformat": ".0%"},
        yaxis={"title": {"text": "Mean EFP"}, "autorange": "reversed"},
        hovermode="x",
    )
    coverage = describe_filter(context, race_filter)
    note = f"In {coverage}. Lower is better, and is drawn higher. The mounts count too."
    return build_card(title, build_graph(figure, title, _HEIGHT_PX), note=note)


def build_rating_trend_card(
    context: PageContext, race_filter: RaceFilter, jockeys: list[str]
) -> html.Section:
    title = "Rating through time"
    periods = load_period_ratings(context.repository, context.circuit, race_filter, jockeys)
    if periods.empty:
        hint = "It needs a finish against another named jockey."
        return build_card(title, build_empty_state("There is no rating yet.", hint))
    traces = [
        _build_rating_trace(periods[periods["jockey"] == jockey], jockey, colour)
        for jockey, colour in zip(jockeys, _COLOURS, strict=False)
    ]
    if len(jockeys) == 1:
        traces = [_build_raw_mean_trace(periods), traces[0] | {"name": "Rating"}]
    start_dates = sorted(periods["period"].unique())
    figure = build_figure(
        traces,
        xaxis={"type": "date", "tickvals": start_dates[:: 1 + len(start_dates) // 7], "tickformat": "%b %Y"},
        yaxis={"title": {"text": "Points of rivals beaten"}, "rangemode": "tozero"},
    )
    height_px = _HEIGHT_PX if len(jockeys) > 1 else _HEIGHT_BESIDE_SPLITS_PX
    note = "With 90% intervals. A short spell says little, so each is drawn towards the overall rating."
    return build_card(title, build_graph(figure, title, height_px), note=note)


def _build_rating_trace(periods: pd.DataFrame, name: str, colour: str) -> dict[str, Any]:
    hover_texts = [
        f"From {format_date(row['period'])}: {format_signed(row['rating'])} ({format_score_interval(row)})\n"
        f"{format_count(row['rides'], 'ride')}, {format_percent(row['win_rate'])} won"
        for row in list_records(periods)
    ]
    half_widths = periods["rating_high"] - periods["rating"]
    return {
        "name": name,
        "mode": "lines+markers",
        "x": periods["period"],
        "y": periods["rating"],
        "error_y": {"array": half_widths, "width": 3, "thickness": 1, "color": colour},
        "line": {"color": colour},
        "text": hover_texts,
        "hoverinfo": "text",
    }


def _build_raw_mean_trace(periods: pd.DataFrame) -> dict[str, Any]:
    return {
        "name": "Rivals beaten over 50%, mounts included",
        "mode": "markers",
        "x": periods["period"],
        "y": (periods["rivals_beaten"] - 50).where(periods["rides"] >= _MIN_RIDES_FOR_RAW_MEAN),
        "marker": {"color": theme.FAINT, "symbol": "diamond"},
        "hovertemplate": "%{y:+.1f}<extra></extra>",
    }
