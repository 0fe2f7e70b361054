"""The grid columns and tooltips that the form pages share."""

from typing import Any

import pandas as pd

from horace.core.domain.results import is_result_amended
from horace.core.form.running_style import classify_running_style
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.grid import GridColumn, Row, build_name_column
from horace.dashboard.routing.page_context import PageContext

FIGURE_TOOLTIP = (
    "The time against the standard for the course, the distance and the day. 100 is what the first four home "
    "run in an average race, and a point is 0.1% of the time. Higher is better."
)
RIVALS_BEATEN_TOOLTIP = "The share of the field that finished behind. 50 is average, and higher is better."
IMPACT_TOOLTIP = (
    "This group's win rate over everyone's, with its 90% interval. Above 1 wins more than its share."
)
A_E_TOOLTIP = (
    "Wins over those that the odds expected, with its 90% interval. Above 1 won more than the market thought."
)

FIGURE_COLUMN = GridColumn("figure", "Speed figure", formatters.format_number, FIGURE_TOOLTIP)


def format_wins(win_shares: float) -> str:
    """Format a sum of win shares, in which a dead heat counts as a fraction."""
    return formatters.format_number(win_shares, 1).removesuffix(".0")


def format_ratio_interval(row: Any, key: str) -> str:
    return (
        f"{formatters.format_number(row[f'{key}_low'], 2)}–{formatters.format_number(row[f'{key}_high'], 2)}"
    )


def _build_ratio_column(key: str, title: str, tooltip: str) -> GridColumn:
    """A cell is coloured only if its interval, `<key>_low` to `<key>_high`, excludes 1."""
    return GridColumn(
        key,
        title,
        tooltip=tooltip,
        text=lambda row: (
            formatters.MISSING_TEXT
            if pd.isna(row[key])
            else f"{row[key]:.2f} ({format_ratio_interval(row, key)})"
        ),
        css_class=lambda row: "good" if row[f"{key}_low"] > 1 else "bad" if row[f"{key}_high"] < 1 else None,
    )


RECORD_COLUMNS = [
    GridColumn("runs", "Runs", formatters.format_number),
    GridColumn("wins", "Wins", format_wins),
    GridColumn("win_rate", "Win rate", formatters.format_percent),
]
RIVALS_BEATEN_COLUMN = GridColumn(
    "rivals_beaten", "Rivals beaten %", formatters.format_number, RIVALS_BEATEN_TOOLTIP
)
IMPACT_COLUMN = _build_ratio_column("impact", "Impact value", IMPACT_TOOLTIP)
A_E_COLUMN = _build_ratio_column("a_e", "A/E", A_E_TOOLTIP)


def format_run_result(row: Row) -> str:
    if row["finished"] is False:
        return "Did not finish"
    if pd.isna(row["finish"]):
        return "Place unknown" if row.get("has_result", pd.notna(row["win_share"])) else "Entered"
    official_finish = row["official_finish"]
    is_amended = is_result_amended(row)
    return (
        f"{formatters.format_place(official_finish if is_amended else row['finish'])} of {row['runners']}"
        + (f" ({formatters.format_place(row['finish'])} at the wire)" if is_amended else "")
    )


RESULT_COLUMN = GridColumn(
    "finish",
    "Result",
    text=format_run_result,
    css_class=lambda row: "strong" if row["win_share"] > 0 else None,
    left=True,
    download_keys=("finish", "official_finish", "runners"),
)


def prepare_run_rows(runs: pd.DataFrame) -> pd.DataFrame:
    """Sort `runs` latest first, and add the columns that `build_run_columns` requires."""
    runs = runs.assign(style=classify_running_style(runs["early_position"]), place=runs["finish"].fillna(0))
    return runs.sort_values(["date", "number"], ascending=False)


def build_run_columns(context: PageContext) -> list[GridColumn]:
    return [
        *race_labels.build_race_columns(context.circuit),
        GridColumn(
            "place",
            "Result",
            text=format_run_result,
            css_class=RESULT_COLUMN.css_class,
            left=True,
            download_keys=RESULT_COLUMN.download_keys,
        ),
        GridColumn("beaten_m", "Beaten (lengths)", formatters.format_lengths),
        FIGURE_COLUMN,
        race_labels.build_distance_column(context.units),
        GridColumn("course", "Course", formatters.capitalize_first),
        GridColumn("going", "Going", formatters.capitalize_first),
        GridColumn("finish_seconds", "Time", formatters.format_race_time),
        GridColumn("style", "Ran as", tooltip="From its place early in this race."),
        GridColumn(
            "finishing_speed_pct",
            "Finishing speed %",
            lambda pct: formatters.format_number(pct, 1),
            "Speed over the last section against the whole race's.",
        ),
        GridColumn(
            "ground_lost_m",
            "Ground lost",
            lambda metres: formatters.format_short_distance(metres, context.units),
            "Extra ground covered by racing wide. Lower is better.",
        ),
        GridColumn(
            "aefp",
            "aEFP",
            lambda aefp: formatters.format_number(aefp, 2),
            "How well placed it was through the race, from 0 to 1. Lower is better.",
        ),
        GridColumn("odds", "Odds", formatters.format_odds),
        build_name_column("jockey", urls.build_jockey_url, context.circuit),
    ]
