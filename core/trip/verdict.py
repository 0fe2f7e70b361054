"""Whether the trip cost a beaten runner the race: its margin against what it lost relative to the winner.

Each component has an estimate and a range. The total's range is the sum of the components' ranges, so it
does not assume that their errors are independent. docs/trips.md gives the reasons.
"""

import numpy as np
import pandas as pd

from horace.core.trip.losses import select_winner_values, subtract_winner
from horace.core.trip.pace_upgrade import AHEAD_OF_SCHEDULE_SHARE, BEHIND_SCHEDULE_SHARE

POSITION_ERROR_M = 0.5  # of the difference between two runners' tracked positions
MIN_GROUND_SHARE = 0.75  # a wider turn is run a little faster, so not all extra ground is lost
LOSS_RELATIVE_ERROR = 0.5  # of the metres lost to a slow start, a check or the pace
MAX_BOXED_SPEED_LOSS = 0.3  # m/s; a boxed-in runner's unused speed cannot be observed, only bounded

COMPONENTS = ("break", "draw", "ground", "traffic", "pace")
WOULD_HAVE_WON, TOO_CLOSE, BEATEN_ANYWAY = "would have won", "too close to call", "beaten anyway"

type Range = tuple[pd.Series, pd.Series, pd.Series]  # estimate, low and high, in metres


def add_verdicts(rides: pd.DataFrame) -> pd.DataFrame:
    """Return `rides` with `verdict`, and `<name>_cost_m` with `_low` and `_high` for COMPONENTS and "total".

    `rides` holds whole races, with the columns of `add_trip_losses` and `has_stalls`. A cost is relative to
    the winner's trip, and NaN if unmeasured. `verdict` is null unless the runner was beaten and tracked.
    """
    draw, ground = _estimate_ground_costs(rides)
    costs = {
        "break": _estimate_break_cost(rides),
        "draw": draw,
        "ground": ground,
        "traffic": _estimate_traffic_cost(rides),
        "pace": _estimate_pace_cost(rides),
    }
    margin_m = rides["behind_winner_m"].where((rides["finish"] > 1) & rides["target"].notna())
    columns: dict[str, pd.Series] = {}
    for index, suffix in enumerate(("", "_low", "_high")):
        parts = pd.DataFrame({f"{name}_cost_m{suffix}": cost[index] for name, cost in costs.items()})
        parts = parts.where(margin_m.notna(), axis=0)
        columns |= {**parts, f"total_cost_m{suffix}": parts.sum(axis=1, min_count=1)}
    is_measured = np.all(
        [columns[f"{name}_cost_m_low"].notna() for name in COMPONENTS if name != "draw"], axis=0
    )
    verdict = (
        pd.Series(TOO_CLOSE, rides.index, "str")
        .mask(columns["total_cost_m_low"] > margin_m, WOULD_HAVE_WON)
        .mask(columns["total_cost_m_high"] < margin_m, BEATEN_ANYWAY)
    )
    return pd.concat([rides, pd.DataFrame(columns | {"verdict": verdict.where(is_measured)})], axis=1)


def _compare_losses(rides: pd.DataFrame, lost_m: pd.Series) -> Range:
    """Return `lost_m` minus the winner's, where each of the two has LOSS_RELATIVE_ERROR."""
    winner_m = select_winner_values(rides, lost_m)
    error_m = LOSS_RELATIVE_ERROR * (lost_m + winner_m)
    return lost_m - winner_m, lost_m - winner_m - error_m, lost_m - winner_m + error_m


def _estimate_break_cost(rides: pd.DataFrame) -> Range:
    """Only a slow start is a certain loss. The rest of the gap after the break may be the rider's choice."""
    estimate_m = subtract_winner(rides, rides["start_lost_m"])
    bounds = pd.concat(
        [estimate_m * (1 - LOSS_RELATIVE_ERROR), estimate_m, -subtract_winner(rides, rides["break_m"])],
        axis=1,
    ).where(estimate_m.notna(), axis=0)
    return estimate_m, bounds.min(axis=1) - POSITION_ERROR_M, bounds.max(axis=1) + POSITION_ERROR_M


def _estimate_ground_costs(rides: pd.DataFrame) -> tuple[Range, Range]:
    """Return the ground that the draw forced, and the rest. If the first is NaN, the second is the total."""
    draw_m = subtract_winner(rides, rides["draw_lost_m"]).where(
        rides["has_stalls"].astype("boolean").fillna(True)
    )
    rest_m = subtract_winner(rides, rides["ground_lost_m"]) - draw_m.fillna(0)
    radians = (
        (rides["ground_lost_m"] / rides["turn_metres_off_rail"]).groupby(rides["race_id"]).transform("median")
    )
    # A lateral error lasts for about one turn, so the errors of successive turns add in quadrature.
    error_m = POSITION_ERROR_M * np.sqrt(np.pi * radians.fillna(0).clip(lower=0)) / (1 + draw_m.notna())

    def add_range(cost_m: pd.Series) -> Range:
        reduced_m = MIN_GROUND_SHARE * cost_m
        return cost_m, np.minimum(cost_m, reduced_m) - error_m, np.maximum(cost_m, reduced_m) + error_m

    return add_range(draw_m), add_range(rest_m)


def _estimate_traffic_cost(rides: pd.DataFrame) -> Range:
    estimate_m, low_m, high_m = _compare_losses(rides, rides["traffic_lost_m"])
    boxed_m = MAX_BOXED_SPEED_LOSS * rides["boxed_seconds"].fillna(0)
    return estimate_m, low_m - select_winner_values(rides, boxed_m), high_m + boxed_m


def _estimate_pace_cost(rides: pd.DataFrame) -> Range:
    """Without a par there is no estimate, and the range spans the costs against a slow and a fast par."""
    estimate_m = subtract_winner(rides, rides["pace_upgrade_m"])
    error_m = LOSS_RELATIVE_ERROR * estimate_m.abs()
    # The metres by which it passed the last call further behind an even schedule than the winner did.
    behind_m = -subtract_winner(rides, 100 * rides["last_section_m"] / rides["finishing_speed_pct"])
    slow_par_m, fast_par_m = BEHIND_SCHEDULE_SHARE * behind_m, -AHEAD_OF_SCHEDULE_SHARE * behind_m
    return (
        estimate_m,
        (estimate_m - error_m).fillna(np.minimum(slow_par_m, fast_par_m)),
        (estimate_m + error_m).fillna(np.maximum(slow_par_m, fast_par_m)),
    )
