"""Builds each race's trajectory and result from a few days' standard tables."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from horace.core.domain import results
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.race import Race, build_races
from horace.core.domain.sectionals import build_trajectory_from_sections
from horace.core.domain.trajectory import RaceTrajectory
from horace.core.errors import RaceError
from horace.core.models.race_sample import RaceSample, rank_at_wire
from horace.core.snapshot import SnapshotBuilder
from horace.core.tracking.race_day import build_day_trajectories
from horace.precompute import ingest
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.courses import load_courses, load_zones, store_courses
from horace.precompute.pipeline.forecast_priors import add_forecast_probability
from horace.precompute.pipeline.reference_courses import load_reference_courses


@dataclass
class RaceSampleBatch:
    samples: list[RaceSample] = field(default_factory=list)
    wire_known: dict[str, bool] = field(default_factory=dict)  # by race id: given, and not inferred
    rejections: dict[str, str] = field(default_factory=dict)  # by race id: why its data is unusable


def build_race_samples(builder: SnapshotBuilder, circuit: CircuitInputs) -> RaceSampleBatch:
    """Build a sample of each race with tracking or sectional times. Newly fitted courses go in `builder`."""
    positions_by_date = {date: ingest.load_positions(builder, date) for date in circuit.position_digests}
    starts = _add_unlisted_starts(circuit, list(positions_by_date.values()))
    races = list(
        build_races(circuit.races, add_forecast_probability(builder, circuit.name, starts, circuit.races))
    )
    batch = RaceSampleBatch()
    trajectories: dict[str, RaceTrajectory] = {}
    zones = load_zones(builder, circuit.name)
    references = load_reference_courses(builder, circuit.name) if positions_by_date else []
    did_not_finish = ~starts["finished"].fillna(True).to_numpy(bool)
    non_finishers = {
        str(key): did_not_finish[rows] for key, rows in starts.groupby("race_id").indices.items()
    }
    for date, positions in positions_by_date.items():
        day_races = [race for race in races if race.date == date]
        day = build_day_trajectories(
            day_races, positions, load_courses(builder, circuit.name, date), zones, references, non_finishers
        )
        store_courses(builder, circuit.name, date, day.courses)
        trajectories |= day.trajectories
        batch.rejections |= day.rejections
        batch.wire_known |= {race_id: course.is_wire_known for race_id, course in day.courses.items()}

    section_rows = circuit.sections.groupby("race_id").indices
    sections = {name: column.to_numpy() for name, column in circuit.sections.items()}
    for race in races:
        if race.race_id in section_rows and race.race_id not in trajectories:
            race_sections = {name: column[section_rows[race.race_id]] for name, column in sections.items()}
            try:
                trajectories[race.race_id] = build_trajectory_from_sections(race, race_sections)
            except RaceError as error:
                batch.rejections[race.race_id] = str(error)
    batch.samples = _attach_results(
        [race for race in races if race.race_id in trajectories], trajectories, starts
    )
    return batch


def _add_unlisted_starts(circuit: CircuitInputs, positions: list[pd.DataFrame]) -> pd.DataFrame:
    """Return `circuit.starts`, plus the tracked or timed runners of the races that have no starts yet."""
    race_ids = circuit.races["race_id"]
    unlisted_ids = race_ids[~race_ids.isin(circuit.starts["race_id"])]
    if unlisted_ids.empty:
        return circuit.starts
    keys = [
        table.loc[table["race_id"].isin(unlisted_ids), RIDE_KEY] for table in [*positions, circuit.sections]
    ]
    return pd.concat([circuit.starts, pd.concat(keys).drop_duplicates().astype("str")], ignore_index=True)


def _attach_results(
    races: list[Race], trajectories: dict[str, RaceTrajectory], starts: pd.DataFrame
) -> list[RaceSample]:
    rows = starts.groupby("race_id").indices
    wire_place, pulled_up = np.full(len(starts), np.nan), np.zeros(len(starts), bool)
    for race_id, trajectory in trajectories.items():
        wire_place[rows[race_id]], pulled_up[rows[race_id]] = rank_at_wire(trajectory), trajectory.pulled_up
    rides = results.add_targets(starts.assign(wire_place=wire_place, pulled_up=pulled_up))
    target, win_share = (rides[name].to_numpy(float) for name in ("target", "win_share"))
    completed = rides["finished"].fillna(True).to_numpy(bool)
    is_imputed = results.is_target_imputed(rides).to_numpy()
    return [
        RaceSample(
            race,
            trajectories[race.race_id],
            target[rows[race.race_id]],
            win_share[rows[race.race_id]],
            completed[rows[race.race_id]],
            has_imputed_targets=is_imputed[rows[race.race_id]].any(),
        )
        for race in races
    ]
