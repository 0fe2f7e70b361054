"""Synthetic results with known abilities, in the columns of a snapshot's `rides` and `races`."""

import numpy as np
import pandas as pd

from horace.core.domain import results
from horace.core.forecast.history import History
from horace.core.forecast.pace_map import compute_pace_map
from horace.core.forecast.past_performances import RACE_COLUMNS, RESULT_COLUMNS, build_past_performances
from horace.core.forecast.refit_schedule import list_pace_refit_dates
from horace.core.forecast.training_buffer import TrainingBuffer
from horace.core.snapshot import datasets

CIRCUIT = "League"
HORSE_COUNT, FIELD_SIZE, RACES_PER_DAY = 120, 8, 10


def simulate_history(days, seed=0):
    """A race day a week from 1 December 2020, so that the fifth week ends a year."""
    rng = np.random.default_rng(seed)
    ability, size = rng.normal(size=HORSE_COUNT), days * RACES_PER_DAY * FIELD_SIZE
    horse = np.concatenate([rng.permutation(HORSE_COUNT)[: RACES_PER_DAY * FIELD_SIZE] for _ in range(days)])
    race = np.arange(size) // FIELD_SIZE
    dates = pd.date_range("2020-12-01", periods=days, freq="7D").strftime("%Y-%m-%d")
    rides = pd.DataFrame({"date": dates[race // RACES_PER_DAY], "number": race % RACES_PER_DAY + 1})
    performance = pd.Series(ability[horse] + rng.normal(size=size))
    market_strength = pd.Series(np.exp(1.2 * ability[horse] + rng.normal(0, 0.3, size)))
    deficit = performance.groupby(race).transform("max") - performance
    rides = rides.assign(
        race_id="LEA-" + rides["date"] + "-" + rides["number"].astype(str),
        program_number=(np.arange(size) % FIELD_SIZE + 1).astype(str),
        track="LEA",
        distance_m=np.where(race % 2, 1200.0, 1600.0),
        surface="turf",
        course="turf",
        softness=race // RACES_PER_DAY % 3 / 2,
        race_class=race % 4 + 1.0,
        purse=1000.0 * (4 - race % 4),
        runners=FIELD_SIZE,
        horse=[f"Horse {number}" for number in horse],
        jockey=[f"Jockey {number}" for number in rng.integers(15, size=size)],
        trainer=[f"Trainer {number % 9}" for number in horse],
        weight_kg=rng.uniform(52, 60, size),
        horse_weight_kg=rng.uniform(450, 550, size),
        draw=np.arange(size) % FIELD_SIZE + 1.0,
        draw_inferred=False,
        odds=(0.8 * market_strength.groupby(race).transform("sum") / market_strength - 1).clip(lower=0.1),
        entry=pd.array([None] * size, dtype="str"),
        finish=deficit.groupby(race).rank(),
        official_finish=np.nan,
        finished=pd.array([True] * size, dtype="boolean"),
        beaten_m=5 * deficit,
        finish_seconds=np.where(race % 2, 70, 95) + deficit / 3 + rng.normal(size=size // FIELD_SIZE)[race],
        early_position=rng.uniform(size=size),
        late_speed=17 + performance / 5,
        ground_lost_m=rng.uniform(0, 15, size),
        win_return=np.nan,
        rail_position=np.where(race // RACES_PER_DAY % 2, "A", "C"),
        finishing_speed_pct=100 + performance,
        par_finishing_speed_pct=100.0,
        pace_upgrade_m=performance.abs(),
    )
    early_deficit = rng.normal(size=HORSE_COUNT)[horse] + rides["draw"] / 8 + 2 * rides["early_position"]
    return rides.assign(
        early_position=(early_deficit.groupby(race).rank() - 1) / (FIELD_SIZE - 1),
        place_return=(rides["finish"] <= 3) * (1 + rides["odds"] / 4),
        target=results.compute_target(rides),
        win_share=results.compute_win_share(rides),
        market_probability=results.compute_market_probability(rides),
    )


def truncate_before_results(date, rides):
    """`rides` as known on the morning of `date`: without later cards, and without that day's results."""
    truncated = rides[rides["date"] <= date].copy()
    truncated.loc[truncated["date"] == date, RESULT_COLUMNS] = np.nan
    return truncated


def build_runs(rides):
    """The past performances and pace map of `rides`, and their history, as one batch."""
    runs = build_past_performances(rides)
    history = History(runs)
    dates = list_pace_refit_dates(runs.dropna(subset="early_position").groupby("date")["race"].nunique())
    due_fits = TrainingBuffer(dates, runs.groupby("date").size())
    return runs.join(compute_pace_map(runs, history, {}, due_fits)), history


def store_history(builder, rides):
    datasets.RACES.replace_months(builder, CIRCUIT, rows=rides[RACE_COLUMNS].drop_duplicates())
    datasets.RIDES.replace_months(builder, CIRCUIT, rows=rides)
