"""The pre-race attributes of a race, built from the standard tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.units import NEW_YORK_FRAME_SECONDS

_FINISH_LINE_COLUMNS = ["wire_latitude_1", "wire_latitude_2", "wire_longitude_1", "wire_longitude_2"]
RAIL_STEP_M = 3.0  # about the distance between lettered rail positions

# The columns of `races` that a learned course depends on, including which races share a rail.
COURSE_INPUT_COLUMNS = [
    *("track", "course", "surface", "direction", "distance_m", "run_up_m", "frame_seconds"),
    *_FINISH_LINE_COLUMNS,
]


@dataclass(frozen=True)
class Race:
    """The attributes of a race that are known before the start.

    It holds no result, so no feature computed from it can leak one. Arrays have shape (runners,), in the
    order of `program_numbers`. An unknown number is NaN.
    """

    race_id: str
    date: str
    course: tuple[str, str]  # (track code, course name and surface)
    direction: str | None
    units: str
    distance_m: float
    run_up_m: float
    finish_line: tuple[FloatArray, FloatArray] | None  # (latitudes, longitudes) of two points on the line
    frame_seconds: float
    decay_steps_per_frame: float
    softness: float
    race_class: float
    turf: float
    program_numbers: list[str]
    weight_kg: FloatArray
    draw: FloatArray
    market_probability: FloatArray
    forecast_probability: FloatArray | None = None  # the pre-race forecast, given only if there are no odds
    has_stalls: bool = True
    rail_out_m: float = np.nan

    @property
    def prior_probability(self) -> FloatArray:
        """Each runner's win probability at the start: from the odds, or else from the forecast, or NaN."""
        return self.market_probability if self.forecast_probability is None else self.forecast_probability

    @property
    def total_m(self) -> float:
        return self.distance_m + self.run_up_m


def parse_rail_position(rail_position: object) -> float:
    """Return the approximate metres that the rail is out, from text such as "C+3". Otherwise NaN."""
    match = re.fullmatch(r"([A-E]) ?(?:\+ ?(\d+))?", str(rail_position).upper())
    return RAIL_STEP_M * "ABCDE".index(match[1]) + int(match[2] or 0) if match else np.nan


def build_races(races: pd.DataFrame, starts: pd.DataFrame) -> Iterator[Race]:
    """Yield a `Race` for each row of `races` that has rows in `starts`.

    `starts` must have a `market_probability` column, and may have `forecast_probability`.
    """
    start_rows = starts.groupby("race_id").indices
    program_numbers = starts["program_number"].to_numpy()
    number_columns = ["weight_kg", "draw", "market_probability", "forecast_probability"]
    weight_kg, draw, market_probability, forecast_probability = (
        starts.reindex(columns=number_columns).to_numpy(float).T
    )
    start_kinds = races.reindex(columns=["has_stalls", "is_jumps", "rail_position"])  # format 1 lacks them
    is_flat = ~start_kinds["is_jumps"].astype("boolean").fillna(False)
    races = races.assign(
        has_stalls=start_kinds["has_stalls"].astype("boolean").fillna(is_flat),
        rail_position=start_kinds["rail_position"],
    )
    for race, finish_line in zip(
        races.itertuples(), races[_FINISH_LINE_COLUMNS].to_numpy(float), strict=True
    ):
        if (rows := start_rows.get(race.race_id)) is None:
            continue
        default_decay_steps = race.frame_seconds / NEW_YORK_FRAME_SECONDS
        yield Race(
            race_id=race.race_id,
            date=race.date,
            course=(race.track, f"{race.course} {race.surface}"),
            direction=race.direction,
            units=race.units,
            distance_m=race.distance_m,
            run_up_m=0.0 if pd.isna(race.run_up_m) else race.run_up_m,
            finish_line=None if np.isnan(finish_line).any() else (finish_line[:2], finish_line[2:]),
            frame_seconds=race.frame_seconds,
            decay_steps_per_frame=default_decay_steps
            if pd.isna(race.decay_steps_per_frame)
            else race.decay_steps_per_frame,
            softness=race.softness,
            race_class=race.race_class,
            turf=np.nan if pd.isna(race.surface) else float(race.surface == "turf"),
            program_numbers=program_numbers[rows].tolist(),
            weight_kg=weight_kg[rows],
            draw=draw[rows] if race.has_stalls else np.full(len(rows), np.nan),
            market_probability=market_probability[rows],
            forecast_probability=None
            if np.isnan(forecast_probability[rows]).all()
            else forecast_probability[rows],
            has_stalls=bool(race.has_stalls),
            rail_out_m=parse_rail_position(race.rail_position),
        )
