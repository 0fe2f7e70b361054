"""Zips, gzip and workbooks as plain files, recognised by their content and unpacked within the limits."""

import csv
import gzip
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any

from horace.core.errors import InputError
from horace.precompute.ingest.schema_detection import UnsupportedFileError
from horace.precompute.ingest.sources import is_system_file
from horace.precompute.parsing import limits
from horace.precompute.parsing.cell_parsers import format_typed_number

ArchiveMember = tuple[str, Callable[[Path], None]]  # a name, and how to write its bytes to a place

CHUNK_BYTES = 1 << 20
MIN_SUSPECT_BYTES = 50 * limits.MB  # below this, no ratio of packing is suspect
WORKBOOK_MEMBER = "xl/workbook.xml"
OFFICE_DOCUMENT_MEMBERS = {"mimetype", "[Content_Types].xml"}


def list_members(path: Path) -> Iterator[ArchiveMember] | None:
    """The members of an archive or workbook, or None for another file. A gzip's one member has no name."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic.startswith(b"\x1f\x8b"):
        return iter([("", partial(_copy_member, partial(gzip.open, path), _get_max_unpacked_bytes(path)))])
    if magic in (b"PK\x03\x04", b"PK\x05\x06"):
        return _list_zip_members(path)
    return None


def _get_max_unpacked_bytes(path: Path) -> int:
    return min(
        limits.MAX_UNPACKED_BYTES, max(MIN_SUSPECT_BYTES, limits.MAX_COMPRESSION_RATIO * path.stat().st_size)
    )


def _check_unpacked_size(unpacked_bytes: int, max_bytes: int) -> None:
    limits.check_size(unpacked_bytes, limits.MAX_UNPACKED_BYTES, "it unpacks to")
    if unpacked_bytes > max_bytes:
        raise InputError(
            f"it unpacks to over the limit of {limits.MAX_COMPRESSION_RATIO} times its size. Unpack it first."
        )


def _copy_member(
    open_compressed: Callable[[], IO[bytes] | BufferedIOBase], max_bytes: int, output_path: Path
) -> None:
    with open_compressed() as compressed, output_path.open("wb") as file:
        while chunk := compressed.read(CHUNK_BYTES):
            file.write(chunk)
            _check_unpacked_size(file.tell(), max_bytes)


def _list_zip_members(path: Path) -> Iterator[ArchiveMember]:
    with zipfile.ZipFile(path) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: (entry.date_time, entry.filename))
        unpacked_bytes = sum(entry.file_size for entry in entries)
        _check_unpacked_size(unpacked_bytes, _get_max_unpacked_bytes(path))
        if len(entries) > limits.MAX_ARCHIVE_FILES:
            raise InputError(f"it holds over the limit of {limits.MAX_ARCHIVE_FILES:,} files. Split it.")
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError("it is locked with a password. Unpack it first.")
        if WORKBOOK_MEMBER in archive.namelist():
            limits.check_size(unpacked_bytes, limits.MAX_WORKBOOK_BYTES, "as a workbook it unpacks to")
            yield from _list_worksheets(path)
            return
        if OFFICE_DOCUMENT_MEMBERS.intersection(archive.namelist()):
            raise UnsupportedFileError(
                "it is an office document other than an xlsx workbook. Save it as xlsx or CSV."
            )
        for entry in entries:
            if not entry.is_dir() and not is_system_file(entry.filename):
                yield entry.filename, partial(_copy_member, partial(archive.open, entry), entry.file_size)


@contextmanager
def _translate_workbook_errors() -> Iterator[None]:
    """openpyxl has no error of its own for a workbook whose parts are missing or wrong."""
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise zipfile.BadZipFile(error) from error


def _list_worksheets(path: Path) -> Iterator[ArchiveMember]:
    import openpyxl  # slow to import, and seldom needed

    with path.open("rb") as file, _translate_workbook_errors():
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs write them wrongly
            if any(any(row) for row in sheet.values):
                yield sheet.title, partial(_write_csv, sheet)


@_translate_workbook_errors()
def _write_csv(sheet: Any, output_path: Path) -> None:
    rows = [
        row[: max((index + 1 for index, cell in enumerate(row) if cell is not None), default=0)]
        for row in sheet.values
    ]
    width = max(map(len, rows))
    limits.check_size(width * len(rows), limits.MAX_WORKBOOK_BYTES, "as text it is")
    with output_path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([*map(_format_cell, row), *[None] * (width - len(row))] for row in rows)


def _format_cell(cell: Any) -> Any:
    return format_typed_number(cell) if isinstance(cell, float) else cell
