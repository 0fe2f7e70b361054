"""The rating's accuracy and cost: python -m benchmarks.rating CACHE [TRUTH_JOCKEYS.csv]

The optional file has each `jockey`'s simulated `width_habit_m`, where the cache's tracking is simulated.
"""

import sys
import time
from pathlib import Path

import pandas as pd

from benchmarks.harness.synthetic_skill import REGULAR_RIDES, measure_skill_recovery
from horace.core.jockeys.validation import validate_scores
from horace.core.queries import jockeys
from horace.core.snapshot import Cache, datasets
from horace.precompute.aggregates import ratings
from horace.precompute.aggregates.scope import RefreshScope

SWITCH_DATES = {"New York flat": "2019-08-15", "Hong Kong": "2003-12-28"}
SEEDS = range(1000, 1100)  # none of which was used in choosing the shrinkage
SKILL_CORRELATIONS = (0, 0.7)


def main(cache_directory: str, truth: str | None = None) -> None:
    builder = Cache(Path(cache_directory)).create_builder()
    for circuit in datasets.RATING_JOCKEYS.list_values(builder):
        started = time.process_time()
        ratings.refresh_ratings(builder, circuit, RefreshScope())
        print(f"\n{circuit}: refreshed in {time.process_time() - started:.2f} s of CPU")
        rides = ratings.load_rating_inputs(builder, circuit)
        print(validate_scores(rides, SWITCH_DATES.get(circuit)).round(3).to_string(index=False))
        if circuit != "New York flat":
            continue
        if rides["horse"].notna().any():
            print(f"Simulated skill over {len(SEEDS)} seeds, by its correlation with the mounts' quality:")
            print(
                pd.DataFrame(
                    {
                        correlation: measure_skill_recovery(rides, SEEDS, correlation)
                        for correlation in SKILL_CORRELATIONS
                    }
                ).round(3)
            )
        if truth:
            table = jockeys.export_jockeys(builder, circuit).merge(pd.read_csv(truth))
            regulars = table[table["rides"] >= REGULAR_RIDES]
            r = regulars["ground_saved_m"].corr(regulars["width_habit_m"])
            print(f"Ground saved against the simulated habit, for {len(regulars)} jockeys: r = {r:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
