"""The grid columns of `compute_betting_record`."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from horace.dashboard.components.form_columns import A_E_COLUMN, RECORD_COLUMNS
from horace.dashboard.components.formatters import MISSING_TEXT, format_number, format_percent, format_signed
from horace.dashboard.components.grid import GridColumn, Row

ROI_TOOLTIP = "Profit per 100 staked on win bets of 1 at the starting price, with its 90% interval."


def format_roi(fraction: float) -> str:
    return MISSING_TEXT if pd.isna(fraction) else f"{format_signed(100 * fraction, 0)}%"


def _build_interval_text(
    key: str, format_value: Callable[[Any], str], separator: str
) -> Callable[[Row], str]:
    def format_row(row: Row) -> str:
        low, high = (format_value(row[f"{key}_{end}"]).removesuffix("%") for end in ("low", "high"))
        return MISSING_TEXT if pd.isna(row[key]) else f"{format_value(row[key])} ({low}{separator}{high})"

    return format_row


def _build_rate_column(key: str, title: str, tooltip: str) -> GridColumn:
    return GridColumn(key, title, tooltip=tooltip, text=_build_interval_text(key, format_percent, "–"))


RUNS_COLUMN, WINS_COLUMN, _ = RECORD_COLUMNS
WIN_RATE_COLUMN = _build_rate_column("win_rate", "Win rate", "With its 90% interval.")
PLACE_RATE_COLUMN = _build_rate_column(
    "place_rate", "Place rate", "In the first three, with its 90% interval."
)
PROFIT_COLUMN = GridColumn(
    "profit",
    "Profit",
    format_signed,
    "From a win bet of 1 on each start that had odds.",
    download_keys=("bets", "profit"),
)
ROI_COLUMN = GridColumn(
    "roi",
    "Profit %",
    tooltip=ROI_TOOLTIP,
    text=_build_interval_text("roi", format_roi, " to "),
    css_class=lambda row: "good" if row["roi_low"] > 0 else None,
)
BETTING_RECORD_COLUMNS = [
    *(RUNS_COLUMN, WINS_COLUMN, WIN_RATE_COLUMN, PLACE_RATE_COLUMN),
    *(A_E_COLUMN, PROFIT_COLUMN, ROI_COLUMN),
]


def build_period_column(period: str) -> GridColumn:
    """The A/E, profit and sample size of one period, from such columns as `earlier_a_e`."""

    def format_row(row: Row) -> str:
        runs, wins = row[f"{period}_runs"], row[f"{period}_wins"]
        if pd.isna(runs):
            return "No runs"
        counts = f"{wins:.0f}/{format_number(runs)}"
        if pd.isna(row[f"{period}_a_e"]):
            return counts
        return f"{counts} · {row[f'{period}_a_e']:.2f} · {format_roi(row[f'{period}_roi'])}"

    statistics = ["runs", "wins", *(name + end for name in ("a_e", "roi") for end in ("", "_low", "_high"))]
    return GridColumn(
        f"{period}_a_e",
        f"{period.capitalize()}: wins/runs, A/E, profit",
        tooltip=f"The {period} half of the history alone. A real angle holds in both halves.",
        text=format_row,
        download_keys=tuple(f"{period}_{name}" for name in statistics),
    )
