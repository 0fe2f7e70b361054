"""What a horse's adjacent race days say about each of its starts."""

import numpy as np
import pandas as pd

from horace.core.domain.results import get_official_finish
from horace.core.form.career import LAST_PLACED_POSITION

RUN_RESULTS = ("Won", "Second or third", "Unplaced", "Did not finish", "No earlier run")


def compute_placed(rides: pd.DataFrame) -> pd.Series:
    """1 for an official place in the first three, else 0. Null if the race has no winner."""
    is_placed = get_official_finish(rides).le(LAST_PLACED_POSITION) & rides["finished"].fillna(True)
    return is_placed.astype(float).where(rides["win_share"].notna())


def compute_payout(rides: pd.DataFrame) -> pd.Series:
    """What a win bet of 1 paid, stake included: the dividend, or else the odds. Null without odds."""
    entry_share = rides.groupby(["race_id", "entry"])["win_share"].transform("sum", min_count=1)
    payout_at_odds = entry_share.fillna(rides["win_share"]) * (rides["odds"] + 1)
    return rides["win_return"].fillna(payout_at_odds).where(payout_at_odds.notna())


def classify_run_result(rides: pd.DataFrame) -> pd.Series:
    """Each ride's category of `RUN_RESULTS`, or null without a result. It needs `placed`."""
    conditions = [rides["win_share"] > 0, rides["placed"] == 1, ~rides["finished"].fillna(True)]
    codes = np.select(
        [*(mask.to_numpy(bool) for mask in conditions), rides["placed"] == 0], [0, 1, 3, 2], default=-1
    )
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(RUN_RESULTS)), rides.index)


def find_adjacent_runs(starts: pd.DataFrame, direction: str) -> np.ndarray:
    """The row index of each horse's nearest run on another day, or -1. `direction` is backward or forward.

    `starts` is sorted by its integer `day`, and has a RangeIndex and a categorical `horse`. A run is a start
    whose `has_result` is true.
    """
    keys = pd.DataFrame({"day": starts["day"], "horse": starts["horse"].cat.codes})
    runs = keys[starts["has_result"] & starts["horse"].notna()].reset_index(names="row")
    matches = pd.merge_asof(keys, runs, on="day", by="horse", direction=direction, allow_exact_matches=False)
    return matches["row"].fillna(-1).to_numpy(np.int32)


def add_prior_form(starts: pd.DataFrame) -> pd.DataFrame:
    """Add `days_off` and the `last_` columns, which use only earlier days, to `find_adjacent_runs`' input."""
    last_rows = find_adjacent_runs(starts, "backward")

    def get_last_values(column: str) -> pd.Series:
        return pd.Series(starts[column].array.take(last_rows, allow_fill=True))

    is_debut = (last_rows < 0) & starts["horse"].notna()
    return starts.assign(
        days_off=(starts["day"] - get_last_values("day")).astype("float32"),
        last_result=get_last_values("result").mask(is_debut, RUN_RESULTS[-1]),
        last_style=get_last_values("ran_as"),
        last_lost_lengths=get_last_values("lost_lengths"),
        last_upgrade_lengths=get_last_values("upgrade_lengths"),
    )


def summarize_next_runs(starts: pd.DataFrame, runs: pd.DataFrame, before: str) -> pd.DataFrame:
    """Add `next_runs`, `next_wins` and `next_places` to `runs`: the next start of each rival in that race.

    `starts` has `next_row` from `find_adjacent_runs`. Only next starts dated earlier than `before` count.
    """
    fields = starts[starts["race_id"].isin(runs["race_id"].unique()) & (starts["next_row"] >= 0)]
    next_runs = starts[["date", "win_share", "placed"]].iloc[fields["next_row"]].set_axis(fields.index)
    counts = pd.DataFrame(
        {"next_runs": 1, "next_wins": next_runs["win_share"] > 0, "next_places": next_runs["placed"] == 1}
    ).astype(int)[next_runs["date"].astype("str") < before]
    keys = fields.loc[counts.index, ["race_id", "program_number"]].astype("str")
    counts = counts.set_axis(pd.MultiIndex.from_frame(keys))
    totals = counts.groupby("race_id").sum().reindex(runs["race_id"], fill_value=0)
    own = counts.reindex(pd.MultiIndex.from_frame(runs[list(keys)]), fill_value=0)
    return runs.assign(**{name: totals[name].to_numpy() - own[name].to_numpy() for name in counts})
