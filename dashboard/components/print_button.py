"""The button that opens the browser's print dialog."""

from typing import Any

from dash import html


def build_print_button() -> html.Button:
    attributes: dict[str, Any] = {"data-print": ""}
    return html.Button("Print", className="button", **attributes)
