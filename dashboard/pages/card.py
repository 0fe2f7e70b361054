"""The card page: a day's races, and its runners ranked by lengths lost."""

from typing import Any

from dash import html

from horace.core.errors import NotFoundError
from horace.core.queries import races
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_card, build_empty_state, build_page_header
from horace.dashboard.panels.replay import race_card
from horace.dashboard.panels.welfare import build_flagged_card
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition


def build_layout(context: PageContext) -> list[Any]:
    track, date = context.path["track"], context.path["date"]
    card = races.load_race_card(context.repository, context.circuit, track, date)
    if card.empty:
        raise NotFoundError(f"There was no racing at {track} on {date}, or it is not loaded.")
    rides = races.load_adjusted_rides(context.repository, context.circuit, *card["race_id"])
    subtitle = (
        f"{formatters.format_count(len(card), 'race')} and {formatters.format_count(len(rides), 'runner')}."
    )
    subtitle = f"{subtitle} {race_card.format_loss_headline(rides)}".rstrip()

    trips: Any
    if rides["trip_lost_m"].notna().any():
        note = (
            "Lengths lost against the usual trip in its race: to the start, ground, traffic and pace."
            if rides["wide_lost_m"].notna().any()
            else "Lengths lost to uneven pacing, against the rest of its race. Ground needs tracking."
        )
        trips = build_card(
            "Who ran better than the result", race_card.build_trip_loss_grid(context, track, date), note=note
        )
    elif rides["comment"].notna().any():
        note = "Lengths lost need the field's tracking, or a par from five earlier races."
        trips = build_card("How they ran", race_card.build_trip_loss_grid(context, track, date), note=note)
    elif rides["finish"].isna().all():
        forecast_url = urls.build_url("/forecast", context.circuit, race=card["race_id"].iloc[0])
        trips = build_empty_state(
            "These races have no results yet.", html.A("See their forecasts", href=forecast_url)
        )
    else:
        trips = build_empty_state(
            "Only results are loaded for this day.", "Ranking the trips needs its tracking."
        )
    header = build_page_header(
        f"{race_labels.format_track(track)}, {formatters.format_date(date)}",
        subtitle,
        actions=_build_day_navigation(context, track, date),
    )
    return [
        header,
        race_card.build_race_tiles(card, rides, context),
        trips,
        build_flagged_card(context, card["race_id"]),
    ]


def _build_day_navigation(context: PageContext, track: str, date: str) -> html.Nav:
    adjacent_dates = races.find_adjacent_card_dates(context.repository, context.circuit, track, date)
    links = [
        html.A(
            label.format(formatters.format_date(other_date)),
            href=urls.build_card_url(track, other_date, context.circuit),
        )
        for label, other_date in zip(("‹ {}", "{} ›"), adjacent_dates, strict=True)
        if other_date
    ]
    return html.Nav(links, className="race-steps")


PAGE = PageDefinition("/card/<track>/<date>", "Card", build_layout, parent_path="/")
