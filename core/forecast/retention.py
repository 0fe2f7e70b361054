"""Which stored forecasts a job keeps: those frozen by a result, and those of cards with only scratchings."""

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.results import has_result
from horace.core.forecast.constants import PACE_MAP_COLUMNS
from horace.core.forecast.past_performances import CARD_COLUMNS, RACE_COLUMNS

# Without the columns that a scratching changes for the other runners.
_INPUT_COLUMNS = sorted({*CARD_COLUMNS, *RACE_COLUMNS} - {"runners", "odds", "market_probability", "entry"})


def select_frozen_forecasts(stored: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """The rows of `stored` for races that have any result and no added or replaced horse."""
    if stored.empty:
        return stored
    forecasts = runs.loc[has_result(runs), [*RIDE_KEY, "horse"]].merge(stored, on=RIDE_KEY, how="left")
    horse = forecasts.pop("horse")
    forecast_horse = forecasts.get("forecast_horse", horse)  # format 1 did not store it
    was_forecast = forecasts["strength"].notna() & (forecast_horse.fillna("") == horse.fillna(""))
    return forecasts[was_forecast.groupby(forecasts["race_id"]).transform("all")]


def restore_frozen_pace_maps(
    pace_map: pd.DataFrame, frozen: pd.DataFrame, runs: pd.DataFrame
) -> pd.DataFrame:
    """`pace_map`, indexed like `runs`, with the values of `frozen` where they describe the same field.

    A race keeps its new values if it was frozen without a pace map, or if a runner was scratched since.
    """
    if frozen.empty or "lead_probability" not in frozen:
        return pace_map
    stored = runs[RIDE_KEY].merge(frozen, on=RIDE_KEY, how="left")[PACE_MAP_COLUMNS].astype(np.float32)
    is_same_field = np.isclose(stored["lead_probability"].groupby(runs["race"]).transform("sum"), 1)
    return pace_map.mask(pd.Series(is_same_field, runs.index), stored, axis=0)


def hash_cards(runs: pd.DataFrame, result_hashes: pd.Series) -> pd.DataFrame:
    """For each runner in a race with no result, an `input_hash` of its card and of all earlier days' results.

    `result_hashes` has a hash of each date's races that have a result.
    """
    cards = runs[~has_result(runs)]
    earlier_hashes = result_hashes.cumsum() - result_hashes
    inputs = cards[_INPUT_COLUMNS].assign(history=earlier_hashes.loc[cards["date"]].to_numpy())
    return cards[RIDE_KEY].assign(input_hash=hash_pandas_object(inputs, index=False))


def select_scratched_cards(
    stored: pd.DataFrame, previous: pd.DataFrame, current: pd.DataFrame
) -> pd.DataFrame:
    """The races of `previous` that differ from `current` only by scratchings. Both are from `hash_cards`.

    Keeping their `stored` scores redistributes a scratched runner's probability in proportion.
    """
    if previous.empty or stored.empty:
        return current[:0]
    # A reinstated runner has no stored score.
    unchanged_counts = current.merge(previous).merge(stored[RIDE_KEY])["race_id"].value_counts()
    current_counts = previous["race_id"].map(current["race_id"].value_counts())
    previous_counts = previous.groupby("race_id")["race_id"].transform("size")
    return previous[
        (previous["race_id"].map(unchanged_counts) == current_counts) & (current_counts < previous_counts)
    ]
