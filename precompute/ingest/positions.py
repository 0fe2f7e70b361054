"""Positions, one race day at a time: checked as they are read, and stored under the day's date."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.errors import InputError, RaceError
from horace.core.snapshot import Snapshot, datasets
from horace.precompute.ingest.records import compute_hash
from horace.precompute.parsing import limits
from horace.precompute.parsing.file_schema import LATITUDE, LONGITUDE, ParseResult
from horace.precompute.parsing.resampling import resample_race

MAX_FRAME = 2**31 - 1
_LABEL = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema(
    {
        "race_id": _LABEL,
        "program_number": _LABEL,
        "frame": pa.int32(),
        "latitude": pa.float64(),
        "longitude": pa.float64(),
    }
)


@dataclass(frozen=True)
class DayPositions:
    """One file's positions on one race day, spooled to disk."""

    path: Path
    race_hashes: dict[str, str]


def load_positions(snapshot: Snapshot, date: str) -> pd.DataFrame:
    """A day's standard positions in order, with categorical ids. Empty for a day without tracking."""
    is_stored = datasets.INPUT_POSITIONS.has_partition(snapshot, date)
    table = datasets.INPUT_POSITIONS.read_arrow(snapshot, date) if is_stored else _SCHEMA.empty_table()
    return table.to_pandas().astype({"frame": int})


def spool_day_positions(
    days: Iterable[tuple[str, pd.DataFrame]],
    tables: dict[str, pd.DataFrame],
    result: ParseResult,
    directory: Path,
) -> tuple[list[DayPositions], int]:
    """Write each day's usable fixes to `directory`. Returns the files and their total fix count."""
    files, fix_count, duplicate_count = [], 0, 0
    frame_seconds: dict[str, float] = {}
    invalid_counts: list[pd.Series] = []
    for date, fixes in days:
        is_valid = _find_valid_fixes(fixes)
        if not is_valid.all():
            invalid_counts.append(fixes["race_id"][~is_valid].astype("str").value_counts())
            fixes = fixes[is_valid]
        if "seconds" in fixes:
            fixes = _resample_races(fixes, frame_seconds, result)
        frames = fixes.groupby("race_id", observed=True)["frame"]
        for race_id in (frames.max() - frames.min())[lambda span: span >= limits.MAX_RACE_FRAMES].index:
            result.reject_race(
                race_id,
                f"it spans over the limit of {limits.MAX_RACE_FRAMES:,} frames. Check its frame numbers",
            )
        if rejected_ids := result.rejected_race_ids:
            fixes = fixes[~is_in(fixes["race_id"], rejected_ids)]
        if len(fixes):
            table = sort_positions(fixes)
            files.append(DayPositions(directory / f"{date}.arrow", hash_race_positions(table)))
            feather.write_feather(table, files[-1].path, compression="uncompressed")
            fix_count, duplicate_count = fix_count + len(table), duplicate_count + len(fixes) - len(table)
    if invalid_counts:
        invalid_by_race = pd.concat(invalid_counts)
        if not fix_count and not result.rejected_race_ids:
            raise InputError("no row has a usable position. Give latitude and longitude in degrees.")
        result.add_warning(
            "skipped", invalid_by_race.sum(), "Rows without a usable time and position", invalid_by_race.index
        )
    result.add_warning("skipped", duplicate_count, "Repeats of a runner's frame")
    if frame_seconds:
        tables["frame_timing"] = (
            pd.Series(frame_seconds).rename_axis("race_id").reset_index(name="frame_seconds")
        )
    return files, fix_count


def _find_valid_fixes(fixes: pd.DataFrame) -> np.ndarray:
    """A receiver without a fix reports 0, 0."""
    latitude, longitude = fixes["latitude"].to_numpy(), fixes["longitude"].to_numpy()
    times = fixes["seconds" if "seconds" in fixes else "frame"].to_numpy()
    (south, north), east = LATITUDE.valid_range, LONGITUDE.valid_range[1]
    has_time = np.isfinite(times) if "seconds" in fixes else (times >= 0) & (times <= MAX_FRAME)
    return (
        has_time & (latitude >= south) & (latitude <= north) & (latitude != 0) & (np.abs(longitude) <= east)
    )


def _resample_races(
    fixes: pd.DataFrame, frame_seconds: dict[str, float], result: ParseResult
) -> pd.DataFrame:
    races = [fixes[:0].rename(columns={"seconds": "frame"})]
    for race_id, race in fixes.groupby("race_id", observed=True):
        try:
            framed, frame_seconds[race_id] = resample_race(race)
            races.append(framed)
        except RaceError as error:
            result.reject_race(race_id, str(error))
    return pd.concat(races)


def sort_positions(fixes: pd.DataFrame) -> pa.Table:
    """Sort by race, runner and frame, so that equal fixes give equal bytes. The last duplicate is kept."""
    race, program_number = (_encode_sorted_labels(fixes[name]) for name in ("race_id", "program_number"))
    frame = fixes["frame"].to_numpy(np.int32)
    key = (race[0].astype(np.int64) * len(program_number[1]) + program_number[0]) << 31 | frame
    order = key.argsort(kind="stable")
    order = order[np.diff(key[order], append=-1) != 0]
    labels = [pa.DictionaryArray.from_arrays(codes[order], names) for codes, names in (race, program_number)]
    coordinates = [fixes[name].to_numpy(float)[order] for name in ("latitude", "longitude")]
    table = pa.table([*labels, frame[order], *coordinates], schema=_SCHEMA)
    if "stride_frequency" in fixes and fixes["stride_frequency"].notna().any():
        return table.append_column(
            "stride_frequency", pa.array(fixes["stride_frequency"].to_numpy(float)[order])
        )
    return table


def _encode_sorted_labels(labels: pd.Series) -> tuple[np.ndarray, pa.Array]:
    codes, names = pd.factorize(labels)
    names, rank = np.unique(np.array(names, object), return_inverse=True)
    return rank[codes].astype(np.int32), pa.array(names, pa.string())


def hash_race_positions(table: pa.Table) -> dict[str, str]:
    """The content hash of each race in `table`, which `sort_positions` has ordered."""
    races, runners = (table[name].combine_chunks() for name in RIDE_KEY)
    race_codes, runner_codes = races.indices.to_numpy(), runners.indices.to_numpy()
    race_ids, program_numbers = races.dictionary.to_pylist(), runners.dictionary.to_pylist()
    values = np.column_stack([column.to_numpy() for column in table.drop_columns(RIDE_KEY).columns])
    hashes = {}
    for start, stop in pairwise(np.flatnonzero(np.diff(race_codes, prepend=-1, append=-1))):
        race_id, race_values = race_ids[race_codes[start]], values[start:stop].astype("<f8")
        counts = zip(program_numbers, np.bincount(runner_codes[start:stop]).tolist(), strict=False)
        row_counts = json.dumps({number: count for number, count in counts if count}, separators=(",", ":"))
        has_value = ~np.isnan(np.ascontiguousarray(race_values.T)).all(axis=1)
        hashes[race_id] = compute_hash(
            race_id.encode(), row_counts.encode(), race_values[:, has_value].tobytes()
        )
    return hashes
