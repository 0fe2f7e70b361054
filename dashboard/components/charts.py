"""Plotly figures as plain dicts, which skips Plotly's slow validation, with markup escaped."""

import re
from datetime import date, timedelta
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from horace.dashboard.components import theme
from horace.dashboard.components.browser_components import Chart

Figure = dict[str, Any]

# Plotly parses markup under these keys. Templates are not escaped: pass names to them as %{text} or similar.
_MARKUP_KEYS = {
    "name",
    "text",
    "hovertext",
    "customdata",
    "x",
    "y",
    "labels",
    "ticktext",
    "categoryarray",
    "tickvals",
}
MIN_DATE_SPAN = timedelta(days=8)  # over a shorter span, Plotly puts ticks at times of day
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def build_figure(traces: list[dict[str, Any]], **layout: Any) -> Figure:
    """Return a themed figure. Its text is HTML-escaped, and each newline becomes a line break.

    A trace's `meta` may be `{"links": [...]}`, with the URL that a click on each point opens.
    """
    data = _to_json_value(traces, False)
    layout["xaxis"] = _build_short_date_axis(data) | layout.get("xaxis", {})
    return {
        "data": data,
        "layout": {"template": theme.PLOTLY_TEMPLATE, **_to_json_value(layout, False)},
    }


def _build_short_date_axis(traces: list[dict[str, Any]]) -> dict[str, Any]:
    """Return axis options with a tick on each date, if every x is a date within `MIN_DATE_SPAN`."""
    values = [x for trace in traces for x in trace.get("x", ()) if x is not None]
    if not values or not all(isinstance(x, str) and _ISO_DATE.fullmatch(x) for x in values):
        return {}
    first, last = date.fromisoformat(min(values)), date.fromisoformat(max(values))
    if last - first >= MIN_DATE_SPAN:
        return {}
    day = timedelta(days=1)
    return {
        "type": "date",
        "range": [str(first - day), str(last + day)],
        "tickvals": sorted(set(values)),
        "tickformat": "%-d %b %Y",
    }


def _to_json_value(value: Any, escape_markup: bool) -> Any:
    if isinstance(value, str):
        return escape(value, quote=False).replace("\n", "<br>") if escape_markup else value
    if isinstance(value, dict):
        return {key: _to_json_value(item, key in _MARKUP_KEYS) for key, item in value.items()}
    if isinstance(value, pd.Series | pd.Index | pd.DataFrame | pd.api.extensions.ExtensionArray):
        value = value.to_numpy()
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "fiub":
            return (value.astype(float).round(5) if value.dtype.kind == "f" else value).tolist()
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_to_json_value(item, escape_markup) for item in value]
    return None if value is pd.NA else value


def build_graph(figure: Figure, description: str, height: int = 320) -> Chart:
    """Return the component for `figure`. `description` is its ARIA label, and `height` is in pixels."""
    return Chart(figure=figure, description=description, height=height)
