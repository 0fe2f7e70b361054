"""Parse many small files that share a header as one file, because each parse has a large fixed cost."""

import csv
import io
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, batched
from pathlib import Path, PurePosixPath

from horace.precompute.ingest.feeds import SCHEMAS
from horace.precompute.ingest.file_loader import ParsedFile
from horace.precompute.ingest.file_reports import FileReport
from horace.precompute.ingest.schema_detection import UnsupportedFileError, match_header
from horace.precompute.mapping.column_mapping import MappingSet
from horace.precompute.parsing import limits
from horace.precompute.parsing.options import ReadOptions

MAX_FILE_BYTES = limits.MB // 2  # a day's results are far smaller
MIN_BATCH_FILES = 8  # fewer are quick enough one at a time
MAX_BATCH_FILES = 1000


@dataclass(frozen=True)
class DeferredFile:
    """A small CSV file of a schema that `is_batchable`, copied to `path`."""

    name: str
    path: Path
    options: ReadOptions
    header_line: bytes
    row_count: int


type FileContent = ParsedFile | FileReport | DeferredFile
type FileParser = Callable[[DeferredFile], ParsedFile | FileReport]


def defer_file(
    name: str, path: Path, options: ReadOptions, mappings: MappingSet, scratch_paths: Iterator[Path]
) -> DeferredFile | None:
    """Return None if the file must be parsed alone. Raise UnsupportedFileError for a day without rows."""
    if path.stat().st_size > MAX_FILE_BYTES:
        return None
    content = path.read_bytes()
    header_line, _, body = content.partition(b"\n")
    try:
        rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True))
    except UnicodeDecodeError, csv.Error:
        return None
    names = tuple(rows[0] if rows else ())
    if not any(rows[1:]):
        if len(names) > 1 and any(s.is_batchable and s.columns.keys() >= set(names) for s in SCHEMAS):
            raise UnsupportedFileError("it has a header and no rows, as on a day without racing.")
        return None
    if not body.endswith(b"\n") or not _is_batchable(names) or mappings.list_candidates(names):
        return None
    (copy_path := next(scratch_paths)).write_bytes(content)
    return DeferredFile(name, copy_path, options, header_line, len(rows) - 1)


@cache
def _is_batchable(names: tuple[str, ...]) -> bool:
    header = match_header(names)
    return header.schema.is_batchable and not header.missing_columns


def parse_deferred_files(
    contents: Sequence[FileContent], parse: FileParser, scratch_paths: Iterator[Path]
) -> dict[Path, ParsedFile | FileReport]:
    """Return the outcome of each batch in `contents`, by the `path` of its first DeferredFile.

    No batch spans a ParsedFile, which may correct the files before it.
    """
    groups: defaultdict[tuple[object, ...], list[DeferredFile]] = defaultdict(list)
    parsed_count = 0
    for item in contents:
        parsed_count += isinstance(item, ParsedFile)
        if isinstance(item, DeferredFile):
            groups[parsed_count, item.header_line, item.options].append(item)
    outcomes: dict[Path, ParsedFile | FileReport] = {}
    for files in groups.values():
        for batch in batched(files, MAX_BATCH_FILES, strict=False):
            outcomes |= _parse_batch(batch, parse, scratch_paths)
    return outcomes


def _parse_batch(
    files: Sequence[DeferredFile], parse: FileParser, scratch_paths: Iterator[Path]
) -> dict[Path, ParsedFile | FileReport]:
    """A batch with a fault, or with files that disagree, is bisected until those files are parsed apart."""
    if len(files) < MIN_BATCH_FILES:
        return {file.path: parse(file) for file in files}
    joined = replace(files[0], name=f"{files[0].name} and the files like it", path=next(scratch_paths))
    with joined.path.open("wb") as output:
        output.write(joined.header_line + b"\n")
        output.writelines(file.path.read_bytes().partition(b"\n")[2] for file in files)
    outcome = parse(joined)
    joined.path.unlink()
    if (
        isinstance(outcome, ParsedFile)
        and outcome.report.row_count == sum(file.row_count for file in files)
        and all(note.kind != "set aside" for note in outcome.report.notes)
    ):
        notes = tuple(replace(note, text=_locate_rows(note.text, files)) for note in outcome.report.notes)
        counts = {"files": len(files)} | outcome.report.counts
        return {files[0].path: replace(outcome, report=replace(outcome.report, notes=notes, counts=counts))}
    middle = len(files) // 2
    first_outcomes = _parse_batch(files[:middle], parse, scratch_paths)
    return first_outcomes | _parse_batch(files[middle:], parse, scratch_paths)


def _locate_rows(text: str, files: Sequence[DeferredFile]) -> str:
    """Replace each row number of the joined file in `text` with a file's name and its own row number."""
    offsets = list(accumulate((file.row_count for file in files[:-1]), initial=0))

    def format_location(match: re.Match[str]) -> str:
        row_number = int(match[0].replace(",", ""))
        index = bisect_right(offsets, row_number - 2) - 1  # the first row of data is row 2
        return f"{row_number - offsets[index]:,} of {PurePosixPath(files[index].name).name}"

    return re.sub(r"(?<=\brow )\d+(,\d{3})*", format_location, text)
