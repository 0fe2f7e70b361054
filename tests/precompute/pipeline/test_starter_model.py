import subprocess
import sys

import numpy as np
import pytest

from benchmarks.estimates import sum_squared_changes
from horace.core.models.fold_models import build_input_schema
from horace.core.models.inference import predict_races
from horace.core.models.specs import TIERS
from horace.precompute.pipeline.starter_model import load_starter_model
from horace.precompute.pipeline.starter_training import (
    PROBE_RACE_COUNT,
    PROBE_SEED,
    iter_starter_samples,
    measure_probe_races,
)

OUTDATED_MESSAGE = "Run `make starter`, and increment `starter_model` in precompute/pipeline/versions.py"


@pytest.mark.parametrize("tier", TIERS)
def test_the_packaged_starter_matches_the_features_and_the_simulator(tier):
    starter = load_starter_model(tier)
    schema = build_input_schema()
    assert {key: starter.metadata[key] for key in schema} == schema, OUTDATED_MESSAGE
    measures = measure_probe_races(tier, starter.models)
    assert measures == pytest.approx(starter.metadata["probe"], rel=2e-3, abs=1e-6), OUTDATED_MESSAGE
    targets = np.concatenate(
        [sample.target for sample in iter_starter_samples(tier, PROBE_RACE_COUNT, PROBE_SEED)]
    )
    assert measures["efp_error"] < 0.9 * np.abs(targets - 0.5).mean()


def test_the_starters_win_probability_is_steady_on_unseen_noisy_and_jumps_races():
    samples = list(iter_starter_samples("tracking", race_count=42, seed=1))
    predictions = predict_races([sample.inputs for sample in samples], load_starter_model("tracking").models)
    totals, winner_probabilities = [], []
    for sample, prediction in zip(samples, predictions, strict=True):
        probability = prediction.estimates["win_probability"]
        totals.append(sum_squared_changes(probability, sample.inputs.elapsed_seconds))
        winner_probabilities.append(probability[-1] @ sample.win_share)
    assert not all(sample.race.has_stalls for sample in samples)
    assert np.mean(totals) < 1 and np.median(winner_probabilities) > 0.8


def test_scoring_and_explaining_import_neither_shap_nor_scipy_stats():
    script = """
import sys
from horace.core.models.explanation import predict_and_explain
from horace.precompute.pipeline import scoring
from horace.precompute.pipeline.starter_model import load_starter_model
from horace.precompute.pipeline.starter_training import iter_starter_samples
sample = next(iter_starter_samples("tracking", 7))
(race,) = predict_and_explain([sample], load_starter_model("tracking").models)
print(race.shap["efp"].values.any(), *{"shap", "sklearn", "scipy.stats"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
