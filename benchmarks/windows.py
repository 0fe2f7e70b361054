"""Training and scoring on random windows of real Hong Kong races: python -m benchmarks.windows [COUNT]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from horace.core.api import read_table
from horace.core.snapshot import Cache
from horace.precompute import job

WINDOW_COUNT = 20
MIN_RACES, MAX_RACES = 100, 300
SHAP_TOLERANCE = 0.002  # each of about 100 values is stored to the nearest 0.0001


def check_window(source_directory: Path, seed: int, output_directory: Path) -> str:
    """Load the consecutive races that `seed` selects, assert that they are scored, and describe the run."""
    races, runs = (pd.read_csv(source_directory / name, dtype=str) for name in ("races.csv", "runs.csv.zip"))
    generator = np.random.default_rng(seed)
    race_count = generator.integers(MIN_RACES, MAX_RACES, endpoint=True)
    start = generator.integers(len(races) - race_count, endpoint=True)
    races = races.iloc[start : start + race_count]
    runs = runs[runs["race_id"].isin(races["race_id"])]
    paths = [output_directory / "races.csv", output_directory / "runs.csv"]
    for table, path in zip((races, runs), paths, strict=True):
        table.to_csv(path, index=False)

    cache = Cache(output_directory / "cache")
    job.run_precompute(cache, paths)
    snapshot = cache.load_latest()
    stored_races, rides, shap = (read_table(snapshot, name) for name in ("races", "rides", "shap"))
    assert (stored_races["model"] == "trained").sum() == runs["race_id"].nunique()
    assert rides["aefp"].notna().mean() > 0.95
    correlation = rides["aefp"].corr(rides["finish"])
    assert correlation > 0
    total = shap["base"] + shap.filter(like="shap_").sum(axis=1)
    assert (total - shap["prediction"]).abs().max() < SHAP_TOLERANCE
    return f"{race_count} races from {races['date'].min()}, aEFP's correlation with finish {correlation:.2f}"


def main(window_count: int) -> None:
    source_directory = Path(__file__).resolve().parents[2] / "shared/data/hong-kong"
    for seed in range(window_count):
        started = time.process_time()
        with tempfile.TemporaryDirectory() as directory:
            summary = check_window(source_directory, seed, Path(directory))
        print(f"Seed {seed}: {summary}, {time.process_time() - started:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else WINDOW_COUNT)
