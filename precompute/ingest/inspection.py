"""How each column of a file would be read, and a mapping that says so, for `horace inspect`."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from horace.core.domain.user_columns import USER_PREFIX
from horace.core.errors import InputError
from horace.precompute.ingest.archives import list_members
from horace.precompute.ingest.file_contents import DAMAGE_ERRORS
from horace.precompute.ingest.schema_detection import Header, match_header
from horace.precompute.ingest.table_reader import open_table
from horace.precompute.mapping.column_mapping import PLAIN_COLUMNS, RACE_KEY_COLUMNS, SETTINGS, MappingSet
from horace.precompute.parsing import cell_parsers, date_parsers, limits
from horace.precompute.parsing.file_schema import TEXT, FileSchema

SAMPLE_ROWS = 500
SAMPLE_VALUES = 3  # for each column
MAX_INSPECTED_MEMBERS = 20  # of an archive, whose files mostly repeat a few headers
_REQUIRED_COLUMNS = (*RACE_KEY_COLUMNS, "program_number", "finish", "distance_m")


@dataclass(frozen=True)
class ColumnReport:
    name: str  # as the file spells it
    target: str | None  # the schema's column that it is read as
    samples: list[tuple[str, str]]  # a cell, and its parsed value or why it has none


@dataclass(frozen=True)
class Inspection:
    name: str
    header: Header
    columns: list[ColumnReport]


def inspect_file(path: Path, mappings: MappingSet, name: str = "", depth: int = 0) -> Iterator[Inspection]:
    """Inspect `path`, or each of its first members with a new header if it is an archive or a workbook."""
    name = name or path.name
    try:
        limits.check_size(path.stat().st_size, limits.MAX_FILE_BYTES)
        members = list_members(path) if depth < limits.MAX_ARCHIVE_DEPTH else None
        if members is None:
            yield _inspect_table(name, path, mappings)
            return
        seen_headers, errors = set(), []
        with tempfile.TemporaryDirectory(prefix="horace-") as directory:
            for _, (member, unpack) in zip(range(MAX_INSPECTED_MEMBERS), members, strict=False):
                unpack(member_path := Path(directory, "member"))
                try:
                    for inspection in inspect_file(
                        member_path, mappings, f"{name}/{member}".rstrip("/"), depth + 1
                    ):
                        if inspection.header.names not in seen_headers:
                            seen_headers.add(inspection.header.names)
                            yield inspection
                except InputError as error:
                    errors.append(error)
        if not seen_headers:
            raise errors[0] if errors else InputError("it is empty. Save or download it again.")
    except DAMAGE_ERRORS as error:
        raise InputError("it is cut short or damaged. Save or download it again.") from error


def _inspect_table(name: str, path: Path, mappings: MappingSet) -> Inspection:
    candidates: list[Header] = []

    def record_match(row: Sequence[str]) -> Header:
        candidates.append(match_header(row, mappings))
        return candidates[-1]

    try:
        header = open_table(path, record_match).header
    except InputError:
        if not candidates or not all(candidate.missing_columns for candidate in candidates):
            raise
        header = max(candidates, key=lambda header: (header.match_score, len(header.names)))
        if not header.names:
            raise
    rows = _read_sample(path, header)
    targets = {index: target for target, index in header.column_indices.items()}
    names = header.names or header.schema.headerless_columns
    columns = [
        ColumnReport(
            column_name, targets.get(index), _parse_samples(rows[str(index)], header, targets.get(index))
        )
        for index, column_name in enumerate(names)
        if str(index) in rows and column_name.strip()
    ]
    return Inspection(name, header, columns)


def _read_sample(path: Path, header: Header) -> pd.DataFrame:
    """The first rows below `header`, with every column under its index as text."""

    def match_every_column(row: Sequence[str]) -> Header:
        indices = {str(index): index for index, name in enumerate(row) if list(row).index(name) == index}
        schema = FileSchema("table", dict.fromkeys(indices, TEXT), {}, lambda rows, result: None)
        return Header(schema, indices) if tuple(row) == header.names else match_header([])

    table = open_table(path, match_every_column if header.names else match_header)
    rows = next(table.batches).slice(0, SAMPLE_ROWS).to_pandas()
    return rows.rename(columns={name: str(index) for name, index in table.header.column_indices.items()})


def _parse_samples(cells: pd.Series, header: Header, target: str | None) -> list[tuple[str, str]]:
    distinct_cells = list(dict.fromkeys(filter(None, map(cell_parsers.normalize_cell, cells))))
    parse = header.schema.columns[target].parse if target else cell_parsers.parse_text
    mapping = header.mapped.mapping if header.mapped else None
    if parse is date_parsers.parse_date:
        parse = date_parsers.build_date_parser(distinct_cells, mapping.date_order if mapping else None)
    replacements = mapping.values.get(target or "", {}) if mapping else {}
    samples, failures = [], []
    for cell in distinct_cells:
        try:
            value = parse(replacements.get(cell.lower(), cell))
            samples.append((cell, f"{value:g}" if isinstance(value, float) else str(value)))
        except ValueError as expected:
            failures.append((cell, f"unreadable, expected {expected}"))
    return [*samples[: SAMPLE_VALUES - bool(failures)], *failures[:1]]


def format_mapping(inspection: Inspection) -> str:
    """A mapping file that reads the columns as `inspection` does, with the other choices as comments."""
    mapped = {column.target: column.name for column in inspection.columns if column.target in PLAIN_COLUMNS}
    has_distance = any(name.startswith("distance") for name in mapped)
    missing = [
        name for name in _REQUIRED_COLUMNS if name not in mapped and not (has_distance and "distance" in name)
    ]
    others = [
        column.name
        for column in inspection.columns
        if not column.target or column.target.startswith(USER_PREFIX)
    ]
    lines = [
        "# Edit this, then: horace precompute FILE --mapping THIS_FILE",
        *(
            f"# {key} = {_quote_text(choices[0])}  # or {', '.join(map(_quote_text, choices[1:]))}"
            for key, choices in SETTINGS.items()
        ),
        "",
        "[columns]  # plain column = your column. A plain column's name gives its unit",
        *(f"{target} = {_quote_text(name)}" for target, name in mapped.items()),
        *(f'# {name} = ""' for name in missing),
        *([f"# Your other columns: {', '.join(map(_quote_text, others))}"] if others else []),
        "",
        "[constants]  # plain column = its value in every row",
        "",
        '[values.finish]  # your code = "DNF", "SCR", "DSQ" or "VOID"',
    ]
    return "\n".join(lines) + "\n"


def _quote_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # a JSON string is also a TOML string
