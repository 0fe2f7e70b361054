"""Replay frames interpolated between the calls of a race that has only sectional times."""

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import rank_ascending
from horace.core.domain.sectionals import TYPICAL_SPEED
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import PREDICTION_COLUMNS, ReplayFrames

FRAME_SECONDS = 0.5
RUN_OUT_SECONDS = 2.0
LANE_M = 0.9  # just wider than a horse


def apply_official_margins(frames: pd.DataFrame, splits: pd.DataFrame) -> pd.DataFrame:
    """Return one race's `frames` with the trip chart's margins at each call before the wire that has them.

    The stored gaps are converted from times, and so differ from the feed's margins by a part of a length.
    """
    calls = splits.rename(columns={"call": "frame"})[["program_number", "frame", "metres_to_go", "behind_m"]]
    calls = (
        frames[["program_number", "frame"]]
        .merge(calls[calls["metres_to_go"] > 0], how="left")
        .set_axis(frames.index)
    )
    gap_m = calls["behind_m"].astype(float)
    return frames.assign(
        gap_m=gap_m.fillna(frames["gap_m"]),
        metres_to_go=(calls["metres_to_go"] + gap_m).fillna(frames["metres_to_go"]),
    )


def interpolate_sectionals(
    calls: ReplayFrames, geometry: CourseGeometry, distance_m: float, draw: FloatArray
) -> ReplayFrames:
    """Interpolate `calls`, which has one frame per call, to a frame every FRAME_SECONDS.

    Each runner has a constant speed within a section, and a fixed lane from its `draw`. Predictions are
    forward-filled, so that no frame shows a later call's.
    """
    speed = np.nan_to_num(calls["speed"][-1], nan=TYPICAL_SPEED)
    finished = np.nanmin(calls["metres_to_go"][-1]) <= 0
    run_out_seconds = (np.nanmax(calls["metres_to_go"][-1] / speed) + RUN_OUT_SECONDS) * finished
    seconds = np.union1d(np.arange(0, calls.seconds[-1] + run_out_seconds, FRAME_SECONDS), calls.seconds)
    call_frames = np.searchsorted(seconds, calls.seconds)

    mark_seconds = np.r_[0, calls.seconds, calls.seconds[-1] + run_out_seconds]
    final_to_go = calls["metres_to_go"][-1] - speed * run_out_seconds
    marks = np.vstack([np.full(len(draw), distance_m), calls["metres_to_go"], final_to_go])
    metres_to_go = np.transpose(
        [
            np.interp(
                seconds,
                mark_seconds[~np.isnan(runner_marks)],
                runner_marks[~np.isnan(runner_marks)],
                right=np.nan,
            )
            for runner_marks in marks.T
        ]
    )
    metres_to_go[:, ~calls.observed_mask.any(axis=0)] = np.nan

    section_indices = np.searchsorted(calls.seconds, seconds).clip(max=len(call_frames) - 1)
    previous_calls = np.searchsorted(calls.seconds, seconds, side="right") - 1
    position = rank_ascending(metres_to_go)
    # Positions at calls come from the feed, and those before the first call repeat that call's.
    position[: call_frames[0]], position[call_frames] = calls["position"][0], calls["position"]
    points = geometry.to_xy(metres_to_go, rank_ascending(np.nan_to_num(draw, nan=np.inf)) * LANE_M)
    nan_grid = np.full(metres_to_go.shape, np.nan)
    leader_to_go = np.fmin.reduce(metres_to_go, axis=1, keepdims=True)
    series: dict[str, FloatArray] = {
        "x": points.real,
        "y": points.imag,
        "metres_to_go": metres_to_go,
        "metres_off_rail": nan_grid,
        "gap_m": metres_to_go - leader_to_go,
        "position": position,
        "speed": calls["speed"][section_indices] + metres_to_go * 0,
        "repaired": nan_grid,
        **{
            name: np.where(previous_calls[:, None] >= 0, calls[name][previous_calls], np.nan)
            for name in PREDICTION_COLUMNS
        },
    }
    return ReplayFrames(seconds, series, call_frames)
