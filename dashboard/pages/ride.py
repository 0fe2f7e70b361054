"""The ride page: one ride's report, laid out to print on one sheet."""

import math
from typing import Any

import pandas as pd
from dash import Input, html

from horace.core.domain.records import list_records
from horace.core.errors import NotFoundError
from horace.core.queries import races, trips
from horace.dashboard.components import formatters, race_labels, saddle_cloths, urls
from horace.dashboard.components.elements import (
    build_empty_state,
    build_link,
    build_page_header,
    build_stat_row,
    build_stat_tile,
)
from horace.dashboard.panels.replay import descriptions, metric_columns, ride_report, verdict
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition


def build_layout(context: PageContext) -> list[Any]:
    race = races.load_race_detail(context.repository, context.circuit, context.path["race_id"])
    number = context.path["program_number"]
    if number not in race.program_numbers:
        raise NotFoundError(f"No. {number} did not run in {race_labels.format_race_title(race.race_row)}.")
    runner_index, race_id = race.program_numbers.index(number), race.race_row["race_id"]
    ride = race.ride_rows[runner_index]
    race_details = [
        race_labels.format_race_title(race.race_row),
        formatters.format_date(race.race_row["date"]),
        race_labels.format_race_conditions(race.race_row, context.units),
    ]
    jockey_credit = [
        "Ridden by ",
        build_link(ride["jockey"], urls.build_jockey_url(ride["jockey"], context.circuit)),
        ". ",
    ]
    comment = (
        f"{formatters.capitalize_first(ride['comment'])}."
        if pd.notna(ride["comment"]) and ride["comment"]
        else ""
    )
    actions = [
        html.A("Watch the race", href=urls.build_race_url(race_id, runners=[number]), className="button"),
        html.Button("Print", id="ride-print", className="button"),
    ]
    children: list[Any] = [
        build_page_header(
            [saddle_cloths.build_cloth_badge(number), " ", descriptions.format_runner_name(ride)],
            [*jockey_credit * pd.notna(ride["jockey"]), comment],
            above=" · ".join(race_details),
            actions=actions,
        ),
        html.P(ride_report.format_ride_summary(race, ride, context.units), className="story"),
    ]
    if race.frames is None or race.geometry is None or not race.frames.observed_mask[:, runner_index].any():
        children.append(
            build_empty_state(
                "Its running was not recorded.", "The rest of this page needs tracking or sectionals."
            )
        )
        return [html.Article(children, className="sheet card")]

    events = race.events[race.events["program_number"] == number]
    event_items = [
        html.Li(
            [
                html.A(
                    descriptions.format_event_time(event),
                    href=urls.build_race_url(race_id, event["watch_seconds"], [number]),
                ),
                f" It {descriptions.format_event_text(event, len(race.ride_rows), context.units)}.",
            ]
        )
        for event in list_records(events)
    ]
    columns = [
        column for column in metric_columns.build_metric_columns(context.units) if pd.notna(ride[column.key])
    ]
    open_path = trips.load_open_path(context.repository, context.circuit, race_id, number)
    verdict_section = verdict.build_verdict_section(race, ride, open_path.saved_m if open_path else math.nan)
    children += [
        verdict_section,
        *ride_report.build_ride_charts(race, race.frames, race.geometry, runner_index, events, context.units),
        html.Div(
            [
                html.H2("Key moments"),
                html.Ol(event_items) if event_items else html.P("Nothing stood out in the data."),
            ]
        ),
        build_stat_row(
            *(build_stat_tile(column.title, column.format(ride[column.key])) for column in columns)
        )
        if columns
        else None,
    ]
    return [html.Article(children, className="sheet card")]


def register_callbacks(registry: CallbackRegistry) -> None:
    registry.add_clientside_callback(
        "() => { window.print() }", Input("ride-print", "n_clicks"), prevent_initial_call=True
    )


PAGE = PageDefinition(
    "/ride/<race_id>/<program_number>",
    "Ride",
    build_layout,
    register_callbacks,
    parent_path="/race/<race_id>",
)
