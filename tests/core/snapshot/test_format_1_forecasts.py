import shutil
from pathlib import Path

import pandas as pd
import pytest

from horace.core.forecast.constants import GROUP_LABELS
from horace.core.forecast.features.catalogue import FORECAST_FEATURES
from horace.core.queries.forecasts import load_race_forecast
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, datasets
from horace.core.snapshot.format_1_forecasts import FORMAT_1_FEATURE_IDS, migrate_forecast_runners
from horace.precompute.aggregates.forecasts import refresh_forecasts


@pytest.fixture
def builder(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "deployment" / "format-1-golden.zip", tmp_path)
    return Cache(tmp_path / "results" / "cache").create_builder()


def test_labels_become_ids_and_ids_and_nulls_are_unchanged():
    runners = pd.DataFrame({"chief_today": ["Weight carried (kg), against this field", "field_size", None]})
    actual = migrate_forecast_runners(runners)["chief_today"]
    assert actual.fillna("null").tolist() == ["carried_weight", "field_size", "null"]


def test_each_format_1_label_maps_to_a_distinct_current_feature():
    assert len(set(FORMAT_1_FEATURE_IDS.values()) & FORECAST_FEATURES.keys()) == 196


def test_a_format_1_forecast_is_read_with_feature_ids_before_any_job(builder):
    [circuit] = datasets.RACES.list_values(builder)
    race_id = datasets.FORECAST_RUNNERS.read_table(builder, circuit)["race_id"].iloc[0]
    runners = load_race_forecast(SnapshotRepository(builder), circuit, race_id)
    for group in GROUP_LABELS:
        assert {FORECAST_FEATURES[feature_id].group for feature_id in runners[f"chief_{group}"]} == {group}


def test_a_job_stores_the_input_ids_of_format_1_models_without_retraining(builder, monkeypatch):
    [circuit] = datasets.RACES.list_values(builder)
    monkeypatch.delattr("horace.core.forecast.training.fit_forecast_model")
    for _ in range(2):
        refresh_forecasts(builder, circuit, retrain=False)
        [description] = datasets.FORECAST_MODEL_METADATA.read_json(builder, circuit).values()
        assert description["inputs"] == list(FORMAT_1_FEATURE_IDS.values())
    chief_ids = datasets.FORECAST_RUNNERS.read_table(builder, circuit).filter(like="chief_")
    assert chief_ids.isin(list(FORECAST_FEATURES)).all(axis=None)
