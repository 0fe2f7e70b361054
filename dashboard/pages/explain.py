"""The explain page: SHAP importance, beeswarms and dependence plots, by stage."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, dcc, html, no_update

from horace.core.features import FEATURES
from horace.core.models.specs import EXPLAINED_MODELS, MODEL_SPECS
from horace.core.queries.explanations import (
    ExplanationQuery,
    list_explained_jockeys,
    list_explained_tiers,
    load_shap_summary,
)
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components import urls
from horace.dashboard.components.elements import build_empty_state, build_page_header, build_tab_bar
from horace.dashboard.components.filter_bar import FilterBar, build_select
from horace.dashboard.components.tier_select import build_no_efp_message, build_tier_select
from horace.dashboard.panels.explain import tabs
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

TITLE = "What decides a race"
TABS = {
    "stages": ("Stage by stage", tabs.build_stages_tab),
    "whole": ("Whole race", tabs.build_whole_race_tab),
    "features": ("Every feature", tabs.build_features_tab),
}

FILTERS = FilterBar("explain", ("track", "surface", "distance"))
CONTROLS = {key: Input(f"explain-{key}", "value") for key in ("tier", "model", "jockey")}
QUERY_INPUTS = [*CONTROLS.values(), FILTERS.input]


def build_layout(context: PageContext) -> list[Any]:
    tiers = list_explained_tiers(context.repository, context.circuit)
    if not tiers:
        return [build_page_header(TITLE), build_no_efp_message(context.circuit)]
    tier = context.get_choice("tier", tiers, tiers[0])
    estimate = context.get_choice("model", EXPLAINED_MODELS, "efp")
    query = ExplanationQuery(
        context.circuit, tier, estimate, context.get_text("jockey"), FILTERS.parse_filter(context)
    )
    tab, feature = context.get_choice("tab", TABS, "stages"), context.get_choice("feature", FEATURES)
    model_options = {name: MODEL_SPECS[name].label for name in EXPLAINED_MODELS}
    jockey_options = {
        name: name
        for name in [*list_explained_jockeys(context.repository, context.circuit), query.jockey]
        if name
    }
    jockey_select = build_select(
        "Jockey",
        jockey_options,
        id="explain-jockey",
        value=query.jockey or None,
        placeholder="Any",
        searchable=True,
        clearable=True,
        limit=200,
        disabled=not jockey_options,
    )
    model_select = build_select("Model", model_options, id="explain-model", value=estimate)
    return [
        build_page_header(
            TITLE,
            "What the model weighs as a race unfolds, and whether it helps or hurts (SHAP values).",
            actions=build_tab_bar("explain-tab", {key: label for key, (label, _) in TABS.items()}, tab),
        ),
        FILTERS.build_controls(
            context, jockey_select, model_select, build_tier_select("explain-tier", tiers, tier)
        ),
        html.Div(_build_body(context, query, tab), id="explain-body"),
        dcc.Store(id="explain-feature", data=feature),
        dmc.Modal(
            _build_dependence(context, query, feature) if feature else None,
            id="explain-dependence",
            title=FEATURES[feature].label if feature else "",
            opened=bool(feature),
            size=920,
            transitionProps={"duration": 0},
            closeButtonProps={"aria-label": "Close"},
            classNames={"title": "dependence-title"},
        ),
    ]


def _build_query(
    context: PageContext, tier: str, estimate: str, jockey: str | None, filter_values: dict[str, Any]
) -> ExplanationQuery:
    return ExplanationQuery(
        context.circuit, tier, estimate, jockey or "", RaceFilter.from_mapping(filter_values)
    )


def _update_body(context: PageContext, tab: str, *control_values: Any) -> Any:
    return _build_body(context, _build_query(context, *control_values), tab)


def _build_body(context: PageContext, query: ExplanationQuery, tab: str) -> Any:
    summary = load_shap_summary(context.repository, query)
    if summary is None or summary.importance.empty:
        unfiltered_link = html.A("see every ride", href=urls.build_url("/explain", query.circuit))
        return build_empty_state(
            "No explained ride fits these filters.", ["Try fewer, or ", unfiltered_link, "."]
        )
    _, build_tab = TABS[tab]
    return build_tab(query, summary, context.units)


def _open_dependence_modal(context: PageContext, feature: str, *control_values: Any) -> Any:
    if feature not in FEATURES:
        return no_update
    return (
        _build_dependence(context, _build_query(context, *control_values), feature),
        FEATURES[feature].label,
        True,
    )


def _build_dependence(context: PageContext, query: ExplanationQuery, feature: str) -> Any:
    return tabs.build_dependence_panel(load_shap_summary(context.repository, query), context.units, feature)


def register_callbacks(registry: CallbackRegistry) -> None:
    FILTERS.register_callbacks(registry)
    registry.sync_query_parameters(
        **CONTROLS, tab=Input("explain-tab", "value"), feature=Input("explain-feature", "data")
    )
    registry.add_callback(
        _update_body,
        Output("explain-body", "children"),
        Input("explain-tab", "value"),
        *QUERY_INPUTS,
        prevent_initial_call=True,
    )
    registry.add_callback(
        _open_dependence_modal,
        *(Output("explain-dependence", key) for key in ("children", "title", "opened")),
        Input("explain-feature", "data"),
        *(State(control.component_id, control.component_property) for control in QUERY_INPUTS),
        prevent_initial_call=True,
    )
    registry.add_clientside_callback(
        "(opened) => { if (!opened) dash_clientside.set_props('explain-feature', { data: '' }); }",
        Input("explain-dependence", "opened"),
        prevent_initial_call=True,
    )


PAGE = PageDefinition("/explain", "Explanations", build_layout, register_callbacks, nav_order=30)
