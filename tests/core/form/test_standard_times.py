import numpy as np
import pandas as pd
import pytest

from horace.core.form import best_times, speed_figures
from horace.core.form.standard_times import fit_standard_times

EXPONENT = 1.1


def simulate_season(seed):
    """Two courses, one of them 2% slower. Good races cluster on a few days, which must not look fast."""
    rng = np.random.default_rng(seed)
    day = np.repeat(np.arange(40), 8)
    races = pd.DataFrame(
        {
            "race_id": np.arange(len(day)).astype(str),
            "date": day.astype(str),
            "track": np.where(day % 2, "SLOW", "FAST"),
        }
    )
    races["race_class"] = np.where(rng.random(len(day)) < np.where(day < 10, 0.8, 0.2), 1.0, 5.0)
    races = races.assign(
        surface="turf",
        course="turf",
        going=None,
        race_type=None,
        distance_m=rng.choice([1200.0, 1600, 2000], len(day)),
    )
    races["true_day"] = rng.normal(0, 0.01, 40)[day]
    races["true_log"] = (
        np.log(70 * (races["distance_m"] / 1200) ** EXPONENT) + 0.02 * (day % 2) + races["true_day"]
    )
    rides = races.merge(pd.DataFrame({"finish": [1.0, 2, 3, 4, 5]}), how="cross")
    rides["ability"] = (
        -0.005 * rides["race_class"] - 0.002 * rides["finish"] + rng.normal(0, 0.002, len(rides))
    )
    rides["finish_seconds"] = np.exp(rides["true_log"] - rides["ability"])
    return races, rides.assign(target=(rides["finish"] - 1) / 4, finished=True)


@pytest.mark.parametrize("seed", range(3))
def test_true_course_day_and_ability_effects_are_recovered(seed):
    races, rides = simulate_season(seed)
    rated = rides.merge(fit_standard_times(races, rides))
    by_track = rated.groupby("track")
    expected = 2 + 100 * by_track["true_day"].median().diff()["SLOW"]
    assert by_track["course_pct"].mean().diff()["SLOW"] == pytest.approx(expected, abs=0.3)
    assert rated["day_pct"].corr(rated["true_day"] - by_track["true_day"].transform("median")) > 0.98
    figure = speed_figures.compute_speed_figure(rated)
    assert figure.corr(rated["ability"]) > 0.95
    assert figure[rated["finish"] <= 4].mean() == pytest.approx(100, abs=0.5)


def test_a_mistimed_race_gets_no_standard_and_does_not_affect_others():
    races, rides = simulate_season(0)
    clean = fit_standard_times(races, rides).set_index("race_id")
    rides.loc[rides["race_id"] == "7", "finish_seconds"] *= 0.6
    corrupted = fit_standard_times(races, rides).set_index("race_id")
    assert "7" not in corrupted.index
    assert (corrupted["day_pct"] - clean["day_pct"]).abs().max() < 0.1


def test_too_few_races_set_no_standard():
    races, rides = simulate_season(0)
    assert fit_standard_times(races.head(4), rides).empty
    assert fit_standard_times(races, rides.assign(finish_seconds=np.nan)).empty


def test_a_figure_is_a_point_for_each_tenth_of_a_percent_and_allows_for_the_day():
    rides = pd.DataFrame(
        {
            "finish_seconds": [99.0, 102, 100],
            "day_pct": [0, 2, 0],
            "standard_seconds": 100,
            "finished": [True, True, False],
        }
    )
    assert speed_figures.compute_speed_figure(rides).tolist() == pytest.approx(
        [110.05, 100, np.nan], abs=0.01, nan_ok=True
    )


def test_style_comes_from_earlier_days_only():
    rides = pd.DataFrame(
        [
            ("A", "03", 0.9),
            ("A", "01", 0.0),
            ("A", "02", 0.5),
            ("B", "02", 1.0),
            ("A", "04", None),
            ("A", "05", 0),
            (None, "05", 0),
        ],
        columns=["horse", "date", "early_position"],
    )
    usual = speed_figures.compute_prior_early_position(rides)
    assert usual.tolist() == pytest.approx([0.25, np.nan, 0, np.nan, 1.4 / 3, 1.4 / 3, np.nan], nan_ok=True)


def test_exponent_is_not_confounded_by_stayers_ability():
    horse = np.repeat(np.arange(60), 2)
    distance = np.where(horse < 30, 1000.0, 2000) + np.tile([0, 200], 60)
    seconds = 58 * (distance / 1000) ** EXPONENT * np.where(horse < 30, 1, 0.95)
    rides = pd.DataFrame({"horse": horse, "distance_m": distance, "finish_seconds": seconds}).assign(
        surface="turf", figure=100, day_pct=0
    )
    assert best_times.fit_riegel_exponent(rides) == (pytest.approx(EXPONENT), 60)
    assert best_times.fit_riegel_exponent(rides.head(20)) == (None, 10)
