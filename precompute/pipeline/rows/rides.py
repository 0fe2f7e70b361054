"""Rows that scoring adds for each ride: its summary metrics, its EFP sequence and its splits."""

import numpy as np

from horace.core.domain.aefp import STORED_SCALE
from horace.core.domain.array_types import BoolArray
from horace.core.domain.sectionals import compute_call_marks, sample_at_calls
from horace.core.domain.trajectory import STAGES
from horace.core.models.explanation import RacePredictions
from horace.core.models.race_sample import RaceSample, rank_at_wire
from horace.precompute.pipeline.rows.concatenation import Columns

RIDE_COLUMNS = {
    **dict.fromkeys(["wire_frame", "wire_place", "finish_seconds", "draw", "aefp", "efp_start"], "float"),
    **{f"efp_{stage}": "float" for stage in STAGES},
    "pulled_up": "boolean",
    "faults": "str",
}
RACE_COLUMNS = {
    **dict.fromkeys(["tier", "wire_source", "problem"], "str"),
    "tracked": "float",
    "scored": "boolean",
    "order_agrees": "boolean",
}


def build_ride_rows(sample: RaceSample, predictions: RacePredictions | None) -> Columns:
    """Return RIDE_COLUMNS for each runner. `efp_<stage>` is the EFP at the last frame of that stage."""
    trajectory = sample.trajectory
    runners = np.arange(len(sample.race.program_numbers))
    frames_by_column = {"efp_start": 0} | {
        f"efp_{stage}": max(int(np.searchsorted(trajectory.stage, index, side="right")) - 1, 0)
        for index, stage in enumerate(STAGES)
    }
    missing = np.full(len(runners), np.nan)
    efp = np.where(_is_fully_scored(sample), predictions.estimates["efp"], np.nan) if predictions else None
    return {
        **sample.build_ride_keys(runners),
        "wire_frame": trajectory.wire_frame,
        "wire_place": rank_at_wire(trajectory),
        "finish_seconds": trajectory.finish_seconds,
        "draw": trajectory.draw,
        "pulled_up": trajectory.pulled_up,
        "faults": np.array(trajectory.faults, object),
        "aefp": missing if efp is None else efp.mean(axis=0),
        **{name: missing if efp is None else efp[frame] for name, frame in frames_by_column.items()},
    }


def build_curve_rows(sample: RaceSample, predictions: RacePredictions) -> Columns:
    """Return the EFP sequences of each ride that has an aEFP, in units of 1 / STORED_SCALE."""
    runners = np.flatnonzero(_is_fully_scored(sample))
    decay_steps = sample.trajectory.decay_steps[: sample.trajectory.scored_frame_count].astype(np.float32)
    curves = {
        name: list(np.round(predictions.estimates[name].T[runners] * STORED_SCALE).astype(np.uint16))
        for name in ("efp", "efp_energy")
    }
    return {**sample.build_ride_keys(runners), "decay_steps": [decay_steps] * len(runners), **curves}


def build_split_rows(sample: RaceSample) -> Columns:
    """Return a tracked race's calls, in the columns of the standard `sections` table."""
    marks = compute_call_marks(sample.race.distance_m, sample.race.units)
    calls = sample_at_calls(sample.trajectory, marks)
    runner, call = np.nonzero(~np.isnan(calls["seconds"]).T)
    return {
        **sample.build_ride_keys(runner),
        "call": call + 1,
        "metres_to_go": marks[call],
        **{name: values[call, runner] for name, values in calls.items()},
    }


def _is_fully_scored(sample: RaceSample) -> BoolArray:
    """Return which runners get an aEFP. A mean over part of a race would not be comparable."""
    return sample.observed_mask.all(axis=0) & sample.completed & sample.trajectory.finished
