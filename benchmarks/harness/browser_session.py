"""Runs `horace serve` and Chromium for the page benchmarks."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shlex import quote

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness.processes import get_health, get_peak_memory_mb, start_process, wait_until


@contextmanager
def open_browser_session(cache_directory: str) -> Iterator[tuple[str, Browser]]:
    """Yield the server's base URL and a browser. On exit, print the server's peak memory."""
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        server = start_process(
            f"horace serve --port 0 --cache {quote(str(Path(cache_directory).resolve()))}", Path(directory)
        )
        try:
            base_url = server.stderr.readline().split()[3]
            wait_until(lambda: get_health(base_url))
            yield base_url, playwright.chromium.launch(executable_path=shutil.which("chromium"))
            print(f"The server's peak memory: {get_peak_memory_mb(server.pid):.0f} MB")
        finally:
            server.terminate()
