"""The query and the racecard on Hong Kong Jockey Club files, given as a zip.

python -m benchmarks.race_day query CACHE ZIP: one query against the files themselves, and its time
python -m benchmarks.race_day hindsight DIRECTORY ZIP: a day's racecards with and without later results
"""

import re
import statistics
import sys
import time
import zipfile
from pathlib import Path

import pandas as pd
from plotly.io.json import to_json_plotly

from horace.core.form.start_filter import StartFilter
from horace.core.queries import racecards
from horace.core.queries.forecasts import load_pace_map
from horace.core.queries.repository import SnapshotRepository
from horace.core.queries.start_query import run_start_query
from horace.core.snapshot import Cache
from horace.dashboard.components.form_columns import prepare_run_rows
from horace.dashboard.components.grid import list_download_keys
from horace.dashboard.panels.query.results import build_results
from horace.dashboard.panels.racecard.form_lines import build_prior_form_line_columns
from horace.dashboard.routing.page_context import PageContext
from horace.precompute import job

CIRCUIT = "Hong Kong Jockey Club"
CONDITIONS = {"track": "HV", "distance": "1200", "style": "Early", "draw": "Inside"}
FIRST_DATE, CARD_DATE, LAST_DATE = "2024-01-01", "2024-03-13", "2024-04-14"
RESULT_COLUMNS = [
    "race_finish_time",
    "sectional_times_header",
    "lbw",
    "running_position",
    "finish_time",
    "win_odds",
]


def read_csv_member(archive: zipfile.ZipFile, name: str) -> pd.DataFrame:
    return pd.read_csv(archive.open(name), dtype=str, encoding="utf-8-sig")


def compute_expected_record(archive: zipfile.ZipFile) -> pd.DataFrame:
    """The query's runs, wins and places by trainer, from the results files alone."""
    rows = pd.concat(read_csv_member(archive, name) for name in archive.namelist() if "/results_" in name)
    rows = (
        rows[~rows["place"].str.startswith("W", na=True)]
        .drop_duplicates()
        .sort_values("date", ignore_index=True)
    )
    race = rows["date"] + rows["race_no"]
    code = rows["horse_name"].str.extract(r"\((\w+)\)")[0]
    first_call = rows["running_position"].str.extract(r"(\d+)")[0].astype(float)
    early = (first_call - 1) / (first_call.groupby(race).transform("count") - 1)
    prior_early = early.groupby(code).transform(lambda values: values.expanding().mean().shift())
    draw = pd.to_numeric(rows["draw"], errors="coerce")
    is_low = draw.groupby(race).rank() <= (draw.groupby(race).transform("size") / 3).round()
    # The races with no stated distance are recognised by the winner's time.
    is_1200 = rows["distance_m"].eq("1200") | (
        rows["distance_m"].isna()
        & rows["finish_time"].groupby(race).transform("first").between("1:05", "1:15")
    )
    place = rows["place"].str.extract(r"^(\d+)")[0].astype(float)
    rows = rows.assign(
        runs=1, wins=place.eq(1) / place.eq(1).groupby(race).transform("sum"), places=place <= 3
    )
    selected = rows[rows["venue"].eq("跑馬地") & is_1200 & is_low & (prior_early.round(6) <= 0.2)]
    return selected.groupby("trainer")[["runs", "wins", "places"]].sum().astype(float)


def check_query(cache_directory: Path, archive: zipfile.ZipFile) -> None:
    repository = SnapshotRepository(Cache(cache_directory).load_latest())

    def time_results(since: str) -> tuple[float, float]:
        context = PageContext(
            CIRCUIT, "metric", {}, CONDITIONS | {"by": "trainer", "since": since}, repository
        )
        wall, cpu = time.perf_counter(), time.process_time()
        to_json_plotly(build_results(context))
        return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)

    print("First query of the snapshot: {:.0f} ms, {:.0f} ms of CPU".format(*time_results("")))
    # Each date precedes the data, so it gives the same rows but misses the cache of results.
    timings = [time_results(f"2015-01-{day:02}") for day in range(1, 16)]
    print(
        "Median of 15 more: {:.0f} ms, {:.0f} ms of CPU".format(
            *map(statistics.median, zip(*timings, strict=True))
        )
    )
    start_filter = StartFilter.from_conditions({key: [value] for key, value in CONDITIONS.items()})
    result = run_start_query(repository, CIRCUIT, start_filter, ("trainer",))
    assert result is not None
    expected = compute_expected_record(archive)
    actual = result.groups.astype({"trainer": "str"}).set_index("trainer")[expected.columns].sort_index()
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False)
    print(f"{len(expected)} trainers match the files: {expected.sum().to_dict()}")


def load_slice(directory: Path, archive: zipfile.ZipFile, is_morning: bool) -> SnapshotRepository:
    """Run the job from FIRST_DATE to LAST_DATE, or with `is_morning` to the entries of CARD_DATE."""
    files = directory / "files"
    files.mkdir(parents=True)
    for name in archive.namelist():
        date = "".join(re.findall(r"\d{4}-\d\d-\d\d", name))
        if is_morning and date == CARD_DATE and "/results_" in name:
            entries = read_csv_member(archive, name).assign(**dict.fromkeys(RESULT_COLUMNS, ""))
            entries["place"] = entries["place"].where(entries["place"].str.startswith("W"))
            entries.sort_values(["race_no", "horse_name"]).to_csv(files / Path(name).name, index=False)
        elif date >= FIRST_DATE and (date < CARD_DATE if is_morning else date <= LAST_DATE):
            archive.extract(name, files)
    job.run_precompute(Cache(directory / "cache"), [files])
    return SnapshotRepository(Cache(directory / "cache").load_latest())


def collect_card_tables(repository: SnapshotRepository) -> dict[str, pd.DataFrame]:
    races = repository.load_races(CIRCUIT)
    race_ids = sorted(races.loc[races["date"] == CARD_DATE, "race_id"])
    cards = pd.concat(racecards.load_racecard(repository, CIRCUIT, race_id) for race_id in race_ids)
    lines = pd.concat(
        racecards.load_prior_form_lines(repository, CIRCUIT, row.race_id, row.horse)
        for row in cards.itertuples()
    )
    lines = prepare_run_rows(lines).reset_index(drop=True)
    columns = build_prior_form_line_columns(PageContext(CIRCUIT, "metric", {}, {}, repository))
    course_filters = [racecards.build_course_filter(repository, CIRCUIT, race_id) for race_id in race_ids]
    start_filter = StartFilter.from_conditions({"style": ["Early", "Early presser"]}, {"days_off": (0, 28)})
    return {
        "racecards": cards,
        "form lines": lines[list_download_keys(lines, columns)],
        "pace maps": pd.concat(load_pace_map(repository, CIRCUIT, race_id) for race_id in race_ids),
        "course records": pd.concat(
            racecards.load_course_record(repository, CIRCUIT, item)[0] for item in course_filters
        ),
        "qualifiers": pd.DataFrame(
            sorted(racecards.find_qualifiers(repository, CIRCUIT, race_ids, start_filter))
        ),
    }


def check_hindsight(directory: Path, archive: zipfile.ZipFile) -> None:
    morning, later = (
        collect_card_tables(load_slice(directory / name, archive, name == "morning"))
        for name in ("morning", "later")
    )
    differences = {
        name: [column for column in table if not table[column].equals(later[name][column])]
        for name, table in morning.items()
    }
    for name, columns in differences.items():
        print(f"{name}: {len(morning[name])} rows. Columns that differ: {columns or 'none'}")
    sys.exit(any(differences.values()) or any(table.empty for table in morning.values()))


if __name__ == "__main__":
    {"query": check_query, "hindsight": check_hindsight}[sys.argv[1]](
        Path(sys.argv[2]), zipfile.ZipFile(sys.argv[3])
    )
