"""The shortest path that was open to a runner at its own speeds, while every rival runs as it did."""

from dataclasses import dataclass

import numpy as np

from horace.core.domain.array_types import FloatArray, PointArray
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import ReplayFrames
from horace.core.units import CLEARANCE_M, LENGTH_M

STEP_SECONDS = 1.0
LANE_M = 0.5  # the lateral change in one step: a path of 1.2 m takes two or three seconds
LANE_COUNT = 40
GAIN_BUCKET_M = 0.5  # of the candidates in one lane with so similar a gain, only the best is kept
MOVE_PENALTY_M = 0.01  # breaks ties in favour of a straight path
MIN_AHEAD_M, MIN_BESIDE_M = LENGTH_M, 0.9  # a horse's length and width; no rival may be nearer in both


@dataclass(frozen=True)
class OpenPath:
    """Arrays have shape (frames,)."""

    gain_m: FloatArray  # ahead of the actual runner
    metres_off_rail: FloatArray
    points: PointArray  # in drawing coordinates
    saved_m: float  # at the wire


def find_open_path(frames: ReplayFrames, geometry: CourseGeometry, runner: int) -> OpenPath | None:
    """Search the lanes open to the runner with index `runner` for the path that saves the most ground.

    A shift of a metre towards the rail gains a metre per radian turned, and the gain moves the runner
    forward among its rivals. Return None unless it is tracked from the gate to the wire.
    """
    to_go, off_rail = frames["metres_to_go"][:, runner], frames["metres_off_rail"][:, runner]
    wire_frame = int(np.argmax(to_go <= 0))
    if not wire_frame or np.isnan(to_go + off_rail)[: wire_frame + 1].any():
        return None
    stride = max(1, round(STEP_SECONDS / np.median(np.diff(frames.seconds))))
    step_frames = np.r_[np.arange(0, wire_frame, stride), wire_frame]
    shifts_m, gains_m = _search_shifts(frames, geometry, runner, step_frames)
    path_to_go = to_go - np.interp(np.arange(len(to_go)), step_frames, gains_m)
    path_off_rail = off_rail - np.interp(np.arange(len(to_go)), step_frames, shifts_m)
    offsets = geometry.to_xy(path_to_go, path_off_rail) - geometry.to_xy(to_go, off_rail)
    points = frames["x"][:, runner] + 1j * frames["y"][:, runner] + offsets
    return OpenPath(to_go - path_to_go, path_off_rail, points, float(gains_m[-1]))


def _search_shifts(
    frames: ReplayFrames, geometry: CourseGeometry, runner: int, step_frames: np.ndarray
) -> tuple[FloatArray, FloatArray]:
    """Return the best path's metres of inward shift, and of cumulative gain, at each of `step_frames`."""
    to_go, off_rail = frames["metres_to_go"][step_frames], frames["metres_off_rail"][step_frames]
    rival_to_go, rival_off_rail = np.delete(to_go, runner, axis=1), np.delete(off_rail, runner, axis=1)
    heading = geometry.hand * np.unwrap(np.angle(np.gradient(geometry.rail)))
    # Candidate 0 is always the actual path. It is exempt from the constraints, so a path always exists.
    gain_m, penalty_m, path_off_rail = np.zeros(1), np.zeros(1), off_rail[:1, runner]
    angle = np.interp(-to_go[:1, runner], -geometry.metres_to_go, heading)
    history = [(np.zeros(1), gain_m, np.zeros(1, int))]
    for step in range(1, len(step_frames)):
        parent = np.r_[0, np.repeat(np.arange(len(gain_m)), 3)]
        move = np.r_[0, np.tile([0, 1, -1], len(gain_m))]
        lane = np.maximum(np.round((path_off_rail[parent] - CLEARANCE_M) / LANE_M), 0) + move
        path_off_rail = np.r_[off_rail[step, runner], CLEARANCE_M + LANE_M * lane[1:]]
        shift_m = off_rail[step, runner] - path_off_rail
        previous_angle = angle[parent]
        angle = np.interp(gain_m[parent] - to_go[step, runner], -geometry.metres_to_go, heading)
        gain_m = gain_m[parent] + (history[-1][0][parent] + shift_m) / 2 * (angle - previous_angle)
        penalty_m = penalty_m[parent] + MOVE_PENALTY_M * np.abs(move)
        is_blocked = (np.abs((to_go[step, runner] - gain_m)[:, None] - rival_to_go[step]) < MIN_AHEAD_M) & (
            np.abs(path_off_rail[:, None] - rival_off_rail[step]) < MIN_BESIDE_M
        )
        is_open = ~is_blocked.any(axis=1) & (lane >= 0) & (lane < LANE_COUNT) & (gain_m > -2 * LENGTH_M)
        candidates = 1 + np.flatnonzero(is_open[1:])
        candidates = candidates[np.argsort((penalty_m - gain_m)[candidates], kind="stable")]
        buckets = np.round(gain_m[candidates] / GAIN_BUCKET_M) * LANE_COUNT + lane[candidates]
        kept = np.r_[0, candidates[np.unique(buckets, return_index=True)[1]]]
        gain_m, penalty_m, path_off_rail, angle = (
            values[kept] for values in (gain_m, penalty_m, path_off_rail, angle)
        )
        history.append((shift_m[kept], gain_m, parent[kept]))

    index, path = int(np.argmax(gain_m - penalty_m)), []
    for shifts_m, gains_m, parents in reversed(history):
        path.append((shifts_m[index], gains_m[index]))
        index = parents[index]
    shifts_m, gains_m = np.transpose(path[::-1])
    return shifts_m, gains_m
