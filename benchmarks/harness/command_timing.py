"""The duration and peak memory of one `horace` command."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness.processes import BIN_DIRECTORY


def time_command(
    label: str, *arguments: object, show_log: bool = False, program: Path | None = None
) -> float:
    """Run `horace`, print its duration and the peak RSS of its process tree, and return the seconds."""
    started, initial_times, peak_bytes = time.monotonic(), os.times(), 0
    process = psutil.Popen(
        [program or BIN_DIRECTORY / "horace", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=None if show_log else subprocess.DEVNULL,
        env=os.environ | {"HORACE_STORE": ""},
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            members = [process, *process.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in members))
        time.sleep(min(0.25, (time.monotonic() - started) / 100))
    seconds, cpu_seconds = time.monotonic() - started, sum(os.times()[2:4]) - sum(initial_times[2:4])
    if process.returncode:
        sys.exit(f"horace {label} exited with {process.returncode}")
    print(f"{label:32} {seconds:8.2f} s {cpu_seconds:8.2f} s of CPU {peak_bytes / 1e6:6.0f} MB", flush=True)
    return seconds


def measure_directory_mb(directory: Path) -> float:
    return sum(path.stat().st_size for path in directory.rglob("*")) / 1e6
