"""`horace demo`: the dashboard on a simulated season, in a cache of its own."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from horace.cli.live import HORACE_COMMAND
from horace.cli.serve import DEFAULT_PORT, PortOption, run_server

READY_MARKER = "demo-is-ready"  # a file, so that a later run starts the server without importing pandas


def run_demo(
    cache_directory: Annotated[
        Path,
        typer.Option(
            "--cache", metavar="DIR", file_okay=False, help="The demo's own cache, made on the first run."
        ),
    ] = Path("horace-demo-cache"),
    port: PortOption = DEFAULT_PORT,
    live: Annotated[
        bool, typer.Option("--live", help="Also play a race as if it were live, at /live.")
    ] = False,
) -> None:
    """Open the dashboard on a simulated season. It ignores HORACE_CACHE and HORACE_STORE."""
    marker = cache_directory / READY_MARKER
    if is_incomplete := not marker.exists():
        from horace.cli.demo_season import load_preview

        load_preview(cache_directory)

    def open_demo(url: str) -> None:
        if is_incomplete:
            print("The first days are ready. The rest of the season is loading.", file=sys.stderr)
            subprocess.Popen([sys.executable, "-P", "-m", "horace.cli.demo_season", marker])
        if live:
            _start_live_replay(cache_directory)
        if sys.stderr.isatty():
            typer.launch(f"{url}/live" if live else url)

    run_server(cache_directory, port, on_listening=open_demo)


def _start_live_replay(directory: Path) -> None:
    """Play the first featured race once, in a process that exits when the race ends."""
    from horace.core.queries.repository import SnapshotRepository
    from horace.core.queries.search import load_featured_races
    from horace.core.snapshot import Cache

    repository = SnapshotRepository(Cache(directory).load_latest())
    races = load_featured_races(repository, repository.list_circuits()[0])
    command = [*HORACE_COMMAND, "live", f"--replay={races['race_id'].iloc[0]}", f"--cache={directory}"]
    subprocess.Popen(command, env=os.environ | {"HORACE_STORE": ""})
