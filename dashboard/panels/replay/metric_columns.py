"""Trip metric columns, shared by the tables, the runner comparison and the ride report."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import quote

from horace.core.queries.races import RaceDetail
from horace.dashboard.components import formatters
from horace.dashboard.components.grid import GridColumn, drop_empty_columns

FINISHING_SPEED_COLUMN = GridColumn(
    "finishing_speed_pct",
    "Finishing speed (%)",
    partial(formatters.format_number, digits=1),
    "Speed over the last section against the whole race's. Over 100 is a fast finish.",
)
COMMENT_COLUMN = GridColumn("comment", "Trip", css_class=lambda _: "trip-comment", width=270)


def build_ride_report_url(ride: Mapping[str, Any]) -> str:
    return f"/ride/{quote(ride['race_id'], safe='')}/{quote(ride['program_number'], safe='')}"


def build_metric_columns(units: str) -> list[GridColumn]:
    speed_unit, speed_unit_size = formatters.get_speed_unit(units)
    distance_unit, distance_unit_m = formatters.get_short_distance_unit(units)

    def build_formatter(unit_size: float, digits: int, format_value: Any = formatters.format_number) -> Any:
        return lambda value: format_value(value / unit_size, digits)

    distance_digits = int(units == "metric")
    return [
        GridColumn(
            "peak_speed",
            f"Peak speed ({speed_unit})",
            build_formatter(speed_unit_size, 1),
            "The best held for four seconds.",
        ),
        FINISHING_SPEED_COLUMN,
        GridColumn(
            "pace_upgrade_m",
            "Pace upgrade (lengths)",
            formatters.format_lengths,
            "What uneven pacing cost against the par of the course and distance.",
        ),
        GridColumn(
            "drafting_seconds",
            "Drafting (s)",
            formatters.format_number,
            "Time sheltered close behind a rival.",
        ),
        GridColumn(
            "metres_off_rail",
            f"Mean off rail ({distance_unit})",
            build_formatter(distance_unit_m, distance_digits),
            "Lower saves ground.",
        ),
        GridColumn(
            "metres_run",
            f"Distance run ({distance_unit})",
            build_formatter(distance_unit_m, 0),
            "From the gate to the wire.",
        ),
        GridColumn(
            "extra_m",
            f"Against winner ({distance_unit})",
            build_formatter(distance_unit_m, distance_digits, formatters.format_signed),
            "Distance run, less the winner's. Positive is a longer trip.",
        ),
        GridColumn(
            "behind_winner_m", "Beaten (lengths)", formatters.format_lengths, "Behind the winner at the wire."
        ),
        GridColumn(
            "level_beaten_m",
            "Beaten on equal ground (lengths)",
            formatters.format_lengths,
            "The margin with ground lost on the turns taken out. The ride report gives its range.",
        ),
    ]


def select_metric_columns(race: RaceDetail, units: str) -> list[GridColumn]:
    """The metric columns for which some ride of `race` has a value."""
    return drop_empty_columns(race.rides, build_metric_columns(units))
