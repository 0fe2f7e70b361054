"""Builds page URLs, with names percent-encoded. A missing name has no URL."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlencode

import pandas as pd

from horace.dashboard.routing.page_context import PageContext

URL_CACHE_SIZE = 4096  # for each function: a table repeats the same dates and names
# A link with this attribute drops the race filters, which `carryFilters` adds to every other link.
CLEAR_FILTERS: dict[str, Any] = {"data-clear-filters": "true"}


def build_url(path: str, circuit: str = "", **query: Any) -> str:
    """Append `circuit` and `query` to `path` as a query string, omitting empty values."""
    parameters = {
        key: value for key, value in {"circuit": circuit, **query}.items() if value not in (None, "")
    }
    return f"{path}?{urlencode(parameters, safe=',')}" if parameters else path


def build_export_url(table: str, context: PageContext, **options: Any) -> str:
    """Return the URL of an export of the page's circuit and snapshot, as CSV."""
    snapshot_number = context.repository.snapshot.number
    return build_url(f"/api/{table}.csv", context.circuit, **options, snapshot=snapshot_number)


def encode_list(items: Iterable[str]) -> str:
    """Encode `items` as one query value. `PageContext.get_list` is the inverse."""
    return ",".join(item.replace("%", "%25").replace(",", "%2C") for item in items)


@lru_cache(URL_CACHE_SIZE)
def _build_path(page: str, *segments: str) -> str:
    return "/".join(["", page, *(quote(segment, safe="") for segment in segments)])


def build_race_url(race_id: str, t: float | None = None, runners: Iterable[str] = ()) -> str:
    """Return the URL of a replay at `t` seconds, with the program numbers in `runners` selected."""
    seconds = None if t is None or pd.isna(t) else round(float(t), 2)
    return build_url(_build_path("race", race_id), t=seconds, runners=encode_list(runners))


def build_racecard_url(race_id: str) -> str:
    return build_url(_build_path("race", race_id), view="racecard")


def build_meeting_url(track: str, date: str, circuit: str) -> str:
    """Return the URL of a meeting's printable racecards."""
    return build_url(_build_path("racecards", track, date), circuit)


def build_sheet_url(role: str, name: str, circuit: str) -> str:
    """`role` is jockey or trainer."""
    return build_url(_build_path(role, name, "sheet"), circuit)


@lru_cache(URL_CACHE_SIZE)
def build_card_url(track: str, date: str, circuit: str = "") -> str:
    return build_url(_build_path("card", track, date), circuit)


@lru_cache(URL_CACHE_SIZE)
def build_profile_url(page: str, name: str | None, circuit: str) -> str | None:
    return build_url(_build_path(page, name), circuit) if isinstance(name, str) and name else None


def build_jockey_url(name: str | None, circuit: str) -> str | None:
    return build_profile_url("jockey", name, circuit)


def build_horse_url(name: str | None, circuit: str) -> str | None:
    return build_profile_url("horse", name, circuit)


def build_trainer_url(name: str | None, circuit: str) -> str | None:
    return build_profile_url("trainer", name, circuit)
