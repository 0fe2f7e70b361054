"""The latest runs and next entries of the horses that the user starred or noted, or that a URL lists."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd
from dash import Input, Output, dcc, html

from horace.core.domain.records import list_records
from horace.core.queries.form import load_horse_runs
from horace.dashboard.components.elements import (
    build_card,
    build_empty_state,
    build_link,
    build_notice,
    build_page_header,
)
from horace.dashboard.components.form_columns import build_run_columns, format_run_result, prepare_run_rows
from horace.dashboard.components.formatters import format_count, format_date
from horace.dashboard.components.grid import Row, build_grid, build_name_column, drop_empty_columns
from horace.dashboard.components.notebook import build_note_column, build_note_list
from horace.dashboard.components.race_labels import format_race_title
from horace.dashboard.components.star_button import build_star_button
from horace.dashboard.components.urls import build_horse_url, build_race_url, build_url, encode_list
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import CONTEXT_STORE_ID, PageContext
from horace.dashboard.routing.page_definition import PageDefinition

MAX_HORSES = 100  # keeps a shared URL within the 4 KB that servers accept
LATEST_RUN_COUNT = 3


def build_layout(context: PageContext) -> list[Any]:
    if shared_horses := context.get_list("horses"):
        attributes: dict[str, Any] = {
            "data-star-all": json.dumps(shared_horses),
            "data-circuit": context.circuit,
        }
        button = html.Button("Star them all", className="button", **attributes)
        return [
            build_page_header(
                "A shared list of horses", "Their latest runs and next entries.", actions=button
            ),
            *_build_horse_list(context, shared_horses),
        ]
    return [
        build_page_header(
            "Starred horses",
            "Their latest runs and next entries. Stars, notes and saved queries are kept in this browser: "
            "export them to keep a copy, or to move them to another.",
            actions=[
                html.Button("Export", id="notebook-export", className="button"),
                html.Button("Import", id="notebook-import", className="button"),
            ],
        ),
        html.Div(id="notebook-status", className="notice", role="status"),
        dcc.Store(id="stars-own"),
        html.Div(id="stars-list", className="stack"),
    ]


def _build_own_lists(context: PageContext, followed: list[dict[str, Any]]) -> list[Any]:
    """`followed` has the `horses` of each `circuit`. Other circuits' horses are linked, not listed."""
    horses_by_circuit = {entry["circuit"]: entry["horses"] for entry in followed if entry["horses"]}
    horses = horses_by_circuit.pop(context.circuit, [])
    notices = [
        build_notice(
            html.A(f"{format_count(len(names), 'horse')} in {circuit}", href=build_url("/stars", circuit)),
            "Also starred",
        )
        if circuit in context.repository.list_circuits()
        else build_notice(f"{', '.join(names)}. This cache has no races of {circuit}.", "Also starred")
        for circuit, names in horses_by_circuit.items()
    ]
    if horses:
        return [*notices, *_build_horse_list(context, horses)]
    hint = [
        html.A("Find a horse", href=build_url("/", context.circuit)),
        ", and press Star on its page or on a racecard.",
    ]
    return [*notices, build_empty_state(f"You have starred no horse in {context.circuit}.", hint)]


def _build_horse_list(context: PageContext, horses: list[str]) -> list[Any]:
    circuit = context.circuit
    omitted_count, horses = len(horses[:-MAX_HORSES]), horses[-MAX_HORSES:]
    runs = prepare_run_rows(load_horse_runs(context.repository, circuit, *sorted(horses)))
    runs_by_horse = defaultdict(list)
    for run in list_records(runs):
        runs_by_horse[run["horse"]].append(run)
    cards = [_build_horse_card(context, horse, runs_by_horse[horse]) for horse in horses]
    share_url = build_url("/stars", circuit, horses=encode_list(horses))
    latest_runs = runs[runs["has_result"]].groupby("horse").head(LATEST_RUN_COUNT)
    omitted_text = (
        f"Only the last {MAX_HORSES} starred are shown. Unstar some to see the other {omitted_count}."
    )
    return [
        build_notice(omitted_text) if omitted_count else None,
        html.Div(cards, className="starred"),
        html.P(html.A("A link to share this list", href=share_url), className="note"),
        _build_latest_runs_card(context, latest_runs) if len(latest_runs) else None,
    ]


def _build_latest_runs_card(context: PageContext, runs: pd.DataFrame) -> html.Section:
    columns = [
        build_name_column("horse", build_horse_url, context.circuit),
        *build_run_columns(context),
        build_note_column(context.circuit),
    ]
    return build_card(
        "Latest runs", build_grid("stars-runs", runs, drop_empty_columns(runs, columns), filename="starred")
    )


def _build_horse_card(context: PageContext, horse: str, runs: list[Row]) -> html.Section:
    """Build the card of the horse's last result and later entries. `runs` is sorted latest first."""

    def build_race_line(prefix: str, run: Row) -> html.P:
        label = f"{format_race_title(run)}, {format_date(run['date'])}"
        return html.P([f"{prefix} ", build_link(label, build_race_url(run["race_id"]))])

    last_run = next((run for run in runs if run["has_result"]), None)
    entries = [run for run in reversed(runs) if last_run is None or run["date"] > last_run["date"]]
    lines = [build_race_line(f"{format_run_result(last_run)} in", last_run)] if last_run else []
    lines += [build_race_line("Entered in", entry) for entry in entries]
    if not entries:
        lines.append(
            html.P("No entry is loaded." if runs else f"Not in {context.circuit}.", className="muted")
        )
    title = build_link(horse, build_horse_url(horse, context.circuit) if runs else None)
    return build_card(
        title,
        *lines,
        build_note_list(horse, context.circuit),
        actions=build_star_button(horse, context.circuit),
    )


def register_callbacks(registry: CallbackRegistry) -> None:
    registry.add_clientside_callback(
        "() => horace.listFollowedHorses()",
        Output("stars-own", "data"),
        Input("stars-own", "id"),
        Input(CONTEXT_STORE_ID, "data"),
    )
    registry.add_callback(
        _build_own_lists,
        Output("stars-list", "children"),
        Input("stars-own", "data"),
        prevent_initial_call=True,
    )


PAGE = PageDefinition("/stars", "Starred", build_layout, register_callbacks, nav_order=75)
