import csv
import shutil

import pytest
from playwright.sync_api import expect

from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.dashboard.panels.data_quality.tracking import REPAIRS_GRID
from horace.dashboard.routing.page_context import PageContext
from horace.precompute import job
from tests.precompute.ingest_harness import AQU, START_TABLE, IngestHarness

MARKUP_FILENAME = "=<img src=x onerror=alert(1)>.csv"


@pytest.fixture(scope="module")
def cache_with_issues(season_cache, tmp_path_factory):
    """The season's cache after ingesting an empty file, an invalid race and a race with no distance."""
    harness = IngestHarness(tmp_path_factory.mktemp("issues"))
    harness.write_files(
        **{MARKUP_FILENAME: "", "starts": START_TABLE + "AQU,2024-04-19,1,2,124,Tom Fry,1130,1\n"}
    )
    cache = shutil.copytree(season_cache, harness.directory / "season")
    job.run_precompute(Cache(cache), [harness.inbox])
    return cache


def test_the_page_opens_on_the_issues_tab_and_other_tabs_render(open_page, cache_with_issues, season):
    page = open_page(cache_with_issues, "/data")
    panel = page.locator("#data-panel")
    for expected_text in (
        MARKUP_FILENAME,
        "It is empty",
        AQU,
        "disagree on the jockey",
        "BEL-2024-04-20-2",
        "needs its distance",
    ):
        expect(panel).to_contain_text(expected_text)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    kinds = [row["kind"] for row in csv.DictReader(download.value.path().read_text().splitlines())]
    assert sorted(kinds) == ["failed", "set aside", "unknown", "waiting"]

    page.get_by_role("tab", name="Files").click()
    expect(panel.locator(".grid-row", has_text="tracking_table.csv")).to_contain_text(
        f"{len(season.positions):,}"
    )
    page.get_by_role("tab", name="Repairs").click()
    expect(panel).to_contain_text("Signal lost")
    assert "tab=repairs" in page.url


def test_each_repaired_or_mismatched_race_is_linked(render_page_json, season_cache, season):
    context = PageContext(
        "Simulated", "metric", {}, {}, SnapshotRepository(Cache(season_cache).load_latest())
    )
    lost_signals = REPAIRS_GRID.render_view(context, {"filters": {}}, "signal lost")["rows"]
    assert f"/race/{season.cases['lost_signal']}" in str(lost_signals)
    races = Cache(season_cache).load_latest().read_tables("races", "Simulated").dropna(subset="order_agrees")
    page_json = render_page_json(season_cache, "/data?tab=order")
    is_linked = [f'"/race/{race_id}"' in page_json for race_id in races["race_id"]]
    assert is_linked == (~races["order_agrees"]).tolist()


def test_waiting_races_are_listed_when_no_circuit_exists(render_page_json, tmp_path):
    harness = IngestHarness(tmp_path)
    harness.load_files(starts=START_TABLE)
    assert "Races that are waiting" in render_page_json(harness.cache.directory, "/data")
