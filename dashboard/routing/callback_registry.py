"""Registers the pages' callbacks on one Dash app."""

import json
from collections.abc import Callable
from typing import Any

from dash import Dash, Input, State, no_update, set_props

from horace.core.errors import HoraceError
from horace.dashboard.routing.active_locale import activate_circuit_locale
from horace.dashboard.routing.markup import compact_layout
from horace.dashboard.routing.page_context import CONTEXT_STORE_ID, PageContext
from horace.dashboard.server.snapshot_provider import get_request_repository, pin_snapshot


class CallbackRegistry:
    """Passed to each page's `register_callbacks`.

    `build_error_page` takes an error message and returns the component that replaces the page when a
    callback raises `HoraceError`.
    """

    def __init__(self, app: Dash, build_error_page: Callable[[str], Any]) -> None:
        self._app = app
        self._build_error_page = build_error_page

    def add_callback(self, function: Callable[..., Any], *dependencies: Any, **options: Any) -> None:
        """Register `function(context, *inputs)`, which reads the snapshot that its page was rendered from.

        `dependencies` and `options` are those of `Dash.callback`.
        """

        def call_with_context(*values: Any) -> Any:
            *inputs, store_data = values
            try:
                pin_snapshot(store_data["snapshot"])
                context = PageContext.from_store_data(store_data, get_request_repository())
                with activate_circuit_locale(context):
                    return compact_layout(function(context, *inputs))
            except HoraceError as error:
                set_props("page", {"children": self._build_error_page(str(error))})
                return no_update

        self._app.callback(*dependencies, State(CONTEXT_STORE_ID, "data"), **options)(call_with_context)

    def add_clientside_callback(self, javascript: str, *dependencies: Any, **options: Any) -> None:
        """Register a JavaScript function, with the arguments of `Dash.clientside_callback`."""
        self._app.clientside_callback(javascript, *dependencies, **options)

    def add_route(self, path: str, view: Callable[..., Any]) -> None:
        """Serve GET requests for the Werkzeug rule `path` with the Flask `view`."""
        self._app.server.add_url_rule(path, path, view)

    def sync_query_parameters(self, **controls: Input) -> None:
        """Write each control's value to the query parameter of its keyword. An empty value removes it."""
        self.add_clientside_callback(
            f"(...values) => horace.storeChangedControls({json.dumps(list(controls))}, values)",
            *controls.values(),
            prevent_initial_call=True,
        )
