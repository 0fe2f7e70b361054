"""The order at the wire, for feeds whose result is the official one."""

import numpy as np
import pandas as pd

from horace.core.domain import statuses


def compute_wire_order(starts: pd.DataFrame, last_call: pd.Series) -> pd.Series:
    """Return `last_call` in races with a demotion, and otherwise `official_finish`, which shows dead heats.

    A runner that passed the last call ahead of one placed above it was demoted. A race in which a placed
    runner has no `last_call` keeps the official order.
    """
    is_disqualified = starts.get("status") == statuses.DISQUALIFIED
    official = starts["official_finish"].mask(pd.Series(is_disqualified, starts.index), np.inf)
    is_unranked = (
        (starts["official_finish"].notna() & last_call.isna()).groupby(starts["race_id"]).transform("any")
    )
    placed = starts[["race_id"]].assign(official=official, wire=last_call)[~is_unranked]
    placed = placed.dropna().sort_values(["official", "wire"])
    is_demoted = placed["wire"] < placed.groupby("race_id")["wire"].cummax()
    is_amended = placed["race_id"].isin(placed["race_id"][is_demoted | np.isinf(placed["official"])])
    return placed["wire"][is_amended].reindex(starts.index).fillna(starts["official_finish"])
