"""The replay's load time and frame rate: python -m benchmarks.replay CACHE"""

import sys
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

from playwright.sync_api import Page

from benchmarks.harness.browser_session import open_browser_session
from benchmarks.harness.page_timer import PageTimer
from horace.core.snapshot import Cache, datasets
from horace.dashboard.components import urls

RACE_COUNT = 8  # the largest fields, each opened for the first time
PLAY_SECONDS = 6

# Resolves to milliseconds from navigation to the replay's first frame, and the request's duration and bytes.
_OPEN_SCRIPT = """(href) => new Promise((resolve) => {
  performance.clearResourceTimings();
  const [started, before] = [performance.now(), document.querySelector("race-replay")];
  horace.navigate(href);
  (function pollElement() {
    const element = document.querySelector("race-replay");
    if (!element || element === before) return requestAnimationFrame(pollElement);
    const page = performance.getEntriesByType("resource").find(({ name }) => name.includes("_dash-update"));
    requestAnimationFrame(() => resolve([performance.now() - started, page.duration, page.encodedBodySize]));
  })();
})"""

_FRAME_INTERVALS_SCRIPT = """(seconds) => new Promise((resolve) => {
  const times = [];
  requestAnimationFrame(function recordFrame(now) {
    times.push(now);
    if (now - times[0] < 1000 * seconds) requestAnimationFrame(recordFrame);
    else resolve(times.slice(1).map((time, index) => time - times[index]));
  });
})"""


def time_opening(page: Page, race_ids: list[str], get_cpu_ms: Callable[[], float]) -> None:
    timings = []
    for race_id in race_ids:
        before = get_cpu_ms()
        timings.append([*page.evaluate(_OPEN_SCRIPT, urls.build_race_url(race_id)), get_cpu_ms() - before])
        page.wait_for_timeout(1500)
    total_ms, server_ms, byte_counts, cpu_ms = zip(*timings, strict=True)
    print(
        f"Opening a race: median {median(total_ms):.0f} ms, "
        f"worst {max(total_ms):.0f} ms, of which the server "
        f"{median(server_ms):.0f} ms and the browser's CPU {median(cpu_ms):.0f} ms; "
        f"at most {max(byte_counts) / 1000:.0f} KB compressed"
    )


def time_playback(page: Page, label: str, get_cpu_ms: Callable[[], float]) -> None:
    page.evaluate("performance.clearResourceTimings()")
    page.keyboard.press("Space")
    before = get_cpu_ms()
    intervals_ms = page.evaluate(_FRAME_INTERVALS_SCRIPT, PLAY_SECONDS)
    cpu_ms = get_cpu_ms() - before
    page.keyboard.press("Space")
    requests = page.evaluate("performance.getEntriesByType('resource').length")
    print(
        f"{label}: {1000 / mean(intervals_ms):.1f} frames a "
        f"second, longest frame {max(intervals_ms):.0f} ms, "
        f"{cpu_ms / len(intervals_ms):.1f} ms of the main thread's CPU a frame, {requests} requests"
    )


def main(cache_directory: str) -> None:
    races = (
        datasets.RACES.read_table(Cache(Path(cache_directory)).load_latest())
        .query("tier != 'results'")
        .nlargest(RACE_COUNT, "runners")
    )
    with open_browser_session(cache_directory) as (base_url, browser):
        timer = PageTimer(browser, base_url)
        timer.load_libraries()
        page, get_cpu_ms = timer.page, timer.get_browser_cpu_ms
        time_opening(page, races["race_id"].tolist()[::-1], get_cpu_ms)
        time_playback(page, f"{races['runners'].iloc[0]} runners", get_cpu_ms)
        for key in "3+++":
            page.keyboard.press(key)
        page.locator(".waterfall .step").first.wait_for()
        time_playback(page, "At 8 times speed, with a waterfall", get_cpu_ms)


if __name__ == "__main__":
    main(sys.argv[1])
