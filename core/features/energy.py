"""Features of a runner's speed and acceleration."""

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import compute_field_mean, compute_moving_mean, lag_frames
from horace.core.features.registry import FeatureContext, register_feature


@register_feature("speed", "energy", "Speed", "m/s", in_notebook=True)
def compute_speed(context: FeatureContext) -> FloatArray:
    """Its speed over the ground."""
    return context.kinematics.speed


@register_feature("previous_speed", "energy", "Speed a moment ago", "m/s", in_notebook=True)
def compute_previous_speed(context: FeatureContext) -> FloatArray:
    """Its speed one frame earlier."""
    return lag_frames(context["speed"])


@register_feature("max_speed", "energy", "Top speed so far", "m/s", in_notebook=True)
def compute_max_speed(context: FeatureContext) -> FloatArray:
    """The fastest that it has gone."""
    return context.accumulate_frames(np.fmax, context["speed"])


@register_feature("cumulative_speed", "energy", "Distance run", "m", in_notebook=True)
def compute_distance_run(context: FeatureContext) -> FloatArray:
    """Its speed summed over time, which is the ground that it has covered."""
    return context.kinematics.metres_run


@register_feature("average_speed", "energy", "Average speed", "m/s", in_notebook=True)
def compute_average_speed(context: FeatureContext) -> FloatArray:
    """Its mean speed since the start."""
    return context.compute_running_mean(context["speed"])


@register_feature("acceleration", "energy", "Acceleration", "m/s²", in_notebook=True)
def compute_acceleration(context: FeatureContext) -> FloatArray:
    """How its speed has changed over the last two seconds."""
    return context.compute_rate(context["speed"], 2)


@register_feature("previous_acceleration", "energy", "Acceleration a moment ago", "m/s²", in_notebook=True)
def compute_previous_acceleration(context: FeatureContext) -> FloatArray:
    """Its acceleration one frame earlier."""
    return lag_frames(context["acceleration"])


@register_feature("max_acceleration", "energy", "Top acceleration so far", "m/s²", in_notebook=True)
def compute_max_acceleration(context: FeatureContext) -> FloatArray:
    """Its sharpest acceleration, which is usually the break."""
    return context.accumulate_frames(np.fmax, context["acceleration"])


@register_feature("cumulative_acceleration", "energy", "Speed built up", "m/s", in_notebook=True)
def compute_cumulative_acceleration(context: FeatureContext) -> FloatArray:
    """Its acceleration summed over time."""
    return context.compute_running_sum(
        context["acceleration"] * (context.elapsed_seconds - lag_frames(context.elapsed_seconds))
    )


@register_feature("average_acceleration", "energy", "Average acceleration", "m/s²", in_notebook=True)
def compute_average_acceleration(context: FeatureContext) -> FloatArray:
    """Its mean acceleration since the start."""
    return context.compute_running_mean(context["acceleration"])


@register_feature("speed_against_field", "energy", "Speed against the field", "m/s against the field")
def compute_speed_against_field(context: FeatureContext) -> FloatArray:
    """Its speed less the field's mean."""
    return context["speed"] - compute_field_mean(context["speed"])


@register_feature(
    "recent_speed_against_field", "energy", "Recent speed against the field", "m/s against the field"
)
def compute_recent_speed_against_field(context: FeatureContext) -> FloatArray:
    """Its speed less the field's, averaged over the last six seconds."""
    return compute_moving_mean(context["speed_against_field"], context.count_frames(6) - 1)


@register_feature("staying_on", "energy", "Staying on", "m/s²")
def compute_relative_acceleration(context: FeatureContext) -> FloatArray:
    """How its speed against the field has changed over the last ten seconds."""
    return context.compute_rate(context["recent_speed_against_field"], 10)


@register_feature("max_speed_against_field", "energy", "Top speed against the field", "m/s against the field")
def compute_max_speed_against_field(context: FeatureContext) -> FloatArray:
    """Its top speed less the field's mean top speed: how hard it has been used."""
    return context["max_speed"] - compute_field_mean(context["max_speed"])


@register_feature("pace", "energy", "Pace of the race", "m/s")
def compute_pace(context: FeatureContext) -> FloatArray:
    """The field's mean speed since the start."""
    return compute_field_mean(context["average_speed"])


@register_feature("quickening", "energy", "Field quickening", "m/s")
def compute_pace_change(context: FeatureContext) -> FloatArray:
    """The field's speed now, less the pace so far."""
    return compute_field_mean(context["speed"]) - context["pace"]
