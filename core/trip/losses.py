"""Each runner's margin, and the metres that it lost against its race's median trip."""

import numpy as np
import pandas as pd

from horace.core.domain.frame_series import divide_or_nan
from horace.core.units import LENGTH_M

LOSS_COLUMNS = ["start_lost_m", "wide_lost_m", "traffic_lost_m", "pace_lost_m"]
MIN_REPORTED_LOSS_M = LENGTH_M / 2


def add_trip_losses(rides: pd.DataFrame) -> pd.DataFrame:
    """Return `rides`, which must hold whole races, with these columns. Each is NaN without its inputs.

    wide_lost_m      ground lost on turns, minus the race's median; negative if saved
    pace_lost_m      the pace upgrade minus the race's median, so that a slowly run race is no one's loss
    trip_lost_m      the sum of the LOSS_COLUMNS that are measured
    behind_winner_m  the margin, where the winner's finish was observed
    extra_m          metres run minus the winner's
    level_beaten_m   the margin behind the winner with ground lost subtracted from both
    """
    race_ids, beaten_m, ground_lost_m = rides["race_id"], rides["beaten_m"], rides["ground_lost_m"]

    def subtract_median(values: pd.Series) -> pd.Series:
        groups = values.groupby(race_ids)
        return (values - groups.transform("median")).where(groups.transform("count") > 1)

    # A feed may give margins for all but the winner.
    is_winner_without_margin = (
        (rides["finish"] == 1) & (rides["faults"] == "") & beaten_m.notna().groupby(race_ids).transform("any")
    )
    margin_m = beaten_m.mask(is_winner_without_margin & beaten_m.isna(), 0)
    rides = rides.assign(
        wide_lost_m=subtract_median(ground_lost_m),
        pace_lost_m=subtract_median(rides["pace_upgrade_m"]),
        behind_winner_m=np.maximum(subtract_winner(rides, margin_m), 0),
        extra_m=subtract_winner(rides, rides["metres_run"]),
        level_beaten_m=subtract_winner(rides, beaten_m - ground_lost_m),
    )
    return rides.assign(trip_lost_m=rides[LOSS_COLUMNS].sum(axis=1, min_count=1))


def select_winner_values(rides: pd.DataFrame, values: pd.Series) -> pd.Series:
    """Return for each ride the value of its race's winner, which is the mean in a dead heat."""
    # A race's page calls this a dozen times, and numpy is several times faster than a pandas groupby.
    race_indexes, race_ids = rides["race_id"].array.factorize()
    numbers = values.to_numpy(float)
    is_counted = (rides["finish"].to_numpy(float) == 1) & ~np.isnan(numbers)
    sums, counts = (
        np.bincount(race_indexes[is_counted], weights, len(race_ids))
        for weights in (numbers[is_counted], None)
    )
    return pd.Series(divide_or_nan(sums.astype(float), counts.astype(float))[race_indexes], values.index)


def subtract_winner(rides: pd.DataFrame, values: pd.Series) -> pd.Series:
    return values - select_winner_values(rides, values)
