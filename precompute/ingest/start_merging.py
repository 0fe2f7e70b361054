"""Who started a race and how each finished, from its cards, scratchings, results and corrections in order."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.domain.results import get_official_finish
from horace.core.domain.statuses import DID_NOT_FINISH, DISQUALIFIED, SCRATCHED, VOID
from horace.precompute.ingest.input_tables import ensure_columns
from horace.precompute.ingest.upserts import (
    RECORD_COLUMNS,
    clear_columns,
    find_changes,
    fold_records,
    overwrite_rows,
)
from horace.precompute.parsing.names import normalize_horse_names

MIN_COMPLETE_FIELD_SIZE = 5  # a correction seldom lists this many runners, and most fields have more

_PLACES = ["finish", "official_finish"]
_RETURNS = ["win_return", "place_return"]
_RESULT = [*_PLACES, "finish_seconds", "beaten_m", *_RETURNS]
_WORKING_COLUMNS = ["complete", "runners", "horse_key", "result_source", "record_has_result", "is_settled"]


@dataclass(frozen=True)
class MergeNotice:
    """Something that the record with `record_hash` did to a stored race, for the summary."""

    record_hash: str
    race_id: str
    text: str


def merge_starts(rows: pd.DataFrame, notices: list[MergeNotice]) -> pd.DataFrame:
    """The starts that follow from the records in `rows`. Withdrawals and overrides are added to `notices`."""
    state = fold_records(_describe_records(rows), RIDE_KEY, partial(_apply_record, notices=notices))
    starts = state[state["status"] != SCRATCHED].drop(columns=[*RECORD_COLUMNS, *_WORKING_COLUMNS])
    # Tracking infers `finished` from speed, so a place from a result overrules it.
    finished = starts["finished"].mask(starts[_PLACES].notna().any(axis=1))
    entry = starts["program_number"].str.extract(r"(\d+)", expand=False)  # 1 and 1A are one betting entry
    is_coupled = starts.groupby(["race_id", entry])["race_id"].transform("size") > 1
    return starts.assign(
        finished=finished.mask(starts["status"] == DID_NOT_FINISH, 0.0),
        entry=starts["entry"].fillna(entry.where(is_coupled)),
        stated_field_size=state["runners"],
        official_finish=_promote_past_disqualified(starts),
    )


def _has_result(rows: pd.DataFrame) -> pd.Series:
    return rows[_PLACES].notna().any(axis=1) | rows["status"].isin([DID_NOT_FINISH, DISQUALIFIED])


def _describe_records(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the working columns. `is_settled` marks the rows of a complete result."""
    rows = ensure_columns(
        rows,
        ["horse", "horse_id", "jockey", "status", "entry"],
        [*_PLACES, "finished", "complete", "runners"],
    )
    record = rows.groupby(["race_id", "step"]).ngroup()
    starter_count = (rows["status"] != SCRATCHED).groupby(record).transform("sum")
    stated_count = rows["runners"].groupby(record).transform("max")
    is_complete = (rows["complete"] == 1).where(
        rows["complete"].notna(), starter_count >= MIN_COMPLETE_FIELD_SIZE
    )
    is_complete = (starter_count >= stated_count).where(stated_count.notna(), is_complete)
    is_complete &= ~(rows["finish"].groupby(record).transform("max") > starter_count)  # plainly a fragment
    record_has_result = _has_result(rows).groupby(record).transform("any")
    return rows.assign(
        complete=is_complete,
        horse_key=normalize_horse_names(rows["horse"]),
        result_source=rows["source"].where(_has_result(rows)),
        record_has_result=record_has_result,
        is_settled=(is_complete & record_has_result).map({True: 1.0}).astype(float),
    )


def _any_in_race(rows: pd.DataFrame, mask: pd.Series) -> pd.Series:
    """Whether the race of each of `rows` has a row in `mask`, which may come from another table."""
    flagged_races = mask.index.get_level_values("race_id")[mask.to_numpy(bool)]
    return pd.Series(is_in(rows.index.get_level_values("race_id"), flagged_races), rows.index)


def _apply_record(stored: pd.DataFrame, incoming: pd.DataFrame, notices: list[MergeNotice]) -> pd.DataFrame:
    """Apply one record to each race. Both tables are indexed by RIDE_KEY."""
    has_place = incoming[_PLACES].notna().any(axis=1)
    is_void = _any_in_race(stored, incoming["status"] == VOID) & ~_any_in_race(stored, has_place)
    stored = clear_columns(stored, is_void, [*_RESULT, "is_settled", "result_source"])
    stored["status"] = stored["status"].mask(is_void & (stored["status"] != SCRATCHED), VOID)

    is_late = _any_in_race(incoming, stored["is_settled"] == 1) & ~incoming["record_has_result"]
    stored = _withdraw_omitted(stored, incoming[incoming["complete"] & ~is_late], notices)
    incoming = _restrict_late_cards(stored, incoming, is_late & incoming["status"].isna(), notices)
    previous = stored.reindex(incoming.index)

    is_overridden = find_changes(previous, incoming, "finish") | find_changes(
        previous, incoming, "official_finish"
    )
    is_overridden |= _has_result(previous) & _has_new_status(previous, incoming)
    overridden = incoming[["hash"]].assign(source=previous["result_source"])[is_overridden]
    for (race_id, record_hash, source), _ in overridden.groupby(["race_id", "hash", "source"]):
        notices.append(MergeNotice(record_hash, race_id, f"Its result replaces the one from {source}"))
    return overwrite_rows(stored, _clear_outdated_values(previous, incoming), incoming)


def _has_other_horse(previous: pd.DataFrame, incoming: pd.DataFrame) -> pd.Series:
    """An equal name or an equal id makes it the same horse, because two feeds have different ids."""
    columns = ["horse_key", "horse_id"]
    has_change = find_changes(previous, incoming, "horse_key") | find_changes(previous, incoming, "horse_id")
    return has_change & ~(previous[columns] == incoming[columns]).any(axis=1)


def _has_new_status(previous: pd.DataFrame, incoming: pd.DataFrame) -> pd.Series:
    return incoming["status"].notna() & (incoming["status"] != previous["status"])


def _clear_outdated_values(previous: pd.DataFrame, incoming: pd.DataFrame) -> pd.DataFrame:
    has_place = incoming[_PLACES].notna().any(axis=1)
    has_new_status = _has_new_status(previous, incoming)
    # A disqualification that comes without a new order leaves the order at the wire as it was.
    keeps_wire_order = (incoming["status"] == DISQUALIFIED) & ~_any_in_race(
        incoming, incoming["finish"].notna()
    )
    rules = [
        (_has_other_horse(previous, incoming), previous.columns.drop("is_settled")),
        (find_changes(previous, incoming, "jockey"), ["claim_kg"]),
        (find_changes(previous, incoming, "finish") | (has_new_status & ~keeps_wire_order), _RESULT),
        (
            find_changes(previous, incoming, "official_finish") | has_new_status,
            ["official_finish", *_RETURNS],
        ),
        (has_place, ["status"]),
    ]
    for row_mask, columns in rules:
        previous = clear_columns(previous, row_mask, columns)
    return previous


def _withdraw_omitted(
    stored: pd.DataFrame, complete: pd.DataFrame, notices: list[MergeNotice]
) -> pd.DataFrame:
    """Remove the runners without a result that the `complete` records omit."""
    record_hashes = complete["hash"].groupby("race_id").first()
    is_withdrawn = _any_in_race(stored, complete["complete"]) & ~stored.index.isin(complete.index)
    is_withdrawn &= ~_has_result(stored) & (stored["status"] != SCRATCHED)
    for race_id, runners in stored[is_withdrawn].reset_index().groupby("race_id"):
        labels = (runners["program_number"] + " " + runners["horse"].fillna("")).str.strip()
        text = f"Withdrew {', '.join(labels)}, which its complete field omits"
        notices.append(MergeNotice(record_hashes[race_id], race_id, text))
    return stored[~is_withdrawn]


def _restrict_late_cards(
    stored: pd.DataFrame, incoming: pd.DataFrame, is_late: pd.Series, notices: list[MergeNotice]
) -> pd.DataFrame:
    """After a complete result, rows without one add no runner, and a complete card only fills blanks.

    Otherwise a morning card that is loaded late would restore its non-runners and its morning prices.
    """
    if not is_late.any():
        return incoming
    previous = stored.reindex(incoming.index)
    is_late_card = is_late & incoming["complete"]
    is_dropped = (is_late & previous["hash"].isna()) | (is_late_card & _has_other_horse(previous, incoming))
    is_ignored = is_dropped.copy()
    for column in incoming.columns.difference([*RECORD_COLUMNS, *_WORKING_COLUMNS]):
        differs = is_late_card & find_changes(previous, incoming, column)
        incoming = clear_columns(incoming, differs, [column])
        is_ignored |= differs
    for race_id, record_hash in incoming["hash"][is_ignored].groupby("race_id").first().items():
        text = "It has no result, so it only filled blanks in the stored one. Give the places to correct that"
        notices.append(MergeNotice(record_hash, race_id, text))
    return incoming[~is_dropped]


def _promote_past_disqualified(starts: pd.DataFrame) -> pd.Series:
    """The official order, in which the runners behind a disqualified one move up."""
    is_disqualified = starts["status"] == DISQUALIFIED
    is_amended = (is_disqualified & starts["finish"].notna()).groupby(starts["race_id"]).transform("any")
    order = get_official_finish(starts).mask(is_disqualified)
    return starts["official_finish"].mask(is_amended, order.groupby(starts["race_id"]).rank(method="min"))
