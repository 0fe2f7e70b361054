"""A job without new input refreshes exactly the stages whose version changed. The cache is format 1."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from horace.core.api import read_table
from horace.core.snapshot import Cache, datasets
from horace.core.tracking.course import Course
from horace.precompute import job
from horace.precompute.pipeline import orchestration, scoring, starter_model, training
from horace.precompute.pipeline.versions import STAGE_VERSIONS, find_stale_stages


@pytest.fixture
def cache(tmp_path, monkeypatch):
    for stage in STAGE_VERSIONS:
        monkeypatch.setitem(STAGE_VERSIONS, stage, 1)
    shutil.unpack_archive(Path(__file__).parents[2] / "deployment" / "format-1.zip", tmp_path / "store")
    return Cache(tmp_path / "cache", str(tmp_path / "store"))


@pytest.fixture
def executed_stages(cache, monkeypatch):
    """The set of stages that have run. The starter model is replaced by format 1's."""
    stages, snapshot = set(), cache.load_latest()
    monkeypatch.setattr(training, "store_models", lambda builder, *_: builder.blobs.update(model_blobs))
    model_blobs = datasets.ALL_MODELS.select_blobs(snapshot)

    def record_calls(owner, attribute, stage):
        function = getattr(owner, attribute)

        def call_function(*args):
            stages.add(stage)
            return function(*args)

        monkeypatch.setattr(owner, attribute, call_function)

    record_calls(Course, "from_rail", "courses")
    record_calls(starter_model, "load_starter_model", "starter_model")
    record_calls(scoring, "predict_and_explain", "scores")
    record_calls(orchestration, "refresh_form", "aggregates")
    return stages


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ("courses", {"courses", "scores", "aggregates"}),
        ("starter_model", {"starter_model", "scores", "aggregates"}),
        ("scores", {"scores", "aggregates"}),
        ("ratings", {"aggregates"}),
        ("a_new_stage", {"aggregates"}),
    ],
)
def test_a_new_version_refreshes_its_stage_once(cache, executed_stages, monkeypatch, stage, expected):
    assert not job.run_precompute(cache, [])[1].changed and not executed_stages
    # Format 1 has older courses and day fingerprints, so the baseline is the upgraded cache.
    monkeypatch.setitem(STAGE_VERSIONS, "courses", 2)
    rides = read_table(job.run_precompute(cache, [])[1].snapshot, "rides")
    assert rides["aefp"].notna().all()
    executed_stages.clear()

    monkeypatch.setitem(STAGE_VERSIONS, stage, 3)
    snapshot = job.run_precompute(cache, [])[1].snapshot
    assert executed_stages == expected
    assert not find_stale_stages(snapshot, *datasets.CIRCUIT_INDEX.list_values(snapshot))
    pd.testing.assert_frame_equal(read_table(snapshot, "rides"), rides)

    executed_stages.clear()
    assert not job.run_precompute(cache, [])[1].changed and not executed_stages


@pytest.mark.parametrize(("stage", "expected"), [("trained_models", {"trained"}), ("starter_model", set())])
def test_only_stale_trained_models_are_due_for_retraining(tmp_path, stage, expected):
    builder = Cache(tmp_path).create_builder()
    datasets.MODEL_METADATA.write_json(builder, "Oval", "tracking", document={"kind": "trained"})
    assert training.remove_stale_models(builder, "Oval", {stage}) == expected
    assert datasets.MODEL_METADATA.has_partition(builder, "Oval") != bool(expected)


def test_a_job_with_nothing_to_do_imports_no_model_library(cache, tmp_path):
    job.run_precompute(cache, [])
    script = """
import sys
from pathlib import Path
from horace.core.snapshot import Cache
from horace.precompute import job
from horace.precompute.pipeline.versions import STAGE_VERSIONS
STAGE_VERSIONS.update(dict.fromkeys(STAGE_VERSIONS, 1))
result = job.run_precompute(Cache(Path("cache"), str(Path("store").resolve())), [])[1]
print(result.snapshot.number > 0, result.changed, sorted({"catboost", "shap", "scipy"} & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "True False []\n"
    )
