"""A query's record overall, in each half of the history and by group, and the starts behind it."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from dash import html

from horace.core.form.start_filter import StartFilter
from horace.core.queries.start_query import PERIODS, load_matching_starts, run_start_query
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_card, build_empty_state
from horace.dashboard.components.grid import GridColumn, Row, build_name_column, drop_empty_columns
from horace.dashboard.components.notebook import build_note_column
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.components.plain_table import build_plain_table
from horace.dashboard.components.record_columns import BETTING_RECORD_COLUMNS, build_period_column
from horace.dashboard.panels.query.controls import parse_group_keys
from horace.dashboard.panels.query.parameters import (
    build_query_url,
    describe_filter,
    format_key,
    format_value,
    parse_filter,
)
from horace.dashboard.routing.page_context import PageContext

_PERIOD_LABELS = {"all": "All", "earlier": "Earlier half", "later": "Later half"}
_NAME_KEYS = ("jockey", "trainer")  # ordered by wins; other groups keep the order of their values
_GROUPS_NOTE = (
    "A group's name opens its starts. One interval in ten misses by chance, so among many groups some will "
    "look good: trust only those that hold in both halves."
)


def build_results(context: PageContext) -> list[Any]:
    start_filter, group_keys = parse_filter(context), parse_group_keys(context)
    result = run_start_query(context.repository, context.circuit, start_filter, group_keys)
    description = describe_filter(start_filter, context.units)
    if result is None:
        return [build_empty_state("No past start fits.", f"{description}. Remove a filter, or widen one.")]
    cards = [build_card("Record", _build_period_table(result.periods), note=description)]
    if group_keys:
        title = "By " + " and ".join(format_key(key).lower() for key in group_keys)
        cards.append(
            build_card(title, GROUPS_GRID.build_grid(context, query=context.query), note=_GROUPS_NOTE)
        )
    starts_grid = STARTS_GRID.build_grid(context, query=context.query)
    group_values = zip(group_keys, context.get_list("group"), strict=False)
    if group_name := " · ".join(format_value(key, value, context.units) for key, value in group_values):
        url = build_query_url(start_filter, context.circuit, by=urls.encode_list(group_keys))
        back_link = html.A("Back to every group", href=url)
        return [build_card(f"The starts of {group_name}", starts_grid, note=description, actions=back_link)]
    return [*cards, build_card("The starts", starts_grid)]


def _build_period_table(periods: pd.DataFrame) -> html.Div:
    columns = [
        GridColumn("period", "Period", lambda period: _PERIOD_LABELS[period], css_class=lambda _: "strong"),
        *drop_empty_columns(periods, BETTING_RECORD_COLUMNS),
        GridColumn(
            "first_date",
            "Dates",
            text=lambda row: " to ".join(
                formatters.format_date(row[key]) for key in ("first_date", "last_date")
            ),
        ),
    ]
    return build_plain_table(periods.reset_index(names="period"), columns, "Record by period")


def _parse_query(context: PageContext, query: dict[str, str]) -> tuple[StartFilter, tuple[str, ...]]:
    context = replace(context, query=query)
    return parse_filter(context), parse_group_keys(context)


def _load_groups(context: PageContext, query: dict[str, str]) -> GridContent:
    start_filter, keys = _parse_query(context, query)
    result = run_start_query(context.repository, context.circuit, start_filter, keys)
    if result is None or not keys:
        return GridContent(pd.DataFrame(), [])

    def build_group_url(row: Row) -> str:
        group = urls.encode_list(row[key] for key in keys)
        return build_query_url(start_filter, context.circuit, by=urls.encode_list(keys), group=group)

    groups = result.groups.astype(dict.fromkeys(keys, "str"))
    if keys[0] in _NAME_KEYS:
        groups = groups.sort_values(["wins", "runs"], ascending=False, kind="stable")
    columns = [
        *(
            GridColumn(
                key, format_key(key), partial(format_value, key, units=context.units), link=build_group_url
            )
            for key in keys
        ),
        *drop_empty_columns(groups, BETTING_RECORD_COLUMNS),
        *map(build_period_column, PERIODS),
    ]
    return GridContent(groups, columns)


def _load_starts(context: PageContext, query: dict[str, str]) -> GridContent:
    group_values = tuple(replace(context, query=query).get_list("group"))
    starts = load_matching_starts(
        context.repository, context.circuit, *_parse_query(context, query), group_values
    )
    circuit = context.circuit
    columns = [
        *race_labels.build_race_columns(circuit),
        build_name_column("horse", urls.build_horse_url, circuit),
        GridColumn(
            "place",
            "Finish",
            text=_format_finish,
            css_class=lambda row: "strong" if row["win_share"] else None,
        ),
        GridColumn("odds", "Odds", formatters.format_odds),
        GridColumn(
            "payout",
            "Paid",
            partial(formatters.format_number, digits=2),
            "For a win bet of 1, with the stake.",
        ),
        GridColumn("stall", "Draw", formatters.format_number),
        GridColumn("style", "Style before"),
        GridColumn("days_off", "Days off", formatters.format_number),
        GridColumn("distance", "Distance", partial(format_value, "distance", units=context.units)),
        build_name_column("jockey", urls.build_jockey_url, circuit),
        build_name_column("trainer", urls.build_trainer_url, circuit),
        build_note_column(circuit),
    ]
    return GridContent(starts[::-1], drop_empty_columns(starts, columns))


def _format_finish(row: Row) -> str:
    return (
        row["result"]
        if pd.isna(row["place"])
        else f"{formatters.format_place(row['place'])} of {row['runners']:.0f}"
    )


GROUPS_GRID = PagedGrid("query-groups", _load_groups, page_size=15)
STARTS_GRID = PagedGrid("query-starts", _load_starts, page_size=15)
