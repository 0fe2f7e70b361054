"""Statistics of one trainer's meetings and horses."""

import pandas as pd

from horace.core.form.stables import MEETING_KEY
from horace.core.form.strike_rates import compute_strike_rates


def select_trainer_scores(team_scores: pd.DataFrame, trainer: str) -> pd.DataFrame:
    """Return the trainer's rows of `compute_team_scores`, with each meeting's `median_score`."""
    median_scores = team_scores.groupby(MEETING_KEY)["score"].transform("median")
    return team_scores.assign(median_score=median_scores)[team_scores["trainer"] == trainer]


def summarize_horses(rides: pd.DataFrame) -> pd.DataFrame:
    """Return each horse's strike rates, best `figure` and latest `date`, sorted by descending wins."""
    maxima = rides.groupby("horse")[["figure", "date"]].max()
    table = compute_strike_rates(rides, "horse").set_index("horse").join(maxima).reset_index()
    return table.sort_values(["wins", "rivals_beaten"], ascending=False)
