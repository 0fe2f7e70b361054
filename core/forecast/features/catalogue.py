"""The id, group, label and value format of every forecast feature.

Stored models and forecasts refer to features by id, so an id never changes, and a changed definition needs
a new id. Labels can be edited freely.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ForecastFeature:
    group: str  # a key of GROUP_LABELS
    label: str  # contains the placeholder {unit} if `unit` is set
    unit: Literal["kg", "m"] | None = None  # set if pages convert the value to the reader's units
    is_centered: bool = False  # whether the value is a difference from the mean of the race


def _describe_rating_features() -> dict[str, ForecastFeature]:
    features = {}
    for measure, source in {
        "performance": "from finishing places",
        "margin": "from margins, in lengths",
        "support": "from earlier odds",
    }.items():
        for subject, owner in {"horse": "Horse's", "combined": "Horse and jockey's"}.items():
            label = f"{owner} rating {source}"
            features[f"{subject}_rating_{measure}"] = ForecastFeature("ability", label, is_centered=True)
        features[f"jockey_rating_{measure}"] = ForecastFeature("jockey", f"Jockey's rating {source}")
    return features


def _describe_pairing_features() -> dict[str, ForecastFeature]:
    pairings = {
        "horse_course": ("record", "Horse on this course"),
        "horse_course_distance": ("record", "Horse over course and distance"),
        "horse_jockey": ("jockey", "Horse with this jockey"),
        "horse_trainer": ("trainer", "Horse with this trainer"),
        "trainer_jockey": ("trainer", "Trainer with this jockey"),
        "trainer_runners": ("trainer", "Trainer's runners"),
    }
    statistics = {
        "starts": "starts",
        "margin_residual": "lengths better than expected",
        "performance": "finishing score",
        "support": "earlier market support",
    }
    return {
        f"pairing_{pairing}_{statistic}": ForecastFeature(group, f"{pairing_label}: {statistic_label}")
        for pairing, (group, pairing_label) in pairings.items()
        for statistic, statistic_label in statistics.items()
    }


def _describe_recent_form_features() -> dict[str, ForecastFeature]:
    measures = {
        "performance": ForecastFeature("recent", "Finishing score"),
        "margin": ForecastFeature("recent", "Finishing margin (lengths)"),
        "speed_figure": ForecastFeature("recent", "Speed (% over par)"),
        "support": ForecastFeature("recent", "Market support"),
        "late_pace": ForecastFeature("pace", "Late speed (%)"),
        "early_position": ForecastFeature("pace", "Early position (0 leads, 1 trails)"),
        "ground_lost": ForecastFeature("pace", "Ground lost ({unit})", "m"),
    }
    statistics = {
        "last": "last time",
        "short_mean": "lately",
        "long_mean": "over 8 runs",
        "max": "at its highest in 4 runs",
    }
    return {
        f"{measure}_{statistic}": ForecastFeature(
            base.group, f"{base.label} {suffix}", base.unit, is_centered=True
        )
        for measure, base in measures.items()
        for statistic, suffix in statistics.items()
    }


def _describe_change_features() -> dict[str, ForecastFeature]:
    quantities = {
        "log_purse": ForecastFeature("today", "prize money (log scale)"),
        "race_class": ForecastFeature("today", "class (higher is easier)"),
        "distance": ForecastFeature("today", "distance ({unit})", "m"),
        "carried_weight": ForecastFeature("today", "weight carried against the field ({unit})", "kg"),
        "body_weight": ForecastFeature("today", "body weight ({unit})", "kg"),
        "relative_draw": ForecastFeature("draw", "draw (0 is inside and 1 outside)"),
    }
    return {
        f"{quantity}_change_from_{baseline}": ForecastFeature(
            base.group, f"Today's {base.label} minus {baseline_label}", base.unit
        )
        for quantity, base in quantities.items()
        for baseline, baseline_label in {"last": "its last run's", "mean": "its recent average"}.items()
    }


def _describe_win_rate_features() -> dict[str, ForecastFeature]:
    subjects = {
        "horse": ("record", "Horse"),
        "jockey": ("jockey", "Jockey"),
        "trainer": ("trainer", "Trainer"),
    }
    conditions = {
        "overall": "overall",
        "365_days": "in the last year",
        "60_days": "in the last 60 days",
        "on_course": "on this course",
        "at_distance": "at this distance",
        "on_going": "on this going",
    }
    statistics = {
        "starts": "starts {}",
        "win_rate": "win rate {} (%)",
        "place_rate": "top-three rate {} (%)",
        "rivals_beaten": "share of rivals beaten {} (%)",
        "win_return": "return on win bets {} (%)",
        "place_return": "return on place bets {} (%)",
    }
    return {
        f"{subject}_{statistic}_{condition}": ForecastFeature(group, f"{owner}'s {template.format(suffix)}")
        for subject, (group, owner) in subjects.items()
        for condition, suffix in conditions.items()
        for statistic, template in statistics.items()
    }


def _describe_latest_run_features() -> dict[str, ForecastFeature]:
    measures = {
        "pace_upgrade": ForecastFeature("pace", "Ground lost to uneven pace ({unit})", "m"),
        "pace_disadvantage": ForecastFeature("pace", "How much the pace was against its position"),
        "early_position_error": ForecastFeature("pace", "Raced further back than expected"),
        "closing_performance": ForecastFeature("pace", "Finished well from behind, or badly from the front,"),
        "wide_draw_position": ForecastFeature("pace", "Dropped back from a wide draw"),
        "led": ForecastFeature("pace", "Led early (1 is yes)"),
        "draw_advantage": ForecastFeature("draw", "Help from the draw"),
        "late_pace_surplus": ForecastFeature("pace", "Late speed above its field's (%)"),
        "margin_surplus": ForecastFeature("recent", "Lengths ahead of its field's average"),
        "field_support_rating": ForecastFeature("recent", "Quality of its rivals, by their earlier odds,"),
        "field_margin_rating": ForecastFeature("recent", "Quality of its rivals, in lengths,"),
        "field_speed_figure": ForecastFeature("recent", "Speed of its race (% over par)"),
        "field_late_speed": ForecastFeature("pace", "Late speed of its race (% over par)"),
        "field_size": ForecastFeature("recent", "Runners in its race"),
        "late_speed_figure": ForecastFeature("pace", "Late speed (% over par)"),
    }
    return {
        f"{measure}_{statistic}": ForecastFeature(
            base.group, f"{base.label} {suffix}", base.unit, is_centered=True
        )
        for measure, base in measures.items()
        for statistic, suffix in {"last": "last time", "mean": "lately"}.items()
    }


def _describe_switch_features() -> dict[str, ForecastFeature]:
    features = {}
    for name, (group, label) in {
        "course": ("record", "course"),
        "course_distance": ("record", "course and distance"),
        "trainer": ("trainer", "trainer"),
        "jockey": ("jockey", "jockey"),
    }.items():
        features[f"is_same_{name}"] = ForecastFeature(group, f"Same {label} as last time (1 is yes)")
        features[f"{name}_novelty"] = ForecastFeature(group, f"New to this {label} (1 is its first time)")
        features[f"{name}_support_residual"] = ForecastFeature(
            group, f"Extra market support before with this {label}"
        )
    for name, quantity in {
        "distance": ForecastFeature("today", "distance ({unit})", "m"),
        "body_weight": ForecastFeature("today", "body weight ({unit})", "kg"),
        "class": ForecastFeature("today", "class"),
    }.items():
        for baseline, label in {"last": "its last run", "mean": "its recent average"}.items():
            features[f"{name}_gap_from_{baseline}"] = ForecastFeature(
                "today", f"Difference in {quantity.label} from {label}", quantity.unit
            )
    for baseline, label in {
        "last": "its last run",
        "highest": "its highest",
        "lowest": "its lowest",
        "placed": "when it was placed",
        "won": "when it won",
    }.items():
        features[f"mark_change_from_{baseline}"] = ForecastFeature(
            "today", f"Rise in weight ({{unit}}), allowing for class, from {label}", "kg"
        )
    return features


def _describe_aptitude_features() -> dict[str, ForecastFeature]:
    conditions = {
        "course": "on this course",
        "course_distance": "over course and distance",
        "distance_band": "at this distance",
    }
    measures = {"performance": "finishing score", "margin": "lengths", "support": "market support"}
    return {
        f"{condition}_aptitude_{measure}": ForecastFeature("record", f"Extra {label} {suffix} lately")
        for condition, suffix in conditions.items()
        for measure, label in measures.items()
    }


FORECAST_FEATURES = {
    **_describe_rating_features(),
    **_describe_pairing_features(),
    **_describe_recent_form_features(),
    "days_since_last_run": ForecastFeature("recent", "Days since its last run"),
    "days_since_third_last_run": ForecastFeature("recent", "Days since its third last run"),
    "days_since_last_win": ForecastFeature("recent", "Days since its last win"),
    "mean_days_since_runs": ForecastFeature("record", "Days since its runs, on average"),
    **_describe_change_features(),
    "carried_weight": ForecastFeature("today", "Weight carried ({unit})", "kg", is_centered=True),
    "body_weight": ForecastFeature("today", "Body weight ({unit})", "kg", is_centered=True),
    "distance": ForecastFeature("today", "Distance ({unit})", "m"),
    "race_class": ForecastFeature("today", "Class"),
    "field_size": ForecastFeature("today", "Runners"),
    "draw": ForecastFeature("draw", "Draw"),
    "draw_bias": ForecastFeature("draw", "Worth of this draw over course and distance"),
    "draw_bias_last": ForecastFeature("draw", "Worth of its draw last time"),
    "style_bias": ForecastFeature("pace", "Worth of its running style over course and distance"),
    "head_to_head_count": ForecastFeature("record", "Meetings with these rivals in the last year"),
    "head_to_head_score": ForecastFeature("record", "Head to head with these rivals (−1 to 1)"),
    **_describe_win_rate_features(),
    "expected_early_position": ForecastFeature("pace", "Expected early position (0 leads, 1 trails)"),
    "lead_probability": ForecastFeature("pace", "Chance of leading early (%)"),
    "lead_contest": ForecastFeature("pace", "Forward position in a race with little other speed"),
    "draw_rail_bias": ForecastFeature("draw", "Worth of this draw with the rail here"),
    "draw_course_bias": ForecastFeature(
        "draw", "Worth of this draw over course and distance, in three years"
    ),
    "early_position_rail_bias": ForecastFeature("pace", "Worth of its expected position with the rail here"),
    "early_position_course_bias": ForecastFeature(
        "pace", "Worth of its expected position over course and distance"
    ),
    **_describe_latest_run_features(),
    **_describe_switch_features(),
    "is_debut": ForecastFeature("record", "First start on record (1 is yes)"),
    "inexperience": ForecastFeature("record", "Inexperience (1 is its first start)"),
    "log_start_count": ForecastFeature("record", "Starts (log scale)"),
    "log_days_off": ForecastFeature("recent", "Days off (log scale)"),
    "is_layoff": ForecastFeature("recent", "Back from over 60 days off (1 is yes)"),
    "is_quick_return": ForecastFeature("recent", "Back within 12 days (1 is yes)"),
    "debut_jockey_rating": ForecastFeature("jockey", "Jockey's rating, if this is a first start"),
    "debut_distance": ForecastFeature("record", "Distance ({unit}), if this is a first start", "m"),
    "debut_class": ForecastFeature("record", "Class, if this is a first start"),
    "trainer_debut_support": ForecastFeature(
        "trainer", "Market support for the trainer's newcomers, if it is one"
    ),
    "trainer_debut_performance": ForecastFeature(
        "trainer", "Finishing score of the trainer's newcomers, if it is one"
    ),
    "trainer_layoff_support": ForecastFeature(
        "trainer", "Extra market support for the trainer's rested horses, if it is one"
    ),
    "trainer_support_30_days": ForecastFeature("trainer", "Extra market support for the trainer in 30 days"),
    "trainer_support_180_days": ForecastFeature(
        "trainer", "Extra market support for the trainer in 180 days"
    ),
    "inexperienced_performance_last": ForecastFeature("recent", "Last finishing score, divided by its runs"),
    "inexperienced_margin_last": ForecastFeature("recent", "Last finishing margin, divided by its runs"),
    "inexperienced_support_last": ForecastFeature("recent", "Last market support, divided by its runs"),
    "jockey_upgrade": ForecastFeature("jockey", "Jockey's rating above that of its recent jockeys"),
    "horse_rating_merit": ForecastFeature("ability", "Horse's long-term rating", is_centered=True),
    "horse_rating_late_pace": ForecastFeature("pace", "Horse's rating from late speed (%)", is_centered=True),
    **_describe_aptitude_features(),
    **{
        f"{subject}_market_surprise_{days}_days": ForecastFeature(
            subject, f"{subject.title()}'s finishing score above what the odds implied, in {days} days"
        )
        for subject in ("jockey", "trainer")
        for days in (60, 365)
    },
}
