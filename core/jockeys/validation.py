"""Validation of each jockey score on the loaded races.

The switch test: score the jockeys on the races before a date. After it, when a horse changes jockey from one
run to the next, does its result follow the change in score?

The split-half test: score the jockeys on alternate race days. Do the two halves agree?
"""

import numpy as np
import pandas as pd

from horace.core.jockeys.rating import fit_jockey_ratings
from horace.core.jockeys.riding_metrics import compute_riding_metrics
from horace.core.jockeys.scores import AVERAGED_SCORES, MIN_RIDES, SCORES, get_sample_sizes, summarize_rides

TRAINING_SHARE = 2 / 3  # of the rides, before the switch test's date
MIN_SWITCH_PAIRS = 30
MIN_HALF_RIDES = 15  # in each half, for a jockey to count in the split-half test
MIN_JOCKEYS = 8


def validate_scores(rides: pd.DataFrame, date: str | None = None) -> pd.DataFrame:
    """The statistics of both tests, with a row for each score that `rides` supports.

    `rides` is in date order. `date` is the switch test's first test day, by default after TRAINING_SHARE of
    the rides.
    """
    rides = rides[rides["target"].notna() & rides["jockey"].notna()]
    date = date or rides["date"].iloc[int(TRAINING_SHARE * len(rides))]
    is_odd_day = rides["date"].factorize()[0] % 2 == 1
    training_scores, *halves = (
        _compute_jockey_scores(part)
        for part in (rides[rides["date"] < date], rides[is_odd_day], rides[~is_odd_day])
    )
    switches = _find_jockey_switches(rides[rides["date"] >= date])
    rows = [
        {
            "score": name,
            "date": date,
            **run_switch_test(switches, score.direction * _impute_small_samples(training_scores, name)),
        }
        | run_split_half_test(*(_filter_by_sample_size(half, name, MIN_HALF_RIDES) for half in halves))
        for name, score in SCORES.items()
        if any(half[name].notna().any() for half in halves)
    ]
    return pd.DataFrame(rows)


def _compute_jockey_scores(rides: pd.DataFrame) -> pd.DataFrame:
    """Every score of each jockey, computed from `rides` alone."""
    table = summarize_rides(
        rides.assign(**compute_riding_metrics(rides)), ["jockey"], AVERAGED_SCORES
    ).set_index("jockey")
    return table.assign(rating=fit_jockey_ratings(rides).jockeys.set_index("jockey")["rating"])


def _filter_by_sample_size(scores: pd.DataFrame, name: str, min_rides: int) -> pd.Series:
    return scores[name][get_sample_sizes(scores, name) >= min_rides]


def _impute_small_samples(scores: pd.DataFrame, name: str) -> pd.Series:
    """Replace a mean of under MIN_RIDES rides with the mean of the others. The rating is already shrunk."""
    reliable_scores = _filter_by_sample_size(scores, name, 1 if name == "rating" else MIN_RIDES)
    return reliable_scores.reindex(scores[name].dropna().index, fill_value=reliable_scores.mean())


def _find_jockey_switches(rides: pd.DataFrame) -> pd.DataFrame:
    """Consecutive runs of one horse under different jockeys: horse, before, after and the gain in result."""
    previous_run = rides.groupby("horse")[["jockey", "target"]].shift()
    pairs = {
        "horse": rides["horse"].factorize()[0],
        "before": previous_run["jockey"],
        "after": rides["jockey"],
        "gain": 100 * (previous_run["target"] - rides["target"]),
    }
    return pd.DataFrame(pairs)[previous_run["jockey"].notna() & (previous_run["jockey"] != rides["jockey"])]


def run_switch_test(switches: pd.DataFrame, score: pd.Series) -> dict[str, float]:
    """The correlation and slope of the gain in result on the change in `score`, indexed by jockey.

    The standard error `r_error` is clustered by horse.
    """
    change = score.reindex(switches["after"]).to_numpy() - score.reindex(switches["before"]).to_numpy()
    is_known = ~np.isnan(change)
    x, y = change[is_known], switches["gain"].to_numpy()[is_known]
    if len(x) < MIN_SWITCH_PAIRS or not x.std() * y.std():
        return {"pairs": len(x), "r": np.nan, "r_error": np.nan, "slope": np.nan}
    x_standard, y_standard = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    r = np.mean(x_standard * y_standard)
    influence = np.bincount(
        switches["horse"][is_known], x_standard * y_standard - r * (x_standard**2 + y_standard**2) / 2
    )
    return {
        "pairs": len(x),
        "r": r,
        "r_error": np.linalg.norm(influence) / len(x),
        "slope": r * y.std() / x.std(),
    }


def run_split_half_test(first: pd.Series, second: pd.Series) -> dict[str, float]:
    """The halves' correlation, and the reliability of the whole by the Spearman-Brown formula."""
    paired = pd.concat([first, second], axis=1, keys=["first", "second"]).dropna()
    r = paired.corr(min_periods=MIN_JOCKEYS).iloc[0, 1]
    return {"jockeys": len(paired), "half_r": r, "reliability": 2 * max(r, 0) / (1 + max(r, 0))}
