"""Storage and invalidation of courses, and the UTM zone that each track's courses are stored in."""

from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.race import COURSE_INPUT_COLUMNS
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.tracking.course import Course
from horace.core.tracking.position_grid import UtmZone, select_zone
from horace.precompute import ingest
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.rows.concatenation import concatenate_rows


def load_courses(snapshot: Snapshot, circuit: str, date: str) -> dict[str, Course]:
    """Return the stored courses of one day, by `race_id`."""
    table = datasets.COURSES.read_table(snapshot, circuit, date)
    columns = {name: column.to_numpy() for name, column in table.items()}
    return {
        race_id: Course.from_columns({name: column[rows] for name, column in columns.items()})
        for race_id, rows in table.groupby("race_id").indices.items()
    }


def store_courses(builder: SnapshotBuilder, circuit: str, date: str, courses: dict[str, Course]) -> None:
    """Replace the stored courses of one day with `courses`, by `race_id`."""
    parts = [
        {"race_id": np.full(len(course.rail.points), race_id, object), **course.to_columns()}
        for race_id, course in courses.items()
    ]
    if parts:
        datasets.COURSES.write_table(builder, circuit, date, rows=concatenate_rows(parts))
    else:
        datasets.COURSES.remove_partitions(builder, circuit, date)


def remove_stale_courses(
    builder: SnapshotBuilder, circuit: CircuitInputs, previous_index: dict[str, Any]
) -> None:
    """Remove the courses of each day in `circuit` on which any input of a course has changed.

    A day's races share a rail, so the day is the unit. The previous inputs are read from the `races` and
    `rides` tables, so this must run before they are rewritten.
    """
    digests = circuit.position_digests
    dates = [date for date in digests if datasets.COURSES.has_partition(builder, circuit.name, date)]
    if not dates:
        return
    race_columns = ["race_id", "date", *COURSE_INPUT_COLUMNS]
    previous_races = datasets.RACES.read_months(
        builder, circuit.name, since=min(dates), columns=[*race_columns, "tier", "problem"]
    )
    previous_rides = datasets.RIDES.read_months(builder, circuit.name, since=min(dates), columns=RIDE_KEY)
    is_untracked = (previous_races["tier"] != "tracking") & previous_races["problem"].isna()
    untracked_ids = previous_races.loc[is_untracked, "race_id"]

    def get_inputs(races: pd.DataFrame, starts: pd.DataFrame, date: str) -> set[tuple[Any, ...]]:
        races = races.loc[(races["date"] == date) & ~races["race_id"].isin(untracked_ids), race_columns]
        rows = races.merge(starts[RIDE_KEY], how="left").astype(object)
        return set(rows.where(rows.notna(), None).itertuples(index=False, name=None))

    for date in dates:
        has_same_positions = previous_index["days"].get(date, "").endswith(f" {digests[date]}")
        previous_inputs = get_inputs(previous_races, previous_rides, date)
        if not has_same_positions or previous_inputs != get_inputs(circuit.races, circuit.starts, date):
            datasets.COURSES.remove_partitions(builder, circuit.name, date)


def load_zones(snapshot: Snapshot, circuit: str) -> dict[str, UtmZone]:
    zones = datasets.UTM_ZONES.read_json(snapshot, circuit, default={})
    return {track: tuple(zone) for track, zone in zones.items()}


def assign_zones(builder: SnapshotBuilder, circuit: CircuitInputs) -> None:
    """Store a zone for each track that has none, from its first positions in `circuit`."""
    zones = load_zones(builder, circuit.name)
    for date in circuit.position_digests:
        races = circuit.races[(circuit.races["date"] == date) & ~circuit.races["track"].isin(list(zones))]
        if races.empty:
            continue
        positions = ingest.load_positions(builder, date)
        for track, race_ids in races.groupby("track")["race_id"]:
            if len(rows := positions[positions["race_id"].isin(race_ids)]):
                zones[str(track)] = select_zone(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())
    if zones:
        datasets.UTM_ZONES.write_json(builder, circuit.name, document=zones)
