"""Loads the demo's simulated season. `horace demo` runs this module in the background, on its cache."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from horace.cli.progress import create_progress_reporter
from horace.core.errors import InputError
from horace.core.snapshot import Cache, datasets
from horace.precompute import job
from horace.precompute.simulator import simulate_season

DEMO_RACE_COUNT = 300
DEMO_SEED = 2019
DEMO_CIRCUIT = "Simulated"
PREVIEW_DAY_COUNT = 3


def load_preview(directory: Path) -> None:
    """Load PREVIEW_DAY_COUNT days if the cache in `directory` is empty. Refuse a cache of other races."""
    snapshot = Cache(directory).load_latest()
    if not snapshot.blobs:
        load_season(directory, PREVIEW_DAY_COUNT)
    elif datasets.RACES.list_values(snapshot) != [DEMO_CIRCUIT]:
        raise InputError(
            f"{directory} holds data of your own, which the demo never mixes with its simulated races. "
            "Give the demo another --cache, or see this one with `horace serve`."
        )


def load_season(directory: Path, day_count: int | None = None) -> None:
    """Load the first `day_count` days, or all of them, into the cache in `directory`."""
    progress = create_progress_reporter()
    with tempfile.TemporaryDirectory(prefix="horace-demo-") as input_directory:
        with progress.track_step("Simulating races, on this first run only"):
            simulate_season(DEMO_RACE_COUNT, DEMO_SEED).write_csv_files(Path(input_directory), day_count)
        job.run_precompute(Cache(directory), [input_directory], progress=progress)


def complete_season(marker: Path) -> None:
    """Load every day into the cache that contains `marker`, and then create that file."""
    load_season(marker.parent)
    marker.touch()
    print(f"All {DEMO_RACE_COUNT} races are loaded. Reload the page to see them.", file=sys.stderr)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):  # the next run starts again
        complete_season(Path(sys.argv[1]))
