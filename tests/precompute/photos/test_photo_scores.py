"""Everything that follows from stored embeddings, which needs no pretrained model."""

import shutil

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from horace.cli import photos as photos_command
from horace.cli.main import main
from horace.core.api import read_table
from horace.core.snapshot import Cache, datasets
from horace.dashboard import router
from horace.dashboard.app import create_app
from horace.precompute import job
from horace.precompute.aggregates.photo_scores import REGION_COUNT, refresh_photo_scores
from horace.precompute.ingest.stored_photos import store_photos

DAY_COUNT, RACES_A_DAY, FIELD_SIZE = 30, 7, 6


@pytest.fixture(scope="module")
def photographed(tmp_path_factory):
    """A cache whose results follow a `look` that only photos show, its starts, and its earlier forecasts."""
    directory, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    dates = pd.date_range("2024-01-01", periods=DAY_COUNT).strftime("%Y-%m-%d")
    keys = pd.MultiIndex.from_product([dates, range(1, RACES_A_DAY + 1), range(1, FIELD_SIZE + 1)])
    starts = keys.to_frame(index=False, name=["date", "race_number", "program_number"])
    starts = starts.assign(track="OAK", distance_m=1200, horse=[f"Horse {index}" for index in starts.index])
    starts["draw"], look = starts["program_number"], pd.Series(rng.normal(size=len(starts)))
    finish = (rng.normal(0, 0.5, len(starts)) - look).groupby(starts.index // FIELD_SIZE).rank()
    starts.assign(finish=finish.where(starts["date"] < dates[-1])).to_csv(
        directory / "results.csv", index=False
    )
    cache = Cache(directory / "cache")
    before = read_table(job.run_precompute(cache, [directory / "results.csv"])[1].snapshot, "forecasts")

    regions = rng.normal(0, 0.1, (len(starts), REGION_COUNT, 2)) + look.to_numpy()[:, None, None]
    race_ids = "OAK-" + starts["date"] + "-" + starts["race_number"].astype(str)
    photos = pd.DataFrame({"race_id": race_ids, "program_number": starts["program_number"].astype(str)})
    blobs = [region.astype("<f2").tobytes() for region in regions]

    def add_photos(builder):
        store_photos(builder, photos.assign(digest="", backbone="test", thumbnail=b"jpeg", regions=blobs))
        refresh_photo_scores(builder, "Other", "test")

    job.update_snapshot(cache, add_photos)
    return cache, photos.assign(look=look, is_card=starts["date"] == dates[-1]), before


def test_a_useful_score_moves_only_the_forecasts_without_a_result(photographed):
    cache, photos, before = photographed
    after = read_table(cache.load_latest(), "forecasts")
    rows = photos.merge(after.assign(change=np.log(after["win_probability"] / before["win_probability"])))
    assert rows["change"][~rows["is_card"]].abs().max() < 1e-6
    card = rows[rows["is_card"]]
    assert card["change"].corr(card["look"]) > 0.7
    np.testing.assert_allclose(card.groupby("race_id")["win_probability"].sum(), 1)


@pytest.mark.parametrize("path", ["/horse/Horse%201259", "/race/OAK-2024-01-30-7"])
def test_pages_show_the_picture_and_its_overlay(photographed, path):
    with create_app(photographed[0]).server.app_context():
        page_json = to_json_plotly(router.render_page({"path": path, "search": "", "units": ""}))
    assert "base64,anBlZw==" in page_json
    assert "photo-overlay" in page_json


def test_forgetting_a_race_removes_its_photos(photographed, tmp_path):
    cache = Cache(shutil.copytree(photographed[0].directory, tmp_path / "cache"))
    snapshot = job.forget_races(cache, ["OAK-2024-01-30-7"]).snapshot
    assert len(datasets.PHOTOS.read_table(snapshot, "2024-01-30")) == (RACES_A_DAY - 1) * FIELD_SIZE


def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(photos_command, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="2"):
        main(["photos", str(tmp_path)])
    assert '".[photos]"' in capsys.readouterr().err
