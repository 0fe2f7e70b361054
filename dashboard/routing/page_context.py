"""The inputs of a layout or callback: the URL's parameters, the circuit, the units and the repository."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from urllib.parse import unquote

from horace.core.queries.repository import SnapshotRepository

MAX_QUOTED_CHARACTERS = 60
CONTEXT_STORE_ID = "view"  # the dcc.Store that holds `PageContext.to_store_data()`


@dataclass(frozen=True)
class PageContext:
    """The `get_*` methods parse a query parameter, and return a default where it is missing or invalid."""

    circuit: str
    units: str  # "imperial" or "metric"
    path: dict[str, str]  # the path parameters, which no query parameter can override
    query: dict[str, str]  # the query parameters at the time that the page was rendered
    repository: SnapshotRepository
    # A message for each invalid query parameter that was read, which the router displays.
    query_errors: dict[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def from_store_data(cls, store_data: dict[str, Any], repository: SnapshotRepository) -> PageContext:
        return cls(
            store_data["circuit"], store_data["units"], store_data["path"], store_data["query"], repository
        )

    def to_store_data(self) -> dict[str, Any]:
        """Return the fields as JSON values, with the snapshot's number in place of the repository."""
        return {
            "circuit": self.circuit,
            "units": self.units,
            "path": self.path,
            "query": self.query,
            "snapshot": self.repository.snapshot.number,
        }

    def get_text(self, key: str) -> str:
        return self.query.get(key, "").strip()

    def get_list(self, key: str) -> list[str]:
        """Return the items of a comma-separated value. A comma inside an item is encoded as %2C."""
        return [unquote(item) for item in self.get_text(key).split(",") if item]

    def get_choice(self, key: str, choices: Iterable[str], default: str = "") -> str:
        if self.get_text(key) in set(choices):
            return self.get_text(key)
        self._record_error(key, "is not one of the choices here, so it was ignored")
        return default

    def get_number(self, key: str, default: float, low: float = -math.inf, high: float = math.inf) -> float:
        """Return the value clamped to [`low`, `high`], or `default` if it is not a finite number."""
        try:
            value = float(self.get_text(key))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            self._record_error(key, "is not a number, so it was ignored")
            return default
        clamped = min(max(value, low), high)
        if clamped != value:
            self._record_error(key, f"is out of range, so {clamped:g} was used")
        return clamped

    def get_date(self, key: str) -> str:
        """Return the value as YYYY-MM-DD, or "" if it is not an ISO date."""
        try:
            return date.fromisoformat(self.get_text(key)).isoformat()
        except ValueError:
            self._record_error(key, "is not a date written as YYYY-MM-DD, so it was ignored")
            return ""

    def _record_error(self, key: str, problem: str) -> None:
        if text := self.get_text(key):
            self.query_errors[key] = f"{key}={text[:MAX_QUOTED_CHARACTERS]} {problem}."
