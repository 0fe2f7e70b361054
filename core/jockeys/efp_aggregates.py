"""Additive aggregates of each jockey's rides: EFP through the race, and SHAP values by stage."""

import numpy as np
import pandas as pd
import pyarrow as pa

from horace.core.domain.aefp import STORED_SCALE
from horace.core.domain.keys import RIDE_KEY
from horace.core.features import FEATURES

STAGE_COLUMNS = [*RIDE_KEY, "stage", *(f"mean_{name}" for name in FEATURES)]
PROGRESS_GRID = np.linspace(0, 1, 21)  # fractions of a race's scored frames
CURVE_COLUMNS = [f"efp_at_{step}" for step in range(len(PROGRESS_GRID))]
FIELD_CURVE_COLUMNS = [f"field_at_{step}" for step in range(len(PROGRESS_GRID))]


def sum_efp_curves(curves: pa.Table, rides: pd.DataFrame) -> pd.DataFrame:
    """For each jockey: `rides`, and the sums of the mounts' and of their fields' EFP on PROGRESS_GRID."""
    ride_curves = resample_efp_curves(curves, rides).drop(columns="race_id")
    return ride_curves.groupby("jockey").sum().reset_index()


def resample_efp_curves(curves: pa.Table, rides: pd.DataFrame) -> pd.DataFrame:
    """The terms of `sum_efp_curves`: a row for each ride, with its `race_id` and `jockey`."""
    sequences = curves["efp"].combine_chunks()
    frame_counts = sequences.value_lengths().to_numpy()[:, None]
    values = sequences.flatten().to_numpy()
    positions = frame_counts.cumsum()[:, None] - frame_counts + PROGRESS_GRID * (frame_counts - 1)
    lower, upper = values[np.floor(positions).astype(int)], values[np.ceil(positions).astype(int)]
    ride_curves = pd.DataFrame(
        (lower * (1 - positions % 1) + upper * (positions % 1)) / STORED_SCALE, columns=CURVE_COLUMNS
    )
    keys = curves.select(RIDE_KEY).to_pandas().merge(rides, how="left", on=RIDE_KEY)
    field_curves = (
        ride_curves.groupby(keys["race_id"]).transform("mean").set_axis(FIELD_CURVE_COLUMNS, axis=1)
    )
    return pd.concat([keys[["race_id", "jockey"]], ride_curves, field_curves], axis=1).assign(rides=1)


def sum_stage_shap(stages: pd.DataFrame, rides: pd.DataFrame) -> pd.DataFrame:
    """For each jockey and stage: `rides`, and the sum over them of each feature's mean SHAP value."""
    rows = stages.merge(rides, on=RIDE_KEY)
    means = rows.filter(regex="^mean_").astype(float)
    return means.assign(rides=1).groupby([rows["jockey"], rows["stage"]]).sum().reset_index()
