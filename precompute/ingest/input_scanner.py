"""Go through the inputs, and parse each file that has no matching receipt."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from horace.core.errors import InputError
from horace.core.snapshot import Snapshot, datasets
from horace.precompute.ingest.file_batches import DeferredFile, FileContent, parse_deferred_files
from horace.precompute.ingest.file_contents import (
    DAMAGE_ERRORS,
    parse_contents,
    parse_deferred_file,
    report_unusable,
)
from horace.precompute.ingest.file_loader import ParsedFile
from horace.precompute.ingest.file_reports import FileReport, load_reports
from horace.precompute.ingest.migration import load_format_1_reports
from horace.precompute.ingest.receipts import FileReceipt, get_last_load, load_file_receipts
from horace.precompute.ingest.schema_detection import FORMATS_HINT
from horace.precompute.ingest.sources import InputFile, list_input_files
from horace.precompute.ingest.stored_mappings import load_mappings
from horace.precompute.mapping.column_mapping import ColumnMapping, MappingSet
from horace.precompute.parsing import limits
from horace.precompute.parsing.file_schema import ParseWarning
from horace.precompute.parsing.options import ReadOptions


@dataclass
class IngestResult:
    """What one run has read."""

    load: int  # the run's number, which orders its records
    options: ReadOptions
    reapply: bool
    previous_receipts: dict[str, FileReceipt]  # as they were when the files were read
    mapping: ColumnMapping | None = None  # the one that the run was given
    parsed_files: list[ParsedFile] = field(default_factory=list)  # in order of application
    file_reports: list[FileReport] = field(default_factory=list)  # before the merge
    merge_notes: defaultdict[str, list[ParseWarning]] = field(
        default_factory=lambda: defaultdict(list)
    )  # by file name
    new_receipts: dict[str, FileReceipt] = field(default_factory=dict)
    reread_receipts: dict[str, FileReceipt] = field(default_factory=dict)  # of files with unchanged bytes
    new_sources: set[str] = field(default_factory=set)
    scanned_roots: set[str] = field(default_factory=set)
    empty_inputs: list[str] = field(default_factory=list)

    @property
    def reports(self) -> list[FileReport]:
        return [
            replace(report, notes=(*report.notes, *self.merge_notes.get(report.name, ())))
            for report in self.file_reports
        ]


def read_inputs(
    inputs: Sequence[str | Path],
    options: ReadOptions,
    scratch_directory: Path,
    snapshot: Snapshot,
    on_file: Callable[[str], object] = lambda name: None,
    reapply: bool = False,
    mapping: ColumnMapping | None = None,
) -> IngestResult:
    """Parse the files that `snapshot` has not had, or all of them with `reapply`.

    `scratch_directory` must last until the merge. Raises InputError if a file given by name is unusable.
    """
    listings = [(str(location), list(list_input_files(str(location)))) for location in inputs]
    result = IngestResult(
        get_last_load(snapshot) + 1, options, reapply, load_file_receipts(snapshot), mapping
    )
    scanner = _Scanner(result, scratch_directory, snapshot, on_file)
    for location, listing in listings:
        if not listing:
            result.empty_inputs.append(location)
        if not any(source.is_named for source in listing):
            result.scanned_roots.add(Path(location if "://" in location else Path(location).resolve()).name)
        for source in listing:
            scanner.scan_file(source)
    scanner.flush_pending()
    is_mapping_used = any(file.header.mapped for file in result.parsed_files)
    if mapping and result.parsed_files and not is_mapping_used:
        raise InputError(
            f"No file has the columns of the mapping {mapping.name}. Check them with `horace inspect`."
        )
    is_empty_inbox = all("://" in location and not listing for location, listing in listings)
    if not (
        result.parsed_files
        or datasets.ALL_RECEIPTS.select_blobs(snapshot)
        or datasets.ALL_INPUTS.select_blobs(snapshot)
        or is_empty_inbox
    ):
        reasons = "".join(f"\n  {report.name}: {report.reason}" for report in result.file_reports)
        raise InputError(
            f"There is no racing data to load in "
            f"{', '.join(map(str, inputs))}.{reasons or ' ' + FORMATS_HINT}"
        )
    return result


class _Scanner:
    def __init__(
        self,
        result: IngestResult,
        scratch_directory: Path,
        snapshot: Snapshot,
        on_file: Callable[[str], object],
    ) -> None:
        self._result, self._snapshot, self._on_file = result, snapshot, on_file
        self._scratch_paths = (scratch_directory / f"input-{number}" for number in count())
        self._mappings = MappingSet(result.mapping, load_mappings(snapshot))
        self._pending: list[tuple[InputFile, str, list[FileContent], FileReceipt | None]] = []
        self._stored_reports = load_reports(snapshot)
        self._reports_by_source = defaultdict(list)
        for report in self._stored_reports:
            self._reports_by_source[report.source].append(report)
        self._format_1_digests = {report.source: report.digest for report in load_format_1_reports(snapshot)}
        scratch_directory.mkdir(parents=True, exist_ok=True)

    def scan_file(self, source: InputFile) -> None:
        receipt = self._result.previous_receipts.get(source.name)
        needs_parsing = self._needs_parsing(source, receipt)
        if receipt and receipt["signature"] == source.signature and not needs_parsing:
            return self._report_unchanged(source, receipt["digest"])
        known_digest = receipt["digest"] if receipt else self._format_1_digests.get(source.name)
        digest, download_path = "", next(self._scratch_paths)
        contents: list[FileContent]
        try:
            limits.check_size(source.size, limits.MAX_FILE_BYTES)
            path = source.fetch(download_path)
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if digest == known_digest and not needs_parsing:
                return self._report_unchanged(source, digest)
            options = self._result.options.with_defaults(receipt["options"] if receipt else {})
            contents = list(
                parse_contents(source.name, path, options, self._mappings, self._scratch_paths, self._on_file)
            )
        except (InputError, OSError, *DAMAGE_ERRORS) as error:
            contents = [
                report_unusable(
                    source.name, error, download_path if download_path.exists() else Path(source.location)
                )
            ]
        finally:
            download_path.unlink(missing_ok=True)
        self._pending.append((source, digest, contents, receipt))
        is_deferred = any(isinstance(item, DeferredFile) for item in contents)
        return self.flush_pending() if source.is_named and not is_deferred else None

    def flush_pending(self) -> None:
        """Parse the deferred files of the scanned sources, and add every source's contents in order."""
        outcomes = parse_deferred_files(
            [item for _, _, contents, _ in self._pending for item in contents],
            partial(parse_deferred_file, mappings=self._mappings, scratch_paths=self._scratch_paths),
            self._scratch_paths,
        )
        for source, digest, contents, receipt in self._pending:
            contents = [
                outcomes.get(item.path, item) if isinstance(item, DeferredFile) else item for item in contents
            ]
            self._add_contents(source, digest, contents, receipt)
        self._pending.clear()

    def _describe_options(self, receipt: FileReceipt | None) -> dict[str, object]:
        """The run's read options as a receipt stores them, over those of an earlier `receipt`."""
        mapping = {"mapping": self._result.mapping.digest} if self._result.mapping else {}
        return (receipt["options"] if receipt else {}) | self._result.options.to_document() | mapping

    def _needs_parsing(self, source: InputFile, receipt: FileReceipt | None) -> bool:
        """Whether the file must be parsed even if its bytes are unchanged."""
        stored_options = receipt["options"] if receipt else {}
        if self._result.reapply or not self._describe_options(None).items() <= stored_options.items():
            return True
        if not source.is_named or receipt is None:
            return False
        # The summary says which records of a file given by name differ from the cache, if any can.
        later_reports = [report for report in self._stored_reports if report.load > receipt["load"]]
        own_reports = self._reports_by_source[source.name]
        return receipt["snapshot"] < self._snapshot.last_retraction or any(
            report.overlaps_dates(*later.date_range) for later in later_reports for report in own_reports
        )

    def _report_unchanged(self, source: InputFile, digest: str) -> None:
        reports = [report for report in self._reports_by_source[source.name] if report.digest == digest]
        self._result.file_reports += [
            replace(report, status="unchanged") if report.status == "read" else report
            for report in reports or [FileReport(source.name, "read", source=source.name)]
        ]

    def _add_contents(
        self,
        source: InputFile,
        digest: str,
        contents: list[FileContent],
        receipt: FileReceipt | None,
    ) -> None:
        """A DeferredFile in `contents` was parsed in a batch, whose first file has the tables and report."""
        result = self._result

        def add_provenance(report: FileReport) -> FileReport:
            return replace(report, source=source.name, digest=digest, load=result.load)

        parsed = [
            replace(item, report=add_provenance(item.report))
            for item in contents
            if isinstance(item, ParsedFile)
        ]
        reports = [
            add_provenance(item.report if isinstance(item, ParsedFile) else item)
            for item in contents
            if not isinstance(item, DeferredFile)
        ]
        has_data = any(not isinstance(item, FileReport) for item in contents)
        if source.is_named and not has_data:
            reported = min(reports, key=lambda report: report.status != "failed")
            raise InputError(f"{source.location}{reported.name.removeprefix(source.name)}: {reported.reason}")
        options = self._describe_options(receipt)
        is_reread = receipt is not None and (receipt["digest"], receipt["options"]) == (digest, options)
        if has_data:
            (result.reread_receipts if is_reread else result.new_receipts)[source.name] = FileReceipt(
                signature=source.signature,
                digest=digest,
                options=options,
                load=result.load,
                snapshot=self._snapshot.number,
            )
        if is_reread and not result.reapply:
            reports = [
                replace(report, status="unchanged") if report.status == "read" else report
                for report in reports
            ]
        elif all(report.digest != digest for report in self._reports_by_source[source.name]):
            result.new_sources.add(source.name)
        result.parsed_files += parsed
        result.file_reports += reports
