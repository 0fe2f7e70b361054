"""The options of an export, shared by `horace export`, `/api/<table>` and `read_table`."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Self

import pandas as pd

from horace.core.domain.aefp import DEFAULT_DECAY, MAX_DECAY
from horace.core.errors import InputError
from horace.core.jockeys.decay_interpolation import ESTIMATES
from horace.core.jockeys.leaderboard import RANKING_SCORES, SUBJECT_KEYS
from horace.core.queries.race_filter import FILTER_KEYS, RaceFilter

MAX_EXPORT_DECAY = 0.1  # beyond this, every weight at a first call is too small for a float
NAME_KEYS = ("horse", "jockey", "trainer")
RANKING_KEYS = ("rank", "min", "estimate")
_COMMON_KEYS = ("circuit", "decay")


@dataclass(frozen=True)
class ExportOptions:
    race: str | None = None
    circuit: str | None = None
    decay: float = DEFAULT_DECAY
    race_filter: RaceFilter = field(default_factory=RaceFilter)
    names: Mapping[str, str] = field(default_factory=dict)  # the value that each name column must equal
    rank: str | None = None
    min_rides: int | None = None
    estimate: str | None = None

    @classmethod
    def from_mapping(cls, table: str, values: Mapping[str, Any]) -> Self:
        """Parse the `values` that are not None. Raise `InputError` for any that `table` cannot apply."""
        values = {key: value for key, value in values.items() if value not in (None, "")}
        valid_keys = _list_option_keys(table)
        if "race" in values and "race" not in valid_keys:
            raise InputError(f"The {table} table aggregates whole circuits, so it can't be filtered by race.")
        if invalid_keys := [key for key in values if key not in valid_keys]:
            raise InputError(
                f"The {table} table has no option {invalid_keys[0]!r}. It takes: {', '.join(valid_keys)}."
            )
        options = cls(
            race=values.get("race"),
            circuit=values.get("circuit"),
            decay=_parse_number(values, "decay", float, DEFAULT_DECAY),
            race_filter=RaceFilter.from_mapping(values | _parse_dates(values)),
            names={key: values[key] for key in NAME_KEYS if key in values},
            rank=_parse_choice(values, "rank", RANKING_SCORES),
            min_rides=_parse_number(values, "min", int, None),
            estimate=_parse_choice(values, "estimate", ESTIMATES),
        )
        max_decay = MAX_DECAY if options.selects_leaderboard(table) else MAX_EXPORT_DECAY
        if not 0 <= options.decay <= max_decay:
            raise InputError(f"The decay must be from 0 to {max_decay}. The default is {DEFAULT_DECAY}.")
        return options

    def selects_leaderboard(self, table: str) -> bool:
        """Return whether `table` is a leaderboard. With no filter or ranking, `jockeys` is whole careers."""
        if table == "jockeys":
            return bool(self.race_filter or self.rank or self.estimate or self.min_rides is not None)
        return table in SUBJECT_KEYS

    def validate_filter(self, races: pd.DataFrame) -> None:
        """Raise `InputError` for a filter value that is malformed, or that none of `races` has."""
        values = {key: value for key, value in asdict(self.race_filter).items() if value}
        for key in ("track", "surface", "going"):
            if key in values:
                _parse_choice(values, key, sorted(races[key].dropna().unique()))
        for key, keywords, unit in (
            ("distance", ("sprint", "route"), "whole metres"),
            ("season", ("recent", "all"), "a year"),
        ):
            if key in values and values[key] not in keywords and not values[key].isdecimal():
                raise InputError(f"The {key} must be {unit}, {' or '.join(keywords)}, not {values[key]!r}.")


def _list_option_keys(table: str) -> tuple[str, ...]:
    if table == "metrics":
        return _COMMON_KEYS
    if table in SUBJECT_KEYS:
        return (*_COMMON_KEYS, *FILTER_KEYS, *RANKING_KEYS)
    return ("race", *_COMMON_KEYS, *FILTER_KEYS, *(NAME_KEYS if table == "rides" else ()))


def _parse_number(values: Mapping[str, Any], key: str, number_type: type, default: Any) -> Any:
    try:
        return number_type(values[key]) if key in values else default
    except ValueError:
        kind = "a whole number" if number_type is int else "a number"
        raise InputError(f"The option {key} must be {kind}, not {values[key]!r}.") from None


def _parse_choice(values: Mapping[str, Any], key: str, choices: Collection[str]) -> str | None:
    if key in values and values[key] not in choices:
        raise InputError(f"There is no {key} {values[key]!r}. Choose one of: {', '.join(choices)}.")
    return values.get(key)


def _parse_dates(values: Mapping[str, Any]) -> dict[str, str]:
    dates = {}
    for key in values.keys() & {"since", "until"}:
        try:
            dates[key] = date.fromisoformat(str(values[key])).isoformat()
        except ValueError:
            raise InputError(f"The option {key} must be a date as YYYY-MM-DD, not {values[key]!r}.") from None
    return dates
