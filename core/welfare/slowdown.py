"""The slowdown score: how much slower than its field, and than its own habit, a runner closed."""

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in

OWN_RUN_COUNT = 5  # earlier runs that show how the horse usually closes
MIN_FIELD_SIZE = 3  # timed over the last section, for a median that one horse cannot set
MAX_USUAL_DEFICIT_PCT = 10.0  # so that one collapse does not excuse the next
MAX_SCORE = 100.0  # also the score of a runner that stopped
FLAG_SCORE = 12.0  # about the worst 1% of runs on the flat
EASED_SPEED_RATIO = 0.9  # of the field's median speed at the same point of the course


def add_slowdown_scores(
    rides: pd.DataFrame, splits: pd.DataFrame, earlier_runs: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Add `closing_deficit_pct`, and `slowdown_score`: that less the horse's usual one. Higher is worse.

    The deficit is the log ratio of its time over the last section to the field's median, which carries the
    race's pace and going. `rides` needs RIDE_KEY, `date`, `horse` and `finished`, and `splits` RIDE_KEY,
    `metres_to_go` and `seconds`. `earlier_runs` is an earlier result of this function. No score depends on a
    later day.
    """
    timed = splits.dropna(subset="seconds")
    last_call_m = (
        timed["metres_to_go"].where(timed["metres_to_go"] > 0).groupby(timed["race_id"]).transform("min")
    )
    at_wire, at_last_call = (
        rides[RIDE_KEY]
        .merge(timed[is_call], how="left", on=RIDE_KEY)["seconds"]
        .astype(float)
        .set_axis(rides.index)
        for is_call in (timed["metres_to_go"] == 0, timed["metres_to_go"] == last_call_m)
    )
    seconds = (at_wire - at_last_call).where(at_wire > at_last_call)
    by_race = seconds.groupby(rides["race_id"])
    deficit_pct = 100 * np.log(seconds / by_race.transform("median")).where(
        by_race.transform("count") >= MIN_FIELD_SIZE
    )
    rides = rides.assign(closing_deficit_pct=deficit_pct)
    scores = (deficit_pct - _compute_usual_deficits(rides, earlier_runs)).clip(upper=MAX_SCORE)
    has_stopped = ~rides["finished"].fillna(True).astype(bool) & seconds.isna()
    return rides.assign(slowdown_score=scores.mask(has_stopped & (by_race.transform("count") > 0), MAX_SCORE))


def _compute_usual_deficits(rides: pd.DataFrame, earlier_runs: pd.DataFrame | None) -> pd.Series:
    """The mean over each horse's previous runs, with one more run at the field's median as a prior."""
    runs = rides[["horse", "date", "closing_deficit_pct"]]
    if earlier_runs is not None:
        earlier_runs = earlier_runs.loc[is_in(earlier_runs["horse"], runs["horse"].dropna()), runs.columns]
        runs = pd.concat([earlier_runs.set_axis(-1 - np.arange(len(earlier_runs))), runs])
    runs = runs.dropna().sort_values("date", kind="stable")
    by_horse = runs["closing_deficit_pct"].clip(upper=MAX_USUAL_DEFICIT_PCT).groupby(runs["horse"])
    previous = pd.concat([by_horse.shift(lag) for lag in range(1, OWN_RUN_COUNT + 1)], axis=1)
    return (previous.sum(axis=1) / (previous.count(axis=1) + 1)).reindex(rides.index, fill_value=0.0)


def is_flagged(rides: pd.DataFrame) -> pd.Series:
    """Whether each ride's `slowdown_score` calls for a look. Data scored before that column has no flags."""
    return rides.reindex(columns=["slowdown_score"])["slowdown_score"] >= FLAG_SCORE


def find_slowdown(frames: pd.DataFrame, program_number: str) -> tuple[float, float] | None:
    """When a tracked runner dropped below the field's speed for good, and how far its EFP then worsened.

    `frames` is one race's, with `program_number`, `seconds`, `metres_to_go`, `speed` and `efp`.
    """
    frames = frames[frames["metres_to_go"] > 0].dropna(subset="speed")
    stretch = frames["metres_to_go"] // 50  # speeds are compared at the same place, as bends slow everyone
    is_runner = frames["program_number"] == program_number
    field_speed = stretch[is_runner].map(frames["speed"][~is_runner].groupby(stretch).median())
    runner = frames[is_runner].assign(is_eased=frames["speed"][is_runner] < EASED_SPEED_RATIO * field_speed)
    runner = runner.sort_values("seconds")
    is_eased_for_good = runner["is_eased"][::-1].cummin()[::-1]
    if not is_eased_for_good.any():
        return None
    seconds = runner["seconds"][is_eased_for_good].iloc[0]
    # EFP reacts as the runner starts to slow, which is a few seconds before it crosses the threshold.
    efp = runner["efp"][runner["seconds"] >= seconds - 5].dropna()
    return float(seconds), float(efp.iloc[-1] - efp.iloc[0]) if len(efp) else np.nan
