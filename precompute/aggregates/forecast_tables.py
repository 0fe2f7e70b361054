"""Reading and replacing a period's rows of the forecast tables, which are keyed by race."""

import pandas as pd

from horace.core.snapshot import Snapshot, SnapshotBuilder
from horace.core.snapshot.chunked_tables import ChunkedTableDataset
from horace.precompute.aggregates.forecast_inputs import get_next_month


def read_period(
    snapshot: Snapshot, dataset: ChunkedTableDataset, circuit: str, first_date: str, last_date: str
) -> pd.DataFrame:
    rows = dataset.read_months(snapshot, circuit, since=first_date, before=get_next_month(last_date))
    return rows[_extract_dates(rows).between(first_date, last_date)]


def replace_days(
    builder: SnapshotBuilder, dataset: ChunkedTableDataset, circuit: str, since: str, rows: pd.DataFrame
) -> None:
    """Make `rows` the only rows from the date `since` on."""
    stored = (
        dataset.read_months(builder, circuit, since=since, before=get_next_month(since))
        if since
        else rows[:0]
    )
    parts = [part for part in (stored[_extract_dates(stored) < since], rows) if len(part)]
    dataset.replace_months(builder, circuit, rows=pd.concat(parts) if parts else rows, since=since)


def _extract_dates(rows: pd.DataFrame) -> pd.Series:
    return rows["race_id"].astype("str").str.rstrip("0123456789").str[-11:-1]  # TRACK-YYYY-MM-DD-N
