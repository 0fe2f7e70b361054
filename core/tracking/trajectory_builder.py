"""The retrospective pass, which completes the causal pass with values that need the whole recording."""

from dataclasses import replace

import numpy as np

from horace.core.domain.array_types import BoolArray
from horace.core.domain.frame_series import find_crossing_frames, rank_ascending
from horace.core.domain.race import Race
from horace.core.domain.trajectory import Kinematics, RaceTrajectory
from horace.core.tracking.causal_pass import (
    CourseFixes,
    compute_racing_mask,
    find_clock_start,
    project_onto_course,
    run_causal_pass,
)
from horace.core.tracking.course import NEAR_WIRE_M, Course
from horace.core.tracking.gap_filling import interpolate_gaps
from horace.core.tracking.non_finishers import compute_loose_mask, compute_stopped_mask
from horace.core.tracking.position_grid import PositionGrid

RECORDING_END_TOLERANCE_SECONDS = 2.0  # a feed ends all the runners' recordings within this interval
# A reference course is another layout if it rejects more of the fixes, or if its wire is further away.
MAX_REJECTED_FRACTION = 0.02
MAX_WIRE_OFFSET_M = 15.0


def build_trajectory(
    grid: PositionGrid,
    course: Course,
    race: Race,
    reference_course: Course | None = None,
    did_not_finish: BoolArray | None = None,
) -> RaceTrajectory:
    """Run both passes over a whole recording.

    The causal pass uses `reference_course` if the race was run on it, and otherwise the race's own `course`.
    `did_not_finish` (runners,) is from the result, which alone identifies a loose horse that never stops.
    The clock start and the scored frames come from the interpolated positions, so they can differ from the
    causal pass's where the leader has a gap at the end of the run-up or at the wire.
    """
    fixes = project_onto_course(grid, course)
    station_m = interpolate_gaps(fixes.station_m, fixes.valid_mask, grid.row_seconds)
    off_rail_m = interpolate_gaps(fixes.off_rail_m, fixes.valid_mask, grid.row_seconds)
    speed = fixes.speed + station_m * 0
    is_before_wire = compute_racing_mask(course.compute_metres_to_go(station_m, off_rail_m))
    if did_not_finish is None:
        did_not_finish = np.zeros(len(race.program_numbers), bool)
    loose_mask = compute_loose_mask(grid, speed, is_before_wire, did_not_finish)
    pulled_up = compute_stopped_mask(grid, speed, is_before_wire)[-1] | loose_mask[-1]
    fixes = fixes.exclude_cells(loose_mask)
    station_m[loose_mask] = np.nan
    interpolated = fixes.build_kinematics(station_m, off_rail_m)
    causal_trajectory = run_causal_pass(_select_causal_fixes(fixes, reference_course), race)

    rows = np.arange(len(grid.frame))
    clock_start_seconds = find_clock_start(interpolated, grid.elapsed_seconds, race)
    racing_mask = compute_racing_mask(interpolated.metres_to_go)
    (wire_rows,) = find_crossing_frames(interpolated.metres_to_go, np.zeros(1))
    wire_rows[pulled_up] = np.nan
    # Finishers sort by crossing time, so that overtaking after the wire does not change their positions.
    finisher_key = np.where(np.isnan(wire_rows), np.inf, wire_rows - len(rows))
    sort_key = np.where(racing_mask, interpolated.metres_to_go, finisher_key)
    points = course.to_xy(station_m, off_rail_m)
    return RaceTrajectory(
        tier=causal_trajectory.tier,
        frame=causal_trajectory.frame,
        elapsed_seconds=causal_trajectory.elapsed_seconds,
        decay_steps=causal_trajectory.decay_steps,
        total_m=causal_trajectory.total_m,
        causal=causal_trajectory.causal,
        draw=causal_trajectory.draw,
        clock_start_seconds=clock_start_seconds,
        scored_frame_count=int(racing_mask.all(axis=1).sum()),
        finished=not racing_mask.all(),
        interpolated=replace(interpolated, position=rank_ascending(sort_key)),
        xy=np.stack([points.real, points.imag], axis=2),
        repaired=~fixes.valid_mask & ~np.isnan(station_m),
        wire_frame=np.interp(wire_rows, rows, grid.frame),
        finish_seconds=np.interp(wire_rows, rows, grid.elapsed_seconds) - clock_start_seconds,
        pulled_up=pulled_up,
        faults=_describe_faults(fixes, interpolated, racing_mask, pulled_up),
    )


def _select_causal_fixes(fixes: CourseFixes, reference_course: Course | None) -> CourseFixes:
    """Return `fixes` projected onto `reference_course`, or unchanged if that is None or another layout."""
    if reference_course is None:
        return fixes
    reference_fixes = project_onto_course(fixes.grid, reference_course).exclude_cells(fixes.excluded_mask)
    own_to_go, reference_to_go = (
        item.course.compute_metres_to_go(item.station_m, item.off_rail_m) for item in (fixes, reference_fixes)
    )
    race_mask = fixes.valid_mask & (own_to_go > 0)
    wire_offsets_m = (reference_to_go - own_to_go)[race_mask & (own_to_go < NEAR_WIRE_M)]
    is_same_layout = (
        race_mask & ~reference_fixes.valid_mask
    ).sum() <= MAX_REJECTED_FRACTION * race_mask.sum() and (
        not len(wire_offsets_m) or abs(np.median(wire_offsets_m)) < MAX_WIRE_OFFSET_M
    )
    return reference_fixes if is_same_layout else fixes


def _describe_faults(
    fixes: CourseFixes, interpolated: Kinematics, racing_mask: BoolArray, pulled_up: BoolArray
) -> tuple[str, ...]:
    """Return each runner's fault names, joined by "; ". The names are stored and exported."""
    grid = fixes.grid
    observed_mask = ~np.isnan(interpolated.metres_to_go)
    is_tracked = np.any(observed_mask, axis=0)
    missing_mask = np.isnan(grid.points)
    row_count = len(grid.frame)
    is_recording_end = (
        np.arange(row_count)[:, None] >= row_count - RECORDING_END_TOLERANCE_SECONDS / grid.row_seconds
    )
    in_race_mask = racing_mask & observed_mask
    fault_masks = {
        "not tracked": ~is_tracked & ~pulled_up,
        "frozen": (grid.frozen_mask & in_race_mask).any(axis=0),
        "spike": (~fixes.valid_mask & ~missing_mask & ~grid.frozen_mask & in_race_mask).any(axis=0),
        "gap": (missing_mask & in_race_mask).any(axis=0),
        "pulled up": pulled_up & ~fixes.excluded_mask[-1],
        "ran loose": fixes.excluded_mask[-1],
        "signal lost": (~observed_mask & racing_mask & ~is_recording_end).any(axis=0)
        & is_tracked
        & ~pulled_up,
    }
    fault_masks["recording ends early"] = (
        racing_mask[-1] & is_tracked & ~pulled_up & ~fault_masks["signal lost"]
    )
    return tuple(
        "; ".join(name for name, mask in fault_masks.items() if mask[runner])
        for runner in range(len(is_tracked))
    )
