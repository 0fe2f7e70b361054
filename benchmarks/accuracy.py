"""Accuracy against its targets: python -m benchmarks.accuracy CACHE [--truth truth_runners.csv] [--since DAY]

Prints every metric for each circuit, and exits 1 if any misses its target. With `--truth`, CACHE must hold
the stand-in season, and its tracking is checked too. Hong Kong is evaluated on its test days only.
"""

import argparse
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from horace.core.domain.trajectory import STAGES
from horace.core.evaluation.accuracy import ALL_STAGES, Accuracy
from horace.core.queries.accuracy import compute_accuracy, list_model_tiers
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, Snapshot, datasets

HONG_KONG, HONG_KONG_TEST_START = "Hong Kong", "2003-12-28"
MIN_RACES = 100  # a circuit with fewer, such as New York's jumps, is reported but not checked
_COMPARISONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


@dataclass(frozen=True)
class Check:
    name: str
    value: float
    rule: str
    target: float

    @property
    def passed(self) -> bool:
        return bool(_COMPARISONS[self.rule](self.value, self.target))

    def __str__(self) -> str:
        return (
            f"{'ok  ' if self.passed else 'MISS'} {self.name}: "
            f"{self.value:.4f} ({self.rule} {self.target:.4g})"
        )


def iter_win_checks(table: pd.DataFrame) -> Iterator[Check]:
    for stage in STAGES:
        metrics = table.loc["win_probability", stage]
        yield Check(f"win calibration, {stage}, by frames", metrics["calibration_error"], "at most", 0.02)
        yield Check(
            f"win calibration, {stage}, by bins", metrics["calibration_error_by_bin"], "at most", 0.02
        )
        if stage != "early" and "win_odds" in table.index:
            yield Check(
                f"win log loss, {stage}", metrics["log_loss"], "under", table["log_loss"]["win_odds", stage]
            )


def iter_stand_in_checks(measured: Accuracy) -> Iterator[Check]:
    yield Check(
        "efp squared error", measured.compute_stage_metrics()["mse"]["efp", ALL_STAGES], "at most", 0.076
    )
    for model, target in (("efp", 0.93), ("efp_market", 0.77)):
        ratio, low, high = measured.compare_models(model, "notebook", "mse")
        yield Check(
            f"{model} over the notebook's error (95%: {low:.3f} to {high:.3f})", ratio, "at most", target
        )


def iter_hong_kong_checks(measured: Accuracy) -> Iterator[Check]:
    for model, target in (("efp", 0.40), ("efp_market", 0.56)):
        low, high = measured.compute_interval(model, "r")
        r = measured.compute_stage_metrics()["r"][model, ALL_STAGES]
        yield Check(f"{model} r (95%: {low:.3f} to {high:.3f})", r, "at least", target)


def iter_tracking_checks(snapshot: Snapshot, truth_file: Path) -> Iterator[Check]:
    truth = pd.read_csv(truth_file, dtype={"program_number": str})
    truth["race_id"] = truth["track_id"] + "-" + truth["race_date"] + "-" + truth["race_number"].astype(str)
    truth["program_number"] = truth["program_number"].str.strip()
    columns = ["race_id", "program_number", "wire_frame", "metres_run", "metres_off_rail", "faults"]
    rides = truth.merge(
        datasets.RIDES.read_table(snapshot, columns=columns),
        how="left",
        on=columns[:2],
        suffixes=("_true", ""),
    )
    has_finish = rides["wire_trakus_index"].notna()
    clean = rides[has_finish & rides["fault"].isna()]
    is_within_tolerance = (clean["wire_frame"] - clean["wire_trakus_index"]).abs() <= 0.5
    yield Check(
        f"of {len(clean):,} clean runners, within half a frame", is_within_tolerance.mean(), "at least", 0.999
    )
    truncated = rides[~has_finish]
    flagged = truncated["wire_frame"].isna() & (truncated["faults"].fillna("") != "")
    yield Check(
        f"of {len(truncated)} recordings that end early, flagged with no wire", flagged.mean(), "at least", 1
    )
    rail_correlation = rides["metres_off_rail"].corr(rides["mean_metres_off_rail"])
    yield Check(
        f"metres off the rail, r over {rides['metres_off_rail'].count():,}",
        rail_correlation,
        "at least",
        0.85,
    )


def iter_circuit_checks(snapshot: Snapshot, circuit: str, since: str, stand_in: bool) -> Iterator[Check]:
    races = datasets.RACES.read_table(snapshot, circuit, columns=["tier"])["tier"].value_counts()
    repository = SnapshotRepository(snapshot)
    for tier in list_model_tiers(repository, circuit):
        if (measured := compute_accuracy(repository, circuit, tier, since)) is None:
            continue
        table = measured.compute_stage_metrics()
        print(f"\n{circuit}, {tier}: {len(measured.days)} days from {measured.days.min()}")
        print(table.round(4).to_string(na_rep=""))
        if races.get(tier, 0) >= MIN_RACES:
            yield from iter_win_checks(table)
            if circuit == HONG_KONG:
                yield from iter_hong_kong_checks(measured)
            elif stand_in:
                yield from iter_stand_in_checks(measured)


def iter_checks(snapshot: Snapshot, truth: Path | None, since: str | None) -> Iterator[Check]:
    if truth:
        yield from iter_tracking_checks(snapshot, truth)
    for circuit in datasets.ACCURACY_SUMS.list_values(snapshot):
        default_since = HONG_KONG_TEST_START if circuit == HONG_KONG else ""
        yield from iter_circuit_checks(
            snapshot, circuit, default_since if since is None else since, bool(truth)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--truth", type=Path, help="the stand-in season's truth_runners.csv")
    parser.add_argument("--since", help="the first day to evaluate, as YYYY-MM-DD")
    options = parser.parse_args()
    if not options.cache.is_dir():
        parser.error(f"there is no cache at {options.cache}")
    passed = []
    for check in iter_checks(Cache(options.cache).load_latest(), options.truth, options.since):
        print(check)
        passed.append(check.passed)
    raise SystemExit(not (passed and all(passed)))


if __name__ == "__main__":
    main()
