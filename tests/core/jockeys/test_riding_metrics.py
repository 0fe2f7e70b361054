import numpy as np
import pandas as pd
import pytest

from benchmarks.harness.synthetic_skill import simulate_bookings
from horace.core.jockeys.riding_metrics import RIDING_METRIC_INPUTS, compute_riding_metrics


def test_a_ride_is_measured_against_its_rivals_and_a_lone_tracked_runner_is_null():
    rides = (
        simulate_bookings(0, races=3, runners=3)
        .head(6)
        .assign(**dict.fromkeys([*RIDING_METRIC_INPUTS, "draw"], np.nan))
    )
    rides["ground_lost_m"] = [2, 5, 8, 4, np.nan, np.nan]
    rides.loc[:2, ["efp_start", "efp_early"]] = [[0.5, 0.3], [0.5, 0.6], [0.5, 0.6]]
    actual = compute_riding_metrics(rides)
    assert actual["ground_saved_m"].tolist() == pytest.approx([4.5, 0, -4.5, *[np.nan] * 3], nan_ok=True)
    assert actual["early_gain"][:3].tolist() == pytest.approx([30, -15, -15])


def test_metrics_are_adjusted_for_draw_and_course():
    rides = simulate_bookings(0).assign(**dict.fromkeys(RIDING_METRIC_INPUTS, np.nan))
    rides["distance_m"] = np.where(rides["race_id"].astype(int) % 2, 1200, 1800)
    habit = pd.Series(np.random.default_rng(0).normal(size=40))[rides["jockey"].astype(int)].to_numpy()
    rides["ground_lost_m"] = habit + np.where(
        rides["distance_m"] == 1200, 5 + rides["draw"], 12 + 2 * rides["draw"]
    )
    saved = compute_riding_metrics(rides)["ground_saved_m"]
    assert saved.groupby([rides["distance_m"], rides["draw"]]).mean().abs().max() < 0.15
    assert np.corrcoef(saved, habit)[0, 1] < -0.9
