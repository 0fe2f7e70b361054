"""The card page's race tiles, and its grid of runners ranked by lengths lost."""

from functools import partial

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.queries import trips
from horace.core.trip import verdict
from horace.core.units import LENGTH_M
from horace.dashboard.components import formatters, race_labels, saddle_cloths, urls
from horace.dashboard.components.grid import (
    GridColumn,
    Row,
    build_cloth_column,
    build_grid,
    build_name_column,
    drop_empty_columns,
)
from horace.dashboard.panels.replay import descriptions, metric_columns
from horace.dashboard.routing.page_context import PageContext

VISIBLE_ROWS = 20
_VERDICT_TOOLTIP = "With the winner's trip. The ride report has the costs and their ranges."


def build_race_tiles(card: pd.DataFrame, rides: pd.DataFrame, context: PageContext) -> html.Div:
    first_rides = list_records(rides[(rides["win_share"] > 0) | (rides["finish"] == 1)])

    def build_tile(race: Row) -> html.A:
        field = [ride for ride in first_rides if ride["race_id"] == race["race_id"]]
        winners = [ride for ride in field if ride["win_share"] > 0]
        demoted = [ride for ride in field if ride["win_share"] == 0]
        winner_lines = [
            html.P(
                [
                    saddle_cloths.build_cloth_badge(winner["program_number"]),
                    " ",
                    descriptions.format_runner_name(winner),
                ]
            )
            for winner in winners
        ]
        winner_lines += [
            html.P(
                f"{descriptions.format_runner_name(ride)} was first at the wire, and disqualified",
                className="note",
                style={"whiteSpace": "normal"},
            )
            for ride in demoted
        ]
        details = [formatters.format_count(race["runners"], "runner")]
        if winners and pd.notna(winners[0]["finish_seconds"]):
            details.append(formatters.format_race_time(winners[0]["finish_seconds"]))
        conditions = race_labels.format_race_conditions(
            {**race, "going": None, "race_type": None}, context.units
        )
        children = [
            html.P(
                [
                    html.Strong(_format_short_title(race)),
                    html.Small(race_labels.TIER_LABELS[race["tier"]] if winners else ""),
                ]
            ),
            html.P(conditions, className="note"),
            *(winner_lines or [html.P("No result yet")]),
            html.P(" · ".join(details), className="note"),
        ]
        return html.A(
            children,
            href=urls.build_race_url(race["race_id"]),
            title=race_labels.format_race_conditions(race, context.units),
            className="tile",
        )

    return html.Div([build_tile(race) for race in list_records(card)], className="glance")


def _format_short_title(race: Row) -> str:
    return formatters.capitalize_first(race_labels.format_race_number(race["number"]))


def format_loss_headline(rides: pd.DataFrame) -> str:
    """Summarize the losses of the measured `rides`, or return "" if there are none."""
    measured = rides.dropna(subset="trip_lost_m")
    if measured.empty:
        return ""
    loser_count = ((measured["trip_lost_m"] >= LENGTH_M) & (measured["finish"] > 1)).sum()
    headline = f"Of the {len(measured):,} measured, {loser_count} lost a length or more and did not win."
    if unlucky_count := (measured["verdict"] == verdict.WOULD_HAVE_WON).sum():
        headline += f" With the winner's trip, {unlucky_count} would have won."
    return headline


def build_trip_loss_grid(context: PageContext, track: str, date: str) -> html.Div:
    table = trips.load_card_trips(context.repository, context.circuit, track, date)
    columns, filename = _build_trip_loss_columns(table, context), f"{track}-{date}-trips"
    return build_grid("card-trips", table, columns, visible_rows=VISIBLE_ROWS, filename=filename)


def _build_trip_loss_columns(table: pd.DataFrame, context: PageContext) -> list[GridColumn]:
    def build_replay_url(row: Row) -> str | None:
        if pd.isna(row["watch_seconds"]):
            return None
        return urls.build_race_url(row["race_id"], row["watch_seconds"], [row["program_number"]])

    def highlight_unlucky(row: Row) -> str | None:
        return "good strong" if row["verdict"] == verdict.WOULD_HAVE_WON else None

    is_tracked = table["wide_lost_m"].notna().any()
    build_loss_column = partial(GridColumn, format=formatters.format_lengths, width=76)
    columns = [
        build_loss_column(
            "trip_lost_m",
            "Lengths lost",
            tooltip="The sum of its measured losses.",
            css_class=lambda _: "strong",
        ),
        GridColumn(
            "number",
            "Race",
            text=_format_short_title,
            link=lambda row: urls.build_race_url(row["race_id"]),
            left=True,
        ),
        GridColumn(
            "finish", "Finish", text=descriptions.format_placing, download_keys=("finish", "official_finish")
        ),
        build_loss_column("behind_winner_m", "Beaten", tooltip="Lengths behind the winner."),
        GridColumn(
            "verdict",
            "Verdict",
            tooltip=_VERDICT_TOOLTIP,
            link=metric_columns.build_ride_report_url,
            css_class=highlight_unlucky,
        ),
        GridColumn(
            "watch_seconds",
            "Moment",
            text=lambda row: "" if pd.isna(row["watch_seconds"]) else "Watch",
            tooltip="Where it lost most.",
            link=build_replay_url,
            width=80,
            left=True,
        ),
        build_loss_column(
            "wide_lost_m", "Ground", tooltip="On the turns, against the median trip. Negative is saved."
        ),
        build_loss_column(
            "start_lost_m", "Start", tooltip="Behind the middle of the field after a slow start."
        ),
        build_loss_column("traffic_lost_m", "Traffic", tooltip="Lost in being checked."),
        build_loss_column("pace_lost_m", "Pace", tooltip="Lost by uneven pacing, against its race's median.")
        if is_tracked
        else metric_columns.FINISHING_SPEED_COLUMN,
        metric_columns.COMMENT_COLUMN,
        build_name_column("jockey", urls.build_jockey_url, context.circuit),
    ]
    horse_column = build_name_column(
        "horse", urls.build_horse_url, context.circuit, text=descriptions.format_runner_name
    )
    return [build_cloth_column(), horse_column, *drop_empty_columns(table, columns)]
