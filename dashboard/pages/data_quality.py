"""The data quality page: ingested files, their issues, tracking faults and order mismatches."""

from functools import partial
from typing import Any

from dash import Input, Output, dcc, html

from horace.core.queries.data_quality import load_quality_summary
from horace.core.queries.ingest_log import DATA_LOSS_KINDS, load_file_reports, load_ingest_issues
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components import formatters
from horace.dashboard.components.elements import (
    build_card,
    build_page_header,
    build_stat_row,
    build_stat_tile,
    build_tab_bar,
)
from horace.dashboard.components.filter_bar import FilterBar
from horace.dashboard.panels.data_quality import files, tracking
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

TABS = {"files": "Files", "left-out": "Left out", "repairs": "Repairs", "order": "Order at the wire"}
TIER_DESCRIPTIONS = {"tracking": "tracked", "sectionals": "with sectionals", "results": "with no running"}

FILTERS = FilterBar("data", ("track", "season", "since", "until"), season="all")


def build_layout(context: PageContext) -> list[Any]:
    header = build_page_header("Data", "What was loaded, what was repaired, and what was left out and why.")
    issues = load_ingest_issues(context.repository)
    if not context.circuit:
        return [
            header,
            build_card(None, _build_panel(context, "files" if issues.empty else "left-out", RaceFilter())),
        ]
    has_data_loss = issues["kind"].isin(DATA_LOSS_KINDS).any()
    tab, race_filter = (
        context.get_choice("tab", TABS, "left-out" if has_data_loss else "files"),
        FILTERS.parse_filter(context),
    )
    return [
        header,
        html.Div(_build_summary(context, race_filter), id="data-figures"),
        build_card(
            None,
            build_tab_bar("data-tab", TABS, tab),
            html.Div(FILTERS.build_controls(context), id="data-filters", hidden=tab not in _FILTERED_PANELS),
            html.Div(_build_panel(context, tab, race_filter), id="data-panel"),
        ),
    ]


_FILTERED_PANELS = {"repairs": tracking.build_repairs_panel, "order": tracking.build_order_panel}


def _build_panel(context: PageContext, tab: str, race_filter: RaceFilter) -> html.Div:
    if tab in _FILTERED_PANELS:
        return _FILTERED_PANELS[tab](context, race_filter)
    return (
        files.build_issues_panel(context.repository)
        if tab == "left-out"
        else files.FILES_GRID.build_grid(context)
    )


def _build_summary(context: PageContext, race_filter: RaceFilter) -> html.Div:
    repository, circuit = context.repository, context.circuit
    summary = load_quality_summary(repository, circuit, race_filter)
    issue_counts = load_ingest_issues(repository)["kind"].value_counts()
    read_count = (load_file_reports(repository)["status"] == "read").sum()
    tier_counts, unofficial_count = summary.race_counts_by_tier, summary.unofficial_race_count
    return build_stat_row(
        build_stat_tile(
            "Files read",
            f"{read_count:,}",
            f"{issue_counts.get('failed', 0):,} unreadable, {issue_counts.get('ignored', 0):,} ignored",
        ),
        build_stat_tile(
            "Races set aside",
            f"{issue_counts.get('set aside', 0):,}",
            f"{issue_counts.get('waiting', 0):,} waiting for more data",
            "Broken races, in every circuit. Each is named here, and none stops the rest from loading.",
        ),
        build_stat_tile(
            f"Races in {context.circuit}",
            f"{summary.race_count:,}"
            + (f" of {len(repository.load_races(circuit)):,}" if race_filter else ""),
            ", ".join(
                f"{tier_counts[tier]:,} {description}"
                for tier, description in TIER_DESCRIPTIONS.items()
                if tier in tier_counts
            ),
        ),
        build_stat_tile(
            "Rides with a fault",
            f"{summary.faulty_ride_count:,}",
            f"of {summary.running_ride_count:,} in races with running",
            "Its tracking was repaired, was lost or never began, or it pulled up.",
        ),
        build_stat_tile(
            "Order differs",
            f"{summary.mismatched_race_count:,}",
            f"of {formatters.format_count(summary.compared_race_count, 'race')} compared"
            + (f"; {unofficial_count:,} with no official result" if unofficial_count else ""),
            "Races whose tracked order at the wire is not the official one. "
            "Where there is no official result, the tracked order stands in.",
        ),
    )


def _update_panel(context: PageContext, tab: str, filter_values: dict[str, Any]) -> tuple[Any, Any, bool]:
    race_filter = RaceFilter.from_mapping(filter_values)
    return (
        _build_summary(context, race_filter),
        _build_panel(context, tab, race_filter),
        tab not in _FILTERED_PANELS,
    )


def _download_issues(context: PageContext, click_count: int | None) -> Any:
    return (
        dcc.send_bytes(partial(files.write_issues_csv, context.repository), "left-out.csv")
        if click_count
        else None
    )


def register_callbacks(registry: CallbackRegistry) -> None:
    FILTERS.register_callbacks(registry)
    for grid in (files.FILES_GRID, tracking.REPAIRS_GRID, tracking.ORDER_GRID):
        grid.register_callbacks(registry)
    registry.sync_query_parameters(tab=Input("data-tab", "value"))
    registry.add_callback(
        _update_panel,
        Output("data-figures", "children"),
        Output("data-panel", "children"),
        Output("data-filters", "hidden"),
        Input("data-tab", "value"),
        FILTERS.input,
        prevent_initial_call=True,
    )
    registry.add_callback(
        _download_issues,
        Output("data-saved", "data"),
        Input("data-save", "n_clicks"),
        prevent_initial_call=True,
    )


PAGE = PageDefinition("/data", "Data", build_layout, register_callbacks, nav_order=90, needs_data=False)
