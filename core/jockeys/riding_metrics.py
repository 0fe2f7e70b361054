"""Riding metrics: each ride relative to its rivals, adjusted for its draw and course."""

import pandas as pd

from horace.core.domain.trajectory import STAGES
from horace.core.jockeys.rating_design import COURSE_DISTANCE_KEY, hash_rows

_STAGE_EFP_COLUMNS = [f"efp_{mark}" for mark in ("start", *STAGES)]
RIDING_METRIC_INPUTS = ["ground_lost_m", "break_m", "drafting_seconds", *_STAGE_EFP_COLUMNS]
DRAW_PRIOR_RIDES = 20  # rides from one stall at which its own mean has the weight of the overall draw slope


def compute_riding_metrics(rides: pd.DataFrame) -> pd.DataFrame:
    """A column for each metric. Higher is better, and EFP gained is in points of rivals beaten."""
    return update_riding_metrics(rides, None)[0]


def update_riding_metrics(
    rides: pd.DataFrame, earlier_sums: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`compute_riding_metrics`, and the sums by `stall` that adjust them, which include `earlier_sums`."""
    gains = {
        f"{stage}_gain": 100 * (rides[before] - rides[after])
        for stage, before, after in zip(STAGES, _STAGE_EFP_COLUMNS, _STAGE_EFP_COLUMNS[1:], strict=False)
    }
    raw_metrics = {
        "ground_saved_m": -rides["ground_lost_m"],
        "break_gained_m": rides["break_m"],
        "extra_drafting_seconds": rides["drafting_seconds"],
    }
    race = rides["race_id"].factorize()[0]
    advantages = _subtract_rival_mean(
        pd.DataFrame(raw_metrics | gains).assign(draw=rides["draw"]).astype(float), race
    )
    draw = advantages.pop("draw").fillna(0)
    stalls = hash_rows(rides, [*COURSE_DISTANCE_KEY, "draw"])
    is_known = advantages.notna()
    terms = {
        "count": is_known,
        "sum": advantages,
        "draw": is_known.mul(draw, axis=0),
        "draw_square": is_known.mul(draw**2, axis=0),
        "product": advantages.mul(draw, axis=0),
    }
    rows = pd.concat([values.add_prefix(f"{term}:") for term, values in terms.items()], axis=1)
    rows = rows.assign(stall=stalls)[is_known.any(axis=1)]
    sums = pd.concat([earlier_sums, rows]).groupby("stall").sum().astype(float)
    count, total, draw_sum, draw_square, product = (
        sums.filter(regex=f"^{term}:").set_axis(advantages.columns, axis=1) for term in terms
    )
    slope = product.sum() / (draw_square.sum() + DRAW_PRIOR_RIDES)
    stall_effects = ((total - slope * draw_sum) / (count + DRAW_PRIOR_RIDES)).reindex(stalls).to_numpy()
    return advantages - draw.to_numpy()[:, None] * slope.to_numpy() - stall_effects, sums.reset_index()


def _subtract_rival_mean(values: pd.DataFrame, race: pd.Series) -> pd.DataFrame:
    """`values` minus the mean of the other runners in the race. Null if no rival has a value."""
    by_race = values.groupby(race)
    rival_count = by_race.transform("count") - 1
    return values - (by_race.transform("sum") - values) / rival_count.where(rival_count > 0)
