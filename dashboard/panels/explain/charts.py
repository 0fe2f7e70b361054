"""The explain page's figures. Each dot is one runner at one frame, and links to it in the replay."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray, IntArray
from horace.core.domain.trajectory import STAGES
from horace.core.explain import beeswarm_layout
from horace.core.explain.shap_summary import ShapSummary
from horace.core.features import FEATURES, formatting
from horace.dashboard.components import formatters, theme, urls
from horace.dashboard.components.charts import Figure, build_figure
from horace.dashboard.components.explanation_colours import (
    EFFECT_AXIS,
    GROUP_COLOURS,
    SHADE_COLOURS,
    STAGE_COLOURS,
)

AXIS_HEIGHT_PX = 52
BEESWARM_BIN_COUNT = 70  # about how many dots fit across a narrow beeswarm
ROW_HALF_HEIGHT = 0.42  # as a fraction of the row spacing
_HOVER_TEMPLATE = "%{text}<br>%{customdata}<extra></extra>"


def _describe_frames(summary: ShapSummary, rows: IntArray) -> tuple[np.ndarray, np.ndarray]:
    """The hover label and the replay URL of each sampled frame in `rows`."""
    columns = ("race_id", "program_number", "horse", "jockey", "seconds")
    frames = zip(*(summary.swarm[column].take(rows).tolist() for column in columns), strict=True)
    labels, replay_urls = [], []
    estimate_query = "" if summary.estimate == "efp" else f"&estimate={summary.estimate}"
    for race_id, number, horse, jockey, seconds in frames:
        names = [name for name in (f"No. {number}", horse, jockey) if isinstance(name, str)]
        labels.append(f"{' · '.join(names)}\n{race_id} at {formatters.format_race_time(seconds)}")
        replay_urls.append(urls.build_race_url(race_id, seconds, [number]) + estimate_query)
    return np.array(labels, object), np.array(replay_urls, object)


def _format_feature_effects(summary: ShapSummary, rows: IntArray, name: str, units: str) -> list[str]:
    """The value and effect of feature `name` at each sampled frame in `rows`, as text."""
    values, field_sizes = (
        summary.get_column(column, rows).tolist() for column in (f"value_{name}", "field_size")
    )
    return [
        f"{formatting.format_feature_value(name, value, units, field_size)}: "
        f"{formatting.format_effect(effect)}"
        for value, field_size, effect in zip(
            values, field_sizes, summary.get_effects(name, rows).tolist(), strict=True
        )
    ]


def _build_linked_trace(replay_urls: np.ndarray, **trace: Any) -> dict[str, Any]:
    return {"hovertemplate": _HOVER_TEMPLATE, "meta": {"links": replay_urls}, **trace}


def _build_dot_shape(x: FloatArray, y: FloatArray, colour: str) -> dict[str, Any]:
    """One SVG path of zero-length strokes, which CSS rounds into dots. Markers render twice as slowly."""
    path = "".join(f"M{dot_x},{dot_y}H{dot_x}" for dot_x, dot_y in zip(x.tolist(), y.tolist(), strict=True))
    return {"type": "path", "path": path, "line": {"color": colour, "width": 4}, "opacity": 0.85}


def build_beeswarm_figure(
    summary: ShapSummary, rows: IntArray, names: Sequence[str], limit: float, units: str
) -> Figure:
    """A row for each of `names`, aligned with its importance bar. The x axis spans ±`limit` points."""
    limit = 1.04 * limit or 1
    effects = [summary.get_effects(name, rows) for name in names]
    offsets = np.array(
        [beeswarm_layout.compute_dot_offsets(row, 2 * limit / BEESWARM_BIN_COUNT) for row in effects]
    )
    x = np.concatenate(effects)
    y = (np.arange(len(names))[:, None] + ROW_HALF_HEIGHT * offsets).ravel().round(2)
    text = np.array([_format_feature_effects(summary, rows, name, units) for name in names], object).ravel()
    shades = np.concatenate(
        [beeswarm_layout.assign_shades(summary.get_column(f"value_{name}", rows)) for name in names]
    )
    labels, replay_urls = (np.tile(column, len(names)) for column in _describe_frames(summary, rows))
    return build_figure(
        [_build_linked_trace(replay_urls, mode="none", x=x, y=y, text=text, customdata=labels)],
        shapes=[
            _build_dot_shape(x[mask], y[mask], colour)
            for index, colour in enumerate(SHADE_COLOURS.values())
            if (mask := shades == index).any()
        ],
        showlegend=False,
        margin={"l": 6, "r": 6, "t": 0, "b": AXIS_HEIGHT_PX},
        xaxis={
            "range": [-limit, limit],
            "title": {"text": EFFECT_AXIS},
            "automargin": False,
            "nticks": 5,
            "tickangle": 0,
        },
        yaxis={"range": [len(names) - 0.5, -0.5], "visible": False, "automargin": False},
    )


def build_dependence_figure(summary: ShapSummary, name: str, dot_count: int, units: str) -> Figure:
    """The effect of feature `name` against its value: up to `dot_count` dots and a trend for each stage."""
    display_unit = formatting.get_display_unit(name, units)
    scatter_traces, trend_traces = [], []
    for stage in STAGES:
        rows = summary.select_valid_rows(name, stage)[:dot_count]
        if not len(rows):
            continue
        (labels, replay_urls), colour = _describe_frames(summary, rows), STAGE_COLOURS[stage]
        x, y = summary.get_column(f"value_{name}", rows) / display_unit.size, summary.get_effects(name, rows)
        legend_options = {"name": stage.capitalize(), "legendgroup": stage}
        text = _format_feature_effects(summary, rows, name, units)
        marker_options = {"mode": "markers", "marker": {"color": colour, "size": 5, "opacity": 0.5}}
        scatter_traces.append(
            _build_linked_trace(replay_urls, x=x, y=y, text=text, customdata=labels)
            | marker_options
            | legend_options
        )
        values, effects = summary.compute_dependence(name, stage)
        line_options = {"line": {"color": colour, "width": 3}, "hoverinfo": "skip", "showlegend": False}
        trend_traces.append(
            {"mode": "lines", "x": values / display_unit.size, "y": effects} | line_options | legend_options
        )
    return build_figure(
        scatter_traces + trend_traces,
        showlegend=True,
        legend={"itemsizing": "constant"},
        xaxis={"title": {"text": f"{FEATURES[name].label} ({formatting.format_feature_unit(name, units)})"}},
        yaxis={"title": {"text": EFFECT_AXIS}},
    )


def build_group_share_figure(shares_by_progress: pd.DataFrame) -> Figure:
    traces = [
        {
            "name": group.capitalize(),
            "x": shares_by_progress.index,
            "y": share,
            "mode": "lines+markers",
            "stackgroup": "groups",
            "line": {"color": GROUP_COLOURS[group], "width": 1.5},
            "marker": {"size": 4},
            "hovertemplate": "%{y:.0%}",
        }
        for group, share in shares_by_progress.items()
    ]
    stage_boundaries = [
        {
            "type": "line",
            "x0": x,
            "x1": x,
            "y0": 0,
            "y1": 1,
            "line": {"color": theme.INK, "dash": "dot", "width": 1},
        }
        for x in (1 / 3, 2 / 3)
    ]
    axis: dict[str, Any] = {"range": [0, 1], "tickformat": ".0%", "automargin": False}
    return build_figure(
        traces,
        hovermode="x unified",
        shapes=stage_boundaries,
        legend={"traceorder": "normal"},
        margin={"l": 60, "r": 18, "t": 48, "b": 42},  # fixed, because automargin renders the chart twice
        xaxis=axis | {"title": {"text": "How much of the race has been run"}},
        yaxis=axis | {"title": {"text": "Share of the explanation"}},
    )
