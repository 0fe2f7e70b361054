"""The time of each download and API request: python -m benchmarks.downloads CACHE

The per-frame exports are timed for one race. The first request of each URL is timed, so none is cached.
"""

import sys
import time
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness.browser_session import open_browser_session
from benchmarks.harness.page_timer import PageTimer
from benchmarks.page_urls import list_page_urls
from horace.core.queries.exports import EXPORT_TABLES
from horace.core.snapshot import Cache

PER_FRAME_TABLES = ("frames", "features", "shap")
PAGE_KINDS = ("find", "search", "racecard", "query", "jockeys", "horses", "trainer", "backtest")


def list_api_urls(race_id: str) -> dict[str, str]:
    race_query = f"?{urlencode({'race': race_id})}"
    exports = {
        f"{table}.{extension}": f"/api/{table}.{extension}{race_query if table in PER_FRAME_TABLES else ''}"
        for table in EXPORT_TABLES
        for extension in ("csv", "json")
    }
    one_race = {"rides.json, one race": f"/api/rides.json{race_query}"}
    return exports | one_race | {"search": "/api/search?q=a", "live": "/api/live"}


def time_request(timer: PageTimer, name: str, url: str) -> None:
    started, initial_cpu_ms = time.monotonic(), timer.get_server_cpu_ms()
    response = timer.page.request.get(url, timeout=0, fail_on_status_code=True)
    total_ms, cpu_ms = 1000 * (time.monotonic() - started), timer.get_server_cpu_ms() - initial_cpu_ms
    print(f"{name:44}{total_ms:7.0f}{cpu_ms:12.0f}{len(response.body()) / 1000:9.0f}", flush=True)
    response.dispose()


def main(cache_directory: str) -> None:
    pages = list_page_urls(Cache(Path(cache_directory)).load_latest())
    with open_browser_session(cache_directory) as (base_url, browser):
        timer = PageTimer(browser, base_url)
        timer.load_libraries()
        race_id = timer.page.locator("nav a[href^='/race/']").get_attribute("href").removeprefix("/race/")
        urls = list_api_urls(race_id)
        for kind in filter(pages.get, PAGE_KINDS):
            timer.time_navigation(pages[kind][-1])
            for index, link in enumerate(timer.page.locator("a[download]").all(), 1):
                urls[f"{kind}: download {index}"] = link.get_attribute("href")
        print(f"{'':44}     ms  server CPU       KB")
        for name, url in urls.items():
            time_request(timer, name, url)


if __name__ == "__main__":
    main(sys.argv[1])
