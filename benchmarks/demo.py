"""The startup time of `horace demo`, on a first run and on later ones: python -m benchmarks.demo"""

import tempfile
import time
from pathlib import Path

from benchmarks.harness.processes import find_free_ports, get_health, start_process, wait_until
from horace.cli.demo import READY_MARKER


def measure_startup_seconds(root_directory: Path) -> tuple[float, float]:
    """Return the seconds until the demo serves a snapshot, and until its whole season is loaded."""
    (port,) = find_free_ports(1)
    started = time.monotonic()
    process = start_process(f"horace demo --port {port}", root_directory)

    def is_serving() -> bool:
        return bool(get_health(f"http://127.0.0.1:{port}").get("snapshot"))

    try:
        wait_until(
            lambda: is_serving() or process.poll() is not None, timeout_seconds=600, interval_seconds=0.05
        )
        assert process.poll() is None, process.stderr.read()
        serving_seconds = time.monotonic() - started
        wait_until(lambda: any(root_directory.glob(f"*/{READY_MARKER}")), timeout_seconds=600)
        return serving_seconds, time.monotonic() - started
    finally:
        process.terminate()
        process.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        for run in ("First", "Second", "Third"):
            serving_seconds, loaded_seconds = measure_startup_seconds(Path(directory))
            print(f"{run} run: serving after {serving_seconds:.1f} s, complete after {loaded_seconds:.1f} s")
