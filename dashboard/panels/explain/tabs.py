"""The explain page's tabs, and the content of its dependence modal."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from dash import html

from horace.core.domain.array_types import IntArray
from horace.core.domain.trajectory import STAGES
from horace.core.explain.shap_summary import WHOLE_RACE, ShapSummary
from horace.core.features import FEATURES, formatting
from horace.core.queries.explanations import ExplanationQuery
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.charts import build_graph
from horace.dashboard.components.elements import (
    build_card,
    build_column_layout,
    build_empty_state,
    build_stack,
    build_tooltip_term,
)
from horace.dashboard.components.explanation_colours import SHADE_COLOURS
from horace.dashboard.components.grid import GridColumn, build_grid
from horace.dashboard.components.importance_bars import ROW_PX, build_feature_bars
from horace.dashboard.panels.explain import charts
from horace.dashboard.panels.explain.summary_text import format_stage_summary

# Beeswarm rows, and dots per row. Each dot has hover text and a URL, so more dots slow down filtering.
STAGE_FEATURE_COUNT, STAGE_DOT_COUNT = 8, 110
WHOLE_RACE_FEATURE_COUNT, WHOLE_RACE_DOT_COUNT = 12, 220
DEPENDENCE_DOT_COUNT = 250  # for each stage
_VALUE_TOOLTIP = (
    "Among the dots of that row. A low position or gap is near the front, and a low draw is near the rail."
)
_RACE_PROGRESS_FEATURES = ("leader_to_go", "share_left", "seconds_passed")
_RACE_PROGRESS_NOTE = (
    " It is the same for every runner, so it acts through the other features: far from the wire it takes "
    "back part of their effects, and near the wire it adds to them."
)
STAGE_TITLES = {"early": "Early", "middle": "Middle", "late": "Late", WHOLE_RACE: "Whole race"}


def build_stages_tab(query: ExplanationQuery, summary: ShapSummary, units: str) -> Any:
    stages = [stage for stage in STAGES if stage in summary.importance]
    cards = _build_ranking_cards(
        query, summary, units, stages, "stages", STAGE_FEATURE_COUNT, STAGE_DOT_COUNT
    )
    return build_stack(
        html.Div(cards, className="stage-cards"), _build_legend(), _build_group_share_card(summary)
    )


def build_whole_race_tab(query: ExplanationQuery, summary: ShapSummary, units: str) -> Any:
    (ranking,) = _build_ranking_cards(
        query, summary, units, [WHOLE_RACE], WHOLE_RACE, WHOLE_RACE_FEATURE_COUNT, WHOLE_RACE_DOT_COUNT
    )
    return build_stack(
        build_column_layout(ranking, _build_group_share_card(summary, 480), widths="3 2"), _build_legend()
    )


def build_features_tab(query: ExplanationQuery, summary: ShapSummary, units: str) -> Any:
    table = summary.importance.rename_axis("name").reset_index()
    for key in ("label", "group", "description"):
        table[key] = [getattr(FEATURES[name], key) for name in table["name"]]
    table["unit"] = [formatting.format_feature_unit(name, units) for name in table["name"]]
    tooltip = f"The mean size of its effect, in {formatting.EFFECT_UNIT}. Larger matters more."
    columns = [
        GridColumn("label", "Feature", link=lambda row: _build_feature_url(query, "features", row["name"])),
        GridColumn("group", "Group", formatters.capitalize_first),
        *(
            GridColumn(
                stage,
                STAGE_TITLES[stage],
                lambda importance: formatters.format_number(importance, 2),
                tooltip,
            )
            for stage in summary.importance
        ),
        GridColumn("unit", "Unit"),
        GridColumn("description", "Meaning", width=640),
    ]
    caption = (
        f"{_format_sample_size(query, summary, WHOLE_RACE)} Features that the model never uses are left out."
    )
    return build_card(
        None,
        build_grid("explain-grid", table, columns, visible_rows=13, filename="importance", caption=caption),
    )


def build_dependence_panel(summary: ShapSummary | None, units: str, name: str) -> Any:
    introduction = html.P(
        [FEATURES[name].description, _RACE_PROGRESS_NOTE if name in _RACE_PROGRESS_FEATURES else None],
        className="lede",
    )
    if summary is None or name not in summary.importance.index:
        return [
            introduction,
            build_empty_state("This feature plays no part here.", "Try the other model, or fewer filters."),
        ]
    valid_counts = [len(summary.select_valid_rows(name, stage)) for stage in STAGES]
    if not any(valid_counts):
        return [introduction, build_empty_state("No sampled frame has a value for it.", "Try fewer filters.")]
    dot_count = sum(min(count, DEPENDENCE_DOT_COUNT) for count in valid_counts)
    figure = charts.build_dependence_figure(summary, name, DEPENDENCE_DOT_COUNT, units)
    note = (
        f"Dots are a random sample of {formatters.format_count(dot_count, 'frame')}: "
        "click one to watch that moment. "
        f"Lines are each stage's mean over {formatters.format_count(sum(valid_counts), 'sampled frame')}. "
        "They show what the model reads into a value, which need not be its cause."
    )
    description = f"The effect of {FEATURES[name].label} against its value, in each stage"
    return [introduction, build_graph(figure, description, 440), html.P(note, className="note")]


def _build_feature_url(query: ExplanationQuery, tab: str, feature: str) -> str:
    """The URL of `tab`, filtered by `query`, with the dependence modal of `feature` open."""
    parameters = {"tier": query.tier, "model": query.estimate, "jockey": query.jockey}
    return urls.build_url(
        "/explain", query.circuit, **parameters, **asdict(query.race_filter), tab=tab, feature=feature
    )


def _build_ranking_cards(
    query: ExplanationQuery,
    summary: ShapSummary,
    units: str,
    stages: Sequence[str],
    tab: str,
    feature_count: int,
    dot_count: int,
) -> list[Any]:
    """A card with importance bars and a beeswarm for each of `stages`. The cards share their scales."""
    top_features = {stage: summary.get_top_features(stage, feature_count) for stage in stages}
    stage_rows = {stage: summary.select_stage_rows(stage)[:dot_count] for stage in stages}
    max_importance = max(importance.max() for importance in top_features.values())
    limit = max(
        float(abs(summary.get_effects(name, stage_rows[stage])).max(initial=0))
        for stage in stages
        for name in top_features[stage].index
    )
    cards = []
    for stage, importance in top_features.items():
        bars = build_feature_bars(
            importance, max_importance, lambda name: _build_feature_url(query, tab, name)
        )
        ranking = html.Div(
            [
                bars,
                _build_beeswarm_chart(
                    summary, units, stage, stage_rows[stage], list(importance.index), limit
                ),
            ],
            className="ranking",
        )
        sentence = html.P(format_stage_summary(summary, stage, units), className="finding")
        sample = f"Dots are a random sample of {len(stage_rows[stage]):,}."
        note = html.P(f"{_format_sample_size(query, summary, stage)} {sample}", className="note")
        cards.append(build_card(STAGE_TITLES[stage], ranking, sentence, note))
    return cards


def _build_beeswarm_chart(
    summary: ShapSummary, units: str, stage: str, rows: IntArray, names: Sequence[str], limit: float
) -> Any:
    if not len(rows):
        return build_empty_state(
            "No dots.", "None of these rides is in the stored sample. Try fewer filters."
        )
    description = f"{STAGE_TITLES[stage]}: how each feature helps or hurts in sampled frames"
    height = ROW_PX * len(names) + charts.AXIS_HEIGHT_PX
    return build_graph(charts.build_beeswarm_figure(summary, rows, names, limit, units), description, height)


def _format_sample_size(query: ExplanationQuery, summary: ShapSummary, stage: str) -> str:
    frames = formatters.format_count(summary.count_frames(stage), "frame")
    frame_text = f"all {frames}" if query.estimate == "efp" else f"a sample of {frames}"
    return (
        f"Importance is from {frame_text} of {formatters.format_count(summary.count_rides(stage), 'ride')}."
    )


def _build_legend() -> html.Div:
    swatches = [
        html.Span(label, className="swatch", style={"--swatch": colour})
        for label, colour in SHADE_COLOURS.items()
    ]
    bar_legend: list[Any] = [
        "Bars: the mean size of a feature's ",
        build_tooltip_term("effect", formatting.EFFECT_DESCRIPTION),
        ". Click one for detail.",
    ]
    dot_legend: list[Any] = [
        "Dots: one runner at one moment. Click one to watch it. Its ",
        build_tooltip_term("value", _VALUE_TOOLTIP),
        " is",
        *swatches,
    ]
    return html.Div([html.Span(bar_legend), html.Span(dot_legend)], className="swarm-key note")


def _build_group_share_card(summary: ShapSummary, height: int = 280) -> Any:
    title = "How the reasons shift through a race"
    if not len(summary.rows):
        return build_card(
            title, build_empty_state("None of these rides is in the stored sample.", "Try fewer filters.")
        )
    note = (
        f"Each group's share of all effects, in "
        f"{formatters.format_count(len(summary.rows), 'sampled frame')}."
    )
    return build_card(
        title,
        build_graph(charts.build_group_share_figure(summary.compute_shares_by_progress()), title, height),
        note=note,
    )
