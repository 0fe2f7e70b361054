"""A growing file of Gmax messages, as JSON, or of plain positions, as CSV."""

import codecs
import csv
import math
from collections import Counter
from pathlib import Path

import pandas as pd
from cachetools import LRUCache

from horace.core.errors import InputError
from horace.precompute.ingest import csv_reader
from horace.precompute.ingest.schema_detection import match_header
from horace.precompute.live import gmax_messages
from horace.precompute.live.messages import Message, Point, RaceDescription
from horace.precompute.parsing import limits
from horace.precompute.parsing.column_parsers import parse_columns
from horace.precompute.parsing.file_schema import LATITUDE, LONGITUDE, ParseResult
from horace.precompute.parsing.options import ReadOptions

READ_BYTES = 1 << 20  # for each call, so that a large file is followed in bounded memory
MAX_RECORD_CHARACTERS = 16_384
MAX_CACHED_RUNNERS = 2_000

_FIX_COLUMNS = ("seconds", "latitude", "longitude")


class FileSource:
    """Reads from the start, and again from the start if the file is truncated or replaced."""

    is_exhausted = False
    _remainder: str
    _is_json: bool
    _decoder: codecs.IncrementalDecoder

    def __init__(self, path: Path) -> None:
        self.drop_counts = Counter[str]()
        self._path = path
        self._rewind_file(path.stat().st_ino)

    def read_messages(self) -> list[Message]:
        try:
            status = self._path.stat()
            if status.st_ino != self._inode or status.st_size < self._offset:
                self._rewind_file(status.st_ino)
            with self._path.open("rb") as file:
                file.seek(self._offset)
                data = file.read(READ_BYTES)
        except FileNotFoundError:  # between a rotation's rename and the new file
            return []
        if not data:
            return []
        self._offset += len(data)
        text = self._remainder + self._decoder.decode(data)
        self._is_json = self._is_json or (self._csv_parser is None and text.lstrip().startswith(("[", "{")))
        if self._is_json:
            objects, self._remainder = gmax_messages.split_objects(text, self.drop_counts)
            messages = gmax_messages.parse_objects(objects, self.drop_counts)
        else:
            messages = self._parse_csv(text)
        if len(self._remainder) > MAX_RECORD_CHARACTERS:
            self._remainder = ""
            self.drop_counts[f"record over {MAX_RECORD_CHARACTERS:,} characters"] += 1
        return sorted(messages, key=lambda message: message.seconds)

    def describe_race(self, race_key: str) -> RaceDescription:
        return (self._csv_parser or gmax_messages).describe_race(race_key)

    def _rewind_file(self, inode: int) -> None:
        self._inode, self._offset, self._remainder, self._is_json = inode, 0, "", False
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._csv_parser: PlainPositionParser | None = None

    def _parse_csv(self, text: str) -> list[Message]:
        complete_text, _, self._remainder = text.rpartition("\n")
        lines = [line for line in complete_text.splitlines() if line.strip()]
        try:
            if self._csv_parser is None:
                if len(lines) < 2:
                    self._remainder = text
                    return []
                dialect = csv_reader.detect_dialect(lines, match_header)
                self._csv_parser = PlainPositionParser(dialect, lines[dialect.skipped_line_count - 1])
                lines = lines[dialect.skipped_line_count :]
        except InputError as error:
            raise InputError(f"{self._path}: {error}") from None
        points = [self._csv_parser.parse_line(line) for line in lines]
        self.drop_counts["invalid fields"] += points.count(None)
        return [point for point in points if point]


class PlainPositionParser:
    """Parses each distinct runner's descriptive cells once, with the job's reader."""

    def __init__(self, dialect: csv_reader.Dialect, header_line: str) -> None:
        if not set(_FIX_COLUMNS) <= set(dialect.header.column_indices):
            raise InputError(f"it holds {dialect.header.schema.name}, and not Gmax or plain positions.")
        self._dialect, self._header_line = dialect, header_line
        self._runners = LRUCache[tuple[str, ...], tuple[str, str, ParseResult] | None](MAX_CACHED_RUNNERS)

    def parse_line(self, line: str) -> Point | None:
        header = self._dialect.header
        try:
            row = next(csv.reader([line], delimiter=self._dialect.separator, skipinitialspace=True))
            cells = {name: row[index].strip() for name, index in header.column_indices.items()}
            seconds, latitude, longitude = (
                float(header.schema.columns[name].parse(cells.pop(name))) for name in _FIX_COLUMNS
            )
        except ValueError, IndexError, csv.Error:
            return None
        if (key := tuple(cells.values())) not in self._runners:
            self._runners[key] = self._parse_runner(cells)
        (south, north), east = LATITUDE.valid_range, LONGITUDE.valid_range[1]
        is_located = latitude and south <= latitude <= north and abs(longitude) <= east
        if (
            not (runner := self._runners[key])
            or not is_located
            or not abs(seconds) <= limits.MAX_RACE_SECONDS
        ):
            return None
        return Point(runner[0], runner[1], seconds, latitude, longitude, math.nan, math.nan, line)

    def describe_race(self, race_key: str) -> RaceDescription:
        tables = [runner[2].tables for runner in self._runners.values() if runner and runner[0] == race_key]
        if not tables:
            raise InputError(f"The file has over {MAX_CACHED_RUNNERS:,} distinct runners at once.")
        starts = [table["starts"] for table in tables if "starts" in table]
        return RaceDescription(
            tables[0]["races"].iloc[0].dropna().to_dict(),
            is_timed_from_off=True,
            starts=pd.concat(starts).drop_duplicates("program_number") if starts else None,
            file_header=f"{self._header_line}\n",
        )

    def _parse_runner(self, cells: dict[str, str]) -> tuple[str, str, ParseResult] | None:
        schema, result = self._dialect.header.schema, ParseResult(ReadOptions())
        try:
            schema.convert(parse_columns(pd.DataFrame([cells], dtype="str"), schema, result), result)
        except InputError:
            return None
        if result.runners is None or result.runners.empty:
            return None
        return result.runners["race_id"].iloc[0], result.runners["program_number"].iloc[0], result
