"""From users' files to the standard tables of a snapshot, by way of an ingest log of race records."""

from horace.precompute.ingest.input_scanner import IngestResult, read_inputs
from horace.precompute.ingest.input_tables import hash_input_years
from horace.precompute.ingest.merge import forget_races, merge_files
from horace.precompute.ingest.migration import migrate_inputs
from horace.precompute.ingest.positions import load_positions
from horace.precompute.ingest.snapshot_merge import merge_snapshot
from horace.precompute.ingest.standard_tables import (
    StandardTables,
    load_race_ids,
    load_standard_tables,
    load_waiting_races,
)
from horace.precompute.ingest.summary import format_summary, has_failures
from horace.precompute.parsing.options import ReadOptions

__all__ = [
    "IngestResult",
    "ReadOptions",
    "StandardTables",
    "forget_races",
    "format_summary",
    "has_failures",
    "hash_input_years",
    "load_positions",
    "load_race_ids",
    "load_standard_tables",
    "load_waiting_races",
    "merge_files",
    "merge_snapshot",
    "migrate_inputs",
    "read_inputs",
]
