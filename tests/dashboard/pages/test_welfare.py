"""The slowdown flag on a card and on a horse's Condition tab."""

import shutil

import pandas as pd

from horace.core.snapshot import Cache, datasets

CIRCUIT, YEAR = "Simulated", "2025"


def test_a_flagged_run_is_on_its_card_and_its_horses_condition_tab(render_page_json, season_cache, tmp_path):
    cache = Cache(shutil.copytree(season_cache, tmp_path / "cache"))
    builder = cache.create_builder()
    rides = datasets.RIDES.read_table(builder, CIRCUIT, YEAR).assign(slowdown_score=0.0)
    finished = rides.dropna(subset="finish")
    runs = finished[finished["horse"] == finished["horse"].mode()[0]].sort_values("date")
    first_run, flagged_run = runs.iloc[0], runs.iloc[-1]
    rides.loc[flagged_run.name, "slowdown_score"] = 37.0
    datasets.RIDES.write_table(builder, CIRCUIT, YEAR, rows=rides)
    cache.commit_snapshot(builder)

    def render_card(run):
        return render_page_json(cache.directory, f"/card/{run['race_id'].split('-')[0]}/{run['date']}")

    card_json = render_card(flagged_run)
    assert "Slowed abnormally" in card_json
    assert "+37%" in card_json
    assert "Slowed abnormally" not in render_card(first_run)

    condition_json = render_page_json(cache.directory, f"/horse/{flagged_run['horse']}?tab=condition")
    days_off = pd.to_datetime(runs["date"]).diff().dt.days.iloc[-1]
    for expected in ("+37%", "Closing speed", "Starts in 90 days", f'"{days_off:.0f}"'):
        assert expected in condition_json
