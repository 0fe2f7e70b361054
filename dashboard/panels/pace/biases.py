"""Strike rates over a course and distance by running style, draw and betting rank."""

import pandas as pd
from dash import html

from horace.core.form.course_statistics import assign_betting_rank
from horace.core.form.draw import assign_draw_third
from horace.core.form.running_style import RUNNING_STYLES, classify_running_style
from horace.core.form.strike_rates import compute_strike_rates
from horace.dashboard.components.elements import build_empty_state
from horace.dashboard.components.form_columns import A_E_COLUMN, IMPACT_COLUMN, RECORD_COLUMNS
from horace.dashboard.components.formatters import format_number
from horace.dashboard.components.grid import GridColumn, build_grid, drop_empty_columns

_MISSING_DRAW_HINT = "It needs the draw, from a results file or from tracking."


def _build_strike_rate_grid(
    name: str, group_column: GridColumn, rides: pd.DataFrame, missing_hint: str, caption: str
) -> html.Div:
    table = compute_strike_rates(rides, group_column.key)
    if table.empty:
        return build_empty_state("These races can't show this.", missing_hint)
    runs_column, _, win_rate_column = RECORD_COLUMNS
    columns = drop_empty_columns(
        table, [group_column, IMPACT_COLUMN, A_E_COLUMN, runs_column, win_rate_column]
    )
    return build_grid(f"pace-{name}", table, columns, filename=name, caption=caption)


def build_running_style_grid(rides: pd.DataFrame) -> html.Div:
    rides = rides.assign(
        style=pd.Categorical(classify_running_style(rides["usual_early_position"]), RUNNING_STYLES)
    )
    missing_hint = "It needs horses' names, and sectionals or tracking from their earlier runs."
    caption = "From each horse's earlier runs only, as a bettor would have known it."
    return _build_strike_rate_grid("styles", GridColumn("style", "Style"), rides, missing_hint, caption)


def build_draw_grid(rides: pd.DataFrame) -> html.Div:
    rides = rides.assign(third=assign_draw_third(rides))
    caption = "Each field is cut into thirds, counted from the rail."
    return _build_strike_rate_grid("draw", GridColumn("third", "Drawn"), rides, _MISSING_DRAW_HINT, caption)


def build_stalls_grid(rides: pd.DataFrame) -> html.Div:
    stall_column = GridColumn("draw", "Stall", format_number, left=True)
    caption = "High stalls exist only in big fields, which lowers their impact value but not their A/E."
    return _build_strike_rate_grid("stalls", stall_column, rides, _MISSING_DRAW_HINT, caption)


def build_betting_grid(rides: pd.DataFrame) -> html.Div:
    rides = rides.assign(order=assign_betting_rank(rides))
    rank_column = GridColumn("order", "In the betting")
    return _build_strike_rate_grid(
        "betting", rank_column, rides, "It needs odds.", "Joint favourites both count."
    )
