"""Browser tests of navigation: search, URL state, theme, units and keyboard access."""

import re

from playwright.sync_api import expect

from horace.core.api import open_cache, read_table
from horace.dashboard.components.formatters import format_date


def test_search_and_filters_persist_in_the_url(open_page, season_cache, season):
    jockey = season.truth["jockey"].mode()[0]
    page = open_page(season_cache)
    expect(page.get_by_text("Simulated data")).to_be_visible()
    search_box = page.get_by_label("Search HORACE")
    search_box.fill(jockey.upper())
    search_box.press("Enter")
    expect(page.get_by_text(f"{(season.starts['jockey'] == jockey).sum()} rides")).to_be_visible()
    page.get_by_role("combobox", name="Distance").click()
    page.get_by_role("option", name="Sprints").click()
    expect(page).to_have_url(re.compile("distance=sprint"))

    page.locator(".chips a").first.click()
    expect(page).to_have_title(f"{jockey} · HORACE")
    page.go_back()
    expect(search_box).to_have_value(jockey.upper())
    expect(page.get_by_role("combobox", name="Distance")).to_have_value(re.compile("Sprints"))
    search_box.fill("no such horse")
    search_box.press("Enter")
    expect(page.get_by_text("No race in Simulated fits.")).to_be_visible()


def test_the_search_box_suggests_races_and_names_on_every_page(open_page, season_cache, season):
    race = read_table(open_cache(season_cache), "races").iloc[3]
    page = open_page(season_cache, "/data")
    page.get_by_label("Search HORACE").wait_for()
    page.keyboard.press("/")
    page.keyboard.insert_text(f"{race['track']} race {race['number']} {format_date(race['date'])}")
    expect(page.get_by_role("option")).to_have_count(2)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"/race/{race['race_id']}"))
    page.locator("race-replay").wait_for()
    horse = season.truth["horse"].iloc[0]
    page.get_by_label("Search HORACE").fill(horse.lower())
    page.get_by_role("option", name=horse).first.click()
    expect(page.locator("h1")).to_contain_text(horse)


def test_a_failed_request_marks_the_page_stale_until_a_retry_succeeds(browser, start_server, season_cache):
    with browser.new_context() as context:  # not `open_page`, which fails on the expected console errors
        page = context.new_page()
        page.goto(f"{start_server(season_cache)}/jockeys")
        for subject, fail_request in (
            ("Horses", lambda route: route.abort()),
            ("Pairs", lambda route: route.fulfill(status=503)),
        ):
            page.locator("#jockeys-grid").wait_for()
            page.route("**/_dash-update-component*", fail_request)
            page.get_by_text(subject, exact=True).click()
            expect(page.get_by_role("alert")).to_contain_text("may not match your choices")
            expect(page.locator("#page")).to_have_css("opacity", "0.55")
            page.unroute_all()
            page.get_by_role("button", name="Retry").click()
            expect(page.locator("#jockeys-grid-caption")).to_contain_text(f"{subject.lower()} with at least")
            expect(page.get_by_role("alert")).to_have_count(0)
            expect(page.locator("#page")).to_have_css("opacity", "1")


def test_theme_and_units_persist_and_the_keyboard_opens_a_race(open_page, season_cache):
    page = open_page(season_cache, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 22, 20)")
    page.get_by_label("Switch between light and dark").press("Enter")
    page.get_by_label("Metres").press("Enter")
    page.reload()
    expect(page.locator(".featured a").first).to_contain_text(re.compile(r"\d,\d{3} m"))
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 243, 236)")

    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the page")).to_be_focused()
    first_cell = page.locator('[role=gridcell][data-column^="0 "]').first
    first_cell.focus()
    page.keyboard.press("Tab")
    expect(page.locator("[role=grid] :focus")).to_have_count(0)
    first_cell.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/race/SIM"))
