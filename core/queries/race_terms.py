"""Parses the terms of a search that identify races: a date, a track and a race number."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from horace.core.domain.tracks import TRACKS_BY_CODE
from horace.core.queries.text_matching import normalize_text

MIN_TRACK_PREFIX_LENGTH = 4  # a shorter prefix is more often the start of a horse's name

_MONTH_NUMBERS = {
    name[:length].lower(): f"{number:02}"
    for number, name in enumerate(calendar.month_name)
    for length in range(3, len(name) + 1)
}
_YEAR, _NUMBER = r"(?P<year>(?:19|20)\d\d)", r"\d\d?"
_DAY = rf"(?P<day>{_NUMBER})(?:st|nd|rd|th)?"
_MONTH_NAME = f"(?P<month>{'|'.join(_MONTH_NUMBERS)})"
_DATE_PATTERNS = [  # on normalized text, the most specific first
    re.compile(f" {pattern} ")
    for pattern in (
        f"{_YEAR} (?P<month>{_NUMBER}) {_DAY}",
        f"{_DAY} {_MONTH_NAME}(?: {_YEAR})?",
        f"{_MONTH_NAME} {_DAY}(?: {_YEAR})?",
        f"{_DAY} (?P<month>{_NUMBER})(?P<is_ambiguous>) {_YEAR}",
        f"{_MONTH_NAME} {_YEAR}",
        f"{_YEAR} (?P<month>[01]\\d)",
        _YEAR,
    )
]
_RACE_NUMBER_PATTERN = re.compile(r" (?:race |r)(\d{1,4}) ")


@dataclass(frozen=True)
class RaceTerms:
    date_pattern: str  # a regular expression for ISO dates, or ""
    tracks: tuple[str, ...]
    number: int | None
    other_terms: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.date_pattern or self.tracks or self.number is not None)

    def select_races(self, races: pd.DataFrame) -> pd.DataFrame:
        if self.date_pattern:
            races = races[races["date"].str.fullmatch(self.date_pattern)]
        if self.tracks:
            races = races[races["track"].isin(self.tracks)]
        return races if self.number is None else races[races["number"] == self.number]


def parse_race_terms(terms: list[str], track_names: Mapping[str, str]) -> RaceTerms:
    """`terms` are normalized. `track_names` maps the code of each track that may match to its name."""
    text, number = f" {' '.join(terms)} ", None
    if match := _RACE_NUMBER_PATTERN.search(text):
        text, number = text.replace(match[0], " ", 1), int(match[1])
    text, date_pattern = _extract_date(text)
    other_terms, tracks = _extract_tracks(text.split(), track_names)
    is_number = len(other_terms) == 1 and other_terms[0].isdecimal() and len(other_terms[0]) <= 4
    if is_number and number is None and (date_pattern or tracks):  # as at the end of a race id
        number = int(other_terms.pop())
    return RaceTerms(date_pattern, tracks, number, tuple(other_terms))


def _extract_date(text: str) -> tuple[str, str]:
    """Return `text` without its date, and the date's pattern. 6/8/2019 matches in both orders."""
    match = next(filter(None, (pattern.search(text) for pattern in _DATE_PATTERNS)), None)
    if match is None:
        return text, ""
    parts = {key: value for key, value in match.groupdict().items() if value is not None}
    year, month, day = (parts.get(key, r"\d+").zfill(2) for key in ("year", "month", "day"))
    month = _MONTH_NUMBERS.get(month, month)
    month_and_day = f"(?:{month}-{day}|{day}-{month})" if "is_ambiguous" in parts else f"{month}-{day}"
    return text.replace(match[0], " ", 1), f"{year}-{month_and_day}"


def _extract_tracks(terms: list[str], track_names: Mapping[str, str]) -> tuple[list[str], tuple[str, ...]]:
    """Remove the longest run of `terms` that is a track's code or starts its name, and return the codes."""
    spellings = {code: (normalize_text(code), normalize_text(name)) for code, name in track_names.items()}
    local_codes = {
        normalize_text(TRACKS_BY_CODE[code].local_name): code for code in track_names.keys() & TRACKS_BY_CODE
    }
    for length in range(len(terms), 0, -1):
        for start in range(len(terms) - length + 1):
            phrase = " ".join(terms[start : start + length])
            prefix = f" {phrase}" if len(phrase) >= MIN_TRACK_PREFIX_LENGTH else f" {phrase} "
            codes = tuple(
                code
                for code, (code_text, name) in spellings.items()
                if code_text == f" {phrase} "
                or name.startswith(prefix)
                or local_codes.get(f" {phrase} ") == code
            )
            if codes:
                return terms[:start] + terms[start + length :], codes
    return terms, ()
