"""Flags on the runners that meet the queries saved in the user's browser."""

from collections import defaultdict
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from dash import ALL, Input, Output, State, ctx, dcc, html

from horace.core.queries.racecards import find_qualifiers
from horace.dashboard.panels.query.parameters import (
    build_query_url,
    describe_filter,
    format_range,
    parse_filter,
)
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import CONTEXT_STORE_ID, PageContext

_STORE_ID = "racecard-queries"
_CONTAINER_TYPE = "qualifiers"


def build_query_store() -> dcc.Store:
    """A page with racecards includes this once."""
    return dcc.Store(_STORE_ID)


def build_qualifier_container(race_id: str, program_number: str) -> html.Span:
    return html.Span(
        id={"type": _CONTAINER_TYPE, "race": race_id, "number": program_number}, className="qualifiers"
    )


def _update_qualifiers(context: PageContext, saved_queries: list[dict[str, str]] | None) -> list[Any]:
    runner_keys = [(output["id"]["race"], output["id"]["number"]) for output in ctx.outputs_list]
    race_ids = sorted({race_id for race_id, _ in runner_keys})
    flags = defaultdict(list)
    for query in saved_queries or []:
        start_filter = parse_filter(replace(context, query=dict(parse_qsl(query["search"]))))
        odds_conditions = [
            f", at odds of {format_range(*bounds)}" for key, *bounds in start_filter.ranges if key == "odds"
        ]
        flag = html.A(
            "".join([query["name"], *odds_conditions]),
            href=build_query_url(start_filter, context.circuit),
            title=f"Qualifies for your saved query. {describe_filter(start_filter, context.units)}",
        )
        for key in find_qualifiers(context.repository, context.circuit, race_ids, start_filter):
            flags[key].append(flag)
    return [flags[key] for key in runner_keys]


def register_callbacks(registry: CallbackRegistry) -> None:
    registry.add_clientside_callback(
        """(_, view) => {
            const queries = horace.loadSavedQueries(view.circuit);
            return queries.length ? queries : dash_clientside.no_update;
        }""",
        Output(_STORE_ID, "data"),
        Input(_STORE_ID, "id"),
        State(CONTEXT_STORE_ID, "data"),
    )
    registry.add_callback(
        _update_qualifiers,
        Output({"type": _CONTAINER_TYPE, "race": ALL, "number": ALL}, "children"),
        Input(_STORE_ID, "data"),
        prevent_initial_call=True,
    )
