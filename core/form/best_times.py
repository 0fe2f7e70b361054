"""Best times, records, and the conversion of times between distances."""

import numpy as np
import pandas as pd

from horace.core.form.speed_figures import adjust_for_track_variant, get_valid_finish_seconds

RIEGEL_EXPONENT = 1.06  # Riegel's value for human runners
MIN_EXPONENT_HORSES = 30  # horses timed over more than one distance
MIN_CORRELATION_HORSES = 20  # horses that ran both distances
MIN_RECORD_RUNS = 30  # timed runs; the best of one or two races is not a meaningful record
MAX_DISTANCES = 10
RECORD_KEY = ["surface", "distance_m"]


def find_best_times(rides: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The fastest ride of each group of `by`, with the group's size in `timed_runs`."""
    timed_runs = rides[get_valid_finish_seconds(rides).notna()].sort_values(["finish_seconds", "date"])
    timed_runs["timed_runs"] = timed_runs.groupby(by, dropna=False)["race_id"].transform("size")
    return timed_runs.drop_duplicates(by).sort_values(by)


def score_against_records(rides: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """A horse's best time at each surface and distance, with `score`: the record divided by that time.

    The mean of `score` is its career score, which is 1 for a horse that holds every record.
    """
    best = find_best_times(rides, RECORD_KEY).merge(records, on=RECORD_KEY, suffixes=("", "_record"))
    score = best["finish_seconds_record"] / best["finish_seconds"]
    return best.assign(score=score.where(best["timed_runs_record"] >= MIN_RECORD_RUNS))


def apply_riegel_formula(seconds: pd.Series, from_m: pd.Series, to_m: float, exponent: float) -> pd.Series:
    """t2 = t1 (d2 / d1)^exponent."""
    return seconds * (to_m / from_m) ** exponent


def project_best_times(
    rides: pd.DataFrame, distance_m: float, surface: str | None, exponent: float
) -> pd.DataFrame:
    """Each horse's run on `surface` that gives the best `projected_seconds` at a distance, fastest first.

    A `surface` of None selects the runs whose surface is unknown.
    """
    rides = rides[rides["surface"].isna() if surface is None else rides["surface"] == surface]
    seconds = apply_riegel_formula(get_valid_finish_seconds(rides), rides["distance_m"], distance_m, exponent)
    converted = rides.assign(projected_seconds=seconds)[seconds.notna()]
    return converted.sort_values("projected_seconds").drop_duplicates("horse")


def fit_riegel_exponent(rides: pd.DataFrame) -> tuple[float | None, int]:
    """Riegel's exponent, or None if too few horses ran several distances; and the number that did.

    The regression is within horse and surface, since sprinters and stayers differ in ability.
    """
    timed_runs = rides[rides["figure"].gt(0) & rides["horse"].notna()]
    logs = np.log(
        timed_runs[["distance_m"]].assign(
            seconds=adjust_for_track_variant(timed_runs["finish_seconds"], timed_runs["day_pct"])
        )
    )
    centered_logs = logs - logs.groupby([timed_runs["horse"], timed_runs["surface"]], dropna=False).transform(
        "mean"
    )
    distance = centered_logs["distance_m"].round(9)
    horses = int(timed_runs.loc[distance != 0, "horse"].nunique())
    if horses < MIN_EXPONENT_HORSES:
        return None, horses
    return float((distance * centered_logs["seconds"]).sum() / (distance**2).sum()), horses


def compute_distance_correlations(rides: pd.DataFrame, measure: str) -> pd.DataFrame:
    """For each pair of common distances: r between horses' mean performances, and how many ran both."""
    measured_runs = rides.dropna(subset=[measure, "horse"])
    common_runs = measured_runs[
        measured_runs["distance_m"].isin(measured_runs["distance_m"].value_counts().index[:MAX_DISTANCES])
    ]
    means = common_runs.groupby(["horse", "distance_m"])[measure].mean().unstack()
    has_run = means.notna().to_numpy(float)
    first, second = np.meshgrid(means.columns.to_numpy(float), means.columns.to_numpy(float))
    pairs = {
        "first_m": first.ravel(),
        "second_m": second.ravel(),
        "r": means.corr(min_periods=MIN_CORRELATION_HORSES).to_numpy().ravel(),
        "horses": (has_run.T @ has_run).ravel().astype(int),
    }
    return pd.DataFrame(pairs).query("first_m != second_m").dropna()
