"""The run-to-run correlation of speed figures, and their CPU cost: python -m benchmarks.form CACHE"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from horace.core.snapshot import Cache, Snapshot, datasets
from horace.precompute.aggregates import form
from horace.precompute.aggregates.scope import RefreshScope


def compute_repeatability(snapshot: Snapshot, circuit: str) -> dict[str, float]:
    rides = datasets.RIDES.read_table(
        snapshot, circuit, columns=["race_id", "program_number", "date", "horse", "finish_seconds", "target"]
    )
    rides = rides.merge(datasets.RACES.read_table(snapshot, circuit, columns=["race_id", "distance_m"]))
    rides = rides.merge(datasets.FORM_RACES.read_table(snapshot, circuit)).merge(
        datasets.FORM_RIDES.read_table(snapshot, circuit)
    )
    rides = rides.dropna(subset="figure").sort_values("date")
    log_time = np.log(rides["finish_seconds"])
    # Every time-based metric is clipped as the speed figure is, so that the comparison is fair.
    metrics = {
        "Rivals beaten": rides["target"],
        "Time against the distance's mean": (
            log_time - log_time.groupby(rides["distance_m"]).transform("mean")
        ).clip(upper=0.1),
        "Time against the course's standard": (log_time - np.log(rides["standard_seconds"])).clip(upper=0.1),
        "Speed figure": rides["figure"],
    }
    return {name: values.corr(values.groupby(rides["horse"]).shift()) for name, values in metrics.items()}


def main(cache_directory: str) -> None:
    builder = Cache(Path(cache_directory)).create_builder()
    for circuit in datasets.RACES.list_values(builder):
        started = time.process_time()
        form.refresh_form(builder, circuit, RefreshScope())
        print(f"{circuit}: refreshed in {time.process_time() - started:.2f} s of CPU")
        print(datasets.FORM_FIT.read_json(builder, circuit))
        print(pd.Series(compute_repeatability(builder, circuit)).round(3).to_string())


if __name__ == "__main__":
    main(sys.argv[1])
