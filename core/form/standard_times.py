"""Standard times of courses and track variants of days, adjusted for race class.

The leading finishers' mean log time in each race is fitted as

    circuit's curve in distance + course + course at this distance + going + day + class

by ridge regression, so that the effect of a distance or day with few races is shrunk towards zero.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr

COURSE_KEY = ["track", "surface", "course"]
CONTEXT_RACES = 8_000  # how far back a fit looks: eleven Hong Kong seasons, or one British one
LEADING_FINISHER_COUNT = 4  # later finishers are often eased
MIN_COURSE_RACES = 5  # with fewer, a standard would only reproduce the races' own times
MAX_LOG_TIME_RESIDUAL = 0.15  # a larger deviation from the distance curve is a timing error on any going

# Each effect's grouping columns and ridge penalty (the noise variance over the effect's variance).
_EFFECTS = {
    "course": (COURSE_KEY, 0.1),
    "trip": ([*COURSE_KEY, "distance_m"], 0.5),
    "going": (["surface", "going"], 0.5),
    "day": (["track", "surface", "date"], 1.0),
    "grade": (["race_class", "race_type"], 1.0),
}


def fit_standard_times(races: pd.DataFrame, rides: pd.DataFrame) -> pd.DataFrame:
    """For each timed race: `standard_seconds`, `course_pct` and `day_pct`.

    `standard_seconds` is the leading finishers' time in a race of average class over the course and distance,
    on its median day. The percentages are of time, relative to the circuit and to the median day. Positive is
    slower.
    """
    timed_races = _select_timed_races(races, rides)
    if timed_races.empty:
        return timed_races[["race_id"]].assign(standard_seconds=np.nan, course_pct=np.nan, day_pct=np.nan)
    curve = _fit_distance_curve(timed_races["distance_m"], timed_races["log_time"])
    effects = _fit_ridge_effects(timed_races, timed_races["log_time"] - curve)
    day_effect = effects["going"] + effects["day"]
    median_day = day_effect.groupby(_encode_groups(timed_races, COURSE_KEY)).transform("median")
    course_effect = effects["course"] + effects["trip"] + median_day + effects["grade"].mean()
    return timed_races[["race_id"]].assign(
        standard_seconds=np.exp(curve + course_effect),
        course_pct=100 * np.expm1(course_effect - course_effect.mean()),
        day_pct=100 * np.expm1(day_effect - median_day),
    )


def _select_timed_races(races: pd.DataFrame, rides: pd.DataFrame) -> pd.DataFrame:
    leaders = rides[
        (rides["finish"] <= LEADING_FINISHER_COUNT) & (rides["finish_seconds"] > 0) & rides["target"].notna()
    ]
    log_time = np.log(leaders["finish_seconds"]).groupby(leaders["race_id"]).mean()
    timed_races = races.join(log_time.rename("log_time"), on="race_id", how="inner")
    if len(timed_races):
        residual = timed_races["log_time"] - _fit_distance_curve(
            timed_races["distance_m"], timed_races["log_time"]
        )
        timed_races = timed_races[(residual - residual.median()).abs() < MAX_LOG_TIME_RESIDUAL]
    codes = _encode_groups(timed_races, COURSE_KEY)
    return timed_races[np.bincount(codes)[codes] >= MIN_COURSE_RACES]


def _fit_distance_curve(distance_m: pd.Series, log_time: pd.Series) -> pd.Series:
    """The fitted values of the linear regression of `log_time` on log distance."""
    centred = np.log(distance_m) - np.log(distance_m).mean()
    slope = (centred * log_time).sum() / (centred**2).sum() if distance_m.nunique() > 1 else 0
    return log_time.mean() + slope * centred


def _encode_groups(races: pd.DataFrame, keys: list[str]) -> np.ndarray:
    return races.groupby(keys, dropna=False).ngroup().to_numpy()


def _fit_ridge_effects(timed_races: pd.DataFrame, residual: pd.Series) -> dict[str, pd.Series]:
    rows = np.arange(len(timed_races))
    blocks = {
        name: sparse.csr_array((np.full(len(rows), penalty**-0.5), (rows, _encode_groups(timed_races, keys))))
        for name, (keys, penalty) in _EFFECTS.items()
    }
    solution = lsqr(sparse.hstack(list(blocks.values()), format="csr"), residual.to_numpy(), damp=1)[0]
    coefficients = np.split(solution, np.cumsum([block.shape[1] for block in blocks.values()])[:-1])
    return {
        name: pd.Series(blocks[name] @ block_coefficients, timed_races.index)
        for name, block_coefficients in zip(blocks, coefficients, strict=True)
    }
