"""The Dash components that assets/components/ renders."""

from typing import Any

from dash.development.base_component import Component

from horace.dashboard.routing.markup import NAMESPACE


class _BrowserComponent(Component):
    _namespace = NAMESPACE
    _valid_wildcard_attributes: list[str] = []  # noqa: RUF012 (Dash declares it as an instance variable)

    def __init__(self, **properties: Any) -> None:
        self._type, self._prop_names = type(self).__name__, list(properties)
        super().__init__(**properties)


class Chart(_BrowserComponent):
    """Plotly's `figure`, `height` pixels high, with the ARIA label `description`."""


class Grid(_BrowserComponent):
    """All `rows` of a table, which the browser sorts, and searches and scrolls past `visible_rows`."""


class GridPage(_BrowserComponent):
    """One page of a table. The user sets `page`, `search` and `sort`, and a callback sets the rest."""
