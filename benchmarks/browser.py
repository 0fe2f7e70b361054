"""Page rendering times in Chromium: python -m benchmarks.browser CACHE [KIND...]

A page is shown when its first part is painted, and drawn when every chart and table is.
"""

import random
import sys
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.harness.browser_session import open_browser_session
from benchmarks.harness.page_timer import (
    TIMING_HEADER,
    PageTimer,
    Timing,
    compute_median_timing,
    format_timing,
)
from benchmarks.page_urls import list_page_urls
from horace.core.snapshot import Cache

REPEAT_COUNT = 5  # visits to each kind of page; their median is printed


def print_timings(name: str, timings: list[Timing]) -> None:
    worst_ms = max(timing.drawn_ms for timing in timings)
    print(format_timing(name, compute_median_timing(timings)), f"  at worst {worst_ms:.0f} ms", flush=True)


def time_first_visit(browser: Browser, base_url: str) -> Timing:
    timer = PageTimer(browser, base_url)
    with timer.page.context:
        return timer.time_first_visit("/")


def time_visits(timer: PageTimer, choices: list[str]) -> list[Timing]:
    timings = []
    for visit, url in enumerate(random.Random(0).choices(choices, k=REPEAT_COUNT)):
        timer.time_navigation("/nowhere")
        uncached_url = f"{url}{'&' if '?' in url else '?'}visit={visit}"  # bypasses the layout cache
        timings.append(timer.time_navigation(uncached_url))
    return timings


def main(cache_directory: str, *kinds: str) -> None:
    pages = list_page_urls(Cache(Path(cache_directory)).load_latest())
    with open_browser_session(cache_directory) as (base_url, browser):
        timer = PageTimer(browser, base_url)
        timer.load_libraries()
        print(TIMING_HEADER)
        print_timings("first visit", [time_first_visit(browser, base_url) for _ in range(REPEAT_COUNT)])
        for kind in kinds or pages:
            print_timings(kind, time_visits(timer, pages[kind]))


if __name__ == "__main__":
    main(*sys.argv[1:])
