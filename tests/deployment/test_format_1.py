"""Every release must open, serve and extend what format 1 wrote.

Release 0.1.0 wrote both archives from simulated races, so neither may be regenerated. `format-1.zip` is a
store of two tracked races. `format-1-golden.zip` holds a cache of 90 results with forecast models, and for
each of the two: its exports, a new race day, and the exports after its stored models scored that day.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from horace.core.api import read_table
from horace.core.models.model_inputs import INPUT_NAMES
from horace.core.models.model_store import load_fold_models
from horace.core.snapshot import Cache, datasets
from horace.dashboard import router
from horace.dashboard.app import create_app
from horace.precompute import job

EXPORT_TABLES = ("races", "rides", "frames", "features", "shap", "jockeys", "forecasts", "metrics")
SHAP_QUANTUM = 1e-4  # SHAP values and EFP sequences are stored as whole ten-thousandths


@pytest.fixture(params=["tracked", "results"])
def golden_directory(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1-golden.zip"), tmp_path / "golden")
    return tmp_path / "golden" / request.param


@pytest.fixture
def cache(golden_directory, tmp_path):
    if golden_directory.name == "results":
        return Cache(golden_directory / "cache")
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "store")
    return Cache(tmp_path / "cache", str(tmp_path / "store"))


# A job refits format 1's courses and starter model, which changes these for tracked races.
REFITTED_TABLES = ("features", "shap")
# The new day's horses are unnamed, and the rating now measures such mounts differently.
REFITTED_COLUMNS = r"efp|win_probability|comment|key_|swing|^rating|_gain$"
REFITTED_COURSE_TOLERANCE = 0.05  # format 1's rail missed the innermost runner at the gate


def assert_exports_equal(snapshot, expected_directory, tolerance, date="", is_refitted=False):
    """Compare the golden columns, for the races of `date` if given. A later release may add columns."""
    for table in EXPORT_TABLES:
        expected = pd.read_parquet(expected_directory / f"{table}.parquet")
        if is_refitted:
            expected = expected.drop(columns=expected.filter(regex=REFITTED_COLUMNS).columns)
            if table in REFITTED_TABLES:
                expected = expected.filter(["race_id", "program_number", "frame", "stage"])
            if table == "metrics":
                continue
        actual = read_table(snapshot, table)
        if is_refitted and table == "jockeys":  # its order depends on EFP
            actual, expected = (rows.sort_values("jockey", ignore_index=True) for rows in (actual, expected))
        if "race_id" in actual:
            actual = actual[actual["race_id"].str.contains(date)].reset_index(drop=True)
        pd.testing.assert_frame_equal(
            actual[expected.columns], expected, check_dtype=len(expected) > 0, atol=tolerance, obj=table
        )


def test_every_page_renders_before_any_job(cache):
    values = {
        **read_table(cache.load_latest(), "races").iloc[0],
        **read_table(cache.load_latest(), "rides").iloc[0],
    }
    with create_app(cache).server.app_context():
        for page in router.get_pages():
            path = page.path.replace("<", "{").replace(">", "}").format_map(values)
            page_json = to_json_plotly(router.render_page({"path": path, "search": "", "units": ""}))
            assert ("Simulated data" in page_json) == values["simulated"], path
            assert "can't be shown" not in page_json, path


def test_exports_equal_the_golden_exports(cache, golden_directory):
    assert_exports_equal(cache.load_latest(), golden_directory / "exports", tolerance=1e-9)


def test_stored_models_give_the_golden_predictions_for_a_new_day(cache, golden_directory):
    job.run_precompute(cache, [golden_directory / "new-day"])
    expected_directory = golden_directory / "new-day-exports"
    date = pd.read_parquet(expected_directory / "races.parquet")["date"].max()
    is_refitted = golden_directory.name == "tracked"
    tolerance = REFITTED_COURSE_TOLERANCE if is_refitted else 1.5 * SHAP_QUANTUM
    assert_exports_equal(cache.load_latest(), expected_directory, tolerance, date, is_refitted)


@pytest.mark.parametrize("golden_directory", ["tracked"], indirect=True)
def test_a_stored_in_race_model_gives_the_golden_predictions_from_the_golden_features(
    cache, golden_directory
):
    features, shap = (
        pd.read_parquet(golden_directory / "new-day-exports" / f"{name}.parquet")
        for name in ("features", "shap")
    )
    snapshot = cache.load_latest()
    (partition,) = datasets.MODEL_METADATA.list_partitions(snapshot)
    regressor = load_fold_models(snapshot, *partition, 0).regressors["efp"]
    inputs = features.reindex(columns=INPUT_NAMES).to_numpy("float32").T
    assert regressor.predict_efp(inputs) == pytest.approx(shap["prediction"].to_numpy(), abs=1e-6)
    expected_shap = shap[[f"shap_{name}" for name in regressor.input_names]].to_numpy().T
    assert regressor.compute_shap(inputs)[1] == pytest.approx(expected_shap, abs=SHAP_QUANTUM)


@pytest.mark.parametrize("golden_directory", ["results"], indirect=True)
def test_an_inbox_that_format_1_loaded_is_not_applied_again(cache, golden_directory):
    inbox, before = golden_directory / "inbox", read_table(cache.load_latest(), "rides")
    # The first job refreshes the stale stages, and must change no ride.
    refreshed = read_table(job.run_precompute(cache, [inbox])[1].snapshot, "rides")
    pd.testing.assert_frame_equal(refreshed[before.columns], before)
    assert not job.run_precompute(cache, [inbox])[1].changed

    # The corrected race is in results.csv, which is now copied, and extended by a new day.
    shutil.copy(inbox / "results.csv", inbox / "copy.csv")
    with (inbox / "results.csv").open("a") as file:
        file.write((golden_directory / "new-day" / "card.csv").read_text())
    after = read_table(job.run_precompute(cache, [inbox])[1].snapshot, "rides")
    assert len(after) == len(before) + 80
    pd.testing.assert_frame_equal(after[: len(before)], refreshed)
