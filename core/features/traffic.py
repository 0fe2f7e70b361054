"""Features of the horses around a runner. They need only gaps, so sectional times give them too."""

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.traffic import compute_pairwise_differences
from horace.core.features.registry import FeatureContext, register_feature

ALONGSIDE_M = 2.0  # a rival this far ahead or behind counts as 1/e of one that is level


def _compute_rival_gaps(context: FeatureContext) -> FloatArray:
    """Return (frames, runners, rivals): the metres by which the rival is behind, NaN for itself."""
    return compute_pairwise_differences(context.kinematics.metres_to_go)


def _compute_alongside_weights(context: FeatureContext) -> FloatArray:
    gaps_m = np.fmin(np.abs(context.compute_cached(_compute_rival_gaps)), 5 * ALONGSIDE_M)
    return np.exp(-((gaps_m / ALONGSIDE_M) ** 2))


@register_feature("alongside", "rivals", "Horses alongside", "horses")
def count_rivals_alongside(context: FeatureContext) -> FloatArray:
    """How many rivals are within about a length of it, on either side."""
    return context.compute_cached(_compute_alongside_weights).sum(axis=2).round(3)


@register_feature("alongside_inside", "ground", "Horses on its inside", "horses")
def count_rivals_inside(context: FeatureContext) -> FloatArray:
    """How many of the rivals alongside are nearer the rail or, without tracking, were drawn nearer."""
    lane = context.kinematics.metres_off_rail
    if np.isnan(lane).all():
        lane = context.draw[None]
    lanes = np.ascontiguousarray(lane.T)  # the memory layout of `compute_pairwise_differences`
    is_inside = (lanes[:, None] < lanes).T
    return (context.compute_cached(_compute_alongside_weights) * is_inside).sum(axis=2).round(3) + lane * 0


@register_feature("next_ahead", "rivals", "Next horse ahead", "m ahead")
def compute_gap_ahead(context: FeatureContext) -> FloatArray:
    """How far ahead the horse one place in front of it is."""
    gaps_m = context.compute_cached(_compute_rival_gaps)
    return -np.fmax.reduce(np.where(gaps_m <= 0, gaps_m, np.nan), axis=2)


@register_feature("next_behind", "rivals", "Next horse behind", "m ahead")
def compute_gap_behind(context: FeatureContext) -> FloatArray:
    """How far ahead the horse one place behind it is, which is negative."""
    gaps_m = context.compute_cached(_compute_rival_gaps)
    return -np.fmin.reduce(np.where(gaps_m >= 0, gaps_m, np.nan), axis=2)
