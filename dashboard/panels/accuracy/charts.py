"""The accuracy page's figures."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.trajectory import STAGES
from horace.core.evaluation.accuracy_sums import TO_GO_EDGES_M
from horace.core.models.specs import MODEL_SPECS
from horace.core.units import FURLONG_M
from horace.dashboard.components import theme
from horace.dashboard.components.charts import Figure, build_figure
from horace.dashboard.components.explanation_colours import STAGE_COLOURS

MODEL_LABELS = {name: spec.label for name, spec in MODEL_SPECS.items()} | {
    "position": "Current position",
    "odds": "Odds",
    "efp_market": "EFP with odds",
    "notebook": "Notebook",
    "midfield": "Guessing mid-field",
}
# EFP models are solid lines, and baselines are dashed or dotted.
_LINE_STYLES: dict[str, dict[str, Any]] = {
    "efp": {"color": theme.ACCENT, "width": 3},
    "efp_market": {"color": theme.PLUM},
    "efp_energy": {"color": theme.BRASS},
    "notebook": {"color": theme.INK, "dash": "dash"},
    "position": {"color": theme.MUTED, "dash": "dot"},
    "odds": {"color": theme.FAINT, "dash": "dashdot"},
    "midfield": {"color": theme.BAD, "dash": "longdash", "width": 1},
}
_IDENTITY_LINE = {
    "type": "line",
    "x0": 0,
    "y0": 0,
    "x1": 1,
    "y1": 1,
    "line": {"color": theme.FAINT, "dash": "dot"},
}


def _format_distance_bins(units: str) -> list[str]:
    edges = TO_GO_EDGES_M if units == "metric" else np.round(2 * TO_GO_EDGES_M / FURLONG_M) / 2
    return [*(f"{low:g}–{high:g}" for low, high in pairwise(edges)), f"{edges[-1]:g}+"]


def build_distance_figure(table: pd.DataFrame, metric: str, title: str, units: str) -> Figure:
    """`metric` against the leader's distance to go, descending. `table` is indexed by model and bin."""
    bin_labels = np.array(_format_distance_bins(units), object)
    traces = [
        {
            "name": MODEL_LABELS[model],
            "x": bin_labels[rows.index],
            "y": rows[metric],
            "mode": "lines+markers",
            "line": line,
            "marker": {"size": 4},
            "customdata": rows["frames"],
            "hovertemplate": "%{y:.3f} over %{customdata:,} frames",
        }
        for model, line in _LINE_STYLES.items()
        if model in table.index and len(rows := table.loc[model].dropna(subset=metric))
    ]
    axis = {
        "type": "category",
        "categoryarray": bin_labels[sorted(table.index.unique("bin"), reverse=True)],
        "title": {"text": f"The leader's distance to go ({'m' if units == 'metric' else 'furlongs'})"},
    }
    return build_figure(
        traces,
        hovermode="x unified",
        legend={"font": {"size": 11}},
        xaxis=axis,
        yaxis={"title": {"text": title}, "rangemode": "tozero"},
    )


def build_calibration_figure(bins: pd.DataFrame, x_title: str, y_title: str, tick_format: str) -> Figure:
    """Mean outcome against mean prediction. `bins` is indexed by stage and bin."""
    traces = [
        {
            "name": stage.capitalize(),
            "x": rows["predicted"],
            "y": rows["actual"],
            "customdata": rows["frames"],
            "mode": "markers",
            "marker": {
                "color": STAGE_COLOURS[stage],
                "size": 3 + 17 * (rows["frames"] / bins["frames"].max()) ** (1 / 3),
                "line": {"width": 0},
            },
            "hovertemplate": f"Predicted %{{x:{tick_format}}}, actual %{{y:{tick_format}}}"
            "<br>%{customdata:,} frames",
        }
        for stage in STAGES
        if stage in bins.index and len(rows := bins.loc[stage])
    ]
    axis: dict[str, Any] = {"range": [-0.02, 1.02], "tickformat": tick_format, "zeroline": False}
    return build_figure(
        traces,
        showlegend=True,
        shapes=[_IDENTITY_LINE],
        xaxis=axis | {"title": {"text": x_title}},
        yaxis=axis | {"title": {"text": y_title}},
    )


def build_movement_figure(stage_metrics: pd.DataFrame) -> Figure:
    traces = [
        {
            "type": "bar",
            "name": MODEL_LABELS[model],
            "x": [stage.capitalize() for stage in STAGES],
            "y": 100 * stage_metrics.loc[model, "movement_per_second"].reindex(STAGES),
            "marker": {"color": _LINE_STYLES[model]["color"]},
            "hovertemplate": "%{y:.2f}",
        }
        for model in MODEL_SPECS
        if model in stage_metrics.index
    ]
    return build_figure(
        traces, hovermode="x unified", yaxis={"title": {"text": "Points of rivals beaten, a second"}}
    )
