"""What a user can tell the readers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from horace.core.errors import InputError

DATE_ORDERS = ("day-first", "month-first", "year-first")
FRAME_SECONDS_RANGE = (0.01, 3.0)


@dataclass(frozen=True)
class ReadOptions:
    frame_seconds: float | None = None  # for feeds that count frames and do not time them
    date_order: str | None = None  # settles dates such as 01/02/2019

    def __post_init__(self) -> None:
        low, high = FRAME_SECONDS_RANGE
        if self.frame_seconds is not None and not low <= self.frame_seconds <= high:
            raise InputError(f"--frame-seconds must be from {low:g} to {high:g}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order must be {' or '.join(DATE_ORDERS)}.")

    def to_document(self) -> dict[str, object]:
        """The options that are set, under their stored names."""
        values = {"frame_seconds": self.frame_seconds, "date_order": self.date_order}
        return {name: value for name, value in values.items() if value is not None}

    def with_defaults(self, stored: Mapping[str, Any]) -> Self:
        """Fill the options that are not set from `stored`, the options that a file was last read with."""
        values = {**stored, **self.to_document()}
        return type(self)(frame_seconds=values.get("frame_seconds"), date_order=values.get("date_order"))
