"""Measures of a horse's run: its speed figure, and its running style on earlier days."""

import numpy as np
import pandas as pd

from horace.core.form.strike_rates import compute_rivals_beaten

PAR_FIGURE = 100
POINTS_PER_LOG = 1000  # so a point is 0.1% of the time: half a length over six furlongs
MEASURE_LABELS = {"figure": "Speed figure", "rivals_beaten": "Rivals beaten %"}


def adjust_for_track_variant(seconds: pd.Series, day_pct: pd.Series) -> pd.Series:
    """`seconds` converted to a median day. `day_pct` is the percentage slower, and counts as 0 if null."""
    return seconds / (1 + day_pct.fillna(0) / 100)


def compute_speed_figure(rides: pd.DataFrame) -> pd.Series:
    """100 + 1000 ln(standard time / time on a median day), and at least 0. Higher is better."""
    seconds = adjust_for_track_variant(get_valid_finish_seconds(rides), rides["day_pct"])
    return (PAR_FIGURE + POINTS_PER_LOG * np.log(rides["standard_seconds"] / seconds)).clip(lower=0)


def get_valid_finish_seconds(rides: pd.DataFrame) -> pd.Series:
    """`finish_seconds`, null for a non-finisher: a horse that was pulled up may still cross the line."""
    return rides["finish_seconds"].where(rides["finished"].fillna(True) & (rides["finish_seconds"] > 0))


def compute_prior_early_position(rides: pd.DataFrame) -> pd.Series:
    """The horse's mean `early_position` on earlier days, so known before the race."""
    daily_totals = rides.groupby(["horse", "date"])["early_position"].agg(["sum", "count"])
    earlier_totals = daily_totals.groupby("horse").cumsum().groupby("horse").shift()
    return rides.join(
        (earlier_totals["sum"] / earlier_totals["count"]).rename("usual"), on=["horse", "date"]
    )["usual"]


def select_performance_measure(rides: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """`rides` with `rivals_beaten`, and the column to compare by: `figure` if most runs have one."""
    rides = rides.assign(rivals_beaten=compute_rivals_beaten(rides))
    return rides, "figure" if 2 * rides["figure"].count() > rides[
        "rivals_beaten"
    ].count() else "rivals_beaten"
