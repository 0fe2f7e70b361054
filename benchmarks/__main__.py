"""Every command, export and page, at each size: python -m benchmarks DIRECTORY [day] [season] [ten]

The inputs and the caches are kept in DIRECTORY, for the other benchmarks. Ten seasons need 15 GB there.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness.command_timing import measure_directory_mb, time_command
from horace.core.queries.exports import EXPORT_TABLES
from horace.core.snapshot import Cache, datasets

SIZES = ("day", "season", "ten")
PAGE_BENCHMARKS = ("browser", "replay", "controls")


def time_all_commands(files: list[Path], cache: Path) -> float:
    shutil.rmtree(cache, ignore_errors=True)
    cache_option = ("--cache", cache)
    seconds = time_command("precompute", "precompute", *files, *cache_option, show_log=True)
    print(f"{'the cache':32} {measure_directory_mb(cache):17.0f} MB")
    time_command("precompute, with nothing new", "precompute", *files, *cache_option)
    time_command("--help", "--help")
    for command in ("status", "history", "verify", "tidy"):
        time_command(command, command, *cache_option)
    time_command("publish", "publish", store := cache.with_suffix(".store"), *cache_option)
    shutil.rmtree(store)
    time_command("template", "template", examples := cache.with_suffix(".examples"))
    shutil.rmtree(examples)
    races = datasets.RACES.read_table(Cache(cache).load_latest())
    race = races.query("tier == 'tracking'")["race_id"].iloc[-1]
    for table in EXPORT_TABLES:
        time_command(f"export {table}", "export", table, *cache_option)
    for table in ("rides", "frames", "shap"):
        time_command(f"export {table}, one race", "export", table, "--race", race, *cache_option)
    time_command(
        "export shap, as Parquet",
        "export",
        "shap",
        "-o",
        export := cache.with_suffix(".parquet"),
        *cache_option,
    )
    export.unlink()
    time_command("forget, one race", "forget", race, *cache_option)
    time_command("undo", "undo", *cache_option)
    return seconds


def compare_with_notebook(season_file: Path, job_seconds: float) -> None:
    """Time the notebook on one race, and extrapolate its rate to the rows of `season_file`."""
    race = inputs.filter_rows(season_file, b"BEL,2019-06-08,3,", season_file.with_name("one-race.csv"))
    script = inputs.SHARED_DIRECTORY / "tools/notebook_features.py"
    output = subprocess.check_output([sys.executable, script, race, race.with_suffix(".parquet")], text=True)
    seconds = float(output.split()[-2])
    race_row_count, season_row_count = (path.read_bytes().count(b"\n") for path in (race, season_file))
    print(
        f"The notebook's preprocessing takes {1000 * seconds / race_row_count:.2f} ms a row, "
        f"so the whole job runs at "
        f"{seconds / race_row_count * season_row_count / job_seconds:.0f} times its rate"
    )


def main(output_directory: Path, sizes: list[str]) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    season = inputs.write_season(output_directory / "season-files")
    for size in sizes:
        print(
            f"\n== {size}: {'stand-in' if inputs.SHARED_DIRECTORY.is_dir() else 'simulated'} data", flush=True
        )
        write_inputs = {"day": inputs.write_first_day, "ten": inputs.write_ten_seasons}.get(size)
        seconds = time_all_commands(
            write_inputs(season, output_directory / f"{size}-files") if write_inputs else season,
            output_directory / size,
        )
        if size == "season" and inputs.SHARED_DIRECTORY.is_dir():
            compare_with_notebook(season[0], seconds)
        for name in PAGE_BENCHMARKS:
            print(f"-- {name}", flush=True)
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}", output_directory / size], check=False)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(SIZES):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(SIZES))
