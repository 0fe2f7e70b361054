"""One race's forecast: its price table, and each runner's SHAP effects."""

import math
from typing import Any

import pandas as pd
from dash import dcc, html

from horace.core.forecast.constants import GROUP_LABELS
from horace.core.forecast.features.catalogue import FORECAST_FEATURES
from horace.core.forecast.group_effects import MIN_NOTABLE_EFFECT, compute_visible_effect_sizes
from horace.core.queries.backtest import load_value_bet_estimate
from horace.core.queries.forecast_cards import load_forecast_runners
from horace.core.queries.forecasts import load_model_descriptions
from horace.core.units import POUND_KG
from horace.dashboard.components.elements import (
    build_card,
    build_column_layout,
    build_control_row,
    build_stack,
)
from horace.dashboard.components.filter_bar import build_select
from horace.dashboard.components.formatters import (
    YARD_M,
    format_date,
    format_number,
)
from horace.dashboard.components.grid import (
    GridColumn,
    build_cloth_column,
    build_grid,
    build_name_column,
    drop_empty_columns,
)
from horace.dashboard.components.race_labels import format_race_conditions, format_race_title
from horace.dashboard.components.urls import (
    build_export_url,
    build_horse_url,
    build_race_url,
)
from horace.dashboard.panels.forecast.backtest_summary import format_value_bet_conclusion
from horace.dashboard.panels.forecast.price_table import build_price_table
from horace.dashboard.routing.page_context import PageContext

IMPERIAL_UNITS = {"kg": ("lb", POUND_KG), "m": ("yards", YARD_M)}  # each one's symbol and size in SI units


def build_race_panels(context: PageContext, race: dict[str, Any]) -> Any:
    repository, circuit, race_id = context.repository, context.circuit, race["race_id"]
    runners = load_forecast_runners(repository, circuit, race_id)
    trained_to = runners["trained_to"].iloc[0]
    training_race_count = load_model_descriptions(repository, circuit)[trained_to]["races"]
    caption = (
        f"{format_value_bet_conclusion(load_value_bet_estimate(repository, circuit))} "
        f"Form is judged by a model of {training_race_count:,} races to {format_date(trained_to)}."
    )
    title = [
        html.A(format_race_title(race), href=build_race_url(race_id)),
        html.Span(format_race_conditions(race, context.units), className="forecast-conditions"),
    ]
    download_link = html.A(
        "Download CSV", href=build_export_url("forecasts", context, race=race_id), download=f"{race_id}.csv"
    )
    footer = html.Div([html.Span(caption, className="note"), download_link], className="grid-foot")
    return build_stack(
        dcc.Store(id="forecast-race", data=race_id),
        build_card(title, build_price_table(context, runners, race_id), footer),
        build_column_layout(
            _build_effects_card(runners, race_id, circuit),
            _build_runner_card(context, runners, race_id),
            widths="7 3",
        ),
    )


def _format_multiplier(effect: float) -> str:
    return f"×{math.exp(effect):.2f}"


def _get_effect_css_class(effect: float) -> str:
    return "muted" if abs(effect) < MIN_NOTABLE_EFFECT else "good" if effect > 0 else "bad"


def _build_effect_column(group: str) -> GridColumn:
    key = f"effect_{group}"
    return GridColumn(
        key,
        GROUP_LABELS[group],
        _format_multiplier,
        css_class=lambda row: _get_effect_css_class(row[key]),
        width=80,
    )


def _build_effects_card(runners: pd.DataFrame, race_id: str, circuit: str) -> Any:
    columns = [
        build_cloth_column(),
        *drop_empty_columns(runners, [build_name_column("horse", build_horse_url, circuit)]),
        *map(_build_effect_column, compute_visible_effect_sizes(runners).index),
    ]
    return build_card(
        "Why",
        build_grid("forecast-reasons", runners, columns, visible_rows=40, filename=f"{race_id}-reasons"),
        note="How each group of features multiplies a runner's chance against its rivals', before prices.",
    )


def _build_runner_card(context: PageContext, runners: pd.DataFrame, race_id: str) -> Any:
    numbers, names = runners["program_number"], runners["horse"].fillna(runners["jockey"]).fillna("")
    options = dict(zip(numbers, numbers + " " + names, strict=True))
    program_number = context.get_choice("runner", options, numbers.iloc[0])
    return build_card(
        "One runner",
        build_control_row(build_select("Runner", options, id="forecast-runner", value=program_number)),
        html.Div(build_runner_explanation(context, program_number, race_id), id="forecast-explained"),
    )


def build_runner_explanation(context: PageContext, program_number: str, race_id: str) -> html.Ul:
    """List each feature group's effect on the runner, with the feature that contributes most."""
    runners = load_forecast_runners(context.repository, context.circuit, race_id).set_index("program_number")
    groups = compute_visible_effect_sizes(runners.loc[[program_number]]).sort_values(ascending=False).index
    items = [_build_effect_item(runners.loc[program_number], group, context.units) for group in groups]
    return html.Ul(items, className="forecast-reasons")


def _build_effect_item(runner: pd.Series, group: str, units: str) -> html.Li:
    effect = runner[f"effect_{group}"]
    feature_text = format_feature_value(runner[f"chief_{group}"], float(runner[f"value_{group}"]), units)
    label = html.Div([html.Strong(GROUP_LABELS[group]), html.Div(feature_text, className="note")])
    return html.Li([html.Strong(_format_multiplier(effect), className=_get_effect_css_class(effect)), label])


def format_feature_value(feature_id: str, value: float, units: str) -> str:
    """Format the feature's label and `value`, converted to `units`. A retired feature is shown by its id."""
    feature = FORECAST_FEATURES.get(feature_id)
    if feature is None:
        return f"{feature_id}: {format_number(value, 2)}"
    unit: str | None = feature.unit
    if unit and units == "imperial":
        unit, unit_size = IMPERIAL_UNITS[unit]
        value = round(value / unit_size, 2)
    label = feature.label.format(unit=unit)
    if math.isnan(value):
        return f"{label}: none on record"
    digits = 0 if value.is_integer() or abs(value) >= 10 else 2
    if not feature.is_centered:
        return f"{label}: {format_number(value, digits)}"
    direction = "below" if value < 0 else "above"
    return f"{label}: {format_number(abs(value), digits)} {direction} this field's average"
