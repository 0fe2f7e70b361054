"""The accuracy page. Expected values are computed here from stored rows, without core/evaluation."""

import numpy as np
import pytest
from playwright.sync_api import expect

from horace.core.domain.keys import RIDE_KEY
from horace.core.queries.accuracy_summary import load_accuracy_summary
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, datasets

CIRCUIT = "Simulated"


@pytest.fixture(scope="module")
def snapshot(season_cache):
    return Cache(season_cache).load_latest()


@pytest.fixture(scope="module")
def scored_frames(snapshot):
    """Each scored frame of each runner, with its `target` and `stage`."""
    columns = [*RIDE_KEY, "frame", "scored", "position", "efp", "efp_market"]
    frames = datasets.FRAMES.read_table(snapshot, CIRCUIT, columns=columns).query("scored")
    by_race = frames.groupby("race_id")["frame"]
    progress = (by_race.rank(method="dense") - 0.5) / by_race.transform("nunique")
    frames["stage"] = np.select([progress < 1 / 3, progress < 2 / 3], ["early", "middle"], "late")
    rides = datasets.RIDES.read_table(snapshot, CIRCUIT, columns=[*RIDE_KEY, "date", "runners", "target"])
    return frames.merge(rides).dropna(subset=["efp", "target"])


def compute_frame_mse(frames, predictions):
    return ((predictions - frames["target"]) ** 2).mean()


def compute_baseline_mse(snapshot, model, stages=("early", "middle", "late")):
    """From the daily sums, because the frames of a baseline are not stored."""
    sums = datasets.ACCURACY_SUMS.read_table(snapshot, CIRCUIT)
    sums = sums[(sums["model"] == model) & (sums["by"] == "to_go") & sums["stage"].isin(stages)]
    return (sums["xx"] - 2 * sums["xy"] + sums["yy"]).sum() / sums["n"].sum()


def test_summary_matches_errors_recomputed_from_frames(snapshot, scored_frames):
    summary = load_accuracy_summary(SnapshotRepository(snapshot), CIRCUIT, "tracking")
    field_size = round(scored_frames.groupby("race_id")["runners"].first().mean())
    assert summary.race_count == scored_frames["race_id"].nunique()
    assert summary.day_count == scored_frames["date"].nunique()
    for stage, frames in [("all", scored_frames), *scored_frames.groupby("stage")]:
        for model in ("efp", "efp_market"):
            actual = summary.stage_metrics.loc[model, stage]
            assert actual["frames"] == len(frames)
            assert actual["mse"] == pytest.approx(compute_frame_mse(frames, frames[model]), abs=1e-5)
            assert actual["r"] == pytest.approx(frames[model].corr(frames["target"]), abs=1e-5)
        midfield_mse = summary.stage_metrics.loc[("midfield", stage), "mse"]
        assert midfield_mse == pytest.approx(compute_frame_mse(frames, 0.5), abs=1e-5)
        # Stored positions are interpolated and the baseline's are causal, so they differ slightly.
        position_mse = compute_frame_mse(frames, (frames["position"] - 1) / (frames["runners"] - 1))
        assert summary.stage_metrics.loc[("position", stage), "mse"] == pytest.approx(position_mse, rel=0.02)
        if stage != "all":
            expected_places = compute_frame_mse(frames, frames["efp"]) ** 0.5 * (field_size - 1)
            assert summary.rmse_places[stage] == pytest.approx(expected_places, abs=1e-3)


def test_page_compares_efp_with_the_baselines(season_cache, open_page, snapshot, scored_frames):
    efp_mse = compute_frame_mse(scored_frames, scored_frames["efp"])
    page = open_page(season_cache, "/model")
    expect(page.locator(".stats")).to_contain_text(
        f"{efp_mse / compute_baseline_mse(snapshot, 'notebook'):.2f}×"
    )
    expect(page.locator(".stats")).to_contain_text(
        f"{scored_frames['efp'].corr(scored_frames['target']):.2f}"
    )
    for label, model in {"Current position": "position", "Odds": "odds", "Notebook": "notebook"}.items():
        expected_mse = compute_baseline_mse(snapshot, model, ["late"])
        expect(page.locator(".legend").first).to_contain_text(label)
        expect(page.locator(".grid-row", has_text=label).last).to_contain_text(f"{expected_mse:.4f}")

    page.get_by_role("tab", name="Calibration").click()
    expect(page.locator("#model-wins")).to_contain_text("Live win probability")
    expect(page.locator(".scatterlayer .trace")).to_have_count(6)

    page.get_by_role("tab", name="Inside the model").click()
    expect(page.locator("#model-body")).to_contain_text("112 races")
    expect(page.locator(".barlayer .point")).to_have_count(12)
    page.locator(".bar").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Dots are a random sample")
