"""A jockey's tables: scores by race condition, SHAP effects by stage, and the most extreme rides."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.trajectory import STAGES
from horace.core.features import FEATURES
from horace.core.features.formatting import EFFECT_DESCRIPTION, format_effect
from horace.core.jockeys.breakdowns import add_gain_after_early_stage, select_extreme_rides
from horace.core.queries.jockey_efp import load_stage_effects
from horace.core.queries.jockeys import load_condition_ratings, load_jockey_rides
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import build_card, build_column_layout, build_tooltip_term
from horace.dashboard.components.filter_bar import describe_filter
from horace.dashboard.components.form_columns import RESULT_COLUMN
from horace.dashboard.components.formatters import capitalize_first, format_signed
from horace.dashboard.components.grid import GridColumn, build_grid, build_name_column, drop_empty_columns
from horace.dashboard.components.race_labels import build_race_columns, format_race_title
from horace.dashboard.components.urls import build_horse_url, build_jockey_url, build_race_url, build_url
from horace.dashboard.panels.jockeys.score_columns import (
    INTERVAL_COLUMN,
    RIDES_COLUMN,
    WINS_COLUMN,
    build_score_column,
)
from horace.dashboard.routing.page_context import PageContext

MAX_FEATURES_PER_SIGN = 2
MIN_EFFECT_POINTS = 0.05  # a smaller effect is formatted as zero
MAX_RIDES_PER_SIGN = 5

_CONDITION_COLUMN = GridColumn(
    "order",
    "Condition",
    text=lambda row: capitalize_first(f"{row['condition']}: {row['value']}"),
    left=True,
    download_keys=("condition", "value"),
    css_class=lambda _: "strong",
)
_GAIN_COLUMN = GridColumn(
    "made_up",
    "EFP gained",
    format_signed,
    "Points of rivals beaten gained after the early third of the race.",
)
_REPLAY_COLUMN = GridColumn(
    "race_id",
    "Replay",
    text=format_race_title,
    link=lambda row: build_race_url(row["race_id"], row["key_seconds"], [row["program_number"]]),
    css_class=lambda _: "strong",
    tooltip="Opens at the ride's key moment.",
)


def build_splits_card(context: PageContext, race_filter: RaceFilter, jockeys: list[str]) -> html.Section:
    table = load_condition_ratings(context.repository, context.circuit, race_filter, jockeys)
    jockey_column = build_name_column("jockey", build_jockey_url, context.circuit)
    columns = [
        _CONDITION_COLUMN,
        *([jockey_column] if len(jockeys) > 1 else []),
        RIDES_COLUMN,
        WINS_COLUMN,
        build_score_column("rating", context.units),
        INTERVAL_COLUMN,
        *drop_empty_columns(table, [build_score_column(score, context.units) for score in ("aefp", "a_e")]),
    ]
    grid = build_grid("jockey-splits", table, columns, visible_rows=12, filename="splits")
    note = "Each rating is drawn towards the overall one, the more so the fewer the rides."
    return build_card("By condition", grid, note=note)


def build_strengths_card(
    context: PageContext, race_filter: RaceFilter, jockey: str, title: str = "Strengths and weaknesses"
) -> html.Section | None:
    effects = load_stage_effects(context.repository, context.circuit, race_filter, jockey)
    if effects.empty:
        return None
    stage_lists = [
        html.Div(
            [
                html.Div(stage, className="eyebrow"),
                html.Ul(_build_effect_items(context, jockey, effects[stage])),
            ]
        )
        for stage in STAGES
        if stage in effects
    ]
    note = [
        "What the model ",
        build_tooltip_term("credits and blames", EFFECT_DESCRIPTION),
        f" in {describe_filter(context, race_filter)}, more than for other riders. "
        "It sees the horse as well as the rider.",
    ]
    return build_card(title, html.Div(stage_lists, className="strengths"), note=note)


def _build_effect_items(context: PageContext, jockey: str, effects: pd.Series) -> list[html.Li]:
    ranked = sorted(effects.dropna().to_dict().items(), key=lambda item: -abs(item[1]))
    positive = [item for item in ranked if item[1] >= MIN_EFFECT_POINTS][:MAX_FEATURES_PER_SIGN]
    negative = [item for item in ranked if item[1] <= -MIN_EFFECT_POINTS][:MAX_FEATURES_PER_SIGN]
    items = []
    for feature, points in (*positive, *negative):
        url = build_url("/explain", context.circuit, jockey=jockey, feature=feature)
        effect = html.Span(format_effect(points), className="good" if points > 0 else "bad")
        items.append(html.Li([html.A(FEATURES[feature].label, href=url), effect]))
    return items or [html.Li("Nothing stands out", className="muted")]


def build_notable_ride_cards(context: PageContext, race_filter: RaceFilter, jockey: str) -> list[Any]:
    """Return a row of cards for extremes of ground saved, and one for EFP gained after the early stage."""
    rides = add_gain_after_early_stage(
        load_jockey_rides(context.repository, context.circuit, race_filter, jockey)
    )
    metrics = (
        (
            build_score_column("ground_saved_m", context.units),
            "Saved the most ground",
            "Lost the most ground",
        ),
        (_GAIN_COLUMN, "Made up the most", "Dropped back the most"),
    )
    card_rows = []
    for metric_column, *titles in metrics:
        extremes = select_extreme_rides(rides, metric_column.key, MAX_RIDES_PER_SIGN)
        cards = [
            _build_rides_card(context, title, extreme_rides, metric_column)
            for title, extreme_rides in zip(titles, extremes, strict=True)
            if len(extreme_rides)
        ]
        if cards:
            card_rows.append(build_column_layout(*cards))
    return card_rows


def _build_rides_card(
    context: PageContext, title: str, rides: pd.DataFrame, metric_column: GridColumn
) -> html.Section:
    columns = [
        metric_column,
        _REPLAY_COLUMN,
        build_race_columns(context.circuit)[0],
        *drop_empty_columns(rides, [build_name_column("horse", build_horse_url, context.circuit)]),
        RESULT_COLUMN,
    ]
    slug = title.lower().replace(" ", "-")
    return build_card(title, build_grid(f"jockey-{slug}", rides, columns, filename=slug))
