"""Pre-race forecasts for each card, and their backtest."""

from typing import Any

from dash import Input, Output, State, html

from horace.core.forecast.backtest import BET_TYPES, TOP_COUNTS
from horace.core.forecast.constants import MIN_TRAINING_RACES
from horace.core.queries.forecast_cards import count_races_with_result, load_forecast_races
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import build_empty_state, build_page_header, build_tab_bar
from horace.dashboard.components.filter_bar import FilterBar, build_select
from horace.dashboard.components.formatters import format_count
from horace.dashboard.panels.forecast import price_table
from horace.dashboard.panels.forecast.backtest import build_backtest_panels
from horace.dashboard.panels.forecast.excluded_races import EXCLUDED_RACES_GRID
from horace.dashboard.panels.forecast.race_forecast import build_race_panels, build_runner_explanation
from horace.dashboard.panels.forecast.race_picker import build_race_picker, select_race
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import CONTEXT_STORE_ID, PageContext
from horace.dashboard.routing.page_definition import PageDefinition

TITLE = "Forecasts"
VIEW_LABELS = {"races": "Races", "backtest": "Backtest"}
TOP_LABELS = {str(count): "First choice" if count == 1 else f"Top {count}" for count in TOP_COUNTS}

FILTER_BAR = FilterBar("forecast", season="all")


def build_layout(context: PageContext) -> list[Any]:
    if load_forecast_races(context.repository, context.circuit).empty:
        return [build_page_header(TITLE), _build_no_forecasts_message(context)]
    view = context.get_choice("view", VIEW_LABELS, "races")
    tab_bar = build_tab_bar("forecast-view", VIEW_LABELS, view)
    if view == "backtest":
        subtitle = "Each race was forecast by a model that had seen only earlier days."
        return [build_page_header(TITLE, subtitle, actions=tab_bar), *_build_backtest_view(context)]
    race = select_race(context)
    return [
        build_page_header(TITLE, actions=tab_bar),
        build_race_picker(context, race),
        build_race_panels(context, race),
    ]


def _build_no_forecasts_message(context: PageContext) -> Any:
    race_count = count_races_with_result(context.repository, context.circuit)
    return build_empty_state(
        f"{context.circuit} has no forecasts yet.",
        f"A model needs {MIN_TRAINING_RACES} races with results and named horses or jockeys, and then a "
        f"later card. This circuit has {format_count(race_count, 'race')} with a result. "
        "Add more with horace precompute.",
    )


def _build_backtest_view(context: PageContext) -> list[Any]:
    bet_type, top_count = (
        context.get_choice("bet", BET_TYPES, "win"),
        context.get_choice("top", TOP_LABELS, "1"),
    )
    selects = [
        build_select(
            "Bet", {name: name.capitalize() for name in BET_TYPES}, id="forecast-bet", value=bet_type
        ),
        build_select("On", TOP_LABELS, id="forecast-top", value=top_count),
    ]
    panels = build_backtest_panels(context, FILTER_BAR.parse_filter(context), bet_type, int(top_count))
    return [FILTER_BAR.build_controls(context, before=selects), html.Div(panels, id="forecast-backtest")]


def _update_backtest(
    context: PageContext, filter_values: dict[str, Any], bet_type: str, top_count: str
) -> Any:
    return build_backtest_panels(context, RaceFilter.from_mapping(filter_values), bet_type, int(top_count))


def register_callbacks(registry: CallbackRegistry) -> None:
    bet_type, top_count, runner = (Input(f"forecast-{name}", "value") for name in ("bet", "top", "runner"))
    FILTER_BAR.register_callbacks(registry)
    EXCLUDED_RACES_GRID.register_callbacks(registry)
    price_table.register_callbacks(registry)
    registry.sync_query_parameters(bet=bet_type, top=top_count)
    registry.sync_query_parameters(runner=runner)  # separate, because no view has all three controls
    for key in ("view", "date"):  # each navigates to a new URL, as a link does
        registry.add_clientside_callback(
            f"({key}, {{circuit}}) => "
            f"horace.navigate('/forecast?' + new URLSearchParams({{circuit, {key}}}))",
            Input(f"forecast-{key}", "value"),
            State(CONTEXT_STORE_ID, "data"),
            prevent_initial_call=True,
        )
    registry.add_callback(
        _update_backtest,
        Output("forecast-backtest", "children"),
        FILTER_BAR.input,
        bet_type,
        top_count,
        prevent_initial_call=True,
    )
    registry.add_callback(
        build_runner_explanation,
        Output("forecast-explained", "children"),
        runner,
        State("forecast-race", "data"),
        prevent_initial_call=True,
    )


PAGE = PageDefinition("/forecast", TITLE, build_layout, register_callbacks, nav_order=60, shows_efp=False)
