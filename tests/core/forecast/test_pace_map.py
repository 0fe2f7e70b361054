import numpy as np
import pandas as pd
import pytest

from horace.core.forecast.constants import PACE_MAP_COLUMNS
from tests.core.forecast.synthetic_history import build_runs, simulate_history, truncate_before_results

RIDES = simulate_history(days=30)
DAYS = RIDES["date"].unique()


def build_pace_map(rides):
    return build_runs(rides)[0][["race_id", "date", "early_position", *PACE_MAP_COLUMNS]]


@pytest.fixture(scope="module")
def pace_map():
    return build_pace_map(RIDES)


def test_the_first_twenty_races_have_no_pace_map(pace_map):
    assert pace_map["lead_probability"].isna().equals(pace_map["date"] <= DAYS[1])


def test_a_field_averages_the_middle_and_has_one_leader(pace_map):
    fields = pace_map.dropna().groupby("race_id")
    np.testing.assert_allclose(fields["expected_early_position"].mean(), 0.5, atol=0.01)
    np.testing.assert_allclose(fields["lead_probability"].sum(), 1, atol=1e-6)


def test_planted_early_speed_is_recovered_with_its_uncertainty(pace_map):
    later = pace_map[pace_map["date"] > DAYS[10]]
    error = later["early_position"] - later["expected_early_position"]
    assert later["early_position"].corr(later["expected_early_position"]) > 0.75
    assert (error / later["expected_early_position_sd"]).std() == pytest.approx(1, abs=0.15)
    likeliest = later.loc[later.groupby("race_id")["lead_probability"].idxmax()]
    lead_rate = (likeliest["early_position"] == 0).mean()
    assert lead_rate > 0.45
    assert likeliest["lead_probability"].mean() == pytest.approx(lead_rate, abs=0.1)


@pytest.mark.parametrize("day", [2, 3, 7, 12, 28])
def test_removing_a_days_results_and_all_after_it_changes_nothing(pace_map, day):
    morning = build_pace_map(truncate_before_results(DAYS[day], RIDES)).drop(columns="early_position")
    pd.testing.assert_frame_equal(morning, pace_map.loc[morning.index, morning.columns], check_exact=True)


def test_a_field_with_no_history_and_no_draw_is_uniform():
    rides = RIDES.copy()
    is_last_day = rides["date"] == DAYS[-1]
    rides.loc[is_last_day, ["horse", "jockey", "trainer", "draw", "weight_kg"]] = np.nan
    card = build_pace_map(rides)[is_last_day]
    np.testing.assert_allclose(card[["expected_early_position", "lead_probability"]], [[0.5, 1 / 8]] * 80)


def test_results_without_early_positions_have_no_pace_map():
    assert build_pace_map(RIDES.assign(early_position=np.nan))["lead_probability"].isna().all()
