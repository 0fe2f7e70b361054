import numpy as np
import pytest

from horace.core.api import read_table
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.race import build_races
from horace.core.errors import CacheError
from horace.core.models.folds import assign_fold
from horace.core.models.inference import predict_frames, smooth_predictions
from horace.core.models.model_inputs import compute_market_inputs
from horace.core.models.model_store import load_fold_models
from horace.core.snapshot import Cache, datasets
from horace.core.tracking.causal_pass import build_causal_trajectory
from horace.precompute import ingest
from horace.precompute.pipeline.courses import load_zones
from horace.precompute.pipeline.reference_courses import load_feature_course

SECONDS = np.arange(0, 60, 0.25)


def test_smoothing_reduces_noise_and_is_causal():
    noise = np.random.default_rng(0).normal(0, 0.02, (len(SECONDS), 50))
    assert (
        np.abs(np.diff(smooth_predictions(noise, SECONDS, 100 - SECONDS), axis=0)).mean()
        < np.abs(noise).mean() / 4
    )
    step_response = smooth_predictions((SECONDS[:, None] >= 20) * 1.0, SECONDS, 100 - SECONDS)[:, 0]
    assert (step_response[SECONDS < 20] == 0).all() and (step_response[SECONDS >= 21.5] == 1).all()


def test_smoothing_has_no_lag_at_the_wire_or_between_calls():
    values = np.random.default_rng(0).random((len(SECONDS), 3))
    assert smooth_predictions(values, SECONDS, 60 - SECONDS)[-1] == pytest.approx(values[-1])
    assert smooth_predictions(
        values[:3], np.array([13.0, 35, 59]), np.array([70.0, 48, 24])
    ) == pytest.approx(values[:3])


def test_the_odds_expect_an_even_field_to_finish_in_the_middle_and_a_favourite_nearer_the_front():
    assert compute_market_inputs(np.full(4, 0.25)) == pytest.approx(np.array([[0.5] * 4, [0] * 4]))
    place = compute_market_inputs(np.array([0.6, 0.3, 0.1]))[0]
    assert place.mean() == pytest.approx(0.5) and place[0] < place[1] < place[2]


def test_efp_converges_to_the_target_at_the_wire(season_cache):
    snapshot = Cache(season_cache).load_latest()
    last = (
        snapshot.read_tables("frames", columns=[*RIDE_KEY, "efp"])
        .dropna()
        .groupby(RIDE_KEY, as_index=False)
        .last()
    )
    rides = last.merge(snapshot.read_tables("rides", columns=[*RIDE_KEY, "target", "aefp"]).dropna())
    assert ((rides["efp"] - rides["target"]) ** 2).mean() < 0.006


@pytest.mark.parametrize("last_frame", [3, 150])
def test_a_race_in_progress_gets_the_predictions_that_the_job_stores(season_cache, season, last_frame):
    snapshot, race_id = Cache(season_cache).load_latest(), season.cases["fourteen_runners"]
    races = datasets.RACES.read_table(snapshot, race_id=race_id)
    circuit, date, track = races.iloc[0][["circuit", "date", "track"]]
    (race,) = build_races(races, datasets.RIDES.read_table(snapshot, race_id=race_id))
    positions = ingest.load_positions(snapshot, date).query("race_id == @race_id and frame <= @last_frame")
    course, zone = (
        load_feature_course(snapshot, circuit, race, positions),
        load_zones(snapshot, circuit).get(track),
    )
    trajectory = build_causal_trajectory(race, positions, course, zone)
    models = load_fold_models(snapshot, circuit, "tracking", assign_fold(date))

    estimates = predict_frames(race, trajectory, models).estimates

    assert estimates["win_probability"].sum(axis=1) == pytest.approx(np.ones(last_frame))
    stored = read_table(snapshot, "frames", race=race_id).pivot(index="frame", columns="program_number")
    final_frames = slice(last_frame - 3)  # the speeds of the last second are provisional
    for name in ("efp", "efp_market", "efp_energy", "win_probability", "place_probability"):
        expected = stored[name][race.program_numbers].to_numpy(float)
        np.testing.assert_allclose(estimates[name][final_frames], expected[final_frames], atol=2e-5)


def test_a_model_that_needs_an_unknown_feature_is_refused_by_name(season_cache, tmp_path):
    snapshot, builder = Cache(season_cache).load_latest(), Cache(tmp_path).create_builder()
    circuit, tier = datasets.MODEL_METADATA.list_partitions(snapshot)[0]
    with pytest.raises(CacheError, match="has no tracking models"):
        load_fold_models(builder, circuit, tier, 0)
    inputs = {name: ["stride_length"] for name in ("efp", "efp_market", "efp_energy", "notebook")}
    datasets.MODEL_METADATA.write_json(builder, circuit, tier, document={"inputs": inputs})
    with pytest.raises(CacheError, match=r"lacks: stride_length\."):
        load_fold_models(builder, circuit, tier, 0)
