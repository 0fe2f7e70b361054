"""EFP models retrain automatically as races are added."""

import numpy as np
import pandas as pd
import pytest

from horace.cli.status import format_status_lines
from horace.core.api import read_table
from horace.core.models import efp_regressor
from horace.core.snapshot import Cache
from horace.precompute import job
from horace.precompute.pipeline import training
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from tests.core.forecast.synthetic_history import simulate_history


def test_efp_retrains_once_the_races_have_grown_by_half(tmp_path, monkeypatch):
    monkeypatch.setattr(efp_regressor, "MAX_TREES", 20)
    monkeypatch.setitem(efp_regressor.NOTEBOOK_PARAMS, "iterations", 5)
    rides = simulate_history(days=15).rename(columns={"number": "race_number"})
    rides = rides[["track", "date", "race_number", "program_number", "finish", "distance_m"]]
    noisy_finish = rides["finish"] + np.random.default_rng(0).normal(0, 2, len(rides))
    early_position = noisy_finish.groupby([rides["date"], rides["race_number"]]).rank()
    calls = pd.concat(
        [
            rides.assign(metres_to_go=400, position=early_position),
            rides.assign(metres_to_go=0, position=rides["finish"]),
        ]
    )
    cache, dates = Cache(tmp_path / "cache"), rides["date"].unique()

    def load_days(start, stop):
        calls[calls["date"].isin(dates[start:stop])].to_csv(path := tmp_path / f"{start}.csv", index=False)
        job.run_precompute(cache, [path])
        first_race = read_table(cache.load_latest(), "rides", race=f"LEA-{dates[0]}-1")
        return format_status_lines(cache.load_latest())[2].strip(), first_race["aefp"].tolist()

    status, first_aefp = load_days(0, 10)
    assert np.mean(first_aefp) == pytest.approx(0.5, abs=1e-3)
    trained = f"EFP from sectionals was trained on 100 races to {dates[9]}."
    assert status == f"{trained} It retrains by itself after 50 more races."
    assert load_days(10, 14) == (f"{trained} It retrains by itself after 10 more races.", first_aefp)
    status, retrained_aefp = load_days(14, 15)
    assert status.endswith(f"150 races to {dates[14]}. It retrains by itself after 75 more races.")
    assert retrained_aefp != first_aefp


@pytest.mark.parametrize(
    ("tier", "is_nightly", "expected_day_count"),
    [("tracking", False, 2), ("tracking", True, 2), ("sectionals", False, 4), ("sectionals", True, 2)],
)
def test_training_uses_the_newest_days_within_the_row_limit(tier, is_nightly, expected_day_count):
    dates = [f"2020-01-0{day}" for day in range(1, 7)]
    distance_m = 100_000 * training.METRES_PER_TRAINING_ROW[tier]  # one runner gives 100,000 rows a day
    races = pd.DataFrame({"race_id": dates, "date": dates, "distance_m": distance_m})
    circuit = CircuitInputs("Any", races, races[["race_id"]], races[["race_id"]], dict.fromkeys(dates))
    assert training._select_training_days(circuit, tier, is_nightly) == dates[::-1][:expected_day_count]
