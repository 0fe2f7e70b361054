"""Which skipped records differ from what the cache now holds, so that the summary can name them."""

from dataclasses import replace

import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.snapshot import Snapshot
from horace.precompute.ingest.ingest_log import load_records
from horace.precompute.ingest.input_tables import YEARLY_TABLES, concat_rows
from horace.precompute.ingest.records import Records, compute_partitions
from horace.precompute.ingest.replay import compute_race_tables


def find_differing_records(snapshot: Snapshot, skipped: Records) -> list[tuple[str, str]]:
    """The source and subject of each record in `skipped` that would change the tables if it were applied."""
    if skipped.index.empty:
        return []
    logged = load_records(snapshot, set(compute_partitions(skipped.index)))
    last_hashes = logged.index.groupby(["table", "subject"])["hash"].last()
    candidates = skipped.index[~is_in(skipped.index["hash"], last_hashes)]
    is_replayable = candidates["table"].isin([*YEARLY_TABLES, "frame_timing"])
    differing = [candidates[~is_replayable]]
    candidates = candidates[is_replayable]
    # Each pass tries one file's records for each race.
    for _, index in candidates.groupby(candidates.groupby("subject")["sequence"].rank(method="dense")):
        before = logged.select_where(is_in(logged.index["subject"], index["subject"]))
        last_load = max(before.index["load"], default=0)
        after = Records.from_parts([before, replace(skipped, index=index.assign(load=last_load + 1))])
        differing.append(index[is_in(index["subject"], _find_changed_races(before, after))])
    keys = pd.concat(differing)[["source", "subject"]].drop_duplicates()
    return list(keys.itertuples(index=False, name=None))


def _find_changed_races(before: Records, after: Records) -> set[str]:
    old_tables, new_tables = compute_race_tables(before, []), compute_race_tables(after, [])
    both = (concat_rows([old_tables[table], new_tables[table]], ["race_id"]) for table in YEARLY_TABLES)
    return {race_id for rows in both for race_id in rows.drop_duplicates(keep=False)["race_id"]}
