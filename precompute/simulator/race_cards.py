"""Simulated race cards: the schedule, and each race's runners, jockeys and odds."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import softmax

from horace.core.domain.array_types import FloatArray
from horace.core.units import FOOT_M, FURLONG_M
from horace.precompute.simulator.course_geometry import TRACKS, OvalCourse, Track

CASES = (
    "fourteen_runners",
    "three_runners",
    "dead_heat",
    "coupled_entry",
    "lost_signal",
    "pulled_up",
    "two_laps",
)
RACES_PER_DAY = 7
OPENING_DAY = date(2025, 4, 4)
OVERROUND = 1.2  # the sum of a race's implied probabilities
TWO_LAP_FURLONGS = 16.5

_FIELD_SIZES = {"three_runners": 3, "fourteen_runners": 14}
_GOINGS = {"D": ("FT", "GD", "SY"), "T": ("FM", "GD", "YL")}
# Race type -> (mean ability of its runners, purse).
_GRADES = {"MCL": (-1.0, 30_000), "CLM": (-0.4, 40_000), "ALW": (0.4, 75_000), "STK": (1.2, 200_000)}


@dataclass(frozen=True)
class RunningVariation:
    """How a race differs from the demo's, whose runners make one move at a steady speed."""

    margin_scale: float  # multiplies the ground that form and chance gain or lose
    fence_spacing_m: float | None = None


@dataclass(frozen=True)
class ScheduledRace:
    track: Track
    course: OvalCourse
    day: date
    number: int
    furlongs: float
    run_up_feet: int
    softness: int  # 0 to 2
    grade: str
    runner_count: int
    case: str | None
    variation: RunningVariation | None = None

    @property
    def is_jumps(self) -> bool:
        return bool(self.variation and self.variation.fence_spacing_m)

    @property
    def race_id(self) -> str:
        return f"{self.track.code}-{self.day}-{self.number}"

    @property
    def total_m(self) -> float:
        return self.furlongs * FURLONG_M + self.run_up_feet * FOOT_M

    @property
    def key(self) -> dict[str, str | int]:
        return {"track_id": self.track.code, "race_date": str(self.day), "race_number": self.number}

    def to_row(self) -> dict[str, str | int]:
        """Return this race's row of New York's race table."""
        hour, minute = divmod(30 + 32 * self.number, 60)
        return self.key | {
            "distance_id": round(self.furlongs * 100),
            "course_type": self.course.code,
            "track_condition": _GOINGS[self.course.code][self.softness],
            "run_up_distance": self.run_up_feet,
            "race_type": self.grade,
            "purse": _GRADES[self.grade][1],
            "post_time": f"{hour:03}{minute:02}",
        }


def generate_race_card(rng: Generator, day_index: int, cases: list[str | None]) -> list[ScheduledRace]:
    """Return one race for each of `cases`, for day `day_index`. Race days are Friday to Sunday."""
    week, weekday = divmod(day_index, 3)
    track, day = TRACKS[(week + weekday) % len(TRACKS)], OPENING_DAY + timedelta(weeks=week, days=weekday)
    turf = track.turf.with_rail_out(rng.choice([0, 2.7, 5.5]))
    softness = int(rng.choice(3, p=[0.7, 0.17, 0.13]))
    races = []
    for number, case in enumerate(cases, 1):
        course = turf if case == "two_laps" or rng.random() < 0.35 else track.dirt
        furlongs = TWO_LAP_FURLONGS if case == "two_laps" else float(rng.choice(course.furlongs))
        runner_count = _FIELD_SIZES.get(case or "", 5 + int(rng.binomial(7, 0.4)))
        grade = str(rng.choice(list(_GRADES), p=[0.25, 0.35, 0.27, 0.13]))
        run_up_feet = int(rng.integers(30, 110))
        races.append(
            ScheduledRace(
                track, course, day, number, furlongs, run_up_feet, softness, grade, runner_count, case
            )
        )
    return races


def generate_starts(
    rng: Generator, races: list[ScheduledRace], horses: pd.DataFrame, jockeys: pd.DataFrame
) -> pd.DataFrame:
    """Return one day's starts in draw order, with each runner's latent `form` for that race."""
    ability = horses["ability"].to_numpy()
    standing, skill = jockeys[["standing", "skill"]].to_numpy().T
    has_run_today = np.zeros(len(horses), bool)
    starts = []
    for race in races:
        runner_count = race.runner_count
        suitability = rng.gumbel(size=len(horses)) - (ability - _GRADES[race.grade][0]) ** 2 / 2
        horse_indices = np.argsort(np.where(has_run_today, np.inf, -suitability))[:runner_count]
        has_run_today[horse_indices] = True
        # Jockeys with a higher `standing` get more rides, and better horses on average.
        booked_jockeys = np.argsort(-0.6 * standing - rng.gumbel(size=len(jockeys)))[:runner_count]
        horse_ranks = np.argsort(np.argsort(ability[horse_indices] + rng.normal(0, 0.8, runner_count)))
        jockey_indices = booked_jockeys[np.argsort(standing[booked_jockeys])][horse_ranks]
        pounds = rng.integers(116, 127, runner_count)
        expected_form = (
            ability[horse_indices]
            + skill[jockey_indices]
            - 0.02 * (pounds - 121)
            + rng.normal(0, 0.4, runner_count)
        )
        has_coupled_entry = race.case == "coupled_entry"
        columns = {
            "program_number": ["1", "1A", *map(str, range(2, runner_count))]
            if has_coupled_entry
            else map(str, range(1, runner_count + 1)),
            "horse_id": horse_indices,
            "jockey": jockeys["jockey"].to_numpy()[jockey_indices],
            "weight_carried": pounds,
            "odds": _compute_odds(
                expected_form - 0.4 * skill[jockey_indices] + rng.normal(0, 0.25, runner_count),
                has_coupled_entry,
            ),
            "draw": range(1, runner_count + 1),
            "form": expected_form - expected_form.mean() + rng.normal(0, 0.9, runner_count),
        }
        for values in zip(*columns.values(), strict=True):
            starts.append({"race_id": race.race_id} | race.key | dict(zip(columns, values, strict=True)))
    return pd.DataFrame(starts)


def _compute_odds(market_logits: FloatArray, has_coupled_entry: bool) -> FloatArray:
    """Return odds to 1 in hundredths, rounded as the tote does. A coupled entry is the first two runners."""
    probability = softmax(market_logits)
    if has_coupled_entry:
        probability[:2] = probability[:2].sum()
    return np.clip(np.round((1 / (OVERROUND * probability) - 1) * 20) * 5, 5, 9900).astype(int)
