"""One real race from its files to its replay page, in an empty cache: python -m benchmarks.first_race"""

import json
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.harness.processes import (
    find_free_ports,
    get_health,
    start_process,
    wait_for_success,
    wait_until,
)
from benchmarks.inputs import SHARED_DIRECTORY, filter_rows
from benchmarks.load import RENDER_REQUEST

RACE_ID, ROW_PREFIX = "BEL-2019-06-08-3", b"BEL,2019-06-08,3,"
FILE_NAMES = ("tracking_BEL_2019-06-08_R3.csv", "nyra_race_table.csv", "nyra_start_table.csv")


def request_replay_page(base_url: str) -> str:
    address = {
        "id": "address",
        "property": "data",
        "value": {"path": f"/race/{RACE_ID}", "search": "", "units": ""},
    }
    body = json.dumps(RENDER_REQUEST | {"inputs": [address]}).encode()
    request = Request(f"{base_url}/_dash-update-component", body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return response.read().decode()


def measure_seconds(root_directory: Path) -> tuple[float, float]:
    """Return the seconds that `precompute` takes, and then those until `serve` returns the page."""
    for name in FILE_NAMES:
        filter_rows(SHARED_DIRECTORY / "data/nyra" / name, ROW_PREFIX, root_directory / name)
    (port,), started = find_free_ports(1), time.monotonic()
    wait_for_success(start_process(f"horace precompute {' '.join(FILE_NAMES)}", root_directory))
    loaded, base_url = time.monotonic(), f"http://127.0.0.1:{port}"
    server = start_process(f"horace serve --port {port}", root_directory)
    try:
        wait_until(lambda: get_health(base_url), interval_seconds=0.02)
        assert "replay" in request_replay_page(base_url)
        return loaded - started, time.monotonic() - loaded
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    for _ in range(3):
        with tempfile.TemporaryDirectory() as directory:
            load_seconds, serve_seconds = measure_seconds(Path(directory))
            print(
                f"Loaded in {load_seconds:.1f} s, and a new server gave the page {serve_seconds:.1f} s later"
            )
