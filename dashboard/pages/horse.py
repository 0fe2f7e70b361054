"""One horse's career statistics, form chart, runs and comparisons."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

import pandas as pd
from dash import Input, Output, State, dcc, html

from horace.core.errors import NotFoundError
from horace.core.form.career import classify_usual_style
from horace.core.form.speed_figures import MEASURE_LABELS, select_performance_measure
from horace.core.queries.form import load_horse_runs
from horace.dashboard.components.elements import (
    build_card,
    build_link,
    build_page_header,
    build_segmented_control,
    build_stack,
    build_tab_bar,
)
from horace.dashboard.components.formatters import format_date
from horace.dashboard.components.notebook import NOTE_LABEL, build_note_list, build_note_url
from horace.dashboard.components.photos import build_photo_card
from horace.dashboard.components.race_labels import format_race_title
from horace.dashboard.components.star_button import build_star_button
from horace.dashboard.components.urls import build_race_url, build_trainer_url
from horace.dashboard.panels.horse import career, comparison_tab, comparison_tables
from horace.dashboard.panels.welfare import build_condition_grid
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

MAX_PHOTOS = 6
DEGREE_LABELS = {"1": "Straight", "2": "Curved"}
TABS = {
    "runs": "Runs",
    "times": "Best times",
    "rivals": "Rivals",
    "compare": "Compare",
    "distances": "Distances",
    "condition": "Condition",
    "trend": "Trend",
}


def build_layout(context: PageContext) -> list[Any]:
    horse = context.path["horse"]
    runs, default_measure = _load_runs(context)
    measure = context.get_choice("measure", MEASURE_LABELS, default_measure)
    tab = context.get_choice("tab", TABS, "runs")
    measure_control = build_segmented_control("horse-measure", "Measure", MEASURE_LABELS, measure)
    form_chart = html.Div(_build_form_chart(context, measure), id="horse-form")
    actions = [
        html.A(NOTE_LABEL, href=build_note_url({"horse": horse}, context.circuit), className="button"),
        build_star_button(horse, context.circuit),
    ]
    return [
        build_page_header(horse, _build_subtitle(context, runs), above="Horse", actions=actions),
        build_note_list(horse, context.circuit),
        career.build_headline_stats(context, runs, default_measure),
        build_photo_card(context, runs, MAX_PHOTOS),
        build_card("Form", form_chart, actions=measure_control),
        build_card(
            None, build_tab_bar("horse-tab", TABS, tab), html.Div(_build_tab(context, tab), id="horse-more")
        ),
        dcc.Store("horse-view"),
    ]


def _load_runs(context: PageContext) -> tuple[pd.DataFrame, str]:
    """Return the horse's runs, oldest first, and its default performance measure."""
    runs = load_horse_runs(context.repository, context.circuit, context.path["horse"])
    if runs.empty:
        raise NotFoundError(f"No horse is called {context.path['horse']}.")
    return select_performance_measure(runs)


def _build_subtitle(context: PageContext, runs: pd.DataFrame) -> list[Any]:
    children: list[Any] = []
    if style := classify_usual_style(runs):
        children.append(f"Usual style: {style.lower()}. ")
    if len(trainers := runs["trainer"].dropna()):
        trainer = trainers.iloc[-1]
        children += ["Trained by ", build_link(trainer, build_trainer_url(trainer, context.circuit)), ". "]
    latest_run = runs.iloc[-1]
    if not latest_run["has_result"]:
        label = f"{format_race_title(latest_run)} on {format_date(latest_run['date'])}"
        children += ["Entered in ", build_link(label, build_race_url(latest_run["race_id"])), "."]
    return children


def _build_form_chart(context: PageContext, measure: str, degree: str = "1") -> Any:
    runs, _ = _load_runs(context)
    return career.build_form_chart(runs, measure, int(degree))


def _build_trend_tab(context: PageContext, runs: pd.DataFrame, default_measure: str) -> html.Div:
    measure = context.get_choice("measure", MEASURE_LABELS, default_measure)
    degree = context.get_choice("degree", DEGREE_LABELS, "1")
    return build_stack(
        career.build_trend_stats(context, runs, default_measure),
        html.Div(build_segmented_control("horse-degree", "Trend", DEGREE_LABELS, degree)),
        html.Div(_build_form_chart(context, measure, degree), id="horse-trend"),
    )


def _update_tab(context: PageContext, view: dict[str, str]) -> Any:
    """`view` has the browser's current query string, which holds the choices made since the page loaded."""
    return _build_tab(replace(context, query=dict(parse_qsl(view["search"]))), view["tab"])


def _build_tab(context: PageContext, tab: str) -> Any:
    runs, measure = _load_runs(context)
    builders = {
        "runs": lambda: career.build_runs_grid(context, runs, measure),
        "condition": lambda: build_condition_grid(context, context.path["horse"]),
        "times": lambda: comparison_tables.build_best_times_grid(context, runs),
        "rivals": lambda: comparison_tables.build_rivals_grid(context, context.path["horse"]),
        "compare": lambda: comparison_tab.build_comparison_tab(context, runs),
        "distances": lambda: comparison_tables.build_distances_panel(context, runs),
        "trend": lambda: _build_trend_tab(context, runs, measure),
    }
    return builders[tab]()


def register_callbacks(registry: CallbackRegistry) -> None:
    measure, degree, tab = (Input(f"horse-{name}", "value") for name in ("measure", "degree", "tab"))
    registry.sync_query_parameters(measure=measure, tab=tab)
    registry.sync_query_parameters(degree=degree)
    registry.add_callback(
        _build_form_chart, Output("horse-form", "children"), measure, prevent_initial_call=True
    )
    registry.add_callback(
        lambda context, degree, measure: _build_form_chart(context, measure, degree),
        Output("horse-trend", "children"),
        degree,
        State("horse-measure", "value"),
        prevent_initial_call=True,
    )
    registry.add_clientside_callback(
        "(tab) => ({ tab, search: location.search.slice(1) })",
        Output("horse-view", "data"),
        tab,
        prevent_initial_call=True,
    )
    registry.add_callback(
        _update_tab, Output("horse-more", "children"), Input("horse-view", "data"), prevent_initial_call=True
    )
    comparison_tab.register_callbacks(registry)


PAGE = PageDefinition("/horse/<horse>", "Horse", build_layout, register_callbacks, parent_path="/")
