"""The JSON of a SHAP waterfall. A runner's waterfalls are sent together, so scrubbing makes no request."""

from typing import Any

from horace.core.explain.reasons import FeatureEffect
from horace.core.explain.waterfall import Waterfall
from horace.core.features import FEATURES
from horace.core.features.formatting import format_feature_value


def serialize_waterfall(waterfall: Waterfall, units: str, runner_count: int) -> dict[str, Any]:
    """Each of `bars` is a label, a formatted value and an effect. Each of `reasons` adds its own bars."""

    def serialize_bar(feature: FeatureEffect) -> list[Any]:
        text = format_feature_value(feature.name, feature.value, units, runner_count)
        return [FEATURES[feature.name].label, text, round(feature.effect, 2)]

    other_label = f"{waterfall.other_feature_count} other features"
    return {
        "estimate": waterfall.estimate,
        "t": waterfall.seconds,
        "base": round(waterfall.base, 2),
        "efp": round(waterfall.efp, 4),
        "bars": [
            *map(serialize_bar, waterfall.top_effects),
            [other_label, "Everything else", round(waterfall.other_effect, 2)],
        ],
        "since": waterfall.since_seconds,
        "reasons": [
            [
                reason.label,
                "{}: {}".format(*serialize_bar(reason.summary)) if reason.summary else "",
                round(reason.effect, 2),
                [serialize_bar(feature) for feature in reason.features],
            ]
            for reason in waterfall.reasons
        ],
    }
