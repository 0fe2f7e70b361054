"""The accuracy page: held-out error and calibration at each stage of a race."""

from typing import Any

from dash import Input, Output, html

from horace.core.queries.accuracy import list_model_tiers, load_model_metadata
from horace.core.queries.accuracy_summary import load_accuracy_summary
from horace.dashboard.components.elements import (
    build_empty_state,
    build_page_header,
    build_stack,
    build_tab_bar,
)
from horace.dashboard.components.tier_select import build_no_efp_message, build_tier_select
from horace.dashboard.panels.accuracy import tabs, training_summary
from horace.dashboard.panels.forecast.backtest import build_ndcg_card
from horace.dashboard.panels.jockeys.validation import build_validation_card
from horace.dashboard.panels.welfare import build_flag_validation_card
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

TITLE = "How far to trust the model"
TABS = {
    "comparison": "Comparison",
    "calibration": "Calibration",
    "training": "Inside the model",
    "jockeys": "Jockey scores",
    "forecasts": "Forecasts",
}

CONTROLS = {key: Input(f"model-{key}", "value") for key in ("tier", "tab")}


def build_layout(context: PageContext) -> list[Any]:
    tiers = list_model_tiers(context.repository, context.circuit)
    tab = context.get_choice("tab", TABS, "comparison")
    if not tiers:
        return [
            build_page_header(TITLE),
            build_no_efp_message(context.circuit),
            build_validation_card(context),
            build_ndcg_card(context),
        ]
    tier = context.get_choice("tier", tiers, tiers[0])
    return [
        build_page_header(
            TITLE,
            "Expected finish position (EFP) against results, and the research notebook behind HORACE.",
            actions=[build_tier_select("model-tier", tiers, tier), build_tab_bar("model-tab", TABS, tab)],
        ),
        html.Div(_build_body(context, tier, tab), id="model-body"),
        build_flag_validation_card(context),
    ]


def _build_body(context: PageContext, tier: str, tab: str) -> Any:
    if tab == "jockeys":
        return build_validation_card(context)
    if tab == "forecasts":
        return build_ndcg_card(context)
    metadata = load_model_metadata(context.repository, context.circuit, tier)
    summary = load_accuracy_summary(context.repository, context.circuit, tier)
    if summary is None:
        return build_stack(
            build_empty_state(
                "No race with an EFP has a result yet.", "Load results to see how accurate it is."
            ),
            training_summary.build_training_card(metadata),
            training_summary.build_importance_cards(metadata, context.circuit, tier),
        )
    headline = tabs.build_headline_stats(summary)
    if tab == "training":
        return build_stack(headline, *tabs.build_training_tab(summary, metadata, context.circuit, tier))
    if tab == "calibration":
        return build_stack(headline, tabs.build_calibration_tab(summary))
    return build_stack(headline, tabs.build_comparison_tab(summary, context.units))


def register_callbacks(registry: CallbackRegistry) -> None:
    registry.sync_query_parameters(**CONTROLS)
    registry.add_callback(
        _build_body, Output("model-body", "children"), *CONTROLS.values(), prevent_initial_call=True
    )


PAGE = PageDefinition("/model", "Accuracy", build_layout, register_callbacks, nav_order=80)
