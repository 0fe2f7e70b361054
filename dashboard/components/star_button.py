"""The button that stars a horse. assets/form/stars.js stores the starred horses in localStorage."""

from typing import Any

from dash import html


def build_star_button(horse: str, circuit: str) -> html.Button:
    attributes: dict[str, Any] = {"data-star": horse, "data-circuit": circuit, "aria-label": f"Star {horse}"}
    return html.Button("Star", className="button star", **attributes)
