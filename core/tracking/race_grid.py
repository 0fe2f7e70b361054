"""Validation of one race's `positions` rows, and their conversion to a grid."""

import numpy as np
import pandas as pd

from horace.core.domain.race import Race
from horace.core.errors import RaceError
from horace.core.tracking.position_grid import MAX_SPEED, PositionGrid, UtmZone, build_position_grid

MAX_START_DELAY_SECONDS = 2.0  # a later first frame does not locate the gate
MAX_FRAME_SECONDS = 3.0  # sparser fixes cut across the turns, and should be loaded as sectionals


def build_race_grid(race: Race, positions: pd.DataFrame, zone: UtmZone | None) -> PositionGrid:
    """Build the grid of `positions`: one race's `program_number`, `frame`, `latitude` and `longitude`.

    Rows of non-starters are ignored, because a scratched horse's sensor may still transmit. Raises
    `RaceError` if the rows are too few or too sparse, omit the start, or imply an impossible speed.
    """
    codes, program_numbers = pd.factorize(positions["program_number"])
    runner_indices = {number: index for index, number in enumerate(race.program_numbers)}
    runner = np.array([runner_indices.get(number, -1) for number in program_numbers], int)[codes]
    is_starter = runner >= 0
    frame, latitude, longitude = (
        positions[name].to_numpy()[is_starter] for name in ("frame", "latitude", "longitude")
    )
    if len(np.unique(frame)) < 3:
        raise RaceError("its tracking has fewer than three frames of the horses that started")
    if np.isnan(race.frame_seconds):
        raise RaceError("the length of its frames is not known")
    grid = build_position_grid(
        runner[is_starter], frame, latitude, longitude, len(race.program_numbers), race.frame_seconds, zone
    )
    if len(grid.frame) < 3 or grid.row_seconds > MAX_FRAME_SECONDS:
        raise RaceError(f"its positions are more than {MAX_FRAME_SECONDS:g} s apart")
    if grid.elapsed_seconds[0] > MAX_START_DELAY_SECONDS or not grid.valid_mask[0].any():
        raise RaceError("its tracking does not show the start")
    if grid.median_speed > MAX_SPEED:
        raise RaceError(
            f"its runners would be going at {grid.median_speed:.0f} m/s, "
            f"so its frames cannot last {race.frame_seconds:g} s"
        )
    return grid
