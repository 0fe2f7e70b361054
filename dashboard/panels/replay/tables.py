"""The tables under the replay: the result with its ride scores, the trip chart and the trip metrics."""

import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
from dash import dcc, html

from horace.core.domain.records import list_records
from horace.core.queries import races
from horace.core.queries.export_writers import write_csv
from horace.core.queries.races import RaceDetail
from horace.core.units import LENGTH_M
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.elements import build_empty_state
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

RESULT_GRID_ID, CHART_BUTTON_ID, CHART_DOWNLOAD_ID = "race-result", "race-chart-download", "race-chart-file"
MAX_VISIBLE_ROWS = 40  # at least the largest field, so that the grid never scrolls

_format_score = partial(formatters.format_number, digits=3)


def sort_rides_by_finish(race: RaceDetail) -> pd.DataFrame:
    """The rides by official `place`, then odds. `runner` is each ride's index in `race.frames`."""
    places = [descriptions.get_official_place(ride) for ride in race.ride_rows]
    return race.rides.assign(runner=range(len(places)), place=places).sort_values(["place", "odds"])


def _build_runner_columns(race: RaceDetail, context: PageContext) -> list[GridColumn]:
    def get_runner_css_class(row: Row) -> str:
        return f"runner-{row['runner']}"  # the replay's JavaScript selects rows by this class

    finish_column = GridColumn(
        "place",
        "Finish",
        text=descriptions.format_placing,
        left=True,
        download_keys=("finish", "official_finish"),
    )
    return [
        *([finish_column] if race.rides["finish"].notna().any() else []),
        build_cloth_column(),
        build_name_column(
            "horse",
            urls.build_horse_url,
            context.circuit,
            text=descriptions.format_runner_name,
            css_class=get_runner_css_class,
        ),
    ]


def build_result_table(
    race: RaceDetail, context: PageContext, decay: float
) -> tuple[pd.DataFrame, list[GridColumn]]:
    table = sort_rides_by_finish(race)
    scores = races.load_daefp_scores(context.repository, context.circuit, race.race_row["race_id"], decay)
    table = table.assign(
        daefp=table["program_number"].map(scores),
        faults=table["faults"].replace("", None),
        report=table["comment"],
    )

    def build_highlighter(key: str) -> Any:
        return lambda row: "strong" if row[key] == table[key].min() else None

    columns = [
        build_name_column("jockey", urls.build_jockey_url, context.circuit),
        GridColumn("odds", "Odds", formatters.format_odds),
        GridColumn("finish_seconds", "Time", formatters.format_race_time),
        GridColumn("behind_winner_m", "Beaten (lengths)", formatters.format_lengths, width=84),
        GridColumn(
            "aefp",
            "aEFP",
            _format_score,
            "Its mean EFP over the race. Lower is better.",
            css_class=build_highlighter("aefp"),
        ),
        GridColumn(
            "daefp",
            "Unscaled DaEFP",
            _format_score,
            "aEFP with later frames counting less. It shrinks as races get longer, so compare it only within "
            "this race: the leaderboard uses scaled DaEFP. Lower is better.",
            css_class=build_highlighter("daefp"),
        ),
        metric_columns.COMMENT_COLUMN,
        GridColumn(
            "faults",
            "Data",
            tooltip="Faults in its tracking. A repaired stretch gives no key moment.",
            width=90,
        ),
        GridColumn(
            "report",
            "Report",
            lambda _: "Print",
            link=metric_columns.build_ride_report_url,
            width=68,
            download_keys=("race_id",),
        ),
    ]
    return table, [*_build_runner_columns(race, context), *drop_empty_columns(table, columns)]


def build_runner_grid(
    element_id: str, race: RaceDetail, table: pd.DataFrame, columns: Sequence[GridColumn], **options: Any
) -> html.Div:
    filename = f"{race.race_row['race_id']}-{element_id.removeprefix('race-')}"
    return build_grid(element_id, table, columns, visible_rows=MAX_VISIBLE_ROWS, filename=filename, **options)


def build_trip_metrics_grid(race: RaceDetail, context: PageContext) -> html.Div:
    columns = [
        *_build_runner_columns(race, context),
        *metric_columns.select_metric_columns(race, context.units),
    ]
    caption = "A runner gets no figure that its data can't support."
    if race.race_row["tier"] != "tracking":
        caption = "Peak speed, drafting, distance run and ground lost need tracking."
    return build_runner_grid("race-figures", race, sort_rides_by_finish(race), columns, caption=caption)


def build_trip_chart_grid(race: RaceDetail, context: PageContext, marks_per_call: int) -> html.Div:
    chart = races.load_trip_chart(
        context.repository, context.circuit, race.race_row["race_id"], context.units, marks_per_call
    )
    if chart.empty:
        return build_empty_state(
            "No runner was seen to reach a call.", "The recording is too short for a trip chart."
        )
    table, columns = sort_rides_by_finish(race), _build_runner_columns(race, context)
    for to_go, call_rows in chart.groupby("metres_to_go", sort=False):
        cells = {
            row["program_number"]: _format_call_cell(row, context.units) for row in list_records(call_rows)
        }
        table[key := f"call {to_go}"] = table["program_number"].map(
            call_rows.set_index("program_number")["position"]
        )
        title = descriptions.format_call_label(to_go, race.race_row["distance_m"], context.units)
        columns.append(
            GridColumn(
                key,
                title,
                text=partial(_get_cell_text, cells),
                css_class=lambda _: "call",
                width=124,
                left=True,
            )
        )
    caption = "Place and lengths behind the leader, over the runner's own time"
    if race.race_row["tier"] == "tracking":
        caption += " and its distance off the rail." + " * marks a repaired stretch." * bool(
            chart["repaired"].any()
        )
    download_controls = [
        html.Button("Download CSV", id=CHART_BUTTON_ID, className="quiet"),
        dcc.Download(id=CHART_DOWNLOAD_ID),
    ]
    return build_runner_grid(
        "race-chart", race, table, columns, caption=caption, download=html.Span(download_controls)
    )


def _get_cell_text(cells: dict[str, str], row: Row) -> str:
    return cells.get(row["program_number"], formatters.MISSING_TEXT)


def _format_call_cell(row: Row, units: str) -> str:
    has_margin = row["position"] > 1 and pd.notna(row["behind_m"])
    behind = f"  {formatters.format_lengths(row['behind_m'])} L" if has_margin else ""
    off_rail = (
        f" · {formatters.format_short_distance(row['metres_off_rail'], units)}"
        if pd.notna(row["metres_off_rail"])
        else ""
    )
    place = formatters.format_place(row["position"]) + behind + " *" * row["repaired"]
    return f"{place}\n{formatters.format_race_time(row['seconds'])}{off_rail}"


def export_trip_chart(race: RaceDetail, context: PageContext, marks_per_call: int) -> dict[str, Any]:
    """The `dcc.Download` data of a CSV file with an unformatted row for each runner and mark."""
    chart = races.load_trip_chart(
        context.repository, context.circuit, race.race_row["race_id"], context.units, marks_per_call
    )
    table = sort_rides_by_finish(race)[["race_id", "program_number", "horse", "jockey"]].merge(chart)
    table.insert(table.columns.get_loc("behind_m"), "lengths_behind", table["behind_m"] / LENGTH_M)
    write_csv(iter([table.round(2)]), buffer := io.BytesIO())
    return dcc.send_string(buffer.getvalue().decode(), f"{race.race_row['race_id']}-trip-chart.csv")
