"""Feature importance bars. They are HTML links, not a Plotly chart, for keyboard access."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from dash import html

from horace.core.features import FEATURES

ROW_PX = 33


def build_importance_bar(
    label: str, value: float, max_value: float, value_text: str, **attributes: Any
) -> html.A:
    style = {"--share": round(value / (max_value or 1), 4), "height": ROW_PX}
    return html.A([html.Span(label), html.Span(value_text)], className="bar", style=style, **attributes)


def build_feature_bars(importances: pd.Series, max_value: float, build_url: Callable[[str], str]) -> html.Div:
    """Return a bar for each feature id, in points up to `max_value`, linked to `build_url(feature_id)`."""
    rows = [
        build_importance_bar(
            FEATURES[name].label,
            value,
            max_value,
            f"{value:.{1 if max_value >= 2 else 2}f}",
            href=build_url(name),
            title=f"{FEATURES[name].label}. {FEATURES[name].description}",
        )
        for name, value in importances.items()
    ]
    return html.Div(rows, className="bars")
