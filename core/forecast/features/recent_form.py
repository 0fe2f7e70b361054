"""Features of a horse's latest runs, of how its card differs from them, and of its head-to-head record."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from horace.core.forecast.history import History, HistoryWindow
from horace.core.forecast.history_window import WindowIndex
from horace.core.forecast.past_performances import FeatureColumns, center_within_race

RECENT_RUN_COUNT = 8
FAST_DECAY, MEDIUM_DECAY, SLOW_DECAY = 0.5, 0.65, 0.85  # a run's weight, as a fraction of the next run's
HEAD_TO_HEAD_WINDOW_DAYS = 365
HEAD_TO_HEAD_PRIOR_COUNT = 4  # added to the denominator, so that a single meeting does not score 1
BIAS_RIDGE_PENALTY = 20  # in squared fractions of the field; equivalent to about twenty races

MEASURES = ["performance", "margin", "speed_figure", "support", "late_pace", "early_position", "ground_lost"]


def compute_decayed_mean(latest: np.ndarray, decay: float) -> np.ndarray:
    """The mean of each row of `latest`, with weight `decay` ** k on column k. NaN values are skipped."""
    weighted_sum, weight_sum = np.zeros((2, len(latest)))
    for index, column in enumerate(latest.T):
        is_known = ~np.isnan(column)
        weighted_sum += np.where(is_known, decay**index * column, 0)
        weight_sum += decay**index * is_known
    return weighted_sum / np.where(weight_sum > 0, weight_sum, np.nan)


def compute_latest_run_features(
    runs: pd.DataFrame, horse_history: HistoryWindow, measures: Mapping[str, str]
) -> FeatureColumns:
    """For each measure's column: the horse's last value and recent mean, both relative to today's field."""
    for measure, column in measures.items():
        latest = horse_history.get_latest(column, RECENT_RUN_COUNT)
        yield f"{measure}_last", center_within_race(runs, latest[:, 0])
        yield f"{measure}_mean", center_within_race(runs, compute_decayed_mean(latest, MEDIUM_DECAY))


def compute_recent_form_features(runs: pd.DataFrame, history: History) -> FeatureColumns:
    day, horse_history = history.day, history.group_by("horse")
    for measure in MEASURES:
        latest = horse_history.get_latest(measure, RECENT_RUN_COUNT)
        for statistic, values in {
            "last": latest[:, 0],
            "short_mean": compute_decayed_mean(latest, FAST_DECAY),
            "long_mean": compute_decayed_mean(latest, SLOW_DECAY),
            "max": np.fmax.reduce(latest[:, :4], axis=1),
        }.items():
            yield f"{measure}_{statistic}", center_within_race(runs, values)

    run_days = horse_history.get_latest("day", 2 * RECENT_RUN_COUNT)
    has_won = horse_history.get_latest("win_share", 2 * RECENT_RUN_COUNT) > 0
    yield "days_since_last_run", day - run_days[:, 0]
    yield "days_since_third_last_run", day - run_days[:, 2]
    yield "days_since_last_win", day - np.fmax.reduce(np.where(has_won, run_days, np.nan), axis=1)
    yield "mean_days_since_runs", day - horse_history.compute_mean("day")
    yield from _compute_card_features(runs, history, horse_history)


def _compute_card_features(
    runs: pd.DataFrame, history: History, horse_history: HistoryWindow
) -> FeatureColumns:
    relative_draw = (runs["draw"] - 1) / (runs["runners"] - 1).clip(lower=1)
    carried_weight = center_within_race(runs, runs["weight_kg"])
    for quantity, column in {
        "log_purse": history.add_column("log_purse", np.log1p(runs["purse"])),
        "race_class": "race_class",
        "distance": "distance_m",
        "carried_weight": history.add_column("carried_weight", carried_weight),
        "body_weight": "horse_weight_kg",
        "relative_draw": history.add_column("relative_draw", relative_draw),
    }.items():
        latest = horse_history.get_latest(column, RECENT_RUN_COUNT)
        yield f"{quantity}_change_from_last", history[column] - latest[:, 0]
        yield f"{quantity}_change_from_mean", history[column] - compute_decayed_mean(latest, SLOW_DECAY)
    yield "carried_weight", carried_weight
    yield "body_weight", center_within_race(runs, runs["horse_weight_kg"])
    yield "distance", runs["distance_m"]
    yield "race_class", runs["race_class"]
    yield "field_size", runs["runners"]

    course_history = history.group_by("course_distance")
    early_positions = horse_history.get_latest("early_position", RECENT_RUN_COUNT)
    style = center_within_race(runs, compute_decayed_mean(early_positions, SLOW_DECAY))
    draw_bias = compute_course_bias(history, course_history, "gate", relative_draw - 0.5, runs["performance"])
    yield "draw", runs["draw"]
    yield "draw_bias", draw_bias
    yield "draw_bias_last", horse_history.get_latest(history.add_column("draw_bias", draw_bias), 1)[:, 0]
    yield "style_bias", compute_course_bias(history, course_history, "style", style, runs["performance"])


def compute_course_bias(
    history: History, window: HistoryWindow, name: str, covariate: pd.Series, response: pd.Series
) -> pd.Series:
    """`covariate`, times the ridge regression slope of `response` on it over `window`.

    `name` identifies the pair of `covariate` and `response` in `history`.
    """
    squares, products = f"squares/{name}", f"products/{name}"
    if squares not in history:
        history.add_column(squares, covariate**2 * response.notna())
        history.add_column(products, covariate * response)
    return covariate * window.compute_sum(products) / (window.compute_sum(squares) + BIAS_RIDGE_PENALTY)


def compute_head_to_head_features(runs: pd.DataFrame, history: History) -> FeatureColumns:
    window = history.group_by("horse", days=HEAD_TO_HEAD_WINDOW_DAYS)
    columns, stored_count = window.list_runs("race", "target")
    horse, day, target = columns["group"], columns["day"], columns["target"]
    named_rows = np.flatnonzero(np.isin(horse, window.group[window.has_group]))
    left, right = (named_rows[side] for side in _list_pairs(columns["race"][named_rows]))
    is_swapped = horse[left] > horse[right]
    left, right = np.where(is_swapped, right, left), np.where(is_swapped, left, right)
    pair_codes = pd.factorize(horse[left] * (horse.max() + 1) + horse[right])[0]
    is_repeated = (np.bincount(pair_codes)[pair_codes] > 1) & (horse[left] != horse[right])
    left, right = left[is_repeated], right[is_repeated]
    pair_index = WindowIndex(pair_codes[is_repeated], day[left], HEAD_TO_HEAD_WINDOW_DAYS)
    outcome = np.sign(target[right] - target[left])  # 1 if `left` finished ahead
    wins, counts = (
        pair_index.sum_integers(np.nan_to_num(outcome)),
        pair_index.sum_integers(~np.isnan(outcome)),
    )
    rows = np.concatenate([left, right])
    net_wins = np.bincount(rows, np.concatenate([wins, -wins]), len(horse))[stored_count:]
    meeting_count = np.bincount(rows, np.concatenate([counts, counts]), len(horse))[stored_count:]
    yield "head_to_head_count", meeting_count
    yield "head_to_head_score", net_wins / (meeting_count + HEAD_TO_HEAD_PRIOR_COUNT)


def _list_pairs(race: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of every two rows with the same `race`, whose rows must be consecutive."""
    codes = pd.factorize(race)[0]
    later_counts = np.cumsum(np.bincount(codes))[codes] - 1 - np.arange(len(codes))
    left = np.repeat(np.arange(len(codes)), later_counts)
    return left, left + 1 + np.arange(len(left)) - (np.cumsum(later_counts) - later_counts)[left]
