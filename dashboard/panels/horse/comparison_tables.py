"""Grids that compare a horse with the record times, with its rivals and across distances."""

import pandas as pd
from dash import html

from horace.core.form.best_times import MIN_CORRELATION_HORSES, project_best_times, score_against_records
from horace.core.form.career import add_projected_margins, summarize_by_distance
from horace.core.form.speed_figures import MEASURE_LABELS
from horace.core.queries.form import (
    load_distance_correlations,
    load_form_fit,
    load_horse_runs,
    load_record_times,
    load_rivals,
)
from horace.dashboard.components import theme
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.elements import build_column_layout, build_empty_state
from horace.dashboard.components.form_columns import FIGURE_COLUMN, RECORD_COLUMNS, RIVALS_BEATEN_COLUMN
from horace.dashboard.components.formatters import (
    capitalize_first,
    format_date,
    format_distance,
    format_lengths,
    format_number,
    format_percent,
    format_race_time,
)
from horace.dashboard.components.grid import GridColumn, build_grid, build_name_column, drop_empty_columns
from horace.dashboard.components.race_labels import build_distance_column, build_race_columns
from horace.dashboard.components.urls import build_horse_url, build_race_url
from horace.dashboard.routing.page_context import PageContext

_MISSING_TIMES_HINT = "Load finishing times, sectionals or tracking."


def build_rivals_grid(context: PageContext, horse: str) -> html.Div:
    rivals = load_rivals(context.repository, context.circuit, horse)
    if rivals.empty:
        return build_empty_state("It has met no named horse yet.", "Rivals need results with horses' names.")
    columns = [
        build_name_column("horse", build_horse_url, context.circuit, title="Rival"),
        GridColumn("met", "Met", format_number),
        GridColumn("ahead", "Beat it", format_number),
        GridColumn("behind", "Lost to it", format_number),
        GridColumn(
            "margin_m",
            "Mean margin (lengths)",
            lambda metres: format_lengths(metres, sign=True),
            "Above zero, this page's horse was in front.",
        ),
        GridColumn("last_met", "Last met", format_date, link=lambda row: build_race_url(row["race_id"])),
    ]
    return build_grid(
        "horse-rivals",
        rivals,
        drop_empty_columns(rivals, columns),
        visible_rows=8,
        filename="rivals",
    )


def build_best_times_grid(context: PageContext, runs: pd.DataFrame) -> html.Div:
    table = score_against_records(runs, load_record_times(context.repository, context.circuit))
    if table.empty:
        return build_empty_state("None of its runs was timed.", _MISSING_TIMES_HINT)
    columns = [
        build_distance_column(context.units),
        GridColumn("surface", "Surface", capitalize_first),
        GridColumn("timed_runs", "Runs", format_number),
        GridColumn("finish_seconds", "Best time", format_race_time),
        *build_race_columns(context.circuit),
        GridColumn(
            "finish_seconds_record",
            "Record",
            format_race_time,
            "The fastest among the races loaded.",
            link=lambda row: build_race_url(row["race_id_record"]),
        ),
        build_name_column("horse_record", build_horse_url, context.circuit, title="Held by"),
        GridColumn("timed_runs_record", "Of runs", format_number),
        GridColumn(
            "score",
            "Score",
            lambda ratio: format_percent(ratio, 1),
            "The record over its best time. Higher is better.",
        ),
    ]
    return build_grid("horse-bests", table, drop_empty_columns(table, columns), filename="best-times")


def build_projection_grid(
    context: PageContext, horses: list[str], distance_m: float, surface: str | None, exponent: float
) -> html.Div:
    """Build the grid of each horse's best time on `surface`, projected to `distance_m` by `exponent`."""
    runs = load_horse_runs(context.repository, context.circuit, *sorted(horses))
    table = add_projected_margins(project_best_times(runs, distance_m, surface, exponent), distance_m)
    surface_text = f" on {surface}" if surface else ""
    if table.empty:
        return build_empty_state(f"None of these horses has a time{surface_text}.", _MISSING_TIMES_HINT)
    columns = [
        build_name_column("horse", build_horse_url, context.circuit),
        GridColumn(
            "projected_seconds",
            "Projected",
            format_race_time,
            "The best of its times, carried to this distance.",
            css_class=lambda _: "strong",
        ),
        GridColumn("behind_m", "Behind (lengths)", format_lengths),
        GridColumn("finish_seconds", "From a time of", format_race_time),
        build_distance_column(context.units),
        GridColumn("course", "Course", capitalize_first),
        *build_race_columns(context.circuit),
        FIGURE_COLUMN,
    ]
    caption = "Riegel's formula ignores the course, the going and whether a horse stays."
    if untimed_horses := sorted(set(horses) - set(table["horse"])):
        caption += f" No time{surface_text} for {', '.join(untimed_horses)}."
    return build_grid(
        "horse-projection", table, drop_empty_columns(table, columns), filename="comparison", caption=caption
    )


def build_distances_panel(context: PageContext, runs: pd.DataFrame) -> html.Div:
    table = summarize_by_distance(runs)
    columns = drop_empty_columns(
        table,
        [build_distance_column(context.units), *RECORD_COLUMNS[:2], RIVALS_BEATEN_COLUMN, FIGURE_COLUMN],
    )
    grid = build_grid("horse-distances", table, columns, filename="distances", caption="This horse's means.")
    return build_column_layout(grid, _build_correlation_heatmap(context), widths="2 3")


def _build_correlation_heatmap(context: PageContext) -> html.Div:
    pairs = load_distance_correlations(context.repository, context.circuit)
    if pairs.empty:
        hint = f"Two distances are compared once {MIN_CORRELATION_HORSES} horses have run both."
        return build_empty_state("Too few horses have changed distance.", hint)
    correlations, horse_counts = (
        pairs.pivot(index="second_m", columns="first_m", values=column) for column in ("r", "horses")
    )
    labels = [format_distance(metres, context.units) for metres in correlations.index]
    trace = {
        "type": "heatmap",
        "x": labels,
        "y": labels,
        "z": correlations,
        "customdata": horse_counts,
        "zmin": -1,
        "zmax": 1,
        "colorscale": theme.DIVERGING,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{z:.2f}",
        "textfont": {"color": theme.INK},
        "hoverongaps": False,
        "hovertemplate": "%{x} and %{y}<br>r = %{z:.2f} among %{customdata:,} horses<extra></extra>",
    }
    axis = {"type": "category", "showgrid": False}
    measure = MEASURE_LABELS[load_form_fit(context.repository, context.circuit)["measure"]].lower()
    caption = f"How horses' mean {measure} at one distance correlates with another, across {context.circuit}."
    graph = build_graph(build_figure([trace], xaxis=axis, yaxis=axis), caption, 300)
    return html.Div([html.P(caption, className="note"), graph])
