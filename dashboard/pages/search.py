"""The home page: the next card, the latest results, and the list of races."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.queries.search import (
    join_winners,
    load_featured_races,
)
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_page_header
from horace.dashboard.components.saddle_cloths import build_cloth_badge
from horace.dashboard.panels.race_day import build_race_day_cards
from horace.dashboard.panels.race_list import build_race_list, register_race_list_callbacks
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition


def build_layout(context: PageContext) -> list[Any]:
    if query := context.get_text("q"):
        return [build_page_header(query, above="Search"), *build_race_list(context)]
    return [
        build_page_header("Find a race", "See how it was run, and how well it was ridden."),
        build_race_day_cards(context),
        _build_featured_tiles(context),
        *build_race_list(context),
    ]


def _build_featured_tiles(context: PageContext) -> html.Div | None:
    races = load_featured_races(context.repository, context.circuit)
    races = join_winners(context.repository, context.circuit, races[races["tier"] != "results"])
    tiles = [_build_race_tile(race, context.units) for race in list_records(races)]
    return html.Div(tiles, className="featured") if tiles else None


def _build_race_tile(race: dict[str, Any], units: str) -> html.A:
    badge: list[Any] = (
        [] if pd.isna(race["program_number"]) else [build_cloth_badge(race["program_number"]), " "]
    )
    field_size = ("won, of " if badge else "") + formatters.format_count(race["runners"], "runner")
    name = next((race[key] for key in ("horse", "jockey") if pd.notna(race[key])), field_size)
    return html.A(
        [
            html.Span(f"Replay · {formatters.format_date(race['date'])}", className="eyebrow"),
            html.Strong(race_labels.format_race_title(race)),
            html.Span(race_labels.format_race_conditions(race, units), className="note"),
            html.Span([*badge, name]),
        ],
        href=urls.build_race_url(race["race_id"]),
        className="tile",
    )


PAGE = PageDefinition("/", "Races", build_layout, register_race_list_callbacks, nav_order=10)
