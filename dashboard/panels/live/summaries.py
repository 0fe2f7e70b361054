"""A live race's state as JSON: its status, the feed's age, notices and each runner's latest values."""

import time
from contextlib import AbstractContextManager
from typing import Any

import pandas as pd

from horace.core.live.store import STALE_FEED_SECONDS
from horace.core.queries.locales import Locale, load_locale
from horace.dashboard.components import race_labels
from horace.dashboard.routing.active_locale import activate_locale
from horace.dashboard.server.snapshot_provider import get_request_repository

FINISHED_LISTING_SECONDS = 300.0

NOTICES = {
    "failed": "This race can't be scored. The log of horace live says why.",
    "start_warning": "The feed warns that its start may be wrong.",
    "number_warning": "The feed warns that numbers may be on the wrong horses.",
    "field_warning": "The feed warns that its field may be wrong.",
    "no_course": "No tracked race here is loaded and the feed gives no distance to go, so there is no order.",
    "schematic": "This course is not known, so the order and estimates come from the feed's distance to go. "
    "The map is a sketch, and distance off the rail and ground lost are missing.",
    "joined_late": "The start was not received, so estimates are rough and the race is not archived.",
    "starter_model": "Estimates are a rough guide: their model was fitted to simulated races.",
    "no_card": "No card is loaded, so there are no names, odds or forecast.",
    "no_par": "Too few races over this course and distance are loaded to give a par.",
}
_RUNNER_KEYS = (
    *("program_number", "horse", "jockey", "odds", "forecast_probability", "position", "metres_to_go"),
    *("efp", "win_probability", "place_probability", "finish", "finish_seconds"),
)


def activate_race_locale(state: dict[str, Any]) -> AbstractContextManager[object]:
    repository, circuit = get_request_repository(), state["race"]["circuit"]
    return activate_locale(
        load_locale(repository, circuit) if circuit in repository.list_circuits() else Locale()
    )


def list_live_races(states: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The body of /api/live: races that are running, then those waiting, then those just finished."""
    races = [
        summarize_race(state) | {"runners": [_summarize_runner(runner) for runner in state["runners"]]}
        for state in states
        if state["status"] != "finished" or time.time() - state["received_at"] < FINISHED_LISTING_SECONDS
    ]
    return sorted(
        races,
        key=lambda race: (race["status"] == "finished", race["feed_stopped"], race["status"] != "running"),
    )


def summarize_race(state: dict[str, Any]) -> dict[str, Any]:
    age_seconds, seconds = max(time.time() - state["received_at"], 0), 0.0
    if state["frame_count"]:
        seconds = (state["frame_count"] - 1) * state["frame_seconds"] - state["clock_start_seconds"]
    with activate_race_locale(state):
        title = race_labels.format_race_title(state["race"])
    return {
        "race_id": state["race_id"],
        "title": title,
        "circuit": state["race"]["circuit"],
        "status": state["status"],
        "seconds": round(seconds, 3),
        "off_time": state["off"]
        and pd.Timestamp(round(state["off"] * 1000), unit="ms", tz="UTC").isoformat(),
        "feed_age_seconds": round(age_seconds, 1),
        "feed_stopped": age_seconds > STALE_FEED_SECONDS and state["status"] != "finished",
        "notices": [NOTICES[notice] for notice in state["notices"]],
    }


def _summarize_runner(runner: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {
        key: None if pd.isna(value := runner.get(key)) else value for key in _RUNNER_KEYS
    }
    for key in ("position", "finish"):
        values[key] = values[key] and int(values[key])
    return {key: round(value, 4) if isinstance(value, float) else value for key, value in values.items()}
