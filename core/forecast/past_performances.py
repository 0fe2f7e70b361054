"""Performance measures of each run, for use as history. No measure depends on a later day."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from horace.core.forecast.history import History
from horace.core.units import LENGTH_M

# Pairs of a feature id and that feature's value for every run.
FeatureColumns = Iterator[tuple[str, np.ndarray | pd.Series]]

RACE_COLUMNS = [
    "race_id", "track", "number", "distance_m", "surface", "course", "softness", "race_class", "purse",
    "rail_position",
]  # fmt: skip
# No age or official rating: Hong Kong's files give them only for horses that went on racing for years.
CARD_COLUMNS = [
    "race_id", "program_number", "date", "runners", "horse", "jockey", "trainer", "weight_kg",
    "horse_weight_kg", "draw", "draw_inferred", "odds", "entry", "market_probability",
]  # fmt: skip
RESULT_COLUMNS = [
    "finish", "finished", "target", "win_share", "win_return", "place_return", "finish_seconds", "beaten_m",
    "early_position", "late_speed", "ground_lost_m", "finishing_speed_pct", "par_finishing_speed_pct",
    "pace_upgrade_m",
]  # fmt: skip

PLACE_COUNT = 3
MAX_BEATEN_M = 12 * LENGTH_M  # a horse beaten further has been eased, so the margin is clipped
MAX_SPEED_DEFICIT_PCT = 4.0  # the corresponding limit, in percent of the field's median speed
DAY_PRIOR_RACES = 2  # shrinks the track variant of a day that has few races


def build_past_performances(rides: pd.DataFrame) -> pd.DataFrame:
    """`rides` sorted by date, with integer `race` and `day` codes and each run's performance measures."""
    runs = rides.sort_values(["date", "race_id", "program_number"], ignore_index=True)
    runs["race"] = pd.factorize(runs["race_id"])[0]
    runs["day"] = runs["date"].to_numpy().astype("datetime64[D]").astype(np.int64)
    runs["draw"] = runs["draw"].mask(runs["draw_inferred"])  # not known before the race
    has_result = runs["win_share"].notna()
    runs["rivals_beaten"] = 1 - runs["target"].clip(upper=1)
    is_unplaced = runs["finish"].isna() & runs["target"].notna()
    is_placed = runs["finish"] <= PLACE_COUNT
    may_be_placed = is_unplaced & (is_placed.groupby(runs["race"]).transform("sum") < PLACE_COUNT)
    runs["placed"] = is_placed.astype(float).where(has_result & ~may_be_placed)
    return_at_odds = sum_over_entry(runs, runs["win_share"]) * (runs["odds"] + 1)
    runs["win_return"] = runs["win_return"].fillna(return_at_odds)
    has_returns = runs["win_return"].notna().groupby(runs["race"]).transform("any")
    runs.loc[is_unplaced & has_returns & (sum_over_entry(runs, runs["win_share"]) == 0), "win_return"] = 0.0
    # The normal score of the place, so that winning a larger field scores higher.
    runs["performance"] = ndtri((runs["rivals_beaten"] * (runs["runners"] - 1) + 0.5) / runs["runners"])
    runs["margin"] = -center_within_race(runs, runs["beaten_m"].clip(upper=MAX_BEATEN_M)) / LENGTH_M
    # The margins of a partial result are the leaders' only, so their mean is not the field's.
    lacks_margin = is_unplaced & runs["beaten_m"].isna()
    runs["margin"] = runs["margin"].mask(lacks_margin.groupby(runs["race"]).transform("any"))
    runs["support"] = center_within_race(runs, np.log(runs["market_probability"])).where(has_result)
    runs["late_pace"] = _compute_relative_speed_pct(runs, runs["late_speed"])
    runs["ground_lost"] = center_within_race(runs, runs["ground_lost_m"])
    return runs


def sum_over_entry(runs: pd.DataFrame, values: pd.Series) -> pd.Series:
    """`values` summed over each coupled entry, since a bet covers every runner of the entry."""
    if not (is_coupled := runs["entry"].notna()).any():
        return values
    entry_sums = values[is_coupled].groupby([runs["race_id"], runs["entry"]]).transform("sum", min_count=1)
    return values.mask(is_coupled, entry_sums)


def center_within_race(runs: pd.DataFrame, values: np.ndarray | pd.Series) -> pd.Series:
    """`values` minus the mean of each race."""
    values, race = np.asarray(values, dtype=float), runs["race"].to_numpy()
    is_known = ~np.isnan(values)
    means = np.bincount(race, np.where(is_known, values, 0)) / np.maximum(np.bincount(race, is_known), 1)
    return pd.Series(values - means[race], runs.index, copy=False)


def _compute_relative_speed_pct(runs: pd.DataFrame, speed: pd.Series) -> pd.Series:
    median_speed = speed.groupby(runs["race"]).transform("median")
    return (100 * (speed / median_speed - 1)).clip(-2 * MAX_SPEED_DEFICIT_PCT, 2 * MAX_SPEED_DEFICIT_PCT)


def compute_causal_speed_figure(runs: pd.DataFrame, history: History) -> pd.Series:
    """Percent faster than par, adjusted for the track variant. Par uses earlier days only."""
    speed = 100 * np.log(runs["distance_m"] / runs["finish_seconds"])
    median_speed = speed.groupby(runs["race"]).transform("median")
    is_first_row = ~runs["race"].duplicated()
    course = runs["course"].fillna("")
    history.add_column("race_speed", median_speed.where(is_first_row))
    over_par = median_speed - history.group_by("timed_course").compute_mean("race_speed")
    by_meeting = over_par.where(is_first_row).groupby([runs["day"], runs["track"], course])
    track_variant = by_meeting.transform("sum") / (by_meeting.transform("count") + DAY_PRIOR_RACES)
    return over_par - track_variant + (speed - median_speed).clip(lower=-MAX_SPEED_DEFICIT_PCT)
