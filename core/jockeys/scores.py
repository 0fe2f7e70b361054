"""The label and description of every jockey score, and the aggregation of rides into scores."""

from dataclasses import dataclass

import pandas as pd

from horace.core.domain.trajectory import STAGES
from horace.core.form.strike_rates import compute_strike_rates


@dataclass(frozen=True)
class ScoreSpec:
    label: str
    description: str
    direction: int = 1  # -1 where lower is better

    @property
    def explanation(self) -> str:
        return f"{self.description} {'Higher' if self.direction > 0 else 'Lower'} is better."


_BASELINE_TEXT = "against the field and what is usual for the draw and course"
RIDING_METRICS = {
    "ground_saved_m": ScoreSpec("Ground saved", f"Ground saved on the turns in a ride, {_BASELINE_TEXT}."),
    "break_gained_m": ScoreSpec(
        "The break", f"Ground gained in the first seconds from the gate, {_BASELINE_TEXT}."
    ),
    "extra_drafting_seconds": ScoreSpec(
        "Drafting", f"Extra time sheltered behind a rival, {_BASELINE_TEXT}."
    ),
    **{
        f"{stage}_gain": ScoreSpec(
            f"EFP gained, {stage}", f"Points of rivals beaten gained in the {stage} third, {_BASELINE_TEXT}."
        )
        for stage in STAGES
    },
}
SCORES = {
    "rating": ScoreSpec(
        "Rating",
        "Percentage points of rivals beaten against an average rider, allowing for the mount.",
    ),
    "aefp": ScoreSpec("aEFP", "Expected finish, from 0 (first) to 1 (last), averaged over each race.", -1),
    "daefp_scaled": ScoreSpec(
        "Scaled DaEFP", "aEFP with less weight on each later moment, comparable between distances.", -1
    ),
    "energy_aefp": ScoreSpec(
        "Energy aEFP", "aEFP from the model that knows only speeds and accelerations.", -1
    ),
    "rivals_beaten": ScoreSpec("Rivals beaten", "The share of the field that finished behind, on average."),
    "win_rate": ScoreSpec("Win rate", "Wins for each ride."),
    "a_e": ScoreSpec("A/E", "Wins against those that the odds expected: 1 is par."),
    **RIDING_METRICS,
}


AVERAGED_SCORES = ["aefp", "daefp_scaled", "energy_aefp", *RIDING_METRICS]
REGULAR_RIDES = 50  # at which a mean finish has a standard error of about four points of rivals beaten
MIN_RIDES = 5  # the smallest sample whose mean is interpreted


def summarize_rides(rides: pd.DataFrame, by: list[str], averaged: list[str]) -> pd.DataFrame:
    """`compute_strike_rates`, with its `runs` column named `rides`."""
    return compute_strike_rates(rides, by, averaged).rename(columns={"runs": "rides"})


def get_sample_sizes(table: pd.DataFrame, score: str) -> pd.Series:
    """The number of rides that `score` is computed from, in each row of `table`."""
    return table.get(f"{score}_rides", table["rides"]).where(table[score].notna(), 0)


def choose_min_rides(sample_sizes: pd.Series, default: int = REGULAR_RIDES) -> int:
    """The sample size needed to be ranked: `default`, or about a third of the largest if that is less."""
    return int(min(default, 1 + sample_sizes.to_numpy().max(initial=0) // 3))
