"""Resolves a URL to its page, circuit and units, and renders the page."""

import importlib
import json
import logging
import pkgutil
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

from dash import dcc, html
from plotly.io.json import to_json_plotly

from horace.core.errors import HoraceError, NotFoundError
from horace.core.queries.circuits import resolve_circuit
from horace.core.queries.name_lookup import resolve_names
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.dashboard import app_shell, pages
from horace.dashboard.components.elements import build_error_page
from horace.dashboard.routing.active_locale import activate_circuit_locale
from horace.dashboard.routing.markup import compact_layout
from horace.dashboard.routing.page_context import CONTEXT_STORE_ID, PageContext
from horace.dashboard.routing.page_definition import PageDefinition, RouteTable
from horace.dashboard.server.snapshot_provider import get_request_repository

UNIT_SYSTEMS = ("imperial", "metric")


@cache
def get_pages() -> list[PageDefinition]:
    """Return the `PAGE` of every module in `pages/`."""
    names = (f"{pages.__name__}.{module.name}" for module in pkgutil.iter_modules(pages.__path__))
    return [importlib.import_module(name).PAGE for name in names]


@cache
def _get_route_table() -> RouteTable:
    return RouteTable(get_pages())


def render_page(location: dict[str, str]) -> tuple[Any, Any]:
    """Return the top bar and the page for the browser's `path`, `search` and preferred `units`."""
    page, path_parameters = _get_route_table().match_path(location["path"])
    query = dict(parse_qsl(location["search"].removeprefix("?")))
    try:
        repository = get_request_repository()
        path_parameters = resolve_names(repository, path_parameters)
        circuit = resolve_circuit(repository, path_parameters, query)
        circuit_units = repository.load_races(circuit)["units"].iloc[0] if circuit else UNIT_SYSTEMS[0]
        units = location["units"] if location["units"] in UNIT_SYSTEMS else circuit_units
        context = PageContext(circuit, units, path_parameters, query, repository)
        content = [
            app_shell.build_notices(page, context),
            dcc.Store(id=CONTEXT_STORE_ID, data=context.to_store_data()),
            _render_body(page, context),
            app_shell.build_footer(context),
        ]
        top_bar = app_shell.build_top_bar(get_pages(), page, context, circuit_units)
        return compact_layout(top_bar), compact_layout(content)
    except HoraceError as error:
        return app_shell.build_wordmark(""), build_error_page(str(error))


def _render_body(page: PageDefinition | None, context: PageContext) -> Any:
    if page is None:
        return app_shell.build_not_found_page("There is no page at this address.", context)
    if page.needs_data and not context.circuit:
        return app_shell.build_empty_cache_page()
    try:
        return json.loads(_render_layout_json(context.repository, page, json.dumps(context.to_store_data())))
    except NotFoundError as error:
        return app_shell.build_not_found_page(str(error), context)
    except HoraceError as error:
        return build_error_page(str(error))
    except Exception:
        logging.getLogger(__name__).exception("The page %s failed", page.path)
        return build_error_page("This is a fault in HORACE. The server's log has the details.")


@cached_query
def _render_layout_json(repository: SnapshotRepository, page: PageDefinition, context_json: str) -> str:
    """A layout is a pure function of its context and the snapshot, so the result is shared by all clients."""
    context = PageContext.from_store_data(json.loads(context_json), repository)
    context.get_choice("circuit", repository.list_circuits())  # records an unknown circuit
    with activate_circuit_locale(context):
        body = page.layout(context)
    children = [app_shell.build_query_notice(context), *(body if isinstance(body, list) else [body])]
    return to_json_plotly(compact_layout(html.Div(children, className="page")))
