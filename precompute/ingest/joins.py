"""Replay of a feed's joined tables, whose child records name their race only by the feed's own id."""

from collections.abc import Collection

import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.snapshot import Snapshot, SnapshotBuilder
from horace.precompute.ingest.feeds import FEED_JOINS
from horace.precompute.ingest.ingest_log import load_records
from horace.precompute.ingest.input_tables import ensure_columns, load_input_table, replace_subjects
from horace.precompute.ingest.records import Records, build_index
from horace.precompute.ingest.upserts import RECORD_COLUMNS, merge_rows
from horace.precompute.parsing.feed import FeedJoin


def _load_parents(snapshot: Snapshot, join: FeedJoin) -> pd.DataFrame:
    return ensure_columns(load_input_table(snapshot, join.parent.name), ["feed_id", "race_id"])


def _select_feed_ids(index: pd.DataFrame, join: FeedJoin) -> set[str]:
    return set(index["subject"][index["table"].isin([join.parent.name, join.child.name])].tolist())


def find_joined_races(snapshot: Snapshot, index: pd.DataFrame) -> set[str]:
    """The race ids of the parent and child records in `index`, according to the stored parents."""
    race_ids: set[str] = set()
    for join in FEED_JOINS:
        if feed_ids := _select_feed_ids(index, join):
            parents = _load_parents(snapshot, join)
            race_ids.update(parents["race_id"][is_in(parents["feed_id"], feed_ids)].tolist())
    return race_ids


def find_feed_ids(snapshot: Snapshot, join: FeedJoin, race_ids: Collection[str]) -> set[str]:
    """The ids by which the tables of `join` know these races."""
    parents = _load_parents(snapshot, join)
    return set(parents["feed_id"][is_in(parents["race_id"], race_ids)].tolist())


def join_children(
    builder: SnapshotBuilder, join: FeedJoin, race_ids: Collection[str], changed: pd.DataFrame
) -> list[Records]:
    """The child records of `race_ids` and of the record index `changed`, as standard records.

    Children without a parent are stored as waiting.
    """
    feed_ids = _select_feed_ids(changed, join) | find_feed_ids(builder, join, race_ids)
    if not feed_ids:
        return []
    table = join.child.name
    parents, children = _load_parents(builder, join), load_records(builder, [table])
    children = children.select_where(is_in(children.index["subject"], feed_ids))
    rows = children.get_rows(table)
    has_parent = is_in(rows["race_id"], parents["feed_id"])
    replace_subjects(builder, table, feed_ids, merge_rows(table, rows[~has_parent]))

    index = children.index.assign(step=children.index.groupby("subject").cumcount())
    index = index.merge(parents[["feed_id", "race_id"]], left_on="subject", right_on="feed_id")
    joined = []
    for step, step_rows in rows[has_parent].groupby("step"):
        step_index = index[index["step"] == step].drop_duplicates("race_id", keep="last")
        step_rows = step_rows[is_in(step_rows["subject"], step_index["subject"])].drop(columns=RECORD_COLUMNS)
        hashes = step_index.set_index("race_id")["hash"]
        for name, joined_rows in join.join_rows(parents, step_rows).items():
            joined_index = build_index([step_index.assign(table=name, subject=step_index["race_id"])])
            joined.append(
                Records(joined_index, {name: joined_rows.assign(hash=joined_rows["race_id"].map(hashes))})
            )
    return joined
