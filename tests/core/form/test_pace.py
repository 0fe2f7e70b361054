import numpy as np
import pandas as pd
import pytest

from horace.core.form import pace
from horace.core.form.draw import assign_draw_third
from horace.core.form.strike_rates import compute_strike_rates

CALL_SECONDS = {
    "1": [24, 47, 70],
    "2": [23, 46, 72],
    "3": [25, 48, 73],
    "4": [22, 60, 99],
    "5": [24, None, 74],
}


@pytest.fixture
def section_times():
    """A race over 1,200 m. Runner 4 was pulled up, and runner 5 missed a call."""
    splits = pd.DataFrame(
        [
            ("R", number, call + 1, 800.0 - 400 * call, seconds)
            for number, call_seconds in CALL_SECONDS.items()
            for call, seconds in enumerate(call_seconds)
            if seconds
        ],
        columns=["race_id", "program_number", "call", "metres_to_go", "seconds"],
    ).astype({"seconds": float})
    rides = pd.DataFrame(
        {"race_id": "R", "program_number": list(CALL_SECONDS), "target": [0, 0.25, 0.5, None, 0.75]}
    )
    return pace.compute_section_times(splits, rides, 1200)


def test_section_summary_excludes_non_finishers_and_missed_calls(section_times):
    spread = pace.summarize_section_times(section_times)
    assert spread["runs"].tolist() == [4, 3, 3]
    assert spread["par"].tolist() == [23, 46, 70]
    last = spread.iloc[-1][["mean", "median", "deviation", "low", "high"]]
    assert last.tolist() == pytest.approx([74 / 3, 25, (7 / 3) ** 0.5, 24, 25.5])


def test_halves_are_cut_at_half_the_distance(section_times):
    halves = pace.compare_race_halves(section_times, 1200)
    assert halves["slowing_pct"].tolist() == pytest.approx(
        [100 * (34.5 / 35.5 - 1), 100 * (37.5 / 34.5 - 1), 0]
    )
    assert halves["split"].tolist() == ["Negative", "Positive", "Even"]


def test_par_is_adjusted_for_the_track_variant_and_needs_five_races():
    races = pd.DataFrame(
        {"race_id": list("abcdef"), "day_pct": [0, 0, 0, 0, 10, 0], "distance_m": [1200] * 5 + [1000]}
    )
    calls = races[["race_id"]].assign(metres_to_go=600, seconds=[34, 35, 35, 36, 38.5, 24])
    pars = pace.compute_par_times(calls, races.assign(track="T", surface="turf", course=None))
    assert pars["par_seconds"].tolist() == pytest.approx([35, 35, 35, 35, 38.5])
    assert [pace.classify_early_pace(pars.iloc[[row]], 1200)[0] for row in range(5)] == [
        "fast",
        "even",
        "even",
        "slow",
        "even",
    ]


def test_impact_value_is_the_published_example():
    """36 of 126, against 3,118 of 26,441."""
    won = np.repeat([1.0, 0, 1, 0], [36, 90, 3118 - 36, 26441 - 3118 - 90])
    rides = pd.DataFrame(
        {"win_share": won, "group": np.arange(len(won)) >= 126, "market_probability": 0.2, "target": 0.5}
    )
    group = compute_strike_rates(rides, "group").iloc[0]
    assert group["impact"] == pytest.approx(2.42, abs=0.005)
    assert group["a_e"] == pytest.approx(36 / 25.2)


def test_a_e_counts_only_priced_results_and_has_a_poisson_interval():
    rides = pd.DataFrame(
        {
            "win_share": [0, 0, 1, None],
            "market_probability": [0.5, 0.5, None, 0.9],
            "group": "g",
            "target": 0.5,
        }
    )
    group = compute_strike_rates(rides, "group").iloc[0]
    assert group[["runs", "wins", "a_e", "a_e_low", "a_e_high"]].tolist() == pytest.approx(
        [3, 1, 0, 0, np.log(20)]
    )


@pytest.mark.parametrize("runners", range(2, 21))
def test_the_inside_and_outside_thirds_have_equal_size_despite_scratchings(runners):
    thirds = assign_draw_third(pd.DataFrame({"race_id": "R", "draw": np.arange(runners) * 2.0 + 1}))
    counts = thirds.value_counts()
    assert counts["Inside"] == counts["Outside"] == round(runners / 3)
    assert (thirds.iloc[0], thirds.iloc[-1]) == ("Inside", "Outside")
