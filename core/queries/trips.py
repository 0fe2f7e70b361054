"""Queries for a card's trips, and for the path that was open to a runner."""

import pandas as pd

from horace.core.queries import races
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.replay.open_path import OpenPath, find_open_path
from horace.core.snapshot import datasets
from horace.core.trip.loss_events import add_loss_events, find_watch_seconds


def load_card_trips(repository: SnapshotRepository, circuit: str, track: str, date: str) -> pd.DataFrame:
    """The card's rides that have a comment, with `watch_seconds`, by descending `trip_lost_m`.

    The unmeasured ones come last, by race number and finish.
    """
    card = races.load_race_card(repository, circuit, track, date)
    rides = races.load_adjusted_rides(repository, circuit, *card["race_id"])
    events = add_loss_events(datasets.TRIP_EVENTS.read_table(repository.snapshot, circuit, date), rides)
    return (
        rides.assign(watch_seconds=find_watch_seconds(rides, events))
        .dropna(subset="comment")
        .merge(card[["race_id", "track", "number"]])
        .sort_values(["trip_lost_m", "number", "finish"], ascending=[False, True, True])
    )


@cached_query
def load_open_path(
    repository: SnapshotRepository, circuit: str, race_id: str, program_number: str
) -> OpenPath | None:
    """None unless this runner and every finisher are tracked to the wire, since any of them may block it."""
    race = races.load_race_detail(repository, circuit, race_id)
    if race.frames is None or race.geometry is None or program_number not in race.program_numbers:
        return None
    if not (race.rides["ground_lost_m"].notna() | race.rides["is_non_finisher"]).all():
        return None
    return find_open_path(race.frames, race.geometry, race.program_numbers.index(program_number))
