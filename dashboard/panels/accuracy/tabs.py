"""The accuracy page's headline statistics and tabs."""

from functools import partial
from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.trajectory import STAGES
from horace.core.evaluation.accuracy import ALL_STAGES
from horace.core.evaluation.accuracy_sums import WIN_MODELS
from horace.core.queries.accuracy_summary import AccuracySummary
from horace.dashboard.components import formatters
from horace.dashboard.components.charts import build_graph
from horace.dashboard.components.elements import (
    build_card,
    build_column_layout,
    build_stack,
    build_stat_row,
    build_stat_tile,
)
from horace.dashboard.components.grid import GridColumn, build_grid
from horace.dashboard.panels.accuracy import charts, training_summary

_format_three_decimals = partial(formatters.format_number, digits=3)
_format_four_decimals = partial(formatters.format_number, digits=4)
_STAGE_TITLES = {ALL_STAGES: "Whole race"} | {stage: stage.capitalize() for stage in STAGES}
_MSE_TOOLTIP = (
    "The mean squared miss of the finish, counted from 0 for the winner to 1 for the last. Lower is better."
)
_MSE_RATIO_TOOLTIP = (
    "Its squared error as a multiple of that of the original notebook's model. Under 1 is better."
)
_CORRELATION_TOOLTIP = "How closely the estimate follows the finish: 0 is not at all, and 1 is exactly."
_LOG_LOSS_TOOLTIP = "How surprised the probabilities were by the winner. Lower is better."
_CALIBRATION_ERROR_TOOLTIP = (
    "The mean gap between predicted and actual win rates over ten bins, weighted by frames. Lower is better."
)


def build_headline_stats(summary: AccuracySummary) -> html.Div:
    def format_interval(low: float, high: float) -> str:
        return "too few days for an interval" if pd.isna(low) else f"95% interval {low:.3f} to {high:.3f}"

    def build_ratio_tile(model: str, label: str) -> html.Div | None:
        if model not in summary.notebook_mse_ratios:
            return None
        ratio, low, high = summary.notebook_mse_ratios[model]
        value = f"{formatters.format_number(ratio, 2)}×"
        return build_stat_tile(label, value, format_interval(low, high), _MSE_RATIO_TOOLTIP)

    return build_stat_row(
        build_stat_tile(
            "Typical miss, in places",
            " → ".join(formatters.format_number(rmse, 1) for rmse in summary.rmse_places),
            f"early, middle, late, of {summary.mean_field_size}; "
            f"a mid-field guess misses by {summary.midfield_rmse_places:.1f}",
            "The root of EFP's squared error, as places in a field of the usual size. Lower is better.",
        ),
        build_stat_tile(
            "Correlation with the finish",
            formatters.format_number(summary.stage_metrics.loc[("efp", ALL_STAGES), "r"], 2),
            format_interval(*summary.correlation_interval),
            _CORRELATION_TOOLTIP,
        ),
        build_ratio_tile("efp", "Error against the notebook"),
        build_ratio_tile("efp_market", "The same, with the odds"),
        build_stat_tile(
            "Judged on",
            formatters.format_count(summary.race_count, "race"),
            f"{formatters.format_count(summary.day_count, 'day')}, each unseen in training",
        ),
    )


def build_comparison_tab(summary: AccuracySummary, units: str) -> Any:
    cards = [
        build_card(
            title,
            build_graph(
                charts.build_distance_figure(summary.distance_metrics, metric, axis_title, units), title, 330
            ),
            note=note,
        )
        for metric, title, axis_title, note in (
            ("mse", "Error as the race is run", "Squared error", "Lower is better."),
            ("r", "Correlation as the race is run", "Correlation with the finish", "Higher is better."),
        )
    ]
    metric_specs = {
        "mse": ("error", _format_four_decimals, _MSE_TOOLTIP),
        "r": ("correlation", _format_three_decimals, _CORRELATION_TOOLTIP),
    }
    table = _build_stage_grid("model-stages", summary.stage_metrics, charts.MODEL_LABELS, metric_specs)
    return build_stack(build_column_layout(*cards), build_card("By stage", table))


def build_calibration_tab(summary: AccuracySummary) -> Any:
    bins = summary.calibration_bins
    note = "On the dotted line, the estimate is right on average. Larger dots hold more frames."
    finish_figure = charts.build_calibration_figure(
        bins.loc["efp"], "EFP, from 0 (first) to 1 (last)", "Mean actual finish", ".2f"
    )
    win_figure = charts.build_calibration_figure(
        bins.loc["win_probability"], "Win probability", "How often it won", ".0%"
    )
    cards = [
        build_card(title, build_graph(figure, title, 330), note=note)
        for title, figure in (
            ("Predicted against actual finish", finish_figure),
            ("Predicted against actual wins", win_figure),
        )
    ]
    labels = dict(zip(WIN_MODELS, ("Live win probability", "Odds"), strict=True))
    metric_specs = {
        "log_loss": ("log loss", _format_three_decimals, _LOG_LOSS_TOOLTIP),
        "calibration_error": ("gap", _format_three_decimals, _CALIBRATION_ERROR_TOOLTIP),
    }
    table = _build_stage_grid("model-wins", summary.stage_metrics, labels, metric_specs)
    return build_stack(build_column_layout(*cards), build_card("Picking the winner", table))


def build_training_tab(
    summary: AccuracySummary, metadata: dict[str, Any], circuit: str, tier: str
) -> list[Any]:
    title = "How much each estimate moves"
    note = "Its mean change, up or down. A steady curve moves with the race, and not with the sensor."
    movement_graph = build_graph(charts.build_movement_figure(summary.stage_metrics), title, 270)
    return [
        build_column_layout(
            training_summary.build_training_card(metadata), build_card(title, movement_graph, note=note)
        ),
        training_summary.build_importance_cards(metadata, circuit, tier),
    ]


def _build_stage_grid(
    element_id: str, stage_metrics: pd.DataFrame, labels: dict[str, str], metric_specs: dict[str, Any]
) -> Any:
    """A row for each model in `labels`, and a column for each metric and stage."""
    wide = stage_metrics.unstack("stage").reindex(list(labels)).dropna(how="all")
    table = pd.DataFrame({"model": wide.index.map(labels), "frames": wide["frames", ALL_STAGES]})
    columns = [
        GridColumn("model", "Estimate", width=190),
        GridColumn("frames", "Frames", formatters.format_number),
    ]
    for metric, (name, format_value, tooltip) in metric_specs.items():
        for stage, title in _STAGE_TITLES.items():
            if (metric, stage) in wide:
                key = f"{metric} {stage}"
                table[key] = wide[metric, stage]
                best = table[key].max() if metric == "r" else table[key].min()
                columns.append(
                    GridColumn(
                        key,
                        f"{title}: {name}",
                        format_value,
                        tooltip,
                        css_class=partial(_highlight_best_value, key, best),
                    )
                )
    caption = (
        "The best of each column is in bold. Whatever needs the odds is judged only on races that have them."
    )
    return build_grid(element_id, table, columns, caption=caption)


def _highlight_best_value(key: str, best: float, row: dict[str, Any]) -> str | None:
    return "strong" if row[key] == best else None
