"""The home page's cards for the next race day and the latest results."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.queries.meetings import load_latest_results, load_next_races
from horace.core.queries.search import join_winners
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_card, build_column_layout, build_link
from horace.dashboard.components.grid import Row
from horace.dashboard.routing.page_context import PageContext


def build_race_day_cards(context: PageContext) -> html.Div:
    repository, circuit = context.repository, context.circuit
    next_races, results = load_next_races(repository, circuit), load_latest_results(repository, circuit)
    cards = []
    if len(next_races):
        cards.append(
            _build_day_card(context, "Next card", next_races, _build_entry_line, urls.build_meeting_url)
        )
    if len(results):
        results = join_winners(repository, circuit, results)
        cards.append(
            _build_day_card(context, "Latest results", results, _build_result_line, urls.build_card_url)
        )
    return build_column_layout(*cards)


def _build_day_card(
    context: PageContext,
    title: str,
    races: pd.DataFrame,
    build_line: Callable[[PageContext, Row], list[Any]],
    build_meeting_url: Callable[[str, str, str], str],
) -> html.Section:
    date = races["date"].iloc[0]
    meeting_links = [
        html.A(race_labels.format_track(track), href=build_meeting_url(track, date, context.circuit))
        for track in races["track"].unique()
    ]
    lines = [html.Li(build_line(context, race)) for race in list_records(races)]
    return build_card(
        f"{title}: {formatters.format_date(date)}",
        html.Ul(lines, className="meeting-races"),
        actions=html.Div(meeting_links, className="racecard-links"),
    )


def _build_race_link(race: Row) -> html.A:
    return html.A(race_labels.format_race_title(race), href=urls.build_race_url(race["race_id"]))


def _build_entry_line(context: PageContext, race: Row) -> list[Any]:
    conditions = race_labels.format_race_conditions(race, context.units)
    return [
        _build_race_link(race),
        html.Span(f"{conditions} · {formatters.format_count(race['runners'], 'runner')}", className="muted"),
    ]


def _build_result_line(context: PageContext, race: Row) -> list[Any]:
    winner = race["horse"]
    details = [race["jockey"], formatters.format_odds(race["odds"]) if pd.notna(race["odds"]) else None]
    return [
        _build_race_link(race),
        build_link(winner, urls.build_horse_url(winner, context.circuit)) if pd.notna(winner) else None,
        html.Span(" · ".join(filter(pd.notna, details)), className="muted"),
    ]
