"""Features of the race's conditions and progress."""

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import compute_field_mean
from horace.core.features.registry import FeatureContext, register_feature
from horace.core.units import LENGTH_M


@register_feature("seconds_passed", "conditions", "Time since the start", "s", in_notebook=True)
def compute_elapsed_seconds(context: FeatureContext) -> FloatArray:
    """Time since the gate opened."""
    return context.elapsed_seconds


@register_feature("leader_to_go", "conditions", "Distance to go", "m")
def compute_leader_to_go(context: FeatureContext) -> FloatArray:
    """The leader's distance from the wire."""
    return np.fmin.reduce(context.kinematics.metres_to_go, axis=1, keepdims=True)


@register_feature("share_left", "conditions", "Share of the race left", "share")
def compute_share_left(context: FeatureContext) -> FloatArray:
    """The leader's distance from the wire, as a share of the whole race."""
    return context["leader_to_go"] / context.race.total_m


@register_feature("distance", "conditions", "Race distance", "m", in_notebook=True)
def compute_distance(context: FeatureContext) -> float:
    """The timed distance of the race."""
    return context.race.distance_m


@register_feature("run_up", "conditions", "Run-up", "m", in_notebook=True)
def compute_run_up(context: FeatureContext) -> float:
    """From the gate to where the clock starts."""
    return context.race.run_up_m


@register_feature("runners", "conditions", "Field size", "runners", in_notebook=True)
def compute_field_size(context: FeatureContext) -> float:
    """How many started."""
    return len(context.race.program_numbers)


@register_feature("weight", "conditions", "Weight carried", "kg", in_notebook=True)
def compute_weight(context: FeatureContext) -> FloatArray:
    """The rider and tack."""
    return np.broadcast_to(context.race.weight_kg, context.kinematics.speed.shape)


@register_feature("weight_against_field", "conditions", "Weight against the field", "kg")
def compute_weight_against_field(context: FeatureContext) -> FloatArray:
    """Its weight carried less the field's mean. In a handicap the better horses carry more."""
    return context.race.weight_kg - compute_field_mean(context.race.weight_kg[None])


@register_feature("going", "conditions", "Softness of the going", "share", in_notebook=True)
def compute_going_softness(context: FeatureContext) -> float:
    """The state of the ground, from 0 for fast or firm to 1 for sloppy or heavy."""
    return context.race.softness


@register_feature("race_class", "conditions", "Class of race", "grade", in_notebook=True)
def compute_race_class(context: FeatureContext) -> float:
    """The type of race, graded from 1 for the best."""
    return context.race.race_class


@register_feature("turf", "conditions", "Turf", "yes or no")
def is_turf(context: FeatureContext) -> float:
    """Whether the race is on grass."""
    return context.race.turf


@register_feature("rail_out", "conditions", "Rail position", "m")
def compute_rail_out(context: FeatureContext) -> float:
    """How far out the movable rail stands, which changes the draw bias."""
    return context.race.rail_out_m


@register_feature("pace_against_par", "conditions", "Pace against par", "s")
def compute_pace_against_par(context: FeatureContext) -> FloatArray:
    """The leader's time to this call, less the par from earlier days over the course and distance."""
    return context.elapsed_seconds - context.par_seconds


@register_feature("par_speed", "conditions", "Par pace", "m/s")
def compute_par_speed(context: FeatureContext) -> FloatArray:
    """The usual leader's speed to this call, which tells one course and distance from another."""
    return (context.race.total_m - context["leader_to_go"]) / context.par_seconds


@register_feature("pace_suits", "conditions", "Pace for its position", "advantage")
def compute_pace_advantage(context: FeatureContext) -> FloatArray:
    """The pace against par, for each length that it is ahead of the field. A slow pace suits the leaders."""
    return context["pace_against_par"] * -context["gap_to_field"] / LENGTH_M
