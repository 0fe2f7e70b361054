"""Load test with twenty visitors: `python -m benchmarks.load CACHE [FILE...]`.

Each visitor opens pages at random, by the request that the browser makes for a page. With the arguments of
`benchmarks.nightly`, the site is the Procfile's command on a bucket, from an empty disk, and the snapshot
changes during each phase. With CACHE alone, it serves that directory, and only the phase with no pause runs.
"""

import gzip
import json
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import pandas as pd

from benchmarks.harness.browser_session import open_browser_session
from benchmarks.harness.nightly_job import NightlyJobHarness
from benchmarks.harness.page_timer import PageTimer
from benchmarks.harness.processes import get_health, get_peak_memory_mb, run_web_process, wait_until
from benchmarks.harness.s3_server import BUCKET_URI
from benchmarks.nightly import prepare_deployment
from benchmarks.page_urls import list_page_urls
from horace.core.snapshot import Cache, maintenance
from horace.precompute.publish import publish_snapshot

VISITOR_COUNT = 20
DURATION_SECONDS = 60
READING_PAUSE_SECONDS, SKIMMING_PAUSE_SECONDS = (3, 10), (1, 3)  # ranges of the pause between pages
RENDER_REQUEST = {
    "output": "..top-bar.children...page.children..",
    "outputs": [{"id": "top-bar", "property": "children"}, {"id": "page", "property": "children"}],
    "changedPropIds": ["address.data"],
}


def simulate_visitor(base_url, pages, seed, pause_range):
    """Return `(kind, seconds, snapshot number)` for each request. The number is None on failure."""
    rng, views = random.Random(seed), []
    connection = HTTPConnection(base_url.removeprefix("http://"), timeout=30)
    deadline = time.monotonic() + DURATION_SECONDS
    while time.monotonic() < deadline:
        time.sleep(rng.uniform(*pause_range))
        kind = rng.choice(list(pages))
        path, _, search = rng.choice(pages[kind]).partition("?")
        url_input = {
            "id": "address",
            "property": "data",
            "value": {"path": path, "search": search, "units": ""},
        }
        headers = {"Content-Type": "application/json", "Accept-Encoding": "gzip"}
        started = time.monotonic()
        connection.request(
            "POST", "/_dash-update-component", json.dumps(RENDER_REQUEST | {"inputs": [url_input]}), headers
        )
        response = connection.getresponse()
        body, seconds = response.read(), time.monotonic() - started
        text = gzip.decompress(body).decode() if response.status == 200 else ""
        snapshot_match = (
            "can't be shown" not in text
            and '"Not found"' not in text
            and re.search(r'"snapshot":(\d+)', text)
        )
        views.append((kind, seconds, snapshot_match[1] if snapshot_match else None))
    return views


def run_load_phase(label, base_url, pages, pause_range, change_snapshot):
    with ThreadPoolExecutor(VISITOR_COUNT) as pool:
        visits = [
            pool.submit(simulate_visitor, base_url, pages, f"{label}{seed}", pause_range)
            for seed in range(VISITOR_COUNT)
        ]
        time.sleep(DURATION_SECONDS / 4)
        change_snapshot()
    views = pd.DataFrame(
        [view for visit in visits for view in visit.result()], columns=["page", "s", "snapshot"]
    )
    views["ms"] = views["s"] * 1000
    print(
        f"{label}: {len(views)} pages from snapshots {sorted(views['snapshot'].dropna().unique())}, "
        f"{views['snapshot'].isna().sum()} errors, median {views['ms'].median():.0f} ms, "
        f"95th percentile {views['ms'].quantile(0.95):.0f} ms"
    )
    print("  medians:", views.groupby("page")["ms"].median().round().astype(int).to_dict())
    return len(views)


def run_on_directory(cache_directory):
    pages = list_page_urls(Cache(Path(cache_directory)).load_latest())
    with open_browser_session(cache_directory) as (base_url, browser):
        timer = PageTimer(browser, base_url)
        timer.load_libraries()
        initial_cpu_ms = timer.get_server_cpu_ms()
        page_count = run_load_phase("With no pause", base_url, pages, (0, 0), lambda: None)
        print(
            f"  {(timer.get_server_cpu_ms() - initial_cpu_ms) / page_count:.0f} ms of the server's CPU a page"
        )


def run_on_bucket():
    with prepare_deployment() as (temporary_directory, (inbox,), _):
        local_job = NightlyJobHarness(temporary_directory / "laptop", None, inbox)
        local_job.run_to_completion()
        store, pages = (
            Cache(local_job.open_cache().directory, BUCKET_URI),
            list_page_urls(local_job.initial_snapshot),
        )
        started = time.monotonic()
        with run_web_process(temporary_directory / "web", BUCKET_URI) as (base_url, process):
            wait_until(lambda: get_health(base_url))
            print(f"Serving after {time.monotonic() - started:.1f} s")
            run_load_phase(
                "Reading",
                base_url,
                pages,
                READING_PAUSE_SECONDS,
                lambda: publish_snapshot(local_job.open_cache(), store),
            )
            run_load_phase(
                "Skimming",
                base_url,
                pages,
                SKIMMING_PAUSE_SECONDS,
                lambda: maintenance.restore_snapshot(store),
            )
            run_load_phase(
                "With no pause", base_url, pages, (0, 0), lambda: maintenance.restore_snapshot(store, 2)
            )
            print(f"Peak memory of all the processes: {get_peak_memory_mb(process.pid):.0f} MB")


if __name__ == "__main__":
    run_on_directory(sys.argv[1]) if len(sys.argv) == 2 else run_on_bucket()
