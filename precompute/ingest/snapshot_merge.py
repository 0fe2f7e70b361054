"""Add another snapshot's records to a snapshot builder, for `horace publish`."""

import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest import receipts
from horace.precompute.ingest.circuits import CircuitConflict, resolve_circuits
from horace.precompute.ingest.feeds import UNDATED_TABLES
from horace.precompute.ingest.file_reports import load_reports, store_reports
from horace.precompute.ingest.ingest_log import append_records, list_partitions, load_records
from horace.precompute.ingest.input_tables import extract_dates
from horace.precompute.ingest.migration import (
    FORMAT_1_SOURCE,
    load_format_1_reports,
    migrate_inputs,
)
from horace.precompute.ingest.records import Records
from horace.precompute.ingest.replay import rebuild_input_tables
from horace.precompute.ingest.stored_mappings import add_mappings, load_mappings
from horace.precompute.ingest.track_aliases import apply_track_aliases, find_second_codes


def merge_snapshot(builder: SnapshotBuilder, source: Snapshot) -> list[CircuitConflict]:
    """Apply the records of `source` that `builder` has no receipt for. Returns those that are rejected."""
    source = SnapshotBuilder.from_snapshot(source)
    migrate_inputs(source)
    migrate_inputs(builder)
    partitions = list_partitions(source)
    records = load_records(source, partitions)
    known = receipts.load_record_receipts(builder, partitions)
    applied_counts = known["hash"][known["applied"] == 1].value_counts()
    index = records.index
    is_new = ~is_in(index["hash"], known["hash"]) | (
        index["repeat_count"] >= index["hash"].map(applied_counts)
    )
    is_new &= (index["source"] != FORMAT_1_SOURCE) | _find_new_format_1_records(builder, source, index, known)
    # As when files are loaded, the records of one file share a `sequence`.
    file_numbers = index.groupby(["load", "source"], sort=False).ngroup()
    records = Records(index.assign(sequence=file_numbers), records.rows, records.chunks)

    records, conflicts = resolve_circuits(builder, records, is_new)
    rejected = [conflict for conflict in conflicts if conflict.is_other_race]
    records = records.select_where(
        ~is_in(records.index["subject"], [conflict.race_id for conflict in rejected])
    )
    if records.index.empty:
        return rejected
    load = receipts.get_last_load(builder) + 1
    second_codes = find_second_codes(builder, records.index["subject"])
    append_records(builder, records, load)
    receipts.append_record_receipts(builder, records.index.assign(applied=True))
    rebuild_input_tables(builder, records.index)
    apply_track_aliases(builder, second_codes)
    add_mappings(builder, load_mappings(source) | load_mappings(builder))
    file_receipts = receipts.load_file_receipts(source) | receipts.load_file_receipts(builder)
    receipts.store_file_receipts(builder, file_receipts, load)
    store_reports(builder, [*load_reports(source), *load_reports(builder)])
    store_reports(
        builder, [*load_format_1_reports(source), *load_format_1_reports(builder)], datasets.FORMAT_1_RECEIPTS
    )
    return rejected


def _find_new_format_1_records(
    target: Snapshot, source: Snapshot, index: pd.DataFrame, known: pd.DataFrame
) -> pd.Series:
    """Format 1's merged rows are new for an unknown race, or on the dates of an unknown file."""
    known_digests = {report.digest for report in (*load_format_1_reports(target), *load_reports(target))}
    new_reports = [report for report in load_format_1_reports(source) if report.digest not in known_digests]
    dates = extract_dates(index["subject"]).mask(index["table"].isin(UNDATED_TABLES))
    new_dates = [
        date
        for date in dates.dropna().unique()
        if any(report.date_range and report.overlaps_dates(date, date) for report in new_reports)
    ]
    has_new_undated_file = any(not report.date_range for report in new_reports)
    return (
        ~is_in(index["subject"], known["subject"])
        | dates.isin(new_dates)
        | (dates.isna() & has_new_undated_file)
    )
