"""Stride frequency and length, for the feeds that measure strides."""

import pandas as pd
import pyarrow as pa

from horace.core.domain.keys import FRAME_KEY, RIDE_KEY

STRIDE_COLUMN_TYPES = {"stride_frequency": "float64", "stride_length_m": "float64"}
MIN_GALLOP_SPEED = 10.0  # m/s; slower frames are the start or a horse that is being pulled up


def add_stride_frequency(frames: pa.Table, positions: pd.DataFrame) -> pa.Table:
    """`frames` with each frame's `stride_frequency` from one day's `positions`, which must have it."""
    strides = positions[[*FRAME_KEY, "stride_frequency"]].astype(dict.fromkeys(RIDE_KEY, "str"))
    keys = frames.select(FRAME_KEY).to_pandas().astype(strides.dtypes[FRAME_KEY])
    values = keys.merge(strides, how="left")["stride_frequency"]
    return frames.append_column("stride_frequency", pa.array(values, pa.float32()))


def add_mean_strides(trips: pa.Table, days: list[pa.Table]) -> pa.Table:
    """`trips` with each ride's median stride at a gallop, from the frames of `days`."""
    frames = pd.concat(
        day.select([*RIDE_KEY, "speed", "stride_frequency", "past_wire"]).to_pandas() for day in days
    )
    frames = frames[~frames["past_wire"] & (frames["speed"] >= MIN_GALLOP_SPEED)].astype(
        dict.fromkeys(RIDE_KEY, "str")
    )
    frames["stride_length_m"] = frames["speed"] / frames["stride_frequency"]
    medians = frames.groupby(RIDE_KEY, as_index=False)[list(STRIDE_COLUMN_TYPES)].median()
    rides = trips.select(RIDE_KEY).to_pandas().astype("str").merge(medians, how="left")
    for name in STRIDE_COLUMN_TYPES:
        trips = trips.append_column(name, pa.array(rides[name], pa.float64()))
    return trips
