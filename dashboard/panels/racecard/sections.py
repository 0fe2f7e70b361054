"""A whole racecard, for the race page and for the printed meeting."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.queries.racecards import load_racecard
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.elements import build_card, build_empty_state
from horace.dashboard.components.grid import Row
from horace.dashboard.panels.racecard import pace_map, qualifiers, runners
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext


def build_racecard(context: PageContext, race: Row, *, is_for_print: bool = False) -> list[Any]:
    """The runners and the pace map of `race`, a row of the races dataset. A printed card has no hindsight."""
    table = load_racecard(context.repository, context.circuit, race["race_id"])
    if table.empty:
        return [build_empty_state("No runner is loaded for this race.", "Load its entries or its result.")]
    note = f"As it stood on the morning of {formatters.format_date(race['date'])}."
    if not table["run_count"].any():
        note = "None of these horses has an earlier run in this circuit. Load past results to see their form."
    links = [
        html.A("Forecast", href=urls.build_url("/forecast", context.circuit, race=race["race_id"])),
        html.A(
            "Print the meeting", href=urls.build_meeting_url(race["track"], race["date"], context.circuit)
        ),
        html.A("Download CSV", href=runners.build_download_url(race["race_id"]), download=""),
    ]
    return [
        build_card(
            None if is_for_print else "Racecard",
            None if is_for_print else pace_map.build_pace_verdict(context, race["race_id"], table),
            runners.build_runner_table(context, race, table),
            _build_betting_line(context, race) if pd.isna(race["result_source"]) else None,
            note=note,
            actions=html.Div(links, className="racecard-links"),
        ),
        pace_map.build_pace_section(context, race["race_id"], table, shows_actual=not is_for_print),
    ]


def _build_betting_line(context: PageContext, race: Row) -> html.P | None:
    rides = context.repository.load_rides_where(context.circuit, "race_id", race["race_id"])
    rides = rides.dropna(subset="odds").sort_values("odds", kind="stable")
    names = rides["horse"].fillna("No. " + rides["program_number"])
    prices = [
        f"{formatters.format_odds(odds)} {name}" for odds, name in zip(rides["odds"], names, strict=True)
    ]
    return html.P([html.Strong("Betting: "), ", ".join(prices)], className="note") if prices else None


def register_callbacks(registry: CallbackRegistry) -> None:
    runners.register_callbacks(registry)
    qualifiers.register_callbacks(registry)
