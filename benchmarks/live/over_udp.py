"""Benchmarks of `horace live` and `horace serve` together, over loopback, with Chromium as a viewer."""

import gzip
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from http.client import HTTPConnection
from shlex import quote
from urllib.parse import urlencode, urlsplit

import numpy as np
from playwright.sync_api import expect

from benchmarks.harness.browser_session import open_browser_session
from benchmarks.harness.gmax_feed import get_seconds, schedule_messages, send_schedule
from benchmarks.harness.live_engine import READ_RUNNING_ORDER
from benchmarks.harness.processes import start_process, wait_until
from benchmarks.live import inputs
from horace.core.snapshot import Cache, datasets
from horace.precompute.live.gmax_messages import describe_race

FAULT_RATE = 0.05
UNSEEN_COURSE = "53"
RACE_COUNT, VIEWER_COUNT = 4, 50
POLL_SECONDS, LIST_POLL_SECONDS = 0.3, 2.0  # as in assets/live/live_page.js
OTHER_PAGES = ("/", "/jockeys", "/data")

# Records [the time, the race clock on screen] at each animation frame.
RECORD_CLOCK = """() => {
  window.clockLog = [];
  const record = () => {
    const player = document.querySelector("race-replay")?.player;
    if (player) clockLog.push([Date.now() / 1000, player.state.t]);
    requestAnimationFrame(record);
  };
  record();
}"""


@contextmanager
def run_live_process(cache, options=""):
    """Yield the UDP port of `horace live` on `cache`."""
    process = start_process(f"horace live --udp 0 --cache {quote(str(cache))} {options}", cache.parent)
    try:
        yield int(re.search(r"UDP port (\d+)", process.stderr.readline())[1])
    finally:
        process.terminate()
        assert "Traceback" not in (log := process.communicate()[1]), log


def get_race_id(race_key):
    return describe_race(race_key).race_row["race_id"]


def open_live_page(browser, base_url, race_key):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{base_url}/live?race={get_race_id(race_key)}")
    page.locator("live-race").wait_for(state="attached")
    return page


def watch_real_races(cache, options):
    """Send both real races at once, on their own courses and on an unseen one, with every kind of fault."""
    real_keys = {key: key for key in inputs.REAL_ORDERS} | {
        UNSEEN_COURSE + key[2:]: key for key in inputs.REAL_ORDERS
    }
    schedule = [
        item
        for seed, (key, real_key) in enumerate(real_keys.items())
        for item in schedule_messages(
            inputs.load_real_race(options.gmax_directory, real_key, key), FAULT_RATE, seed
        )
    ]
    with (
        run_live_process(cache) as port,
        open_browser_session(cache) as (base_url, browser),
        ThreadPoolExecutor() as pool,
    ):
        pages = {key: open_live_page(browser, base_url, key) for key in inputs.REAL_ORDERS}
        pool.submit(send_schedule, sorted(schedule, key=lambda item: item[0]), port, options.rate).result()
        for key, real_key in real_keys.items():
            page = pages.get(key) or open_live_page(browser, base_url, key)
            expect(page.locator(".replay-order h2")).to_have_text("Result", timeout=60_000)
            order = " ".join(page.evaluate(READ_RUNNING_ORDER))
            print(f"{get_race_id(key)} finishes {order}", flush=True)
            assert order in inputs.REAL_ORDERS[real_key]
            page.close()

        def are_all_archived():
            races = datasets.RACES.read_table(Cache(cache).load_latest()).query("tier == 'tracking'")
            return set(map(get_race_id, real_keys)) <= set(races["race_id"])

        wait_until(are_all_archived, 600, 2)
        print(f"All {len(real_keys)} are in the archive")


def request_json(connection, path, body=None):
    headers = {"Accept-Encoding": "gzip", "Content-Type": "application/json"}
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    data = response.read()
    assert response.status == 200, response.status
    return json.loads(gzip.decompress(data) if response.getheader("Content-Encoding") else data)


def poll_race(base_url, race_id, started_at, deadline):
    """Poll like a page. Return the off, and rows of (time, newest frame's clock, newest final clock)."""
    rows, query, off, listed_at = [], {}, None, 0
    time.sleep(max(started_at - time.time(), 0))
    with closing(HTTPConnection(urlsplit(base_url).netloc, timeout=30)) as connection:
        while (polled_at := time.time()) < deadline:
            update = request_json(connection, f"/api/live/{race_id}?{urlencode(query)}")
            if update and "series" in update:
                query, off = (
                    {"revision": update["revision"], "from": update["finalCount"]},
                    update["off_time"],
                )
                rows.append(
                    (time.time(), update["seconds"], (update["finalCount"] - 1) * update["frameSeconds"])
                )
            if polled_at - listed_at > LIST_POLL_SECONDS:
                listed_at = polled_at
                request_json(connection, "/api/live")
            time.sleep(max(polled_at + POLL_SECONDS - time.time(), 0))
    return datetime.fromisoformat(off).timestamp(), np.array(rows)


def time_other_pages(base_url, deadline):
    durations, outputs = [], [{"id": name, "property": "children"} for name in ("top-bar", "page")]
    with closing(HTTPConnection(urlsplit(base_url).netloc, timeout=30)) as connection:
        while (started_at := time.time()) < deadline:
            # A new query each time, so that the page is rendered and not read from the query cache.
            location = {
                "path": OTHER_PAGES[len(durations) % len(OTHER_PAGES)],
                "search": f"?n={len(durations)}",
                "units": "",
            }
            inputs = [{"id": "address", "property": "data", "value": location}]
            body = {"output": "..top-bar.children...page.children..", "outputs": outputs, "inputs": inputs}
            request_json(connection, "/_dash-update-component", body)
            durations.append(time.time() - started_at)
            time.sleep(1)
    return durations


def compute_latencies(times, clocks, off_sent_at, frame_clocks):
    """Seconds from sending each frame to the first of `times` whose clock has reached it, or inf."""
    first_rows = np.searchsorted(np.maximum.accumulate(clocks), frame_clocks - 0.001)
    return np.append(times, np.inf)[first_rows] - (off_sent_at + frame_clocks)


def print_percentiles(label, seconds):
    median, high = np.percentile(seconds, [50, 95], method="higher")
    print(f"{label}: median {median:.2f} s, 95th percentile {high:.2f} s (n = {np.size(seconds):,})")


def measure_latency(cache, _options):
    """Four races of 14 runners at 5 Hz. One viewer is Chromium, and 49 are threads that poll as it does."""
    races = [inputs.simulate_full_field(index) for index in range(RACE_COUNT)]
    race_keys = [points[0]["I"][:-2] for points, _ in races]
    schedule = schedule_messages([point for points, _ in races for point in points])
    frame_clocks = np.arange(0, min(min(times.values()) for _, times in races), 0.2)
    with (
        run_live_process(cache, "--no-archive") as port,
        open_browser_session(cache) as (base_url, browser),
        ThreadPoolExecutor(VIEWER_COUNT + 1) as pool,
    ):
        page = open_live_page(browser, base_url, race_keys[0])
        page.evaluate(RECORD_CLOCK)
        started_at = time.time() + 3  # after the server's warm-up
        deadline = started_at + schedule[-1][0] + 2
        sender = pool.submit(send_schedule, schedule, port, 1.0, started_at)
        page_durations = pool.submit(time_other_pages, base_url, deadline)
        viewers = [
            pool.submit(
                poll_race,
                base_url,
                get_race_id(race_keys[index % RACE_COUNT]),
                started_at + index / VIEWER_COUNT,
                deadline,
            )
            for index in range(VIEWER_COUNT - 1)
        ]
        sender.result()
        clock_offset = started_at - get_seconds(schedule[0][1])
        logs = [(off + clock_offset, rows) for off, rows in (viewer.result() for viewer in viewers)]
        screen_log = np.array(page.evaluate("clockLog"))
    print_percentiles(
        "Datagram to Chromium's screen", compute_latencies(*screen_log.T, logs[0][0], frame_clocks)
    )
    for column, label in ((1, "Datagram to a viewer"), (2, "Datagram to a viewer, final values")):
        print_percentiles(
            label, [compute_latencies(rows[:, 0], rows[:, column], off, frame_clocks) for off, rows in logs]
        )
    print_percentiles("Other pages, rendered by the server", page_durations.result())
