"""Statistics of the races over a course and distance, and of one race against them."""

from dataclasses import dataclass

import pandas as pd

from horace.core.form.pace import compare_race_halves
from horace.core.form.speed_figures import get_valid_finish_seconds
from horace.core.form.stables import MEETING_KEY
from horace.core.form.standard_times import MIN_COURSE_RACES
from horace.core.form.strike_rates import compute_strike_rates

BETTING_RANKS = ("Favourite", "Second", "Third", "The rest")


@dataclass(frozen=True)
class CourseSummary:
    """Times are in seconds. A statistic is NaN where no race has its inputs."""

    race_count: int
    mean_field_size: float
    timed_winner_count: int
    median_winning_seconds: float
    winning_quartiles: tuple[float, float] | None  # None with fewer than MIN_COURSE_RACES timed winners
    standard_seconds: float
    course_pct: float  # the course variant: positive is slower than the circuit's usual time


def summarize_course(races: pd.DataFrame, rides: pd.DataFrame) -> CourseSummary:
    """Summarise one or more `races`, which have their standard times, and their `rides`."""
    winning_seconds = get_valid_finish_seconds(rides)[rides["finish"] == 1].dropna()
    low, high = winning_seconds.quantile([0.25, 0.75])
    return CourseSummary(
        race_count=len(races),
        mean_field_size=len(rides) / len(races),
        timed_winner_count=len(winning_seconds),
        median_winning_seconds=winning_seconds.median(),
        winning_quartiles=(low, high) if len(winning_seconds) >= MIN_COURSE_RACES else None,
        standard_seconds=races["standard_seconds"].median(),
        course_pct=races["course_pct"].median(),
    )


def summarize_course_variants(races: pd.DataFrame) -> pd.DataFrame:
    """Return the median standard time and `course_pct` of each `course_distance` that has a standard."""
    by_course = races.dropna(subset="standard_seconds").groupby("course_distance", as_index=False)
    return by_course.agg(
        name=("course_name", "first"),
        distance_m=("distance_m", "median"),
        standard=("standard_seconds", "median"),
        course_pct=("course_pct", "median"),
        races=("race_id", "size"),
    ).sort_values(["distance_m", "standard"])


def summarize_day_variants(races: pd.DataFrame) -> pd.DataFrame:
    """Return the mean `day_pct`, the last `going` and the number of `races` of each meeting, oldest first."""
    by_meeting = races.dropna(subset="day_pct").groupby(MEETING_KEY)
    columns = {"day_pct": by_meeting["day_pct"].mean(), "going": by_meeting["going"].last()}
    return pd.DataFrame(columns | {"races": by_meeting.size()}).reset_index()


def compute_section_speeds(sections: pd.DataFrame) -> pd.DataFrame:
    """Return the `fast`, `median` and `slow` quartile speeds, in m/s, of `summarize_section_times`' rows."""
    length_m = sections["from_m"] - sections["metres_to_go"]
    time_columns = {"fast": "low", "median": "median", "slow": "high"}
    return pd.DataFrame({name: length_m / sections[column] for name, column in time_columns.items()})


def summarize_split_types(
    section_times: pd.DataFrame, rides: pd.DataFrame, distance_m: float
) -> pd.DataFrame:
    """Return the strike rates and the mean `slowing_pct` and `figure` of each type of `split`.

    The result is empty if no ride has a time for both halves.
    """
    halves = (
        compare_race_halves(section_times, distance_m).merge(rides) if len(section_times) else section_times
    )
    if halves.empty:
        return halves
    means = halves.groupby("split")[["slowing_pct", "figure"]].mean()
    return compute_strike_rates(halves, "split").join(means, on="split")


def assign_betting_rank(rides: pd.DataFrame) -> pd.Series:
    """Return each ride's category of `BETTING_RANKS`, or null without odds. Ties share the better rank."""
    rank = rides.groupby("race_id")["market_probability"].rank(ascending=False, method="min")
    codes = rank.clip(upper=len(BETTING_RANKS)).fillna(0).to_numpy(int) - 1
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(BETTING_RANKS)), rides.index)


def add_par_differences(calls: pd.DataFrame) -> pd.DataFrame:
    """Sort one race's rows of `compute_par_times` from the start to the wire, and add seconds behind par.

    `against` is cumulative, and `section` is the change since the previous call.
    """
    calls = calls.sort_values("metres_to_go", ascending=False)
    behind_par = calls["seconds"] - calls["par_seconds"]
    return calls.assign(against=behind_par, section=behind_par.diff().fillna(behind_par))
