import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from horace.core.welfare.slowdown import MAX_SCORE, add_slowdown_scores, find_slowdown, is_flagged
from horace.core.welfare.validation import validate_slowdown


def score_days(*last_sections, stopped=()):
    """One race a day between the same horses, from each one's seconds over the last 400 m."""
    rides = pd.DataFrame(
        {
            "race_id": f"R{day}",
            "date": f"2024-05-0{day}",
            "program_number": str(number),
            "horse": str(number),
            "last": seconds,
        }
        for day, times in enumerate(last_sections, 1)
        for number, seconds in enumerate(times)
    )
    rides["finished"] = pd.array([False if index in stopped else None for index in rides.index], "boolean")
    keys = rides[["race_id", "program_number"]]
    calls = [(800, 24), (400, 47), (0, 47 + rides["last"])]
    splits = pd.concat(keys.assign(metres_to_go=metres, seconds=seconds) for metres, seconds in calls)
    return add_slowdown_scores(rides, splits)["slowdown_score"].to_numpy().reshape(len(last_sections), -1)


def test_the_score_is_the_log_ratio_to_the_field_whatever_the_pace():
    expected = [100 * np.log(23 / 24), 0, 100 * np.log(30 / 24)]
    np.testing.assert_allclose(score_days([23, 24, 30])[0], expected)
    np.testing.assert_allclose(score_days([25.3, 26.4, 33])[0], expected)


def test_a_habit_of_fading_is_allowed_for_and_later_runs_are_not():
    scores = score_days(*[[24, 24, 25.2]] * 3)[:, 2]
    np.testing.assert_allclose(scores, 100 * np.log(1.05) * np.array([1, 1 / 2, 1 / 3]))


def test_a_horse_that_stopped_is_flagged_and_a_lost_signal_is_not():
    scores = score_days([24, 24, 24, np.nan, np.nan], stopped=[3])[0]
    np.testing.assert_array_equal(scores, [0, 0, 0, MAX_SCORE, np.nan])
    assert is_flagged(pd.DataFrame({"slowdown_score": scores})).tolist() == [False, False, False, True, False]


def test_the_moment_is_when_a_runner_slows_for_good():
    seconds = np.arange(60.0)
    speeds = {"1": np.full(60, 16.0), "2": np.where((seconds == 10) | (seconds >= 40), 12.0, 16.0)}
    frames = pd.concat(
        pd.DataFrame(
            {
                "program_number": number,
                "seconds": seconds,
                "speed": speed,
                "metres_to_go": 1000 - speed.cumsum(),
            }
        )
        for number, speed in speeds.items()
    ).reset_index(drop=True)
    frames["efp"] = np.where(frames["seconds"] > 40, 0.9, 0.3)
    assert find_slowdown(frames, "2") == pytest.approx((40, 0.6))
    assert find_slowdown(frames, "1") is None


def test_the_auc_agrees_with_scikit_learn_and_leaves_out_unlisted_horses():
    rng = np.random.default_rng(0)
    findings = (rng.random(2000) < 0.1).astype(float)
    rides = pd.DataFrame({"date": rng.integers(50, size=2000), "vet_finding": findings})
    rides["slowdown_score"] = rng.normal(findings)
    unlisted = rides.assign(vet_finding=np.nan, slowdown_score=50.0)
    report = validate_slowdown(pd.concat([rides, unlisted], ignore_index=True))
    assert report["auc"] == pytest.approx(roc_auc_score(findings, rides["slowdown_score"]), abs=0.003)
    assert report["auc_low"] < report["auc"] < report["auc_high"] < report["auc_low"] + 0.1
