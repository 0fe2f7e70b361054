"""A race without odds starts from its pre-race forecast, even on the first load."""

import numpy as np
import pandas as pd
import pytest

from horace.core.api import read_table
from horace.core.domain.keys import RIDE_KEY
from horace.core.forecast.constants import MIN_TRAINING_RACES
from horace.core.models import efp_regressor
from horace.core.snapshot import Cache
from horace.precompute import job

RUNNER_COUNT, RACES_PER_DAY = 6, 10
DAY_COUNT = MIN_TRAINING_RACES // RACES_PER_DAY + 6


def build_sections(priced_day_count):
    """Ability decides the finish, and nothing in the running shows it before the last section."""
    rng, ability, rows = np.random.default_rng(0), np.linspace(-2, 2, RUNNER_COUNT * RACES_PER_DAY), []
    for day, date in enumerate(pd.date_range("2020-01-01", periods=DAY_COUNT, freq="7D").strftime("%F")):
        for number, horses in enumerate(rng.permutation(len(ability)).reshape(RACES_PER_DAY, -1), 1):
            finish_seconds = 70 - 0.4 * ability[horses] + rng.normal(0, 0.2, RUNNER_COUNT)
            starts = pd.DataFrame(
                {"program_number": range(1, RUNNER_COUNT + 1), "horse": [f"H{i}" for i in horses]}
            )
            starts = starts.assign(track="OAK", date=date, race_number=number, distance_m=1200)
            starts["finish"] = finish_seconds.argsort().argsort() + 1
            starts["odds"] = (4 * np.exp(-ability[horses])).round(1) if day < priced_day_count else np.nan
            rows.append(starts.assign(metres_to_go=400, seconds=46 + rng.random(RUNNER_COUNT) / 2))
            rows.append(starts.assign(metres_to_go=0, seconds=finish_seconds))
    return pd.concat(rows).round(3)


@pytest.mark.parametrize("priced_day_count", [0, DAY_COUNT - 2])
def test_estimates_start_from_the_forecast_where_there_are_no_odds(tmp_path, monkeypatch, priced_day_count):
    monkeypatch.setattr(efp_regressor, "MAX_TREES", 15)
    monkeypatch.setitem(efp_regressor.NOTEBOOK_PARAMS, "iterations", 2)
    sections = build_sections(priced_day_count)
    sections.to_csv(tmp_path / "sections.csv", index=False)
    snapshot = job.run_precompute(Cache(tmp_path / "cache"), [tmp_path / "sections.csv"])[1].snapshot

    frames = read_table(snapshot, "frames").query("scored")
    frames = frames[frames["race_id"].str.contains(sections["date"].max())]
    forecasts = read_table(snapshot, "forecasts").set_index(RIDE_KEY)["win_probability"]
    forecast = frames.join(forecasts.rename("forecast"), on=RIDE_KEY)["forecast"]
    assert len(frames) == RUNNER_COUNT * RACES_PER_DAY
    assert frames["win_probability"].corr(forecast) > 0.8
    assert frames["efp_market"].corr(forecast) < -0.5
    assert abs(frames["win_probability_running"].corr(forecast)) < 0.4
