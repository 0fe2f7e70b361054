"""The card's ranking and Watch links, the ride verdict and the open path."""

import pytest
from playwright.sync_api import expect

from horace.core.queries import trips
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache

SAR = "SAR-2019-07-13-6"


def test_the_real_saratoga_favourite_lost_its_ground_by_racing_wide(render_page_json, new_york_cache):
    page = render_page_json(new_york_cache, f"/ride/{SAR}/8")
    assert "3 wide both turns (cost 2." in page
    assert "Too close to call." in page
    assert "Of the 9 measured, 3 lost a length" in render_page_json(new_york_cache, "/card/SAR/2019-07-13")


@pytest.fixture
def card_trips(season, season_cache):
    race_id = season.cases["fourteen_runners"]
    repository = SnapshotRepository(Cache(season_cache).load_latest())
    return trips.load_card_trips(repository, "Simulated", race_id[:4], race_id[5:15])


def test_a_card_is_ranked_by_lengths_lost(card_trips):
    assert card_trips["trip_lost_m"].dropna().is_monotonic_decreasing
    assert card_trips["trip_lost_m"].iloc[0] > 2.44


def test_watch_opens_the_loss_with_its_caption_and_can_overlay_the_open_path(
    open_page, season_cache, card_trips
):
    ride = card_trips.iloc[0]
    page = open_page(season_cache, f"/card/{ride['track']}/{ride['date']}")
    page.get_by_role("link", name="Watch").first.click()
    expect(page.locator(".replay-map .caption")).to_contain_text(f"{ride['horse']} raced")
    # A wide runner may have had no shorter lane, so the links are tried until one has a saving.
    for index in range(1, len(card_trips) + 1):
        page.get_by_role("button", name="Open path").click()
        button = page.get_by_role("button", name="Open path: ")
        if "saves" in button.inner_text():
            break
        expect(button).to_have_text("Open path: none was shorter")
        page = open_page(season_cache, f"/card/{ride['track']}/{ride['date']}")
        page.get_by_role("link", name="Watch").nth(index).click()
    expect(page.get_by_role("button", name="Open path: saves")).to_have_attribute("aria-pressed", "true")
    assert "overlay=path" in page.url
