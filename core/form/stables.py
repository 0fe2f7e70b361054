"""Stables as teams: a cross-country score for each meeting, and a summary of each stable."""

import pandas as pd

from horace.core.domain.results import get_official_finish
from horace.core.form.strike_rates import compute_strike_rates

MEETING_KEY = ["date", "track"]
SCORING_PLACES = 3


def compute_team_scores(rides: pd.DataFrame, scoring_places: int = SCORING_PLACES) -> pd.DataFrame:
    """For each stable and meeting: `score`, the sum of its best places, and its `rank` among `teams`.

    Lower is better. A stable with fewer than `scoring_places` finishers has no score.
    """
    team_key = [*MEETING_KEY, "trainer"]
    place = get_official_finish(rides).where(rides["target"].notna())
    finishers = rides[team_key].assign(place=place).dropna().sort_values("place")
    best_places = (
        finishers.groupby(team_key)
        .head(scoring_places)
        .groupby(team_key)["place"]
        .agg(score="sum", counted="size")
    )
    scores = best_places.loc[best_places["counted"] == scoring_places, ["score"]].assign(
        finishers=finishers.groupby(team_key).size()
    )
    meeting_scores = scores.dropna().groupby(MEETING_KEY)["score"]
    return (
        scores.assign(rank=meeting_scores.rank(method="min"), teams=meeting_scores.transform("size"))
        .dropna()
        .reset_index()
    )


def summarize_stables(rides: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Each stable's strike rates, its runners' figures and its team scores, most wins first."""
    runner_statistics = rides.groupby("trainer").agg(
        horses=("horse", "nunique"), figure=("figure", "mean"), best_figure=("figure", "max")
    )
    team_statistics = (
        scores.assign(won=(scores["rank"] == 1) & (scores["teams"] > 1))
        .groupby("trainer")
        .agg(
            meetings=("score", "size"),
            meetings_won=("won", "sum"),
            score=("score", "mean"),
            score_deviation=("score", "std"),
        )
    )
    table = (
        compute_strike_rates(rides, "trainer")
        .set_index("trainer")
        .join(runner_statistics)
        .join(team_statistics)
        .reset_index()
    )
    return table.sort_values(["wins", "runs"], ascending=False)


def compare_stables(scores: pd.DataFrame, trainer: str) -> pd.DataFrame:
    """For each other stable: the meetings where both scored, and how often `trainer` was ahead and behind."""
    is_trainer = scores["trainer"] == trainer
    pairs = scores[~is_trainer].merge(
        scores.loc[is_trainer, [*MEETING_KEY, "score"]], on=MEETING_KEY, suffixes=("", "_own")
    )
    pairs["ahead"], pairs["behind"] = pairs["score_own"] < pairs["score"], pairs["score_own"] > pairs["score"]
    return pairs.groupby("trainer", as_index=False).agg(
        met=("score", "size"), ahead=("ahead", "sum"), behind=("behind", "sum")
    )
