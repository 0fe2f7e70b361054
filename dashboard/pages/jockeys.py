"""The leaderboard of jockeys, horses or pairs."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, html

from horace.core.jockeys import decay_interpolation
from horace.core.jockeys.leaderboard import RANKING_SCORES, SUBJECT_KEYS
from horace.core.jockeys.scores import SCORES
from horace.core.models.specs import MODEL_SPECS
from horace.core.queries.jockeys import load_rating_fit
from horace.core.queries.leaderboard import LeaderboardQuery, has_score, is_mostly_scored
from horace.dashboard.components.decay_slider import get_requested_decay
from horace.dashboard.components.elements import (
    build_card,
    build_empty_state,
    build_page_header,
    build_segmented_control,
)
from horace.dashboard.components.filter_bar import FilterBar, build_select
from horace.dashboard.components.urls import build_url
from horace.dashboard.panels.jockeys.decay_control import build_decay_control, describe_decay_weights
from horace.dashboard.panels.jockeys.leaderboard import LEADERBOARD_GRID
from horace.dashboard.panels.jockeys.validation import (
    build_mount_notice,
    build_rating_intervals_card,
)
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition

MAX_MIN_RIDES = 100_000  # the upper bound of the "Minimum rides" input

FILTER_BAR = FilterBar("jockeys")


def build_layout(context: PageContext) -> list[Any]:
    repository, circuit = context.repository, context.circuit
    subtitle = "Who rides well, and not only who gets the best horses."
    if not load_rating_fit(repository, circuit):
        hint = "Load results that do, with horace precompute."
        return [
            build_page_header("Jockeys", subtitle),
            build_empty_state(f"No result in {circuit} names a jockey.", hint),
        ]
    score_options = {
        score: SCORES[score].label for score in RANKING_SCORES if has_score(repository, circuit, score)
    }
    default_score = next(
        score for score in score_options if "aefp" not in score or is_mostly_scored(repository, circuit)
    )
    query = LeaderboardQuery(
        subject=context.get_choice("of", SUBJECT_KEYS, "jockeys"),
        race_filter=FILTER_BAR.parse_filter(context),
        estimate=context.get_choice("estimate", decay_interpolation.ESTIMATES, "efp"),
        score=context.get_choice("rank", score_options, default_score),
        min_rides=int(context.get_number("min", 0, 0, MAX_MIN_RIDES)) or None,
        decay=get_requested_decay(context),
    )
    subject_options = {subject: subject.capitalize() for subject in SUBJECT_KEYS}
    subject_control = build_segmented_control("jockeys-subject", "Rank", subject_options, query.subject)
    min_rides_input = dmc.NumberInput(
        id="jockeys-min",
        label="Minimum rides",
        placeholder="Automatic",
        value=query.min_rides or "",
        min=1,
        max=MAX_MIN_RIDES,
        allowDecimal=False,
    )
    leaderboard = LEADERBOARD_GRID.build_grid(
        context,
        of=query.subject,
        filters=query.race_filter.to_query(),
        estimate=query.estimate,
        rank=query.score,
        min_rides=query.min_rides,
        decay=query.decay,
    )
    validation_link = html.A(
        "Do the scores measure the jockey?", href=build_url("/model", circuit, tab="jockeys")
    )
    return [
        build_page_header("Jockeys", subtitle, actions=subject_control),
        build_mount_notice(context),
        FILTER_BAR.build_controls(context, min_rides_input),
        build_card(None, _build_scoring_controls(context, query, score_options), leaderboard),
        build_rating_intervals_card(context),
        html.P(validation_link, className="note"),
    ]


def _build_scoring_controls(
    context: PageContext, query: LeaderboardQuery, score_options: dict[str, str]
) -> html.Div:
    """Without any EFP, its controls are hidden rather than omitted, because they are callback inputs."""
    estimate_options = {name: MODEL_SPECS[name].label for name in decay_interpolation.ESTIMATES}
    efp_controls = [
        build_select("Estimate", estimate_options, id="jockeys-estimate", value=query.estimate),
        *build_decay_control(context, query.decay),
    ]
    has_efp = has_score(context.repository, context.circuit, "aefp")
    return html.Div(
        [
            build_select("Rank by", score_options, id="jockeys-rank", value=query.score),
            html.Div(efp_controls, className="of-efp", hidden=not has_efp),
            None if has_efp else html.P("aEFP and DaEFP need tracking or sectional times.", className="note"),
        ],
        className="scoring",
    )


def register_callbacks(registry: CallbackRegistry) -> None:
    subject, min_rides = Input("jockeys-subject", "value"), Input("jockeys-min", "value")
    controls = {key: Input(f"jockeys-{key}", "value") for key in ("estimate", "rank", "decay")}
    FILTER_BAR.register_callbacks(registry)
    registry.sync_query_parameters(of=subject, min=min_rides, **controls)
    LEADERBOARD_GRID.register_callbacks(
        registry, of=subject, filters=FILTER_BAR.input, min_rides=min_rides, **controls
    )
    LEADERBOARD_GRID.clear_sort_on(registry, subject, controls["rank"])
    registry.add_callback(
        describe_decay_weights,
        Output("jockeys-half-life", "children"),
        Output("jockeys-weights", "style"),
        Output("jockeys-shares", "children"),
        controls["decay"],
        prevent_initial_call=True,
    )


PAGE = PageDefinition("/jockeys", "Jockeys", build_layout, register_callbacks, nav_order=20)
