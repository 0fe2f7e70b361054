"""A grid of every stable's strike rates and team scores."""

from typing import Any

from dash import Input, Output, html

from horace.core.queries.form import load_stable_season
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import build_card, build_empty_state, build_page_header
from horace.dashboard.components.filter_bar import FilterBar
from horace.dashboard.components.formatters import format_count
from horace.dashboard.components.grid import build_grid, drop_empty_columns
from horace.dashboard.panels.trainer.season_summary import (
    build_scoring_places_select,
    build_summary_columns,
    parse_scoring_places,
)
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

FILTER_BAR = FilterBar("stables")


def build_layout(context: PageContext) -> list[Any]:
    table = _build_table(context, FILTER_BAR.parse_filter(context), int(parse_scoring_places(context)))
    return [
        build_page_header("Stables", "Which trainers win, and how their teams fare at each meeting."),
        FILTER_BAR.build_controls(context, build_scoring_places_select(context, "stables-places")),
        html.Div(table, id="stables-table"),
    ]


def _build_table(context: PageContext, race_filter: RaceFilter, scoring_places: int) -> Any:
    summaries, _ = load_stable_season(context.repository, context.circuit, race_filter, scoring_places)
    if summaries.empty:
        hint = [
            "Loosen the filters, or load results with a trainer column. New York's need only a file of ",
            html.Code("track_id, race_date, race_number, program_number, trainer"),
            ".",
        ]
        return build_empty_state("None of these results names a trainer.", hint)
    columns = drop_empty_columns(summaries, build_summary_columns(context))
    caption = format_count(len(summaries), "stable")
    return build_card(
        None, build_grid("stables-grid", summaries, columns, filename="stables", caption=caption)
    )


def _update_table(context: PageContext, filter_values: dict[str, Any], scoring_places: str) -> Any:
    return _build_table(context, RaceFilter.from_mapping(filter_values), int(scoring_places))


def register_callbacks(registry: CallbackRegistry) -> None:
    scoring_places = Input("stables-places", "value")
    FILTER_BAR.register_callbacks(registry)
    registry.sync_query_parameters(places=scoring_places)
    registry.add_callback(
        _update_table,
        Output("stables-table", "children"),
        FILTER_BAR.input,
        scoring_places,
        prevent_initial_call=True,
    )


PAGE = PageDefinition("/stables", "Stables", build_layout, register_callbacks, nav_order=70, shows_efp=False)
