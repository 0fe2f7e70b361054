"""Features of a runner's position. The unit `place` is a share of the field: 0 is in front and 1 is last."""

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import compute_field_mean, divide_or_nan, lag_frames
from horace.core.domain.traffic import compute_pairwise_differences
from horace.core.features.registry import FeatureContext, register_feature

SETTLED_SECONDS = 3.0  # before this, the order is only sensor noise in the gate
MIN_SPREAD_M = 2.0  # a tighter field is level, within sensor noise
MOMENTUM_SECONDS = 10.0  # a move, or a fade, lasts about this long


def compute_gap_uncertainty_m(metres_to_go: FloatArray) -> FloatArray:
    """Return how much a gap changes over `metres_to_go`: a head at the wire, growing as a random walk."""
    return 0.3 + 0.12 * np.sqrt(np.maximum(metres_to_go, 0))


def _count_observed_rivals(context: FeatureContext) -> FloatArray:
    return (~np.isnan(context.kinematics.position)).sum(axis=1, keepdims=True) - 1.0


def _compute_settled_position(context: FeatureContext) -> FloatArray:
    return np.where(context.elapsed_seconds >= SETTLED_SECONDS, context["position"], np.nan)


def _compute_share_ahead(context: FeatureContext, behind_m: FloatArray) -> FloatArray:
    """Return the soft share of rivals ahead by `behind_m` (frames, runners). A level rival counts as half."""
    uncertainty_m = compute_gap_uncertainty_m(context["leader_to_go"]).astype(np.float32)
    net_rivals_ahead = np.nansum(
        np.tanh(compute_pairwise_differences(behind_m) / -uncertainty_m[:, :, None]), axis=2
    )
    return (
        0.5
        + divide_or_nan(net_rivals_ahead, 2 * context.compute_cached(_count_observed_rivals))
        + behind_m * 0
    )


def _compute_closing_speed(context: FeatureContext, seconds: float) -> FloatArray:
    """Differentiate before centring, so that a runner leaving the field is not a move by all the others."""
    rate = context.compute_rate(context.kinematics.metres_to_go, seconds)
    return compute_field_mean(rate) - rate


@register_feature("position", "position", "Position", "place", in_notebook=True)
def compute_position(context: FeatureContext) -> FloatArray:
    """Its place now, by progress along the course."""
    return divide_or_nan(context.kinematics.position - 1, context.compute_cached(_count_observed_rivals))


@register_feature("previous_position", "position", "Position a moment ago", "place", in_notebook=True)
def compute_previous_position(context: FeatureContext) -> FloatArray:
    """Its place one frame earlier."""
    return lag_frames(context["position"])


@register_feature("best_position", "position", "Best position so far", "place", in_notebook=True)
def compute_best_position(context: FeatureContext) -> FloatArray:
    """The nearest to the front that it has been since the break."""
    return np.fmin(
        context.accumulate_frames(np.fmin, context.compute_cached(_compute_settled_position)),
        context["position"],
    )


@register_feature("worst_position", "position", "Worst position so far", "place", in_notebook=True)
def compute_worst_position(context: FeatureContext) -> FloatArray:
    """The furthest back that it has been since the break."""
    return np.fmax(
        context.accumulate_frames(np.fmax, context.compute_cached(_compute_settled_position)),
        context["position"],
    )


@register_feature("average_position", "position", "Average position so far", "place")
def compute_average_position(context: FeatureContext) -> FloatArray:
    """Its mean place since the start."""
    return context.compute_running_mean(context["position"])


@register_feature("gap_to_leader", "position", "Gap to the leader", "m behind the leader")
def compute_gap_to_leader(context: FeatureContext) -> FloatArray:
    """How far it is behind the horse in front of the race."""
    return context.kinematics.gap_m


@register_feature("gap_to_field", "position", "Gap to the field", "m behind the field")
def compute_gap_to_field(context: FeatureContext) -> FloatArray:
    """How far it is behind the field's average place on the course; negative when ahead of it."""
    return context.kinematics.metres_to_go - compute_field_mean(context.kinematics.metres_to_go)


@register_feature("standing", "position", "Standing in the field", "place")
def compute_standing(context: FeatureContext) -> FloatArray:
    """Its place, with gaps too narrow to matter over the distance left counted as level."""
    return _compute_share_ahead(context, context["gap_to_field"])


@register_feature("projected_gap", "position", "Gap it is heading for", "m behind the field")
def compute_projected_gap(context: FeatureContext) -> FloatArray:
    """Its gap to the field if it goes on gaining or losing for ten more seconds, or to the wire."""
    seconds = np.minimum(
        context["leader_to_go"] / np.maximum(compute_field_mean(context["speed"]), 1), MOMENTUM_SECONDS
    )
    return context["gap_to_field"] - context["gaining"] * seconds


@register_feature("projected_position", "position", "Position it is heading for", "place")
def compute_projected_position(context: FeatureContext) -> FloatArray:
    """Its standing if every horse goes on gaining or losing as it is now."""
    return _compute_share_ahead(context, context["projected_gap"])


@register_feature("gaining", "position", "Ground being gained", "m/s against the field")
def compute_closing_speed(context: FeatureContext) -> FloatArray:
    """How fast it has closed on the field over the last three seconds."""
    return _compute_closing_speed(context, 3)


@register_feature("sustained_move", "position", "Sustained move", "m/s against the field")
def compute_sustained_move(context: FeatureContext) -> FloatArray:
    """How fast it has closed on the field over the last fifteen seconds."""
    return _compute_closing_speed(context, 15)


@register_feature("gap_against_spread", "position", "Gap for the field's spread", "deviations behind")
def compute_gap_against_spread(context: FeatureContext) -> FloatArray:
    """Its gap to the field, in standard deviations of all the runners' gaps."""
    spread_m = np.sqrt(compute_field_mean(context["gap_to_field"] ** 2))
    return context["gap_to_field"] / np.maximum(spread_m, MIN_SPREAD_M)


@register_feature("places_gained", "position", "Rivals passed", "share")
def compute_places_gained(context: FeatureContext) -> FloatArray:
    """The share of its rivals that it has passed in the last ten seconds, or since the last call."""
    return lag_frames(context["position"], context.count_frames(MOMENTUM_SECONDS)) - context["position"]


@register_feature("position_against_draw", "ground", "Position against the draw", "share")
def compute_position_against_draw(context: FeatureContext) -> FloatArray:
    """Its draw less its average position. Going forward from a wide stall costs energy."""
    return context["draw"] - context["average_position"]
