"""Nightly jobs, which continue from the stored history, against one load of the same rides."""

import numpy as np
import pandas as pd
import pytest

from horace.core.forecast import training
from horace.core.forecast.features.matrix import build_feature_matrix
from horace.core.forecast.past_performances import RESULT_COLUMNS
from horace.core.snapshot import Cache, SnapshotBuilder, datasets
from horace.precompute.aggregates import forecast_history, forecasts
from tests.core.forecast.synthetic_history import CIRCUIT, build_runs, simulate_history, store_history


@pytest.fixture
def feature_batches(monkeypatch):
    """The feature table of each batch that `refresh_forecasts` builds, indexed by ride."""
    batches = []

    def record_features(runs, history):
        features = build_feature_matrix(runs, history)
        batches.append(pd.DataFrame(features.values, runs["race_id"] + runs["program_number"], features.ids))
        return features

    monkeypatch.setattr(forecasts, "build_feature_matrix", record_features)
    monkeypatch.setattr(forecast_history, "LARGE_CHUNK_RUNS", 256)
    monkeypatch.setattr(forecast_history, "SMALL_CHUNK_RUNS", 64)
    monkeypatch.setattr(forecast_history, "BLOCK_CHUNK_COUNT", 2)
    monkeypatch.setitem(training.STRENGTH_PARAMS, "iterations", 5)
    monkeypatch.setitem(training.PROFIT_PARAMS, "iterations", 5)
    return batches


def simulate_long_history(rng):
    """Race days 70 days apart, so that runs leave every window, with some names and surfaces unknown."""
    rides = simulate_history(days=25, seed=1)
    dates = pd.date_range("2016-01-05", periods=25, freq="70D")
    dates = dates[:19].append(pd.date_range(dates[19], periods=6, freq="9D")).strftime("%Y-%m-%d")
    rides["date"] = dates[pd.factorize(rides["date"])[0]]
    rides["race_id"] = "LEA-" + rides["date"] + "-" + rides["number"].astype(str)
    rides["surface"] = rides["surface"].mask(rides["number"] == 3)
    for column in ("horse", "jockey", "trainer"):
        rides[column] = rides[column].mask(rng.random(len(rides)) < 0.03)
    return rides, dates


def test_nightly_jobs_give_exactly_the_features_and_forecasts_of_one_load(tmp_path, feature_batches):
    rng = np.random.default_rng(0)
    rides, dates = simulate_long_history(rng)
    builder = SnapshotBuilder(Cache(tmp_path), 0, {}, None)

    def run_job(last_card, last_result, first_changed_date, source=rides):
        known = source[source["date"] <= dates[last_card]].copy()
        known.loc[known["date"] > dates[last_result], RESULT_COLUMNS] = np.nan
        store_history(builder, known)
        forecasts.refresh_forecasts(builder, CIRCUIT, False, first_changed_date=first_changed_date)
        runs, history = build_runs(known)
        expected = build_feature_matrix(runs, history).values
        actual = feature_batches[-1]
        np.testing.assert_array_equal(actual, expected[-len(actual) :])
        return len(actual) / 80

    scratched = rides.drop(rides.index[(rides["date"] == dates[22]) & (rides["finish"] == 8)][:3])
    corrected = rides.assign(beaten_m=rides["beaten_m"] * np.where(rides["date"] == dates[21], 2, 1))
    assert run_job(20, 20, "") == 21
    assert run_job(21, 20, dates[21]) == 1  # a card
    assert run_job(22, 20, dates[20]) == 1  # another, with a date that is earlier than it need be
    assert run_job(22, 20, dates[22], scratched) < 1
    assert run_job(23, 22, dates[21], corrected) == 3  # late results
    assert run_job(22, 22, dates[23], corrected) == 1  # a removed day
    assert run_job(24, 23, dates[21]) == 4  # a correction

    # Forecasts are frozen by their results, so only the last card's are those of one load.
    single_load = SnapshotBuilder(builder.blob_store, 0, dict(builder.blobs), None)
    datasets.ALL_FORECASTS.remove_partitions(single_load, CIRCUIT)
    forecasts.refresh_forecasts(single_load, CIRCUIT, False)
    actual, expected = (
        datasets.FORECAST_RUNNERS.read_table(snapshot, CIRCUIT).tail(80)
        for snapshot in (builder, single_load)
    )
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)
    assert builder.select_blobs("forecasts", CIRCUIT, "history") == single_load.select_blobs(
        "forecasts", CIRCUIT, "history"
    )
