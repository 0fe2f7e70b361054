"""Serves a runner's open path to the replay, when assets/replay/open_path.js requests it."""

from typing import Any

import numpy as np
from dash import Input, Output, dcc

from horace.core.queries import trips
from horace.core.replay.open_path import OpenPath
from horace.core.trip.losses import MIN_REPORTED_LOSS_M
from horace.core.units import LENGTH_M
from horace.dashboard.panels.replay import descriptions
from horace.dashboard.panels.replay.payload import delta_encode
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext

REQUEST_STORE_ID, RESPONSE_STORE_ID = "replay-path-requested", "replay-path"


def build_stores() -> list[dcc.Store]:
    return [dcc.Store(REQUEST_STORE_ID), dcc.Store(RESPONSE_STORE_ID)]


def _serialize_path(path: OpenPath) -> dict[str, Any]:
    is_shorter = path.saved_m >= MIN_REPORTED_LOSS_M
    saving = (
        f"saves {descriptions.format_lengths_with_unit(path.saved_m)}" if is_shorter else "none was shorter"
    )
    return {
        "series": delta_encode(np.c_[path.points.real, path.points.imag, path.gain_m / LENGTH_M], 2),
        "isShorter": is_shorter,
        "text": f"Open path: {saving}",
    }


def _update_path(context: PageContext, program_number: str) -> dict[str, Any]:
    race_id = context.path["race_id"]
    path = trips.load_open_path(context.repository, context.circuit, race_id, program_number)
    return {"race": race_id, "number": program_number, "path": path and _serialize_path(path)}


def register_callbacks(registry: CallbackRegistry) -> None:
    registry.add_callback(
        _update_path,
        Output(RESPONSE_STORE_ID, "data"),
        Input(REQUEST_STORE_ID, "data"),
        prevent_initial_call=True,
    )
    registry.add_clientside_callback(
        "async (data) => { (await horace.importReplay()).addOpenPath(data) }",
        Input(RESPONSE_STORE_ID, "data"),
        prevent_initial_call=True,
    )
