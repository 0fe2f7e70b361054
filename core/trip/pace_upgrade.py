"""What uneven pacing cost each runner, against the par of its course and distance on earlier days.

A runner that is paced to par passes the closing call at a fixed fraction of its own final time. The upgrade
is a share of the metres by which it was behind or ahead of that schedule.
"""

import numpy as np
import pandas as pd

from horace.core.trip.context import CLOSING_M

# Fitted on Hong Kong's 1997 to 2005 races, as the metres of margin that predict the same next result.
BEHIND_SCHEDULE_SHARE = 1 / 3
AHEAD_OF_SCHEDULE_SHARE = 1 / 6
PAR_FINISHER_COUNT = 4  # later finishers are often eased
PAR_RACE_COUNT = 100  # the most recent races only, since courses are relaid and timing points move
MIN_PAR_RACES = 5

PAR_KEY = ["track", "surface", "course", "distance_m", "last_section_m"]


def add_pace_upgrades(
    rides: pd.DataFrame, races: pd.DataFrame, splits: pd.DataFrame, earlier_runs: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return `rides` with `last_section_m`, `par_finishing_speed_pct` and `pace_upgrade_m`.

    `races` needs `race_id`, `date` and the course columns of PAR_KEY. `splits` needs `race_id` and
    `metres_to_go`. `earlier_runs` has the rides of earlier days, with `date` and PAR_KEY. Without a par, the
    upgrade is NaN. No value depends on a later day or race.
    """
    races = races.set_index("race_id").assign(last_section_m=find_closing_marks(splits))
    race_ids = rides["race_id"]
    speed_pct = rides["finishing_speed_pct"].where(rides["target"].notna())
    timed_races = races[["date", *PAR_KEY]].assign(leading_pct=_compute_leading_pct(rides))
    if earlier_runs is not None:
        earlier_races = earlier_runs.drop_duplicates("race_id").set_index("race_id")[["date", *PAR_KEY]]
        timed_races = pd.concat(
            [earlier_races.assign(leading_pct=_compute_leading_pct(earlier_runs)), timed_races]
        )
    par_pct = race_ids.map(_compute_prior_pars(timed_races)).astype(float)

    section_m, distance_m = (
        race_ids.map(races[name]).astype(float) for name in ("last_section_m", "distance_m")
    )
    own_section_m, par_section_m = 100 * section_m / speed_pct, 100 * section_m / par_pct
    behind_m = par_section_m - own_section_m
    # A runner that tires after an ordinary early pace was not paced too fast, so the metres ahead of its own
    # schedule count only up to those ahead of the schedule of the field's median finisher.
    seconds = rides["finish_seconds"].where(speed_pct.notna())
    time_ratio = seconds.groupby(race_ids).transform("median") / seconds
    ahead_m = np.minimum(-behind_m, (distance_m - par_section_m) * time_ratio - (distance_m - own_section_m))
    upgrade_m = BEHIND_SCHEDULE_SHARE * behind_m.clip(lower=0) + AHEAD_OF_SCHEDULE_SHARE * ahead_m.clip(
        lower=0
    )
    return rides.assign(last_section_m=section_m, par_finishing_speed_pct=par_pct, pace_upgrade_m=upgrade_m)


def find_closing_marks(splits: pd.DataFrame) -> pd.Series:
    """Return, by `race_id`, the metres to go of the call before the wire that is nearest CLOSING_M."""
    marks = splits.loc[splits["metres_to_go"] > 0, ["race_id", "metres_to_go"]].drop_duplicates()
    marks = marks.assign(offset_m=(marks["metres_to_go"] - CLOSING_M).abs())
    nearest = marks.sort_values(["offset_m", "metres_to_go"], ascending=[True, False])
    return nearest.groupby("race_id")["metres_to_go"].first().astype(float)


def _compute_leading_pct(rides: pd.DataFrame) -> pd.Series:
    """Return, by `race_id`, the median `finishing_speed_pct` of the first finishers."""
    is_leading = rides["target"].notna() & (rides["finish"] <= PAR_FINISHER_COUNT)
    return rides["finishing_speed_pct"][is_leading].groupby(rides["race_id"][is_leading]).median()


def _compute_prior_pars(races: pd.DataFrame) -> pd.Series:
    """Return, by `race_id`, the median `leading_pct` of PAR_RACE_COUNT like races on earlier days."""
    races = races.dropna(subset="leading_pct").sort_values(["date", "race_id"])
    if races.empty:
        return races["leading_pct"]
    group = races.groupby(PAR_KEY, dropna=False).ngroup()
    running_par = races["leading_pct"].groupby(group).rolling(PAR_RACE_COUNT, MIN_PAR_RACES).median()
    par_before_race = running_par.droplevel(0).reindex(races.index).groupby(group).shift()
    return par_before_race.groupby([group, races["date"]]).transform("first", skipna=False)
