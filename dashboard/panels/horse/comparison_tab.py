"""The horse page's tab that projects several horses' times to one distance."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, State, html

from horace.core.form.best_times import RIEGEL_EXPONENT
from horace.core.queries.form import load_form_fit, load_rivals
from horace.core.queries.race_filter import compute_distance_keys
from horace.core.queries.search import find_names
from horace.dashboard.components.elements import build_control_row, build_stack
from horace.dashboard.components.filter_bar import build_distance_options, build_select
from horace.dashboard.components.formatters import capitalize_first
from horace.dashboard.panels.horse.comparison_tables import build_projection_grid
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext

MAX_HORSES = 20  # a full field
MAX_OPTIONS = 12
DEFAULT_RIVAL_COUNT = 3
UNKNOWN_SURFACE = "unknown"


def build_comparison_tab(context: PageContext, runs: pd.DataFrame) -> html.Div:
    repository, circuit = context.repository, context.circuit
    rivals = load_rivals(repository, circuit, context.path["horse"])["horse"].head(MAX_OPTIONS).tolist()
    other_horses = context.get_list("others")[:MAX_HORSES] or rivals[:DEFAULT_RIVAL_COUNT]
    distance_options = build_distance_options(repository.load_races(circuit), context.units)
    distance_key = context.get_choice("at", distance_options, compute_distance_keys(runs).iloc[-1])
    surface_options = _build_surface_options(repository.load_races(circuit))
    surface_key = context.get_choice("on", surface_options, runs["surface"].fillna(UNKNOWN_SURFACE).iloc[-1])
    exponent_options = _build_exponent_options(load_form_fit(repository, circuit))
    exponent_key = context.get_choice("exponent", exponent_options, next(iter(exponent_options)))
    horse_select = dmc.MultiSelect(
        id="horse-others",
        label="Against",
        placeholder="Add a horse",
        data=list(dict.fromkeys([*other_horses, *rivals])),
        value=other_horses,
        searchable=True,
        limit=MAX_OPTIONS,
        hidePickedOptions=True,
        maxValues=MAX_HORSES,
    )
    return build_stack(
        build_control_row(
            html.Div(horse_select, className="widest"),
            build_select("At", distance_options, id="horse-distance", value=distance_key),
            build_select("On", surface_options, id="horse-surface", value=surface_key),
            build_select(
                "Exponent", exponent_options, id="horse-exponent", value=exponent_key, className="wide"
            ),
        ),
        html.Div(
            _update_projection(context, other_horses, distance_key, surface_key, exponent_key),
            id="horse-projected",
        ),
    )


def _build_surface_options(races: pd.DataFrame) -> dict[str, str]:
    surfaces = sorted(races["surface"].fillna(UNKNOWN_SURFACE).unique())
    return {surface: capitalize_first(surface) for surface in surfaces}


def _build_exponent_options(fit: dict[str, Any]) -> dict[str, str]:
    options = {"fitted": f"{fit['exponent']:.3f}, from {fit['horses']:,} horses"} if fit["exponent"] else {}
    return options | {"runners": f"{RIEGEL_EXPONENT}, as for runners"}


def _update_horse_options(context: PageContext, search_text: str | None, options: list[str]) -> list[str]:
    """Append the matches to `options`. Mantine deselects any horse that a late response omits."""
    repository, circuit = context.repository, context.circuit
    names = find_names(repository, circuit, search_text or "")
    matches = names.loc[names["kind"] == "horse", "name"].tolist()
    return list(dict.fromkeys([*options, *matches[:MAX_OPTIONS]]))


def _update_projection(
    context: PageContext, other_horses: list[str], distance_key: str, surface_key: str, exponent_key: str
) -> Any:
    exponent = RIEGEL_EXPONENT
    if exponent_key == "fitted":
        exponent = load_form_fit(context.repository, context.circuit)["exponent"]
    horses = [context.path["horse"], *other_horses[:MAX_HORSES]]
    surface = None if surface_key == UNKNOWN_SURFACE else surface_key
    return build_projection_grid(context, horses, float(distance_key), surface, exponent)


def register_callbacks(registry: CallbackRegistry) -> None:
    others, distance, surface, exponent = (
        Input(f"horse-{name}", "value") for name in ("others", "distance", "surface", "exponent")
    )
    registry.sync_query_parameters(others=others, at=distance, on=surface, exponent=exponent)
    registry.add_callback(
        _update_horse_options,
        Output("horse-others", "data"),
        Input("horse-others", "searchValue"),
        State("horse-others", "data"),
        prevent_initial_call=True,
    )
    registry.add_callback(
        _update_projection,
        Output("horse-projected", "children"),
        others,
        distance,
        surface,
        exponent,
        prevent_initial_call=True,
    )
