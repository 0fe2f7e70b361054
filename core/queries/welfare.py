"""Flagged runners, a horse's workload, and how well the flag finds veterinary findings."""

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.queries.races import RaceDetail
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.welfare.slowdown import find_slowdown, is_flagged
from horace.core.welfare.validation import validate_slowdown

WORKLOAD_DAYS = 90
WELFARE_COLUMNS = ["slowdown_score", "vet_finding", "stride_frequency", "stride_length_m"]


def _add_missing_columns(rides: pd.DataFrame) -> pd.DataFrame:
    return rides.reindex(columns=rides.columns.union(WELFARE_COLUMNS, sort=False))


def load_flagged_rides(repository: SnapshotRepository, circuit: str, *race_ids: str) -> pd.DataFrame:
    """The flagged rides of these races with their race's `number`, worst first."""
    rides = _add_missing_columns(repository.load_rides_where(circuit, "race_id", *race_ids))
    flagged = rides[is_flagged(rides)].merge(repository.load_races(circuit)[["race_id", "number"]])
    return flagged.sort_values("slowdown_score", ascending=False)


def load_horse_condition(repository: SnapshotRepository, circuit: str, horse: str) -> pd.DataFrame:
    """A horse's starts, oldest first, with closing speed, stride and the workload before each."""
    rides = _add_missing_columns(repository.load_rides_where(circuit, "horse", horse))
    races = repository.load_races(circuit)[["race_id", "distance_m", "result_source"]]
    rides = rides.merge(races).dropna(subset="result_source").sort_values("date", ignore_index=True)
    dates = pd.to_datetime(rides["date"])
    recent = rides["distance_m"].set_axis(dates).rolling(f"{WORKLOAD_DAYS}D", closed="left")
    return rides[[*RIDE_KEY, "date", "late_speed", *WELFARE_COLUMNS]].assign(
        days_off=dates.diff().dt.days,
        recent_starts=recent.count().fillna(0).to_numpy(),
        recent_km=recent.sum().fillna(0).to_numpy() / 1000,
        is_flagged=is_flagged(rides),
    )


def list_slowdowns(race: RaceDetail) -> list[tuple[str, float, float]]:
    """Each flagged runner of a tracked race, with the result of `find_slowdown`."""
    flagged = race.rides["program_number"][is_flagged(race.rides)]
    if flagged.empty or race.frames is None or race.race_row["tier"] != "tracking":
        return []
    frame_count, runner_count = race.frames["speed"].shape
    frames = pd.DataFrame(
        {name: race.frames[name].ravel() for name in ("metres_to_go", "speed", "efp")}
    ).assign(
        seconds=race.frames.seconds.repeat(runner_count),
        program_number=list(race.program_numbers) * frame_count,
    )
    slowdowns = ((number, find_slowdown(frames, number)) for number in flagged)
    return [(number, *slowdown) for number, slowdown in slowdowns if slowdown]


@cached_query
def load_slowdown_validation(repository: SnapshotRepository, circuit: str) -> dict[str, float] | None:
    """See `validate_slowdown`."""
    return validate_slowdown(repository.load_rides(circuit, ["date", "slowdown_score", "vet_finding"]))
