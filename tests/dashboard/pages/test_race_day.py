import json
import re

import pytest
from playwright.sync_api import expect

from horace.core.queries import racecards
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.dashboard.components import urls
from horace.precompute import job
from tests.dashboard.locators import read_text

CIRCUIT = "Simulated"
NOTE = "<b>Boxed in</b> & unlucky"


@pytest.fixture(scope="module")
def repository(season_cache):
    return SnapshotRepository(Cache(season_cache).load_latest())


@pytest.fixture(scope="module")
def card(repository, season):
    return racecards.load_racecard(repository, CIRCUIT, season.cases["future"])


def count_pdf_pages(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter")))


def test_a_note_and_a_star_reach_the_next_card_and_another_browser(open_page, season_cache, card, tmp_path):
    runner = card[card["run_count"] > 0].iloc[0]
    page = open_page(season_cache, urls.build_racecard_url(runner["last_run_race_id"]))
    expect(page.locator(".pace-map .actual").first).to_be_visible()
    page.locator(".racecard > tbody", has_text=runner["horse"]).get_by_role("link", name="Note").click()
    page.get_by_label("Note on its race").fill(NOTE)
    page.get_by_label("Star this horse").check()
    page.get_by_role("button", name="Save").click()

    page.goto(urls.build_race_url(runner["race_id"]))
    row = page.locator(".racecard > tbody", has_text=runner["horse"])
    expect(row.locator(".notes")).to_contain_text(NOTE)
    expect(row.locator(".star")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".pace-map .actual")).to_have_count(0)
    row.get_by_role("button", name="Form lines").click()
    expect(row.locator(".grid-row")).to_have_count(int(runner["run_count"]))

    page.goto("/stars")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    download.value.save_as(tmp_path / "notebook.json")
    stored_note = {"horse": runner["horse"], "race": runner["last_run_race_id"], "date": "", "text": "Kept"}
    page.evaluate(
        "(items) => { localStorage.clear(); Object.assign(localStorage, items) }",
        {"horace-stars:Elsewhere": '["Old Star"]', f"horace-notes:{CIRCUIT}": json.dumps([stored_note])},
    )
    (tmp_path / "damaged.json").write_text('{"format": "horace-notebook-1", "circuits": [{"stars": 1}]}')
    for name, expected in [("damaged", "Nothing was imported"), *[("notebook", "Stars: 1. Notes: 1.")] * 2]:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Import").click()
        chooser.value.set_files(tmp_path / f"{name}.json")
        expect(page.locator("#notebook-status")).to_contain_text(expected)
    expect(page.locator(".starred .notes")).to_have_text(f"Your note: Kept\n{NOTE}")
    expect(page.locator("#stars-list")).to_contain_text("Old Star")


def test_a_saved_query_flags_its_qualifiers(open_page, season_cache, card):
    page = open_page(season_cache, "/query?by=jockey&odds_min=2")
    page.get_by_label("Running style before").first.click()
    page.get_by_role("option", name="Closer").click()
    page.keyboard.press("Escape")
    expect(page.locator("#query-results")).to_contain_text("Running style before: Closer")
    run_count = read_text(page.locator("#query-groups .grid-row[data-row='0'] [role=gridcell]").nth(1))
    page.locator("#query-groups .grid-row[data-row='0'] a").click()
    expect(page.locator("#query-starts-range")).to_have_text(re.compile(f" of {run_count}$"))
    page.get_by_role("button", name="Save this query").click()
    page.get_by_label("Name", exact=True).fill("Closers")
    page.keyboard.press("Enter")
    expect(page.locator(".saved-queries")).to_contain_text("Closers")

    page.get_by_role("link", name="Races", exact=True).click()
    page.locator(f".meeting-races a[href='{urls.build_race_url(card['race_id'][0])}']").click()
    flagged_rows = page.locator(".racecard > tbody", has_text="Closers, at odds of 2 or more")
    expected_horses = card.loc[card["style"] == "Closer", "horse"].tolist()
    assert 0 < len(expected_horses) < len(card)
    expect(flagged_rows.locator("th a")).to_have_text(expected_horses)


def test_a_meeting_prints_one_race_a_page_and_a_sheet_one_page(open_page, season_cache, repository, card):
    races = repository.load_races(CIRCUIT)
    race = races[races["race_id"] == card["race_id"][0]].iloc[0]
    page = open_page(season_cache, urls.build_meeting_url(race["track"], race["date"], CIRCUIT))
    assert (
        count_pdf_pages(page) == ((races["track"] == race["track"]) & (races["date"] == race["date"])).sum()
    )
    page.goto(urls.build_sheet_url("jockey", card["jockey"][0], CIRCUIT))
    expect(page.locator(".sheet li")).to_have_count(3)
    assert count_pdf_pages(page) == 1


def test_the_racecard_and_the_query_download_every_row(open_page, season_cache, card):
    page = open_page(season_cache, "/query?by=draw,odds")
    groups = (
        page.request.get(page.locator("#query-groups-download").get_attribute("href")).text().splitlines()
    )
    starts = (
        page.request.get(page.locator("#query-starts-download").get_attribute("href")).text().splitlines()
    )
    assert sum(int(line.split(",")[2]) for line in groups[1:]) == len(starts) - 1 > 100
    assert (
        len(page.request.get(f"/api/racecards/{card['race_id'][0]}.csv").text().splitlines()) == len(card) + 1
    )
    assert page.request.get("/api/racecards/absent.csv").status == 404


@pytest.mark.parametrize(
    "query", ["track=absent", "user_absent=1", "user_absent_min=1", "odds_min=9&odds_max=2"]
)
def test_an_unmatched_condition_is_never_dropped(render_page_json, season_cache, query):
    assert "No past start fits." in render_page_json(season_cache, f"/query?{query}")


def test_a_real_racecard_without_history_shows_its_declarations(render_page_json, shared, tmp_path):
    job.run_precompute(Cache(tmp_path), [shared / "data" / "rpscrape" / "racecards_2025-04-01.json.gz"])
    repository = SnapshotRepository(Cache(tmp_path).load_latest())
    for circuit in repository.list_circuits():
        race_id = repository.load_races(circuit)["race_id"].iloc[0]
        runner = repository.load_rides_where(circuit, "race_id", race_id).iloc[0]
        page_json = render_page_json(tmp_path, urls.build_race_url(race_id))
        for text in (
            runner["horse"],
            runner["jockey"],
            runner["trainer"],
            "Weight",
            "Age",
            "Load past results",
        ):
            assert text in page_json
        assert "Next card: 1 Apr 2025" in render_page_json(tmp_path, urls.build_url("/", circuit))
