import pandas as pd
import pytest

from horace.core.snapshot import Cache
from horace.precompute import job


@pytest.fixture(scope="session")
def sectionals_cache(tmp_path_factory):
    """Three runners on a right-handed course, timed at three calls."""
    input_directory = tmp_path_factory.mktemp("sectionals")
    race = {"track": "TST", "date": "2020-01-01", "race_number": 1}
    times = {"1": (24.0, 48.0, 72.6), "2": (24.3, 48.2, 72.0), "3": (24.6, 48.9, 73.5)}
    results = {"program_number": list(times), "horse": ["Ash", "Birch", "Cedar"], "finish": [2, 1, 3]}
    pd.DataFrame({**race, "distance_m": 1200, "direction": "right", **results}).to_csv(
        input_directory / "r.csv", index=False
    )
    sections = [
        {**race, "program_number": number, "metres_to_go": to_go, "seconds": seconds}
        for number, runner_times in times.items()
        for to_go, seconds in zip((800, 400, 0), runner_times, strict=True)
    ]
    pd.DataFrame(sections).to_csv(input_directory / "s.csv", index=False)
    job.run_precompute(Cache(cache_directory := tmp_path_factory.mktemp("cache")), [str(input_directory)])
    return cache_directory
