"""The next race day and the latest one with results."""

import pandas as pd

from horace.core.queries.repository import SnapshotRepository, cached_query


@cached_query
def load_latest_results(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """The races with a result on the last day that has any, by track and number."""
    races = repository.load_races(circuit).dropna(subset="result_source")
    return races[races["date"] == races["date"].max()].sort_values(["track", "number"])


@cached_query
def load_next_races(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """The races with no result on their first day, by track and number.

    Days before the latest result are skipped, because such a race was abandoned or never completed.
    """
    races = repository.load_races(circuit)
    has_result = races["result_source"].notna()
    is_pending = ~has_result & (races["tier"] == "results")
    races = races[is_pending & (races["date"] >= max(races.loc[has_result, "date"].unique(), default=""))]
    return races[races["date"] == races["date"].min()].sort_values(["track", "number"])
