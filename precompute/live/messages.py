"""The messages of a live feed, and the protocol of their sources."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import pandas as pd


class Point(NamedTuple):
    """One fix of one runner. `speed` and `metres_to_go` are NaN if the feed lacks them."""

    race_key: str  # the source's own id for the race
    program_number: str
    seconds: float  # since the off if `RaceDescription.is_timed_from_off`, and otherwise since the epoch
    latitude: float
    longitude: float
    speed: float
    metres_to_go: float
    line: str  # the fix as a line of a file that the job reads


class ProgressReport(NamedTuple):
    race_key: str
    seconds: float
    running_seconds: float  # since the off, and 0 before it
    warning_bits: int
    program_numbers: tuple[str, ...]  # the field, or empty if it is not given
    line: str


type Message = Point | ProgressReport


@dataclass(frozen=True)
class RaceDescription:
    """What a source knows of a race besides its messages. A loaded card supplies the rest."""

    race_row: dict[str, Any]  # columns of `races`: at least race_id, track, date and number
    is_timed_from_off: bool = False
    starts: pd.DataFrame | None = None
    file_header: str | None = ""  # precedes the lines in the job's input. None: the race is not archived


class Source(Protocol):
    drop_counts: Counter[str]  # by reason

    @property
    def is_exhausted(self) -> bool: ...

    def read_messages(self) -> list[Message]:
        """Return the messages that have arrived since the last call, without blocking."""

    def describe_race(self, race_key: str) -> RaceDescription: ...
