"""The trip columns that need the official result or other races: pace upgrades and comments."""

import pandas as pd

from horace.core.trip.comment_inputs import COMMENT_INPUT_TYPES, fill_sectional_inputs
from horace.core.trip.comments import build_comments
from horace.core.trip.pace_upgrade import add_pace_upgrades

SPLIT_COLUMNS = ["race_id", "program_number", "metres_to_go", "seconds", "position", "behind_m"]


def summarize_trips(
    rides: pd.DataFrame, races: pd.DataFrame, splits: pd.DataFrame, earlier_runs: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return a circuit's `rides` with the pace upgrade and `comment`, and without COMMENT_INPUT_TYPES.

    `races` has a `tier` for each race with a trajectory; the other races' comments are null. `splits` has
    SPLIT_COLUMNS. `earlier_runs` is as in `add_pace_upgrades`.
    """
    rides = add_pace_upgrades(rides, races, splits, earlier_runs)
    race_values = races.set_index("race_id").reindex(index=rides["race_id"], columns=["tier", "has_stalls"])
    race_values = race_values.set_axis(rides.index)
    inputs = fill_sectional_inputs(rides, races[races["tier"] == "sectionals"], splits)
    comments = build_comments(inputs.assign(has_stalls=race_values["has_stalls"]))
    # A trajectory ranks only the runners that have a call, but the published places count the whole field.
    early_position = (inputs["early_place"] - 1) / (inputs["early_runners"] - 1)
    return rides.drop(columns=list(COMMENT_INPUT_TYPES)).assign(
        early_position=early_position.fillna(rides["early_position"]),
        comment=comments.where(race_values["tier"].isin(["sectionals", "tracking"])),
    )
