"""Results that place only some runners, or none."""

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from horace.core.api import read_table
from horace.core.forecast import training
from horace.core.form.head_to_head import compute_head_to_head
from horace.core.snapshot import Cache
from horace.dashboard import router
from horace.dashboard.app import create_app
from horace.precompute import job
from horace.precompute.pipeline.orchestration import derive_datasets
from horace.precompute.progress import Progress
from tests.core.forecast.synthetic_history import simulate_history

RIDES = simulate_history(days=7)
LAST_DATE = RIDES["date"].max()
WINNER_ONLY, NO_FINISHER = (f"LEA-{LAST_DATE}-{number}" for number in (1, 2))


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    directory = tmp_path_factory.mktemp("partial")
    finish = RIDES["finish"].astype(int).astype(str)
    finish = finish.mask((RIDES["race_id"] == WINNER_ONLY) & (finish != "1"), "")
    rows = RIDES.assign(finish=finish.mask(RIDES["race_id"] == NO_FINISHER, "F"), race_number=RIDES["number"])
    columns = ["track", "date", "race_number", "program_number", "distance_m", "horse", "jockey", "finish"]
    rows[[*columns, "odds"]].round(1).to_csv(directory / "results.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(training.STRENGTH_PARAMS, "iterations", 10)
        job.run_precompute(Cache(directory / "cache"), [directory / "results.csv"])
    return Cache(directory / "cache")


def test_unplaced_runners_count_as_beaten_in_form_and_in_the_backtest(cache):
    snapshot = cache.load_latest()
    field = snapshot.read_tables("rides").query("race_id == @WINNER_ONLY").sort_values("finish")
    assert field["target"].tolist() == pytest.approx([0] + [4 / 7] * 7)
    winner = field.iloc[0]
    assert compute_head_to_head(field, winner["horse"])["ahead"].tolist() == [1] * 7
    forecast = read_table(snapshot, "forecasts", race=WINNER_ONLY).set_index("program_number")
    scores = snapshot.read_tables("forecasts", snapshot.list_names("races")[0][1], "races").set_index(
        "race_id"
    )
    expected_loss = -np.log(forecast.loc[winner["program_number"], "win_probability"])
    assert scores.loc[WINNER_ONLY, "log_loss/strength"] == pytest.approx(expected_loss)
    assert pd.isna(scores.loc[NO_FINISHER, "log_loss/strength"])


def test_a_race_that_nobody_finished_is_not_waiting_for_its_result(cache):
    races = cache.load_latest().read_tables("races").set_index("race_id").loc[[WINNER_ONLY, NO_FINISHER]]
    assert races[["result_source", "runners"]].to_numpy().tolist() == [["official", 8]] * 2


@pytest.mark.parametrize("race_id", [WINNER_ONLY, NO_FINISHER])
def test_pages_render_partial_results(cache, race_id):
    ride = (
        cache.load_latest().read_tables("rides").query("race_id == @race_id").sort_values("finish").iloc[-1]
    )
    paths = [
        "/",
        f"/race/{race_id}",
        f"/card/LEA/{LAST_DATE}",
        f"/horse/{ride['horse']}",
        "/forecast",
        "/pace",
    ]
    with create_app(cache).server.app_context():
        for path in [*paths, f"/jockey/{ride['jockey']}"]:
            search = f"?race={race_id}" if path == "/forecast" else ""
            page_json = to_json_plotly(router.render_page({"path": path, "search": search, "units": ""}))
            assert "can't be shown" not in page_json, path


@pytest.mark.parametrize("emptied_race_count", [1, 70], ids=["one race", "every race"])
def test_a_race_without_starts_has_no_rides_or_forecast(cache, emptied_race_count):
    builder = cache.create_builder()
    race_ids = RIDES["race_id"].unique()[-emptied_race_count:]
    for name in builder.list_names("input", "starts"):
        starts = builder.read_table(name)
        builder.write_table(name, starts[~starts["race_id"].isin(race_ids)])
    derive_datasets(builder, False, False, Progress())
    assert read_table(builder, "races").set_index("race_id").loc[race_ids, "runners"].eq(0).all()
    for table in ("rides", "forecasts"):
        assert not read_table(builder, table)["race_id"].isin(race_ids).any()
