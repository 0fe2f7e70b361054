"""The input tables as a pure function of the ingest log."""

from collections.abc import Collection

import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.snapshot import SnapshotBuilder
from horace.precompute.ingest.feeds import FEED_JOINS, UNDATED_TABLES
from horace.precompute.ingest.ingest_log import load_records
from horace.precompute.ingest.input_tables import (
    YEARLY_TABLES,
    ensure_columns,
    extract_dates,
    replace_races,
    replace_subjects,
)
from horace.precompute.ingest.joins import find_joined_races, join_children
from horace.precompute.ingest.position_merging import rebuild_day_positions
from horace.precompute.ingest.records import (
    POSITIONS_TABLE,
    Records,
    compute_partitions,
)
from horace.precompute.ingest.standard_tables import store_waiting_races
from horace.precompute.ingest.start_merging import MergeNotice, merge_starts
from horace.precompute.ingest.upserts import merge_rows, merge_sections


def rebuild_input_tables(builder: SnapshotBuilder, changed: pd.DataFrame) -> list[MergeNotice]:
    """Replay the log for every subject in the record index `changed`, and store the result."""
    is_dated = ~changed["table"].isin(UNDATED_TABLES)
    race_ids = set(changed["subject"][is_dated & (changed["table"] != POSITIONS_TABLE)].tolist())
    race_ids |= find_joined_races(builder, changed)
    for table, subjects in changed["subject"][~is_dated].groupby(changed["table"]):
        if all(table != join.child.name for join in FEED_JOINS):
            _rebuild_feed_table(builder, str(table), subjects)
    race_ids |= find_joined_races(builder, changed)  # a corrected parent may name another race

    records = load_records(builder, set(compute_partitions(changed[is_dated])) | list_months(race_ids))
    positions = records.index[records.index["table"] == POSITIONS_TABLE]
    position_dates = extract_dates(positions["subject"])
    for date in extract_dates(changed["subject"][changed["table"] == POSITIONS_TABLE]).unique():
        rebuild_day_positions(builder, date, positions[position_dates == date])

    joined = [part for join in FEED_JOINS for part in join_children(builder, join, race_ids, changed)]
    records = Records.from_parts([records.select_where(is_in(records.index["subject"], race_ids)), *joined])
    notices: list[MergeNotice] = []
    years = {month[:4] for month in list_months(race_ids)}
    for table, rows in compute_race_tables(records, notices).items():
        row_years = extract_dates(rows["race_id"]).str[:4]
        for year in years:
            replace_races(builder, table, year, race_ids, rows[row_years == year])
    store_waiting_races(builder)
    return notices


def compute_race_tables(records: Records, notices: list[MergeNotice]) -> dict[str, pd.DataFrame]:
    """Each of YEARLY_TABLES for the races in `records`."""
    order = records.index.sort_values(["load", "sequence"], kind="stable", ignore_index=True)
    records = Records(order, records.rows)
    tables = {
        "races": _merge_races(records),
        "starts": merge_starts(records.get_rows("starts"), notices),
        "sections": merge_sections(records.get_rows("sections")),
    }
    return tables | {
        table: merge_rows(table, records.get_rows(table)) for table in YEARLY_TABLES if table not in tables
    }


def _merge_races(records: Records) -> pd.DataFrame:
    rows = ensure_columns(records.get_rows("races"), ["circuit", "usual_circuit"])
    first_circuits = rows.groupby("race_id")["circuit"].first()
    default_circuits = records.index.groupby("subject")["default_circuit"].first()
    timing = merge_rows("frame_timing", records.get_rows("frame_timing"))
    races = merge_rows("races", rows).merge(timing, how="left", on="race_id")
    circuit = races["race_id"].map(first_circuits).astype("str")
    usual_circuit = races["usual_circuit"].fillna(races["race_id"].map(default_circuits).astype("str"))
    return races.assign(circuit=circuit, usual_circuit=usual_circuit.where(circuit.isna()))


def list_months(race_ids: Collection[str]) -> set[str]:
    return set(extract_dates(pd.Series(list(race_ids), dtype="str")).str[:7].unique())


def _rebuild_feed_table(builder: SnapshotBuilder, table: str, subjects: Collection[str]) -> None:
    records = load_records(builder, [table])
    rows = records.select_where(is_in(records.index["subject"], subjects)).get_rows(table)
    replace_subjects(builder, table, subjects, merge_rows(table, rows))
