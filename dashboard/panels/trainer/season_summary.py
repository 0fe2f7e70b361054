"""The control and grid columns that the stables page and a trainer's page share."""

import dash_mantine_components as dmc

from horace.core.form.stables import SCORING_PLACES
from horace.dashboard.components.filter_bar import build_select
from horace.dashboard.components.form_columns import (
    A_E_COLUMN,
    FIGURE_TOOLTIP,
    RECORD_COLUMNS,
    RIVALS_BEATEN_COLUMN,
)
from horace.dashboard.components.formatters import format_count, format_number
from horace.dashboard.components.grid import GridColumn, build_name_column
from horace.dashboard.components.urls import build_trainer_url
from horace.dashboard.routing.page_context import PageContext

TEAM_SCORE_TOOLTIP = (
    "The sum of a stable's best places at a meeting. Lower is better, and too few finishers don't score."
)
_SCORING_PLACE_LABELS = {str(count): f"Best {format_count(count, 'place')}" for count in range(1, 6)}


def parse_scoring_places(context: PageContext) -> str:
    """Return the `places` query parameter: the number of finishing places that a team score sums."""
    return context.get_choice("places", _SCORING_PLACE_LABELS, str(SCORING_PLACES))


def build_scoring_places_select(context: PageContext, element_id: str) -> dmc.Select:
    return build_select(
        "Team score", _SCORING_PLACE_LABELS, id=element_id, value=parse_scoring_places(context)
    )


def build_summary_columns(context: PageContext) -> list[GridColumn]:
    """Return the grid columns for the rows of `summarize_stables`."""
    return [
        build_name_column("trainer", build_trainer_url, context.circuit, pinned=True),
        GridColumn("horses", "Horses", format_number),
        *RECORD_COLUMNS,
        A_E_COLUMN,
        RIVALS_BEATEN_COLUMN,
        GridColumn("figure", "Mean figure", format_number, FIGURE_TOOLTIP),
        GridColumn("best_figure", "Best figure", format_number, FIGURE_TOOLTIP),
        GridColumn("score", "Mean score", lambda score: format_number(score, 1), TEAM_SCORE_TOOLTIP),
        GridColumn(
            "score_deviation",
            "Score variation",
            lambda deviation: format_number(deviation, 1),
            "The deviation of its scores. Lower is steadier.",
        ),
        GridColumn("meetings", "Meetings scored", format_number),
        GridColumn(
            "meetings_won",
            "Meetings won",
            format_number,
            "With the lowest score, alone or shared, of two or more stables.",
        ),
    ]
