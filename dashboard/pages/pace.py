"""Par times, sectionals and biases for one course and distance."""

from typing import Any

from dash import Input, Output, html

from horace.core.queries.form import load_form_fit
from horace.core.queries.pace import (
    find_default_course_distance,
    load_completed_races,
    load_course_distance,
    load_course_races,
)
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import (
    build_card,
    build_column_layout,
    build_empty_state,
    build_page_header,
    build_tab_bar,
)
from horace.dashboard.components.filter_bar import FilterBar, build_select
from horace.dashboard.panels.pace.biases import (
    build_betting_grid,
    build_draw_grid,
    build_running_style_grid,
    build_stalls_grid,
)
from horace.dashboard.panels.pace.course_distance import build_course_distance_options, build_headline_stats
from horace.dashboard.panels.pace.sectionals import (
    MISSING_TIMES_HINT,
    build_sectionals_panel,
    build_splits_grid,
)
from horace.dashboard.panels.pace.track_variants import build_course_variants_grid, build_day_variants_panel
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

TABS = {"days": "Days", "courses": "Courses", "splits": "Splits", "stalls": "Stalls", "betting": "Betting"}

FILTER_BAR = FilterBar("pace", ("going", "season"))


def build_layout(context: PageContext) -> list[Any]:
    repository, circuit = context.repository, context.circuit
    options = build_course_distance_options(context)
    course_distance = context.get_choice("trip", options, find_default_course_distance(repository, circuit))
    race_filter = FILTER_BAR.parse_filter(context)
    has_speed_figures = load_form_fit(repository, circuit)["measure"] == "figure"
    tab = context.get_choice("tab", TABS, "days" if has_speed_figures else "betting")
    course_select = build_select(
        "Course and distance",
        options,
        id="pace-trip",
        value=course_distance,
        searchable=True,
        className="wide",
    )
    tab_content = html.Div(_build_tab(context, race_filter, course_distance, tab), id="pace-more")
    return [
        build_page_header("Pace and course", "How a course and distance is run, and who it favours."),
        FILTER_BAR.build_controls(context, before=[course_select]),
        html.Div(_build_overview(context, race_filter, course_distance), id="pace-lead", className="stack"),
        build_card(None, build_tab_bar("pace-tab", TABS, tab), tab_content),
    ]


def _build_overview(context: PageContext, race_filter: RaceFilter, course_distance: str) -> list[Any]:
    races, rides, section_times = load_course_distance(
        context.repository, context.circuit, race_filter, course_distance
    )
    if races.empty:
        hint = "Try any going, or another season."
        return [build_empty_state("No race over this course and distance fits.", hint)]
    if section_times.empty and rides[["draw", "usual_early_position"]].isna().all(axis=None):
        hint = "Par, sectionals, running styles and the draw need sectional times or tracking."
        return [build_headline_stats(races, rides), build_empty_state("These races have only results.", hint)]
    if section_times.empty:
        sectionals = build_empty_state("These races have no sectional times.", MISSING_TIMES_HINT)
    else:
        sectionals = build_sectionals_panel(section_times, context.units)
    biases = build_column_layout(
        build_card("Running style", build_running_style_grid(rides)),
        build_card("The draw", build_draw_grid(rides)),
    )
    return [build_headline_stats(races, rides), sectionals, biases]


def _build_tab(context: PageContext, race_filter: RaceFilter, course_distance: str, tab: str) -> Any:
    repository, circuit = context.repository, context.circuit
    if tab == "courses":
        return build_course_variants_grid(context, load_completed_races(repository, circuit, race_filter))
    if tab == "days":
        return build_day_variants_panel(
            context, load_course_races(repository, circuit, race_filter, course_distance)
        )
    races, rides, section_times = load_course_distance(repository, circuit, race_filter, course_distance)
    if tab == "splits":
        return build_splits_grid(section_times, rides, races["distance_m"].median())
    return build_stalls_grid(rides) if tab == "stalls" else build_betting_grid(rides)


def _update_overview(context: PageContext, filter_values: dict[str, Any], course_distance: str) -> Any:
    return _build_overview(context, RaceFilter.from_mapping(filter_values), course_distance)


def _update_tab(context: PageContext, filter_values: dict[str, Any], course_distance: str, tab: str) -> Any:
    return _build_tab(context, RaceFilter.from_mapping(filter_values), course_distance, tab)


def register_callbacks(registry: CallbackRegistry) -> None:
    course_distance, tab = Input("pace-trip", "value"), Input("pace-tab", "value")
    inputs = FILTER_BAR.input, course_distance
    FILTER_BAR.register_callbacks(registry)
    registry.sync_query_parameters(trip=course_distance, tab=tab)
    registry.add_callback(
        _update_overview, Output("pace-lead", "children"), *inputs, prevent_initial_call=True
    )
    registry.add_callback(
        _update_tab, Output("pace-more", "children"), *inputs, tab, prevent_initial_call=True
    )


PAGE = PageDefinition("/pace", "Pace", build_layout, register_callbacks, nav_order=50, shows_efp=False)
