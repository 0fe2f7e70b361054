"""The query page: the record of past starts that meet the user's own conditions."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from dash import ALL, Input, Output, dcc, html

from horace.dashboard.components.elements import build_page_header
from horace.dashboard.panels.query import controls, results
from horace.dashboard.panels.query.parameters import QUERY_PATH, parse_filter
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition


def build_layout(context: PageContext) -> list[Any]:
    save_attributes: dict[str, Any] = {"data-save-query": context.circuit}
    list_attributes: dict[str, Any] = {"data-saved-queries": context.circuit}
    return [
        build_page_header(
            "Query past starts",
            "Filter by what was known before the race. A saved query flags its qualifiers on the racecard.",
            actions=html.Button("Save this query", className="button", **save_attributes),
        ),
        html.Div(className="saved-queries", **list_attributes),
        html.Div(controls.build_controls(context, parse_filter(context)), className="query-controls"),
        dcc.Store("query-search"),
        html.Div(results.build_results(context), id="query-results", className="stack"),
    ]


def _update_results(context: PageContext, search: str) -> list[Any]:
    return results.build_results(replace(context, query=dict(parse_qsl(search))))


def register_callbacks(registry: CallbackRegistry) -> None:
    registry.add_clientside_callback(
        "() => horace.storeQueryControls()",
        Output("query-search", "data"),
        Input({"type": controls.CONTROL_TYPE, "key": ALL}, "value"),
        prevent_initial_call=True,
    )
    registry.add_callback(
        _update_results,
        Output("query-results", "children"),
        Input("query-search", "data"),
        prevent_initial_call=True,
    )
    results.GROUPS_GRID.register_callbacks(registry)
    results.STARTS_GRID.register_callbacks(registry)


PAGE = PageDefinition(QUERY_PATH, "Query", build_layout, register_callbacks, nav_order=62, shows_efp=False)
