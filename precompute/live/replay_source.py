"""A stored race's positions, released at the pace at which they were recorded."""

import math
import time
from collections import Counter, deque

from horace.core.errors import InputError
from horace.core.queries.repository import SnapshotRepository
from horace.precompute import ingest
from horace.precompute.live.messages import Message, Point, RaceDescription
from horace.precompute.live.race_setup import find_stored_race


class ReplaySource:
    def __init__(self, repository: SnapshotRepository, race_id: str, rate: float = 1.0) -> None:
        """Play `race_id` at `rate` times its own pace, from the first call of `read_messages`."""
        self.drop_counts = Counter[str]()
        race_row = find_stored_race(repository, race_id)
        if race_row.get("tier") != "tracking":
            raise InputError(
                f"The cache has no tracked race {race_id}. `horace export races` lists its races."
            )
        self._description = RaceDescription(race_row, is_timed_from_off=True, file_header=None)
        positions = ingest.load_positions(repository.snapshot, race_row["date"])
        starters = repository.load_rides_where(race_row["circuit"], "race_id", race_id)["program_number"]
        positions = positions[(positions["race_id"] == race_id) & positions["program_number"].isin(starters)]
        positions = positions.sort_values("frame", kind="stable")
        seconds = (positions["frame"] - positions["frame"].min()) * race_row["frame_seconds"]
        rows = zip(
            positions["program_number"], seconds, positions["latitude"], positions["longitude"], strict=True
        )
        self._points = deque(Point(race_id, *row, math.nan, math.nan, "") for row in rows)
        self._rate, self._started_at = rate, math.nan

    @property
    def is_exhausted(self) -> bool:
        return not self._points

    def read_messages(self) -> list[Message]:
        if math.isnan(self._started_at):
            self._started_at = time.monotonic()
        return self.take_messages((time.monotonic() - self._started_at) * self._rate)

    def take_messages(self, seconds: float) -> list[Message]:
        """Remove and return the points up to `seconds` after the start."""
        messages: list[Message] = []
        while self._points and self._points[0].seconds <= seconds:
            messages.append(self._points.popleft())
        return messages

    def describe_race(self, race_key: str) -> RaceDescription:
        return self._description
