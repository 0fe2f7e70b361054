"""Every racecard of a meeting, which prints as one race a page."""

from typing import Any

from dash import html

from horace.core.domain.records import list_records
from horace.core.errors import NotFoundError
from horace.core.queries.races import load_race_card
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_page_header
from horace.dashboard.components.print_button import build_print_button
from horace.dashboard.panels.racecard.qualifiers import build_query_store
from horace.dashboard.panels.racecard.sections import build_racecard
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition


def build_layout(context: PageContext) -> list[Any]:
    track, date = context.path["track"], context.path["date"]
    card = load_race_card(context.repository, context.circuit, track, date)
    if card.empty:
        raise NotFoundError(f"There was no racing at {track} on {date}, or it is not loaded.")
    date_text = formatters.format_date(date)
    sections = [
        html.Div(
            [
                html.H2(
                    html.A(race_labels.format_race_title(race), href=urls.build_racecard_url(race["race_id"]))
                ),
                html.P(
                    f"{date_text} · {race_labels.format_race_conditions(race, context.units)}",
                    className="lede",
                ),
                *build_racecard(context, race, is_for_print=True),
            ],
            className="meeting-race",
            # The print stylesheet scales a large field down to fit its page.
            style={"--runners": str(race["runners"])},
        )
        for race in list_records(card)
    ]
    header = build_page_header(
        f"{race_labels.format_track(track)}, {date_text}",
        f"{formatters.format_count(len(card), 'race')}, as of that morning. Each prints on one page.",
        above="Racecards",
        actions=build_print_button(),
    )
    return [html.Div([header, *sections], className="meeting"), build_query_store()]


PAGE = PageDefinition(
    "/racecards/<track>/<date>", "Racecards", build_layout, parent_path="/", shows_efp=False
)
