"""Sectional times: their distribution, par at each call, and first half against second half."""

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.form.speed_figures import adjust_for_track_variant
from horace.core.form.standard_times import COURSE_KEY, MIN_COURSE_RACES

EVEN_PCT = 1.0  # halves within 1% of each other, about a third of a second in a sprint, count as even
SPLIT_TYPES = ("Negative", "Even", "Positive")
ON_PAR_PCT = 0.5  # a leader within this of par, about a length and a half at halfway, set an ordinary pace


def compute_section_times(splits: pd.DataFrame, rides: pd.DataFrame, distance_m: float) -> pd.DataFrame:
    """The finishers' `splits` in races of `distance_m`, with each section's start and duration.

    A section that follows a missed call is omitted, since its start time is unknown.
    """
    sections = splits.merge(rides.loc[rides["target"].notna(), RIDE_KEY]).sort_values([*RIDE_KEY, "call"])
    previous_call = sections.groupby(RIDE_KEY)[["call", "metres_to_go", "seconds"]].shift()
    previous_call.loc[sections["call"] == 1] = [0, distance_m, 0]
    previous_call = previous_call.where(previous_call["call"] == sections["call"] - 1)
    return sections.assign(
        from_m=previous_call["metres_to_go"],
        from_seconds=previous_call["seconds"],
        section_seconds=sections["seconds"] - previous_call["seconds"],
    ).dropna(subset="section_seconds")


def summarize_section_times(sections: pd.DataFrame) -> pd.DataFrame:
    """For each section's time: runs, mean, median, deviation, and the quartiles `low` and `high`.

    `par` is the leader's median time from the start to the section's end.
    """
    section_key = ["from_m", "metres_to_go"]
    times = sections.groupby(section_key)["section_seconds"]
    leader_seconds = sections.groupby([*section_key, "race_id"])["seconds"].min().groupby(section_key)
    table = times.agg(runs="size", mean="mean", median="median", deviation="std").assign(
        low=times.quantile(0.25), high=times.quantile(0.75), par=leader_seconds.median()
    )
    return table.sort_index(ascending=False).reset_index()


def compare_race_halves(sections: pd.DataFrame, distance_m: float) -> pd.DataFrame:
    """For each ride: `slowing_pct`, its second half's time against its first's, and the `split` type."""
    half = distance_m / 2
    halfway_sections = sections[(sections["from_m"] > half) & (sections["metres_to_go"] <= half)]
    fraction = (halfway_sections["from_m"] - half) / (
        halfway_sections["from_m"] - halfway_sections["metres_to_go"]
    )
    first_half = halfway_sections[RIDE_KEY].assign(
        first=halfway_sections["from_seconds"] + fraction * halfway_sections["section_seconds"]
    )
    halves = first_half[halfway_sections["metres_to_go"] > 0].merge(
        sections.loc[sections["metres_to_go"] == 0, [*RIDE_KEY, "seconds"]]
    )
    slowing_pct = 100 * (halves["seconds"] / halves["first"] - 2)
    return halves[RIDE_KEY].assign(
        slowing_pct=slowing_pct,
        split=pd.cut(slowing_pct, [-np.inf, -EVEN_PCT, EVEN_PCT, np.inf], labels=SPLIT_TYPES),
    )


def compute_leader_times(splits: pd.DataFrame) -> pd.DataFrame:
    """The time of the first runner to reach each call."""
    return splits.groupby(["race_id", "metres_to_go"], as_index=False)["seconds"].min().dropna()


def compute_par_times(calls: pd.DataFrame, races: pd.DataFrame) -> pd.DataFrame:
    """The leaders' `calls` with `par_seconds`, and its sample size in `races`.

    Par is the median over the course and distance, scaled by the track variant of the race's day.
    """
    leader_times = calls.merge(races[["race_id", *COURSE_KEY, "distance_m", "day_pct"]], on="race_id")
    leader_times["adjusted_seconds"] = adjust_for_track_variant(
        leader_times["seconds"], leader_times["day_pct"]
    )
    par_groups = leader_times.groupby([*COURSE_KEY, "distance_m", "metres_to_go"], dropna=False)[
        "adjusted_seconds"
    ]
    leader_times["races"] = par_groups.transform("size")
    leader_times["par_seconds"] = (
        par_groups.transform("median") * leader_times["seconds"] / leader_times["adjusted_seconds"]
    )
    return leader_times.loc[
        leader_times["races"] >= MIN_COURSE_RACES, [*calls.columns, "par_seconds", "races"]
    ]


def classify_early_pace(calls: pd.DataFrame, distance_m: float) -> tuple[str, pd.Series]:
    """The pace (fast, even or slow) by the leader's time against par nearest halfway; and that call."""
    call = calls.loc[(calls["metres_to_go"] - distance_m / 2).abs().idxmin()]
    slower_pct = 100 * (call["seconds"] / call["par_seconds"] - 1)
    return "even" if abs(slower_pct) <= ON_PAR_PCT else "slow" if slower_pct > 0 else "fast", call
