"""The races of the live benchmarks, and a cache that has an earlier race on each of their courses."""

import json

from benchmarks.harness.gmax_feed import simulate_race
from horace.core.snapshot import Cache
from horace.precompute import job

# By race key. 3 and 10 are too close to separate in the second.
REAL_ORDERS = {
    "46201911261320": ["1 2 9 4 10"],
    "47201905142010": ["5 9 8 1 6 3 10 4 7", "5 9 8 1 6 10 3 4 7"],
}
SHORT_M, LONG_M = 600.0, 4000.0


def load_real_race(gmax_directory, race_key, new_key=None):
    points = json.loads((gmax_directory / f"Race{race_key}.json").read_text())
    return [point | {"I": (new_key or race_key) + point["I"][-2:]} for point in points]


def simulate_full_field(index, distance_m=SHORT_M):
    """Return the points and true times of 14 runners at 5 Hz. Each `index` is a different race."""
    return simulate_race(f"3020260501{10 + index // 60}{index % 60:02}", 14, distance_m, 5, seed=index)


def load_points(cache_directory, points):
    (path := cache_directory.with_suffix(".json")).write_text(json.dumps(points))
    job.run_precompute(Cache(cache_directory), [path])


def build_cache(directory, gmax_directory):
    """There is one real race on each course, so the earlier race is its copy under an earlier off time."""
    directory.mkdir(parents=True, exist_ok=True)
    points = [
        point for key in REAL_ORDERS for point in load_real_race(gmax_directory, key, f"{key[:-4]}1000")
    ]
    points += simulate_full_field(500)[0] + simulate_full_field(501, LONG_M)[0]
    load_points(directory / "live-cache", points)
    return directory / "live-cache"
