"""Par times for in-race features. Unlike the pace page's pars, they use earlier days only."""

from collections.abc import Iterable

import pandas as pd

MIN_PAR_RACES = 5
PAR_RACE_COUNT = 60  # the latest races that a par is the median of, since tracks and horses get faster

_PAR_KEY = ["track", "course", "surface", "distance_m", "metres_to_go"]


def build_leader_times(sections: pd.DataFrame, races: pd.DataFrame) -> pd.DataFrame:
    """Return the leader's `seconds` at each call of `races`, with its date and course, in date order."""
    calls = sections.groupby(["race_id", "metres_to_go"], as_index=False)["seconds"].min()
    calls = calls.merge(races[["race_id", "date", *_PAR_KEY[:-1]]])
    return calls.sort_values(["date", "race_id"], ignore_index=True)


def add_par_seconds(
    sections: pd.DataFrame, races: pd.DataFrame, earlier_times: Iterable[pd.DataFrame] = ()
) -> pd.DataFrame:
    """Return `sections` with `par_seconds`: the leaders' median time to that call of the distance.

    `earlier_times` are `build_leader_times` of the races before `races`, in date order.
    """
    calls = build_leader_times(sections, races)
    if earlier_tables := list(earlier_times):
        latest_times = pd.concat(earlier_tables).groupby(_PAR_KEY, dropna=False).tail(PAR_RACE_COUNT)
        calls = pd.concat([latest_times, calls], ignore_index=True)
    group = calls.groupby(_PAR_KEY, dropna=False).ngroup()
    previous_seconds = calls["seconds"].astype(float).groupby(group).shift()
    medians = (
        previous_seconds.groupby(group)
        .rolling(PAR_RACE_COUNT, MIN_PAR_RACES)
        .median()
        .droplevel(0)
        .sort_index()
    )
    calls["par_seconds"] = medians.groupby([group, calls["date"]]).transform("first", skipna=False)
    return sections.merge(calls[["race_id", "metres_to_go", "par_seconds"]], how="left")
