"""Storage of each circuit's reference courses: the first tracked races at every course and distance."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from threading import Lock

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from horace.core.domain.race import Race, build_races
from horace.core.errors import RaceError
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.tracking.course import Course
from horace.core.tracking.race_day import build_fittable_grid
from horace.core.tracking.race_grid import build_race_grid
from horace.core.tracking.reference_courses import (
    REFERENCES_PER_DISTANCE,
    ReferenceCourse,
    select_reference_course,
)
from horace.precompute import ingest
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.courses import load_zones
from horace.precompute.pipeline.rows.concatenation import concatenate_rows


@cached(LRUCache(1), key=datasets.REFERENCE_COURSES.get_digest, lock=Lock())
def load_reference_courses(snapshot: Snapshot, circuit: str) -> Sequence[ReferenceCourse]:
    """Cached by content, because every batch of days needs them."""
    table = datasets.REFERENCE_COURSES.read_table(snapshot, circuit)
    columns = {name: column.to_numpy() for name, column in table.items()}
    return [
        ReferenceCourse(
            str(race_id),
            (columns["track"][rows[0]], columns["course"][rows[0]]),
            float(columns["distance_m"][rows[0]]),
            Course.from_columns({name: column[rows] for name, column in columns.items()}),
        )
        for race_id, rows in sorted(table.groupby("race_id").indices.items(), key=lambda item: item[1][0])
    ]


def load_feature_course(
    snapshot: Snapshot, circuit: str, race: Race, positions: pd.DataFrame
) -> Course | None:
    """Return the course on which the job computes `race`'s features, or None if no other race gives one.

    `positions` are the race's rows so far. Raises `RaceError` as `build_race_grid` does.
    """
    grid = build_race_grid(race, positions, load_zones(snapshot, circuit).get(race.course[0]))
    return select_reference_course(race, grid, load_reference_courses(snapshot, circuit))


def refresh_reference_courses(builder: SnapshotBuilder, circuit: CircuitInputs, stale_days: set[str]) -> None:
    """Drop the references of `stale_days`, then fit those days' races where a distance has too few."""
    references = [
        reference
        for reference in load_reference_courses(builder, circuit.name)
        if _get_race_order(reference)[0] not in stale_days
    ]
    counts = Counter((item.course_key, item.distance_m) for item in references)
    stale_inputs = circuit.select_days(stale_days & circuit.list_days("tracking"))
    zones = load_zones(builder, circuit.name)
    positions_date, positions = "", pd.DataFrame()
    for race in build_races(stale_inputs.races, stale_inputs.starts):
        if counts[race.course, race.distance_m] >= REFERENCES_PER_DISTANCE:
            continue
        if race.date != positions_date:
            positions_date, positions = race.date, ingest.load_positions(builder, race.date)
        with suppress(RaceError):  # scoring reports why the race is unusable
            race_positions = positions[positions["race_id"] == race.race_id]
            grid = build_fittable_grid(race, race_positions, zones.get(race.course[0]))
            references.append(ReferenceCourse.from_grid(race, grid))
            counts[race.course, race.distance_m] += 1
    datasets.REFERENCE_COURSES.remove_partitions(builder, circuit.name)
    if references:
        references.sort(key=_get_race_order)
        rows = concatenate_rows([_build_rows(item) for item in references])
        datasets.REFERENCE_COURSES.write_table(builder, circuit.name, rows=rows)


def _get_race_order(reference: ReferenceCourse) -> tuple[str, str, int]:
    track, *date_parts, number = reference.race_id.rsplit("-", 4)
    return "-".join(date_parts), track, int(number)


def _build_rows(reference: ReferenceCourse) -> dict[str, np.ndarray]:
    row_count = len(reference.course.rail.points)
    track, course_name = reference.course_key
    labels = {"race_id": reference.race_id, "track": track, "course": course_name}
    return {
        **{name: np.full(row_count, label, object) for name, label in labels.items()},
        "distance_m": np.full(row_count, reference.distance_m),
        **reference.course.to_columns(),
    }
