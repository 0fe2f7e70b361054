"""The race page's header, with navigation through the card, and its data caveats."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.results import is_running_rejected
from horace.core.queries import races
from horace.core.queries.races import RaceDetail
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_page_header
from horace.dashboard.panels.replay import descriptions
from horace.dashboard.routing.page_context import PageContext


def build_race_header(race: RaceDetail, context: PageContext, is_racecard: bool = False) -> html.Div:
    """With `is_racecard`, the header omits the result, and its links lead to racecards."""
    race_row = race.race_row
    race_ids = races.load_race_card(context.repository, context.circuit, race_row["track"], race_row["date"])[
        "race_id"
    ].tolist()
    build_url = urls.build_racecard_url if is_racecard else urls.build_race_url
    race_index = race_ids.index(race_row["race_id"])

    def build_race_link(label: str, relation: str, index: int) -> html.A | html.Span:
        if not 0 <= index < len(race_ids):
            return html.Span(label)
        return html.A(
            label, href=build_url(race_ids[index]), rel=relation, title=f"{label.strip('‹› ')} race"
        )

    card_link = html.A(
        f"{formatters.format_date(race_row['date'])} card",
        href=urls.build_card_url(race_row["track"], race_row["date"], context.circuit),
    )
    links = [
        build_race_link("‹ Previous", "prev", race_index - 1),
        card_link,
        build_race_link("Next ›", "next", race_index + 1),
    ]
    subtitle = [
        None if is_racecard else html.Strong(descriptions.format_race_outcome(race)),
        " ",
        race_labels.format_race_conditions(race_row, context.units),
    ]
    return build_page_header(
        race_labels.format_race_title(race_row),
        subtitle,
        actions=[_build_view_tabs(race, is_racecard), html.Nav(links, className="race-steps")],
    )


def has_been_run(race: RaceDetail) -> bool:
    """Whether any result or running of the race is loaded, even if it was rejected."""
    is_rejected = is_running_rejected(pd.DataFrame([race.race_row])).all()
    return bool(is_rejected or race.frames is not None or pd.notna(race.race_row["result_source"]))


def _build_view_tabs(race: RaceDetail, is_racecard: bool) -> html.Nav | None:
    if not has_been_run(race):
        return None
    race_id = race.race_row["race_id"]
    tabs = [
        ("Result" if race.frames is None else "Replay", urls.build_race_url(race_id), not is_racecard),
        ("Racecard", urls.build_racecard_url(race_id), is_racecard),
    ]
    links = []
    for label, href, is_current in tabs:
        attributes: dict[str, Any] = {"aria-current": "page"} if is_current else {}
        links.append(html.A(label, href=href, **attributes))
    aria_label: dict[str, Any] = {"aria-label": "Views of this race"}
    return html.Nav(links, className="race-views", **aria_label)


def format_data_caveats(race: RaceDetail) -> str:
    """A sentence for each limitation of the race's data."""
    race_row = race.race_row
    tracked_count, runner_count = race_row["tracked"], race_row["runners"]
    is_partly_tracked = race_row["tier"] == "tracking" and tracked_count < runner_count
    is_wire_inferred = race_row["wire_source"] == "inferred"
    is_unofficial = race_row["result_source"] == "tracking"
    caveats = {
        "There is no official result, so the order at the wire stands in.": is_unofficial,
        "The tracked order at the wire differs from the official one.": race_row["order_agrees"] is False,
        "The wire is placed by distance, as its true line is not known.": is_wire_inferred,
        f"Only {tracked_count} of the {runner_count} runners could be tracked.": is_partly_tracked,
        "Times are from the tracking, not the official clock.": race_row["tier"] == "tracking",
    }
    return " ".join(caveat for caveat, applies in caveats.items() if applies)
