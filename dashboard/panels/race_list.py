"""The list of a circuit's races, or of the races or rides that match the top bar's search."""

from typing import Any

import pandas as pd
from dash import Input, html

from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.search import search_races
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_card, build_empty_state
from horace.dashboard.components.filter_bar import FilterBar, build_select, describe_filter
from horace.dashboard.components.form_columns import RESULT_COLUMN
from horace.dashboard.components.grid import GridColumn, build_name_column, drop_empty_columns
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.components.site_search import list_suggestions
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext

CATEGORY_OPTIONS = {"replay": "With a replay", "future": "Not yet run"}

FILTER_BAR = FilterBar("find", season="all")


def build_race_list(context: PageContext) -> list[Any]:
    category = context.get_choice("show", CATEGORY_OPTIONS) or None
    category_select = build_select(
        "Races",
        CATEGORY_OPTIONS,
        id="find-show",
        value=category,
        placeholder="All",
        clearable=True,
        clearButtonProps={"aria-label": "Show all races"},
    )
    grid = _GRID.build_grid(context, filters=FILTER_BAR.parse_filter(context).to_query(), category=category)
    return [
        FILTER_BAR.build_controls(context, category_select),
        build_card(None, _build_chips(context), grid),
    ]


def _build_chips(context: PageContext) -> html.Div | None:
    links = [
        html.A([suggestion["label"], html.Small(suggestion["kind"])], href=suggestion["url"])
        for suggestion in list_suggestions(context.repository, context.circuit, context.get_text("q"))
    ]
    return html.Div(links, className="chips") if links else None


def _load_content(context: PageContext, filters: dict[str, Any], category: str | None) -> GridContent:
    repository, circuit, race_filter = context.repository, context.circuit, RaceFilter.from_mapping(filters)
    result = search_races(repository, circuit, context.get_text("q"))
    rows = race_filter.select_rows(repository, circuit, result.rows)
    if category:
        rows = rows[rows["tier"] != "results" if category == "replay" else rows["is_entries_only"]]
    rows = rows.assign(
        data=rows["tier"].map(race_labels.TIER_LABELS).mask(rows["is_entries_only"], "Entries")
    )
    caption = formatters.format_count(len(rows), "ride" if result.by_name else "race")
    if race_filter:
        caption += f", from {describe_filter(context, race_filter)}"
    reset_link = html.A("see every race", href=urls.build_url("/", circuit), **urls.CLEAR_FILTERS)
    empty_state = build_empty_state(
        f"No race in {circuit} fits.", ["Try fewer words or filters, or ", reset_link, "."]
    )
    return GridContent(rows, _build_columns(context, rows, result.by_name), caption, empty_state)


def _build_columns(context: PageContext, rows: pd.DataFrame, by_name: bool) -> list[GridColumn]:
    circuit = context.circuit
    has_trainer = by_name and rows["trainer"].notna().any()
    columns = [
        *race_labels.build_race_columns(circuit),
        build_name_column("horse", urls.build_horse_url, circuit, title="Horse" if by_name else "Winner"),
        *([RESULT_COLUMN] if by_name else []),
        build_name_column("jockey", urls.build_jockey_url, circuit),
        *([build_name_column("trainer", urls.build_trainer_url, circuit)] if has_trainer else []),
        GridColumn("odds", "Odds", formatters.format_odds),
        race_labels.build_distance_column(context.units),
        GridColumn("course", "Course", formatters.capitalize_first),
        GridColumn("going", "Going", formatters.capitalize_first),
        *([] if by_name else _RACE_ONLY_COLUMNS),
        GridColumn(
            "data", "Available", tooltip="A replay needs tracking. Sectional times give a schematic one."
        ),
    ]
    return drop_empty_columns(rows, columns)


_RACE_ONLY_COLUMNS = [
    GridColumn("race_type", "Type", formatters.capitalize_first),
    GridColumn("runners", "Field", formatters.format_number),
]
_GRID = PagedGrid("find-grid", _load_content)


def register_race_list_callbacks(registry: CallbackRegistry) -> None:
    category = Input("find-show", "value")
    FILTER_BAR.register_callbacks(registry)
    registry.sync_query_parameters(show=category)
    _GRID.register_callbacks(registry, filters=FILTER_BAR.input, category=category)
