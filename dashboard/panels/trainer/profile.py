"""The panels of one trainer's page. `team_scores` holds every stable's score at each meeting."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.form.stables import compare_stables
from horace.core.form.trainer_statistics import select_trainer_scores, summarize_horses
from horace.core.queries.form import join_speed_figures, load_trainer_runs
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components import theme
from horace.dashboard.components.browser_components import Chart
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.elements import (
    build_empty_state,
    build_stack,
    build_stat_row,
    build_stat_tile,
)
from horace.dashboard.components.form_columns import (
    A_E_TOOLTIP,
    FIGURE_TOOLTIP,
    IMPACT_TOOLTIP,
    RECORD_COLUMNS,
    RIVALS_BEATEN_COLUMN,
    RIVALS_BEATEN_TOOLTIP,
    build_run_columns,
    format_ratio_interval,
    format_wins,
    prepare_run_rows,
)
from horace.dashboard.components.formatters import (
    format_count,
    format_date,
    format_number,
    format_percent,
    format_place,
)
from horace.dashboard.components.grid import GridColumn, build_grid, build_name_column, drop_empty_columns
from horace.dashboard.components.notebook import build_note_column
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.components.urls import build_card_url, build_horse_url
from horace.dashboard.panels.trainer.season_summary import TEAM_SCORE_TOOLTIP, build_summary_columns
from horace.dashboard.routing.page_context import PageContext


def build_headline_stats(summary: pd.Series) -> html.Div:
    """Build the tiles for one row of `summarize_stables`."""
    wins = f"{format_wins(summary['wins'])} of {summary['runs']:,}"
    win_rate = f"{format_percent(summary['win_rate'])}, with {format_count(summary['horses'], 'horse')}"

    def build_ratio_tile(label: str, key: str, tooltip: str) -> html.Div:
        return build_stat_tile(
            label, format_number(summary[key], 2), format_ratio_interval(summary, key), tooltip
        )

    return build_stat_row(
        build_stat_tile("Wins", wins, win_rate),
        build_ratio_tile("Impact value", "impact", IMPACT_TOOLTIP),
        build_ratio_tile("A/E", "a_e", A_E_TOOLTIP) if pd.notna(summary["a_e"]) else None,
        build_stat_tile(
            "Rivals beaten %", format_number(summary["rivals_beaten"]), "50 is average", RIVALS_BEATEN_TOOLTIP
        ),
    )


def _prepare_meeting_rows(context: PageContext, team_scores: pd.DataFrame) -> pd.DataFrame:
    meetings = select_trainer_scores(team_scores, context.path["trainer"])
    return meetings.assign(
        url=[build_card_url(row.track, row.date, context.circuit) for row in meetings.itertuples()],
        rank_text=[f"{format_place(row.rank)} of {row.teams:.0f}" for row in meetings.itertuples()],
    )


def _build_unscored_message() -> html.Div:
    return build_empty_state(
        "It never had enough finishers at one meeting.", "Count fewer places in the team score."
    )


def build_team_scores_tab(context: PageContext, team_scores: pd.DataFrame) -> html.Div:
    if (meetings := _prepare_meeting_rows(context, team_scores)).empty:
        return _build_unscored_message()
    summary = f"Mean {meetings['score'].mean():.1f}, over {format_count(len(meetings), 'meeting')}."
    return build_stack(
        html.P(f"{TEAM_SCORE_TOOLTIP} {summary}", className="note"),
        _build_team_score_chart(meetings),
        _build_meetings_grid(meetings),
    )


def _build_team_score_chart(meetings: pd.DataFrame) -> Chart:
    median_trace = {
        "x": meetings["date"],
        "y": meetings["median_score"],
        "name": "The median stable",
        "mode": "lines",
        "line": {"color": theme.FAINT, "width": 1.5},
        "hoverinfo": "skip",
    }
    stable_trace = {
        "x": meetings["date"],
        "y": meetings["score"],
        "text": meetings["rank_text"],
        "name": "This stable",
        "mode": "markers",
        "marker": {"size": 9, "color": theme.ACCENT},
        "meta": {"links": meetings["url"]},
        "hovertemplate": "%{x|%-d %b %Y}<br>Score %{y}, %{text}<extra></extra>",
    }
    figure = build_figure(
        [median_trace, stable_trace],
        xaxis={"showgrid": False},
        yaxis={"autorange": "reversed", "title": {"text": "Team score"}},
    )
    return build_graph(figure, "The stable's team score at each meeting, best at the top", 210)


def _build_meetings_grid(meetings: pd.DataFrame) -> html.Div:
    columns = [
        GridColumn("date", "Date", format_date, link=lambda row: row["url"]),
        GridColumn("track", "Track"),
        GridColumn("finishers", "Finishers", format_number),
        GridColumn("score", "Team score", format_number, TEAM_SCORE_TOOLTIP),
        GridColumn("median_score", "The median stable", lambda score: format_number(score, 1)),
        GridColumn("rank", "Among stables", text=lambda row: row["rank_text"]),
    ]
    return build_grid("trainer-meetings", meetings[::-1], columns, visible_rows=10, filename="meetings")


def build_stable_comparison_grid(
    context: PageContext, summaries: pd.DataFrame, team_scores: pd.DataFrame
) -> html.Div:
    trainer = context.path["trainer"]
    table = summaries.merge(compare_stables(team_scores, trainer), on="trainer", how="left")
    if table.empty:
        return _build_unscored_message()
    table = table.sort_values("trainer", key=lambda names: names != trainer, kind="stable")
    name_column, *summary_columns = build_summary_columns(context)
    columns = [
        name_column,
        GridColumn("ahead", "Beat it", format_number, f"Meetings where {trainer} had the lower team score."),
        GridColumn(
            "behind", "Lost to it", format_number, f"Meetings where {trainer} had the higher team score."
        ),
        *summary_columns,
    ]
    return build_grid(
        "trainer-others", table, drop_empty_columns(table, columns), visible_rows=10, filename="stables"
    )


def build_horses_grid(context: PageContext, rides: pd.DataFrame) -> html.Div:
    table = summarize_horses(join_speed_figures(context.repository, context.circuit, rides))
    if table.empty:
        return build_empty_state("No named horse has run for the stable.", "Load results with horses' names.")
    columns = [
        build_name_column("horse", build_horse_url, context.circuit),
        *RECORD_COLUMNS,
        RIVALS_BEATEN_COLUMN,
        GridColumn("figure", "Best figure", format_number, FIGURE_TOOLTIP),
        GridColumn("date", "Latest", format_date),
    ]
    return build_grid(
        "trainer-horses", table, drop_empty_columns(table, columns), visible_rows=10, filename="horses"
    )


def _load_runners(context: PageContext, filters: dict[str, Any]) -> GridContent:
    repository, circuit = context.repository, context.circuit
    runs = load_trainer_runs(repository, circuit, context.path["trainer"])
    table = prepare_run_rows(RaceFilter.from_mapping(filters).select_rows(repository, circuit, runs))
    columns = [
        build_name_column("horse", build_horse_url, circuit),
        *build_run_columns(context),
        build_note_column(circuit),
    ]
    return GridContent(table, drop_empty_columns(table, columns))


RUNNERS_GRID = PagedGrid("trainer-runs", _load_runners, page_size=15)
