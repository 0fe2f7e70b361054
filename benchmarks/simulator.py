"""The starter's simulated races beside real ones: python -m benchmarks.simulator CACHE...

Each CACHE holds real tracked or sectional races. New York's movement summaries are read from ../shared.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.inputs import SHARED_DIRECTORY
from horace.core.domain.sectionals import sample_at_calls
from horace.core.models.race_sample import RaceSample
from horace.core.snapshot import Cache, datasets
from horace.precompute import ingest
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.race_samples import build_race_samples
from horace.precompute.pipeline.starter_training import iter_starter_samples

CALL_MARKS_M = [800.0, 400.0, 0.0]
MAX_BEHIND_SECONDS = 2.0  # against the field's mean: a horse further back has been eased
MOVEMENT_SPEED_FACTOR = 0.98  # the summaries assume a slightly shorter frame
PERCENTILES = [0.1, 0.5, 0.9]


def measure_movement(sample: RaceSample) -> dict[str, float]:
    """Return the standard deviation of speed against the field, in m/s, by window and part of the race."""
    gap_m, seconds = sample.inputs["gap_to_field"].astype(float), sample.inputs.elapsed_seconds
    measures = {}
    for part, start, stop in (("middle", 0.2, 0.7), ("late", 0.7, 1)):
        part_m = gap_m[int(start * len(gap_m)) : int(stop * len(gap_m))]
        for window_seconds in (2, 15):
            lag = int(np.searchsorted(seconds, seconds[0] + window_seconds))
            changes_m = part_m[lag:] - part_m[:-lag]
            measures[f"{part}, {window_seconds} s"] = np.nanstd(changes_m) / (seconds[lag] - seconds[0])
    return measures | {"spread at the wire, m": np.nanstd(gap_m[-1])}


def measure_calls(times: pd.DataFrame) -> dict[str, float]:
    """`times` has a column for each of CALL_MARKS_M, and the race as its first index level."""
    times = times.dropna()
    behind = (times - times.groupby(level=0).transform("mean")).clip(-MAX_BEHIND_SECONDS, MAX_BEHIND_SECONDS)
    early, late, wire = (behind[mark] for mark in CALL_MARKS_M)
    return {
        "spread at 400 m, s": late.std(),
        "spread at the wire, s": wire.std(),
        "r of 400 m with the wire": late.corr(wire),
        "r of the last two sections": (late - early).corr(wire - late),
    }


def build_call_times(samples: Iterable[RaceSample]) -> pd.DataFrame:
    times = [sample_at_calls(sample.trajectory, np.array(CALL_MARKS_M))["seconds"].T for sample in samples]
    return pd.concat(
        {index: pd.DataFrame(values, columns=CALL_MARKS_M) for index, values in enumerate(times)}
    )


def compare_speeds(samples: list[RaceSample]) -> pd.DataFrame:
    real = pd.read_csv(SHARED_DIRECTORY / "data/nyra-movement.csv.gz")[["median_speed", "max_speed"]]
    speed = [sample.inputs["speed"] for sample in samples]
    simulated = {"median_speed": np.nanmedian, "max_speed": np.nanmax}
    table = pd.DataFrame(
        {name: np.concatenate([f(values, axis=0) for values in speed]) for name, f in simulated.items()}
    )
    return (
        pd.concat({"New York": real * MOVEMENT_SPEED_FACTOR, "simulated": table}, axis=1)
        .quantile(PERCENTILES)
        .T
    )


def main(directories: list[Path]) -> None:
    simulated = list(iter_starter_samples("tracking"))
    flat, jumps = (
        [sample for sample in simulated if sample.race.has_stalls == kind] for kind in (True, False)
    )
    movement = {
        f"simulated {kind}, {share:.0%}": row
        for kind, samples in (("flat", flat), ("jumps", jumps))
        for share, row in pd.DataFrame(map(measure_movement, samples)).quantile(PERCENTILES).iterrows()
    }
    calls = {
        f"simulated {surface}": measure_calls(
            build_call_times(sample for sample in flat if sample.race.turf == turf)
        )
        for turf, surface in enumerate(("dirt", "turf"))
    }
    for directory in directories:
        builder = Cache(directory).create_builder()  # it is never committed
        tables = ingest.load_standard_tables(builder)
        for name in tables.races["circuit"].unique():
            circuit = CircuitInputs.from_tables(builder, name, tables)
            for sample in build_race_samples(
                builder, circuit.select_days(circuit.list_days("tracking"))
            ).samples:
                if sample.is_scorable:
                    movement[sample.race.race_id] = pd.Series(measure_movement(sample))
            if len(circuit.sections):
                splits = datasets.SPLITS.read_table(builder, name)
                times = splits.pivot_table("seconds", ["race_id", "program_number"], "metres_to_go")
                calls[name] = measure_calls(times.reindex(columns=CALL_MARKS_M))
    for table in (pd.DataFrame(movement).T, pd.DataFrame(calls).T, compare_speeds(flat)):
        print(table.round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
