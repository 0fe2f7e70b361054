"""Features that put a horse's latest runs in context: its experience, its opposition and today's changes."""

from itertools import product

import numpy as np
import pandas as pd

from horace.core.forecast.features.kalman_ratings import (
    RATED_MEASURES,
    KalmanVariances,
    compute_kalman_ratings,
)
from horace.core.forecast.features.recent_form import (
    MEDIUM_DECAY,
    RECENT_RUN_COUNT,
    SLOW_DECAY,
    compute_decayed_mean,
    compute_latest_run_features,
)
from horace.core.forecast.history import History, HistoryWindow
from horace.core.forecast.past_performances import FeatureColumns, center_within_race

LAYOFF_DAYS, QUICK_RETURN_DAYS = 60, 12
TRAINER_PRIOR_RUNS = 10
COURSE_PRIOR_RUNS = 2
PAR_WINDOW_DAYS = 730
MAX_LATE_SPEED_PCT = 5.0  # from par; a slower horse has been eased
CLASS_STEP_KG = 9.0  # the weight that a handicapper trades for one class, as in Hong Kong
MARK_RUN_COUNT = 16
# One measure of a run's merit, and the variances of its slowly changing rating. Chosen before 2022-09-01.
MERIT_WEIGHTS = {"support": 0.6, "performance": 0.5, "margin": 0.1}
MERIT_VARIANCES = KalmanVariances(1.0, 0.05, 1.0)
LATE_PACE_VARIANCES = KalmanVariances(2.0, 0.2, 3.0)  # in squared percent of the field's median speed
SUPPORT_SLOPE = 0.55  # from a runner's market support to its expected performance
SURPRISE_PRIOR_RUNS = 30


def compute_run_context_features(runs: pd.DataFrame, history: History) -> FeatureColumns:
    horse_history = history.group_by("horse")
    horse_rating, jockey_rating = compute_kalman_ratings(runs, history, "support", RATED_MEASURES["support"])
    history.add_column(
        "support_residual", runs["support"] - center_within_race(runs, horse_rating + jockey_rating)
    )
    yield from _compute_career_features(runs, history, horse_history, jockey_rating)
    yield from _compute_opposition_features(runs, history, horse_history, horse_rating)
    yield from _compute_switch_features(history, horse_history)
    yield from _compute_handicap_features(runs, history, horse_history)
    earlier_jockey_ratings = horse_history.get_latest("jockey_rating/support", RECENT_RUN_COUNT)
    yield "jockey_upgrade", jockey_rating - compute_decayed_mean(earlier_jockey_ratings, SLOW_DECAY)
    merit = sum(
        weight * runs[measure].fillna(runs["performance"]) for measure, weight in MERIT_WEIGHTS.items()
    )
    merit_rating, _ = compute_kalman_ratings(
        runs, history, history.add_column("merit", merit), MERIT_VARIANCES
    )
    yield "horse_rating_merit", center_within_race(runs, merit_rating)
    late_pace_rating, _ = compute_kalman_ratings(runs, history, "late_pace", LATE_PACE_VARIANCES)
    yield "horse_rating_late_pace", center_within_race(runs, late_pace_rating)
    yield from _compute_aptitude_features(history, horse_history)
    history.add_column("market_surprise", runs["performance"] - SUPPORT_SLOPE * runs["support"])
    for subject, days in product(("jockey", "trainer"), (60, 365)):
        surprise = history.group_by(subject, days=days).compute_mean("market_surprise", SURPRISE_PRIOR_RUNS)
        yield f"{subject}_market_surprise_{days}_days", surprise


def _compute_aptitude_features(history: History, horse_history: HistoryWindow) -> FeatureColumns:
    """How much better the horse's latest runs were in today's conditions than in all. 0 if it has none."""
    matches = {
        key: horse_history.get_latest(key, RECENT_RUN_COUNT) == history[key][:, None]
        for key in ("course", "course_distance", "distance_band")
    }
    for measure in RATED_MEASURES:
        latest = horse_history.get_latest(measure, RECENT_RUN_COUNT)
        mean = compute_decayed_mean(latest, MEDIUM_DECAY)
        for key, is_match in matches.items():
            matching_mean = compute_decayed_mean(np.where(is_match, latest, np.nan), MEDIUM_DECAY)
            yield f"{key}_aptitude_{measure}", np.nan_to_num(matching_mean - mean)


def _compute_career_features(
    runs: pd.DataFrame, history: History, horse_history: HistoryWindow, jockey_rating: np.ndarray
) -> FeatureColumns:
    start_count = np.where(horse_history.has_group, horse_history.count_values("win_share"), np.nan)
    days_off = history.day - horse_history.get_latest("day", 1)[:, 0]
    is_debut, is_layoff = start_count == 0, days_off > LAYOFF_DAYS
    yield "is_debut", is_debut
    yield "inexperience", 1 / (1 + start_count)
    yield "log_start_count", np.log1p(start_count)
    yield "log_days_off", np.log(days_off)
    yield "is_layoff", is_layoff
    yield "is_quick_return", days_off < QUICK_RETURN_DAYS
    yield "debut_jockey_rating", is_debut * jockey_rating
    yield "debut_distance", is_debut * runs["distance_m"]
    yield "debut_class", is_debut * runs["race_class"]
    trainer_history = history.group_by("trainer")
    for feature_id, applies, column in (
        ("trainer_debut_support", is_debut, "support"),
        ("trainer_debut_performance", is_debut, "performance"),
        ("trainer_layoff_support", is_layoff, "support_residual"),
    ):
        history.add_column(feature_id, np.where(applies, history[column], np.nan))
        yield feature_id, applies * trainer_history.compute_mean(feature_id, TRAINER_PRIOR_RUNS)
    for measure in RATED_MEASURES:
        last_value = center_within_race(runs, horse_history.get_latest(measure, 1)[:, 0])
        yield f"inexperienced_{measure}_last", last_value.fillna(0) / (1 + start_count)
    for days in (30, 180):
        window = history.group_by("trainer", days=days)
        yield f"trainer_support_{days}_days", window.compute_mean("support_residual", 2 * TRAINER_PRIOR_RUNS)


def _compute_opposition_features(
    runs: pd.DataFrame, history: History, horse_history: HistoryWindow, support_rating: np.ndarray
) -> FeatureColumns:
    def compute_field_mean(values: pd.Series | np.ndarray) -> pd.Series:
        return values - center_within_race(runs, values)

    margin_rating, _ = compute_kalman_ratings(runs, history, "margin", RATED_MEASURES["margin"])
    course = [runs["track"], runs["surface"]]
    late_speed = 100 * np.log(runs["late_speed"])
    history.add_column("log_late_speed", late_speed)
    late_speed -= history.group_by("course_distance", days=PAR_WINDOW_DAYS).compute_mean("log_late_speed")
    late_speed -= late_speed.groupby([runs["day"], *course], dropna=False).transform("mean")
    measures = {
        "field_support_rating": compute_field_mean(support_rating),
        "field_margin_rating": compute_field_mean(margin_rating),
        "field_speed_figure": compute_field_mean(history["speed_figure"]),
        "field_late_speed": compute_field_mean(late_speed),
        "field_size": runs["runners"],
        "late_speed_figure": late_speed.clip(-MAX_LATE_SPEED_PCT, MAX_LATE_SPEED_PCT),
    }
    columns = {name: history.add_column(name, values) for name, values in measures.items()}
    return compute_latest_run_features(runs, horse_history, columns)


def _compute_switch_features(history: History, horse_history: HistoryWindow) -> FeatureColumns:
    for key in ("course", "course_distance", "trainer", "jockey"):
        window = history.group_by("horse", key, match_unknown=True)
        yield f"is_same_{key}", horse_history.get_latest(key, 1)[:, 0] == history[key]
        yield f"{key}_novelty", 1 / (1 + window.count_values("win_share"))
        yield f"{key}_support_residual", window.compute_mean("support_residual", COURSE_PRIOR_RUNS)
    for name, column in {
        "distance": "distance_m",
        "body_weight": "horse_weight_kg",
        "class": "race_class",
    }.items():
        latest = horse_history.get_latest(column, RECENT_RUN_COUNT)
        yield f"{name}_gap_from_last", np.abs(history[column] - latest[:, 0])
        yield f"{name}_gap_from_mean", np.abs(history[column] - compute_decayed_mean(latest, SLOW_DECAY))


def _compute_handicap_features(
    runs: pd.DataFrame, history: History, horse_history: HistoryWindow
) -> FeatureColumns:
    """Changes in the handicap mark that a horse's weight and class imply."""
    history.add_column("mark", runs["weight_kg"] - CLASS_STEP_KG * runs["race_class"])
    mark, marks = history["mark"], horse_history.get_latest("mark", MARK_RUN_COUNT)
    yield "mark_change_from_last", mark - marks[:, 0]
    yield "mark_change_from_highest", mark - np.fmax.reduce(marks, axis=1)
    yield "mark_change_from_lowest", mark - np.fmin.reduce(marks, axis=1)
    for name, column in {"placed": "placed", "won": "win_share"}.items():
        selected_marks = np.where(horse_history.get_latest(column, MARK_RUN_COUNT) > 0, marks, np.nan)
        yield f"mark_change_from_{name}", mark - compute_decayed_mean(selected_marks, SLOW_DECAY)
