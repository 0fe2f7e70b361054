"""Queries for one race, or for one day's card."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from horace.core.domain.aefp import EfpSequences
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.domain.records import list_records
from horace.core.domain.sectionals import SECTION_M, compute_call_marks
from horace.core.errors import NotFoundError
from horace.core.explain.waterfall import Waterfall, compute_sample_waterfalls, compute_waterfalls
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.replay import trip_chart
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.replay.frames import ReplayFrames
from horace.core.replay.sectional_interpolation import apply_official_margins, interpolate_sectionals
from horace.core.snapshot import datasets
from horace.core.trip.loss_events import add_loss_events, find_watch_seconds
from horace.core.trip.losses import add_trip_losses
from horace.core.trip.verdict import add_verdicts

# Format 1 rides lack these columns until a job refreshes them.
_NEWER_TRIP_DEFAULTS = {
    **dict.fromkeys(["pace_upgrade_m", "par_finishing_speed_pct", "draw_lost_m", "boxed_seconds"], np.nan),
    "last_section_m": SECTION_M["metric"],
}


@dataclass(frozen=True)
class RaceDetail:
    """One race. `frames` and `geometry` are both None if it has no replay."""

    race_row: dict[str, Any]  # its row of the races dataset
    rides: pd.DataFrame  # as from `load_adjusted_rides`, with `watch_seconds`; row i is runner i of `frames`
    events: pd.DataFrame
    frames: ReplayFrames | None = None
    geometry: CourseGeometry | None = None

    @cached_property
    def ride_rows(self) -> list[dict[str, Any]]:
        return [dict(zip(self.rides.columns, row, strict=True)) for row in self.rides.to_numpy()]

    @cached_property
    def program_numbers(self) -> list[str]:
        return [ride["program_number"] for ride in self.ride_rows]

    @property
    def winners(self) -> list[dict[str, Any]]:
        """The rides that were first past the wire, before any disqualification."""
        return [ride for ride in self.ride_rows if ride["finish"] == 1]

    @property
    def promoted_winners(self) -> list[dict[str, Any]]:
        """The rides that won by a disqualification."""
        return [ride for ride in self.ride_rows if ride["win_share"] > 0 and ride["finish"] != 1]

    @property
    def winning_time(self) -> float | None:
        """In seconds."""
        times = (ride["finish_seconds"] for ride in self.winners)
        return min(filter(pd.notna, times), default=None)

    @property
    def winning_margin_m(self) -> float:
        """NaN without a runner-up, or without its margin."""
        return next((ride["behind_winner_m"] for ride in self.ride_rows if ride["finish"] == 2), np.nan)

    def rank_finishing_speed(self, finishing_speed_pct: float) -> int:
        """The rank of `finishing_speed_pct` in this field: 1 is the highest, and ties share a rank."""
        return int((self.rides["finishing_speed_pct"] > finishing_speed_pct).sum()) + 1


@cached_query
def load_race_detail(repository: SnapshotRepository, circuit: str, race_id: str) -> RaceDetail:
    """Raises NotFoundError if `circuit` has no race `race_id`."""
    races = repository.load_races(circuit)
    matches = list_records(races[races["race_id"] == race_id])
    if not matches:
        raise NotFoundError(f"There is no race {race_id} here.")
    race_row = matches[0]
    rides = load_adjusted_rides(repository, circuit, race_id)
    events = datasets.TRIP_EVENTS.read_table(repository.snapshot, circuit, race_row["date"], race_id=race_id)
    events = add_loss_events(events, rides)
    rides = rides.assign(watch_seconds=find_watch_seconds(rides, events))
    return RaceDetail(race_row, rides, events, *_load_replay(repository, race_row, rides))


def _load_replay(
    repository: SnapshotRepository, race_row: dict[str, Any], rides: pd.DataFrame
) -> tuple[ReplayFrames, CourseGeometry] | tuple[None, None]:
    if race_row["tier"] == "results":
        return None, None
    partition, race_id = (race_row["circuit"], race_row["date"]), race_row["race_id"]
    frame_rows = datasets.FRAMES.read_table(repository.snapshot, *partition, race_id=race_id)
    if race_row["tier"] == "sectionals":
        splits = repository.load_rows_where(datasets.SPLITS, race_row["circuit"], "race_id", race_id)
        frame_rows = apply_official_margins(frame_rows, splits)
    frames = ReplayFrames.from_rows(frame_rows, rides["program_number"])
    if race_row["tier"] == "tracking":
        course_rows = datasets.COURSES.read_table(repository.snapshot, *partition, race_id=race_id)
        geometry = CourseGeometry.from_rows(course_rows)
        return geometry.rotate_frames(frames), geometry
    if not frames.observed_mask.any():  # the calls have positions, but neither times nor margins
        return None, None
    distance_m = race_row["distance_m"]
    geometry = CourseGeometry.build_schematic(distance_m, -1 if race_row["direction"] == "right" else 1)
    return interpolate_sectionals(frames, geometry, distance_m, rides["draw"].to_numpy(float)), geometry


@cached_query
def load_adjusted_rides(repository: SnapshotRepository, circuit: str, *race_ids: str) -> pd.DataFrame:
    """The rides of `race_ids`, with the columns of `add_trip_losses` and `add_verdicts`, and two more.

    `is_dead_heat`: another runner has the same finish. `is_non_finisher`: it started and did not finish.
    """
    rides = repository.load_rides_where(circuit, "race_id", *race_ids)
    races = repository.load_races(circuit)
    races = races.reindex(columns=["race_id", "has_stalls"])[is_in(races["race_id"], race_ids)]
    defaults = {name: value for name, value in _NEWER_TRIP_DEFAULTS.items() if name not in rides}
    rides = add_verdicts(add_trip_losses(rides.assign(**defaults).merge(races, how="left")))
    return rides.assign(
        is_dead_heat=rides.duplicated(["race_id", "finish"], keep=False) & rides["finish"].notna(),
        is_non_finisher=~rides["finished"].fillna(True).astype(bool),
    )


@cached_query
def load_trip_chart(
    repository: SnapshotRepository, circuit: str, race_id: str, units: str, marks_per_call: int = 1
) -> pd.DataFrame:
    """A row for each runner and mark. `units` and `marks_per_call` space the marks of a tracked race only."""
    race = load_race_detail(repository, circuit, race_id)
    if race.frames is None or race.frames.call_frames is not None:
        splits = repository.load_rows_where(datasets.SPLITS, circuit, "race_id", race_id)
        return trip_chart.build_chart_from_splits(splits)
    marks = compute_call_marks(race.race_row["distance_m"], units, "start", marks_per_call)
    return trip_chart.build_chart_from_frames(race.frames, race.rides, marks)


def load_daefp_scores(repository: SnapshotRepository, circuit: str, race_id: str, decay: float) -> pd.Series:
    """DaEFP at the rate `decay`, indexed by program number. Rides without an aEFP are omitted."""
    sequences = _load_efp_sequences(repository, circuit, race_id)
    if sequences is None:
        return pd.Series(dtype=float)
    return sequences.compute_scores(decay).set_index("program_number")["daefp"]


@cached_query
def _load_efp_sequences(repository: SnapshotRepository, circuit: str, race_id: str) -> EfpSequences | None:
    race = load_race_detail(repository, circuit, race_id)
    if race.rides["aefp"].isna().all():
        return None
    year, columns = race.race_row["date"][:4], [*RIDE_KEY, "decay_steps", "efp"]
    return EfpSequences(
        datasets.EFP_CURVES.read_arrow(repository.snapshot, circuit, year, columns=columns, race_id=race_id)
    )


def load_waterfalls(
    repository: SnapshotRepository, circuit: str, race_id: str, program_number: str
) -> list[Waterfall]:
    """One runner's waterfalls: at each explained frame of `efp`, then each sampled one of `efp_energy`."""
    race_row = load_race_detail(repository, circuit, race_id).race_row
    date = race_row["date"]
    if not datasets.EXPLAINED_FRAMES.has_partition(repository.snapshot, circuit, date):
        return []
    race_rows = datasets.EXPLAINED_FRAMES.read_arrow(repository.snapshot, circuit, date, race_id=race_id)
    runner_rows = race_rows.filter(pc.field("program_number") == program_number)
    waterfalls = compute_waterfalls(runner_rows.to_pandas(use_threads=False))
    samples = datasets.SHAP_SAMPLES.read_table(
        repository.snapshot, circuit, race_row["tier"], "efp_energy", race_id=race_id
    )
    samples = samples[samples["program_number"] == program_number]
    return waterfalls + (compute_sample_waterfalls(samples, "efp_energy") if len(samples) else [])


@cached_query
def load_race_card(repository: SnapshotRepository, circuit: str, track: str, date: str) -> pd.DataFrame:
    """The races at `track` on `date` (YYYY-MM-DD), by race number."""
    races = repository.load_races(circuit)
    return races[(races["track"] == track) & (races["date"] == date)].sort_values("number")


def find_adjacent_card_dates(
    repository: SnapshotRepository, circuit: str, track: str, date: str
) -> tuple[str | None, str | None]:
    """The race days at `track` just before and just after `date`, each None if there is none."""
    races = repository.load_races(circuit)
    dates = races.loc[races["track"] == track, "date"].unique().tolist()
    return (
        max((other for other in dates if other < date), default=None),
        min((other for other in dates if other > date), default=None),
    )
