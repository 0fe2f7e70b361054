"""Parsing of Gmax's live messages. The input is untrusted, so whatever is invalid is counted and dropped."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd

from horace.precompute.live.messages import Message, Point, ProgressReport, RaceDescription
from horace.precompute.parsing import cell_parsers, limits
from horace.precompute.parsing.file_schema import LATITUDE, LONGITUDE
from horace.precompute.readers import gmax

POINT_KIND, PROGRESS_KIND = 0, 5
MAX_TEXT_CHARACTERS = 40  # of a time, an id or a cloth number
MAX_REPORTED_SPEED = 100.0  # m/s; a whip strike reads about 50, and is left for cleaning to reject

_DECODER = json.JSONDecoder()
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


def split_objects(text: str, drop_counts: Counter[str]) -> tuple[list[dict[str, Any]], str]:
    """Return the JSON objects in `text`, whether in arrays or lines, and any incomplete one at its end."""
    objects, start = [], text.find("{")
    while start >= 0:
        try:
            value, end = _DECODER.raw_decode(text, start)
            objects.append(value)
        except json.JSONDecodeError as error:
            end = max(error.pos, start + 1)
            if text.find("{", end) < 0:
                return objects, text[start:]
            drop_counts["invalid JSON"] += 1
        except RecursionError, ValueError:  # deep nesting, or an integer of thousands of digits
            drop_counts["invalid JSON"] += 1
            if (end := text.find("\n", start)) < 0:
                break
        start = text.find("{", end)
    return objects, ""


def parse_datagram(data: bytes, drop_counts: Counter[str]) -> list[Message]:
    objects, remainder = split_objects(data.decode(errors="replace"), drop_counts)
    if remainder or not objects:
        drop_counts["invalid JSON"] += 1
    return parse_objects(objects, drop_counts)


def parse_objects(objects: Iterable[dict[str, Any]], drop_counts: Counter[str]) -> list[Message]:
    """Unknown kinds and fields are ignored. An object without `K` is a point, as in a post-race file."""
    messages: list[Message] = []
    for fields in objects:
        try:
            if (kind := fields.get("K", POINT_KIND)) == POINT_KIND:
                messages.append(_parse_point(fields))
            elif kind == PROGRESS_KIND:
                messages.append(_parse_progress(fields))
        except ValueError, OverflowError:
            drop_counts["invalid fields"] += 1
    return messages


def describe_race(race_key: str) -> RaceDescription:
    (race_row,) = gmax.describe_runners(pd.Series([f"{race_key}01"])).to_dict("records")
    return RaceDescription(race_row)


def _parse_point(fields: dict[str, Any]) -> Point:
    race_key, program_number = _split_runner_id(_get_text(fields.get("I")))
    timestamp = _get_text(fields.get("T"))
    latitude, longitude = (
        _get_number(fields, "Y", *LATITUDE.valid_range),
        _get_number(fields, "X", *LONGITUDE.valid_range),
    )
    if not latitude or math.isnan(latitude + longitude):
        raise ValueError("The point has no position.")
    speed = _get_number(fields, "V", 0, MAX_REPORTED_SPEED)
    metres_to_go = _get_number(fields, "P", 0, limits.MAX_RACE_METRES)
    numbers = {"X": longitude, "Y": latitude, "V": speed, "P": metres_to_go}
    numbers["SF"] = _get_number(fields, "SF", 0, MAX_REPORTED_SPEED)
    known_numbers = {name: None if math.isnan(value) else value for name, value in numbers.items()}
    line = _ENCODER.encode({"T": timestamp, "I": fields["I"], **known_numbers})
    seconds = gmax.parse_timestamp(timestamp)
    return Point(race_key, program_number, seconds, latitude, longitude, speed, metres_to_go, line)


def _parse_progress(fields: dict[str, Any]) -> ProgressReport:
    race_key, _ = _split_runner_id(_get_text(fields.get("I")) + "01")
    timestamp = _get_text(fields.get("T"))
    running_seconds = _get_number(fields, "R", 0, limits.MAX_RACE_SECONDS)
    warning_bits, field = _get_number(fields, "W", 0, 2**16), fields.get("F") or []
    if math.isnan(running_seconds) or not isinstance(field, list) or len(field) > limits.MAX_RUNNERS:
        raise ValueError("The report's R or F is invalid.")
    bits = 0 if math.isnan(warning_bits) else int(warning_bits)
    numbers = tuple(cell_parsers.parse_program_number(_get_text(number)) for number in field)
    line = _ENCODER.encode(
        {"K": PROGRESS_KIND, "T": timestamp, "I": race_key, "R": running_seconds, "F": numbers, "W": bits}
    )
    return ProgressReport(race_key, gmax.parse_timestamp(timestamp), running_seconds, bits, numbers, line)


@lru_cache(maxsize=1024)
def _split_runner_id(text: str) -> tuple[str, str]:
    runner_id = gmax.parse_runner_id(text)
    return runner_id[:-2], cell_parsers.parse_program_number(runner_id[-2:])


def _get_text(value: Any) -> str:
    if type(value) not in (str, int) or len(text := str(value)) > MAX_TEXT_CHARACTERS or not text.isascii():
        raise ValueError("The value is not short ASCII text.")
    return text


def _get_number(fields: dict[str, Any], name: str, low: float, high: float) -> float:
    """Return `fields[name]`, or NaN unless it is a number from `low` to `high`."""
    value: Any = fields.get(name)
    return float(value) if type(value) in (int, float) and low <= value <= high else math.nan
