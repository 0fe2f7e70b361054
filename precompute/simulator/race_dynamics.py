"""Vectorized race simulation. Arrays have shape (races, runners), and advance one frame per step.

A runner's target speed is its race's par plus an effort term. Early speed spends its energy reserve, drafting
saves some, and the last third depends on form and the remaining reserve. Rivals ahead cap its speed, and
rivals alongside limit its lateral movement.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.units import NEW_YORK_FRAME_SECONDS as DT
from horace.precompute.simulator.course_geometry import RUNNING_LINE_M
from horace.precompute.simulator.race_cards import ScheduledRace

STALL_M = 1.05
HORSE_LENGTH_M = 2.6
HORSE_WIDTH_M = 1.0
RESPONSE_SECONDS = 3.0  # takes a horse from the gate to 16 m/s in about six seconds
SPEED_NOISE_SECONDS = 5.0  # correlation time of the speed noise
FORM_M = 8.0  # metres gained late per standard deviation of form
EARLY_SPEED_M = 6.0  # metres gained early per standard deviation of early speed
FATIGUE_FRACTION = 0.8  # fraction of the ground gained early that is lost late
SHELTER_M = 0.05  # reserve saved per second of drafting
SLOW_START_RATE = 0.05
RUN_OUT_FRAMES = 20  # recorded after the last finisher
PULL_UP_FRACTION = 0.55  # fraction of the race run

# For races with a `RunningVariation`.
MOVE_SECONDS = 12.0  # correlation time of the moves and fades that form does not explain
EARLY_MOVE_SD, LATE_MOVE_SD = 0.003, 0.02  # as fractions of par speed
FINISH_M = 900.0  # the finishing effort starts about here, however long the race
TURF_FATIGUE_SCALE = 1.5  # early position is worth less on turf than on dirt
JUMPS_SPEED_FACTOR = 0.87
FENCE_SPEED_LOSS = 0.3  # fraction of the target speed, at the centre of a fence's approach
FENCE_APPROACH_M = 15.0
JUMPS_START_SPEED = 10.0  # m/s
JUMPS_START_DEPTH_M = 14.0

# Speed relative to the race's mean, at each of _PACE_KNOTS (fractions of the race), by surface.
_PACE_KNOTS = np.linspace(0, 1, 6)
_PACE_PROFILES = {"D": (1.09, 1.07, 1.02, 1.0, 0.98, 0.93), "T": (1.04, 1.02, 0.98, 0.99, 1.02, 0.99)}


@dataclass(frozen=True)
class SimulatedRace:
    """The true positions in one race, without sensor noise. Arrays have shape (frames, runners)."""

    metres_to_go: FloatArray
    metres_off_rail: FloatArray


def _compute_par_and_curvature(race: ScheduledRace, length_m: int) -> FloatArray:
    """Return a (2, length_m) array: the par speed and the curvature at each metre from the gate."""
    progress_m = np.arange(length_m, dtype=float)
    mean_speed = (
        17.1 - 1.5 * np.log(race.furlongs / 6) + 0.5 * (race.course.code == "T") - 0.15 * race.softness
    )
    par_speed = mean_speed * np.interp(
        progress_m / race.total_m, _PACE_KNOTS, _PACE_PROFILES[race.course.code]
    )
    if race.variation and (spacing_m := race.variation.fence_spacing_m):
        fence_distance_m = (race.total_m - progress_m) % spacing_m - spacing_m / 2
        par_speed *= JUMPS_SPEED_FACTOR * (
            1 - FENCE_SPEED_LOSS * np.exp(-((fence_distance_m / FENCE_APPROACH_M) ** 2))
        )
    easing = np.clip(1 - (progress_m - race.total_m) / 450, 0.5, 1)
    return np.array(
        [
            par_speed * easing,
            race.course.compute_curvature(race.total_m - progress_m, race.total_m),
        ]
    )


class SimulationState:
    """The state of every runner in races of one field size."""

    def __init__(self, rng: Generator, races: list[ScheduledRace], starts: pd.DataFrame) -> None:
        self.rng, self.shape = rng, (len(races), races[0].runner_count)
        form, early_speed, width_habit_m, break_habit = (
            starts[name].to_numpy().reshape(self.shape)
            for name in ("form", "early_speed", "width_habit_m", "break_habit")
        )
        self.total_m = np.array([[race.total_m] for race in races])
        self.par_and_curvature = np.stack(
            [_compute_par_and_curvature(race, int(self.total_m.max()) + 600) for race in races], 1
        )
        self.pace_factor = 1 + self._sample_noise(0.008)[:, :1]
        self.form = form
        self.early_effort = early_speed + 0.2 * form + self._sample_noise(0.5)
        self.preferred_off_rail_m = np.maximum(1.7 + width_habit_m + self._sample_noise(0.6), 0.6)
        self.stretch_off_rail_m = self.preferred_off_rail_m + rng.exponential(2.0, self.shape)
        self.move_fraction = 0.62 + self._sample_noise(0.05)
        slow_start_loss = (rng.random(self.shape) < SLOW_START_RATE) * rng.uniform(1, 3, self.shape)
        self.speed = np.maximum(3.6 + 0.4 * (break_habit + self._sample_noise(1)) - slow_start_loss, 0.3)
        self.pulls_up = np.zeros(self.shape, bool)
        self.pulls_up[:, 1] = [race.case == "pulled_up" for race in races]
        self.off_rail_m = np.zeros(self.shape) + 1 + STALL_M * np.arange(self.shape[1])
        self.progress_m, self.reserve_m, self.speed_noise, self.lateral_speed = np.zeros((4, *self.shape))
        self.is_varied, self.move_noise = races[0].variation is not None, np.zeros(self.shape)
        self.margin_scale = np.array(
            [[race.variation.margin_scale if race.variation else 1] for race in races]
        )
        self.fatigue_scale = np.array(
            [[TURF_FATIGUE_SCALE if race.course.code == "T" else 1] for race in races]
        )
        if races[0].is_jumps:
            self.speed[:] = JUMPS_START_SPEED
            self.progress_m = JUMPS_START_DEPTH_M * rng.random(self.shape)

    def _sample_noise(self, standard_deviation: float) -> FloatArray:
        return self.rng.normal(0, standard_deviation, self.shape)

    def _compute_effort(self, race_fraction: FloatArray) -> FloatArray:
        """Return the fraction by which speed exceeds par. Each term integrates to its gain in metres."""
        early = np.clip(1 - race_fraction / 0.35, 0, 1) / 0.175 * EARLY_SPEED_M * self.early_effort
        late = (
            np.clip((race_fraction - self.move_fraction) / 0.25, 0, 1)
            / 0.26
            * (FORM_M * self.form + self.reserve_m)
        )
        self.speed_noise += -self.speed_noise * DT / SPEED_NOISE_SECONDS + self._sample_noise(0.003)
        if self.is_varied:
            return self._compute_varied_effort(early) + self.speed_noise
        return np.clip((early + late + 2 * self.form) / self.total_m, -0.16, 0.07) + self.speed_noise

    def _compute_varied_effort(self, early_m: FloatArray) -> FloatArray:
        """Form shows late and gradually, among moves that do not last, as it does in real sectional times."""
        finish_fraction = np.clip(1 - (self.total_m - self.progress_m) / FINISH_M, 0, 1)
        self.move_noise += -self.move_noise * DT / MOVE_SECONDS + self._sample_noise(
            np.sqrt(2 * DT / MOVE_SECONDS)
        )
        moves = self.move_noise * (
            EARLY_MOVE_SD + (LATE_MOVE_SD - EARLY_MOVE_SD) * finish_fraction * self.margin_scale
        )
        late = (
            3
            * finish_fraction**2
            / FINISH_M
            * (FORM_M * self.form * self.margin_scale + self.reserve_m * self.fatigue_scale)
        )
        return np.clip(early_m / self.total_m + late + moves, -0.2, 0.09)

    def _update_lateral_position(
        self, race_fraction: FloatArray, ahead_m: FloatArray, outside_m: FloatArray, is_blocked: BoolArray
    ) -> None:
        is_alongside = np.abs(ahead_m) < HORSE_LENGTH_M
        inside_room_m = np.where(is_alongside & (outside_m < 0), -outside_m, np.inf).min(2) - HORSE_WIDTH_M
        outside_room_m = np.where(is_alongside & (outside_m > 0), outside_m, np.inf).min(2) - HORSE_WIDTH_M
        target_off_rail_m = np.where(
            self.total_m - self.progress_m < 330,
            np.maximum(self.stretch_off_rail_m, self.off_rail_m),
            self.preferred_off_rail_m,
        )
        target_lateral_speed = np.where(
            is_blocked, 0.7, np.clip(0.4 * (target_off_rail_m - self.off_rail_m), -0.7, 0.4)
        )
        target_lateral_speed = np.where(
            self.pulls_up & (race_fraction > PULL_UP_FRACTION),
            0.3 * (14 - self.off_rail_m),
            target_lateral_speed,
        )
        max_lateral_speed = np.maximum(outside_room_m, 0)
        target_lateral_speed = np.minimum(target_lateral_speed, max_lateral_speed)
        target_lateral_speed = np.maximum(target_lateral_speed, -inside_room_m)
        self.lateral_speed += 0.35 * (
            target_lateral_speed * np.minimum(self.speed / 16, 1)
            + self._sample_noise(0.12)
            - self.lateral_speed
        )
        self.off_rail_m = np.maximum(self.off_rail_m + self.lateral_speed * DT, 0.4)

    def advance_frame(self) -> None:
        race_fraction = self.progress_m / self.total_m
        metre = np.minimum(self.progress_m.astype(int), self.par_and_curvature.shape[2] - 1)
        par_speed, curvature = self.par_and_curvature[:, np.arange(len(metre))[:, None], metre]
        par_speed = par_speed * self.pace_factor * (1 - 2 * curvature)
        target_speed = par_speed * (1 + self._compute_effort(race_fraction))
        target_speed[self.pulls_up & (race_fraction > PULL_UP_FRACTION)] = 2.0

        # These have shape (races, runners, rivals).
        ahead_m = self.progress_m[:, None, :] - self.progress_m[:, :, None]
        outside_m = self.off_rail_m[:, None, :] - self.off_rail_m[:, :, None]
        is_following = (ahead_m > 0) & (np.abs(outside_m) < 0.8 * HORSE_WIDTH_M)
        max_speed = np.where(
            is_following, self.speed[:, None, :] + 0.8 * (ahead_m - HORSE_LENGTH_M), np.inf
        ).min(2)
        is_blocked = (
            (target_speed > max_speed + 0.15)
            & (self.speed > 12)
            & ((race_fraction < 0.3) | (race_fraction > self.move_fraction - 0.1))
        )
        self._update_lateral_position(race_fraction, ahead_m, outside_m, is_blocked)

        unblocked_speed = self.speed + (target_speed - self.speed) * DT / RESPONSE_SECONDS
        speed_limit = np.maximum(max_speed, self.speed - 2 * DT)
        self.speed = np.minimum(unblocked_speed, speed_limit)
        relative_speed = self.speed - self.speed.mean(1, keepdims=True)
        reserve_rate = SHELTER_M * (is_following & (ahead_m < 5)).any(2) - FATIGUE_FRACTION * relative_speed
        self.reserve_m += reserve_rate * DT * (race_fraction < PULL_UP_FRACTION)
        self.progress_m = self.progress_m + self.speed * DT / (
            1 + curvature * (self.off_rail_m - RUNNING_LINE_M)
        )


def _simulate_batch(rng: Generator, races: list[ScheduledRace], starts: pd.DataFrame) -> list[SimulatedRace]:
    state = SimulationState(rng, races, starts)
    frames = [(state.progress_m, state.off_rail_m)]
    frames_since_finish = np.zeros(len(races), int)
    while frames_since_finish.min() < RUN_OUT_FRAMES:
        state.advance_frame()
        frames.append((state.progress_m, state.off_rail_m))
        frames_since_finish += ((state.progress_m > state.total_m) | state.pulls_up).all(1)
    progress_m, off_rail_m = np.array(frames).transpose(1, 2, 0, 3)
    end_frames = len(frames) - frames_since_finish + RUN_OUT_FRAMES
    return [
        SimulatedRace(races[i].total_m - progress_m[i, :end], off_rail_m[i, :end])
        for i, end in enumerate(end_frames)
    ]


def simulate_races(rng: Generator, races: list[ScheduledRace], starts: pd.DataFrame) -> list[SimulatedRace]:
    """Simulate each of `races`. `starts` is in the same order, with each runner's form and habits."""
    simulated_races: dict[str, SimulatedRace] = {}
    for runner_count in sorted({race.runner_count for race in races}):
        group = [race for race in races if race.runner_count == runner_count]
        race_ids = [race.race_id for race in group]
        simulated_races.update(
            zip(race_ids, _simulate_batch(rng, group, starts[starts["race_id"].isin(race_ids)]), strict=True)
        )
    return [
        _force_dead_heat(simulated_races[race.race_id])
        if race.case == "dead_heat"
        else simulated_races[race.race_id]
        for race in races
    ]


def find_wire_frames(simulated_race: SimulatedRace) -> FloatArray:
    """Return the fractional frame, from 1, at which each runner reaches the wire, or NaN if it does not."""
    frames = np.arange(1, len(simulated_race.metres_to_go) + 1)
    return np.array(
        [np.interp(0, -metres_to_go, frames, right=np.nan) for metres_to_go in simulated_race.metres_to_go.T]
    )


def _force_dead_heat(simulated_race: SimulatedRace) -> SimulatedRace:
    """Advance the runner-up linearly over the race, so that it reaches the wire with the winner."""
    wire_frames = find_wire_frames(simulated_race)
    winner, runner_up = np.argsort(wire_frames)[:2]
    frames = np.arange(1, len(simulated_race.metres_to_go) + 1)
    metres_to_go = simulated_race.metres_to_go.copy()
    metres_to_go[:, runner_up] -= (
        np.interp(wire_frames[winner], frames, metres_to_go[:, runner_up])
        * (frames - 1)
        / (wire_frames[winner] - 1)
    )
    return SimulatedRace(metres_to_go, simulated_race.metres_off_rail)
