"""The inputs of the pace map's linear models, from earlier days and the day's card."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from horace.core.forecast.features.kalman_ratings import KalmanVariances, compute_kalman_ratings
from horace.core.forecast.features.recent_form import (
    FAST_DECAY,
    RECENT_RUN_COUNT,
    SLOW_DECAY,
    compute_course_bias,
    compute_decayed_mean,
)
from horace.core.forecast.history import History
from horace.core.forecast.past_performances import center_within_race

EARLY_SPEED_VARIANCES = KalmanVariances(0.05, 0.004, 0.05)  # in squared fractions of the field
FRONT_VARIANCES = KalmanVariances(0.04, 0.002, 0.06)
FRONT_DECAY_RATE = 5.0  # exp(-rate * position) separates the first few places, and merges the rest
HORSE_PRIOR_RUNS = 3
CONNECTION_PRIOR_RUNS = 50
LAYOFF_DAYS = 60
VARIANCE_INPUT_COUNT = 5
DECIMALS = 7  # so that a rounding error does not break a tie in a rank


def build_pace_inputs(runs: pd.DataFrame, history: History) -> np.ndarray:
    """The inputs of the position, centered within each race, then VARIANCE_INPUT_COUNT of its variance.

    The shape is (runs, inputs). They are of the order of 1 or less, and hold no NaN.
    """
    actual, horse_history = runs["early_position"] - 0.5, history.group_by("horse")

    def get_latest(name: str) -> np.ndarray:
        return horse_history.get_latest(name, RECENT_RUN_COUNT)

    def compute_recent_mean(name: str, decay: float = FAST_DECAY) -> np.ndarray:
        return compute_decayed_mean(get_latest(name), decay)

    def compute_change(name: str) -> np.ndarray:
        return history[name] - compute_recent_mean(name)

    draw = center_within_race(runs, runs["draw"].groupby(runs["race"]).rank() / runs["runners"]).fillna(0)
    draw_effect = compute_course_bias(
        history, history.group_by("course_distance"), "draw_position", draw, actual
    )
    # A past position is adjusted for its draw, and the Kalman filter adjusts it for its rivals and jockey.
    adjusted = actual - draw_effect
    history.add_column("adjusted_position", adjusted)
    horse_rating, jockey_rating = compute_kalman_ratings(
        runs, history, "adjusted_position", EARLY_SPEED_VARIANCES
    )
    style = center_within_race(runs, horse_rating).round(DECIMALS)
    history.add_column("position_residual", adjusted - center_within_race(runs, horse_rating + jockey_rating))
    latest = get_latest("adjusted_position")
    long_mean = compute_decayed_mean(latest, SLOW_DECAY)
    squared_deviations = (latest - long_mean[:, None]) ** 2
    spread = np.sqrt(compute_decayed_mean(squared_deviations, SLOW_DECAY))
    foremost = np.fmin.reduce(latest[:, :4], axis=1)
    rearmost = np.fmax.reduce(latest[:, :4], axis=1)
    has_led = (runs["early_position"] == 0).astype(float).where(actual.notna())
    history.add_column("led", has_led)
    history.add_column("excess_lead", has_led - 1 / runs["runners"])
    run_count = horse_history.count_values("early_position")
    is_unknown = (run_count == 0).astype(float)
    distance_change = np.log(history["distance_m"]) - compute_decayed_mean(
        np.log(get_latest("distance_m")), FAST_DECAY
    )
    days_off = history.day - horse_history.get_latest("day", 1)[:, 0]
    front_score = np.exp(-FRONT_DECAY_RATE * runs["early_position"])
    front_ratings = compute_kalman_ratings(
        runs, history, history.add_column("front", front_score), FRONT_VARIANCES
    )
    latest_front_scores = np.exp(-FRONT_DECAY_RATE * get_latest("early_position"))
    position_inputs: list[Any] = [
        *front_ratings,
        draw * center_within_race(runs, front_ratings[0]),
        latest_front_scores[:, 0],
        compute_decayed_mean(latest_front_scores * get_latest("performance"), FAST_DECAY),
        compute_decayed_mean(
            latest_front_scores * get_latest(history.add_column("draw_rank", draw)), SLOW_DECAY
        ),
        compute_recent_mean(
            history.add_column("field_early_speed", horse_rating - center_within_race(runs, horse_rating))
        ),  # its earlier rivals' speed
        style,
        style.groupby(runs["race"]).rank() / runs["runners"],
        jockey_rating,
        latest[:, 0],
        long_mean,
        foremost,
        rearmost,
        compute_recent_mean("led", SLOW_DECAY),
        compute_recent_mean("led"),
        spread,
        draw,
        draw_effect,
        draw * style,
        draw * style.abs(),
        draw * spread,
        draw * is_unknown,
        draw * np.abs(draw),
        draw**2,
        is_unknown,
        is_unknown * (runs["distance_m"] / 1000),
        1 / (1 + run_count),
        distance_change,
        distance_change * style,
        compute_change("race_class").clip(-2, 2) / 2,
        runs["weight_kg"] / 10,
        compute_change("weight_kg") / 10,
        (days_off > LAYOFF_DAYS).astype(float),
        compute_recent_mean("support") / 3,
        compute_recent_mean("performance") / 3,
        get_latest("performance")[:, 0] * latest[:, 0],
        history.group_by("trainer").compute_mean("position_residual", CONNECTION_PRIOR_RUNS),
        history.group_by("horse", "jockey").compute_mean("position_residual", HORSE_PRIOR_RUNS),
        history.group_by("horse", "track_distance").compute_mean("position_residual", HORSE_PRIOR_RUNS),
        history.group_by("jockey").compute_mean("excess_lead", CONNECTION_PRIOR_RUNS),
    ]
    variance_inputs = [spread, is_unknown, 1 / (1 + run_count), draw, 1 / runs["runners"]]
    inputs = np.empty((len(runs), len(position_inputs) + VARIANCE_INPUT_COUNT))
    centered = (center_within_race(runs, values) for values in position_inputs)
    for index, values in enumerate(chain(centered, variance_inputs)):
        inputs[:, index] = np.nan_to_num(values).round(DECIMALS)
    return inputs
