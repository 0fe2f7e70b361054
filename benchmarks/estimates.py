"""In-race estimates against their targets: python -m benchmarks.estimates CACHE... [--since DAY]

For tracked races, it measures how much the win probability moves. For sectional races from DAY, it measures
accuracy and calibration, also with each race's odds replaced by its forecast. It exits 1 on a miss.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import Check
from horace.core.domain.array_types import FloatArray
from horace.core.models.folds import FOLD_COUNT, assign_fold
from horace.core.models.inference import predict_races
from horace.core.models.model_store import load_fold_models
from horace.core.models.race_sample import RaceSample
from horace.core.models.win_probability import PLACE_COUNT
from horace.core.snapshot import Cache, SnapshotBuilder
from horace.precompute import ingest
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.race_samples import build_race_samples

SAMPLE_SECONDS = 2.0
CLEAR_WIN_SECONDS = 0.15  # about a length
MIN_BIN_FRAMES = 1000
CALL_SPACING_M = 400  # recent files also have 200 m splits, and one 200 m out is far easier to predict from

type PredictedRace = tuple[RaceSample, dict[str, FloatArray]]


def sum_squared_changes(probability: FloatArray, seconds: FloatArray) -> float:
    """Sum over runners and samples. A calibrated `probability` (frames, runners) averages under 1."""
    rows = np.union1d(np.searchsorted(seconds, np.arange(0, seconds[-1], SAMPLE_SECONDS)), [len(seconds) - 1])
    return float(np.nansum(np.diff(probability[rows], axis=0) ** 2))


def iter_predicted_races(
    builder: SnapshotBuilder, circuit: CircuitInputs, tier: str
) -> Iterator[PredictedRace]:
    for fold in range(FOLD_COUNT):
        days = [day for day in circuit.list_days(tier) if assign_fold(day) == fold]
        batch = build_race_samples(builder, circuit.select_days(days))
        if samples := [
            sample for sample in batch.samples if sample.trajectory.tier == tier and sample.is_scorable
        ]:
            models = load_fold_models(builder, circuit.name, tier, fold)
            predictions = predict_races([sample.inputs for sample in samples], models)
            yield from zip(samples, (item.estimates for item in predictions), strict=True)


def iter_tracked_checks(races: list[PredictedRace]) -> Iterator[Check]:
    totals = []
    for sample, estimates in races:
        race_id, probability = sample.race.race_id, estimates["win_probability"]
        totals.append(sum_squared_changes(probability, sample.inputs.elapsed_seconds))
        yield Check(f"{race_id}, squared changes", totals[-1], "at most", 1.5)
        winner, runner_up = np.argsort(sample.trajectory.finish_seconds)[:2]
        if np.ptp(sample.trajectory.finish_seconds[[winner, runner_up]]) > CLEAR_WIN_SECONDS:
            yield Check(
                f"{race_id}, clear winner at the last frame", probability[-1, winner], "at least", 0.8
            )
    if totals:
        yield Check("mean squared changes", float(np.mean(totals)), "at most", 1.0)


def build_call_table(races: Iterator[PredictedRace]) -> pd.DataFrame:
    """Return a row for each runner and 400 m call. A runner that does not finish is unplaced."""
    parts = []
    for sample, estimates in races:
        is_placed = (sample.target[:, None] > sample.target).sum(axis=1) < PLACE_COUNT
        outcomes = {"target": sample.target, "won": sample.win_share, "placed": is_placed & sample.completed}
        mask = sample.observed_mask & (sample.inputs["leader_to_go"].round(-1) % CALL_SPACING_M == 0)
        parts.append(
            {
                name: np.broadcast_to(values, mask.shape)[mask]
                for name, values in (estimates | outcomes).items()
            }
        )
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def compute_calibration_gap(probability: pd.Series, outcome: pd.Series) -> float:
    """Return the largest mean error among the tenths that hold MIN_BIN_FRAMES frames."""
    bins = (probability - outcome).groupby((probability * 10).clip(upper=9.5) // 1).agg(["mean", "count"])
    return float(bins.loc[bins["count"] >= MIN_BIN_FRAMES, "mean"].abs().max())


def iter_sectional_checks(builder: SnapshotBuilder, circuit: CircuitInputs) -> Iterator[Check]:
    calls = build_call_table(iter_predicted_races(builder, circuit, "sectionals"))
    unpriced = replace(circuit, starts=circuit.starts.assign(market_probability=np.nan))
    unpriced_calls = build_call_table(iter_predicted_races(builder, unpriced, "sectionals"))
    yield Check("efp r", calls["efp"].corr(calls["target"]), "at least", 0.39)
    for label, table, target in (("with odds", calls, 0.57), ("odds withheld", unpriced_calls, 0.52)):
        yield Check(f"efp_market r, {label}", table["efp_market"].corr(table["target"]), "at least", target)
        for name, outcome in (("win_probability", "won"), ("place_probability", "placed")):
            yield Check(
                f"{name} gap, {label}", compute_calibration_gap(table[name], table[outcome]), "at most", 0.03
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caches", type=Path, nargs="+")
    parser.add_argument("--since", default="2022-09-01")
    arguments = parser.parse_args()
    checks, tracked_races = list[Check](), list[PredictedRace]()
    for directory in arguments.caches:
        builder = Cache(directory).create_builder()  # it is never committed
        tables = ingest.load_standard_tables(builder)
        for name in tables.races["circuit"].unique():
            circuit = CircuitInputs.from_tables(builder, name, tables)
            tracked_races += iter_predicted_races(builder, circuit, "tracking")
            if days := [day for day in circuit.list_days("sectionals") if day >= arguments.since]:
                checks += iter_sectional_checks(builder, circuit.select_days(days))
    checks += iter_tracked_checks(tracked_races)
    print(*checks, sep="\n")
    return int(not all(check.passed for check in checks))


if __name__ == "__main__":
    raise SystemExit(main())
