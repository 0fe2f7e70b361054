import numpy as np
import pandas as pd
import pytest

from benchmarks.harness.synthetic_skill import (
    measure_skill_recovery,
    simulate_bookings,
    simulate_results,
)
from horace.core.jockeys.rating import add_conditional_ratings, fit_jockey_ratings
from horace.core.jockeys.rating_update import update_jockey_ratings
from horace.core.snapshot import Cache
from horace.precompute.aggregates.ratings import load_rating_inputs


@pytest.fixture(scope="module")
def bookings():
    return simulate_bookings(0)


def fit_ratings_by_jockey(rides):
    return fit_jockey_ratings(rides).jockeys.set_index("jockey")


@pytest.mark.parametrize("link", [0, 0.7])
def test_true_skill_is_recovered_on_new_yorks_real_bookings(new_york_cache, link):
    actual = measure_skill_recovery(
        load_rating_inputs(Cache(new_york_cache).load_latest(), "New York flat"), range(100, 112), link
    )
    assert actual["r"] >= 0.88
    assert 0.85 <= actual["coverage_for_regulars"] <= 0.95
    assert 0.85 <= actual["coverage_for_all"] <= 0.95


def test_true_skill_is_recovered_where_mean_finish_follows_the_horses(bookings):
    actual = measure_skill_recovery(bookings, range(8), link=0)
    assert actual["r"] > 0.8 > 0.55 > actual["r_of_mean_finish"]
    assert 0.85 <= actual["coverage_for_all"] <= 0.95


def test_equal_jockeys_do_not_differ_significantly(bookings):
    rated = fit_ratings_by_jockey(simulate_results(bookings, 1, skill_sd=0)[0])
    assert (rated["rating"].abs() > 1.645 * rated["rating_sd"]).mean() <= 0.1
    assert np.average(rated["rating"], weights=rated["rated_rides"]) == pytest.approx(0, abs=1e-9)


def test_without_horses_names_the_odds_allow_for_the_mount(bookings):
    results, truth = simulate_results(bookings, 2)
    by_odds, by_nothing = (
        # These simulated odds price the horse alone.
        fit_jockey_ratings(results.assign(**dict.fromkeys(unknown, np.nan)), jockey_demand_share=0)
        for unknown in (["horse"], ["horse", "market_probability"])
    )
    assert (fit_jockey_ratings(results).mount, by_odds.mount, by_nothing.mount) == (
        "horses",
        "odds",
        "nothing",
    )
    r = [fit.jockeys.set_index("jockey")["rating"].corr(truth) for fit in (by_odds, by_nothing)]
    assert r[0] > 0.75 > 0.6 > r[1]


def test_without_horses_names_a_jockey_keeps_the_skill_that_the_odds_price(bookings):
    skill_sd = 0.6  # about that of the mounts' mean ability, so skill is half of demand, as in Hong Kong
    results, truth = simulate_results(bookings, 2, link=0.95, skill_sd=skill_sd)
    strength = results["market_probability"] * np.exp(results["jockey"].map(truth * skill_sd / truth.std()))
    priced = results.assign(
        horse=np.nan, market_probability=strength / strength.groupby(results["race_id"]).transform("sum")
    )
    uncorrected = fit_jockey_ratings(priced, jockey_demand_share=0).jockeys.set_index("jockey")
    error = (fit_ratings_by_jockey(priced)["rating"] - truth).std()
    assert error < 0.75 * (uncorrected["rating"] - truth).std()


def test_new_yorks_ratings_agree_with_and_without_horses_names(new_york_cache):
    rides = load_rating_inputs(Cache(new_york_cache).load_latest(), "New York flat")
    named, unnamed = (fit_ratings_by_jockey(table) for table in (rides, rides.assign(horse=np.nan)))
    assert named.loc[named["rated_rides"] >= 100, "rating"].corr(unnamed["rating"]) >= 0.8


@pytest.mark.parametrize(("column", "value"), [("weight_kg", 65.0), ("draw", 12.0)])
def test_rating_is_adjusted_for_top_weight_or_a_wide_draw(bookings, column, value):
    handicapped = bookings.assign(**{column: bookings[column].mask(bookings["jockey"] == "38", value)})
    results, truth = simulate_results(handicapped, 3, handicap=0.1 * handicapped[column])
    unadjusted = fit_ratings_by_jockey(results.assign(**{column: np.nan}))
    assert abs(fit_ratings_by_jockey(results).loc["38", "rating"] - truth["38"]) < 4
    assert unadjusted.loc["38", "rating"] < truth["38"] - 8


def test_a_single_win_gives_a_small_rating_and_a_wide_interval(bookings):
    results = simulate_results(bookings, 4)[0]
    results.loc[results.query("target == 0")["market_probability"].idxmin(), "jockey"] = "Visitor"
    rated = fit_ratings_by_jockey(results)
    assert abs(rated.loc["Visitor", "rating"]) < rated["rating"].std()
    assert rated["rating_sd"].idxmax() == "Visitor"


@pytest.mark.parametrize("has_names", [True, False])
def test_an_update_is_close_to_a_refit(bookings, has_names):
    results = simulate_results(bookings, 5)[0]
    results = results if has_names else results.assign(horse=pd.Series(dtype="str"))
    is_recent = results["date"] > results["date"].sort_values().iloc[int(0.85 * len(results))]
    results.loc[is_recent & (results["jockey"] == "38"), "jockey"] = "Newcomer"
    earlier, expected = fit_jockey_ratings(results[~is_recent]), fit_ratings_by_jockey(results)
    actual = update_jockey_ratings(earlier.posterior, results[is_recent])[0].set_index("jockey")
    error, stale_error = (
        (table["rating"] - expected["rating"]) / expected["rating_sd"]
        for table in (actual, earlier.jockeys.set_index("jockey"))
    )
    assert error.abs().max() < 0.5 and error.std() < stale_error.std() / 2
    assert actual["rated_rides"].equals(expected["rated_rides"])
    assert actual["rating_sd"].tolist() == pytest.approx(expected["rating_sd"].tolist(), rel=0.15)


def test_a_condition_shrinks_towards_the_overall_rating():
    jockeys = pd.DataFrame({"jockey": ["A"], "rating": 3.0, "rating_sd": 1.0, "rated_rides": 400})
    groups = pd.DataFrame(
        {"jockey": "A", "residual_rides": [0, 2, 200, 400], "residual": [np.nan, 10, 10, 0]}
    )
    actual = add_conditional_ratings(groups, jockeys, noise_sd=20)
    # With half the rides, the condition differs from the rest by 20, which is shrunk by 100 / (100 + 100).
    assert actual["rating"].tolist() == pytest.approx([3, 3.195, 8, 3], abs=0.001)
    assert (actual["rating_high"] - actual["rating"]).iloc[[0, 3]].tolist() == pytest.approx(
        [1.645 * 5**0.5, 1.645]
    )
