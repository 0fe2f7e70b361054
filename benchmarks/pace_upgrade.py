"""The partial correlation of `pace_upgrade_m` with the next run: python -m benchmarks.pace_upgrade CACHE"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from horace.core.snapshot import Cache, datasets


def compute_partial_correlation(runs: pd.DataFrame, controls: list[str]) -> tuple[float, int]:
    """Return the correlation with the next run's rivals beaten after `controls`, and its sample size."""
    rows = runs[["pace_upgrade_m", "next_rivals_beaten", *controls]].dropna().to_numpy(float)
    design = np.c_[np.ones(len(rows)), rows[:, 2:]]
    residuals = rows[:, :2] - design @ np.linalg.lstsq(design, rows[:, :2])[0]
    return np.corrcoef(residuals.T)[0, 1], len(rows)


def main(cache_directory: str) -> None:
    snapshot = Cache(Path(cache_directory)).load_latest()
    for circuit in datasets.RACES.list_values(snapshot):
        runs = datasets.RIDES.read_table(snapshot, circuit).sort_values("date")
        if runs["pace_upgrade_m"].isna().all():
            continue
        horses = runs["horse_id"].fillna(runs["horse"]) if "horse_id" in runs else runs["horse"]
        next_runs = runs.groupby(horses)[["target", "market_probability", "runners"]].shift(-1)
        runs = runs.assign(
            next_rivals_beaten=1 - next_runs["target"],
            next_log_odds=np.log(next_runs["market_probability"] * next_runs["runners"]),
            log_margin=np.log1p(runs["beaten_m"]),
        )
        for label, controls in {
            "finish and margin": ["target", "beaten_m"],
            "those and the margin's logarithm": ["target", "beaten_m", "log_margin"],
            "finish, margin and the next run's odds": ["target", "beaten_m", "next_log_odds"],
        }.items():
            correlation, pair_count = compute_partial_correlation(runs, controls)
            print(f"{circuit}, after {label}: r = {correlation:.4f} over {pair_count:,} pairs of runs")


if __name__ == "__main__":
    main(sys.argv[1])
