"""Add the records of a run's files to the ingest log, and rebuild the tables that they change."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import pandas as pd
from pyarrow import feather

from horace.core.domain.membership import is_in
from horace.core.snapshot import SnapshotBuilder
from horace.precompute.ingest import receipts
from horace.precompute.ingest.circuits import CircuitConflict, resolve_circuits
from horace.precompute.ingest.feeds import FEED_JOINS, FEEDS
from horace.precompute.ingest.file_loader import ParsedFile
from horace.precompute.ingest.file_reports import load_reports, store_reports, update_reports
from horace.precompute.ingest.ingest_log import append_records, load_records, store_records
from horace.precompute.ingest.input_scanner import IngestResult
from horace.precompute.ingest.joins import find_feed_ids
from horace.precompute.ingest.migration import find_outdated_records, load_format_1_reports, migrate_inputs
from horace.precompute.ingest.records import (
    Records,
    build_position_records,
    build_table_records,
    compute_partitions,
)
from horace.precompute.ingest.replay import list_months, rebuild_input_tables
from horace.precompute.ingest.skipped_records import find_differing_records
from horace.precompute.ingest.stored_mappings import add_mappings
from horace.precompute.ingest.track_aliases import apply_track_aliases, find_second_codes
from horace.precompute.mapping.column_mapping import compute_header_signature
from horace.precompute.parsing.feed import Tables
from horace.precompute.parsing.file_schema import ParseWarning


def merge_files(builder: SnapshotBuilder, result: IngestResult) -> None:
    """Apply the new records of `result`, and set its `merge_notes`. It may be repeated on a newer builder."""
    result.merge_notes.clear()
    stored_receipts = receipts.load_file_receipts(builder)
    # If another job has loaded a file since this one read it, that job's version may be the newer.
    contested = {
        name for name, receipt in stored_receipts.items() if receipt != result.previous_receipts.get(name)
    }
    files = [file for file in result.parsed_files if file.report.source not in contested]
    blobs_before = dict(builder.blobs)
    applied_race_ids = _apply_files(builder, files, result) if files else set()
    headers = [file.header for file in files]
    add_mappings(
        builder,
        {
            compute_header_signature(header.names): header.mapped.mapping
            for header in headers
            if header.mapped
        },
    )
    new_receipts = {name: receipt for name, receipt in result.new_receipts.items() if name not in contested}
    if builder.blobs != blobs_before:
        new_receipts |= {
            name: receipt for name, receipt in result.reread_receipts.items() if name not in contested
        }
    if new_receipts:
        receipts.store_file_receipts(builder, stored_receipts | new_receipts, result.load)
    reports = [
        replace(report, status="unchanged")
        if report.status == "read" and report.source not in new_receipts
        else report
        for report in result.reports
    ]
    stored_reports = load_reports(builder)
    updated_reports = update_reports(stored_reports, reports, result.scanned_roots, applied_race_ids)
    if updated_reports != stored_reports:
        store_reports(builder, updated_reports)


def _apply_files(builder: SnapshotBuilder, files: Sequence[ParsedFile], result: IngestResult) -> set[str]:
    """Returns the subjects of the applied records."""
    migrate_inputs(builder)
    offered = _build_records(files)
    partitions = set(compute_partitions(offered.index))
    logged, stored_receipts = (
        load_records(builder, partitions),
        receipts.load_record_receipts(builder, partitions),
    )
    overrides = _compute_overrides(builder, offered.index, files, result, stored_receipts)
    index = receipts.classify_records(offered.index.assign(override=overrides), stored_receipts, logged.index)

    applied, conflicts = resolve_circuits(builder, replace(offered, index=index), index["applied"])
    rejected_keys = [
        (conflict.sequence, conflict.race_id) for conflict in conflicts if conflict.is_other_race
    ]

    def is_rejected(records: pd.DataFrame) -> pd.Series:
        return pd.Series(records.set_index(["sequence", "subject"]).index.isin(rejected_keys), records.index)

    applied = applied.select_where(~is_rejected(applied.index))
    for conflict in conflicts:
        result.merge_notes[files[conflict.sequence].report.name].append(_describe_conflict(conflict))
    if (needs_receipt := index["needs_receipt"] & ~is_rejected(index)).any():
        receipts.append_record_receipts(builder, index[needs_receipt])
    if len(applied.index):
        second_codes = find_second_codes(builder, applied.index["subject"])
        append_records(builder, applied, result.load)
        sources = dict(zip(applied.index["hash"], applied.index["source"], strict=True))
        for notice in dict.fromkeys(
            rebuild_input_tables(builder, applied.index) + apply_track_aliases(builder, second_codes)
        ):
            if notice.record_hash in sources:
                result.merge_notes[sources[notice.record_hash]].append(
                    ParseWarning("merged", notice.text, (notice.race_id,))
                )

    skipped = replace(offered, index=index).select_where(~index["applied"])
    for source, subject in find_differing_records(builder, skipped):
        text = "Skipped, because it was loaded before, although the cache now differs. --reapply applies it"
        result.merge_notes[source].append(ParseWarning("merged", text, (subject,)))
    return set(applied.index["subject"])


def _build_records(files: Sequence[ParsedFile]) -> Records:
    """The records of `files` in order. Each one's `sequence` is the index of its file."""
    tables: defaultdict[str, dict[int, pd.DataFrame]] = defaultdict(dict)
    parts = []
    siblings: defaultdict[PurePosixPath, list[Tables]] = defaultdict(list)
    for file in files:
        siblings[PurePosixPath(file.report.name).parent].append(file.tables)
    for sequence, file in enumerate(files):
        file_tables: Tables = file.tables
        for feed in FEEDS:
            file_tables = feed.adjust_tables(file_tables, siblings[PurePosixPath(file.report.name).parent])
        for table, rows in file_tables.items():
            if len(rows):
                tables[table][sequence] = rows
        for day in file.days:
            load_chunk = partial(feather.read_table, day.path, memory_map=False)
            parts.append(build_position_records(day.race_hashes, load_chunk, sequence))
    records = Records.from_parts([*(build_table_records(*item) for item in tables.items()), *parts])
    index = records.index.sort_values(["sequence", "table", "subject"], ignore_index=True)
    sources = index["sequence"].map(dict(enumerate(file.report.name for file in files))).astype("str")
    return replace(records, index=index.assign(source=sources))


def _compute_overrides(
    builder: SnapshotBuilder,
    index: pd.DataFrame,
    files: Sequence[ParsedFile],
    result: IngestResult,
    stored_receipts: pd.DataFrame,
) -> pd.Series:
    """For each record: True to apply it regardless, False if format 1 has applied it, or else None."""
    overrides = pd.Series([True if result.reapply else None] * len(index), dtype=object)
    if result.reapply:
        return overrides
    format_1_digests = {report.digest for report in load_format_1_reports(builder)}
    format_1_files = [
        sequence for sequence, file in enumerate(files) if file.report.digest in format_1_digests
    ]
    is_loaded = index["sequence"].isin(format_1_files) & ~index["source"].isin(
        stored_receipts["source"].unique()
    )
    is_loaded |= find_outdated_records(builder, index, stored_receipts)
    is_retimed = (index["table"] == "frame_timing") & (result.options.frame_seconds is not None)
    return overrides.mask(is_loaded & ~is_retimed, False)


def _describe_conflict(conflict: CircuitConflict) -> ParseWarning:
    if conflict.is_other_race:
        text = (
            f"it is in the circuit {conflict.circuit}, but this id belongs to a race with other runners in "
            f"{conflict.stored_circuit}. Give one of the two tracks another code"
        )
        return ParseWarning("set aside", text, (conflict.race_id,))
    text = f"It stays in {conflict.stored_circuit}. For {conflict.circuit}, forget it and use --reapply"
    return ParseWarning("merged", text, (conflict.race_id,))


def forget_races(builder: SnapshotBuilder, race_ids: Collection[str]) -> None:
    """Delete these races' records. Their receipts stay, so the same files do not bring them back."""
    migrate_inputs(builder)
    subjects, partitions = set(race_ids), list_months(race_ids)
    for join in FEED_JOINS:
        if feed_ids := find_feed_ids(builder, join, race_ids):
            subjects |= feed_ids
            partitions |= {join.parent.name, join.child.name}
    logged = load_records(builder, partitions)
    is_forgotten = is_in(logged.index["subject"], subjects)
    store_records(builder, logged.select_where(~is_forgotten), partitions)
    rebuild_input_tables(builder, logged.index[is_forgotten])
