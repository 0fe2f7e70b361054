"""The slowdown flag on the card, a horse's page, the replay and the accuracy page."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.queries import welfare
from horace.core.queries.races import RaceDetail
from horace.core.welfare.slowdown import FLAG_SCORE, MAX_SCORE
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.elements import (
    build_card,
    build_empty_state,
    build_stat_row,
    build_stat_tile,
)
from horace.dashboard.components.grid import GridColumn, build_cloth_column, build_grid, drop_empty_columns
from horace.dashboard.routing.page_context import PageContext

FLAG_NOTE = "A flag asks for a vet's look. It is no diagnosis, and it gives no warning before a race."


def _format_score(score: float) -> str:
    return "Stopped" if score >= MAX_SCORE else f"{formatters.format_signed(score, 0)}%"


def _build_replay_url(row: Any) -> str:
    return urls.build_race_url(row["race_id"], runners=[row["program_number"]])


_SCORE_COLUMN = GridColumn(
    "slowdown_score",
    "Slowdown",
    _format_score,
    f"How much slower than the field and its own habit it closed. "
    f"Higher is worse, and {FLAG_SCORE:g}% is flagged.",
    css_class=lambda row: "bad" if row["slowdown_score"] >= FLAG_SCORE else None,
)


def build_flagged_card(context: PageContext, race_ids: pd.Series) -> html.Section | None:
    rides = welfare.load_flagged_rides(context.repository, context.circuit, *race_ids)
    if rides.empty:
        return None
    columns = [
        GridColumn("number", "Race", "Race {}".format, link=_build_replay_url, width=90, left=True),
        build_cloth_column(),
        GridColumn("horse", "Horse", link=lambda row: urls.build_horse_url(row["horse"], context.circuit)),
        _SCORE_COLUMN,
    ]
    return build_card("Slowed abnormally", build_grid("card-flagged", rides, columns), note=FLAG_NOTE)


def build_condition_grid(context: PageContext, horse: str) -> html.Div:
    runs = welfare.load_horse_condition(context.repository, context.circuit, horse)
    if runs.empty:
        return build_empty_state("It has no run yet.", "Closing speed and workload come with its results.")
    period = f"{welfare.WORKLOAD_DAYS} days"
    columns = [
        GridColumn("date", "Date", formatters.format_date, link=_build_replay_url),
        GridColumn(
            "late_speed",
            "Closing speed",
            lambda speed: formatters.format_speed(speed, context.units),
            "Over the last section.",
        ),
        _SCORE_COLUMN,
        GridColumn("days_off", "Days off", formatters.format_number),
        GridColumn("recent_starts", f"Starts in {period}", formatters.format_number, "Before this one."),
        GridColumn("recent_km", f"Raced in {period}", lambda km: f"{km:.1f} km", "Before this start."),
        GridColumn("stride_frequency", "Strides a second", "{:.2f}".format, "The median at a gallop."),
        GridColumn("stride_length_m", "Stride length", "{:.2f} m".format, "The median at a gallop."),
    ]
    return build_grid("horse-condition", runs[::-1], drop_empty_columns(runs, columns), caption=FLAG_NOTE)


def serialize_slowdown_events(race: RaceDetail) -> list[dict[str, Any]]:
    """The replay payload's events for the moments at which flagged runners slowed."""
    events = []
    for program_number, seconds, efp_change in welfare.list_slowdowns(race):
        places = efp_change * (len(race.program_numbers) - 1)
        fall = f", and its expected place fell by {places:.1f}" if places >= 0.05 else ""
        events.append(
            {
                "runner": race.program_numbers.index(program_number),
                "t": seconds,
                "time": formatters.format_race_time(seconds),
                "end": seconds,
                "text": f"Slowed abnormally{fall}. Flagged for a vet's look",
                "cssClass": "bad",
                "headline": True,
            }
        )
    return events


def build_flag_validation_card(context: PageContext) -> html.Section | None:
    if not (report := welfare.load_slowdown_validation(context.repository, context.circuit)):
        return None
    has_interval = pd.notna(report["auc_low"])
    interval = (
        f"{report['auc_low']:.2f} to {report['auc_high']:.2f}"
        if has_interval
        else "Too few days for an interval"
    )
    tiles = build_stat_row(
        build_stat_tile(
            "AUC",
            f"{report['auc']:.2f}",
            interval,
            "How often a start with a finding scores worse than one without. 0.5 is chance.",
        ),
        build_stat_tile("Starts with a finding", f"{report['findings']:,}", f"of {report['starts']:,}"),
        build_stat_tile("Flags with a finding", f"{report['flagged_findings']:,}", f"of {report['flags']:,}"),
    )
    return build_card("The slowdown flag against veterinary findings and incidents", tiles, note=FLAG_NOTE)
