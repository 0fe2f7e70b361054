"""The backtest's panels: log loss against the market, betting returns and ranking quality."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from horace.core.forecast.backtest import VALUE_BET_RETURN
from horace.core.queries.backtest import (
    is_simulated,
    load_backtest_summary,
    load_excluded_races,
    load_profit_curves,
)
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components import theme
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.elements import (
    build_card,
    build_column_layout,
    build_empty_state,
    build_notice,
    build_stack,
    build_stat_row,
    build_stat_tile,
)
from horace.dashboard.components.formatters import format_number
from horace.dashboard.components.grid import GridColumn, Row, build_grid, drop_empty_columns
from horace.dashboard.panels.forecast.backtest_summary import (
    format_conclusion,
    format_estimate,
    format_interval,
)
from horace.dashboard.panels.forecast.excluded_races import build_excluded_races_card
from horace.dashboard.routing.page_context import PageContext

PICKER_LABELS = {
    "strength": "Strength model",
    "profit": "Profit model",
    "value": "Chance × odds",
    "market": "Market",
}
LINE_STYLES = {
    "strength": {"color": theme.ACCENT, "width": 2.5},
    "profit": {"color": theme.BRASS, "dash": "dash"},
    "value": {"color": theme.PLUM, "dash": "dashdot"},
    "market": {"color": theme.MUTED, "dash": "dot"},
}
RELEVANCE_LABELS = {  # the title and tooltip of each nDCG column
    "place": ("1 / place", "Rewards the whole finishing order."),
    "prize": ("Prize", "Rewards the first five, on a usual scale of prize money."),
    "prize3": ("Prize, top three", "Rewards the first three, on the same scale."),
    "dividend": ("Place dividend", "Rewards finding outsiders that were placed."),
    "market": ("Market share", "How closely the ranking follows the betting, which is neither good nor bad."),
}
_LOG_LOSS_TOOLTIP = "Minus the log of the chance given to the winner, averaged over races. Lower is better."
_BLEND_TOOLTIP = (
    "The market's log loss less that of the market and the model together. Higher is better, and "
    "an interval that holds 0 means that the model adds nothing provable."
)
_VALUE_BET_TOOLTIP = "What each 1 paid back on win bets at above the blend's fair odds. Above 1 is a profit."
_PICKER_COLUMN = GridColumn(
    "picker",
    "Ranked by",
    tooltip="The strength model's chance, the profit model's expected payout, "
    "the chance times the odds, or the odds alone.",
)


def build_backtest_panels(
    context: PageContext, race_filter: RaceFilter, bet_type: str, top_count: int
) -> Any:
    """Build the panels for bets of `bet_type` on the `top_count` highest-ranked runners of each race."""
    repository, circuit = context.repository, context.circuit
    summary = load_backtest_summary(repository, circuit, race_filter)
    if summary is None:
        empty_state = build_empty_state(
            "No race with both a forecast and a result fits.", "Widen the filters, or load results."
        )
        return build_stack(empty_state, build_excluded_races_card(context, race_filter))
    profits = load_profit_curves(repository, circuit, race_filter, bet_type, top_count)
    return build_stack(
        build_notice(format_conclusion(summary, is_simulated(repository, circuit))),
        _build_headline_stats(summary, len(load_excluded_races(repository, circuit, race_filter))),
        build_column_layout(
            _build_profit_card(profits, bet_type, top_count),
            _build_returns_card(summary, bet_type, top_count),
            widths="1 1",
        ),
        build_excluded_races_card(context, race_filter),
    )


def _build_headline_stats(summary: pd.DataFrame, excluded_count: int) -> Any:
    def build_score_tile(score: str, label: str, tooltip: str, digits: int = 3) -> Any:
        if not summary["count"].get(score):
            return None
        estimate = summary.loc[score]
        return build_stat_tile(
            label, format_number(estimate["mean"], digits), format_interval(estimate, digits), tooltip
        )

    race_count = summary.loc["log_loss/strength", "races"]
    return build_stat_row(
        build_stat_tile(
            "Races",
            format_number(race_count),
            f"{excluded_count:,} left out",
            "Intervals are 95%, from resampling whole race days.",
        ),
        build_score_tile(
            "log_loss/strength", "Model's log loss", f"{_LOG_LOSS_TOOLTIP} It never sees the race's own odds."
        ),
        build_score_tile("log_loss/market", "Market's log loss", _LOG_LOSS_TOOLTIP),
        build_score_tile(
            "log_loss/chance",
            "Guessing's log loss",
            f"{_LOG_LOSS_TOOLTIP} Every runner gets the same chance.",
        ),
        build_score_tile("blend_gain", "Blending adds", _BLEND_TOOLTIP, digits=4),
        build_score_tile(VALUE_BET_RETURN, "Value bets return", _VALUE_BET_TOOLTIP, digits=2),
    )


def _build_profit_card(profits: pd.DataFrame, bet_type: str, top_count: int) -> Any:
    if profits.empty:
        prices = "odds" if bet_type == "win" else "place dividends"
        return build_card(
            "Profit", build_empty_state(f"These races have no {prices}.", f"Load {prices} to see returns.")
        )
    traces = [
        {
            "x": profits.index,
            "y": profit.round(1),
            "name": PICKER_LABELS[picker],
            "line": LINE_STYLES[picker],
            "mode": "lines" if len(profits) > 1 else "markers",
        }
        for picker, profit in profits.items()
    ]
    figure = build_figure(traces, yaxis={"title": {"text": "Profit (stakes)"}}, hovermode="x unified")
    selections = "the first choice" if top_count == 1 else f"each of the top {top_count}"
    return build_card(
        "Profit",
        build_graph(figure, "Running profit of each way of ranking the field", 250),
        note=f"One stake to {bet_type} on {selections} in every race, at the final prices.",
    )


def _build_returns_card(summary: pd.DataFrame, bet_type: str, top_count: int) -> Any:
    title, hit_key, return_key = "Hits and returns", f"{bet_type}_hit", f"{bet_type}_return"
    templates = {key: f"{key}/{{}}/{top_count}" for key in (hit_key, return_key)}
    table = _pivot_by_picker(summary, templates)
    if table.empty:
        return build_card(
            title, build_empty_state("A place bet is settled by its dividend.", "Choose win bets.")
        )
    columns = [
        _PICKER_COLUMN,
        GridColumn(
            hit_key,
            "Hit rate",
            tooltip="The share of races in which a bet won. Higher is better.",
            text=_build_estimate_formatter(summary, templates[hit_key], digits=3),
        ),
        GridColumn(
            return_key,
            "Return",
            tooltip="What each 1 staked paid back. Above 1 is a profit.",
            text=_build_estimate_formatter(summary, templates[return_key], digits=2),
        ),
    ]
    baseline = summary.loc[f"{return_key}/everyone"]
    caption = f"Backing every runner returned {format_estimate(baseline)}." if baseline["races"] else None
    return build_card(
        title,
        build_grid("forecast-returns", table, columns, filename="forecast-returns", caption=caption),
        note="Among many filters and bets, some will show a profit by luck alone.",
    )


def build_ndcg_card(context: PageContext) -> Any:
    """Build the accuracy page's card of the forecast's ranking quality, over all races."""
    summary = load_backtest_summary(context.repository, context.circuit, RaceFilter())
    if summary is None:
        return build_empty_state("No race has both a forecast and a result.", "Load more results.")
    templates = {relevance: f"ndcg_{relevance}/{{}}" for relevance in RELEVANCE_LABELS}
    table = _pivot_by_picker(summary, templates)
    ndcg_columns = [
        GridColumn(
            key, title, tooltip=tooltip, text=_build_estimate_formatter(summary, templates[key], digits=3)
        )
        for key, (title, tooltip) in RELEVANCE_LABELS.items()
    ]
    columns = [_PICKER_COLUMN, *drop_empty_columns(table, ndcg_columns)]
    return build_card(
        "Ranking the whole field",
        build_grid("forecast-ndcg", table, columns, filename="forecast-ndcg"),
        note="nDCG, under each measure of what a runner was worth. A perfect order scores 1.",
    )


def _build_estimate_formatter(summary: pd.DataFrame, template: str, digits: int) -> Callable[[Row], str]:
    return lambda row: format_estimate(summary.loc[template.format(row["key"])], digits)


def _pivot_by_picker(summary: pd.DataFrame, templates: dict[str, str]) -> pd.DataFrame:
    """Return a row of means for each picker that has any.

    `templates` maps each output column to the name of a score, with `{}` for the picker.
    """
    means = {
        column: summary["mean"][[template.format(picker) for picker in PICKER_LABELS]].to_numpy()
        for column, template in templates.items()
    }
    table = pd.DataFrame({"key": list(PICKER_LABELS), "picker": list(PICKER_LABELS.values()), **means})
    return table.dropna(subset=list(templates), how="all")
