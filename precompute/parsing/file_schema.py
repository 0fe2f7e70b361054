"""How a reader declares a kind of file, and the result of parsing one."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

import pandas as pd

from horace.core.domain import statuses
from horace.precompute.parsing import cell_parsers, limits
from horace.precompute.parsing.options import ReadOptions

MAX_EXAMPLES = 3
MAX_QUOTED_CHARACTERS = 40


def format_examples(cells: pd.Series) -> str:
    """The first distinct values of `cells`, each with its row number."""
    examples = cells.drop_duplicates().head(MAX_EXAMPLES).items()
    return ", ".join(f"row {row:,} has {str(cell)[:MAX_QUOTED_CHARACTERS]!r}" for row, cell in examples)


@dataclass(frozen=True)
class ColumnSpec:
    parse: Callable[[str], Any]
    valid_range: tuple[float, float] = (-inf, inf)  # any other number is noted, and left unknown
    sentinels: tuple[float, ...] = ()  # the feed's own ways of saying "unknown"
    aliases: tuple[str, ...] = ()
    is_key: bool = False  # every row must have a value
    is_streamed: bool = False  # it changes with every position, so it is streamed
    max_grouped_value: float = inf  # above it, 804.672 has a decimal mark and not a thousands separator
    fallback_parse: Callable[[str], float] | None = None  # for a cell that `parse` rejects, such as 1m2f

    @property
    def is_numeric(self) -> bool:
        return inspect.signature(self.parse).return_annotation is float


@dataclass(frozen=True)
class ParseWarning:
    kind: str  # skipped, repaired, unknown or set aside
    text: str
    races: tuple[str, ...] = ()


@dataclass
class ParseResult:
    """One file's contents. Tables are indexed by the file's row, and hold only text and floats."""

    options: ReadOptions
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    warnings: list[ParseWarning] = field(default_factory=list)
    positions: pd.DataFrame | None = None  # from a feed that is not streamed
    runners: pd.DataFrame | None = None  # from one that is: each row's race_id and program_number

    def add_warning(self, kind: str, count: int, text: str, races: Iterable[str] = ()) -> None:
        if count:
            self.warnings.append(ParseWarning(kind, f"{text}: {count:,}", tuple(sorted(set(races)))))

    def add_cell_warning(self, cells: pd.Series, problem: str, remedy: str = "") -> None:
        """Report that `cells`, indexed by row, are left unknown."""
        if len(cells):
            text = f"Rows where {problem}: {len(cells):,} ({format_examples(cells)})"
            self.warnings.append(ParseWarning("unknown", f"{text}. {remedy}" if remedy else text))

    def reject_race(self, race_id: str, reason: str) -> None:
        if race_id not in self.rejected_race_ids:
            self.warnings.append(ParseWarning("set aside", reason, (race_id,)))

    @property
    def rejected_race_ids(self) -> set[str]:
        return {note.races[0] for note in self.warnings if note.kind == "set aside"}


@dataclass(frozen=True)
class FileSchema:
    name: str
    required: Mapping[str, ColumnSpec]
    optional: Mapping[str, ColumnSpec]
    convert: Callable[[pd.DataFrame, ParseResult], None]  # given every declared column, typed
    headerless_columns: tuple[str, ...] = ()  # in order, if the feed publishes it without a header
    ignored_pattern: str = ""  # matches the normalized names of the feed's columns that are not needed
    is_batchable: bool = False  # its files list whole races, so many small ones can be parsed as one

    @property
    def columns(self) -> dict[str, ColumnSpec]:
        return {**self.required, **self.optional}


LATITUDE = ColumnSpec(cell_parsers.parse_number, (-80, 84), aliases=("lat", "latitude_deg"), is_streamed=True)
LONGITUDE = ColumnSpec(
    cell_parsers.parse_number, (-180, 180), aliases=("lon", "lng", "long", "longitude_deg"), is_streamed=True
)
PLACE = ColumnSpec(cell_parsers.parse_place, (cell_parsers.VOID, limits.MAX_RUNNERS), sentinels=(0, 99, 999))
DRAW = ColumnSpec(cell_parsers.parse_integer, (1, limits.MAX_RUNNERS), sentinels=(0, 99, 999))
TEXT = ColumnSpec(cell_parsers.parse_text)
DISTANCE = ColumnSpec(
    cell_parsers.parse_grouped_number, sentinels=(0,), max_grouped_value=2 * limits.MAX_RACE_METRES
)  # in metres or yards

_STATUSES = {code: status for status, code in cell_parsers.STATUS_CODES.items()} | {
    cell_parsers.NEGATIVE_PLACE: statuses.DID_NOT_FINISH
}
WIRE_COLUMNS = ["wire_latitude_1", "wire_longitude_1", "wire_latitude_2", "wire_longitude_2"]
SIMULATED_TRACK_PREFIX, SIMULATED_CIRCUIT = "SIM", "Simulated"
MIN_FEED_FIELD_SIZE = 3  # fewer rows in a feed's schema are a user's correction, not the whole field


def build_race_keys(track: pd.Series, date: pd.Series, number: pd.Series) -> pd.DataFrame:
    race_id = track + "-" + date + "-" + number.astype(int).astype("str")
    return pd.DataFrame({"race_id": race_id, "track": track, "date": date, "number": number})


def split_statuses(starts: pd.DataFrame, result: ParseResult) -> pd.DataFrame:
    """Move the status codes that `parse_place` returns from the place columns to `status`."""
    places = starts.filter(["finish", "official_finish"])
    status = places.where(places < 0).max(axis=1).map(_STATUSES).astype("str")
    is_scratched = status == statuses.SCRATCHED
    result.add_warning("skipped", is_scratched.sum(), "Scratched horses", starts["race_id"][is_scratched])
    is_negative = (places == cell_parsers.NEGATIVE_PLACE).any(axis=1)
    result.add_warning(
        "repaired",
        is_negative.sum(),
        "Negative places, read as non-finishers",
        starts["race_id"][is_negative],
    )
    return starts.assign(**places.where(places > 0), status=status)


def flag_whole_fields(starts: pd.DataFrame) -> pd.DataFrame:
    """Set `complete` for a feed that always lists every runner of a race."""
    field_size = starts.groupby("race_id")["program_number"].transform("nunique")
    return starts.assign(complete=(field_size >= MIN_FEED_FIELD_SIZE).astype(float))
