"""The tables of a jockey's or trainer's one-page sheet, from that person's rows of the start table."""

import pandas as pd

from horace.core.form.betting_record import compute_betting_record

PERIOD_DAYS = (14, 30, 90, 365)
PARTNER_COUNT = 6
BEST_RIDE_COUNT = 3


def select_recent_starts(starts: pd.DataFrame, last_date: str, days: int) -> pd.DataFrame:
    """The `starts` in the `days` days that end on `last_date`."""
    first_date = (pd.Timestamp(last_date) - pd.Timedelta(days=days - 1)).date().isoformat()
    dates = starts["date"].astype("category").cat
    return starts[((dates.categories >= first_date) & (dates.categories <= last_date))[dates.codes]]


def summarize_recent_form(starts: pd.DataFrame, last_date: str) -> pd.DataFrame:
    """The betting record of each of `PERIOD_DAYS` that has a start, and of all starts, as `days` 0."""
    periods = {days: select_recent_starts(starts, last_date, days) for days in PERIOD_DAYS} | {0: starts}
    records = (compute_betting_record(rows, pd.Series(days, rows.index)) for days, rows in periods.items())
    return pd.concat(records).reset_index(names="days")


def summarize_partnerships(starts: pd.DataFrame, partner_column: str) -> pd.DataFrame:
    """The betting record with the `PARTNER_COUNT` most frequent values of `partner_column`."""
    record = compute_betting_record(starts, starts[partner_column].astype("str"))
    return record.nlargest(PARTNER_COUNT, ["runs", "wins"]).reset_index(names=partner_column)


def summarize_leading(own_starts: pd.DataFrame, all_starts: pd.DataFrame) -> pd.DataFrame:
    """The betting record of each `group`: `own_led` and `own_other` starts, and `all_led`, the baseline."""
    own_starts = own_starts[own_starts["early_position"].notna()]
    own_groups = own_starts["early_position"].eq(0).map({True: "own_led", False: "own_other"})
    leaders = all_starts[all_starts["early_position"] == 0]
    records = [
        compute_betting_record(own_starts, own_groups),
        compute_betting_record(leaders, pd.Series("all_led", leaders.index)),
    ]
    return pd.concat(records).reset_index(names="group")
