"""The rating without horses' names: python -m benchmarks.unnamed_rating TUNING_CACHE NEW_YORK_CACHE

Fits each calendar year of the first cache with and without names, and prints how well each value of
JOCKEY_DEMAND_SHARE reproduces the regular riders' named ratings. It then evaluates only the value in use on
New York, and exits 1 if that misses its target.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import HONG_KONG, Check
from benchmarks.harness.synthetic_skill import REGULAR_RIDES
from horace.core.jockeys.rating import fit_jockey_ratings
from horace.core.jockeys.rating_design import JOCKEY_DEMAND_SHARE
from horace.core.snapshot import Cache
from horace.precompute.aggregates.ratings import load_rating_inputs

CANDIDATE_SHARES = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)
MIN_CORRELATION = 0.8


def compare_ratings(rides: pd.DataFrame, shares: tuple[float, ...]) -> pd.DataFrame:
    """For each of `shares`: the regulars' r and root mean square difference between the two ratings."""
    named = fit_jockey_ratings(rides).jockeys.query(f"rated_rides >= {REGULAR_RIDES}")["rating"]
    rows = {}
    for share in shares:
        unnamed = fit_jockey_ratings(rides.assign(horse=np.nan), share).jockeys["rating"][named.index]
        rows[share] = {
            "jockeys": len(named),
            "r": named.corr(unnamed),
            "rms_difference": ((named - unnamed) ** 2).mean() ** 0.5,
        }
    return pd.DataFrame(rows).T


def main(tuning_cache: str, new_york_cache: str) -> None:
    rides = load_rating_inputs(Cache(Path(tuning_cache)).load_latest(), HONG_KONG)
    years = [compare_ratings(year, CANDIDATE_SHARES) for _, year in rides.groupby(rides["date"].str[:4])]
    print(f"Means over {len(years)} years:\n{pd.concat(years).groupby(level=0).mean().round(3)}")
    new_york = load_rating_inputs(Cache(Path(new_york_cache)).load_latest(), "New York flat")
    result = compare_ratings(new_york, (JOCKEY_DEMAND_SHARE,))
    print(f"New York:\n{result.round(3)}")
    check = Check("r between New York's two ratings", result["r"].iloc[0], "at least", MIN_CORRELATION)
    print(check)
    raise SystemExit(not check.passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
