"""The labels and headline statistics of a course and distance."""

import pandas as pd
from dash import html

from horace.core.form.course_statistics import summarize_course
from horace.core.queries.pace import load_course_distances
from horace.dashboard.components.elements import build_stat_row, build_stat_tile
from horace.dashboard.components.formatters import (
    format_count,
    format_distance,
    format_number,
    format_race_time,
)
from horace.dashboard.components.race_labels import format_track
from horace.dashboard.panels.pace.track_variants import COURSE_VARIANT_TOOLTIP, STANDARD_TIME_TOOLTIP
from horace.dashboard.routing.page_context import PageContext


def format_call(metres_to_go: float, units: str) -> str:
    return format_distance(metres_to_go, units) if metres_to_go else "Wire"


def _format_course(course_name: str) -> str:
    code, _, course = course_name.partition(" ")
    return f"{format_track(code)} {course}".strip()


def build_course_distance_options(context: PageContext) -> dict[str, str]:
    """Map each course-and-distance key to its label."""
    return {
        row.course_distance: f"{_format_course(row.course_name)}, "
        + format_distance(row.distance_m, context.units)
        for row in load_course_distances(context.repository, context.circuit).itertuples()
    }


def build_headline_stats(races: pd.DataFrame, rides: pd.DataFrame) -> html.Div:
    summary = summarize_course(races, rides)
    field_size = f"{summary.mean_field_size:.1f} runners a race"
    tiles = [build_stat_tile("Races", format_number(summary.race_count), field_size)]
    if summary.timed_winner_count:
        quartiles = "too few for a par"
        if summary.winning_quartiles:
            quartiles = f"half are {' to '.join(map(format_race_time, summary.winning_quartiles))}"
        detail = f"{format_count(summary.timed_winner_count, 'winner')} timed; {quartiles}"
        tiles.append(
            build_stat_tile("Median winning time", format_race_time(summary.median_winning_seconds), detail)
        )
    if pd.notna(summary.course_pct):
        standard_time = format_race_time(summary.standard_seconds)
        variant = f"{abs(summary.course_pct):.1f}% {'slower' if summary.course_pct > 0 else 'faster'}"
        tiles += [
            build_stat_tile(
                "Standard time", standard_time, "for a speed figure of 100", STANDARD_TIME_TOOLTIP
            ),
            build_stat_tile("The course", variant, "than the circuit's usual", COURSE_VARIANT_TOOLTIP),
        ]
    return build_stat_row(*tiles)
