"""Fixes that carry their own time, as frames that the whole field shares."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.errors import RaceError
from horace.precompute.parsing import limits
from horace.precompute.parsing.options import FRAME_SECONDS_RANGE

FRAME_TOLERANCE = 0.02  # of a frame: a fix this near to one is that frame's, as measured
MAX_INTERPOLATED_FRAMES = 1.5  # frames: fixes further apart have a gap between them, which is not filled here


def resample_race(race: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """One race's standard positions, and their frame's length, from `seconds` since the off."""
    race = race.sort_values(["seconds", "latitude", "longitude"]).drop_duplicates(
        ["program_number", "seconds"]
    )
    steps = race.groupby("program_number", observed=True)["seconds"].diff().dropna()
    if steps.empty or race["seconds"].max() <= 0:
        raise RaceError("no runner has two positions, with one after the off")
    if race["seconds"].max() > limits.MAX_RACE_SECONDS:
        raise RaceError(
            f"it lasts over the limit of {limits.MAX_RACE_SECONDS:,.0f} s. Count seconds from the off"
        )
    step = estimate_frame_seconds(steps.to_numpy())
    runs = [_resample_runner(run, step) for _, run in race.groupby("program_number", observed=True)]
    return pd.concat(runs, ignore_index=True), step


def estimate_frame_seconds(steps: FloatArray) -> float:
    """The mean of `steps`, the seconds between each runner's consecutive fixes, with the gaps left out."""
    mean_step = steps[steps < MAX_INTERPOLATED_FRAMES * np.median(steps)].mean()
    return max(round(float(mean_step), 3), FRAME_SECONDS_RANGE[0])


def resample_fixes(
    seconds: FloatArray, columns: Iterable[FloatArray], step: float
) -> tuple[FloatArray, list[FloatArray]]:
    """The frames, from 0, that one runner's ascending `seconds` cover, and each of `columns` at them."""
    frame_times = seconds / step
    frame_times = np.where(
        np.abs(frame_times - frame_times.round()) <= FRAME_TOLERANCE, frame_times.round(), frame_times
    )
    frames = np.arange(max(np.ceil(frame_times[0]), 0), np.floor(frame_times[-1]) + 1)
    frames = frames[
        frame_times[frame_times.searchsorted(frames)]
        - frame_times[frame_times.searchsorted(frames, "right") - 1]
        <= MAX_INTERPOLATED_FRAMES
    ]
    return frames, [np.interp(frames, frame_times, column) for column in columns]


def _resample_runner(run: pd.DataFrame, step: float) -> pd.DataFrame:
    names = run.columns.intersection(["latitude", "longitude", "stride_frequency"])
    frames, columns = resample_fixes(
        run["seconds"].to_numpy(), (run[name].to_numpy() for name in names), step
    )
    keys = {name: run[name].iloc[0] for name in ("race_id", "program_number")}
    return pd.DataFrame(keys | {"frame": frames + 1} | dict(zip(names, columns, strict=True)))
