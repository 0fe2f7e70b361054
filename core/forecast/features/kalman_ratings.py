"""Ratings of horses and jockeys, updated after every race day by a Kalman filter."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from horace.core.forecast.history import History
from horace.core.forecast.past_performances import FeatureColumns, center_within_race


class KalmanVariances(NamedTuple):
    initial: float  # of the ability of a horse that has never run
    drift: float  # process noise, added between consecutive runs
    noise: float  # observation noise of one run


# Tuned on Hong Kong before 2003-12-28, in the squared unit of each measure.
RATED_MEASURES = {
    "performance": KalmanVariances(0.3, 0.04, 0.7),
    "margin": KalmanVariances(4.9, 1.0, 7.4),
    "support": KalmanVariances(0.6, 0.3, 0.3),
}
JOCKEY_VARIANCE = 0.03  # initial variance, as a fraction of the observation noise
JOCKEY_DRIFT = 4e-5  # process noise per ride, as a fraction of the observation noise
HORSE_PRIOR_RUNS = 3
TRAINER_PRIOR_RUNS = 30


def compute_kalman_ratings(
    runs: pd.DataFrame, history: History, measure: str, variances: KalmanVariances
) -> tuple[np.ndarray, np.ndarray]:
    """Each run's horse rating and jockey rating before its race day, in the unit of the column `measure`.

    A horse with no earlier run gets the mean rating of its field.
    """
    names = f"horse_rating/{measure}", f"jockey_rating/{measure}"
    if names[0] not in history:
        for name, ratings in zip(names, _run_filter(runs, history, measure, variances), strict=True):
            history.add_column(name, ratings)
    return history[names[0]], history[names[1]]


def _run_filter(
    runs: pd.DataFrame, history: History, measure: str, variances: KalmanVariances
) -> tuple[np.ndarray, np.ndarray]:
    by_horse, by_jockey = history.group_by("horse"), history.group_by("jockey")
    observed, race_codes = history[measure], runs["race"].to_numpy()
    # Each column gets the state after the run's day. An unnamed horse's or jockey's is never updated.
    horse_mean, horse_mean_column = by_horse.add_state(f"horse_mean/{measure}", np.nan)
    horse_variance, horse_variance_column = by_horse.add_state(f"horse_variance/{measure}", variances.initial)
    jockey_mean, jockey_mean_column = by_jockey.add_state(f"jockey_mean/{measure}", 0)
    jockey_variance, jockey_variance_column = by_jockey.add_state(
        f"jockey_variance/{measure}", JOCKEY_VARIANCE * variances.noise
    )
    horse_ratings, jockey_ratings = np.empty((2, len(runs)))
    day_starts = np.flatnonzero(np.diff(history.day, prepend=-np.inf, append=np.inf))
    for start, end in pairwise(day_starts):
        rows = slice(start, end)
        horses, jockeys, race = (
            by_horse.group[rows],
            by_jockey.group[rows],
            race_codes[rows] - race_codes[start],
        )
        has_run = ~np.isnan(prior := horse_mean[horses])
        rating_sums = np.bincount(race, np.where(has_run, prior, 0))
        rated_counts = np.bincount(race, has_run)
        field_mean = rating_sums / np.maximum(rated_counts, 1)
        horse_ratings[rows] = prior = np.where(has_run, prior, field_mean[race])
        jockey_ratings[rows] = jockey_mean[jockeys]
        expected = prior + jockey_ratings[rows]
        innovation = observed[rows] - expected + (np.bincount(race, expected) / np.bincount(race))[race]
        variance = horse_variance[horses] + variances.noise
        is_observed = ~np.isnan(innovation)

        valid = is_observed & by_horse.has_group[rows]
        gain, updated = (horse_variance[horses] / variance)[valid], horses[valid]
        horse_mean[updated] = prior[valid] + gain * innovation[valid]
        horse_variance[updated] = gain * variances.noise + variances.drift

        valid = is_observed & by_jockey.has_group[rows]
        updated = jockeys[valid]
        posterior = 1 / (1 / jockey_variance[updated] + np.bincount(updated, 1 / variance[valid])[updated])
        jockey_mean[updated] += posterior * np.bincount(updated, (innovation / variance)[valid])[updated]
        jockey_variance[updated] = posterior + JOCKEY_DRIFT * variances.noise * np.bincount(updated)[updated]

        horse_mean_column[rows], horse_variance_column[rows] = horse_mean[horses], horse_variance[horses]
        jockey_mean_column[rows], jockey_variance_column[rows] = (
            jockey_mean[jockeys],
            jockey_variance[jockeys],
        )
    return horse_ratings, jockey_ratings


def compute_rating_features(runs: pd.DataFrame, history: History) -> FeatureColumns:
    expected = {}
    for measure, variances in RATED_MEASURES.items():
        horse_ratings, jockey_ratings = compute_kalman_ratings(runs, history, measure, variances)
        expected[measure] = center_within_race(runs, horse_ratings + jockey_ratings)
        yield f"horse_rating_{measure}", center_within_race(runs, horse_ratings)
        yield f"combined_rating_{measure}", expected[measure]
        yield f"jockey_rating_{measure}", jockey_ratings
    history.add_column("margin_residual", runs["margin"] - expected["margin"])
    yield from _compute_pairing_features(history)


def _compute_pairing_features(history: History) -> FeatureColumns:
    """Shrunk means over the earlier runs that share a combination of horse, course, jockey or trainer."""
    pairings = {
        "horse_course": (("horse", "course"), HORSE_PRIOR_RUNS),
        "horse_course_distance": (("horse", "course_distance"), HORSE_PRIOR_RUNS),
        "horse_jockey": (("horse", "jockey"), HORSE_PRIOR_RUNS),
        "horse_trainer": (("horse", "trainer"), HORSE_PRIOR_RUNS),
        "trainer_jockey": (("trainer", "jockey"), TRAINER_PRIOR_RUNS),
        "trainer_runners": (("trainer",), TRAINER_PRIOR_RUNS),
    }
    for pairing, (keys, prior_runs) in pairings.items():
        window = history.group_by(*keys, match_unknown="course" in pairing)
        yield (
            f"pairing_{pairing}_starts",
            np.where(window.has_group, window.count_values("win_share"), np.nan),
        )
        for measure in ("margin_residual", "performance", "support"):
            yield f"pairing_{pairing}_{measure}", window.compute_mean(measure, prior_runs)
