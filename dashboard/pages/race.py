"""The race page: the replay, the result and the trip tables, or the racecard."""

import json
from typing import Any

import pandas as pd
from dash import Input, Output, State, dcc, html

from horace.core.domain.results import is_running_rejected
from horace.core.queries import races
from horace.core.queries.races import RaceDetail
from horace.dashboard.components import decay_slider, urls
from horace.dashboard.components.elements import (
    build_card,
    build_empty_state,
    build_stack,
    build_tab_bar,
    build_tooltip_term,
)
from horace.dashboard.components.grid import GridColumn, build_row_data, drop_empty_columns
from horace.dashboard.components.notebook import build_note_column
from horace.dashboard.components.photos import build_photo_card
from horace.dashboard.panels.pace import par_comparison
from horace.dashboard.panels.racecard import sections
from horace.dashboard.panels.racecard.qualifiers import build_query_store
from horace.dashboard.panels.replay import open_path, tables
from horace.dashboard.panels.replay.header import build_race_header, format_data_caveats, has_been_run
from horace.dashboard.panels.replay.payload import MAX_SELECTED_RUNNERS, build_payload
from horace.dashboard.panels.replay.shap_waterfall import serialize_waterfall
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

_MARKS_PER_CALL = {"calls": 1, "furlongs": 2}


def build_layout(context: PageContext) -> list[Any]:
    race = _load_page_race(context)
    if context.get_choice("view", ["racecard"]) or not has_been_run(race):
        return _build_racecard_view(race, context)
    header = html.Div(
        [build_race_header(race, context), _build_implausibility_note(race)], className="race-page"
    )
    if race.frames is None or race.geometry is None:
        return [
            header,
            _build_result_card(race, context) if len(race.rides) else None,
            _build_no_replay_notice(race, context),
        ]
    # Dash validates and diffs a nested object recursively, so the payload is one JSON string.
    payload_json = json.dumps(
        build_payload(race, race.frames, race.geometry, context), separators=(",", ":"), allow_nan=False
    )
    stores = [
        dcc.Store("replay-data", data=payload_json),
        dcc.Store("replay-requested"),
        dcc.Store("replay-why"),
        *open_path.build_stores(),
    ]
    return [
        header,
        html.Div(id="replay-stage"),
        build_stack(_build_result_card(race, context), _build_trip_card(race, context)),
        *stores,
    ]


def _build_racecard_view(race: RaceDetail, context: PageContext) -> list[Any]:
    return [
        html.Div(
            [build_race_header(race, context, is_racecard=True), _build_implausibility_note(race)],
            className="race-page",
        ),
        *sections.build_racecard(context, race.race_row),
        build_photo_card(context, race.rides, len(race.rides)),
        build_query_store(),
    ]


def _load_page_race(context: PageContext) -> RaceDetail:
    return races.load_race_detail(context.repository, context.circuit, context.path["race_id"])


def _build_implausibility_note(race: RaceDetail) -> html.P | None:
    implausibility = race.race_row.get("implausibility")
    return (
        html.P(f"Check this race's data: {implausibility}.", className="note")
        if pd.notna(implausibility)
        else None
    )


def _build_no_replay_notice(race: RaceDetail, context: PageContext) -> html.Div:
    if is_running_rejected(pd.DataFrame([race.race_row])).all():
        message = f"This race's running was set aside: {race.race_row['problem']}."
        return build_empty_state(
            message, html.A("See what was loaded and left out", href=urls.build_url("/data", context.circuit))
        )
    if not race.winners:
        return build_empty_state("This race has no winner.", "It was void, or no runner finished.")
    instructions = ["A replay, EFP and a trip chart need its tracking or its sectional times. Add them with "]
    return build_empty_state(
        "Only the result of this race is loaded.", [*instructions, html.Code("horace precompute FILES"), "."]
    )


def _build_result_table(
    race: RaceDetail, context: PageContext, decay: float
) -> tuple[pd.DataFrame, list[GridColumn]]:
    table, columns = tables.build_result_table(race, context, decay)
    return table, [*columns, *drop_empty_columns(table, [build_note_column(context.circuit)])]


def _build_result_card(race: RaceDetail, context: PageContext) -> html.Section:
    decay, has_scores = decay_slider.get_requested_decay(context), race.rides["aefp"].notna().any()
    slider = [
        build_tooltip_term("Decay", decay_slider.DECAY_TOOLTIP),
        decay_slider.build_decay_slider("race-decay", decay, size="sm"),
    ]
    return build_card(
        "Result and rides" if has_scores else "Result" if race.winners else "Runners",
        tables.build_runner_grid(
            tables.RESULT_GRID_ID,
            race,
            *_build_result_table(race, context, decay),
            caption=format_data_caveats(race),
        ),
        note=has_scores
        and "aEFP and DaEFP say how well placed each horse was through the race. Lower is better.",
        actions=html.Div(slider, className="decay") if has_scores else None,
    )


def _build_trip_card(race: RaceDetail, context: PageContext) -> html.Section:
    labels = {
        "calls": "Trip chart",
        "furlongs": "Every 200 m" if context.units == "metric" else "Every furlong",
        "figures": "Trip figures",
        "pace": "Pace against par",
    }
    if race.race_row["tier"] != "tracking":
        del labels["furlongs"]
    table = context.get_choice("table", labels, "calls")
    return build_card(
        None,
        build_tab_bar("race-table", labels, table),
        html.Div(_build_trip_table(context, table), id="race-trips"),
    )


def _build_trip_table(context: PageContext, table: str) -> Any:
    if table == "pace":
        return par_comparison.build_par_card(context, context.path["race_id"])
    if table == "figures":
        return tables.build_trip_metrics_grid(_load_page_race(context), context)
    return tables.build_trip_chart_grid(_load_page_race(context), context, _MARKS_PER_CALL[table])


def _update_result_rows(context: PageContext, decay: float) -> Any:
    return build_row_data(*_build_result_table(_load_page_race(context), context, decay))


def _download_trip_chart(context: PageContext, _clicks: int, table: str) -> Any:
    return tables.export_trip_chart(_load_page_race(context), context, _MARKS_PER_CALL[table])


def _update_waterfalls(context: PageContext, program_numbers: list[str]) -> Any:
    race_id, runner_count = context.path["race_id"], len(_load_page_race(context).rides)
    waterfalls = {
        number: [
            serialize_waterfall(waterfall, context.units, runner_count)
            for waterfall in races.load_waterfalls(context.repository, context.circuit, race_id, number)
        ]
        for number in program_numbers[:MAX_SELECTED_RUNNERS]
    }
    return {"race": race_id, "runners": waterfalls}


def register_callbacks(registry: CallbackRegistry) -> None:
    sections.register_callbacks(registry)
    open_path.register_callbacks(registry)
    registry.add_callback(
        _build_trip_table,
        Output("race-trips", "children"),
        Input("race-table", "value"),
        prevent_initial_call=True,
    )
    registry.add_callback(
        _update_result_rows,
        Output(tables.RESULT_GRID_ID, "rows"),
        Input("race-decay", "value"),
        prevent_initial_call=True,
    )
    registry.add_callback(
        _download_trip_chart,
        Output(tables.CHART_DOWNLOAD_ID, "data"),
        Input(tables.CHART_BUTTON_ID, "n_clicks"),
        State("race-table", "value"),
        prevent_initial_call=True,
    )
    registry.add_callback(
        _update_waterfalls,
        Output("replay-why", "data"),
        Input("replay-requested", "data"),
        prevent_initial_call=True,
    )
    # Dash runs a callback on page load only if it has an output.
    registry.add_clientside_callback(
        "async (data) => (await horace.importReplay()).openReplay(data)",
        Output("replay-stage", "data-race"),
        Input("replay-data", "data"),
    )
    registry.add_clientside_callback(
        "async (data) => { (await horace.importReplay()).addWaterfalls(data) }",
        Input("replay-why", "data"),
        prevent_initial_call=True,
    )
    registry.sync_query_parameters(decay=Input("race-decay", "value"))
    registry.sync_query_parameters(table=Input("race-table", "value"))


PAGE = PageDefinition("/race/<race_id>", "Replay", build_layout, register_callbacks, nav_order=15)
