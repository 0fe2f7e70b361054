"""`horace inspect`: show how a file would be read, and write a mapping to edit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from horace.cli.options import MappingOption
from horace.core.errors import InputError

if TYPE_CHECKING:
    from horace.precompute.ingest.inspection import Inspection

MAX_CELL_CHARACTERS = 32


def inspect_columns(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="A table of results.")
    ],
    output_path: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MAPPING", dir_okay=False, help="The mapping file to write."),
    ] = None,
    mapping_path: MappingOption = None,
) -> None:
    """Show how each column of a file would be read, and write a mapping file to edit."""
    from horace.precompute.ingest.inspection import format_mapping, inspect_file
    from horace.precompute.mapping.column_mapping import ColumnMapping, MappingSet

    if output_path and output_path.exists():
        raise InputError(f"{output_path} already exists. Choose another name, so that it is not overwritten.")
    mappings = MappingSet(ColumnMapping.from_file(mapping_path) if mapping_path else None)
    try:
        inspections = list(inspect_file(path, mappings))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    typer.echo("\n\n".join("\n".join(_format_inspection(inspection)) for inspection in inspections))
    if output_path:
        output_path.write_text(format_mapping(inspections[0]), encoding="utf-8")
        typer.echo(
            f"Wrote {output_path}. Edit it, then: horace precompute {path} --mapping {output_path}", err=True
        )
    else:
        typer.echo("To read it otherwise, add -o MAPPING and edit that file.", err=True)


def _format_inspection(inspection: Inspection) -> list[str]:
    header = inspection.header
    missing = f", but it lacks {', '.join(header.missing_columns)}" if header.missing_columns else ""
    rows = [("Column", "Read as", "Samples")] + [
        (
            _shorten_cell(column.name),
            column.target or "(not read)",
            "; ".join(
                _shorten_cell(cell) + ("" if value == cell else f" -> {value}")
                for cell, value in column.samples
            ),
        )
        for column in inspection.columns
    ]
    name_width, target_width = (max(len(row[index]) for row in rows) for index in (0, 1))
    table = [
        f"  {name:{name_width}}  {target:{target_width}}  {samples}".rstrip()
        for name, target, samples in rows
    ]
    return [f"{inspection.name}: {header.schema.name}{missing}", *table]


def _shorten_cell(cell: str) -> str:
    text = "".join(filter(str.isprintable, cell))
    return text if len(text) <= MAX_CELL_CHARACTERS else f"{text[: MAX_CELL_CHARACTERS - 1]}…"
