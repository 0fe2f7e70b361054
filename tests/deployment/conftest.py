import shutil

import pytest

from benchmarks.harness.nightly_job import move_last_days_to_inboxes
from horace.core.snapshot import Cache


@pytest.fixture(scope="session")
def cache_before_last_day(season_cache, season_directory, tmp_path_factory):
    """A directory with a `cache` that lacks the season's last day, and an `inbox` that holds that day."""
    directory = tmp_path_factory.mktemp("evening")
    shutil.copytree(season_cache, directory / "cache")
    move_last_days_to_inboxes(
        Cache(directory / "cache"), sorted(season_directory.iterdir()), [directory / "inbox"]
    )
    return directory


@pytest.fixture(scope="session")
def new_race_ids(season):
    """The ids of the races in the inbox."""
    days = season.truth["race_id"].str.extract(r"(\d{4}-\d\d-\d\d)")[0]
    return set(season.truth["race_id"][days == days.max()])
