"""A grid for a table of any length. The server searches, sorts and pages it, and keeps no state."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from dash import Input, Output, State, ctx, dcc, html, no_update
from flask import Response, abort, request

from horace.core.queries.table_view import search_rows, sort_rows
from horace.dashboard.components import grid, urls
from horace.dashboard.components.browser_components import GridPage
from horace.dashboard.components.formatters import format_count
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.server.export_api import stream_table
from horace.dashboard.server.snapshot_provider import get_request_repository

PAGE_SIZE = 20
_GRID_PROPERTIES = ("rows", "columns", "page", "page_count", "range", "url")


@dataclass(frozen=True)
class GridContent:
    rows: pd.DataFrame  # every row, in the default order
    columns: Sequence[grid.GridColumn]
    caption: Any = None
    empty_state: Any = None  # displayed if `rows` is empty
    download_url: str | None = None  # an export with the same rows. The default serves `rows` themselves


class PagedGrid:
    """Declare one at module level, and call `register_callbacks` from the page's function of that name.

    `load_content(context, **parameters)` runs for every interaction, so it should read cached queries.
    `parameters` are JSON values.
    """

    def __init__(
        self, element_id: str, load_content: Callable[..., GridContent], page_size: int = PAGE_SIZE
    ) -> None:
        self.element_id = element_id
        self._load_content = load_content
        self.page_size = page_size
        self._download_path = f"/api/views/{element_id}.csv"

    def build_grid(self, context: PageContext, **parameters: Any) -> html.Div:
        """Return the grid on its first page. A layout or a callback may call it."""
        view, prefix = self.render_view(context, parameters), self.element_id
        return html.Div(
            [
                dcc.Store(id=f"{prefix}-parameters", data=parameters),
                html.Div(view["empty_state"], id=f"{prefix}-empty"),
                GridPage(id=prefix, **{name: view[name] for name in _GRID_PROPERTIES}),
                html.Div(view["caption"], id=f"{prefix}-caption", className="note grid-foot"),
            ],
            className="grid",
        )

    def register_callbacks(self, registry: CallbackRegistry, **inputs: Input) -> None:
        """Each of `inputs` supplies the parameter of its keyword, and updates the grid in place."""
        prefix = self.element_id
        outputs = {
            **{name: Output(prefix, name) for name in _GRID_PROPERTIES},
            "caption": Output(f"{prefix}-caption", "children"),
            "empty_state": Output(f"{prefix}-empty", "children"),
        }

        def update_view(context: PageContext, page: int, query: str | None, sort: Any, *values: Any) -> Any:
            *input_values, parameters, displayed_columns = values
            parameters |= dict(zip(inputs, input_values, strict=True))
            is_page_change = list(ctx.triggered_prop_ids) == [f"{prefix}.page"]
            view = self.render_view(context, parameters, query or "", sort, page if is_page_change else 1)
            if _can_keep_columns(displayed_columns, view["columns"]):
                view["columns"] = no_update
            return [view[name] for name in outputs]

        registry.add_callback(
            update_view,
            *outputs.values(),
            *(Input(prefix, name) for name in ("page", "search", "sort")),
            *inputs.values(),
            State(f"{prefix}-parameters", "data"),
            State(prefix, "columns"),
            prevent_initial_call=True,
        )
        registry.add_route(self._download_path, self._stream_download)

    def clear_sort_on(self, registry: CallbackRegistry, *controls: Input) -> None:
        """Restore the default order whenever one of `controls`, which choose that order, changes."""
        registry.add_clientside_callback(
            "(...values) => values.at(-1) ? null : dash_clientside.no_update",
            Output(self.element_id, "sort"),
            *controls,
            State(self.element_id, "sort"),
            prevent_initial_call=True,
        )

    def render_view(
        self,
        context: PageContext,
        parameters: dict[str, Any],
        query: str = "",
        sort: dict[str, str] | None = None,
        page: int = 1,
    ) -> dict[str, Any]:
        """Return the values of the components for one page of the searched and sorted rows."""
        content = self._load_content(context, **parameters)
        rows = _select_rows(content, query, sort)
        page_count = max(1, math.ceil(len(rows) / self.page_size))
        page = min(max(page, 1), page_count)
        start = (page - 1) * self.page_size
        page_rows = rows.iloc[start : start + self.page_size]
        cells = grid.build_cell_rows(page_rows, content.columns)
        range_text = f"{start + 1:,}–{start + len(cells):,} of {len(rows):,}" if cells else "No rows"
        if len(rows) < len(content.rows):
            range_text += f" that match, out of {format_count(len(content.rows), 'row')}"
        state = json.dumps([context.to_store_data(), parameters], separators=(",", ":"))
        return {
            "rows": cells,
            "columns": grid.build_column_definitions(page_rows, content.columns, cells),
            "page": page,
            "page_count": page_count,
            "range": range_text,
            "url": content.download_url
            or urls.build_url(self._download_path, snapshot=context.repository.snapshot.number, state=state),
            "caption": content.caption,
            "empty_state": content.empty_state if content.rows.empty else None,
        }

    def _stream_download(self) -> Response:
        try:
            store_data, parameters = json.loads(request.args["state"])
            context = PageContext.from_store_data(store_data, get_request_repository())
            content = self._load_content(context, **parameters)
        except LookupError, TypeError, ValueError:
            abort(400, "The `state` parameter is invalid. Use the download link on the page.")
        keys = grid.list_download_keys(content.rows, content.columns)
        return stream_table(iter([content.rows[keys]]), self.element_id, "csv")


def _select_rows(content: GridContent, query: str, sort: dict[str, str] | None) -> pd.DataFrame:
    formatters = {
        column.key: str if column.text else column.format
        for column in content.columns
        if not pd.api.types.is_numeric_dtype(content.rows[column.key])
    }
    rows = search_rows(content.rows, query, formatters)
    for index, column in enumerate(content.columns):
        if sort and sort["column"] == grid.build_column_id(index, column):
            return sort_rows(rows, column.key, sort["direction"] == "desc")
    return rows


def _can_keep_columns(displayed: list[dict[str, Any]], required: list[dict[str, Any]]) -> bool:
    """Return whether `displayed` are the same columns and wide enough, so that paging does not move them."""
    return len(displayed) == len(required) and all(
        all(old[key] == new[key] for key in ("id", "title", "tooltip", "css_class"))
        and old["width"] >= new["width"]
        for old, new in zip(displayed, required, strict=True)
    )
