"""The job's summary of its input files, and whether they count as a failure."""

from collections.abc import Sequence

from horace.precompute.ingest.file_reports import FileReport
from horace.precompute.ingest.input_scanner import IngestResult
from horace.precompute.parsing.file_schema import ParseWarning

MAX_LISTED_RACES = 3  # in one note
MAX_LISTED_MERGE_NOTES = 20  # for one file


def format_summary(result: IngestResult) -> list[str]:
    lines = [
        f"{location} has no files. Check the path, if you expected some." for location in result.empty_inputs
    ]
    for report in result.reports:
        if report.status == "read":
            counts = ", ".join(
                f"{count:,} {name.removesuffix('s') if count == 1 else name}"
                for name, count in report.counts.items()
            )
            lines += [f"Read {report.name} ({report.kind}): {counts}", *_format_notes(report.notes)]
        elif report.status != "unchanged":
            verb = "Ignored" if report.status == "ignored" else "Could not read"
            lines.append(f"{verb} {report.name}: {report.reason}")
        elif merge_notes := result.merge_notes.get(report.name):
            lines += [f"Already loaded {report.name}", *_format_notes(merge_notes)]
    if unchanged_count := sum(report.status == "unchanged" for report in result.reports):
        lines.append(
            f"Already loaded, and unchanged: {unchanged_count:,} file{'' if unchanged_count == 1 else 's'}"
        )
    if _is_every_new_file_ignored(result):
        lines.append("No new file held racing data.")
    return lines


def has_failures(result: IngestResult) -> bool:
    """Whether a file was damaged, a race was rejected, or every new file was ignored."""
    return _is_every_new_file_ignored(result) or any(map(_has_loss, result.reports))


def _has_loss(report: FileReport) -> bool:
    has_rejection = report.status == "read" and any(note.kind == "set aside" for note in report.notes)
    return report.status == "failed" or has_rejection


def _is_every_new_file_ignored(result: IngestResult) -> bool:
    statuses = {report.status for report in result.reports if report.source in result.new_sources}
    return statuses == {"ignored"}


def _format_notes(notes: Sequence[ParseWarning]) -> list[str]:
    merge_notes = [note for note in notes if note.kind == "merged"]
    listed = [*(note for note in notes if note.kind != "merged"), *merge_notes[:MAX_LISTED_MERGE_NOTES]]
    lines = [f"  {_format_note(note)}" for note in listed]
    if len(listed) < len(notes):
        lines.append(f"  And {len(notes) - len(listed):,} more notes on stored races")
    return lines


def _format_note(note: ParseWarning) -> str:
    if note.kind == "set aside":
        return f"Set aside {note.races[0]}: {note.text}."
    if note.kind == "merged":
        return f"{note.races[0]}: {note.text}."
    extra_count = len(note.races) - MAX_LISTED_RACES
    more = f" and {extra_count:,} more" if extra_count > 0 else ""
    location = f" (in {', '.join(note.races[:MAX_LISTED_RACES])}{more})" if note.races else ""
    return f"{'Left unknown' if note.kind == 'unknown' else note.kind.capitalize()}. {note.text}{location}"
