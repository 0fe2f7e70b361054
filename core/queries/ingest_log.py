"""The outcome of ingestion: a report for each file, and the issues found in files and races."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from horace.core.domain.results import is_running_rejected
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.snapshot import datasets

FILE_STATUSES = ("failed", "read", "ignored")  # in sort order
COUNT_COLUMNS = ("races", "starts", "calls", "positions")
DATA_LOSS_KINDS = ("failed", "set aside", "waiting")  # the kinds of issue that leave races unloaded


def _load_report_documents(repository: SnapshotRepository) -> list[dict[str, Any]]:
    """Return the stored file reports, latest load first."""
    reports = datasets.FILE_REPORTS.read_json(repository.snapshot, default=[])
    return sorted(reports, key=lambda report: -report["load"])


@cached_query
def load_file_reports(repository: SnapshotRepository) -> pd.DataFrame:
    """Return a row for each file, in the order of `FILE_STATUSES` and then latest load first."""
    reports = sorted(
        _load_report_documents(repository), key=lambda report: FILE_STATUSES.index(report["status"])
    )
    rows = [
        {
            "name": report["name"],
            "status": report["status"],
            "kind": report["kind"] or None,
            "rows": report["rows"] or None,
            **{column: report["counts"].get(column) for column in COUNT_COLUMNS},
            **dict(zip(("first_date", "last_date"), report["days"], strict=False)),
        }
        for report in reports
    ]
    return pd.DataFrame(
        rows, columns=["name", "status", "kind", "rows", *COUNT_COLUMNS, "first_date", "last_date"]
    )


@cached_query
def load_ingest_issues(repository: SnapshotRepository) -> pd.DataFrame:
    """Return the issues of every circuit.

    The columns are `kind`, `subject` (a file, circuit or race id), `text` and `races` (a tuple of race ids).
    """
    rows: list[tuple[str, str, str, tuple[str, ...]]] = []
    for report in _load_report_documents(repository):
        if report["reason"]:
            rows.append((report["status"], report["name"], report["reason"], ()))
        rows += [
            (note["kind"], report["name"], note["text"], tuple(note["races"])) for note in report["notes"]
        ]
    for circuit in repository.list_circuits():
        races = repository.load_races(circuit).dropna(subset="problem")
        rows += [
            ("set aside", circuit, f"{race.problem}. Its result is kept", (race.race_id,))
            if is_rejected
            else ("implausible", circuit, race.problem, (race.race_id,))
            for race, is_rejected in zip(races.itertuples(), is_running_rejected(races), strict=True)
        ]
    waiting_races = datasets.WAITING_RACES.read_json(repository.snapshot, default={})
    rows += [("waiting", race_id, f"It needs {missing}", ()) for race_id, missing in waiting_races.items()]
    return pd.DataFrame(rows, columns=["kind", "subject", "text", "races"])


def select_stored_race_ids(repository: SnapshotRepository, race_ids: Collection[str]) -> set[str]:
    """Return those of `race_ids` that any circuit contains."""
    stored_ids = (repository.load_races(circuit)["race_id"] for circuit in repository.list_circuits())
    return {race_id for ids in stored_ids for race_id in ids[ids.isin(race_ids)]}
