import re
import shutil

import pytest
from playwright.sync_api import expect

from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, datasets
from horace.dashboard.components import form_columns, formatters, urls
from horace.dashboard.pages import pace
from horace.dashboard.panels.pace import par_comparison
from horace.dashboard.routing.page_context import PageContext

CIRCUIT = "Simulated"


@pytest.fixture(scope="module")
def entered_horse(season_cache):
    """The horse with the most runs among those on the future card."""
    rides = datasets.RIDES.read_table(Cache(season_cache).load_latest(), columns=["horse", "win_share"])
    future_runners = rides.loc[rides["win_share"].isna(), "horse"]
    return rides.loc[rides["horse"].isin(future_runners), "horse"].mode()[0]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((2, 2, True, 0, True), "2nd of 8"),
        ((1, 3, True, 0, True), "3rd of 8 (1st at the wire)"),
        ((1, 2, True, 0.5, True), "1st of 8"),
        ((8, None, False, 0, True), "Did not finish"),
        ((None, None, None, None, False), "Entered"),
        ((None, None, None, 0, True), "Place unknown"),
        ((None, None, None, None, True), "Place unknown"),
    ],
)
def test_format_run_result(values, expected):
    columns = ["finish", "official_finish", "finished", "win_share", "has_result"]
    assert form_columns.format_run_result(dict(zip(columns, values, strict=True), runners=8)) == expected


@pytest.mark.parametrize(("finished", "expected"), [(False, "Did not finish"), (None, "Place unknown")])
def test_a_race_without_a_winner_is_a_run_and_not_an_entry(
    render_page_json, season_cache, entered_horse, tmp_path, finished, expected
):
    cache = Cache(shutil.copytree(season_cache, tmp_path / "cache"))
    builder = cache.create_builder()
    rides = datasets.RIDES.read_table(builder, CIRCUIT, "2025")
    horse_rides = rides[rides["horse"] == entered_horse].sort_values("date")
    entry = horse_rides.iloc[-1]
    rides["finished"] = rides["finished"].astype("boolean").mask(rides["race_id"] == entry["race_id"], False)
    rides.loc[entry.name, "finished"] = finished
    datasets.RIDES.write_table(builder, CIRCUIT, "2025", rows=rides)
    cache.commit_snapshot(builder)

    horse_url, stars_url = f"/horse/{entered_horse}", f"/stars?horses={entered_horse}"
    for url in (horse_url, stars_url):
        assert "Entered in" in render_page_json(season_cache, url)
        page_json = render_page_json(cache.directory, url)
        assert "Entered" not in page_json
        assert expected in page_json
    wins = f"{horse_rides['win_share'].sum():g} of {len(horse_rides)}"
    assert wins in render_page_json(cache.directory, horse_url)


def test_every_tab_renders(render_page_json, season_cache, entered_horse):
    for tab in pace.TABS:
        assert f'"pace-{tab}"' in render_page_json(season_cache, f"/pace?tab={tab}")
    for tab, expected in zip(
        ["runs", "times", "rivals", "compare", "distances", "trend"],
        ["Speed figure", "Held by", "Last met", "Projected", "This horse's means", "Career score"],
        strict=True,
    ):
        assert expected in render_page_json(season_cache, f"/horse/{entered_horse}?tab={tab}&degree=2")


def test_results_only_pages_name_the_missing_inputs(render_page_json, new_york_cache):
    assert "These races have only results." in render_page_json(new_york_cache, "/pace?trip=AQU dirt 1408")
    assert "None of these results names a trainer." in render_page_json(new_york_cache, "/stables")
    career = render_page_json(new_york_cache, "/horse/Jc's Shooting Star?tab=trend")
    assert "rivals beaten %" in career
    assert "Best figure" not in career
    assert "Career score" not in career


def test_the_par_card_shows_the_leaders_times(season, season_cache):
    repository = SnapshotRepository(Cache(season_cache).load_latest())
    context = PageContext(CIRCUIT, "metric", {}, {}, repository)
    race_id = repository.load_table(datasets.FORM_PARS, CIRCUIT)["race_id"].iloc[0]
    winning_seconds = repository.load_rides_where(CIRCUIT, "race_id", race_id)["finish_seconds"].min()
    assert formatters.format_race_time(winning_seconds) in str(
        par_comparison.build_par_card(context, race_id)
    )
    assert "There is no par" in str(par_comparison.build_par_card(context, season.cases["future"]))


def test_a_horse_is_compared_starred_and_shared(open_page, season_cache, season, entered_horse):
    other_horse = next(name for name in season.truth["horse"] if name != entered_horse)
    page = open_page(
        season_cache, f"{urls.build_horse_url(entered_horse, 'Simulated')}&tab=compare&others={entered_horse}"
    )
    page.get_by_placeholder("Add a horse").press_sequentially(other_horse)
    page.get_by_role("option", name=other_horse).click()
    expect(page.locator("#horse-projected").get_by_role("link", name=other_horse)).to_be_visible()

    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Rivals").click()
    page.get_by_text("Last met").wait_for()
    page.get_by_role("tab", name="Compare").click()
    expect(page.locator("#horse-projected").get_by_role("link", name=other_horse)).to_be_visible()

    page.get_by_label(f"Star {entered_horse}").click()
    page.goto("/stars")
    expect(page.locator(".starred")).to_contain_text(re.compile(f"{entered_horse}.*Entered in"))
    share_url = page.get_by_role("link", name="share this list").get_attribute("href")

    page.get_by_label(f"Star {entered_horse}").click()
    page.goto("/stars")
    expect(page.get_by_text("You have starred no horse")).to_be_visible()
    page.goto(share_url)
    page.get_by_role("button", name="Star them all").click()
    expect(page.get_by_label(f"Star {entered_horse}")).to_have_attribute("aria-pressed", "true")
