"""A jockey's or trainer's sheet, laid out to print on one page."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.queries.person_sheets import PARTNER_ROLES, load_person_sheet
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_link, build_page_header
from horace.dashboard.components.form_columns import format_run_result
from horace.dashboard.components.grid import GridColumn, Row, drop_empty_columns
from horace.dashboard.components.plain_table import build_plain_table
from horace.dashboard.components.print_button import build_print_button
from horace.dashboard.components.record_columns import BETTING_RECORD_COLUMNS, PROFIT_COLUMN, ROI_COLUMN
from horace.dashboard.routing.page_context import PageContext

_PERIOD_LABELS = {0: "All", 365: "12 months"}
_LEADING_LABELS = {"own_led": "Led early", "own_other": "Did not lead", "all_led": "Everyone's leaders"}
_FOOTNOTE = (
    "Brackets hold 90% intervals. A place is a finish in the first three. A/E is wins over those that "
    "the odds expected. Profit is from a win bet of 1 on every start. The best rides are wins first, "
    "then the results furthest above what was expected of the horse."
)


def build_sheet(context: PageContext, role: str) -> html.Section:
    """`role` is jockey or trainer, and is also the path parameter that holds the name."""
    name, circuit, partner = context.path[role], context.circuit, PARTNER_ROLES[role]
    sheet = load_person_sheet(context.repository, circuit, role, name)
    period_column = GridColumn(
        "days", "Period", lambda days: _PERIOD_LABELS.get(days, f"{days} days"), left=True
    )
    partner_column = GridColumn(
        partner, partner.capitalize(), link=lambda row: urls.build_profile_url(partner, row[partner], circuit)
    )
    actions = [
        html.A("Full profile", href=urls.build_profile_url(role, name, circuit), className="quiet"),
        html.A(
            "The starts",
            href=urls.build_url("/query", circuit, **{role: urls.encode_list([name])}),
            className="quiet",
        ),
        build_print_button(),
    ]
    children = [
        build_page_header(
            name,
            f"Results up to {formatters.format_date(sheet.last_date)}.",
            above=f"{role} sheet · {circuit}",
            actions=actions,
        ),
        *_build_record_section("Recent form", sheet.recent_form, period_column),
        *_build_record_section("Partnerships, over 12 months", sheet.partnerships, partner_column),
        *_build_record_section(
            "When leading, over 12 months",
            sheet.leading,
            GridColumn("group", "First call", lambda group: _LEADING_LABELS[group]),
            omitted_column=ROI_COLUMN,  # nobody can bet on who led
        ),
        html.H2("Best rides, over 12 months"),
        html.Ol([_build_ride_item(context, ride, partner) for ride in list_records(sheet.best_rides)]),
        html.P(
            _FOOTNOTE,
            className="note",
        ),
    ]
    return html.Section(children, className="card sheet")


def _build_record_section(
    title: str, record: pd.DataFrame, label_column: GridColumn, omitted_column: GridColumn | None = None
) -> list[Any]:
    if record.empty:
        return []
    columns = [
        column
        for column in drop_empty_columns(record, BETTING_RECORD_COLUMNS)
        if column not in (PROFIT_COLUMN, omitted_column)
    ]
    return [html.H2(title), build_plain_table(record, [label_column, *columns], title)]


def _build_ride_item(context: PageContext, ride: Row, partner: str) -> html.Li:
    label = f"{race_labels.format_race_title(ride)}, {formatters.format_date(ride['date'])}"
    horse = ride["horse"] if pd.notna(ride["horse"]) else f"No. {ride['program_number']}"
    parts = [
        format_run_result(ride),
        f" at {formatters.format_odds(ride['odds'])}" if pd.notna(ride["odds"]) else "",
        f", with {ride[partner]}" if pd.notna(ride[partner]) else "",
        f": {ride['comment']}." if pd.notna(ride["comment"]) else ".",
    ]
    return html.Li(
        [
            build_link(horse, urls.build_horse_url(ride["horse"], context.circuit)),
            " ",
            html.A(label, href=urls.build_race_url(ride["race_id"], runners=[ride["program_number"]])),
            html.Div("".join(parts)),
        ]
    )
