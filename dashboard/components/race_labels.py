"""The labels and grid columns that identify and describe a race."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from horace.dashboard.components import formatters, urls
from horace.dashboard.components.grid import GridColumn
from horace.dashboard.routing.active_locale import get_locale

TIER_LABELS = {"tracking": "Replay", "sectionals": "Sectionals", "results": "Result"}


def format_track(code: str) -> str:
    """Return the track's full name in the active locale, or else `code`."""
    return get_locale().track_names.get(code, code)


def format_race_number(number: int) -> str:
    """Format as race 3, or as 13:20 where `number` is an off time."""
    hours, minutes = divmod(int(number), 100)
    return f"{hours % 24}:{minutes:02}" if hours else f"race {number}"


def format_race_title(race: Mapping[str, Any]) -> str:
    """Format as Belmont Park race 3, or as Sedgefield 13:20."""
    return f"{format_track(race['track'])} {format_race_number(race['number'])}"


def format_race_conditions(race: Mapping[str, Any], units: str) -> str:
    """Format as 6f dirt · Fast · Maiden claiming."""
    course = race["course"] if pd.notna(race["course"]) else race["surface"]
    distance = formatters.format_distance(race["distance_m"], units) + (
        f" {course}" if pd.notna(course) else ""
    )
    if pd.notna(race.get("rail_position")):
        distance += f", rail {race['rail_position']}"
    if pd.notna(race.get("distance_inferred")) and race["distance_inferred"]:
        distance += " (distance inferred)"
    race_type = race["race_type"]
    if pd.isna(race_type) and pd.notna(race.get("race_class")):
        race_type = f"Class {race['race_class']:g}"
    labels = [formatters.capitalize_first(label) for label in (race["going"], race_type) if pd.notna(label)]
    return " · ".join([distance, *labels])


def build_race_columns(circuit: str) -> list[GridColumn]:
    """Return a date column that links to the card, and a race column that links to the replay.

    The table needs `race_id`, `track`, `date` and `number`. `program_number`, if present, selects a runner.
    """

    def build_replay_url(row: Mapping[str, Any]) -> str:
        program_number = row.get("program_number")
        return urls.build_race_url(
            row["race_id"], runners=[program_number] if isinstance(program_number, str) else []
        )

    return [
        GridColumn(
            "date",
            "Date",
            formatters.format_date,
            link=lambda row: urls.build_card_url(row["track"], row["date"], circuit),
        ),
        GridColumn(
            "race_id", "Race", text=format_race_title, link=build_replay_url, css_class=lambda _: "strong"
        ),
    ]


def build_distance_column(units: str) -> GridColumn:
    return GridColumn("distance_m", "Distance", lambda metres: formatters.format_distance(metres, units))
