"""The live page, and the JSON routes that it polls. Its layout is static, and assets/live/ fills it."""

import json
from threading import Condition
from typing import Any

from cachetools import TTLCache, cached
from dash import Input, Output, dcc, html
from flask import Response, request

from horace.core.live.store import LiveStore
from horace.dashboard.components.elements import build_empty_state, build_page_header
from horace.dashboard.panels.live.payload import build_live_payload
from horace.dashboard.panels.live.summaries import activate_race_locale, list_live_races
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition
from horace.dashboard.server.snapshot_provider import get_provider
from horace.dashboard.server.static_assets import build_url_prefix

# The viewers of one race share a response for the engine's update interval, and one thread builds it.
RESPONSE_CACHE_SECONDS = 0.2
FIRST_FRAME_STEP = 8  # a request's first frame is rounded down to this, so that more viewers share a response
RESPONSE_CACHE_BYTES = 4_000_000
MAX_FRAME_INDEX = 2**31


def build_layout(context: PageContext) -> list[Any]:
    instructions = [
        html.P(["Start ", html.Code("horace live --udp PORT"), " on this cache to follow a Gmax feed."]),
        html.P(["To try it, run ", html.Code("horace demo --live"), "."]),
    ]
    if context.circuit:
        races = context.repository.load_races(context.circuit)
        tracked_ids = races["race_id"][races["tier"] == "tracking"]
        if len(tracked_ids):
            command = html.Code(f"horace live --replay {tracked_ids.iloc[-1]}")
            instructions.append(html.P(["Or play a stored race as if it were live: ", command, "."]))
    header = build_page_header("Live", [html.Span(id="live-race")], actions=html.Div(id="live-races"))
    return [
        html.Div(header, className="race-page live-page"),
        html.Div(build_empty_state("No race is in progress.", instructions), id="live-empty", hidden=True),
        html.Div(id="live-stage"),
        dcc.Store("live-units", data=context.units),
    ]


def _serve_race_list() -> Response:
    return _build_response(_encode_race_list(_get_store()))


def _serve_race_update(race_id: str) -> Response:
    first_frame = min(request.args.get("from", 0, type=int), MAX_FRAME_INDEX)
    first_frame -= first_frame % FIRST_FRAME_STEP
    units = "metric" if request.args.get("units") == "metric" else "imperial"
    revision = request.args.get("revision", "")
    return _build_response(_encode_race_update(_get_store(), race_id, revision, first_frame, units))


def _get_store() -> LiveStore:
    return LiveStore(get_provider().poller.cache.directory)


def _build_response(body: str) -> Response:
    return Response(body, mimetype="application/json", headers={"Cache-Control": "no-store"})


@cached(TTLCache(RESPONSE_CACHE_BYTES, RESPONSE_CACHE_SECONDS, getsizeof=len), condition=Condition())
def _encode_race_list(store: LiveStore) -> str:
    return json.dumps(list_live_races(store.list_states()), separators=(",", ":"), allow_nan=False)


@cached(TTLCache(RESPONSE_CACHE_BYTES, RESPONSE_CACHE_SECONDS, getsizeof=len), condition=Condition())
def _encode_race_update(store: LiveStore, race_id: str, revision: str, first_frame: int, units: str) -> str:
    update = store.read_update(race_id, revision, first_frame)
    if update is None:
        return "null"
    with activate_race_locale(update.state):
        return json.dumps(build_live_payload(update, units), separators=(",", ":"), allow_nan=False)


def register_callbacks(registry: CallbackRegistry) -> None:
    registry.add_route("/api/live", _serve_race_list)
    registry.add_route("/api/live/<path:race_id>", _serve_race_update)
    registry.add_clientside_callback(
        f"async (units) => (await import('{build_url_prefix()}live/live_page.js')).openLivePage(units)",
        Output("live-stage", "data-units-shown"),
        Input("live-units", "data"),
    )


PAGE = PageDefinition(
    "/live", "Live", build_layout, register_callbacks, nav_order=17, needs_data=False, shows_efp=False
)
