"""Format 1 stored only the merged tables. They become the first records of its ingest log."""

from dataclasses import replace
from functools import partial

import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.domain.statuses import DID_NOT_FINISH
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest.circuits import OTHER_CIRCUIT
from horace.precompute.ingest.feeds import FEED_JOINS
from horace.precompute.ingest.file_reports import FileReport, load_reports
from horace.precompute.ingest.ingest_log import append_records
from horace.precompute.ingest.input_tables import (
    PRIMARY_KEYS,
    ensure_columns,
    extract_dates,
    load_input_table,
    store_input_table,
)
from horace.precompute.ingest.positions import hash_race_positions
from horace.precompute.ingest.receipts import append_record_receipts
from horace.precompute.ingest.records import Records, build_position_records, build_table_records

FORMAT_1_SOURCE = "an earlier release"
FORMAT_1_LOAD = 0

_FRAME_TIMING = ["frame_seconds", "decay_steps_per_frame"]


def migrate_inputs(builder: SnapshotBuilder) -> None:
    """Give a snapshot builder of a format 1 snapshot its ingest log. Any other is left as it is."""
    if datasets.LOG_INDEX.has_partition(builder) or not datasets.ALL_INPUTS.select_blobs(builder):
        return
    tables = {table: load_input_table(builder, table) for table in PRIMARY_KEYS}
    races = _fix_default_circuits(
        ensure_columns(tables["races"], ["track", "circuit", "usual_circuit"], _FRAME_TIMING)
    )
    for year, rows in races.groupby(extract_dates(races["race_id"]).str[:4]):
        store_input_table(builder, "races", str(year), rows)
    tables["races"] = races.drop(columns=_FRAME_TIMING)
    tables["frame_timing"] = races[["race_id", *_FRAME_TIMING]].dropna(subset="frame_seconds")
    for table in ("starts", *(join.child.name for join in FEED_JOINS)):
        starts = ensure_columns(tables[table], numbers=["finished"])
        tables[table] = starts.assign(
            status=starts["finished"].map({0: DID_NOT_FINISH}).astype("str"), complete=1.0
        )
    parts = [build_table_records(table, {0: rows}) for table, rows in tables.items() if len(rows)]
    for date in datasets.INPUT_POSITIONS.list_values(builder):
        load_day = partial(datasets.INPUT_POSITIONS.read_arrow, builder, date)
        parts.append(build_position_records(hash_race_positions(load_day()), load_day, 0))
        chunk_name = datasets.LOG_POSITIONS.build_name(date, *parts[-1].chunks)
        builder.link_blob(chunk_name, datasets.INPUT_POSITIONS.build_name(date))
    records = Records.from_parts(parts)
    records = replace(records, index=records.index.assign(source=FORMAT_1_SOURCE))
    append_records(builder, records, FORMAT_1_LOAD)
    append_record_receipts(builder, records.index.assign(applied=True))


def _fix_default_circuits(races: pd.DataFrame) -> pd.DataFrame:
    """Store the circuit that format 1 showed for each race that names none."""
    circuit = races["circuit"].fillna(races["usual_circuit"])
    circuit = circuit.fillna(circuit.groupby(races["track"]).transform("first")).fillna(OTHER_CIRCUIT)
    return races.assign(usual_circuit=circuit.where(races["circuit"].isna()))


def load_format_1_reports(snapshot: Snapshot) -> list[FileReport]:
    """The files that format 1 had loaded. It kept their digests and dates, but not their records."""
    return [
        report for report in load_reports(snapshot, datasets.FORMAT_1_RECEIPTS) if report.status == "read"
    ]


def find_outdated_records(snapshot: Snapshot, index: pd.DataFrame, receipts: pd.DataFrame) -> pd.Series:
    """Which records of `index` may repeat what their source gave format 1 before another file corrected it.

    They are for a race with a result, on a date that both their source and a later load covered.
    """
    reports, is_outdated = load_format_1_reports(snapshot), pd.Series(False, index.index)
    unreceipted_sources = set(index["source"]) - set(receipts["source"])
    changed_reports = [report for report in reports if report.name in unreceipted_sources]
    if not changed_reports:
        return is_outdated
    starts = ensure_columns(load_input_table(snapshot, "starts"), numbers=["finish", "official_finish"])
    has_result = is_in(
        index["subject"], starts.dropna(subset=["finish", "official_finish"], how="all")["race_id"]
    )
    dates = extract_dates(index["subject"])
    for report in changed_reports:
        later_reports = [other for other in reports if other.load > report.load]
        is_candidate = has_result & (index["source"] == report.name)
        contested_dates = [
            date
            for date in dates[is_candidate].unique()
            if report.overlaps_dates(date, date)
            and any(other.overlaps_dates(date, date) for other in later_reports)
        ]
        is_outdated |= is_candidate & dates.isin(contested_dates)
    return is_outdated
