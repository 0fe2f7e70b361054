"""Metrics from stored sums, checked against the same metrics computed frame by frame."""

import numpy as np
import pandas as pd
import pytest

from horace.core.domain.keys import RIDE_KEY
from horace.core.evaluation.accuracy import ALL_STAGES, SUM_COLUMNS, Accuracy
from horace.core.queries.accuracy import build_metrics_export, compute_accuracy, load_accuracy
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache


@pytest.fixture(scope="module")
def snapshot(season_cache):
    return Cache(season_cache).load_latest()


@pytest.fixture(scope="module")
def circuit(snapshot):
    return snapshot.list_names("accuracy")[0][1]


@pytest.fixture(scope="module")
def accuracy(snapshot, circuit):
    return load_accuracy(SnapshotRepository(snapshot), circuit, "tracking")


@pytest.fixture(scope="module")
def frames(snapshot, circuit):
    rows = snapshot.read_tables("frames", circuit).query("scored")
    by_race = rows.groupby("race_id")["frame"]
    count = by_race.transform("max") - by_race.transform("min") + 1
    rows["stage"] = np.array(["early", "middle", "late"])[
        ((rows["frame"] - by_race.transform("min") + 0.5) / count * 3 + 1e-9).astype(int)
    ]
    rides = snapshot.read_tables("rides", circuit, columns=[*RIDE_KEY, "date", "target", "win_share"])
    return rows.dropna(subset="efp").merge(rides, on=RIDE_KEY)


@pytest.mark.parametrize("model", ["efp", "efp_market", "efp_energy"])
@pytest.mark.parametrize("stage", ["early", "late", ALL_STAGES])
def test_error_and_correlation_are_those_of_every_scored_frame(accuracy, frames, model, stage):
    rows = frames[(frames["stage"] == stage) | (stage == ALL_STAGES)].dropna(subset=[model, "target"])
    actual = accuracy.compute_stage_metrics().loc[model, stage]
    assert actual["frames"] == len(rows)
    assert actual["mse"] == pytest.approx(((rows[model] - rows["target"]) ** 2).mean(), abs=1e-5)
    assert actual["r"] == pytest.approx(rows[model].corr(rows["target"]), abs=1e-4)


def test_log_loss_and_calibration_are_those_of_every_scored_frame(accuracy, frames):
    rows = frames[frames["stage"] == "middle"].dropna(subset="win_share")
    actual = accuracy.compute_stage_metrics().loc["win_probability", "middle"]
    winners = rows[rows["win_share"] > 0]
    loss = np.average(-np.log(winners["win_probability"]), weights=winners["win_share"])
    assert actual["log_loss"] == pytest.approx(loss, abs=1e-3)
    bins = (rows["win_probability"] - rows["win_share"]).groupby((rows["win_probability"] * 10).astype(int))
    assert actual["calibration_error"] == pytest.approx(bins.sum().abs().sum() / len(rows), abs=1e-3)
    assert actual["calibration_error_by_bin"] == pytest.approx(bins.mean().abs().mean(), abs=1e-3)


def test_movement_is_the_distance_that_a_curve_travels_in_a_second(accuracy, frames):
    rows = frames.dropna(subset="target").sort_values([*RIDE_KEY, "frame"])
    steps = rows.groupby(RIDE_KEY)[["efp", "seconds"]].diff().abs().sum()
    actual = accuracy.compute_stage_metrics().loc[("efp", ALL_STAGES), "movement_per_second"]
    assert actual == pytest.approx(steps["efp"] / steps["seconds"], rel=0.02)


def test_the_error_falls_towards_the_wire(accuracy):
    by_distance = accuracy.compute_distance_metrics().loc["efp"]
    assert (
        0.98
        < by_distance["frames"].sum() / accuracy.compute_stage_metrics().loc[("efp", ALL_STAGES), "frames"]
        <= 1
    )
    assert by_distance["mse"][0] < by_distance["mse"][3] < by_distance["mse"][6]


def test_only_the_requested_days_count(snapshot, circuit, frames):
    last = frames["date"].max()
    one_day = compute_accuracy(SnapshotRepository(snapshot), circuit, "tracking", since=last)
    assert (
        one_day.compute_stage_metrics().loc[("efp", ALL_STAGES), "frames"]
        == frames.query("date == @last")["target"].count()
    )
    assert np.isnan(one_day.compute_interval("efp", "r")).all()
    assert load_accuracy(SnapshotRepository(snapshot), circuit, "sectionals") is None


def test_an_interval_comes_from_the_spread_between_days():
    errors = np.random.default_rng(1).uniform(1, 3, 100)
    sums = pd.DataFrame(0.0, pd.RangeIndex(100, name="date"), SUM_COLUMNS).assign(n=50)
    days = {
        ("ours", ALL_STAGES): sums.assign(xx=50 * errors),
        ("theirs", ALL_STAGES): sums.assign(xx=100 * errors),
    }
    accuracy = Accuracy(pd.DataFrame(), pd.concat(days).sort_index())
    margin_of_error = 1.96 * errors.std() / 10
    assert accuracy.compute_interval("ours", "mse") == pytest.approx(
        errors.mean() + np.array([-margin_of_error, margin_of_error]), abs=0.03
    )
    assert accuracy.compare_models("ours", "theirs", "mse") == pytest.approx((0.5, 0.5, 0.5))


def test_the_metrics_table_has_one_row_for_each_metric(snapshot, circuit, accuracy):
    table = build_metrics_export(SnapshotRepository(snapshot), circuit)
    assert list(table.columns[:5]) == ["circuit", "model", "stage", "metric", "value"]
    values = table.set_index(["model", "stage", "metric"])["value"]
    assert values.index.is_unique and values.notna().all()
    assert (
        values["notebook", "late", "mse"] == accuracy.compute_stage_metrics().loc[("notebook", "late"), "mse"]
    )
    assert ("efp", ALL_STAGES, "log_loss") not in values and ("win_odds", ALL_STAGES, "mse") not in values
    assert set(table["scored_by"]) == {"trained"}
    assert build_metrics_export(SnapshotRepository(snapshot), "Nowhere").empty
