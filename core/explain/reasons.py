"""What moved an estimate: the change in SHAP values over the last few seconds, in a rider's terms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.features import FEATURES

FEATURES_PER_REASON = 3
MIN_EFFECT = 0.05  # points of rivals beaten: a smaller effect is shown as 0.0


class FeatureEffect(NamedTuple):
    name: str
    value: float
    effect: float


class ReasonGroup(NamedTuple):
    label: str
    summary_features: tuple[str, ...]  # the first of these that has a value describes the group


REASON_GROUPS = {
    "position": ReasonGroup("Place in the field", ("gap_to_leader", "position")),
    "momentum": ReasonGroup("Speed now", ("recent_speed_against_field", "speed")),
    "energy": ReasonGroup("Effort so far", ("average_speed",)),
    "ground": ReasonGroup("Trip", ("off_rail", "alongside_inside", "draw")),
    "rivals": ReasonGroup("Horses around it", ("rival1_ahead", "rival1_speed")),
    "conditions": ReasonGroup("Pace and distance left", ("pace_against_par", "leader_to_go")),
}
# A feature's reason group is its own group, except for these.
_REGROUPED_FEATURES = {
    **dict.fromkeys(["gaining", "sustained_move", "projected_gap", "projected_position"], "momentum"),
    **dict.fromkeys(["speed", "previous_speed", "acceleration", "previous_acceleration"], "momentum"),
    **dict.fromkeys(
        ["speed_against_field", "recent_speed_against_field", "staying_on", "places_gained"], "momentum"
    ),
    **dict.fromkeys(["pace", "quickening"], "conditions"),
}


@dataclass(frozen=True)
class Reason:
    """One group's effect, in points of rivals beaten. A positive effect helps."""

    label: str
    effect: float
    summary: FeatureEffect | None
    features: list[FeatureEffect]  # the largest, by descending absolute effect


def group_effects(names: list[str], values: FloatArray, effects: FloatArray) -> list[Reason]:
    """Sum `effects` by reason group, by descending absolute sum. Both arrays follow `names`."""
    members: dict[str, dict[str, FeatureEffect]] = {}
    for index in np.argsort(-np.abs(effects), kind="stable").tolist():
        name = names[index]
        group = members.setdefault(_REGROUPED_FEATURES.get(name, FEATURES[name].group), {})
        group[name] = FeatureEffect(name, float(values[index]), float(effects[index]))
    reasons = []
    for key, features in members.items():
        label, summary_names = REASON_GROUPS[key]
        summaries = (features[name] for name in summary_names if name in features)
        if moved := [feature for feature in features.values() if abs(feature.effect) >= MIN_EFFECT]:
            effect = sum(feature.effect for feature in features.values())
            summary = next((feature for feature in summaries if np.isfinite(feature.value)), None)
            reasons.append(Reason(label, effect, summary, moved[:FEATURES_PER_REASON]))
    return sorted(reasons, key=lambda reason: -abs(reason.effect))
