"""Each kind of feed plays in a browser."""

import pytest
from playwright.sync_api import expect

from horace.core.snapshot import Cache
from horace.precompute import job


def play_to_finish(page):
    """Play the last seconds, and return the program numbers in the final running order."""
    page.locator(".runner").first.wait_for()
    for key in ("End", "Shift+ArrowLeft", "+", "+", "+", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.locator(".replay-order h2")).to_have_text("Result")
    rows = page.locator(".runner").evaluate_all(
        "rows => rows.map((row) => [parseInt(row.innerText), row.querySelector('.cloth').innerText])"
    )
    return [number for _, number in sorted(rows)]


def test_the_real_belmont_race_stops_the_clock_at_the_winners_time(open_page, new_york_cache):
    page = open_page(new_york_cache, "/race/BEL-2019-06-08-3")
    # The result is the official one: number 1 was second at the wire and is placed fourth.
    assert play_to_finish(page) == ["5", "3", "6", "1", "4"]
    minutes, seconds = page.locator("#replay-clock").inner_text().split(":")
    assert 60 * int(minutes) + float(seconds) == pytest.approx(101.55, abs=0.5)

    page.get_by_role("button", name="Play").click()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("Only the result of this race is loaded")).to_be_visible()
    expect(page.locator("race-replay")).to_have_count(0)


def test_both_gps_races_play(open_page, shared, tmp_path):
    job.run_precompute(Cache(tmp_path), [str(shared / "data" / "gmax")])
    page = open_page(tmp_path, "/race/GB46-2019-11-26-1320")
    assert play_to_finish(page) == ["1", "2", "9", "4", "10"]
    expect(page.get_by_text("the order at the wire stands in")).to_be_visible()
    page.evaluate("horace.navigate('/race/GB47-2019-05-14-2010')")
    expect(page.locator(".runner")).to_have_count(9)
    assert play_to_finish(page)[:5] == ["5", "9", "8", "1", "6"]


def test_sectionals_play_and_are_marked_as_interpolated(open_page, sectionals_cache):
    page = open_page(sectionals_cache, "/race/TST-2020-01-01-1")
    assert play_to_finish(page) == ["2", "1", "3"]
    expect(page.get_by_text("interpolated between calls")).to_be_visible()
    expect(page.locator("#race-chart")).to_contain_text("48.20")


def test_a_sectional_race_explains_the_last_call_passed(open_page, sectionals_cache):
    page = open_page(sectionals_cache, "/race/TST-2020-01-01-1?t=47&runners=2")
    expect(page.locator(".waterfall p.note")).to_contain_text("At 24.00")
    page.get_by_role("slider", name="Race time").fill("48")
    expect(page.locator(".waterfall p.note")).to_contain_text("At 48.00, EFP: change since 24.00")
    page.get_by_role("slider", name="Race time").fill("20")
    expect(page.locator(".waterfall")).to_contain_text("first explanation of this estimate is at 24.00")
