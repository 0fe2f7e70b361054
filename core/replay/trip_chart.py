"""The trip chart: each runner's time, position and margin at marks along the course."""

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import find_crossing_frames, interpolate_at_frames, rank_ascending
from horace.core.replay.frames import ReplayFrames


def build_chart_from_frames(
    replay_frames: ReplayFrames, rides: pd.DataFrame, marks: FloatArray
) -> pd.DataFrame:
    """Return one row for each runner and each of `marks` (metres to go) that it was observed to pass.

    Margins are measured when the leader passes. The last mark is the wire, whose positions and margins come
    from `rides`, one row per runner.
    """
    rows = find_crossing_frames(replay_frames["metres_to_go"], marks)
    rows[-1, rides["finish_seconds"].isna()] = np.nan
    leader_rows = np.broadcast_to(np.fmin.reduce(rows, axis=1, keepdims=True), rows.shape)
    nan_if_partial_field = 1 if replay_frames.is_field_observed else np.nan
    columns = {
        "seconds": np.interp(rows, np.arange(len(replay_frames.seconds)), replay_frames.seconds),
        "position": rank_ascending(rows) * nan_if_partial_field,
        "behind_m": np.maximum(
            interpolate_at_frames(replay_frames["metres_to_go"], leader_rows) - marks[:, None], 0
        )
        * nan_if_partial_field,
        "metres_off_rail": interpolate_at_frames(replay_frames["metres_off_rail"], rows),
        "repaired": interpolate_at_frames(replay_frames["repaired"], rows) > 0,
    }
    columns["position"][-1], columns["behind_m"][-1] = rides["finish"], rides["behind_winner_m"]
    mark, runner = np.nonzero(~np.isnan(rows))
    keys = {"program_number": rides["program_number"].to_numpy()[runner], "metres_to_go": marks[mark]}
    return pd.DataFrame(keys | {name: values[mark, runner] for name, values in columns.items()})


def build_chart_from_splits(splits: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `build_chart_from_frames` from one race's rows of the `splits` table."""
    columns = splits[["program_number", "metres_to_go", "seconds", "position", "behind_m"]]
    return columns.assign(metres_off_rail=np.nan, repaired=False)


def compute_fractions(chart: pd.DataFrame) -> pd.Series:
    """Return the leader's seconds at each mark of `chart`, indexed by descending metres to go."""
    return chart[chart["position"] == 1].groupby("metres_to_go")["seconds"].min().dropna().iloc[::-1]
