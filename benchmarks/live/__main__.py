"""Live races: python -m benchmarks.live DIRECTORY GMAX_DIRECTORY [agreement] [cost] [memory] [races] [load]

GMAX_DIRECTORY holds Race46201911261320.json and Race47201905142010.json. A cache that knows their courses is
kept in DIRECTORY. `races` takes six minutes at the races' own pace, and `load` under one.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.live import in_process, inputs, over_udp

BENCHMARKS = {
    "agreement": in_process.measure_agreement,
    "cost": in_process.measure_frame_cost,
    "memory": in_process.measure_memory,
    "races": over_udp.watch_real_races,
    "load": over_udp.measure_latency,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("gmax_directory", type=Path)
    parser.add_argument("names", nargs="*", choices=BENCHMARKS)
    parser.add_argument("--rate", type=float, default=1.0, help="the pace of `races`")
    parser.add_argument("--race-count", type=int, default=200, help="for `memory`")
    options = parser.parse_args()
    base_cache = inputs.build_cache(options.directory, options.gmax_directory)
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as directory:
            BENCHMARKS[name](shutil.copytree(base_cache, Path(directory, "cache")), options)
