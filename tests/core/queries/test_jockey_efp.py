import pandas as pd
import pytest

from horace.core.api import open_cache
from horace.core.jockeys.breakdowns import compute_mean_efp_curves
from horace.core.jockeys.efp_aggregates import STAGE_COLUMNS, sum_efp_curves, sum_stage_shap
from horace.core.jockeys.profile import compute_stage_effects
from horace.core.queries.jockey_efp import load_mean_efp_curves, load_stage_effects
from horace.core.queries.jockeys import list_jockeys
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import datasets


@pytest.fixture(scope="module")
def arguments(season_cache):
    """The repository, its circuit and the busiest jockey."""
    repository = SnapshotRepository(open_cache(season_cache))
    (circuit,) = repository.list_circuits()
    return repository, circuit, list_jockeys(repository, circuit)[0]


def test_a_filter_gives_the_sums_that_the_job_would_store_for_its_races(arguments):
    repository, circuit, jockey = arguments
    race_filter, snapshot = RaceFilter(distance="sprint"), repository.snapshot
    races = race_filter.select_races(repository, circuit)
    assert 0 < len(races) < len(repository.load_races(circuit))
    rides = repository.load_rides(circuit, ["race_id", "program_number", "jockey"]).merge(races[["race_id"]])
    (year,) = datasets.EFP_CURVES.list_values(snapshot, circuit)

    curve_sums = sum_efp_curves(datasets.EFP_CURVES.read_arrow(snapshot, circuit, year), rides)
    expected_curves, expected_field = compute_mean_efp_curves(curve_sums[curve_sums["jockey"] == jockey])
    curves, field = load_mean_efp_curves(repository, circuit, race_filter, [jockey])
    pd.testing.assert_frame_equal(curves, expected_curves)
    pd.testing.assert_series_equal(field, expected_field)

    stages = datasets.STAGE_SHAP.read_table(snapshot, circuit, year, "tracking", "efp", columns=STAGE_COLUMNS)
    shap_sums = sum_stage_shap(stages, rides)
    expected_effects = compute_stage_effects(shap_sums[shap_sums["jockey"] == jockey], shap_sums)
    effects = load_stage_effects(repository, circuit, race_filter, jockey)
    assert effects.shape == expected_effects.shape != (0, 0)
    assert effects[expected_effects.columns].to_numpy() == pytest.approx(
        expected_effects.to_numpy(), abs=5e-3
    )
    career_effects = load_stage_effects(repository, circuit, RaceFilter(), jockey)
    assert (effects - career_effects).abs().max(axis=None) > 0.05


def test_a_filter_that_matches_no_ride_gives_no_curve_and_no_effects(arguments):
    repository, circuit, jockey = arguments
    for race_filter, name in ((RaceFilter(season="1999"), jockey), (RaceFilter(distance="sprint"), "Nobody")):
        assert load_mean_efp_curves(repository, circuit, race_filter, [name]) is None
        assert load_stage_effects(repository, circuit, race_filter, name).empty
