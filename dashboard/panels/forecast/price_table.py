"""One race's win probabilities and fair odds, with an editable price and a scratch toggle for each runner."""

import math
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import ALL, Input, Output, State, ctx, dcc, html

from horace.core.domain.records import list_records
from horace.core.forecast.constants import GROUP_LABELS
from horace.core.forecast.pricing import ProbabilitySource, get_betting_numbers, price_field
from horace.core.forecast.profitability import are_value_bets_supported
from horace.core.queries.backtest import load_value_bet_estimate
from horace.core.queries.forecast_cards import load_forecast_runners
from horace.dashboard.components import urls
from horace.dashboard.components.elements import build_link, build_tooltip_term
from horace.dashboard.components.formatters import (
    format_count,
    format_odds,
    format_percent,
    format_place,
    parse_typed_odds,
    uses_decimal_odds,
)
from horace.dashboard.components.saddle_cloths import build_cloth_badge
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext

MAX_ODDS = 9999
MAX_PRICE_CHARACTERS = 16
PRICE_DEBOUNCE_MS = 120  # so that "5/" is seldom reported as invalid on the way to "5/2"

_SOURCE_TEXTS = {
    ProbabilitySource.MODEL: "From form alone. With a price for every runner, it is blended with the market.",
    ProbabilitySource.BLEND: "From form and these prices together, weighted as was best on earlier days.",
    ProbabilitySource.MARKET: "From these prices alone: no earlier forecast has odds to weigh form against.",
}
_NAME_URL_BUILDERS = {
    "horse": urls.build_horse_url,
    "jockey": urls.build_jockey_url,
    "trainer": urls.build_trainer_url,
}


@dataclass(frozen=True)
class PriceView:
    """The parts of the table that depend on its inputs."""

    probabilities: dict[str, Any]  # a cell's content, by program number
    fair_odds: dict[str, Any]
    invalid_numbers: list[str]  # the betting numbers whose price is not odds
    status: list[Any]


def parse_price(text: str) -> float:
    """Return odds to 1, or NaN if `text` is blank. Raises `ValueError` unless they are in (0, MAX_ODDS]."""
    if not text.strip():
        return math.nan
    if len(text) > MAX_PRICE_CHARACTERS:
        raise ValueError(f"Odds have at most {MAX_PRICE_CHARACTERS} characters, not {len(text)}.")
    if not 0 < (odds := parse_typed_odds(text)) <= MAX_ODDS:
        raise ValueError(f"Odds must be above 0 and at most {MAX_ODDS}, not {odds}.")
    return odds


def _format_stored_prices(runners: pd.DataFrame) -> dict[str, str]:
    """The text of each betting number's stored odds, which is empty if it has none."""
    stored_odds = runners["odds"].groupby(get_betting_numbers(runners), sort=False).first()
    return {str(number): "" if pd.isna(odds) else format_odds(odds) for number, odds in stored_odds.items()}


def _build_view(
    context: PageContext, runners: pd.DataFrame, edited_prices: dict[str, str], scratched: list[str]
) -> PriceView:
    odds_overrides, invalid_numbers = {}, []
    for number, text in edited_prices.items():
        try:
            odds_overrides[number] = parse_price(text)
        except ValueError:
            odds_overrides[number] = math.nan
            invalid_numbers.append(number)
    field, source = price_field(runners, odds_overrides, scratched)
    highlights_value = are_value_bets_supported(load_value_bet_estimate(context.repository, context.circuit))
    probabilities: dict[str, Any] = dict.fromkeys(scratched, html.Span("Scratched", className="muted"))
    fair_odds: dict[str, Any] = dict.fromkeys(scratched)
    for runner in list_records(field):
        number, text = runner["program_number"], format_odds(runner["fair_odds"])
        probabilities[number] = html.Strong(format_percent(runner["probability"], digits=1))
        is_highlighted = highlights_value and runner["is_value_bet"]
        fair_odds[number] = html.Strong(f"Value {text}", className="good") if is_highlighted else text

    status: list[Any] = [_SOURCE_TEXTS[source]]
    if 0 < (unpriced_count := int(field["odds"].isna().sum())) < len(field):
        status.append(f" No price for {format_count(unpriced_count, 'runner')}.")
    if invalid_numbers:
        message = f" Can't read the price of No. {', '.join(invalid_numbers)}: write 5/2, 4-1, evens or 2.5."
        status.append(html.Span(message, className="bad"))
    return PriceView(probabilities, fair_odds, invalid_numbers, status)


def build_price_table(context: PageContext, runners: pd.DataFrame, race_id: str) -> html.Div:
    """Build the table for the query parameters `prices` (as in 3:5/2,7:evens) and `scratched`."""
    prices = _format_stored_prices(runners)
    pairs = (item.partition(":") for item in context.get_list("prices"))
    edited_prices = {number: text for number, _, text in pairs if number in prices}
    scratched = [number for number in runners["program_number"] if number in context.get_list("scratched")]
    view = _build_view(context, runners, edited_prices, scratched)
    # The rows keep this order while the user types.
    order = price_field(runners, {}, [])[0].sort_values("probability", ascending=False, kind="stable").index
    runners = runners.loc[order]
    numbers, betting_numbers = runners["program_number"], get_betting_numbers(runners)

    def build_name_cells(key: str) -> list[Any]:
        return [build_link(name, _NAME_URL_BUILDERS[key](name, context.circuit)) for name in runners[key]]

    def build_output_cells(kind: str, contents: dict[str, Any]) -> list[Any]:
        return [html.Span(contents[number], id={"type": kind, "number": number}) for number in numbers]

    price_cells = [
        html.Span(f"Entry {number}", className="muted")
        if is_repeated
        else _build_price_input(number, (prices | edited_prices)[number], number in view.invalid_numbers)
        for number, is_repeated in zip(betting_numbers, betting_numbers.duplicated(), strict=True)
    ]
    bare_number_meaning = "includes the stake" if uses_decimal_odds() else "is odds to 1"
    price_tooltip = f"Type 5/2, 4-1, evens or +250. A bare number {bare_number_meaning}."
    # Each column's title, tooltip, cells and CSS class. The last item is the column that must have a value.
    columns: list[tuple[str, str | None, list[Any], str, str]] = [
        ("No.", None, list(map(build_cloth_badge, numbers)), "", "program_number"),
        ("Horse", None, build_name_cells("horse"), "name", "horse"),
        (
            "Win chance",
            "It sums to 100% over the runners that are not scratched.",
            build_output_cells("forecast-probability", view.probabilities),
            "number",
            "win_probability",
        ),
        (
            "Fair odds",
            "The price at which a win bet, on a whole entry if coupled, would break even.",
            build_output_cells("forecast-fair-odds", view.fair_odds),
            "number",
            "win_probability",
        ),
        ("Price", price_tooltip, price_cells, "", "race_id"),
        ("Scratch", None, [_build_scratch_toggle(n, n in scratched) for n in numbers], "", "race_id"),
        ("Finish", None, list(map(format_place, runners["place"])), "number", "place"),
        (
            "Main reason",
            "What in its form most helps (+) or hurts (−) its chance.",
            _format_main_effects(runners),
            "",
            "main_group",
        ),
        ("Jockey", None, build_name_cells("jockey"), "", "jockey"),
        ("Trainer", None, build_name_cells("trainer"), "", "trainer"),
    ]
    columns = [column for column in columns if runners[column[-1]].notna().any()]
    header = [
        html.Th(build_tooltip_term(title, tooltip) if tooltip else title, className=css_class, scope="col")
        for title, tooltip, _, css_class, _ in columns
    ]
    rows = [
        html.Tr([html.Td(cells[index], className=css_class) for _, _, cells, css_class, _ in columns])
        for index in range(len(runners))
    ]
    return html.Div(
        [
            html.P(view.status, id="forecast-status", className="note", role="status"),
            html.Div(html.Table([html.Thead(html.Tr(header)), html.Tbody(rows)]), id="forecast-field"),
            dcc.Store(id="forecast-prices"),
            dcc.Store(id="forecast-scratched"),
        ]
    )


def _build_price_input(betting_number: str, text: str, is_invalid: bool) -> dmc.TextInput:
    properties: dict[str, Any] = {"aria-label": f"Price of No. {betting_number}"}
    return dmc.TextInput(
        id={"type": "forecast-price", "number": betting_number},
        value=text,
        error=is_invalid,
        debounce=PRICE_DEBOUNCE_MS,
        size="xs",
        w=84,
        autoComplete="off",
        **properties,
    )


def _build_scratch_toggle(program_number: str, is_scratched: bool) -> dmc.Checkbox:
    properties: dict[str, Any] = {"aria-label": f"Scratch No. {program_number}"}
    return dmc.Checkbox(
        id={"type": "forecast-scratch", "number": program_number}, checked=is_scratched, **properties
    )


def _format_main_effects(runners: pd.DataFrame) -> list[str | None]:
    return [
        None if pd.isna(group) else f"{'+' if effect > 0 else '−'} {GROUP_LABELS[group]}"
        for group, effect in zip(runners["main_group"], runners["main_effect"], strict=True)
    ]


def _update_prices(
    context: PageContext, texts: list[str | None], toggles: list[bool], race_id: str
) -> tuple[Any, ...]:
    runners = load_forecast_runners(context.repository, context.circuit, race_id)
    betting_numbers, numbers = ([item["id"]["number"] for item in group] for group in ctx.inputs_list)
    stored_prices = _format_stored_prices(runners)
    # An unedited price keeps its stored odds, which its text rounds.
    edited_prices = {
        number: text or ""
        for number, text in zip(betting_numbers, texts, strict=True)
        if (text or "") != stored_prices[number]
    }
    scratched = [number for number, is_checked in zip(numbers, toggles, strict=True) if is_checked]
    view = _build_view(context, runners, edited_prices, scratched)
    return (
        [view.probabilities[number] for number in numbers],
        [view.fair_odds[number] for number in numbers],
        [number in view.invalid_numbers for number in betting_numbers],
        view.status,
        [f"{number}:{text}" for number, text in edited_prices.items()],
        scratched,
    )


def register_callbacks(registry: CallbackRegistry) -> None:
    def match_all(kind: str) -> dict[str, Any]:
        return {"type": f"forecast-{kind}", "number": ALL}

    registry.add_callback(
        _update_prices,
        Output(match_all("probability"), "children"),
        Output(match_all("fair-odds"), "children"),
        Output(match_all("price"), "error"),
        Output("forecast-status", "children"),
        Output("forecast-prices", "data"),
        Output("forecast-scratched", "data"),
        Input(match_all("price"), "value"),
        Input(match_all("scratch"), "checked"),
        State("forecast-race", "data"),
        prevent_initial_call=True,
    )
    registry.sync_query_parameters(
        prices=Input("forecast-prices", "data"), scratched=Input("forecast-scratched", "data")
    )
