"""Receipts: every record and file that was ever offered. They outlast `forget` and `undo`.

A record is applied once, so moving, copying or appending to a file reverts nothing.
"""

from collections import Counter
from collections.abc import Collection
from itertools import groupby
from operator import attrgetter
from typing import TypedDict

import numpy as np
import pandas as pd

from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest.ingest_log import load_partitions, store_partitions
from horace.precompute.ingest.input_tables import concat_rows, ensure_columns
from horace.precompute.ingest.records import compute_partitions

_TEXT_COLUMNS = ["source", "table", "subject", "hash"]


class FileReceipt(TypedDict):
    signature: str  # changes whenever the bytes may have
    digest: str
    options: dict[str, object]  # the read options that were given
    load: int
    snapshot: int  # the snapshot that it was read against


def load_file_receipts(snapshot: Snapshot) -> dict[str, FileReceipt]:
    """By the name of the file on disk or in the bucket."""
    return datasets.FILE_RECEIPTS.read_json(snapshot, default={"files": {}})["files"]


def get_last_load(snapshot: Snapshot) -> int:
    return datasets.FILE_RECEIPTS.read_json(snapshot, default={"last_load": 0})["last_load"]


def store_file_receipts(builder: SnapshotBuilder, receipts: dict[str, FileReceipt], load: int) -> None:
    datasets.FILE_RECEIPTS.write_json(
        builder, document={"files": receipts, "last_load": max(load, get_last_load(builder))}
    )


def load_record_receipts(snapshot: Snapshot, partitions: Collection[str]) -> pd.DataFrame:
    """In order of arrival within each partition. `applied` is 1 for a record that was logged, or else 0."""
    return ensure_columns(
        load_partitions(snapshot, datasets.RECORD_RECEIPTS, partitions), _TEXT_COLUMNS, ["applied"]
    )


def append_record_receipts(builder: SnapshotBuilder, receipts: pd.DataFrame) -> None:
    partitions = set(compute_partitions(receipts))
    new_receipts = receipts[_TEXT_COLUMNS].assign(applied=receipts["applied"].astype(float))
    rows = concat_rows([load_record_receipts(builder, partitions), new_receipts], _TEXT_COLUMNS)
    store_partitions(builder, datasets.RECORD_RECEIPTS, rows, compute_partitions(rows), partitions)


def classify_records(offered: pd.DataFrame, receipts: pd.DataFrame, logged: pd.DataFrame) -> pd.DataFrame:
    """The record index `offered` with `applied`, `repeat_count` and `needs_receipt`, by the apply-once rule.

    `offered` has each file's records together, with one `sequence` to a file. Its `override` column is True
    to apply a record regardless, False to skip it, and None to follow the rule. `logged` is the log's index.
    """
    last_hashes = {(row.source, row.table, row.subject): row.hash for row in receipts.itertuples()}
    seen_hashes = set(receipts["hash"])
    applied_counts = Counter(receipts["hash"][receipts["applied"] == 1])
    logged_hashes = {(row.table, row.subject): row.hash for row in logged.itertuples()}
    applied, needs_receipt = np.zeros((2, len(offered)), bool)
    repeat_counts = np.zeros(len(offered), int)

    def is_new(record: pd.Series) -> bool:
        if record.override is not None:
            return record.override
        last_hash = last_hashes.get((record.source, record.table, record.subject))
        return record.hash != last_hash if last_hash else record.hash not in seen_hashes

    for _, group in groupby(offered.itertuples(), attrgetter("sequence")):
        records = [(record, is_new(record)) for record in group]
        changed_subjects = {
            record.subject for record, new in records if new and record.table != "frame_timing"
        }
        for record, new in records:
            logged_hash = logged_hashes.get((record.table, record.subject))
            # New rows for a forgotten race bring back the file's other tables, which they depend on.
            is_restored = record.subject in changed_subjects
            is_stored = ("races", record.subject) in logged_hashes
            is_due = (new and (is_restored or is_stored)) or (is_restored and logged_hash is None)
            if is_due and logged_hash != record.hash:
                applied[record.Index], repeat_counts[record.Index] = True, applied_counts[record.hash]
                applied_counts[record.hash] += 1
                logged_hashes[record.table, record.subject] = record.hash
            receipt_key = record.source, record.table, record.subject
            needs_receipt[record.Index] = applied[record.Index] or last_hashes.get(receipt_key) != record.hash
            last_hashes[receipt_key] = record.hash
            seen_hashes.add(record.hash)
    return offered.assign(applied=applied, repeat_count=repeat_counts, needs_receipt=needs_receipt)
