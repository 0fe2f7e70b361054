"""The record of the past starts that match a `StartFilter`, overall and by group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from horace.core.form.betting_record import RECORD_INPUTS, compute_betting_record
from horace.core.form.start_filter import StartFilter, assign_groups
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.queries.start_table import load_start_table

PERIODS = ("earlier", "later")
_PERIOD_COLUMNS = [
    "runs",
    "wins",
    *(f"{name}{end}" for name in ("a_e", "roi") for end in ("", "_low", "_high")),
]


@dataclass(frozen=True)
class QueryResult:
    """Both tables have the columns of `compute_betting_record`."""

    periods: pd.DataFrame  # indexed by "all" and `PERIODS`, with `first_date` and `last_date`
    groups: pd.DataFrame  # with each grouping key, and such columns as `earlier_runs` and `later_roi`


def load_matching_starts(
    repository: SnapshotRepository,
    circuit: str,
    start_filter: StartFilter,
    group_keys: tuple[str, ...] = (),
    group_values: tuple[str, ...] = (),
) -> pd.DataFrame:
    """The matching starts that have a result, oldest first. `group_values` selects one group."""
    starts = load_start_table(repository, circuit)
    starts = starts[start_filter.compute_mask(starts) & starts["win_share"].notna().to_numpy()]
    masks = [
        assign_groups(starts, key) == value for key, value in zip(group_keys, group_values, strict=False)
    ]
    return starts[np.all(masks, axis=0)] if masks else starts


@cached_query
def run_start_query(
    repository: SnapshotRepository, circuit: str, start_filter: StartFilter, group_keys: tuple[str, ...] = ()
) -> QueryResult | None:
    """None if no start matches. The later period begins on the day of the median matching start."""
    starts = load_matching_starts(repository, circuit, start_filter)
    if starts.empty:
        return None
    date_codes = starts["date"].cat.codes.to_numpy()
    earlier_count = int(np.searchsorted(date_codes, date_codes[len(starts) // 2]))
    periods = _summarize_periods(starts, np.zeros(len(starts), int), earlier_count).droplevel("group")
    date_rows = {"all": [0, -1], "earlier": [0, earlier_count - 1], "later": [earlier_count, -1]}
    dates = [starts["date"].iloc[date_rows[name]].tolist() for name in periods.index]
    periods = periods.join(pd.DataFrame(dates, periods.index, ["first_date", "last_date"]))
    if not group_keys:
        return QueryResult(periods, pd.DataFrame())
    labels = pd.DataFrame({key: assign_groups(starts, key) for key in group_keys})
    group_ids = labels.groupby(list(group_keys)).ngroup().to_numpy()
    records = _summarize_periods(starts, group_ids, earlier_count)
    period_names = records.index.get_level_values("period")
    tables = {name: records[period_names == name].droplevel("period") for name in ("all", *PERIODS)}
    groups = [
        labels.set_axis(group_ids).drop_duplicates().sort_index(),
        tables["all"],
        *(tables[name][_PERIOD_COLUMNS].add_prefix(f"{name}_") for name in PERIODS),
    ]
    return QueryResult(periods, pd.concat(groups, axis=1).reset_index(drop=True))


def _summarize_periods(starts: pd.DataFrame, group_ids: np.ndarray, earlier_count: int) -> pd.DataFrame:
    """The betting record by `period` and `group`, in one pass over two copies of `starts`."""
    names, group_count = np.array(["all", *PERIODS]), group_ids.max() + 1
    period_ids = np.where(np.arange(len(starts)) < earlier_count, 1, 2)
    keys = pd.Series(np.concatenate([group_ids, group_ids + period_ids * group_count]))
    record = compute_betting_record(pd.concat([starts[RECORD_INPUTS]] * 2, ignore_index=True), keys)
    periods, groups = np.divmod(record.index.to_numpy(), group_count)
    return record.set_axis(pd.MultiIndex.from_arrays([names[periods], groups], names=["period", "group"]))
