"""The stretch of the race in which each runner lost most."""

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.trip.losses import LOSS_COLUMNS, MIN_REPORTED_LOSS_M

SLOW_START_DELAY_SECONDS = 2.0  # a slow start is not yet visible when the gate opens

_EVENT_KINDS = dict(zip(LOSS_COLUMNS, ("slow_start", "wide", "checked", "pace"), strict=True))


def add_loss_events(events: pd.DataFrame, rides: pd.DataFrame) -> pd.DataFrame:
    """Return `events` with a "pace" event for each pace loss in `rides`, and with `watch_seconds`.

    `rides` has the columns of `add_trip_losses`. A pace event is the second half of the run to the last call,
    and its `size` is the finishing speed minus par. `watch_seconds` is the time that a link opens, rounded
    up so that it is inside the event. Rows are sorted by it, then by `lost_m`.
    """
    paced = rides[(rides["pace_lost_m"] >= MIN_REPORTED_LOSS_M) & (rides["finish"] > 1)]
    last_call_seconds = paced["finish_seconds"] - paced["last_section_m"] / paced["late_speed"]
    pace_events = paced[RIDE_KEY].assign(
        kind="pace",
        seconds=last_call_seconds / 2,
        end_seconds=last_call_seconds,
        size=paced["finishing_speed_pct"] - paced["par_finishing_speed_pct"],
        lost_m=paced["pace_lost_m"],
    )
    events = pd.concat([events, pace_events], ignore_index=True) if len(events) else pace_events
    seconds = events["seconds"].astype(float) + SLOW_START_DELAY_SECONDS * (events["kind"] == "slow_start")
    events = events.assign(watch_seconds=np.ceil(seconds.round(3) * 100 - 1e-6) / 100)
    return events.sort_values(["watch_seconds", "lost_m"], ignore_index=True)


def find_watch_seconds(rides: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """Return the `watch_seconds` of the costliest event of each ride's largest loss, or NaN without one."""
    losses, kinds = np.nan_to_num(rides[LOSS_COLUMNS].to_numpy(float)), list(_EVENT_KINDS.values())
    events = events.sort_values("lost_m")  # so that the costliest replaces the others
    event_keys = zip(*(events[column].tolist() for column in (*RIDE_KEY, "kind")), strict=True)
    seconds = dict(zip(event_keys, events["watch_seconds"].tolist(), strict=True))
    ride_keys = zip(
        *(rides[column].tolist() for column in RIDE_KEY), np.take(kinds, losses.argmax(axis=1)), strict=True
    )
    matches = pd.Series([seconds.get(key, np.nan) for key in ride_keys], rides.index, float)
    return matches.where(losses.max(axis=1) >= MIN_REPORTED_LOSS_M)
