"""`horace template`: write examples of the plain format."""

from pathlib import Path
from typing import Annotated

import typer

from horace.core.errors import InputError


def write_template(
    output_directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write them.")],
) -> None:
    """Write small examples of the plain format: results, sections and positions."""
    from horace.precompute.readers.plain_template import build_template_tables

    tables_by_path = {
        output_directory / f"{name}.csv": table for name, table in build_template_tables().items()
    }
    if existing_paths := [path for path in tables_by_path if path.exists()]:
        raise InputError(
            f"{existing_paths[0]} already exists. Choose another directory, so that it is not overwritten."
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    for path, table in tables_by_path.items():
        table.to_csv(path, index=False)
        typer.echo(f"Wrote {path}", err=True)
    typer.echo(
        f"The races are invented. Put your own in their place, then: horace precompute {output_directory}",
        err=True,
    )
