"""Features of the day's pace map and rail position, and of how the pace affected a horse's latest runs."""

import pandas as pd

from horace.core.forecast.features.recent_form import compute_course_bias, compute_latest_run_features
from horace.core.forecast.history import History
from horace.core.forecast.past_performances import FeatureColumns, center_within_race

BIAS_WINDOW_DAYS = 1095  # courses are relaid


def compute_pace_scenario_features(runs: pd.DataFrame, history: History) -> FeatureColumns:
    """`runs` must have PACE_MAP_COLUMNS, and `history` the columns that `build_pace_inputs` adds."""
    position = runs["expected_early_position"].astype(float) - 0.5
    lead_probability = runs["lead_probability"].astype(float)
    yield "expected_early_position", position + 0.5
    yield "lead_probability", 100 * lead_probability
    yield "lead_contest", -position * (lead_probability**2).groupby(runs["race"]).transform("sum")

    draw = center_within_race(runs, runs["draw"] / runs["runners"])
    biases = {}
    for scope, key in {"rail": "rail", "course": "course_distance"}.items():
        window = history.group_by(key, days=BIAS_WINDOW_DAYS)
        for name, covariate in {"draw": draw, "early_position": position}.items():
            biases[f"{name}_{scope}_bias"] = compute_course_bias(
                history, window, name, covariate, runs["performance"]
            )
    yield from biases.items()

    actual_position = runs["early_position"] - 0.5
    finishing_speed = runs["finishing_speed_pct"] - runs["par_finishing_speed_pct"]
    measures = {
        "pace_upgrade": center_within_race(runs, runs["pace_upgrade_m"]),
        "pace_disadvantage": actual_position * finishing_speed.groupby(runs["race"]).transform("mean"),
        "early_position_error": actual_position - position,
        "closing_performance": actual_position * runs["performance"],
        "wide_draw_position": actual_position * runs["draw"],
        "draw_advantage": biases["draw_course_bias"],
        "late_pace_surplus": runs["late_pace"].clip(lower=0),
        "margin_surplus": runs["margin"].clip(lower=0),
    }
    columns = {name: history.add_column(name, values) for name, values in measures.items()}
    yield from compute_latest_run_features(runs, history.group_by("horse"), columns | {"led": "led"})
