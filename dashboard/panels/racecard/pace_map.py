"""The pace map, by stall, and the course's record by draw and running style."""

import math
from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.form.draw import DRAW_THIRDS
from horace.core.form.racecard import PaceShape, classify_pace_shape
from horace.core.form.running_style import RUNNING_STYLES
from horace.core.form.start_filter import StartFilter
from horace.core.queries import racecards
from horace.core.queries.forecasts import load_pace_map
from horace.dashboard.components import formatters
from horace.dashboard.components.elements import build_card, build_column_layout
from horace.dashboard.components.form_columns import format_wins
from horace.dashboard.components.grid import Row
from horace.dashboard.components.plain_table import build_scroll_region
from horace.dashboard.components.saddle_cloths import build_cloth_badge
from horace.dashboard.panels.query.parameters import build_query_url, format_key, format_value
from horace.dashboard.routing.page_context import PageContext

_POSITION = "expected_early_position"


def build_pace_section(context: PageContext, race_id: str, runners: pd.DataFrame, shows_actual: bool) -> Any:
    """None if nothing is known about either the runners' styles or the course."""
    cards = [_build_map_card(context, race_id, runners, shows_actual), _build_course_card(context, race_id)]
    cards = [card for card in cards if card is not None]
    return build_column_layout(*cards) if cards else None


def build_pace_verdict(context: PageContext, race_id: str, runners: pd.DataFrame) -> html.P | None:
    pace_map = load_pace_map(context.repository, context.circuit, race_id)
    if pace_map.empty:
        return None
    horses = dict(zip(runners["program_number"].tolist(), runners["horse"].tolist(), strict=True))
    return html.P(_describe_shape(pace_map, horses), className="pace-verdict")


def _build_map_card(context: PageContext, race_id: str, runners: pd.DataFrame, shows_actual: bool) -> Any:
    pace_map = load_pace_map(context.repository, context.circuit, race_id)
    table = runners[["program_number", "horse", "draw", "usual_early_position"]].merge(pace_map, how="left")
    if len(pace_map):
        legend = "Each number is at its expected early position, with a bar of ±1 standard deviation."
    elif runners["usual_early_position"].notna().any():
        table[_POSITION] = table["usual_early_position"]
        legend = "This race has no pace forecast, so each number is at its mean in earlier runs."
    else:
        return None
    table["actual"] = math.nan
    if shows_actual:
        actual = racecards.load_actual_early_positions(context.repository, context.circuit, race_id)
        table["actual"] = table["program_number"].map(actual).astype(float)
    if len(leaders := table[table["actual"] == 0]):
        legend += f" ◆ is where it really was: {' and '.join(map(_format_name, list_records(leaders)))} led."
    has_draws = table["draw"].notna().any()
    header = [
        "Stall" if has_draws else "",
        "",
        html.Span([html.Span("Last"), html.Span("In front")], className="axis"),
    ]
    rows = [
        html.Tr(
            [
                html.Th(cell, scope="col") if cell else html.Td()
                for cell in [*header, "Leads" if len(pace_map) else ""]
            ]
        ),
        *(_build_map_row(row, has_draws) for row in list_records(table.sort_values("draw", kind="stable"))),
    ]
    return build_card(
        "Pace map",
        build_pace_verdict(context, race_id, runners),
        html.Table([html.Thead(rows[0]), html.Tbody(rows[1:])], className="pace-map"),
        html.P(legend, className="note"),
    )


def _format_name(runner: Row) -> str:
    return runner["horse"] if pd.notna(runner["horse"]) else f"No. {runner['program_number']}"


def _describe_shape(pace_map: pd.DataFrame, horses: dict[str, Any]) -> list[Any]:
    """`horses` has each name, by program number."""
    shape, runners = classify_pace_shape(pace_map)
    *others, last = (
        f"{_format_name(row)} ({formatters.format_percent(row['lead_probability'])})"
        for row in list_records(runners.assign(horse=runners["program_number"].map(horses)))
    )
    title, text = {
        PaceShape.LONE_SPEED: ("Lone speed.", f"{last} is more likely to lead than all the rest together."),
        PaceShape.CONTESTED: ("A contested lead.", f"{', '.join(others)} and {last} all have a claim to it."),
        PaceShape.OPEN: ("No clear leader.", f"{last} is the likeliest."),
    }[shape]
    return [html.Strong(title), " ", text.replace(" all have", " both have") if len(others) == 1 else text]


def _build_map_row(runner: Row, has_draws: bool) -> html.Tr:
    def format_offset(position: float) -> str:
        return f"{100 * min(max(position, 0), 1):.1f}%"

    position, deviation = runner[_POSITION], runner[f"{_POSITION}_sd"]
    marks: list[Any] = []
    if pd.notna(deviation):
        bounds = {
            "right": format_offset(position - deviation),
            "left": format_offset(1 - position - deviation),
        }
        marks.append(html.Span(className="spread", style=bounds))
    if pd.notna(position):
        title = f"Early position {position:.2f}, where 0 is in front and 1 is last"
        badge = build_cloth_badge(runner["program_number"])
        marks.append(
            html.Span(badge, className="mark", title=title, style={"right": format_offset(position)})
        )
    if pd.notna(runner["actual"]):
        style = {"right": format_offset(runner["actual"])}
        marks.append(
            html.Span("◆", className="mark actual", title=f"Actual {runner['actual']:.2f}", style=style)
        )
    probability = runner["lead_probability"]
    return html.Tr(
        [
            html.Td(formatters.format_number(runner["draw"]) if has_draws else ""),
            html.Th(_format_name(runner), scope="row"),
            html.Td(
                html.Div(marks, className="lane")
                if marks
                else html.Small("No earlier run", className="muted")
            ),
            html.Td(
                ""
                if pd.isna(probability)
                else "<1%"
                if probability < 0.005
                else formatters.format_percent(probability)
            ),
        ]
    )


def _build_course_card(context: PageContext, race_id: str) -> html.Section | None:
    course_filter = racecards.build_course_filter(context.repository, context.circuit, race_id)
    record, race_count = racecards.load_course_record(context.repository, context.circuit, course_filter)
    if record.empty:
        return None
    cells = dict(zip(record.index, list_records(record), strict=True))
    draws = [draw for draw in (*DRAW_THIRDS, "") if any(key[0] == draw for key in cells)]
    styles = [style for style in (*RUNNING_STYLES, "") if any(key[1] == style for key in cells)]
    conditions = dict(course_filter.categories)

    def build_cell(draw: str, style: str) -> html.Td:
        if (draw, style) not in cells:
            return html.Td()
        row = cells[draw, style]
        categories = conditions | {"draw": [draw] if draw else [], "style": [style] if style else []}
        url = build_query_url(
            StartFilter.from_conditions(categories, until=course_filter.until), context.circuit
        )
        css_class = (
            "good strong" if row["impact_low"] > 1 else "bad strong" if row["impact_high"] < 1 else None
        )
        counts = html.Small(f"{format_wins(row['wins'])} of {row['runs']:,.0f}")
        return html.Td(
            html.A(
                [html.Span(formatters.format_percent(row["win_rate"]), className=css_class), counts], href=url
            )
        )

    header = html.Tr([html.Td(), *(html.Th(style or "All", scope="col") for style in styles)])
    rows = [
        html.Tr([html.Th(draw or "All", scope="row"), *(build_cell(draw, style) for style in styles)])
        for draw in draws
    ]
    names = [
        f"{format_key(key).lower()} {value}" if key == "rail" else format_value(key, value, context.units)
        for key, (value,) in conditions.items()
    ]
    return build_card(
        "Win rate by draw and style",
        build_scroll_region(
            html.Table([html.Thead(header), html.Tbody(rows)], className="plain course-record"),
            f"Win rate by draw and style for {race_id}",
        ),
        html.P(
            "Style is from each horse's earlier runs, as on the card. Blue is above the average and orange "
            "below it, beyond a 90% interval.",
            className="note",
        ),
        note=f"{', '.join(names)}: {formatters.format_count(race_count, 'earlier race')}.",
    )
