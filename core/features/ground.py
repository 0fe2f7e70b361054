"""Features of a runner's path."""

from horace.core.domain import traffic
from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import compute_field_mean, lag_frames
from horace.core.features.registry import FeatureContext, register_feature


@register_feature("turning", "ground", "Turning", "°/s", in_notebook=True)
def compute_turn_rate(context: FeatureContext) -> FloatArray:
    """How fast its direction is changing, towards the rail."""
    return context.kinematics.turn_rate


@register_feature("previous_turning", "ground", "Turning a moment ago", "°/s", in_notebook=True)
def compute_previous_turn_rate(context: FeatureContext) -> FloatArray:
    """Its change of direction one frame earlier."""
    return lag_frames(context["turning"])


@register_feature("off_rail", "ground", "Distance off the rail", "m off the rail")
def compute_metres_off_rail(context: FeatureContext) -> FloatArray:
    """How wide it is racing."""
    return context.kinematics.metres_off_rail


@register_feature("ground_lost", "ground", "Ground lost", "m further than the field")
def compute_ground_lost(context: FeatureContext) -> FloatArray:
    """The extra distance that racing wide on the turns has cost it, against the field's mean."""
    lost_m = context.compute_running_sum(traffic.compute_frame_ground_lost(context.kinematics))
    lost_m += context["off_rail"] * 0
    return lost_m - compute_field_mean(lost_m)


@register_feature("drafted", "ground", "Time spent drafting", "share")
def compute_drafting_share(context: FeatureContext) -> FloatArray:
    """The share of the race so far spent in the shelter of a rival."""
    return context.compute_running_mean(traffic.is_drafting(context.kinematics) + context["off_rail"] * 0)


@register_feature("draw", "ground", "Draw", "share")
def compute_draw(context: FeatureContext) -> FloatArray:
    """Its stall, from 0% on the rail to 100% on the outside."""
    return (context.draw - 1) / max(len(context.draw) - 1, 1)
