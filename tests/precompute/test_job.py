"""The job on a simulated season, checked against the simulator's truth."""

import shutil
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from horace.cli.status import format_status_lines
from horace.core.api import open_cache, read_table
from horace.core.domain.keys import RIDE_KEY
from horace.core.features import FEATURES
from horace.core.models import fold_models
from horace.core.models.folds import FOLD_COUNT, assign_fold
from horace.core.models.model_inputs import INPUT_NAMES
from horace.core.models.model_store import load_fold_models
from horace.core.snapshot import Cache, datasets
from horace.precompute import ingest, job
from horace.precompute.pipeline import courses, training

SCORED_DATASETS = (
    "frames",
    "explained",
    "courses",
    "moments",
    "curves",
    "stages",
    "splits",
    "accuracy",
    "rides",
)


@pytest.fixture(scope="module")
def snapshot(season_cache):
    return open_cache(season_cache)


@pytest.fixture(scope="module")
def rides(snapshot, season):
    return read_table(snapshot, "rides").merge(season.truth, on=RIDE_KEY, suffixes=("", "_true"))


@pytest.fixture
def cache(season_cache, tmp_path):
    return Cache(shutil.copytree(season_cache, tmp_path / "cache"))


def select_race(season, race_id):
    """Return `season` with pattern the rows of `race_id`."""
    track, date, number = race_id[:4], race_id[5:15], int(race_id[16:])

    def filter_rows(table):
        renamed = table.rename(columns={"race": "race_number"})
        return table[
            (renamed["track_id"] == track)
            & (renamed["race_date"] == date)
            & (renamed["race_number"] == number)
        ]

    return replace(
        season,
        **{
            name: filter_rows(getattr(season, name)) for name in ("races", "starts", "positions", "horse_ids")
        },
    )


def load_season(cache, season, directory, pattern="*"):
    season.write_csv_files(directory)
    return job.run_precompute(cache, [str(path) for path in directory.glob(pattern)])[1]


def get_digests(snapshot):
    return {
        name: snapshot.get_digest(name) for table in SCORED_DATASETS for name in snapshot.list_names(table)
    }


def test_wire_frames_distances_and_lanes_agree_with_the_truth(rides):
    clean = rides[rides["faults"] == ""]
    assert len(clean) > 0.9 * len(rides)
    # Invented tracks have no known finish line, so a whole field shares the error of its inferred wire.
    error = clean["wire_frame"] - clean["wire_frame_true"]
    wire_error = error.groupby(clean["race_id"]).transform("mean")
    assert (error - wire_error).abs().max() < 0.25
    assert wire_error.abs().median() < 0.5
    assert wire_error.abs().max() < 1.5
    assert (clean["metres_run"] - clean["metres_run_true"]).abs().quantile(0.99) < 8
    assert clean["metres_off_rail"].corr(clean["metres_off_rail_true"]) > 0.95


def test_every_injected_fault_is_recorded(rides):
    injected = rides[rides["fault"] != ""]
    assert set(injected["fault"]) == {"frozen", "spike", "gap", "lost"}
    assert all(fault in faults for fault, faults in zip(injected["fault"], injected["faults"], strict=True))


def test_a_lost_signal_keeps_its_result_and_has_no_unsupported_metrics(rides):
    lost = rides[rides["fault"] == "lost"].iloc[0]
    assert lost["finish"] == lost["finish_true"]
    assert lost[["wire_frame", "metres_run", "aefp", "daefp"]].isna().all()


def test_a_card_yet_to_be_run_is_kept(snapshot, season):
    race = read_table(snapshot, "races", race=season.cases["future"]).iloc[0]
    assert (race["tier"], pd.isna(race["result_source"])) == ("results", True)
    assert len(read_table(snapshot, "rides", race=race["race_id"])) == race["runners"] > 2


@pytest.mark.parametrize(
    "case", ["fourteen_runners", "three_runners", "dead_heat", "lost_signal", "two_laps"]
)
def test_scored_frames_rank_the_field_and_win_probabilities_sum_to_one(snapshot, season, case):
    frames = read_table(snapshot, "frames", race=season.cases[case])
    wires = read_table(snapshot, "rides", race=season.cases[case]).set_index("program_number")["wire_frame"]
    scored = frames[frames["scored"]]
    assert scored["frame"].max() == np.ceil(wires.min()) - 1
    assert not (frames["frame"] > frames["program_number"].map(wires)).any()
    assert scored["efp"].between(0, 1).all()
    by_frame = scored.sort_values("efp_rank").groupby("frame")
    assert (by_frame.cumcount() + 1).equals(scored.sort_values("efp_rank")["efp_rank"].astype(int))
    assert by_frame["efp"].is_monotonic_increasing.all()
    assert by_frame["win_probability"].sum().to_numpy() == pytest.approx(1, abs=1e-4)


def test_aefp_and_daefp_follow_from_the_frames(snapshot, season):
    race = season.cases["two_laps"]
    frames = read_table(snapshot, "frames", race=race).query("scored")
    frames["weighted"] = frames["efp"] * 0.99 ** frames["frame"]
    expected = frames.groupby("program_number")[["efp", "weighted"]].mean()
    actual = (
        read_table(snapshot, "rides", race=race, decay=0.01).set_index("program_number").loc[expected.index]
    )
    assert actual[["aefp", "daefp"]].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-4)


def test_shap_values_and_the_base_add_up_to_each_prediction(snapshot):
    shap = read_table(snapshot, "shap")
    total = shap["base"] + shap.filter(like="shap_").sum(axis=1)
    assert shap["race_id"].nunique() == 112
    assert (total - shap["prediction"]).abs().max() < 0.002
    assert shap.groupby(RIDE_KEY)["frame"].diff().max() * 0.287 <= 2


def test_a_day_is_scored_by_the_model_that_held_out_its_fold(snapshot, season):
    race = read_table(snapshot, "races", race=season.cases["three_runners"]).iloc[0]
    features = read_table(snapshot, "features", race=race["race_id"])[list(FEATURES)]
    inputs = features.reindex(columns=INPUT_NAMES).to_numpy("float32").T
    stored = read_table(snapshot, "shap", race=race["race_id"])["prediction"]
    folds = (load_fold_models(snapshot, race["circuit"], "tracking", fold) for fold in range(FOLD_COUNT))
    agrees = [
        np.allclose(models.regressors["efp"].predict_efp(inputs), stored, atol=1e-6) for models in folds
    ]
    assert agrees == [fold == assign_fold(race["date"]) for fold in range(FOLD_COUNT)]


def test_predictions_depend_on_neither_the_result_nor_later_frames(cache, season, tmp_path, monkeypatch):
    # The course is learned from the whole day's positions, so it is held fixed here.
    monkeypatch.setattr(courses, "remove_stale_courses", lambda *_: None)
    race_id = season.cases["fourteen_runners"]
    race = select_race(season, race_id)

    def read_estimates():
        frames = read_table(cache.load_latest(), "frames", race=race_id).query("scored")
        return frames.set_index(["frame", "program_number"]).sort_index().filter(regex="efp|win_")

    before = read_estimates()
    reversed_order = 15 - race.starts["position_at_finish"]
    load_season(
        cache,
        replace(race, starts=race.starts.assign(position_at_finish=reversed_order)),
        tmp_path / "a",
        "start*",
    )
    assert read_table(cache.load_latest(), "rides", race=race_id)["finish"].sum() == reversed_order.sum()
    assert read_table(cache.load_latest(), "rides", race=race_id)["finish"].iloc[0] == reversed_order.iloc[0]
    pd.testing.assert_frame_equal(read_estimates(), before)

    positions = race.positions.copy()
    later = positions["trakus_index"] > 150
    positions.loc[
        later & (positions["program_number"] == positions["program_number"].iloc[0]), "latitude"
    ] += 2e-5
    load_season(cache, replace(race, positions=positions), tmp_path / "b", "tracking*")
    pd.testing.assert_frame_equal(read_estimates().loc[:147], before.loc[:147])
    assert not read_estimates().equals(before)


def test_a_day_added_later_gives_the_same_tables_as_one_load(cache):
    before = cache.load_latest()
    races = read_table(before, "races")
    day = races[races["date"] == races["date"].unique()[3]]
    without = job.update_snapshot(
        cache, lambda builder: ingest.forget_races(builder, day["race_id"].tolist())
    ).snapshot
    assert not read_table(without, "rides")["race_id"].isin(day["race_id"]).any()
    assert not any(day["date"].iloc[0] in name for name in without.list_names())

    input_blobs = datasets.ALL_INPUTS.select_blobs(before)
    again = job.update_snapshot(cache, lambda builder: builder.blobs.update(input_blobs)).snapshot
    assert get_digests(again) == get_digests(before)


def test_loading_the_same_files_again_makes_no_snapshot(cache, season_directory):
    first = job.run_precompute(cache, [str(season_directory)])[1].snapshot
    again = job.run_precompute(cache, [str(season_directory)])[1]
    assert (again.changed, cache.load_latest().number) == (False, first.number)


def test_a_new_circuit_starts_on_the_starter_and_joins_what_arrives_later(season, tmp_path):
    cache, race_id = Cache(tmp_path / "cache"), season.cases["dead_heat"]
    race = select_race(season, race_id)
    states = []
    for files in ("tracking*", "race*", "start*"):
        actual = load_season(cache, race, tmp_path / "files", files).snapshot.read_tables("races")
        states.append(actual[["tier", "model", "result_source"]].to_numpy().tolist() if len(actual) else None)
    assert states == [None, [["tracking", "starter", "tracking"]], [["tracking", "starter", "official"]]]
    assert "starter model" in "".join(format_status_lines(cache.load_latest()))

    emptied = job.update_snapshot(cache, lambda builder: ingest.forget_races(builder, [race_id])).snapshot
    assert [
        name for name in emptied.list_names() if name[0] not in ("input", "log", "receipts", "reports")
    ] == []


def test_one_broken_race_is_rejected_and_keeps_its_result(cache, season):
    race_id = season.cases["three_runners"]

    def drop_first_frames(builder):
        positions = ingest.load_positions(builder, date := race_id[5:15])
        is_kept = (positions["race_id"] != race_id) | (positions["frame"] > 60)
        datasets.INPUT_POSITIONS.write_table(builder, date, rows=positions[is_kept])

    snapshot = job.update_snapshot(cache, drop_first_frames).snapshot
    assert f"  {race_id} is set aside: its tracking does not show the start" in format_status_lines(snapshot)
    rides = read_table(snapshot, "rides", race=race_id)
    assert (sorted(rides["finish"]), rides["aefp"].count()) == ([1, 2, 3], 0)
    assert read_table(snapshot, "frames", race=race_id).empty


def test_each_fold_is_trained_on_the_rides_of_exactly_the_other_folds(cache, monkeypatch):
    class TrainingFinishedError(Exception):
        pass

    training_targets = []

    def record_regressor_rows(model_name, training_set, train_mask, thread_count):
        if model_name == "efp":
            training_targets.append(sorted(training_set.target[train_mask & training_set.is_last_frame]))
        return b""

    def stop_job(*_):
        raise TrainingFinishedError

    monkeypatch.setattr(fold_models, "fit_regressor", record_regressor_rows)
    monkeypatch.setattr(fold_models, "SHAP_PARTS", {})
    monkeypatch.setattr(training, "store_models", stop_job)
    snapshot = cache.load_latest()
    frames = read_table(snapshot, "frames").query("scored").dropna(subset="efp")
    last_frames = frames[frames["frame"] == frames.groupby("race_id")["frame"].transform("max")]
    rides = read_table(snapshot, "rides").dropna(subset="target").merge(last_frames[RIDE_KEY])
    folds = rides["date"].map(lambda date: zlib.crc32(date.encode()) % 3)
    with pytest.raises(TrainingFinishedError):
        job.update_snapshot(cache, lambda builder: None, retrain=True)
    assert sorted(training_targets) == sorted(sorted(rides["target"][folds != fold]) for fold in range(3))
