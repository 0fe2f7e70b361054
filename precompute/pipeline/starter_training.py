"""Fits the starter model to simulated races, and writes it into the package: `make starter`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from horace.core.domain import sectionals
from horace.core.domain.frame_series import rank_ascending
from horace.core.domain.race import Race
from horace.core.models.fold_models import FoldModels, build_input_schema, train_fold_models
from horace.core.models.folds import FOLD_COUNT
from horace.core.models.inference import predict_races
from horace.core.models.model_inputs import INPUT_NAMES
from horace.core.models.race_sample import RaceSample
from horace.core.models.specs import MODEL_SPECS, TIERS
from horace.core.models.training_data import RaceTrainingRows, TrainingSet, summarize_training_rows
from horace.core.tracking.course import Course
from horace.core.tracking.polyline import SPACING_M, Polyline
from horace.core.tracking.position_grid import PositionGrid
from horace.core.tracking.trajectory_builder import build_trajectory
from horace.core.units import FOOT_M, FURLONG_M, NEW_YORK_FRAME_SECONDS, POUND_KG
from horace.precompute.pipeline.starter_model import StarterModel, write_starter_model
from horace.precompute.simulator.race_cards import ScheduledRace
from horace.precompute.simulator.race_dynamics import find_wire_frames
from horace.precompute.simulator.varied_races import VariedRace, simulate_varied_races

STARTER_RACE_COUNT = 280
STARTER_SEED = 1665
FRAMES_PER_RACE = 10  # frames of one race are near duplicates, so more races beat more frames
PROBE_RACE_COUNT = 14
PROBE_SEED = 1
RUN_OUT_M = 200.0  # of rail past the wire


def fit_starter_model(tier: str) -> StarterModel:
    races = _build_training_rows(tier)
    (parts,) = train_fold_models(TrainingSet.from_races(races), [FOLD_COUNT], lambda: None)
    metadata = {"kind": "starter"} | summarize_training_rows(races) | build_input_schema()
    probe = measure_probe_races(tier, FoldModels.from_bytes(parts, metadata))
    return StarterModel(parts, metadata | {"probe": probe})


def measure_probe_races(tier: str, models: FoldModels) -> dict[str, float]:
    """Return each input's mean size and each estimate's mean error, on a few races that the fit never saw.

    The archive records them. They differ once a feature or the simulator changes, which a test detects.
    """
    samples = list(iter_starter_samples(tier, PROBE_RACE_COUNT, PROBE_SEED))
    inputs = np.hstack([sample.inputs.values[:, sample.observed_mask] for sample in samples])
    measures = dict(zip(INPUT_NAMES, np.abs(np.nan_to_num(inputs)).mean(axis=1, dtype=float), strict=True))
    predictions = predict_races([sample.inputs for sample in samples], models)
    for name in MODEL_SPECS:
        errors = [
            np.nanmean(np.abs(race.estimates[name] - sample.target))
            for race, sample in zip(predictions, samples, strict=True)
        ]
        measures[f"{name}_error"] = np.mean(errors)
    return {name: float(value) for name, value in measures.items()}


def _build_training_rows(tier: str) -> list[RaceTrainingRows]:
    rng, races = np.random.default_rng(STARTER_SEED), []
    for sample in iter_starter_samples(tier):
        frames = np.arange(sample.trajectory.scored_frame_count)[::-1]
        if tier == "tracking":  # the last frame and a stratified sample, densest near the wire
            share_left = ((np.arange(FRAMES_PER_RACE) + rng.random()) / FRAMES_PER_RACE) ** 1.7
            frames = frames[np.unique(np.r_[0, share_left * len(frames)].astype(int))]
        races.append(RaceTrainingRows.from_frames(sample, frames))
    return races


def iter_starter_samples(
    tier: str, race_count: int = STARTER_RACE_COUNT, seed: int = STARTER_SEED
) -> Iterator[RaceSample]:
    for varied_race in simulate_varied_races(race_count, seed):
        sample = _build_sample(varied_race, has_sensor_error=tier == "tracking")
        yield sample if tier == "tracking" else _convert_to_sectionals(sample)


def _build_sample(varied_race: VariedRace, has_sensor_error: bool) -> RaceSample:
    schedule, truth, rows = varied_race.schedule, varied_race.truth, slice(None, None, varied_race.frame_step)
    points = schedule.course.to_xy(truth.metres_to_go[rows], truth.metres_off_rail[rows], schedule.total_m)
    points += varied_race.error_m[rows] * has_sensor_error
    frame = np.arange(1, len(truth.metres_to_go) + 1)[rows]
    grid = PositionGrid(frame, NEW_YORK_FRAME_SECONDS, points, zone=(0, True))
    race = _build_race(varied_race)
    finish = rank_ascending(find_wire_frames(truth))
    target = (finish - 1) / (len(finish) - 1)
    trajectory = build_trajectory(grid, _build_course(schedule), race)
    return RaceSample(race, trajectory, target, (finish == 1) * 1.0, np.ones(len(finish), bool))


def _build_race(varied_race: VariedRace) -> Race:
    schedule, starts = varied_race.schedule, varied_race.starts
    implied_probability = 1 / (1 + starts["odds"].to_numpy() / 100)
    return Race(
        race_id=schedule.race_id,
        date=str(schedule.day),
        course=(schedule.track.code, schedule.course.code),
        direction="left",
        units="imperial",
        distance_m=schedule.furlongs * FURLONG_M,
        run_up_m=schedule.run_up_feet * FOOT_M,
        finish_line=None,
        frame_seconds=NEW_YORK_FRAME_SECONDS,
        decay_steps_per_frame=1.0,
        softness=schedule.softness / 2,
        race_class=np.nan,
        turf=float(schedule.course.code == "T"),
        program_numbers=starts["program_number"].tolist(),
        weight_kg=starts["weight_carried"].to_numpy() * POUND_KG,
        draw=starts["draw"].to_numpy(float),
        market_probability=implied_probability / implied_probability.sum(),
        has_stalls=not schedule.is_jumps,
    )


def _build_course(schedule: ScheduledRace) -> Course:
    """Return the true course, which is much faster than fitting one."""
    total_m = schedule.total_m
    metres_to_go = np.arange(total_m, -RUN_OUT_M, -SPACING_M)
    rail = Polyline.from_points(schedule.course.to_xy(metres_to_go, metres_to_go * 0, total_m))
    wire_point = schedule.course.to_xy(np.zeros(1), np.zeros(1), total_m)
    wire_station_m = rail.locate_points(wire_point, np.array([total_m]))[0].item()
    return Course(rail, 1, 0.0, wire_station_m, 0.0, True, total_m, 0)


def _convert_to_sectionals(sample: RaceSample) -> RaceSample:
    marks = sectionals.compute_call_marks(sample.race.distance_m, sample.race.units)
    calls = sectionals.sample_at_calls(sample.trajectory, marks)
    trajectory = sectionals.build_trajectory_from_calls(
        sample.race, np.arange(len(marks)) + 1, marks, **calls
    )
    return replace(sample, trajectory=trajectory)


if __name__ == "__main__":
    for tier_name in TIERS:
        write_starter_model(tier_name, fit_starter_model(tier_name))
