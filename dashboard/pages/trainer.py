"""One trainer's record, runners, horses, team scores and comparison with other stables."""

from dataclasses import asdict, replace
from typing import Any

from dash import Input, Output, html

from horace.core.errors import NotFoundError
from horace.core.queries.form import load_stable_season, load_trainer_rides
from horace.core.queries.race_filter import RaceFilter, get_recent_start_date
from horace.dashboard.components.elements import (
    build_card,
    build_empty_state,
    build_page_header,
    build_tab_bar,
)
from horace.dashboard.components.filter_bar import FilterBar
from horace.dashboard.components.urls import build_sheet_url
from horace.dashboard.panels.trainer import profile
from horace.dashboard.panels.trainer.season_summary import (
    build_scoring_places_select,
    parse_scoring_places,
)
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

TABS = {"runs": "Runners", "horses": "Horses", "meetings": "Team scores", "compare": "Against other stables"}
_NO_MATCH_HINT = "Try another season, or fewer filters."

FILTER_BAR = FilterBar("trainer")


def build_layout(context: PageContext) -> list[Any]:
    trainer = context.path["trainer"]
    rides = load_trainer_rides(context.repository, context.circuit, trainer)
    if rides.empty:
        raise NotFoundError(f"No trainer is called {trainer}.")
    last_date = rides["date"].max()
    if last_date < get_recent_start_date(context.repository, context.circuit):
        # The default filter matches none of an inactive trainer's races, so default to their last season.
        context = replace(context, query={"season": last_date[:4], **context.query})
    race_filter, scoring_places = FILTER_BAR.parse_filter(context), int(parse_scoring_places(context))
    tab = context.get_choice("tab", TABS, "runs")
    tab_content = html.Div(_build_tab(context, race_filter, scoring_places, tab), id="trainer-more")
    sheet_link = html.A(
        "One-page sheet", href=build_sheet_url("trainer", trainer, context.circuit), className="button"
    )
    return [
        build_page_header(trainer, above="Trainer", actions=sheet_link),
        FILTER_BAR.build_controls(context, build_scoring_places_select(context, "trainer-places")),
        html.Div(_build_overview(context, race_filter, scoring_places), id="trainer-lead", className="stack"),
        build_card(None, build_tab_bar("trainer-tab", TABS, tab), tab_content),
    ]


def _build_overview(context: PageContext, race_filter: RaceFilter, scoring_places: int) -> Any:
    summaries, _ = load_stable_season(context.repository, context.circuit, race_filter, scoring_places)
    matches = summaries[summaries["trainer"] == context.path["trainer"]]
    if matches.empty:
        return build_empty_state("The stable has no result in these races.", _NO_MATCH_HINT)
    return profile.build_headline_stats(matches.iloc[0])


def _build_tab(context: PageContext, race_filter: RaceFilter, scoring_places: int, tab: str) -> Any:
    repository, circuit = context.repository, context.circuit
    if tab in ("meetings", "compare"):
        summaries, team_scores = load_stable_season(repository, circuit, race_filter, scoring_places)
        if tab == "meetings":
            return profile.build_team_scores_tab(context, team_scores)
        return profile.build_stable_comparison_grid(context, summaries, team_scores)
    rides = load_trainer_rides(repository, circuit, context.path["trainer"])
    rides = race_filter.select_rows(repository, circuit, rides)
    if rides.empty:
        return build_empty_state("The stable has no runner in these races.", _NO_MATCH_HINT)
    if tab == "horses":
        return profile.build_horses_grid(context, rides)
    return profile.RUNNERS_GRID.build_grid(context, filters=asdict(race_filter))


def _update_overview(context: PageContext, filter_values: dict[str, Any], scoring_places: str) -> Any:
    return _build_overview(context, RaceFilter.from_mapping(filter_values), int(scoring_places))


def _update_tab(context: PageContext, filter_values: dict[str, Any], scoring_places: str, tab: str) -> Any:
    return _build_tab(context, RaceFilter.from_mapping(filter_values), int(scoring_places), tab)


def register_callbacks(registry: CallbackRegistry) -> None:
    scoring_places, tab = Input("trainer-places", "value"), Input("trainer-tab", "value")
    inputs = FILTER_BAR.input, scoring_places
    FILTER_BAR.register_callbacks(registry)
    profile.RUNNERS_GRID.register_callbacks(registry)
    registry.sync_query_parameters(places=scoring_places, tab=tab)
    registry.add_callback(
        _update_overview, Output("trainer-lead", "children"), *inputs, prevent_initial_call=True
    )
    registry.add_callback(
        _update_tab, Output("trainer-more", "children"), *inputs, tab, prevent_initial_call=True
    )


PAGE = PageDefinition(
    "/trainer/<trainer>", "Trainer", build_layout, register_callbacks, parent_path="/stables"
)
