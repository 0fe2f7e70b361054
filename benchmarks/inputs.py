"""Input files of each size: the stand-in season where ../shared is present, or a simulated one."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.harness.processes import PROJECT_ROOT
from horace.precompute.simulator import simulate_season

SHARED_DIRECTORY = PROJECT_ROOT.parent / "shared"
SIMULATED_RACE_COUNT = 2000
_DATE_PATTERN = re.compile(rb",(\d{4})-\d\d-\d\d,")


def write_season(output_directory: Path) -> list[Path]:
    if not SHARED_DIRECTORY.is_dir():
        if not output_directory.exists():
            simulate_season(SIMULATED_RACE_COUNT, seed=1).write_csv_files(output_directory)
        return sorted(output_directory.iterdir())
    if not output_directory.exists():
        subprocess.run(
            [sys.executable, SHARED_DIRECTORY / "tools/standin_season.py", output_directory], check=True
        )
    return [
        output_directory / "nyra_2019_complete.csv",
        *(SHARED_DIRECTORY / f"data/nyra/horse_{kind}.csv" for kind in ("ids", "names")),
    ]


def filter_rows(source: Path, text: bytes, target: Path) -> Path:
    """Copy to `target` the rows of `source` that contain `text` or have no date, such as the header."""
    with source.open("rb") as rows, target.open("wb") as output:
        output.writelines(row for row in rows if text in row or not _DATE_PATTERN.search(row))
    return target


def write_first_day(files: list[Path], output_directory: Path) -> list[Path]:
    output_directory.mkdir(exist_ok=True)
    with max(files, key=lambda path: path.stat().st_size).open("rb") as largest:
        day = _DATE_PATTERN.search(largest.read(4096))[0]
    return [filter_rows(path, day, output_directory / path.name) for path in files]


def write_ten_seasons(files: list[Path], output_directory: Path) -> list[Path]:
    """Repeat the races in each of ten years. The result measures cost, not accuracy."""
    if not output_directory.exists():
        output_directory.mkdir()
        for path in files:
            data = path.read_bytes()
            years = sorted(
                {int(year) for year in _DATE_PATTERN.findall(data[:1_000_000] + data[-1_000_000:])}
            )
            for copy_index in range(10 if years else 1):
                shifted = data
                for year in years:
                    shifted = shifted.replace(b",%d-" % year, b",%d-" % (year - copy_index * len(years)))
                (output_directory / f"{copy_index}-{path.name}").write_bytes(shifted)
    return [output_directory]
