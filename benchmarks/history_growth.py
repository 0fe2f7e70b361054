"""A night's cost by history: python -m benchmarks.history_growth DIRECTORY SET... [--program HORACE]

A SET is british, hkjc or stand-in, with the suffix -10 for ten times the history. Its last race days are
loaded one at a time into a copy of a cache of the earlier ones, which is kept in DIRECTORY. --program is
another installation's `horace`, to compare with. --refit also times the nights that refit and retrain.
"""

import argparse
import re
import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness.command_timing import measure_directory_mb, time_command

NIGHT_COUNT = 3
BRITISH_DAYS, BRITISH_RACES_PER_DAY = 357, 28
HKJC_YEAR_SHIFT = 12  # more than the data spans, and a multiple of four for the leap days
_DATE_PATTERN = re.compile(rb"(\d{4})-\d\d-\d\d")


def iter_british_files(directory: Path, copy_count: int) -> Iterator[tuple[str, bytes]]:
    day_count = copy_count * BRITISH_DAYS + NIGHT_COUNT
    first_date, path = date(2020, 12, 26) - timedelta(day_count), directory / "results.csv"
    script = inputs.SHARED_DIRECTORY / "tools/results_season.py"
    options = [f"--races={day_count * BRITISH_RACES_PER_DAY}", f"--first-date={first_date}"]
    subprocess.run([sys.executable, script, path, *options], check=True)
    yield path.name, path.read_bytes()
    path.unlink()


def iter_hkjc_files(directory: Path, copy_count: int) -> Iterator[tuple[str, bytes]]:
    """The daily files, joined by kind and header. Each copy is earlier, with the same horses and jockeys."""
    bodies = defaultdict(list)
    with zipfile.ZipFile(inputs.SHARED_DIRECTORY / "data/hkjc/hkjc_2016-2024.zip") as archive:
        for name in archive.namelist():
            header, *lines = archive.read(name).splitlines()
            bodies[header] += lines
    for index, (header, lines) in enumerate(bodies.items()):
        for copy_index in range(copy_count):
            data = shift_years(b"\n".join([header, *lines, b""]), copy_index * HKJC_YEAR_SHIFT)
            yield f"{copy_index}-{index}.csv", data


def shift_years(data: bytes, year_count: int) -> bytes:
    return re.sub(rb"(?m)^\d{4}(?=-)", lambda match: b"%d" % (int(match[0]) - year_count), data)


def iter_stand_in_files(directory: Path, copy_count: int) -> Iterator[tuple[str, bytes]]:
    for path in inputs.write_season(directory.parent / "season-files"):
        data = path.read_bytes()
        for copy_index in range(copy_count if b",2019-" in data[:4096] else 1):
            yield f"{copy_index}-{path.name}", data.replace(b",2019-", b",%d-" % (2019 - copy_index))


SETS = {  # each one's files, and a pattern for the dates of its last days
    "british": (iter_british_files, re.compile(rb"2020-12-2[345]")),
    "hkjc": (iter_hkjc_files, re.compile(rb"2024-07-(?:06|1\d)")),
    "stand-in": (iter_stand_in_files, re.compile(rb"2019-12-(?:29|3\d)")),
}


def write_files(directory: Path, name: str, copy_count: int) -> None:
    """Write a set's files to `history`, except the rows of the last days, which each get a directory."""
    (directory / "history").mkdir(parents=True)
    iter_files, night_pattern = SETS[name]
    for file_name, data in iter_files(directory, copy_count):
        if night_pattern.search(data):
            lines = data.splitlines(keepends=True)
            header = b"" if _DATE_PATTERN.search(lines[0]) else lines[0]
            lines_by_night, night = defaultdict(list), None
            for line in lines:
                if dates := _DATE_PATTERN.search(line):  # a line without one continues a quoted cell
                    night = dates[0].decode() if night_pattern.match(dates[0]) else None
                lines_by_night[night].append(line)
            data = b"".join(lines_by_night.pop(None))
            for night, night_lines in lines_by_night.items():
                (directory / f"night-{night}").mkdir(exist_ok=True)
                (directory / f"night-{night}" / file_name).write_bytes(header + b"".join(night_lines))
        (directory / "history" / file_name).write_bytes(data)


def measure_set(directory: Path, program: Path | None, times_refits: bool) -> None:
    name, _, copy_count = directory.name.partition("-1")
    if not directory.exists():
        write_files(directory, name, 10 if copy_count else 1)
    history_cache, cache = directory / ("other-cache" if program else "cache"), directory / "night-cache"
    print(f"== {directory.name}", flush=True)
    if not history_cache.exists():
        time_command(
            "first load", "precompute", directory / "history", "--cache", history_cache, program=program
        )
    shutil.rmtree(cache, ignore_errors=True)
    shutil.copytree(history_cache, cache)
    for night in sorted(directory.glob("night-2*")):
        initial_mb = measure_directory_mb(cache)
        time_command(night.name, "precompute", night, "--cache", cache, program=program)
        print(f"  adds {measure_directory_mb(cache) - initial_mb:.1f} MB to {initial_mb:.0f} MB", flush=True)
    for label, expression in FORCED_NIGHTS.items() if times_refits else ():
        shutil.rmtree(cache)
        shutil.copytree(history_cache, cache)
        script = f"from horace.cli.main import main; {expression}; main()"
        night = min(directory.glob("night-2*"))
        time_command(label, "-c", script, "precompute", night, "--cache", cache, program=Path(sys.executable))
    shutil.rmtree(cache)


FORCED_NIGHTS = {
    "a night that refits": "from horace.precompute.aggregates import scope; scope.REFIT_GROWTH = 0",
    "a night that retrains": "from horace.core.queries import cache_status; cache_status.RETRAIN_GROWTH = 0",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("sets", nargs="+", choices=[name + suffix for name in SETS for suffix in ("", "-10")])
    parser.add_argument("--program", type=Path)
    parser.add_argument("--refit", action="store_true")
    arguments = parser.parse_args()
    for set_name in arguments.sets:
        measure_set(arguments.directory.resolve() / set_name, arguments.program, arguments.refit)
