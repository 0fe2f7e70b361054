"""`horace export`: one table as CSV or Parquet."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from horace.cli.options import CacheOption, open_cache


def _declare_option(metavar: str, help_text: str, panel: str = "Filters") -> Any:
    return typer.Option(metavar=metavar, help=help_text, rich_help_panel=panel)


_NON_EXPORT_PARAMETERS = ("table", "cache_directory", "output")
_RANKING_PANEL = "Ranking, for jockeys, horses and pairs"


def export_table(
    context: typer.Context,
    table: Annotated[
        str,
        typer.Argument(
            help="races, rides, frames, features, shap, jockeys, horses, pairs, forecasts or metrics."
        ),
    ],
    cache_directory: CacheOption,
    race: Annotated[str | None, typer.Option(metavar="ID", help="Only this race: BEL-2019-06-08-3.")] = None,
    circuit: Annotated[str | None, typer.Option(metavar="NAME", help="Only this circuit.")] = None,
    decay: Annotated[
        float | None, typer.Option(metavar="D", help="DaEFP's decay.", show_default="0.003")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", dir_okay=False, help="A .csv or .parquet file."),
    ] = None,
    track: Annotated[str | None, _declare_option("CODE", "Only this track: BEL.")] = None,
    surface: Annotated[str | None, _declare_option("NAME", "Only this surface: turf.")] = None,
    distance: Annotated[str | None, _declare_option("M", "Whole metres, sprint or route.")] = None,
    going: Annotated[str | None, _declare_option("NAME", "Only this going: fast.")] = None,
    season: Annotated[str | None, _declare_option("YEAR", "A year, or recent: the last 12 months.")] = None,
    since: Annotated[str | None, _declare_option("DATE", "The first day: 2019-06-08.")] = None,
    until: Annotated[str | None, _declare_option("DATE", "The last day.")] = None,
    horse: Annotated[str | None, _declare_option("NAME", "Only this horse's rides.")] = None,
    jockey: Annotated[str | None, _declare_option("NAME", "Only this jockey's rides.")] = None,
    trainer: Annotated[str | None, _declare_option("NAME", "Only this trainer's rides.")] = None,
    rank: Annotated[str | None, _declare_option("SCORE", "The column to rank by.", _RANKING_PANEL)] = None,
    min: Annotated[int | None, _declare_option("N", "The fewest rides to be listed.", _RANKING_PANEL)] = None,
    estimate: Annotated[str | None, _declare_option("NAME", "efp or efp_energy.", _RANKING_PANEL)] = None,
) -> None:
    """Write a table as CSV to standard output, or as CSV or Parquet to a file."""
    from horace.core.queries import export_writers, exports
    from horace.core.queries.repository import SnapshotRepository

    repository = SnapshotRepository(open_cache(cache_directory).load_latest())
    options = {key: value for key, value in context.params.items() if key not in _NON_EXPORT_PARAMETERS}
    export = exports.Export.from_options(repository, table, options)
    row_count = (
        export_writers.write_file(export.iter_chunks(), output)
        if output
        else export_writers.write_csv(export.iter_chunks(), sys.stdout.buffer)
    )
    for notice in export.iter_notices(row_count):
        print(notice, file=sys.stderr)
