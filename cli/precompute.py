"""`horace precompute`: add races to the cache."""

import sys
import time
from typing import Annotated, Literal

import typer

from horace.cli.options import CacheOption, MappingOption, open_cache
from horace.cli.status import format_status_lines
from horace.core.errors import CacheError, InputError

MAX_WAITING_RACES_LISTED = 10  # the data page lists them all


def run_precompute(
    cache_directory: CacheOption,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="INPUT...", help="Files, directories, zips or s3:// URIs.", show_default=False
        ),
    ] = None,
    retrain: Annotated[
        bool,
        typer.Option("--retrain", help="Train the models again, and score every race anew. Needs no INPUT."),
    ] = False,
    tune: Annotated[
        bool, typer.Option("--tune", help="Retrain, and search for the forecasts' best settings too. Slow.")
    ] = False,
    reapply: Annotated[
        bool, typer.Option("--reapply", help="Apply these files even if they were loaded before.")
    ] = False,
    frame_seconds: Annotated[
        float | None,
        typer.Option(
            metavar="S", help="How long a frame of New York's tracking lasts.", show_default="0.287"
        ),
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first", "year-first"] | None,
        typer.Option(help="How to read dates such as 06/08/2019, where a file doesn't show it."),
    ] = None,
    mapping_path: MappingOption = None,
) -> None:
    """Add races to the cache: read them, score them and explain them."""
    start_time = time.monotonic()
    if not (inputs or retrain or tune):
        raise InputError("Give the files, directories or zips to load, or --retrain.")

    from horace.cli.progress import create_progress_reporter
    from horace.core.snapshot import maintenance
    from horace.precompute import ingest, job
    from horace.precompute.mapping.column_mapping import ColumnMapping

    options = ingest.ReadOptions(frame_seconds, date_order)
    mapping = ColumnMapping.from_file(mapping_path) if mapping_path else None
    cache = open_cache(cache_directory)
    ingest_result, job_result = job.run_precompute(
        cache, inputs or [], options, retrain, create_progress_reporter(), tune, reapply, mapping
    )
    lines = list(ingest.format_summary(ingest_result))
    if job_result.changed:
        try:
            maintenance.prune_snapshots(cache)
        except CacheError as error:
            lines.append(f"The races are stored, but old snapshots could not be deleted: {error}")
        lines += format_status_lines(job_result.snapshot)
        lines += [
            f"{race_id} is waiting for {missing_data}"
            for race_id, missing_data in ingest.load_waiting_races(job_result.snapshot).items()
        ][:MAX_WAITING_RACES_LISTED]
        lines.append(f"Made snapshot {job_result.snapshot.number} in {time.monotonic() - start_time:.0f} s.")
    elif job_result.snapshot.number:
        lines.append(f"Nothing new: snapshot {job_result.snapshot.number} stands.")
    else:
        lines.append("Nothing new: the cache has no races yet.")
    print(*lines, sep="\n", file=sys.stderr)
    raise typer.Exit(1 if ingest.has_failures(ingest_result) else 0)
