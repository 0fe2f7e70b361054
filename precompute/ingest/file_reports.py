"""What became of each file, for the job's summary and the data page."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.dataset_types import JsonDataset
from horace.precompute.parsing.file_schema import ParseWarning

MAX_STORED_RACES = 50  # for each note, and merge notes for each file, so that the document stays small


@dataclass(frozen=True)
class FileReport:
    name: str
    status: str  # read, unchanged, ignored or failed
    kind: str = ""  # the name of its file schema
    reason: str = ""  # why it was ignored or failed
    row_count: int = 0
    counts: dict[str, int] = field(default_factory=dict)  # of races, starts, positions and so on
    date_range: tuple[str, ...] = ()  # the first and the last race day, if known
    notes: tuple[ParseWarning, ...] = ()
    source: str = ""  # the file on disk that it is, or was unpacked from
    digest: str = ""  # of that file
    load: int = 0  # the number of the run that read it

    @classmethod
    def from_document(cls, entry: dict[str, Any]) -> Self:
        return cls(
            name=entry["name"],
            status=entry["status"],
            kind=entry["kind"],
            reason=entry["reason"],
            row_count=entry["rows"],
            counts=entry["counts"],
            date_range=tuple(entry["days"]),
            notes=tuple(
                ParseWarning(note["kind"], note["text"], tuple(note["races"])) for note in entry["notes"]
            ),
            source=entry["source"],
            digest=entry["digest"],
            load=entry["load"],
        )

    def to_document(self) -> dict[str, Any]:
        merge_notes = [note for note in self.notes if note.kind == "merged"][:MAX_STORED_RACES]
        notes = [*(note for note in self.notes if note.kind != "merged"), *merge_notes]
        return {
            "name": self.name,
            "status": self.status,
            "kind": self.kind,
            "reason": self.reason,
            "rows": self.row_count,
            "counts": self.counts,
            "days": self.date_range,
            "notes": [
                {"kind": note.kind, "text": note.text, "races": note.races[:MAX_STORED_RACES]}
                for note in notes
            ],
            "source": self.source,
            "digest": self.digest,
            "load": self.load,
        }

    def overlaps_dates(self, first_date: str = "", last_date: str = "9999") -> bool:
        """Whether it may hold races between these dates. A file without dates may bear on any."""
        return not self.date_range or (self.date_range[0] <= last_date and first_date <= self.date_range[1])

    def covers_dates(self, other: Self) -> bool:
        """Whether its dates include all of those of `other`, which must be known."""
        ours, theirs = self.date_range, other.date_range
        return bool(ours and theirs) and ours[0] <= theirs[0] and theirs[1] <= ours[1]


def load_reports(snapshot: Snapshot, dataset: JsonDataset = datasets.FILE_REPORTS) -> list[FileReport]:
    return [FileReport.from_document(entry) for entry in dataset.read_json(snapshot, default=[])]


def store_reports(
    builder: SnapshotBuilder, reports: Iterable[FileReport], dataset: JsonDataset = datasets.FILE_REPORTS
) -> None:
    unique = {(report.name, report.load, report.digest): report for report in reports}
    if unique or dataset.has_partition(builder):
        dataset.write_json(builder, document=[unique[key].to_document() for key in sorted(unique)])


def update_reports(
    stored: list[FileReport],
    current: list[FileReport],
    scanned_roots: Collection[str],
    applied_race_ids: Collection[str],
) -> list[FileReport]:
    """Combine the `stored` reports with a run's `current` ones, dropping the problems that are now solved.

    `scanned_roots` are the names of the directories and prefixes that the run listed in full.
    """
    stored_keys = {(report.name, report.digest, report.status) for report in stored}
    current_keys = {(report.name, report.digest, report.status) for report in current}
    new = [
        report
        for report in current
        if report.status == "read"
        or (report.status != "unchanged" and (report.name, report.digest, report.status) not in stored_keys)
    ]
    new_by_name = {report.name: report for report in new}
    read_reports = [report for report in (*stored, *new) if report.status == "read"]
    current_sources = {report.source for report in current}

    def is_obsolete(report: FileReport) -> bool:
        successor = new_by_name.get(report.name)
        if report.status == "read":
            is_reread = successor is not None and successor.status == "read"
            return bool(is_reread and successor and (not report.date_range or successor.covers_dates(report)))
        if (report.name, report.digest, report.status) in current_keys:
            return False
        if report.status == "failed" and report.date_range:  # its days stay listed until a file has them
            is_repeated = successor is not None and successor.covers_dates(report)
            return is_repeated or any(
                other.load >= report.load and other.covers_dates(report) for other in read_reports
            )
        return report.source in current_sources or report.source.partition("/")[0] in scanned_roots

    def drop_solved_notes(report: FileReport) -> FileReport:
        notes = (
            note for note in report.notes if note.kind != "set aside" or note.races[0] not in applied_race_ids
        )
        return replace(report, notes=tuple(notes))

    return [*(drop_solved_notes(report) for report in stored if not is_obsolete(report)), *new]
