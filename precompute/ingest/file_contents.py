"""Parse a file or each member of an archive, and report those that cannot be used."""

import csv
import gzip
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from horace.core.errors import InputError
from horace.precompute.ingest.archives import list_members
from horace.precompute.ingest.file_batches import DeferredFile, FileContent, defer_file
from horace.precompute.ingest.file_loader import ParsedFile, parse_file
from horace.precompute.ingest.file_reports import FileReport
from horace.precompute.ingest.schema_detection import UnsupportedFileError
from horace.precompute.mapping.column_mapping import MappingSet
from horace.precompute.parsing import date_parsers, limits
from horace.precompute.parsing.options import ReadOptions

# What the libraries raise for bytes that are not what they claim to be.
DAMAGE_ERRORS = (
    gzip.BadGzipFile,
    EOFError,
    UnicodeError,
    RecursionError,
    NotImplementedError,
    ParseError,
    csv.Error,
    zlib.error,
    zipfile.BadZipFile,
    pa.ArrowException,
)
DATE_SAMPLE_BYTES = 1 << 16
_DATE = re.compile(rb"\b(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})\b")


def parse_contents(
    name: str,
    path: Path,
    options: ReadOptions,
    mappings: MappingSet,
    scratch_paths: Iterator[Path],
    on_file: Callable[[str], object],
    depth: int = 0,
) -> Iterator[FileContent]:
    """An OSError, such as a full disk, is raised and not reported, so that the whole source is retried."""
    on_file(name)
    archive_members = list_members(path)
    if archive_members is None:
        deferred = defer_file(name, path, options, mappings, scratch_paths)
        yield deferred or parse_file(name, path, options, mappings, next(scratch_paths))
        return
    if depth == limits.MAX_ARCHIVE_DEPTH:
        raise InputError(f"it is packed over the limit of {depth} archives deep. Unpack it first.")
    member_path = None
    for member, unpack in archive_members:
        member_name, member_path = f"{name}/{member}".removesuffix("/"), next(scratch_paths)
        try:
            unpack(member_path)
            yield from parse_contents(
                member_name, member_path, options, mappings, scratch_paths, on_file, depth + 1
            )
        except (InputError, *DAMAGE_ERRORS) as error:
            yield report_unusable(member_name, error, member_path)
        finally:
            member_path.unlink(missing_ok=True)
    if member_path is None:
        raise InputError("it is empty. Save or download it again.")


def parse_deferred_file(
    file: DeferredFile, mappings: MappingSet, scratch_paths: Iterator[Path]
) -> ParsedFile | FileReport:
    try:
        return parse_file(file.name, file.path, file.options, mappings, next(scratch_paths))
    except (InputError, *DAMAGE_ERRORS) as error:
        return report_unusable(file.name, error, file.path)


def report_unusable(name: str, error: BaseException, path: Path) -> FileReport:
    if isinstance(error, UnsupportedFileError):
        return FileReport(name, "ignored", reason=str(error))
    if isinstance(error, InputError):
        reason = str(error)
    elif isinstance(error, OSError) and error.strerror:
        reason = f"{error.strerror.lower()}. Put that right, and run this again."
    else:
        cause = ascii(str(error).partition("\n")[0][:120])
        reason = f"it is cut short or damaged ({cause}). Save or download it again."
    return FileReport(name, "failed", reason=reason, date_range=_sample_date_range(path))


def _sample_date_range(path: Path) -> tuple[str, ...]:
    """The first and last date in the head of a damaged file: the days that are missing because of it."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        spellings = {match.decode() for match in _DATE.findall(file.read(DATE_SAMPLE_BYTES))}
        race_days = list(map(date_parsers.build_date_parser(spellings, None), spellings))
        return min(race_days), max(race_days)
    return ()
