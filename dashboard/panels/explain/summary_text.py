"""A generated summary of a stage's most important feature and feature group."""

import numpy as np

from horace.core.explain.shap_summary import ShapSummary
from horace.core.features import FEATURES
from horace.core.features.formatting import format_effect, format_feature_value

_GROUP_DESCRIPTIONS = {
    "position": "Where a horse is placed",
    "energy": "How fast a horse is going",
    "rivals": "What the nearest rivals do",
    "ground": "The path that a horse takes",
    "conditions": "The kind of race",
}
QUANTILE_COUNT = 5


def format_stage_summary(summary: ShapSummary, stage: str, units: str) -> str:
    if not summary.importance[stage].any():
        return "No feature moves the estimate here."
    name, shares = summary.importance[stage].idxmax(), summary.group_shares[stage]
    return (
        f"“{FEATURES[name].label}” matters most{_format_quantile_contrast(summary, name, stage, units)}. "
        f"{_GROUP_DESCRIPTIONS[shares.idxmax()]} carries {shares.max():.0%} of the explanation."
    )


def _format_quantile_contrast(summary: ShapSummary, name: str, stage: str, units: str) -> str:
    """A clause that contrasts the quantile bins of feature `name` with the highest and lowest mean effect."""
    values, effects = summary.compute_dependence(name, stage, QUANTILE_COUNT)
    if len(np.unique(effects)) < 2:
        return ""
    field_size = round(np.median(summary.get_column("field_size", summary.rows)))
    better, worse = (
        f"{format_feature_value(name, values[bin_index], units, field_size)} "
        f"{format_effect(effects[bin_index])}"
        for bin_index in (effects.argmax(), effects.argmin())
    )
    return f": {better}, and {worse}"
