"""The replay in a real browser. The page's clock is mocked, so no result depends on CPU speed."""

import csv
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

MAP_DATA_URL_JS = "document.querySelector('.replay-map canvas').toDataURL()"
FIND_CLOTH_14_JS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixel = new Uint32Array(data.buffer).indexOf(0xff30147d);
  return { x: pixel % canvas.width, y: Math.floor(pixel / canvas.width) + 3 };
}"""


@pytest.fixture
def open_replay(open_page, season, season_cache):
    """`open_replay(case, query_string)` opens a special case of the season, and waits for both grids."""

    def open_race(case, query_string="", **options):
        page = open_page(season_cache, f"/race/{season.cases[case]}{query_string}", **options)
        expect(page.locator("[role=grid]")).to_have_count(2)
        page.locator(".runner").first.wait_for()
        return page

    return open_race


def pause_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def read_clock_seconds(page):
    *minutes, seconds = page.locator("#replay-clock").inner_text().replace("−", "-").split(":")
    return float(seconds) + 60 * sum(map(int, minutes))


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def parse_url_query(page):
    return {key: value for key, (value,) in parse_qs(urlsplit(page.url).query).items()}


def read_running_order(page):
    """Each row's lines of text, from the top of the running order down."""
    return page.locator(".runner").evaluate_all(
        """rows => rows.map((row) => [parseFloat(row.style.translate.split(" ")[1] ?? 0), row.innerText])
            .sort(([a], [b]) => a - b).map(([, text]) => text.split("\\n"))"""
    )


def navigate_to_race(page, url):
    page.evaluate("(address) => horace.navigate(address)", url)
    expect(page.locator("#replay-stage")).to_have_attribute("data-race", urlsplit(url).path.split("/")[-1])


def test_playing_seeking_and_the_keyboard_make_no_requests(open_replay):
    page = open_replay("fourteen_runners", "?t=10&runners=3")
    page.locator(".waterfall .step").first.wait_for()
    pause_clock(page)
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    page.get_by_role("button", name="Play").click()
    page.clock.run_for(500)
    assert read_clock_seconds(page) == pytest.approx(10.5, abs=0.03)
    page.clock.fast_forward(2000)  # playback speed is independent of the frame rate
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(500)
    assert read_clock_seconds(page) == pytest.approx(12.5, abs=0.05)
    assert float(parse_url_query(page)["t"]) == pytest.approx(read_clock_seconds(page), abs=0.006)

    page.get_by_role("slider", name="Race time").fill("40")
    between_frames = page.evaluate(MAP_DATA_URL_JS)
    page.get_by_role("slider", name="Race time").fill("40.01")
    assert page.evaluate(MAP_DATA_URL_JS) != between_frames
    explained = re.search(r"At ([\d.]+)", page.locator(".waterfall p.note").inner_text())
    assert float(explained[1]) == pytest.approx(39, abs=1.02)

    press_keys(page, "ArrowRight")
    on_a_frame = read_clock_seconds(page)
    press_keys(page, "ArrowRight", "ArrowRight", "ArrowLeft", "Shift+ArrowRight")
    assert read_clock_seconds(page) == pytest.approx(on_a_frame + 0.287 + 5, abs=0.011)
    press_keys(page, *"++++", "Space")
    page.clock.fast_forward(1000)
    press_keys(page, "Space")
    assert read_clock_seconds(page) == pytest.approx(on_a_frame + 5.287 + 8, abs=0.2)
    press_keys(page, *"------")
    expect(page.get_by_label("Speed", exact=True)).to_have_value("0.25")
    press_keys(page, "Home")
    assert read_clock_seconds(page) < 0
    press_keys(page, "Escape", "]", "]")
    expect(page.locator(".moments [aria-current] time")).to_have_text(
        page.locator("#replay-clock").inner_text()
    )

    plot = page.locator(".replay-timeline .plot")
    page.get_by_role("button", name="To go", exact=True).click()
    plot.click(position={"x": 38 + (plot.bounding_box()["width"] - 52) / 2, "y": 2})
    expect(page.locator(".timing .detail")).to_have_text(
        re.compile(r"3\.[56]f to go")
    )  # half of seven furlongs
    press_keys(page, "End", "Shift+ArrowLeft", "Space")
    page.clock.fast_forward(60_000)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert page.locator("#replay-clock").inner_text() in page.locator(".lede").inner_text()
    assert requests == []


def test_view_state_round_trips_through_the_url_and_every_timeline_renders(open_replay):
    page = open_replay("coupled_entry", "?t=junk&runners=99&chart=none")
    rendered_images = set()
    for button in page.get_by_role("group", name="Timeline").get_by_role("button").all():
        button.click()
        rendered_images.add(page.evaluate("document.querySelector('.plot canvas').toDataURL()"))
    page.get_by_role("button", name="EFP rank").click()
    for estimate in ("efp_market", "efp_energy"):
        page.get_by_label("Estimate").select_option(estimate)
        rendered_images.add(page.evaluate("document.querySelector('.plot canvas').toDataURL()"))
    assert len(rendered_images) == 10

    page.get_by_role("slider", name="Race time").fill("31.5")
    page.locator(".runner", has=page.get_by_text("1A", exact=True)).click()
    press_keys(page, "1", "c")
    expected_query = {
        "t": "31.5",
        "runners": "1A,1",
        "chart": "rank",
        "estimate": "efp_energy",
        "camera": "track",
    }
    assert parse_url_query(page) == expected_query
    page.reload()
    expect(page.locator("#replay-clock")).to_have_text("31.50")
    expect(page.locator(".runner[aria-pressed=true] .cloth")).to_have_text(["1", "1A"])
    expect(page.locator(".comparison")).to_contain_text("lengths ahead")

    row = page.locator("#race-result .grid-row", has=page.get_by_text("1A", exact=True))
    assert row.evaluate("row => getComputedStyle(row).background") != page.locator(
        "#race-result .grid-row", has=page.get_by_text("2", exact=True)
    ).evaluate("row => getComputedStyle(row).background")
    row.locator(".cloth").click()
    assert parse_url_query(page)["runners"] == "1"


def test_navigation_stops_playback_and_back_restores_the_time(open_replay):
    page = open_replay("fourteen_runners", "?t=20")
    page.evaluate(
        """() => {
          const request = requestAnimationFrame;
          window.requested = 0;
          window.requestAnimationFrame = (draw) => (requested++, request(draw));
          window.frames10 = async () => { for (let i = 0; i < 10; i++) await new Promise(request); };
        }"""
    )
    is_animating_js = (
        "async () => { await frames10(); requested = 0; await frames10(); return requested > 4 }"
    )
    press_keys(page, "Space")
    assert page.evaluate(is_animating_js)
    press_keys(page, "n")
    expect(page.locator(".runner")).to_have_count(3)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert parse_url_query(page) == {}
    assert read_clock_seconds(page) <= 0

    page.go_back()
    expect(page.locator(".runner")).to_have_count(14)
    assert read_clock_seconds(page) > 20
    press_keys(page, "Space")
    page.get_by_role("link", name=re.compile(r"\d card$")).click()
    expect(page.get_by_role("heading", name="Who ran better than the result")).to_be_visible()
    page.locator(".grid-row").first.wait_for()
    press_keys(page, "Space", "3")
    assert not page.evaluate(is_animating_js)
    assert "t" not in parse_url_query(page)

    page.get_by_role("link", name="Watch").first.click()
    expect(page.locator(".runner[aria-pressed=true]")).to_have_count(1)
    assert read_clock_seconds(page) == pytest.approx(float(parse_url_query(page)["t"]), abs=0.006)


def test_special_cases_show_the_expected_running_order(open_replay, season):
    page = open_replay("dead_heat", "?t=999")
    assert [row[0] for row in read_running_order(page)[:3]] == ["1st=", "1st=", "3rd"]
    expect(page.locator(".lede")).to_contain_text("dead-heated")

    lost_signal_ride = (
        season.truth[season.truth["race_id"] == season.cases["lost_signal"]]
        .query("fault.str.contains('lost')")
        .iloc[0]
    )
    navigate_to_race(page, f"/race/{season.cases['lost_signal']}?t=999")
    assert read_running_order(page)[lost_signal_ride["finish"] - 1][1] == lost_signal_ride["program_number"]
    press_keys(page, "Shift+ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft")
    assert (read_running_order(page)[-1][1], read_running_order(page)[-1][-1]) == (
        lost_signal_ride["program_number"],
        "no data",
    )

    navigate_to_race(page, f"/race/{season.cases['pulled_up']}?t=999")
    assert (read_running_order(page)[-1][0], read_running_order(page)[-1][-1]) == ("DNF", "pulled up")

    navigate_to_race(page, f"/race/{season.cases['two_laps']}?t=110&camera=track")
    expect(page.get_by_role("heading", name="Running order")).to_be_visible()
    press_keys(page, "End")
    field = season.truth[season.truth["race_id"] == season.cases["two_laps"]].sort_values("finish")
    assert [row[1] for row in read_running_order(page)] == field["program_number"].tolist()

    page.evaluate("horace.navigate('/race/NO-SUCH-RACE')")
    expect(page.get_by_text("There is no race NO-SUCH-RACE here.")).to_be_visible()


def test_replay_fits_the_viewport_and_responds_to_clicks_resizing_and_the_theme(open_replay):
    page = open_replay("fourteen_runners", "?t=50")
    stage, last_row = (
        page.locator("race-replay").bounding_box(),
        page.locator(".replay-order .rows").bounding_box(),
    )
    panel = page.locator(".replay-panel").bounding_box()
    assert stage["y"] + stage["height"] <= 768
    assert last_row["y"] + last_row["height"] < panel["y"]

    for canvas in (page.locator(".replay-map > canvas"), page.locator(".plot canvas").last):
        canvas.click(position=canvas.evaluate(FIND_CLOTH_14_JS))  # no other marker overlaps it on a timeline
        expect(page.locator(".runner[aria-pressed=true] .cloth")).to_have_text(["14"])
        press_keys(page, "Escape")
    overlapping = [{"runner": 7, "at": [0, 0], "radius": 5}, {"runner": 3, "at": [6, 0], "radius": 5}]
    hit_test_js = """async (discs) => {
      const canvas = await import(new URL("replay/canvas.js", document.getElementById("_dash-renderer").src));
      return [-2, 2, -8, -30].map((offsetX) =>
        canvas.findRunnerAt(discs, { offsetX, offsetY: 0 }, 20));
    }"""
    assert page.evaluate(hit_test_js, overlapping) == [7, 3, 7, -1]

    light_image = page.evaluate(MAP_DATA_URL_JS)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.wait_for_function(f"(light) => {MAP_DATA_URL_JS} !== light", arg=light_image)
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.querySelector('.replay-map canvas').width < 375")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert read_clock_seconds(page) == 50


def test_the_decay_rescores_the_chart_downloads_and_a_ride_prints_on_one_page(open_replay):
    page = open_replay("three_runners")
    scores = page.locator("#race-result .grid-row").first.get_by_text(re.compile(r"^0\.\d{3}$"))
    aefp, daefp = scores.all_inner_texts()
    assert float(daefp) < float(aefp)
    page.get_by_role("slider", name="Decay").press("Home")
    expect(scores).to_have_text([aefp, aefp])

    page.get_by_role("tab", name="Every furlong").click()
    expect(page.locator("#race-chart [role=columnheader]", has_text="7f")).to_be_visible()
    with page.expect_download() as download:
        page.locator("#race-chart-download").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert len(rows) == 3 * 9  # eight furlongs and the half to the wire
    assert {"seconds", "position", "lengths_behind", "metres_off_rail"} <= rows[0].keys()

    page.get_by_role("link", name="Print").last.click()
    expect(page.locator(".story")).to_contain_text("finished 3rd of 3")
    expect(page.locator(".sheet .js-plotly-plot .cartesianlayer")).to_have_count(2)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


def test_the_estimate_switch_changes_the_win_chance_and_the_explanation(open_replay):
    page = open_replay("fourteen_runners", "?runners=3")
    win_chances = page.locator(".runner .win")
    expect(win_chances).to_have_text(["7"] * 14)  # in the gate, without the odds
    page.get_by_label("Estimate").select_option("efp_market")
    assert len(set(win_chances.all_inner_texts())) > 3

    page.get_by_role("slider", name="Race time").fill("70")
    reason = page.locator(".waterfall details").first
    expect(reason.locator("div.step").first).to_be_hidden()
    reason.locator("summary").click()
    expect(reason.locator("div.step").first).to_be_visible()
    page.get_by_label("Estimate").select_option("efp_energy")
    expect(page.locator(".waterfall p.note")).to_contain_text("Energy EFP: against an average runner")
