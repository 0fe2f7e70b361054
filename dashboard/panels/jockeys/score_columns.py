"""Formatters and grid columns for jockey scores."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from horace.core.jockeys.scores import SCORES
from horace.core.jockeys.significance import PAR_VALUES, compare_with_par
from horace.dashboard.components.formatters import (
    MISSING_TEXT,
    format_number,
    format_percent,
    format_signed,
    get_short_distance_unit,
)
from horace.dashboard.components.grid import GridColumn, Row

_COLOUR_NOTE = " It is coloured only where its 90% interval is clear of par."
_CSS_CLASSES = {1: "good", -1: "bad"}
_FORMATTERS: dict[str, Callable[[Any], str]] = {
    "aefp": partial(format_number, digits=3),
    "daefp_scaled": partial(format_number, digits=3),
    "a_e": partial(format_number, digits=2),
    "rivals_beaten": lambda points: format_percent(points / 100),
}

RIDES_COLUMN = GridColumn("rides", "Rides", format_number)
WINS_COLUMN = GridColumn(
    "wins", "Wins", lambda wins: format_number(wins, 1 if wins % 1 else 0), "A dead heat is split."
)


def get_score_unit(score: str, units: str) -> tuple[str, float]:
    """Return the symbol of the score's display unit in the unit system `units`, and its size in SI units."""
    if score.endswith("_m"):
        return get_short_distance_unit(units)
    return "s" if score.endswith("_seconds") else "", 1


def format_score(score: str, value: float, units: str) -> str:
    """Format `value` in the score's display unit, without the unit's symbol."""
    return _FORMATTERS.get(score, format_signed)(value / get_score_unit(score, units)[1])


def format_score_interval(row: Row | pd.Series, score: str = "rating") -> str:
    low, high = (format_score(score, row[f"{score}_{bound}"], "metric") for bound in ("low", "high"))
    return MISSING_TEXT if pd.isna(row[score]) else f"{low} to {high}"


def build_score_column(score: str, units: str) -> GridColumn:
    symbol, _ = get_score_unit(score, units)
    has_par = score in PAR_VALUES
    return GridColumn(
        score,
        SCORES[score].label + (f" ({symbol})" if symbol else ""),
        lambda value: format_score(score, value, units),
        SCORES[score].explanation + (_COLOUR_NOTE if has_par else ""),
        css_class=(lambda row: _CSS_CLASSES.get(compare_with_par(row, score))) if has_par else None,
    )


INTERVAL_COLUMN = GridColumn(
    "rating_low",
    "90% interval",
    tooltip="Where the true rating probably lies. Where two of these overlap much, the order is in doubt.",
    text=format_score_interval,
    css_class=lambda _: "muted",
    width=122,
)
