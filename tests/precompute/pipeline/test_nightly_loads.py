"""Nightly loads give what one load gives, without reading or rewriting the earlier years."""

import shutil

import numpy as np
import pandas as pd
import pytest

from horace.core.api import read_table
from horace.core.snapshot import Cache, Snapshot, datasets
from horace.precompute import job
from horace.precompute.aggregates import explanations, scope
from horace.precompute.pipeline import orchestration, training
from tests.core.forecast.synthetic_history import simulate_history

CIRCUIT = "Other"
DATES = [
    f"{year}-{month:02}-{day}" for year in (2018, 2019, 2020) for month in (3, 6, 9, 12) for day in (10, 28)
]
NEW_YEAR = "2021-01-02"


@pytest.fixture(scope="module", autouse=True)
def _scale_down_the_job():
    """Forecasts have their own test of nightly loads, and trained models would differ by design."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scope, "CONTEXT_RACES", 60)
        patch.setattr(scope, "MIN_CHECKPOINT_RIDES", 500)
        patch.setattr(explanations, "MIN_SAMPLED_FRAMES", 500)
        patch.setattr(training, "MIN_TRAINING_RACES", 10_000)
        patch.setattr(orchestration, "refresh_forecasts", lambda *_: None)
        yield


@pytest.fixture(scope="module")
def calls():
    rides = simulate_history(days=len(DATES) + 1).rename(
        columns={"number": "race_number", "odds": "odds_to_1"}
    )
    columns = (
        "track date race_number program_number finish distance_m horse jockey draw odds_to_1 finish_seconds"
    )
    rides = rides[columns.split()].assign(horse_id=rides["horse"].str[6:], note=rides["draw"])
    rides["date"] = rides["date"].map(dict(zip(rides["date"].unique(), [*DATES, NEW_YEAR], strict=True)))
    noise = np.random.default_rng(0).normal(0, 0.4, len(rides))
    early_seconds = rides["finish_seconds"] * (1 - 400 / rides["distance_m"]) + noise
    return pd.concat(
        [
            rides.assign(metres_to_go=400, seconds=early_seconds),
            rides.assign(metres_to_go=0, seconds=rides["finish_seconds"]),
        ]
    ).round(2)


def load_calls(cache, calls, path):
    calls.to_csv(path, index=False)
    return job.run_precompute(cache, [path])[1].snapshot


@pytest.fixture(scope="module")
def history_directory(calls, tmp_path_factory):
    directory = tmp_path_factory.mktemp("history")
    load_calls(Cache(directory / "cache"), calls[calls["date"] < DATES[-1]], directory / "history.csv")
    return directory / "cache"


@pytest.fixture
def cache(history_directory, tmp_path):
    return Cache(shutil.copytree(history_directory, tmp_path / "cache"))


def test_nights_give_the_tables_of_one_load(cache, calls, tmp_path):
    is_corrected = (calls["date"] == DATES[-2]) & (calls["race_number"] == 1)
    corrected = calls.assign(jockey=calls["jockey"].mask(is_corrected & (calls["draw"] == 1), "Newcomer"))
    load_calls(cache, calls[calls["date"] == DATES[-1]], tmp_path / "december.csv")
    load_calls(cache, corrected[is_corrected], tmp_path / "correction.csv")
    load_calls(cache, calls[calls["date"] == NEW_YEAR].drop(columns="note"), tmp_path / "january.csv")
    nightly = job.forget_races(cache, [f"LEA-{DATES[-1]}-2"]).snapshot
    assert datasets.CHECKPOINT.read_json(nightly, CIRCUIT) == {"month": "2020-11", "rides": 1840}

    corrected = corrected.assign(note=corrected["note"].mask(corrected["date"] == NEW_YEAR))
    is_forgotten = (calls["date"] == DATES[-1]) & (calls["race_number"] == 2)
    whole = load_calls(Cache(tmp_path / "whole"), corrected[~is_forgotten], tmp_path / "whole.csv")
    assert read_table(whole, "rides")[["slowdown_score", "pace_upgrade_m", "aefp"]][-80:].count().min() == 80
    for table in ("races", "rides", "features", "metrics"):
        pd.testing.assert_frame_equal(read_table(nightly, table), read_table(whole, table), atol=1e-6)
    actual, expected = (
        pd.concat(
            dataset.read_table(snapshot, CIRCUIT)
            for dataset in (datasets.SHAP_IMPORTANCE, datasets.RECENT_SHAP_IMPORTANCE)
        )
        .groupby(explanations.CELL_KEY, dropna=False)
        .sum(numeric_only=True)
        for snapshot in (nightly, whole)
    )
    pd.testing.assert_frame_equal(actual, expected, check_like=True)
    for dataset in (
        datasets.RATING_CURVES,
        datasets.RATING_SHAP,
        datasets.FORM_RECORDS,
    ):
        actual, expected = (
            dataset.read_table(snapshot, CIRCUIT)
            .round(2)
            .pipe(lambda rows: rows.sort_values(sorted(rows.select_dtypes("str")) + list(rows.columns[:3])))
            for snapshot in (nightly, whole)
        )
        pd.testing.assert_frame_equal(
            actual.reset_index(drop=True), expected.reset_index(drop=True), check_like=True, atol=0.011
        )

    actual, expected = (
        read_table(snapshot, "jockeys").set_index("jockey").sort_index() for snapshot in (nightly, whole)
    )
    exact_columns = ["rides", "wins", "a_e", "aefp", "daefp_scaled", "rivals_beaten"]
    pd.testing.assert_frame_equal(actual[exact_columns], expected[exact_columns])
    standard_error = (expected["rating_high"] - expected["rating"]) / 1.645
    assert ((actual["rating"] - expected["rating"]).abs() < standard_error / 2).all()
    actual, expected = (
        datasets.FORM_RIDES.read_table(snapshot, CIRCUIT)[-80:] for snapshot in (nightly, whole)
    )
    pd.testing.assert_frame_equal(actual, expected, atol=0.01)


def test_a_night_reads_only_summaries_of_the_first_year_and_writes_none_of_it(
    cache, calls, tmp_path, monkeypatch
):
    before, opened_names, open_blob = cache.load_latest(), set(), Snapshot.open_blob
    monkeypatch.setattr(
        Snapshot, "open_blob", lambda self, name: opened_names.add(name) or open_blob(self, name)
    )
    after = load_calls(cache, calls[calls["date"] == DATES[-1]], tmp_path / "night.csv")
    assert {name[:-1] for name in opened_names if "2018" in "".join(name)} == {
        *[("input", "races"), ("races", CIRCUIT), ("leader times", CIRCUIT)],
        *[("names", "horse"), ("names", "jockey"), ("names", "trainer")],
    }
    changed_paths = {path for path, _ in before.blobs.items() ^ after.blobs.items()}
    assert f"rides/{CIRCUIT}/2020/2020-12" in changed_paths
    assert not [path for path in changed_paths if "2018" in path or "2019" in path or "swarm" in path]


def test_a_new_name_or_a_text_value_reaches_the_earlier_years(cache, calls, tmp_path):
    night = calls[calls["date"] == DATES[-1]]
    old_name = night["horse"].iloc[0]
    rides = read_table(load_calls(cache, night.replace({old_name: "Renamed"}), tmp_path / "a.csv"), "rides")
    assert old_name not in set(rides["horse"])
    assert rides["date"][rides["horse"] == "Renamed"].min() < "2019"

    night = calls[calls["date"] == NEW_YEAR].assign(note="lame")
    rides = read_table(load_calls(cache, night, tmp_path / "b.csv"), "rides")
    assert (rides["user_note"].iloc[0], rides["user_note"].iloc[-1]) == ("1.0", "lame")


def test_a_job_needs_no_rated_ride_in_the_last_year_or_since_the_checkpoint(cache, calls, tmp_path):
    races = read_table(load_calls(cache, calls[calls["date"] == NEW_YEAR], tmp_path / "night.csv"), "races")
    for date, ride_count in ((NEW_YEAR, 1840), (DATES[-2], 1760)):
        snapshot = job.forget_races(cache, races["race_id"][races["date"] == date].tolist()).snapshot
        assert (
            len(read_table(snapshot, "rides")) == read_table(snapshot, "jockeys")["rides"].sum() == ride_count
        )
    assert datasets.CHECKPOINT.read_json(snapshot, CIRCUIT)["month"] == "2020-11"
    assert not [name for name in snapshot.list_names() if "2021" in "".join(name) and name[0] != "receipts"]

    results = calls.query("date == @NEW_YEAR and metres_to_go == 0").assign(date="2021-01-09")
    results = results[["track", "date", "race_number", "program_number", "distance_m", "finish"]]
    for name, rows in (("card", results.assign(finish=None)), ("unnamed results", results)):
        latest = load_calls(cache, rows, tmp_path / f"{name}.csv")
        assert read_table(latest, "rides").dtypes.equals(read_table(snapshot, "rides").dtypes)
        assert read_table(latest, "jockeys")["rating"].equals(read_table(snapshot, "jockeys")["rating"])
