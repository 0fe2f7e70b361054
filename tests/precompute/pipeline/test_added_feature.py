"""Adding a feature leaves stored models' predictions, and the pages and exports of scored days, intact."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from horace.core.api import read_table
from horace.core.features import FEATURES
from horace.core.models.model_inputs import INPUT_NAMES
from horace.core.queries.races import load_waterfalls
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.precompute import job
from horace.precompute.pipeline.versions import STAGE_VERSIONS
from tests.deployment import test_format_1 as format_1

ROOT = Path(__file__).parents[3]


def assert_pages_render(cache):
    format_1.test_every_page_renders_before_any_job(cache)
    snapshot = cache.load_latest()
    for ride in read_table(snapshot, "rides").dropna(subset="aefp").drop_duplicates("race_id").itertuples():
        repository = SnapshotRepository(snapshot)
        assert load_waterfalls(repository, *repository.list_circuits(), ride.race_id, ride.program_number)


def write_exports(snapshot, output_directory):
    output_directory.mkdir()
    for table in format_1.EXPORT_TABLES:
        read_table(snapshot, table).to_parquet(output_directory / f"{table}.parquet")


def write_baseline(directory):
    """Write the upgraded format 1 store, and its exports before and after a new day, without the feature."""
    shutil.unpack_archive(ROOT / "tests/deployment/format-1.zip", directory / "store")
    shutil.unpack_archive(ROOT / "tests/deployment/format-1-golden.zip", directory / "golden")
    cache = Cache(directory / "cache", str(directory / "store"))
    write_exports(job.run_precompute(cache, [])[1].snapshot, directory / "exports")
    shutil.copytree(directory / "store", directory / "upgraded-store")
    snapshot = job.run_precompute(cache, [directory / "golden/tracked/new-day"])[1].snapshot
    write_exports(snapshot, directory / "new-day-exports")


def test_an_added_feature_changes_no_prediction_of_a_stored_model(request, tmp_path, monkeypatch):
    monkeypatch.setitem(STAGE_VERSIONS, "starter_model", 1)  # keeps format 1's stored model
    if "double_speed" not in FEATURES:  # modules read the registry on import, so this needs a new process
        write_baseline(tmp_path)
        monkeypatch.setenv("HORACE_TEST_BASELINE", str(tmp_path))
        plugin = "tests.precompute.pipeline.added_feature_plugin"
        subprocess.run(
            [sys.executable, "-m", "pytest", "-p", plugin, request.node.nodeid], cwd=ROOT, check=True
        )
        return

    assert INPUT_NAMES[0] == "double_speed"
    baseline_directory = Path(os.environ["HORACE_TEST_BASELINE"])
    golden_directory = baseline_directory / "golden/tracked"
    shutil.unpack_archive(ROOT / "tests/deployment/format-1.zip", tmp_path / "store")
    cache = Cache(tmp_path / "format-1-cache", str(tmp_path / "store"))
    format_1.assert_exports_equal(cache.load_latest(), golden_directory / "exports", tolerance=1e-9)
    assert_pages_render(cache)

    cache = Cache(tmp_path / "cache", str(baseline_directory / "upgraded-store"))
    old_race_ids = read_table(cache.load_latest(), "races")["race_id"]
    format_1.assert_exports_equal(cache.load_latest(), baseline_directory / "exports", tolerance=1e-9)
    snapshot = job.run_precompute(cache, [golden_directory / "new-day"])[1].snapshot
    format_1.assert_exports_equal(snapshot, baseline_directory / "new-day-exports", tolerance=1e-9)
    assert_pages_render(cache)

    features = read_table(snapshot, "features")
    is_old = features["race_id"].isin(old_race_ids)
    assert 0 < is_old.mean() < 1 and features.loc[is_old, "double_speed"].isna().all()
    new_rows = features[~is_old]
    assert new_rows["double_speed"].tolist() == pytest.approx((2 * new_rows["speed"]).tolist(), nan_ok=True)
    assert (read_table(snapshot, "shap")["shap_double_speed"] == 0).all()
