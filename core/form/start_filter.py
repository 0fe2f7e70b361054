"""A user's selection of starts, by attributes that were known before the race."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from horace.core.domain.user_columns import USER_PREFIX, list_user_columns

# Columns of the start table. No column that depends on the start's own race day may be listed.
CATEGORY_KEYS = (
    *("track", "course", "distance", "going", "race_type", "rail", "draw", "style"),
    *("last_result", "last_style", "jockey", "trainer", "year"),
)
# For each numeric column, the lower bounds of its bands after the first. With none, each value is a group.
RANGE_BANDS: dict[str, tuple[float, ...]] = {
    "odds": (1, 2, 4, 8, 16, 33),
    "days_off": (8, 15, 29, 57, 181),
    "stall": (),
    "runners": (),
    "last_lost_lengths": (0, 1, 2, 4),
    "last_upgrade_lengths": (0, 0.5, 1, 2),
}
USER_BAND_COUNT = 5
UNKNOWN_GROUP = "Unknown"


@dataclass(frozen=True)
class StartFilter:
    """A start matches if it meets every condition. A null value, or a missing column, meets none."""

    categories: tuple[tuple[str, tuple[str, ...]], ...] = ()  # (key, accepted values)
    ranges: tuple[tuple[str, float, float], ...] = ()  # (key, minimum, maximum), inclusive
    since: str = ""
    until: str = ""

    def __post_init__(self) -> None:
        for key in self.list_keys():
            if key not in (*CATEGORY_KEYS, *RANGE_BANDS) and not key.startswith(USER_PREFIX):
                raise ValueError(f"The filter key {key!r} is not an attribute known before the race.")

    @classmethod
    def from_conditions(
        cls,
        categories: Mapping[str, Sequence[str]],
        ranges: Mapping[str, tuple[float, float]] | None = None,
        since: str = "",
        until: str = "",
    ) -> Self:
        """Empty lists and unbounded ranges are omitted."""
        return cls(
            tuple((key, tuple(values)) for key, values in categories.items() if values),
            tuple(
                (key, *bounds) for key, bounds in (ranges or {}).items() if bounds != (-math.inf, math.inf)
            ),
            since,
            until,
        )

    def list_keys(self) -> list[str]:
        return [key for key, _ in self.categories] + [key for key, _, _ in self.ranges]

    def drop_odds_and_dates(self) -> Self:
        """The conditions that a runner can meet on the morning of any race day."""
        return replace(
            self, ranges=tuple(item for item in self.ranges if item[0] != "odds"), since="", until=""
        )

    def compute_mask(self, starts: pd.DataFrame) -> np.ndarray:
        dates = starts["date"].cat.categories
        is_date_selected = (dates >= self.since) & (dates <= (self.until or "9999"))
        mask = is_date_selected[starts["date"].cat.codes]
        for key, values in self.categories:
            mask &= key in starts and starts[key].isin(values).to_numpy()
        for key, minimum, maximum in self.ranges:
            mask &= is_range_key(starts, key) and starts[key].between(minimum, maximum).to_numpy()
        return mask


def is_range_key(starts: pd.DataFrame, key: str) -> bool:
    return key in starts and pd.api.types.is_numeric_dtype(starts[key])


def list_filter_keys(starts: pd.DataFrame) -> list[str]:
    """The keys that have a value in `starts`."""
    keys = [*CATEGORY_KEYS, *RANGE_BANDS, *list_user_columns(starts)]
    return [key for key in keys if starts[key].notna().any()]


def assign_groups(starts: pd.DataFrame, key: str) -> pd.Series:
    """Each start's group as a categorical of text: its value or its band, or `UNKNOWN_GROUP`."""
    values = starts[key]
    if is_range_key(starts, key):
        bounds = RANGE_BANDS.get(key, ())
        if key not in RANGE_BANDS and values.nunique() > 2 * USER_BAND_COUNT:
            quantiles = values.quantile(
                np.arange(1, USER_BAND_COUNT) / USER_BAND_COUNT, interpolation="lower"
            )
            bounds = tuple(quantiles.unique())
        if bounds:
            texts = [f"{bound:.15g}" for bound in bounds]
            inner_labels = [f"{low} to under {high}" for low, high in pairwise(texts)]
            labels = [f"Under {texts[0]}", *inner_labels, f"{texts[-1]} or more"]
            values = pd.cut(values, [-np.inf, *bounds, np.inf], right=False, labels=labels)
        else:
            values = values.astype("category").cat.rename_categories(lambda value: f"{value:.15g}")
    if UNKNOWN_GROUP not in values.cat.categories:
        values = values.cat.add_categories(UNKNOWN_GROUP)
    return values.fillna(UNKNOWN_GROUP)
