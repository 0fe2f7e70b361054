"""The maintenance commands: publish, history, undo, forget, tidy and verify."""

import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from horace.cli.options import CacheOption, open_cache
from horace.cli.status import format_count
from horace.core.errors import CacheError, InputError

if TYPE_CHECKING:
    from horace.core.snapshot import Snapshot

MAX_NAMES_LISTED = 10  # in one message


def publish_cache(
    store: Annotated[str, typer.Argument(help="s3://bucket/prefix, or a directory.")],
    cache_directory: CacheOption,
    restore: Annotated[
        bool, typer.Option("--restore", help="Publish although the store has lost snapshots.")
    ] = False,
) -> None:
    """Copy the cache to a store. Races that only the store holds are kept."""
    from horace.core.snapshot import Cache
    from horace.precompute.publish import publish_snapshot

    source, target = open_cache(cache_directory), Cache(cache_directory, store, allow_rollback=restore)
    if source.primary_backend.uri == target.primary_backend.uri:
        source = Cache(cache_directory)
    result = publish_snapshot(source, target)
    _print_to_stderr(
        f"{'Published' if result.changed else 'Nothing new for'} "
        f"{store}: {_format_snapshot(result.snapshot)}."
    )


def print_history(cache_directory: CacheOption) -> None:
    """List the snapshots that are kept, newest first."""
    cache = open_cache(cache_directory)
    numbers = cache.list_snapshot_numbers()
    for number in reversed(numbers):
        try:
            manifest = cache.load_manifest(number)
            restore_text = f", back to {manifest.restores}" if manifest.restores else ""
            typer.echo(
                f"{manifest.created:%Y-%m-%d %H:%M} UTC  "
                f"{_format_snapshot(cache.load_snapshot(number))}{restore_text}"
            )
        except CacheError as error:
            typer.echo(error)
    if not numbers:
        _print_to_stderr(f"{cache.primary_backend.uri} has no snapshots yet.")


def restore_snapshot(
    cache_directory: CacheOption,
    number: Annotated[int | None, typer.Argument(min=1, help="Its number in `horace history`.")] = None,
) -> None:
    """Go back to an earlier snapshot, by default the one before."""
    from horace.core.snapshot import maintenance

    number, snapshot = maintenance.restore_snapshot(open_cache(cache_directory), number)
    _print_to_stderr(f"Went back to snapshot {number}. It is now {_format_snapshot(snapshot)}.")


def forget_races(
    races: Annotated[list[str], typer.Argument(help="Race ids, or patterns such as 'BEL-2019-06-08-*'.")],
    cache_directory: CacheOption,
) -> None:
    """Remove races that were loaded by mistake."""
    from horace.precompute import ingest, job

    cache = open_cache(cache_directory)
    stored_ids = ingest.load_race_ids(cache.load_latest())
    for pattern in races:
        if not fnmatch.filter(stored_ids, pattern):
            raise InputError(f"No race matches {pattern}. `horace export races` lists their ids.")
    matching_ids = sorted({race_id for pattern in races for race_id in fnmatch.filter(stored_ids, pattern)})
    result = job.forget_races(cache, matching_ids)
    _print_to_stderr(
        f"Removed {_format_names(matching_ids)}, leaving "
        f"{_format_snapshot(result.snapshot)}. `horace undo` reverts this."
    )


def prune_snapshots(
    cache_directory: CacheOption,
    keep_count: Annotated[int, typer.Option("--keep", min=1, help="How many snapshots to keep.")] = 7,
    grace_hours: Annotated[
        float, typer.Option("--hours", min=0, max=1e5, help="Keep anything used within this many hours.")
    ] = 24,
) -> None:
    """Delete old snapshots, and the blobs that no kept snapshot needs."""
    from horace.core.snapshot import maintenance

    result = maintenance.prune_snapshots(open_cache(cache_directory), keep_count, grace_hours)
    copy_text = f", copies on this machine: {result.local_copy_count:,}" if result.local_copy_count else ""
    _print_to_stderr(
        f"Deleted snapshots: {result.snapshot_count:,}, blobs: {result.blob_count:,}{copy_text}."
    )


def verify_blobs(
    cache_directory: CacheOption,
    backup_directory: Annotated[
        Path | None,
        typer.Option(
            "--mend-from",
            exists=True,
            file_okay=False,
            metavar="DIR",
            help="Another cache, such as a backup.",
        ),
    ] = None,
) -> None:
    """Check every blob against its digest, and repair damaged blobs from an intact copy."""
    from horace.core.snapshot import Cache, maintenance

    repaired_names, lost_names = maintenance.verify_blobs(
        open_cache(cache_directory), Cache(backup_directory or cache_directory)
    )
    if repaired_names:
        _print_to_stderr(f"Repaired {_format_names(['/'.join(name) for name in repaired_names])}.")
    if lost_names:
        raise CacheError(
            f"Missing or damaged: {_format_names(['/'.join(name) for name in lost_names])}. "
            "Repair from a backup with --mend-from, "
            "go back with `horace undo`, or load the files into a new cache."
        )
    _print_to_stderr("Every blob is intact.")


def _format_snapshot(snapshot: Snapshot) -> str:
    from horace.core.queries.cache_status import count_races

    return f"snapshot {snapshot.number}, with {format_count(count_races(snapshot), 'race')}"


def _format_names(names: list[str]) -> str:
    suffix = f" and {len(names) - MAX_NAMES_LISTED:,} more" if len(names) > MAX_NAMES_LISTED else ""
    return ", ".join(names[:MAX_NAMES_LISTED]) + suffix


def _print_to_stderr(text: str) -> None:
    typer.echo(text, err=True)
