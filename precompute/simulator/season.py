"""A simulated season: New York's three tables, the horses' identities, and the ground truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.random import Generator
from pyarrow import csv

from horace.core.domain.keys import RIDE_KEY
from horace.precompute.simulator import population, race_cards, race_dynamics, sensor_noise

RUNS_PER_HORSE = 6
MIN_HORSES = 110  # enough for the largest card, on which no horse runs twice
DEAD_HEAT_DECIMALS = 3  # wire frames that are equal to this many decimals are a dead heat

_RACE_KEY = ["track_id", "race_date", "race_number"]
_START_KEY = [*_RACE_KEY, "program_number"]


@dataclass(frozen=True)
class Season:
    races: pd.DataFrame
    starts: pd.DataFrame
    positions: pd.DataFrame
    horse_ids: pd.DataFrame
    horses: pd.DataFrame  # horse_id, horse, ability, early_speed
    jockeys: pd.DataFrame  # jockey, skill, width_habit_m, break_habit, standing
    # For each start that was run: race_id, program_number, horse, jockey, draw, form, finish, wire_frame,
    # metres_off_rail (the mean), metres_run and the sensor's fault.
    truth: pd.DataFrame
    cases: dict[str, str]  # the race id for each of race_cards.CASES, and for "future": an unrun race

    def write_csv_files(self, output_directory: Path, day_count: int | None = None) -> None:
        """Write the five input files, of the first `day_count` days or all, without the ground truth."""
        output_directory.mkdir(parents=True, exist_ok=True)
        tables_by_name = {
            "race_table": self.races,
            "start_table": self.starts,
            "tracking_table": self.positions,
            "horse_ids": self.horse_ids.reset_index(names=""),
            "horse_names": self.horses[["horse_id"]]
            .assign(horse_name=self.horses["horse"])
            .reset_index(names=""),
        }
        write_options = csv.WriteOptions(quoting_style="none", quoting_header="none")
        for name, table in tables_by_name.items():
            if day_count and "race_date" in table:
                table = table[table["race_date"].isin(self.races["race_date"].unique()[:day_count])]
            csv.write_csv(
                pa.Table.from_pandas(table, preserve_index=False),
                output_directory / f"{name}.csv",
                write_options,
            )


def simulate_season(races: int, seed: int) -> Season:
    """Simulate `races` tracked races (at least one per special case), and one future card with no results."""
    rng = np.random.default_rng(seed)
    cases: list[str | None] = [*race_cards.CASES, *[None] * (races - len(race_cards.CASES))]
    daily_cases = [
        cases[first : first + race_cards.RACES_PER_DAY]
        for first in range(0, len(cases), race_cards.RACES_PER_DAY)
    ]
    daily_cases.append([None] * race_cards.RACES_PER_DAY)
    daily_cards = [race_cards.generate_race_card(rng, *day) for day in enumerate(daily_cases)]
    scheduled_races = [race for card in daily_cards for race in card]
    tracked_races = scheduled_races[: len(cases)]

    jockeys = population.generate_jockeys(rng)
    horses = population.generate_horses(
        rng, max(MIN_HORSES, sum(race.runner_count for race in tracked_races) // RUNS_PER_HORSE)
    )
    starts = pd.concat([race_cards.generate_starts(rng, card, horses, jockeys) for card in daily_cards])
    starts = starts.merge(horses, how="left", on="horse_id").merge(jockeys, how="left", on="jockey")

    recorded = [
        _record_race(rng, *race)
        for race in zip(tracked_races, race_dynamics.simulate_races(rng, tracked_races, starts), strict=True)
    ]
    positions, outcomes = (pd.concat(tables, ignore_index=True) for tables in zip(*recorded, strict=True))
    rows = np.repeat(outcomes.index, outcomes.pop("points"))
    truth = starts[[*RIDE_KEY, "horse", "jockey", "draw", "form"]].join(outcomes, how="inner")
    starts["position_at_finish"] = starts["finishing_place"] = truth["finish"].astype("Int64")
    return Season(
        races=pd.DataFrame([race.to_row() for race in scheduled_races]),
        starts=starts[[*_START_KEY, "weight_carried", "jockey", "odds", "position_at_finish"]],
        positions=starts[_START_KEY].take(rows).reset_index(drop=True).join(positions),
        horse_ids=starts[[*_START_KEY, "horse_id", "finishing_place"]].rename(
            columns={"race_number": "race"}
        ),
        horses=horses,
        jockeys=jockeys,
        truth=truth,
        cases={race.case: race.race_id for race in tracked_races if race.case}
        | {"future": daily_cards[-1][0].race_id},
    )


def _record_race(
    rng: Generator, race: race_cards.ScheduledRace, simulated_race: race_dynamics.SimulatedRace
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one race's tracking rows, sorted by runner, and each runner's ground truth."""
    true_points = race.course.to_xy(simulated_race.metres_to_go, simulated_race.metres_off_rail, race.total_m)
    observed_points, faults = sensor_noise.add_sensor_noise(rng, true_points, race.case == "lost_signal")
    runner, frame = np.nonzero(~np.isnan(observed_points.T))
    latitude, longitude = race.track.to_coordinates(observed_points[frame, runner])
    positions = {"trakus_index": frame + 1, "latitude": latitude.round(8), "longitude": longitude.round(8)}

    wire_frames = race_dynamics.find_wire_frames(simulated_race)
    rounded_frames = np.nan_to_num(wire_frames, nan=np.inf).round(DEAD_HEAT_DECIMALS)
    before_wire = np.clip(wire_frames - np.arange(1, len(true_points))[:, None], 0, 1)
    outcomes = {
        "finish": 1 + (rounded_frames[:, None] > rounded_frames).sum(1),
        "wire_frame": wire_frames,
        "metres_off_rail": simulated_race.metres_off_rail.mean(0, where=simulated_race.metres_to_go > 0),
        "metres_run": (np.abs(np.diff(true_points, axis=0)) * before_wire).sum(0),
        "fault": faults,
        "points": np.bincount(runner),
    }
    return pd.DataFrame(positions), pd.DataFrame(outcomes)
