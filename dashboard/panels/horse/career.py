"""One horse's headline statistics, form chart and grid of runs."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.form.career import summarize_career
from horace.core.form.speed_figures import MEASURE_LABELS
from horace.core.form.trend import EWM_ALPHA, PRIOR_SD, ROLLING_RUNS, compute_form_lines
from horace.core.queries.form import load_record_times
from horace.core.queries.racecards import add_form_line_columns
from horace.dashboard.components import theme
from horace.dashboard.components.browser_components import Chart
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.elements import build_empty_state, build_stat_row, build_stat_tile
from horace.dashboard.components.form_columns import (
    FIGURE_TOOLTIP,
    format_run_result,
    format_wins,
    prepare_run_rows,
)
from horace.dashboard.components.formatters import (
    format_count,
    format_date,
    format_number,
    format_percent,
    format_signed,
)
from horace.dashboard.components.grid import GridColumn, build_grid, drop_empty_columns
from horace.dashboard.components.race_labels import format_race_title
from horace.dashboard.components.urls import build_race_url
from horace.dashboard.panels.racecard.form_lines import build_form_line_columns
from horace.dashboard.routing.page_context import PageContext

_ANOMALY_LABELS = {1: "Unusually good", -1: "Unusually poor"}
_ANOMALY_COLUMN = GridColumn(
    "anomaly",
    "Flag",
    lambda label: label if isinstance(label, str) else "",
    "More than three robust deviations from this horse's median.",
    css_class=lambda _: "bad",
)
_FORM_TOOLTIP = (
    f"An average in which each run counts {1 - EWM_ALPHA:.0%} as much as the next. Higher is better."
)
_TREND_TOOLTIP = (
    "The slope of a straight line through its runs, and its standard error. Above zero is improving."
)
_CAREER_SCORE_TOOLTIP = (
    "The circuit's record over this horse's best time, averaged over its distances. 100% holds every record."
)


def build_headline_stats(context: PageContext, runs: pd.DataFrame, measure: str) -> html.Div | None:
    career = summarize_career(runs, measure, load_record_times(context.repository, context.circuit))
    if career is None:
        return None
    wins = f"{format_wins(career.wins)} of {career.run_count}"
    tiles = [build_stat_tile("Wins", wins, f"{career.placed_count} in the first three")]
    if career.current_form is not None:
        label = MEASURE_LABELS[measure].lower()
        tiles.append(
            build_stat_tile("Current form", format_number(career.current_form), label, _FORM_TOOLTIP)
        )
    if career.best_figure:
        figure, date = career.best_figure
        tiles.append(build_stat_tile("Best figure", format_number(figure), format_date(date), FIGURE_TOOLTIP))
    completion_rate = format_percent(career.completed_count / career.run_count)
    tiles.append(
        build_stat_tile("Completed", completion_rate, f"{career.completed_count} of {career.run_count}")
    )
    return build_stat_row(*tiles)


def build_trend_stats(context: PageContext, runs: pd.DataFrame, measure: str) -> html.Div | None:
    career = summarize_career(runs, measure, load_record_times(context.repository, context.circuit))
    tiles = []
    if career and career.trend:
        slope, standard_error = career.trend
        detail = f"± {standard_error:.1f} points a run"
        tiles.append(build_stat_tile("Trend", format_signed(slope), detail, _TREND_TOOLTIP))
    if career and career.career_score:
        score, time_count = career.career_score
        detail = f"from {format_count(time_count, 'best time')}"
        tiles.append(build_stat_tile("Career score", format_percent(score, 1), detail, _CAREER_SCORE_TOOLTIP))
    return build_stat_row(*tiles) if tiles else None


def build_form_chart(runs: pd.DataFrame, measure: str, degree: int) -> html.Div | Chart:
    """Plot `measure` for each run, with its moving averages and a polynomial trend of `degree`."""
    lines = compute_form_lines(runs[measure], measure, degree)
    if lines.empty:
        hint = "A speed figure needs a finishing time, and rivals beaten a result."
        return build_empty_state("No run has this measure yet.", hint)
    runs = runs.loc[lines.index]
    label = MEASURE_LABELS[measure]
    is_anomaly = lines["anomaly"] != 0

    def build_line_trace(column: str, name: str, **line_style: Any) -> dict[str, Any]:
        return {
            "x": runs["date"],
            "y": lines[column],
            "name": name,
            "mode": "lines",
            "line": line_style,
            "hoverinfo": "skip",
        }

    traces = [
        build_line_trace("weighted", "Weighted form", color=theme.ACCENT, width=2.5),
        build_line_trace("rolling", f"Last {ROLLING_RUNS} runs", color=theme.FAINT, width=1.5),
        build_line_trace("trend", "Trend", color=theme.BRASS, width=1.5, dash="dash"),
        {
            "x": runs.loc[is_anomaly, "date"],
            "y": lines.loc[is_anomaly, "value"],
            "name": "Anomalous",
            "mode": "markers",
            "marker": {"symbol": "circle-open", "size": 17, "color": theme.BAD, "line": {"width": 2}},
            "hoverinfo": "skip",
        },
        _build_runs_trace(runs, lines["value"], label),
    ]
    # A line needs two points, and a set of markers one.
    visible_traces = [trace for trace in traces if trace["y"].count() > (trace["mode"] == "lines")]
    # A minimum y-axis range keeps the autorange from magnifying a consistent horse's small differences.
    min_range = [lines["value"].median() + sign * PRIOR_SD[measure] for sign in (-1, 1)]
    figure = build_figure(
        visible_traces,
        xaxis={"type": "date", "showgrid": False},
        yaxis={"title": {"text": label}, "zeroline": False, "autorangeoptions": {"include": min_range}},
    )
    return build_graph(figure, f"{label} of each run, with averages and a trend", 230)


def _build_runs_trace(runs: pd.DataFrame, values: pd.Series, label: str) -> dict[str, Any]:
    rows = list_records(runs)
    symbols = ["star" if row["win_share"] > 0 else "circle" for row in rows]
    return {
        "x": runs["date"],
        "y": values,
        "text": [
            f"{format_race_title(row)}, {format_date(row['date'])}\n{format_run_result(row)}" for row in rows
        ],
        "name": "Runs (★ won)",
        "mode": "markers",
        "marker": {"size": 9, "color": theme.INK, "symbol": symbols},
        "meta": {"links": [build_race_url(row["race_id"], runners=[row["program_number"]]) for row in rows]},
        "hovertemplate": f"%{{text}}<br>{label}: %{{y:.0f}}<extra></extra>",
    }


def build_runs_grid(context: PageContext, runs: pd.DataFrame, measure: str) -> html.Div:
    anomalies = compute_form_lines(runs[measure], measure)["anomaly"].map(_ANOMALY_LABELS)
    runs = add_form_line_columns(context.repository, context.circuit, runs.assign(anomaly=anomalies))
    table = prepare_run_rows(runs)
    columns = drop_empty_columns(table, [*build_form_line_columns(context), _ANOMALY_COLUMN])
    return build_grid(
        "horse-runs", table, columns, visible_rows=10, filename="runs", caption="Each race opens its replay."
    )
