"""Compare every loaded start with its source row: `python -m benchmarks.source_check DATA_DIRECTORY`.

DATA_DIRECTORY holds hkjc, rpscrape, netkeiba and handycapper. The expected values are parsed here, with none
of the readers' code. The exit status is 1 if any differs.
"""

import csv
import gzip
import io
import json
import math
import re
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from horace.core.snapshot import Cache
from horace.precompute import ingest

TOLERANCE = 0.005
KG_PER_POUND, METRES_PER_YARD = 0.45359237, 0.9144


class Start(NamedTuple):
    date: str
    horse: str
    finish: float
    odds: float
    seconds: float
    weight_kg: float
    distance_m: float  # NaN in a source that has none


def to_number(value: Any) -> float:
    match = re.match(r"\d*\.?\d+", str(value))
    return float(match[0]) if match else math.nan


def to_seconds(text: str | None) -> float:
    minutes, _, seconds = (text or "").partition(":")
    return 60 * to_number(minutes) + to_number(seconds)


def to_horse_key(name: str) -> str:
    return re.sub(r"\(.*|\W", "", name).lower()


def read_hkjc(path: Path) -> Iterator[Start]:
    with zipfile.ZipFile(path) as archive:
        texts = [archive.read(name).decode("utf-8-sig") for name in archive.namelist() if "results" in name]
    rows = {tuple(row.values()): row for text in texts for row in csv.DictReader(io.StringIO(text))}
    for row in rows.values():
        if not row["place"].startswith("W"):
            yield Start(
                row["date"],
                row["horse_name"],
                to_number(row["place"]),
                to_number(row["win_odds"]) - 1,
                to_seconds(row["finish_time"]),
                to_number(row["actual_wt_lbs"]) * KG_PER_POUND,
                to_number(row["distance_m"]),
            )


def to_british_distance(text: str) -> float:
    match = re.fullmatch(r"(?:(\d)m)?(\d?)(½?)f?", text)
    assert match, text
    return (1760 * int(match[1] or 0) + 220 * int(match[2] or 0) + 110 * bool(match[3])) * METRES_PER_YARD


def read_rpscrape(path: Path) -> Iterator[Start]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [{name.lower(): value for name, value in row.items()} for row in csv.DictReader(file)]
    for row in rows:
        price = row.get("sp", "").replace("Evens", "1/1").rstrip("FJC")
        stones, _, pounds = row.get("wgt", f"0-{row.get('lbs')}").partition("-")
        yield Start(
            row["date"],
            row["horse"],
            to_number(row["pos"]),
            float(Fraction(price)) if price else to_number(row.get("dec")) - 1,
            to_seconds(row["time"]),
            (14 * int(stones) + int(pounds)) * KG_PER_POUND,
            int(row["dist_y"]) * METRES_PER_YARD if "dist_y" in row else to_british_distance(row["dist"]),
        )


def read_racecards(path: Path) -> Iterator[Start]:
    regions = json.loads(gzip.decompress(path.read_bytes()))
    for race in (race for region in regions.values() for card in region.values() for race in card.values()):
        distance_m = to_british_distance(race["distance_round"])
        for runner in race["runners"]:
            if runner["jockey"] not in (None, "Non-Runner"):
                weight_kg = runner["lbs"] * KG_PER_POUND
                yield Start(race["date"], runner["name"], math.nan, math.nan, math.nan, weight_kg, distance_m)


def read_netkeiba(path: Path) -> Iterator[Start]:
    if path.suffix == ".parquet":
        rows = pq.read_table(path).to_pylist()
    else:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            rows = [
                {name.replace(" ", ""): cell for name, cell in row.items()} for row in csv.DictReader(file)
            ]
    for row in rows:
        if row["着順"] not in ("除外", "取消"):
            yield Start(
                "-".join(part.zfill(2) for part in re.findall(r"\d+", row["日付"])),
                row["馬名"],
                to_number(row["着順"]),
                to_number(row["単勝オッズ"]) - 1,
                to_seconds(row["タイム"]),
                to_number(row["斤量"]),
                to_number(row["距離"]),
            )


def read_handycapper(path: Path) -> Iterator[Start]:
    for race in json.loads(gzip.decompress(path.read_bytes())):
        for starter in race["starters"]:
            times = [point["time"] for point in starter["fractionals"] or () if point["text"] == "Fin"]
            yield Start(
                race["raceDate"]["text"],
                starter["horse"]["name"],
                to_number(starter["officialPosition"]),
                starter["odds"],
                to_seconds(times[0] if times else None),
                starter["weight"]["carried"] * KG_PER_POUND,
                race["distance"]["feet"] / 3 * METRES_PER_YARD,
            )


SOURCES: dict[str, Callable[[Path], Iterator[Start]]] = {
    "hkjc/*.zip": read_hkjc,
    "rpscrape/*.csv.gz": read_rpscrape,
    "rpscrape/*.json.gz": read_racecards,
    "netkeiba/*": read_netkeiba,
    "handycapper/*": read_handycapper,
}


def load_starts(path: Path) -> tuple[int, list[Start]]:
    """Return the race count and the starts that HORACE loads. An inferred distance is returned as NaN."""
    with tempfile.TemporaryDirectory() as directory:
        builder = Cache(Path(directory, "cache")).create_builder()
        result = ingest.read_inputs([path], ingest.ReadOptions(), Path(directory, "scratch"), builder)
        ingest.merge_files(builder, result)
        tables = ingest.load_standard_tables(builder)
    rows = tables.starts.merge(tables.races, on="race_id")
    rows["official_finish"] = rows["official_finish"].fillna(rows["finish"]).mask(rows["status"].notna())
    rows["distance_m"] = rows["distance_m"].mask(rows["distance_inferred"].fillna(False))
    columns = ["date", "horse", "official_finish", "odds", "finish_seconds", "weight_kg", "distance_m"]
    return len(tables.races), [Start(*row) for row in rows[columns].itertuples(index=False)]


def count_differences(expected: list[Start], actual: list[Start]) -> Counter[str]:
    """Count, by field, the starts whose value differs or is unknown in `actual`. Horses run once a day."""
    actual_by_key = {(start.date, to_horse_key(start.horse)): start for start in actual}
    differences = Counter({"start count": abs(len(expected) - len(actual))})
    for start in expected:
        if (loaded := actual_by_key.get((start.date, to_horse_key(start.horse)))) is None:
            differences["missing start"] += 1
            continue
        for field in Start._fields[2:]:
            source_value, loaded_value = getattr(start, field), getattr(loaded, field)
            is_unknown = math.isnan(loaded_value)
            if not (
                abs(source_value - loaded_value) <= TOLERANCE or (is_unknown and math.isnan(source_value))
            ):
                differences[f"{field} {'left unknown' if is_unknown else 'differs'}"] += 1
    return +differences


def main() -> None:
    has_differences = False
    for pattern, read_source in SOURCES.items():
        if not (paths := sorted(Path(sys.argv[1]).glob(pattern))):
            sys.exit(f"No file matches {pattern}")
        for path in paths:
            started = time.process_time()
            race_count, starts = load_starts(path)
            cpu_seconds = time.process_time() - started
            differences = count_differences(list(read_source(path)), starts)
            has_differences |= bool(differences)
            print(
                f"{path.name:30} {race_count:6,} races {len(starts):7,} starts {cpu_seconds:5.1f} s of CPU",
                dict(differences) or "no difference",
            )
    sys.exit(has_differences)


if __name__ == "__main__":
    main()
