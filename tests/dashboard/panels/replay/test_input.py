"""Touch and keyboard input to the replay, and its running order."""

import pytest
from playwright.sync_api import expect

from horace.core.api import open_cache, read_table
from tests.dashboard.panels.replay.test_browser import (
    parse_url_query,
    pause_clock,
    press_keys,
    read_clock_seconds,
)


def test_the_keys_work_after_a_menu_or_a_table_and_the_url_follows_playback(open_page, season, season_cache):
    race_id = season.cases["three_runners"]
    rides = read_table(open_cache(season_cache), "rides", race=race_id)
    page = open_page(season_cache, f"/race/{race_id}?t=10")
    favourite = rides.loc[rides["odds"].idxmin()]
    expect(page.locator(".runner", has=page.get_by_title("Favourite"))).to_contain_text(favourite["horse"])
    page.locator("#race-result .grid-row", has_text=favourite["horse"]).locator(
        "[role=gridcell]"
    ).first.click()
    expect(page.locator(".replay-order .comments")).to_contain_text(favourite["comment"])

    pause_clock(page)
    page.locator(".replay-transport").scroll_into_view_if_needed()
    press_keys(page, "Shift+ArrowRight")
    assert read_clock_seconds(page) == pytest.approx(15)
    speed = page.get_by_label("Speed", exact=True)
    speed.focus()
    speed.dispatch_event("pointerdown")
    speed.select_option("2")
    press_keys(page, "Space")
    page.clock.run_for(1000)
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert float(parse_url_query(page)["t"]) == pytest.approx(17, abs=0.9)

    page.get_by_text("Keys", exact=True).click()
    press_keys(page, "Escape")
    expect(page.locator("details.keys")).not_to_have_attribute("open", "")
    assert parse_url_query(page)["runners"] == favourite["program_number"]
    press_keys(page, "Escape")
    assert "runners" not in parse_url_query(page)


def test_on_a_phone_names_fit_and_only_a_tap_or_a_sideways_drag_seeks(open_page, season, season_cache):
    path = f"/race/{season.cases['fourteen_runners']}?t=10"
    page = open_page(
        season_cache, path, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True
    )
    plot, devtools = page.locator(".replay-timeline .plot"), page.context.new_cdp_session(page)
    plot.wait_for()
    clipped = page.locator(".runner .name b").evaluate_all(
        "(names) => names.filter((name) => name.scrollWidth > name.clientWidth).length"
    )
    assert clipped <= 1

    def drag_finger(dx, dy):
        plot.evaluate("(plot) => plot.scrollIntoView({ block: 'center' })")
        box = plot.bounding_box()
        points = [{"x": 200 + dx * step, "y": box["y"] + 40 + dy * step} for step in range(4)]
        for index, point in enumerate(points):
            event_type = "touchMove" if index else "touchStart"
            devtools.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [point]})
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    drag_finger(20, 0)
    expect(page.locator("#replay-clock")).not_to_have_text("10.00")
    dragged_seconds = read_clock_seconds(page)
    drag_finger(0, 0)
    page.wait_for_function(
        "(t) => document.querySelector('race-replay').player.state.t < t - 1", arg=dragged_seconds
    )
    page.get_by_role("slider", name="Race time").fill("10")
    drag_finger(1, 25)
    assert read_clock_seconds(page) == 10
