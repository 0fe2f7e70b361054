import numpy as np
import pandas as pd
import pytest

from benchmarks.harness.synthetic_skill import simulate_bookings, simulate_results
from horace.core.domain import results
from horace.core.jockeys import riding_metrics
from horace.core.jockeys.validation import run_split_half_test, run_switch_test, validate_scores
from horace.core.snapshot import Cache
from horace.precompute import ingest
from horace.precompute.aggregates.ratings import load_rating_inputs

NULL_TRACKING_COLUMNS = dict.fromkeys(
    [*riding_metrics.RIDING_METRIC_INPUTS, "aefp", "daefp_scaled", "energy_aefp"], np.nan
)


def run_validation(rides, date=None):
    return validate_scores(rides.assign(**NULL_TRACKING_COLUMNS), date).set_index("score")


def test_the_switch_test_is_the_regression_of_change_in_result_on_change_in_score():
    rng = np.random.default_rng(0)
    before, after = rng.integers(20, size=(2, 4000))
    skill = pd.Series(rng.normal(0, 5, 20))
    change = skill[after].to_numpy() - skill[before].to_numpy()
    gain = 0.7 * change + rng.normal(0, 40, 4000)
    switches = pd.DataFrame({"horse": range(4000), "before": before, "after": after, "gain": gain})
    actual = run_switch_test(switches, skill)
    assert actual["r"] == pytest.approx(np.corrcoef(change, gain)[0, 1])
    assert actual["slope"] == pytest.approx(np.polyfit(change, gain, 1)[0])
    assert actual["r_error"] == pytest.approx(4000**-0.5, rel=0.06)
    assert run_switch_test(pd.concat([switches] * 4), skill)["r_error"] == pytest.approx(actual["r_error"])
    assert np.isnan(run_switch_test(switches.head(10), skill)["r"])


def test_reliability_uses_spearman_brown_and_needs_enough_jockeys():
    first = pd.Series([1, 1, -1, -1] * 2)
    second = 0.6 * first + 0.8 * pd.Series([1, -1] * 4)
    assert run_split_half_test(first, second) == pytest.approx(
        {"jockeys": 8, "half_r": 0.6, "reliability": 0.75}
    )
    assert run_split_half_test(first, -second)["reliability"] == 0
    assert np.isnan(run_split_half_test(first.head(4), second)["reliability"])


def test_true_skill_passes_both_tests_and_mount_quality_alone_is_also_reliable():
    bookings = simulate_bookings(1)
    skilled, equal = (run_validation(simulate_results(bookings, 5, skill_sd=sd)[0]) for sd in (0.5, 0))
    assert skilled.loc["rating", "r"] > equal.loc["rating", "r"] + 3 * equal.loc["rating", "r_error"]
    assert skilled.loc["rating", "reliability"] > 0.7
    assert equal.loc["rivals_beaten", "reliability"] > 0.9
    assert list(equal.index) == ["rating", "rivals_beaten", "win_rate", "a_e"]


def test_pure_noise_passes_neither_test_so_no_test_race_leaks_into_a_score():
    bookings = simulate_bookings(2, jockeys=90)
    noise_only = run_validation(
        simulate_results(bookings, 6, handicap=np.random.default_rng(7).normal(0, 100, len(bookings)))[0]
    )
    assert (noise_only["r"].abs() < 2 * noise_only["r_error"]).all()
    noise_only = noise_only.loc[
        ["rivals_beaten", "win_rate"]
    ]  # the others also read the odds, which do repeat
    assert (noise_only["half_r"].abs() < 2 / np.sqrt(noise_only["jockeys"] - 1)).all()


def test_rating_passes_the_switch_test_in_new_york(new_york_cache):
    rides = load_rating_inputs(Cache(new_york_cache).load_latest(), "New York flat")
    assert run_validation(rides, "2019-08-15").loc["rating", "r"] >= 0.06


def test_rating_passes_the_switch_test_in_hong_kong_better_than_mean_finish(shared, tmp_path):
    draft = Cache(tmp_path / "cache").create_builder()
    ingest.merge_files(
        draft, ingest.read_inputs([shared / "data" / "hong-kong"], ingest.ReadOptions(), tmp_path, draft)
    )
    cards = ingest.load_standard_tables(draft)
    rides = cards.starts.merge(cards.races, on="race_id").sort_values("date", ignore_index=True)
    rides = rides.assign(
        target=results.compute_target,
        win_share=results.compute_win_share,
        market_probability=results.compute_market_probability,
        runners=rides.groupby("race_id")["date"].transform("size"),
    )
    actual = run_validation(rides, "2003-12-28")
    assert actual.loc["rating", "pairs"] == 7085
    assert actual.loc["rating", "r"] >= 0.125 > actual.loc["rivals_beaten", "r"]
