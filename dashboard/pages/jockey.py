"""One jockey's scores and rides, optionally compared with one or two other jockeys."""

from typing import Any

from dash import Input, Output, html

from horace.core.errors import NotFoundError
from horace.core.jockeys.breakdowns import compute_front_rate
from horace.core.queries.careers import load_career
from horace.core.queries.jockeys import list_jockeys, load_booked_rides
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import (
    build_card,
    build_column_layout,
    build_empty_state,
    build_link,
    build_page_header,
    build_stack,
    build_tab_bar,
)
from horace.dashboard.components.filter_bar import FilterBar, build_select, describe_filter
from horace.dashboard.components.formatters import format_count, format_date, format_percent
from horace.dashboard.components.urls import build_jockey_url, build_sheet_url
from horace.dashboard.panels.jockeys import charts, detail_tables, percentiles
from horace.dashboard.panels.jockeys.rides import RIDES_GRID
from horace.dashboard.panels.jockeys.validation import build_mount_notice
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

TABS = {"profile": "Profile", "rides": "Every ride"}
_RIVAL_LABELS = {"vs": "Compare with", "vs2": "And with"}  # by query parameter

FILTER_BAR = FilterBar("jockey", season="all")


def build_layout(context: PageContext) -> list[Any]:
    jockey, repository, circuit = context.path["jockey"], context.repository, context.circuit
    rides = load_booked_rides(repository, circuit, jockey)
    if rides.empty:
        raise NotFoundError(f"No jockey is called {jockey}.")
    all_jockeys = list_jockeys(repository, circuit)
    if jockey not in all_jockeys:
        return [
            build_page_header(jockey, "None of these rides has a result yet.", above="Jockey"),
            build_card(None, RIDES_GRID.build_grid(context, filters={})),
        ]
    options = {name: name for name in all_jockeys if name != jockey}
    rivals = {key: context.get_choice(key, options) or None for key in _RIVAL_LABELS}
    rival_selects = [
        build_select(
            label,
            options,
            id=f"jockey-{key}",
            value=rivals[key],
            placeholder="Another jockey",
            searchable=True,
            clearable=True,
            limit=100,
            clearButtonProps={"aria-label": "Stop comparing"},
        )
        for key, label in _RIVAL_LABELS.items()
    ]
    date_range = f"{format_date(rides['date'].min())} to {format_date(rides['date'].max())}"
    front_rate, ride_count = compute_front_rate(rides)
    front_text = f" · In front early in {format_percent(front_rate)} of {format_count(ride_count, 'ride')}"
    sheet_link = html.A("One-page sheet", href=build_sheet_url("jockey", jockey, circuit))
    subtitle = ["Career: ", date_range, front_text if ride_count else None, " · ", sheet_link]
    tab = context.get_choice("tab", TABS, "profile")
    body = _build_body(context, FILTER_BAR.parse_filter(context).to_query(), tab, *rivals.values())
    return [
        build_page_header(jockey, subtitle, above=f"Jockey · {circuit}", actions=rival_selects),
        build_mount_notice(context),
        FILTER_BAR.build_controls(context),
        build_tab_bar("jockey-tab", TABS, tab),
        html.Div(body, id="jockey-body", className="stack"),
    ]


def _build_body(context: PageContext, filters: dict[str, Any], tab: str, *rivals: str | None) -> list[Any]:
    jockey, race_filter = context.path["jockey"], RaceFilter.from_mapping(filters)
    coverage = describe_filter(context, race_filter)
    if tab == "rides":
        return [build_card(f"Every ride in {coverage}", RIDES_GRID.build_grid(context, filters=filters))]
    jockeys = list(dict.fromkeys(filter(None, (jockey, *rivals))))
    for name in jockeys:
        if load_career(context.repository, context.circuit, race_filter, name) is None:
            return [build_empty_state(f"{name} has no result in {coverage}.", "Clear a filter.")]
    if len(jockeys) == 1:
        return _build_profile(context, race_filter, jockey)
    return _build_comparison(context, race_filter, jockeys)


def _build_profile(context: PageContext, race_filter: RaceFilter, jockey: str) -> list[Any]:
    return [
        percentiles.build_headline_stats(context, race_filter, jockey),
        build_column_layout(
            percentiles.build_percentiles_card(context, race_filter, jockey),
            charts.build_efp_curve_card(context, race_filter, [jockey]),
        ),
        detail_tables.build_strengths_card(context, race_filter, jockey),
        build_column_layout(
            charts.build_rating_trend_card(context, race_filter, [jockey]),
            detail_tables.build_splits_card(context, race_filter, [jockey]),
            widths="2 3",
        ),
        *detail_tables.build_notable_ride_cards(context, race_filter, jockey),
    ]


def _build_comparison(context: PageContext, race_filter: RaceFilter, jockeys: list[str]) -> list[Any]:
    profiles = [
        build_stack(
            percentiles.build_percentiles_card(
                context, race_filter, name, build_link(name, build_jockey_url(name, context.circuit))
            ),
            percentiles.build_headline_stats(context, race_filter, name),
        )
        for name in jockeys
    ]
    strengths_cards = [
        detail_tables.build_strengths_card(context, race_filter, name, f"{name}: strengths and weaknesses")
        for name in jockeys
    ]
    return [
        percentiles.build_head_to_head_card(context, race_filter, jockeys),
        build_column_layout(*profiles),
        build_column_layout(
            charts.build_efp_curve_card(context, race_filter, jockeys),
            charts.build_rating_trend_card(context, race_filter, jockeys),
        ),
        detail_tables.build_splits_card(context, race_filter, jockeys),
        build_column_layout(*(card for card in strengths_cards if card is not None)),
    ]


def register_callbacks(registry: CallbackRegistry) -> None:
    controls = {key: Input(f"jockey-{key}", "value") for key in ("tab", *_RIVAL_LABELS)}
    FILTER_BAR.register_callbacks(registry)
    RIDES_GRID.register_callbacks(registry)
    registry.sync_query_parameters(**controls)
    registry.add_callback(
        _build_body,
        Output("jockey-body", "children"),
        FILTER_BAR.input,
        *controls.values(),
        prevent_initial_call=True,
    )


PAGE = PageDefinition("/jockey/<jockey>", "Jockey", build_layout, register_callbacks, parent_path="/jockeys")
